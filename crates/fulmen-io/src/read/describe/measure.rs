//! This module builds the description of a model, by reading its objects on the frames of its animation.
//!
//! A model is a *hierarchy* of *nodes*, listed with parents first, and each node becomes one object of the description.
//! A long or heavy animation would take too long to read in full. So the work has a budget, and the frames that it
//! allows are spread evenly from the first frame to the last.

use fulmen_geo::Mesh;
use glam::{DAffine3, DVec3};

use super::{Description, ObjectDescription, Visibility};
use crate::read::error::Loaded;
use crate::read::gather::take_parts;
use crate::read::geometry::{Geometry, GeometryBudget, NOWHERE, union, within_reach};
use crate::read::hierarchy::{ClipTime, Hierarchy};
use crate::read::selection;

/// The budget of work, as the number of animated points and triangles that are read over all frames.
const WORK_BUDGET: usize = 30_000_000;
/// On each frame, every node takes this much of the budget even if it has no geometry.
const WORK_PER_NODE: usize = 200;
/// On each frame, every copy that a point instancer scatters takes this much of the budget.
const WORK_PER_INSTANCE: usize = 20;
/// The animation of a file that records no frame rate is sampled this many times a second.
const DEFAULT_FPS: f64 = 24.0;

pub fn describe(hierarchy: &Hierarchy) -> Loaded<Description> {
    let animation_seconds = hierarchy.whole_span(None);
    let seconds = animation_seconds.or(hierarchy.only_time.map(|time| [time, time]));
    let fps = hierarchy.fps.unwrap_or(DEFAULT_FPS);
    let frames = seconds.map(|span| span.map(|second| (second * fps).round() as i64));
    let [first_frame, last_frame] = frames.unwrap_or_default();

    let mut survey = ModelSurvey::new(hierarchy);
    let mut work_done = 0;
    let mut frame = first_frame;
    loop {
        let time = ClipTime { seconds: frame as f64 / fps, clip: None };
        let frame_work = survey.read_frame(time, frame == first_frame)?;
        work_done += frame_work;
        if frame >= last_frame {
            break;
        }
        // The frames that the budget still allows are spread evenly over the frames that are left.
        let affordable_frames = (WORK_BUDGET.saturating_sub(work_done) / frame_work).max(1) as u64;
        let step = last_frame.abs_diff(frame).div_ceil(affordable_frames);
        frame = frame.saturating_add_unsigned(step);
    }

    let ModelSurvey { mut objects, bounds, .. } = survey;
    for (object, &object_bounds) in objects.iter_mut().zip(&bounds) {
        object.bounds = reported_bounds(object_bounds);
    }
    Ok(Description {
        format: hierarchy.format,
        fps: hierarchy.fps,
        metres_per_unit: hierarchy.metres_per_unit,
        seconds,
        frames: if hierarchy.fps.is_some() { frames } else { None },
        clips: hierarchy.clips.clone(),
        bounds: reported_bounds(bounds.into_iter().fold(NOWHERE, union)),
        objects,
    })
}

/// What has been found on the frames that were read so far.
struct ModelSurvey<'a> {
    hierarchy: &'a Hierarchy,
    /// The index of every node, in order.
    all_nodes: Vec<usize>,
    /// The transform from the file's axes and units to those of the description.
    to_scene: DAffine3,
    objects: Vec<ObjectDescription>,
    /// The box round each node's geometry. It is `NOWHERE` until the node has had any.
    bounds: Vec<[DVec3; 2]>,
}

impl<'a> ModelSurvey<'a> {
    /// Starts with what is known of each node without reading any frame.
    fn new(hierarchy: &'a Hierarchy) -> Self {
        let node_count = hierarchy.nodes.len();
        let mut objects: Vec<ObjectDescription> = Vec::with_capacity(node_count);
        for (index, node) in hierarchy.nodes.iter().enumerate() {
            let parent = node.parent.map(|parent| &objects[parent]);
            let parent_is_animated = parent.is_some_and(|parent| parent.animated);
            objects.push(ObjectDescription {
                name: node.name.clone(),
                depth: parent.map_or(0, |parent| parent.depth + 1),
                kind: node.kind,
                animated: parent_is_animated || hierarchy.evaluator.span(index, None).is_some(),
                attributes: node.attributes.clone(),
                unreadable: node.unreadable.clone(),
                ..ObjectDescription::default()
            });
        }
        // A skinned mesh may come before its joints, so this needs a second pass.
        for (index, node) in hierarchy.nodes.iter().enumerate() {
            objects[index].animated |= node.joints.iter().any(|&joint| objects[joint].animated);
        }
        Self {
            hierarchy,
            all_nodes: (0..node_count).collect(),
            to_scene: selection::to_scene(hierarchy.up, hierarchy.metres_per_unit.unwrap_or(1.0)),
            objects,
            bounds: vec![NOWHERE; node_count],
        }
    }

    /// Reads the nodes at one time, and returns how much of the budget that took, which is never zero. Nodes that are
    /// not animated are read only on the first frame.
    fn read_frame(&mut self, time: ClipTime, is_first_frame: bool) -> Loaded<usize> {
        let hierarchy = self.hierarchy;
        let placed = hierarchy.place(&self.all_nodes, None, time)?;
        let mut work = WORK_PER_NODE * (self.all_nodes.len() + 1);
        let mut budget = GeometryBudget::default();
        for (node, object) in self.objects.iter_mut().enumerate() {
            if !object.animated && !is_first_frame {
                continue;
            }
            let blame = |cause: String| hierarchy.blame(node, cause);
            let part = hierarchy.part(node, time, &placed)?;

            // A helper is a mesh in one of Fulmen's caches that only carries values, and is not expected to have area.
            let should_have_extent =
                object.kind.has_extent() && object.unreadable.is_none() && !hierarchy.nodes[node].is_helper;
            let is_empty =
                should_have_extent && !part.as_ref().is_some_and(|(geometry, matrix)| geometry.has_extent(*matrix));
            let visibility = if placed.is_shown(node) && !is_empty { Visibility::Shown } else { Visibility::Hidden };
            if is_first_frame {
                let pivot = (self.to_scene * placed.world(node)).translation;
                object.position = without_negative_zeros(within_reach(pivot).map_err(blame)?);
                object.visibility = visibility;
            } else if object.visibility != visibility {
                object.visibility = Visibility::Sometimes;
            }

            let Some((mut geometry, matrix)) = part else { continue };
            budget.add(&geometry, 1)?;
            record_geometry(object, &geometry);
            if object.animated {
                let own_shape = geometry.shape.iter().map(|shape| shape.points().len() + shape.triangles().len());
                work += own_shape.sum::<usize>() + geometry.loose_point_count();
                work += WORK_PER_INSTANCE * geometry.instances.len();
            }
            let to_scene = self.to_scene * matrix;
            let faces = Mesh::from(take_parts(0, &mut geometry, to_scene).map_err(blame)?);
            let loose_point_bounds = geometry.loose_point_bounds(to_scene).map_err(blame)?;
            self.bounds[node] = union(self.bounds[node], union(faces.bounds().unwrap_or(NOWHERE), loose_point_bounds));
        }
        Ok(work)
    }
}

/// Updates an object's counts, lens and grid from its geometry on one frame.
fn record_geometry(object: &mut ObjectDescription, geometry: &Geometry) {
    object.points = object.points.max(geometry.point_count());
    object.triangles = object.triangles.max(geometry.triangle_count());
    object.curves = object.curves.max(geometry.lines.len());
    object.grid = geometry.grid;
    match &geometry.lens {
        Some(Ok(lens)) if object.lens.is_none() => object.lens = Some(*lens),
        Some(Err(cause)) => object.unreadable = Some(cause.clone()),
        _ => {}
    }
}

/// Converts a box for the description, in which an empty box is `None`.
fn reported_bounds(bounds: [DVec3; 2]) -> Option<[[f64; 3]; 2]> {
    if bounds == NOWHERE { None } else { Some(bounds.map(without_negative_zeros)) }
}

/// Adding zero turns -0 into 0, and changes no other number.
fn without_negative_zeros(position: DVec3) -> [f64; 3] {
    (position + 0.0).to_array()
}
