//! A scene has objects that lightning strikes, follows or avoids. This module defines the interface through which
//! Fulmen reads one of those objects, whether it comes from a file, from the scene or from a program.
//!
//! An object's *pose* is its geometry at one time. Times are in seconds, and frame `f` is at `f / fps`.

use std::sync::Arc;

use crate::{Collider, Pose, PoseError};

/// An object of a scene, which can give its pose at any time.
pub trait SceneObject: Send + Sync {
    /// Returns whether any two times give different poses.
    fn is_animated(&self) -> bool;

    /// Returns the times at which the object's animation starts and ends, if it has any. If the object
    /// [`loops`](SceneObject::loops), that is one cycle.
    fn span(&self) -> Option<[f64; 2]> {
        None
    }

    /// Returns whether the animation repeats before and after its [`span`](SceneObject::span). If it does not, the
    /// object holds still at those times.
    fn loops(&self) -> bool {
        false
    }

    /// Returns whether each frame comes from a file of its own. An output then records which of those frames it used.
    fn has_file_for_each_frame(&self) -> bool {
        false
    }

    /// Returns the object's geometry at a time, in world space.
    ///
    /// The simulation calls this while other rayon tasks wait for the pose. So an object that is given straight to the
    /// simulation must not use rayon here. An object that is given to `fulmen::Scene::with_object` may.
    fn pose(&self, seconds: f64) -> Result<Arc<Pose>, PoseError>;

    /// Returns the object's pose at a time, ready for distance and crossing queries. An object that is used by several
    /// scenes may override this, to keep its collider from one scene to the next.
    fn collider(&self, seconds: f64) -> Result<Arc<Collider>, PoseError> {
        Ok(Arc::new(Collider::new(self.pose(seconds)?)))
    }
}

/// A single pose is an object that never moves.
impl SceneObject for Arc<Pose> {
    fn is_animated(&self) -> bool {
        false
    }

    fn pose(&self, _seconds: f64) -> Result<Arc<Pose>, PoseError> {
        Ok(self.clone())
    }
}
