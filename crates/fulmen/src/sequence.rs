//! This module makes an animated object out of separate *poses*, each of which is the object's geometry on one frame.
//! The poses come from one file for each frame, or from a program. Times between two poses are interpolated.
//!
//! A *mark* is a locator (a single position), a particle or a curve of a pose. Marks have ids, by which they are
//! matched between poses.

use std::collections::HashMap;
use std::sync::Arc;

use fulmen_geo::{Camera, Lens, Mark, MarkElement, Mesh, MeshPart, Pose, PoseError, SceneObject, Shape};
use fulmen_sim::{Store, pose_bytes};
use glam::{DAffine3, DQuat, DVec3};

use crate::FrameRange;

/// A time is rounded to one of this many steps in a frame. It is a power of two, so that whole frames stay exact.
const STEPS_PER_FRAME: f64 = (1 << 20) as f64;
/// The number of poses that stay in memory when no frame holds them. That is enough for a frame and its neighbours.
const SPARE_POSES: usize = 4;

type PoseOutcome = Result<Arc<Pose>, PoseError>;

/// Converts a time in seconds to a frame number, which may have a fraction.
///
/// The result is rounded very slightly. Otherwise, converting a keyframe's number to seconds and back could leave it
/// just before or after its frame.
pub(crate) fn frame_at(seconds: f64, fps: f64) -> f64 {
    (seconds * fps * STEPS_PER_FRAME).round() / STEPS_PER_FRAME
}

/// An object that has a pose for each of some frames, for [`Scene::with_object`](crate::Scene::with_object).
///
/// Between two of those frames, points move in straight lines. If the topology changes, the earlier pose holds.
///
/// ```
/// use fulmen::geo::{Pose, SceneObject};
///
/// let place = |frame: i32| Ok(Pose::locator([frame.into(), 0.0, 0.0].into()).into());
/// let mark = fulmen::Sequence::new("1-9x4".parse().unwrap(), 24.0, place);
/// assert_eq!(mark.pose(3.0 / 24.0).unwrap().locators[0].x, 3.0);
/// ```
pub struct Sequence {
    timing: SequenceTiming,
    fps: f64,
    /// Whether each pose is read from a file of its own.
    has_files: bool,
    load: Box<dyn Fn(i32) -> PoseOutcome + Send + Sync>,
    /// The poses that have been loaded, by their own frames.
    poses: Store<Pose, PoseError>,
}

/// Says which of a sequence's own frames are shown on a frame of the scene.
#[derive(Clone)]
pub(crate) struct SequenceTiming {
    /// The frames that have poses.
    pub frames: FrameRange,
    /// Each pose is shown this many frames later than its own frame.
    pub delay: f64,
    /// Whether the animation repeats before its first frame and after its last.
    pub loops: bool,
}

impl SequenceTiming {
    fn is_animated(&self) -> bool {
        self.frames.first() < self.frames.last()
    }

    /// Converts a frame of the scene to one between the sequence's first and last. Both may have a fraction.
    pub fn own_frame(&self, scene_frame: f64) -> f64 {
        let frame = scene_frame - self.delay;
        let first_frame = f64::from(self.frames.first());
        let last_frame = f64::from(self.frames.last());
        if self.loops && self.is_animated() {
            first_frame + (frame - first_frame).rem_euclid(last_frame - first_frame)
        } else {
            frame.clamp(first_frame, last_frame)
        }
    }

    /// Returns the last frame with a pose that is not after `own_frame`. If it is before, the next such frame is
    /// returned too.
    pub fn frames_round(&self, own_frame: f64) -> (i32, Option<i32>) {
        let frames = self.frames.as_slice();
        let later_index = frames.partition_point(|&known| f64::from(known) <= own_frame).max(1);
        let earlier_frame = frames[later_index - 1];
        let later_frame = if own_frame > f64::from(earlier_frame) { frames.get(later_index).copied() } else { None };
        (earlier_frame, later_frame)
    }
}

impl Sequence {
    /// Makes an object from the function `load`, which gives the pose on any one of the `frames`. The function is
    /// called whenever a pose is needed, and may be called more than once for a frame.
    pub fn new(frames: FrameRange, fps: f64, load: impl Fn(i32) -> PoseOutcome + Send + Sync + 'static) -> Self {
        let timing = SequenceTiming { frames, delay: 0.0, loops: false };
        Self { has_files: false, ..Self::of_files(timing, fps, load) }
    }

    /// Makes an object whose poses `load` reads from a file for each frame.
    pub(crate) fn of_files(
        timing: SequenceTiming,
        fps: f64,
        load: impl Fn(i32) -> PoseOutcome + Send + Sync + 'static,
    ) -> Self {
        let poses = Store::measured_by(pose_bytes).with_spares(SPARE_POSES);
        Self { timing, fps, has_files: true, load: Box::new(load), poses }
    }

    /// Returns the pose on one of the sequence's own frames, and loads it unless it is in memory.
    fn pose_on_frame(&self, frame: i32) -> PoseOutcome {
        self.poses.get_shared(frame.into(), || (self.load)(frame))
    }
}

impl SceneObject for Sequence {
    fn is_animated(&self) -> bool {
        self.timing.is_animated()
    }

    fn span(&self) -> Option<[f64; 2]> {
        let SequenceTiming { frames, delay, .. } = &self.timing;
        self.is_animated().then(|| [frames.first(), frames.last()].map(|frame| (f64::from(frame) + delay) / self.fps))
    }

    fn loops(&self) -> bool {
        self.timing.loops && self.is_animated()
    }

    fn has_file_for_each_frame(&self) -> bool {
        self.has_files
    }

    fn pose(&self, seconds: f64) -> PoseOutcome {
        let frame = self.timing.own_frame(frame_at(seconds, self.fps));
        let (earlier_frame, later_frame) = self.timing.frames_round(frame);
        let earlier_pose = self.pose_on_frame(earlier_frame)?;
        let Some(later_frame) = later_frame else { return Ok(earlier_pose) };
        let fraction = (frame - f64::from(earlier_frame)) / f64::from(later_frame - earlier_frame);
        Ok(blend_poses(earlier_pose, &*self.pose_on_frame(later_frame)?, fraction))
    }
}

/// Returns the pose that is a `fraction` of the way from one pose to the next.
///
/// Primitive shapes, baked lightning and fog volumes cannot be interpolated, so a pose with one of those is returned
/// unchanged.
fn blend_poses(from: Arc<Pose>, to: &Pose, fraction: f64) -> Arc<Pose> {
    if from.primitive.is_some() || from.baked.is_some() || from.fog.is_some() {
        return from;
    }
    let locators = blend_marks(from.locator_marks().collect(), to.locator_marks().collect(), fraction);
    let lines = blend_marks(from.curve_marks().collect(), to.curve_marks().collect(), fraction);
    let camera = match (from.camera, to.camera) {
        (Some(from_camera), Some(to_camera)) => Some(blend_cameras(from_camera, to_camera, fraction)),
        _ => from.camera,
    };
    Arc::new(Pose {
        pivot: blend_transforms(from.pivot, to.pivot, fraction),
        mesh: blend_meshes(&from.mesh, &to.mesh, fraction),
        lines,
        line_ids: from.curve_marks().map(|mark| mark.id).collect(),
        camera,
        locators: locators.concat(),
        locator_ids: from.locator_ids.clone(),
        omitted: from.omitted.clone(),
        ..Pose::default()
    })
}

/// Returns the points of each mark, moved a `fraction` of the way to the same mark in the next pose. A mark holds still
/// if it has no match there with as many points.
fn blend_marks(from: Vec<Mark<'_>>, to: Vec<Mark<'_>>, fraction: f64) -> Vec<Vec<DVec3>> {
    let mut blended = Vec::with_capacity(from.len());
    for (mark, later_index) in from.iter().zip(Mark::matches(&from, &to)) {
        // A mark that is known only by its position in a list cannot be matched once other marks have come or gone.
        let is_match_reliable = from.len() == to.len() || matches!(mark.id.element, MarkElement::Id(_));
        let points = match later_index.map(|index| to[index].points) {
            Some(later_points) if is_match_reliable && later_points.len() == mark.points.len() => {
                mark.points.iter().zip(later_points).map(|(start, end)| start.lerp(*end, fraction)).collect()
            }
            _ => mark.points.to_vec(),
        };
        blended.push(points);
    }
    blended
}

/// Blends two transforms linearly, so that the result moves each point in a straight line.
fn blend_transforms(from: DAffine3, to: DAffine3, fraction: f64) -> DAffine3 {
    DAffine3 {
        matrix3: from.matrix3 * (1.0 - fraction) + to.matrix3 * fraction,
        translation: from.translation.lerp(to.translation, fraction),
    }
}

/// Moves each point of a mesh a `fraction` of the way to the next mesh. The first mesh is returned unchanged unless the
/// two have the same parts in the same order, with the same triangles and as many points.
fn blend_meshes(from: &Mesh, to: &Mesh, fraction: f64) -> Mesh {
    let pairs = || from.parts().zip(to.parts());
    let is_same_part = |(index, (old, new)): (u32, (&MeshPart, &MeshPart))| {
        let has_as_many_points = old.shape().points().len() == new.shape().points().len();
        to.index_matching(from, index) == Some(index) && old.has_same_triangles(new) && has_as_many_points
    };
    if from.part_count() != to.part_count() || !(0..).zip(pairs()).all(is_same_part) {
        return from.clone();
    }
    // Instances share their shapes, and so share the blend of each pair of shapes too.
    let mut blended_shapes = HashMap::new();
    let blend_parts = |(old, new): (&MeshPart, &MeshPart)| {
        let addresses = [old, new].map(|part| Arc::as_ptr(part.shape()));
        let shape = blended_shapes.entry(addresses).or_insert_with(|| blend_shapes(old.shape(), new.shape(), fraction));
        let mut part =
            MeshPart::new(old.id, shape.clone(), blend_transforms(*old.transform(), *new.transform(), fraction));
        part.is_instance = old.is_instance;
        part
    };
    pairs().map(blend_parts).collect()
}

/// Blends two shapes' points in their own space. Shapes with the same points give the first one itself, which keeps its
/// search tree.
fn blend_shapes(from: &Arc<Shape>, to: &Arc<Shape>, fraction: f64) -> Arc<Shape> {
    if Arc::ptr_eq(from, to) || from.points().eq(to.points()) {
        return from.clone();
    }
    let points = Vec::from_iter(from.points().zip(to.points()).map(|(start, end)| start.lerp(end, fraction)));
    Arc::new(from.deformed(&points))
}

/// Blends two cameras' positions, rotations and focal lengths. The rest of the lens stays as in the first camera.
fn blend_cameras(from: Camera, to: Camera, fraction: f64) -> Camera {
    let from_rotation = DQuat::from_mat3(&from.to_world.matrix3);
    let to_rotation = DQuat::from_mat3(&to.to_world.matrix3);
    let rotation = from_rotation.lerp(to_rotation, fraction);
    let position = from.to_world.translation.lerp(to.to_world.translation, fraction);
    let focal_length = match (from.lens.focal_length, to.lens.focal_length) {
        (Some(from_length), Some(to_length)) => Some(from_length + (to_length - from_length) * fraction),
        _ => from.lens.focal_length,
    };
    Camera {
        to_world: DAffine3::from_rotation_translation(rotation, position),
        lens: Lens { focal_length, ..from.lens },
    }
}
