//! Holds one object of the scene, and the poses of it that frames are using.
//!
//! A *pose* is the object's geometry at one time.

use std::sync::{Arc, OnceLock};

use fulmen_geo::{Collider, Fog, Pose, PoseError, Primitive, SceneObject, SharedTree};
use glam::DVec3;

use crate::frames_read::ObjectSerial;
use crate::store::{Store, frame_key};

/// An object of the scene, with what has been worked out about it.
pub struct WorldObject {
    pub object: Box<dyn SceneObject>,
    /// Whether it is a fog, which is a volume of densities. This is worked out when it is first asked.
    pub is_fog: OnceLock<bool>,
    /// Set if it has a file for each frame. The frames on which it is read are then recorded under this number.
    pub serial: Option<ObjectSerial>,
    /// Its poses if it moves, by [`frame_key`].
    pub poses: Store<Collider, PoseError>,
    /// Its only pose if it does not move.
    still_pose: OnceLock<Result<Arc<Collider>, PoseError>>,
    /// The search tree of its mesh, which each pose refits to its own points.
    tree: SharedTree,
}

impl WorldObject {
    pub fn new(object: Box<dyn SceneObject>) -> Self {
        Self {
            serial: object.has_file_for_each_frame().then(ObjectSerial::unused),
            object,
            is_fog: OnceLock::new(),
            poses: Store::measured_by(|collider| pose_bytes(collider.pose())),
            still_pose: OnceLock::new(),
            tree: SharedTree::default(),
        }
    }

    /// An endless level plane, which is solid below `height`.
    pub fn level_plane(height: f64) -> Self {
        let plane = Primitive::Plane { point: DVec3::Z * height, normal: DVec3::Z };
        Self::new(Box::new(Arc::new(Pose { primitive: Some(plane), ..Pose::default() })))
    }

    /// The object on a frame, ready for distance and crossing queries. `fps` turns the frame into seconds.
    pub fn indexed(&self, frame: f64, fps: f64) -> Result<Arc<Collider>, PoseError> {
        if let Some(serial) = self.serial {
            serial.note_read([frame; 2]);
        }
        if !self.object.is_animated() {
            return self.still_pose.get_or_init(|| self.object.collider(0.0)).clone();
        }
        self.poses.get(frame_key(frame), || Ok(Collider::sharing(self.object.pose(frame / fps)?, &self.tree)))
    }
}

/// About how many bytes a pose takes that it does not share with the object's other poses.
pub fn pose_bytes(pose: &Pose) -> usize {
    let mark_points = pose.locators.len() + pose.lines.iter().map(Vec::len).sum::<usize>();
    let fog_bytes = pose.fog.as_ref().map_or(0, Fog::bytes);
    size_of::<Pose>() + pose.mesh.own_bytes() + size_of::<DVec3>() * mark_points + fog_bytes
}
