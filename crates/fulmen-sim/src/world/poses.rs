//! Finds an object of the scene by its name, and gives its *pose*, which is its geometry on one frame.

use std::sync::Arc;

use fulmen_geo::{Collider, Pose, PoseError};

use super::object::WorldObject;
use super::{PoseResult, World};
use crate::frames_read::{FramesRead, unrecorded};

impl World {
    fn object(&self, name: &str) -> PoseResult<&WorldObject> {
        self.objects.get(name).or_else(|| self.grounds.get(name)).ok_or_else(|| {
            let known = self.names().collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            PoseError::Invalid(format!("there is no object `{name}`; the scene's [objects] are: {known}"))
        })
    }

    /// An object on a frame.
    pub fn pose(&self, name: &str, frame: f64) -> PoseResult<Arc<Pose>> {
        Ok(self.indexed(name, frame)?.pose().clone())
    }

    /// An object on a frame, ready for distance and crossing queries.
    pub fn indexed(&self, name: &str, frame: f64) -> PoseResult<Arc<Collider>> {
        self.object(name)?.indexed(frame, self.fps)
    }

    /// The object with this name, if there is one and it moves.
    pub(crate) fn moving_object(&self, name: &str) -> Option<&WorldObject> {
        self.objects.get(name).filter(|entry| entry.object.is_animated())
    }

    /// About how many bytes it takes to pose all the moving objects once, going by their largest poses so far.
    pub(crate) fn bytes_of_moving_poses(&self) -> usize {
        self.moving_names.iter().map(|name| self.objects[name].poses.largest_bytes()).sum()
    }

    /// Notes that the running work depends on an object on all the frames from one to another, in either order.
    ///
    /// Code that remembers what it read, other than in a store, calls this each time. Otherwise the record of the
    /// frames that went into an output would depend on which frame had been made first.
    pub(crate) fn note_frames_used(&self, name: &str, frames: [f64; 2]) {
        if let Some(serial) = self.objects.get(name).and_then(|entry| entry.serial) {
            serial.note_read(frames);
        }
    }

    /// The frames of an object that a record lists, in order. Only an object with a file for each frame has any.
    pub fn frames_read_of(&self, name: &str, record: &FramesRead) -> Vec<i32> {
        let serial = self.objects.get(name).and_then(|entry| entry.serial);
        serial.map_or(Vec::new(), |serial| record.of(serial))
    }

    /// Whether the object exists and is a fog, which is a volume of densities. An object is a fog on all frames or on
    /// none, so any frame will tell.
    pub(crate) fn is_fog(&self, name: &str) -> bool {
        let Some(entry) = self.objects.get(name) else { return false };
        *entry.is_fog.get_or_init(|| {
            let frame = self.span(name).map_or(1.0, |[first_frame, _]| first_frame);
            // Only the first caller reads the object, so the read is kept out of that caller's record.
            unrecorded(|| self.pose(name, frame).is_ok_and(|pose| pose.fog.is_some()))
        })
    }
}
