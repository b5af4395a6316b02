//! This module selects a part of a model file as one object of a scene, and gives its *pose*, which is its geometry in
//! the scene's world space, at any time.
//!
//! A model is a hierarchy of *nodes*, identified by their indices, with parents first. A *selection* is one named node
//! with everything below it, or else the whole model. Its nodes are its *members*. A *locator* is a bare position, such
//! as an empty or a bone, and a *clip* is one of several named animations in a glTF file.
//!
//! The members that never change are read once, and all poses share their faces. So still faces add nothing to a
//! pose's cost. Still curves, particles and locators are placed again for each pose.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use fulmen_geo::{MarkElement, MarkId, Omission, Pose, PoseError, SceneObject, Up};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashSet;

use super::error::{Loaded, Parsed};
use super::gather::{add_curves_and_fog, add_particles, place_camera};
use super::geometry::{ObjectKind, within_reach};
use super::hierarchy::{ClipTime, Hierarchy, Placed};
use super::names;
use super::shown::{PlacedGeometry, ShownGeometry, ShownReader};

/// How a model is placed and timed in the scene.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadOptions {
    /// The file's up axis. `None` means the convention of its format.
    pub up: Option<Up>,
    /// The length of the file's unit, in scene units.
    pub scale: f64,
    /// A transform within the scene's world space, which is applied after `up` and `scale`.
    pub transform: DAffine3,
    /// The name of the glTF animation to play. `None` plays each animation that moves no node of an earlier one.
    pub clip: Option<String>,
    /// The time in the scene, in seconds, at which the file's animation starts. `None` keeps the file's own times.
    pub start: Option<f64>,
    /// Whether the animation repeats before its start and after its end.
    pub loops: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { up: None, scale: 1.0, transform: DAffine3::IDENTITY, clip: None, start: None, loops: false }
    }
}

/// A part of a model that has been selected and placed.
struct ModelSelection {
    hierarchy: Arc<Hierarchy>,
    /// The path of the file, for error messages.
    path: PathBuf,
    /// The node that was selected by name, if one was.
    root: Option<usize>,
    /// The first of the members.
    first_member: Option<usize>,
    /// The member whose transform is the pose's pivot: the `root`, or else the file's only top-level node.
    pivot_node: Option<usize>,
    /// The members that can change, in rising order.
    moving_members: Vec<usize>,
    /// The geometry of all other members.
    still: ShownGeometry,
    /// The *markers*, which are the members whose positions become the pose's locators.
    markers: Vec<usize>,
    /// The nodes whose transforms each pose needs, in rising order.
    needed: Vec<usize>,
    /// The index of the clip that plays, or `None` for the default.
    clip: Option<usize>,
    /// The transform from the file's world space to the scene's.
    to_scene: DAffine3,
    /// The transform from the scene's up axis and units to the file's. It leaves out [`ReadOptions::transform`].
    to_file_axes: DAffine3,
    /// The start and end of the whole file's animation, in the file's own seconds. The whole file counts, and not only
    /// the members, so that all selections from one file keep in step.
    file_span: [f64; 2],
    /// The animation plays this many seconds later in the scene than in the file.
    delay: f64,
    loops: bool,
    /// The poses before and after the file's animation, once they have been needed.
    resting_poses: [OnceLock<Arc<Pose>>; 2],
}

/// Makes the object for the node that `select` names, or for the whole model. `path` is used only in messages.
pub(super) fn make(
    hierarchy: &Arc<Hierarchy>,
    path: &Path,
    select: Option<&str>,
    options: &ReadOptions,
) -> Loaded<Box<dyn SceneObject>> {
    let root = select.map(|name| names::find(hierarchy, name)).transpose()?;
    let clip = options.clip.as_deref().map(|name| find_clip(hierarchy, name)).transpose()?;
    let members = members(hierarchy, root);
    let to_scene_axes = to_scene(options.up.unwrap_or(hierarchy.up), options.scale);
    let [file_start, file_end] = hierarchy.whole_span(clip).unwrap_or_default();
    let needed_by_all = hierarchy.needed_for(members.iter().copied());
    let animation_start = hierarchy.span(needed_by_all.iter().copied(), clip).map(|[start, _]| start);
    let moving_nodes = moving_nodes(hierarchy, &needed_by_all, clip);
    let moves = |&&member: &&usize| {
        moving_nodes.contains(&member)
            || hierarchy.nodes[member].joints.iter().any(|joint| moving_nodes.contains(joint))
    };
    let (moving_members, still_members): (Vec<usize>, Vec<usize>) = members.iter().partition(moves);
    let markers = markers(hierarchy, &members, root);
    let pivot_node = root.or_else(|| only_top_level_member(hierarchy, &members));
    let mut selection = ModelSelection {
        hierarchy: hierarchy.clone(),
        path: path.into(),
        root,
        first_member: members.first().copied(),
        pivot_node,
        needed: hierarchy.needed_for(moving_members.iter().chain(&markers).copied().chain(pivot_node)),
        moving_members,
        still: ShownGeometry::default(),
        markers,
        clip,
        to_scene: options.transform * to_scene_axes,
        to_file_axes: to_scene_axes.inverse(),
        file_span: [file_start, file_end],
        delay: options.start.map_or(0.0, |start| start - file_start),
        loops: options.loops && file_start < file_end,
        resting_poses: Default::default(),
    };
    let time = ClipTime { seconds: animation_start.unwrap_or(0.0), clip };
    let placed = hierarchy.place(&needed_by_all, root, time)?;
    selection.still = selection.reader(&placed, time).read(&still_members, &ShownGeometry::default())?;
    // An animated object is posed now too, so that most damage to its file is found before any work is done.
    let first_pose = selection.pose_at_file_time(time.seconds)?;
    if animation_start.is_some() { Ok(Box::new(selection)) } else { Ok(Box::new(Arc::new(first_pose))) }
}

/// Returns the transform from a file with this up axis to world space, where the file's unit is `scale` long.
pub(super) fn to_scene(up: Up, scale: f64) -> DAffine3 {
    let [x, y, z] = DVec3::AXES.map(|axis| up.to_world(axis) * scale);
    DAffine3::from_mat3(DMat3::from_cols(x, y, z))
}

fn find_clip(hierarchy: &Hierarchy, name: &str) -> Parsed<usize> {
    let index = hierarchy.clips.iter().position(|clip| clip == name);
    index
        .ok_or_else(|| format!("there is no clip named {name:?}; the file has {}", names::list(hierarchy.clips.iter())))
}

/// Returns the nodes at and below `root`, but without any volumes if there are also meshes or curves among them, as
/// there can be in a USD file.
///
/// Lightning treats an object either as a cloud or as surfaces. A model of scenery with smoke in it is meant as its
/// surfaces, and the smoke must neither block a bolt nor take the place of its target.
fn members(hierarchy: &Hierarchy, root: Option<usize>) -> Vec<usize> {
    let mut members = hierarchy.subtree(root);
    let kind_of = |node: usize| hierarchy.nodes[node].kind;
    let has_surfaces = members.iter().any(|&node| kind_of(node).has_extent() && kind_of(node) != ObjectKind::Volume);
    if has_surfaces {
        members.retain(|&node| kind_of(node) != ObjectKind::Volume);
    }
    members
}

/// Returns those of the `needed` nodes that are animated, or are below an animated node.
fn moving_nodes(hierarchy: &Hierarchy, needed: &[usize], clip: Option<usize>) -> FxHashSet<usize> {
    let mut moving = FxHashSet::default();
    for &node in needed {
        let has_moving_parent = hierarchy.nodes[node].parent.is_some_and(|parent| moving.contains(&parent));
        if has_moving_parent || hierarchy.evaluator.span(node, clip).is_some() {
            moving.insert(node);
        }
    }
    moving
}

fn only_top_level_member(hierarchy: &Hierarchy, members: &[usize]) -> Option<usize> {
    let mut top_level = members.iter().copied().filter(|&node| hierarchy.nodes[node].parent.is_none());
    let first = top_level.next()?;
    if top_level.next().is_none() { Some(first) } else { None }
}

/// Returns the members that mark positions: the locators, cameras and clouds of particles. One that has another of
/// these below it is only a group, and is left out.
fn markers(hierarchy: &Hierarchy, members: &[usize], root: Option<usize>) -> Vec<usize> {
    // A user who selects a bone, such as a hand, means that bone and not the fingertips below it.
    if let Some(root) = root
        && hierarchy.nodes[root].is_bone
    {
        return vec![root];
    }
    let mut above_markers = FxHashSet::default();
    let mut markers = Vec::new();
    for &member in members.iter().rev() {
        let node = &hierarchy.nodes[member];
        let marks_position = !node.kind.has_extent() && !node.is_placeless;
        let has_marker_below = above_markers.contains(&member);
        if marks_position && !has_marker_below {
            markers.push(member);
        }
        if marks_position || has_marker_below {
            above_markers.extend(node.parent);
        }
    }
    markers.reverse();
    markers
}

/// A selection is used as an object only if it is animated. One that never moves is replaced by its single pose.
impl SceneObject for ModelSelection {
    fn is_animated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<[f64; 2]> {
        Some(self.file_span.map(|seconds| seconds + self.delay))
    }

    fn loops(&self) -> bool {
        self.loops
    }

    fn pose(&self, seconds: f64) -> Result<Arc<Pose>, PoseError> {
        let mut file_seconds = seconds - self.delay;
        let [start, end] = self.file_span;
        if self.loops {
            file_seconds = start + (file_seconds - start).rem_euclid(end - start);
        }
        let read =
            |seconds: f64| self.pose_at_file_time(seconds).map(Arc::new).map_err(|fault| fault.in_file(&self.path));
        if (start..=end).contains(&file_seconds) || self.hierarchy.evaluator.extrapolates() {
            return Ok(read(file_seconds)?);
        }
        // All times on one side of the animation share a pose, and so share its search trees. It is read a second
        // beyond that side, since a value that is held may differ on the first time sample itself.
        let [before, after] = &self.resting_poses;
        let resting_pose = if file_seconds < start { before } else { after };
        if let Some(pose) = resting_pose.get() {
            return Ok(pose.clone());
        }
        let pose = read(file_seconds.clamp(start, end) + (file_seconds - start).signum())?;
        Ok(resting_pose.get_or_init(|| pose).clone())
    }
}

impl ModelSelection {
    /// Gathers the members into one pose, at a time in the file's own seconds.
    fn pose_at_file_time(&self, seconds: f64) -> Loaded<Pose> {
        let time = ClipTime { seconds, clip: self.clip };
        let placed = self.hierarchy.place(&self.needed, self.root, time)?;
        let shown = self.reader(&placed, time).read(&self.moving_members, &self.still)?;
        let omitted = shown.omission();
        let mut pose = Pose { pivot: self.pivot(&placed)?, mesh: shown.mesh, omitted, ..Pose::default() };
        for part in &shown.besides_faces {
            add_curves_and_fog(&mut pose, self.hierarchy.node_ids[part.node], &part.geometry, part.to_scene);
            self.add_camera(&mut pose, part)?;
        }
        self.add_locators(&mut pose, &placed, &shown.besides_faces)?;
        let is_empty = pose.mesh.is_empty() && pose.lines.is_empty() && pose.locators.is_empty();
        if is_empty && pose.omitted.is_none() {
            pose.omitted = Some(Omission::Hidden(self.name_for_empty_pose()));
        }
        Ok(pose)
    }

    fn reader<'a>(&'a self, placed: &'a Placed, time: ClipTime) -> ShownReader<'a> {
        ShownReader {
            hierarchy: &self.hierarchy,
            path: &self.path,
            root: self.root,
            to_scene: self.to_scene,
            placed,
            time,
        }
    }

    /// Returns the transform of the node that was selected by name, or else of the file's only top-level node. With
    /// neither, it is the identity.
    fn pivot(&self, placed: &Placed) -> Parsed<DAffine3> {
        let Some(node) = self.pivot_node else { return Ok(DAffine3::IDENTITY) };
        // The pivot's own axes are the scene's, so a node with no rotation or scale in the file has none in the scene.
        let pivot = self.to_scene * placed.world(node) * self.to_file_axes;
        within_reach(pivot.translation)?;
        Ok(pivot)
    }

    /// Makes a part the pose's camera, if it is a usable camera and the pose has none yet.
    fn add_camera(&self, pose: &mut Pose, part: &PlacedGeometry) -> Loaded<()> {
        let Some(lens) = &part.geometry.lens else { return Ok(()) };
        if pose.camera.is_some() {
            return Ok(());
        }
        let file_unit = self.to_scene.x_axis.length();
        match lens.clone().and_then(|lens| place_camera(lens, part.to_scene, file_unit)) {
            Ok(camera) => pose.camera = Some(camera),
            Err(cause) if self.root == Some(part.node) => return Err(self.hierarchy.blame(part.node, cause)),
            // An unusable camera that was not selected by name must not stop the rest of the model from being used.
            Err(_) => {}
        }
        Ok(())
    }

    /// Adds the position of each marker that is shown. A cloud of particles adds the position of each particle.
    fn add_locators(&self, pose: &mut Pose, placed: &Placed, parts: &[PlacedGeometry]) -> Loaded<()> {
        for &marker in &self.markers {
            if !placed.is_shown(marker) {
                continue;
            }
            let node_id = self.hierarchy.node_ids[marker];
            if self.hierarchy.nodes[marker].kind == ObjectKind::Points {
                if let Ok(index) = parts.binary_search_by_key(&marker, |part| part.node) {
                    add_particles(pose, node_id, &parts[index].geometry, parts[index].to_scene);
                }
            } else {
                let position = (self.to_scene * placed.world(marker)).translation;
                pose.locators.push(within_reach(position).map_err(|cause| self.hierarchy.blame(marker, cause))?);
                // The node has just this one position, so any fixed id will do within it.
                pose.locator_ids.push(MarkId { part: node_id, element: MarkElement::Id(0) });
            }
        }
        Ok(())
    }

    /// Chooses what to report as hidden when a pose has nothing in it: the first marker, the first member, or the file.
    fn name_for_empty_pose(&self) -> String {
        match self.markers.first().or(self.first_member.as_ref()) {
            Some(&node) => self.hierarchy.nodes[node].name.clone(),
            None => self.path.display().to_string(),
        }
    }
}
