//! The world: what every effect of a scene shares. That is the frame rate, the axes, the camera and the scene's
//! objects.
//!
//! Effects name the objects that they use. The world gives an object's geometry on a frame ([`poses`]), refuses one
//! that cannot play the part that it was named for ([`uses`]), and says when one moves ([`motion`]).

mod motion;
mod object;
mod poses;
mod uses;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use fulmen_geo::{PoseError, SceneObject, Up};
use glam::DVec3;

use self::object::WorldObject;
pub use self::object::pose_bytes;
use crate::error::Cancel;
use crate::random::Seed;
use crate::settings::{Identity, Scene, SceneCamera};
use crate::spec::WorldPlace;

/// The name of the plane at height 0, unless an object of the scene has this name.
pub const GROUND: &str = "ground";
/// The name of the scene's camera, unless an object of the scene has this name.
const CAMERA: &str = "camera";

/// The result of getting an object's geometry on a frame.
type PoseResult<T> = Result<T, PoseError>;

/// What every effect of a scene shares: the frame rate, the axes, the camera and the scene's objects.
pub struct World {
    /// The up axis of the scene's points.
    pub up: Up,
    /// The exact frame rate.
    pub fps: f64,
    /// The length of a scene unit, in metres.
    pub metres_per_unit: f64,
    /// Storms and clouds run on a clock that several shots share. That clock is this many frames ahead of this shot's.
    pub shared_offset: f64,
    /// Stops long work.
    pub cancel: Cancel,
    /// The frame on which the objects are shown if the scene has no range of frames. The simulation chooses it once it
    /// has resolved the effects.
    pub(crate) still_frame: i32,
    /// The first frame of the scene's range, if it has one.
    pub(crate) first_frame: Option<i32>,
    /// Is told the seed and the frame of each bolt that is grown. Tests set it, to count them.
    #[doc(hidden)]
    pub growth_observer: OnceLock<fn(Seed, f64)>,
    seed: u64,
    camera: Option<SceneCamera>,
    /// The objects of the scene, by name.
    objects: BTreeMap<String, WorldObject>,
    /// The names of those that move.
    moving_names: Vec<String>,
    /// The built-in level planes, by name: the ground, and the ground under each storm that stands at another height.
    grounds: BTreeMap<String, WorldObject>,
}

impl World {
    /// The world of a scene, given the scene's objects by name.
    pub fn new(scene: &Scene, objects: BTreeMap<String, Box<dyn SceneObject>>, cancel: Cancel) -> Self {
        let moving_objects = objects.iter().filter(|(_, object)| object.is_animated());
        let mut world = Self {
            moving_names: moving_objects.map(|(name, _)| name.clone()).collect(),
            up: scene.up.into(),
            fps: scene.fps,
            metres_per_unit: scene.metres_per_unit,
            shared_offset: scene.time_offset.frames(scene.fps),
            cancel,
            still_frame: 1,
            first_frame: scene.frames.as_ref().map(|frames| frames.first()),
            growth_observer: OnceLock::new(),
            seed: scene.seed,
            camera: scene.camera.clone(),
            objects: objects.into_iter().map(|(name, object)| (name, WorldObject::new(object))).collect(),
            grounds: BTreeMap::new(),
        };
        let storm_heights = scene.storm.iter().map(|storm| storm.center.world(scene.up.into()).z);
        for height in storm_heights.chain([0.0]) {
            world.grounds.insert(world.ground_at(height), WorldObject::level_plane(height));
        }
        world
    }

    /// Says that a bolt is being grown from a seed, among the objects as they stand on a frame.
    pub(crate) fn note_growth(&self, seed: Seed, frame: f64) {
        if let Some(observe) = self.growth_observer.get() {
            observe(seed, frame);
        }
    }

    /// The root of an effect's randomness.
    pub(crate) fn seed(&self, identity: &Identity) -> Seed {
        Seed(identity.seed.unwrap_or(self.seed)).of(&identity.name)
    }

    /// The names of the scene's objects.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.objects.keys().map(String::as_str)
    }

    /// Whether the scene has an object of its own that is called `ground`.
    pub(crate) fn has_own_ground(&self) -> bool {
        self.objects.contains_key(GROUND)
    }

    /// The name of the ground under a storm whose centre is at this height. The scene's own ground serves at any
    /// height.
    pub(crate) fn ground_at(&self, height: f64) -> String {
        if height == 0.0 || self.has_own_ground() { GROUND.to_owned() } else { format!("{GROUND} at height {height}") }
    }

    /// The name that an event gives an object. Every built-in plane is called `ground`, whatever its height.
    pub(crate) fn name_in_events(&self, name: String) -> String {
        if self.objects.contains_key(&name) { name } else { GROUND.to_owned() }
    }

    pub(crate) fn has_camera(&self) -> bool {
        self.camera.is_some()
    }

    /// Where the scene's camera stands on a frame, if the scene has one.
    pub(crate) fn camera_position(&self, frame: f64) -> PoseResult<Option<DVec3>> {
        Ok(match &self.camera {
            None => None,
            Some(SceneCamera::Aimed(camera)) => Some(camera.from.at(frame, self.up)),
            Some(SceneCamera::Object(name)) => self.pose(name, frame)?.camera.map(|camera| camera.to_world.translation),
        })
    }

    /// The place that a viewpoint stands for. The name `camera` stands for the scene's camera.
    pub(crate) fn resolve_viewpoint(&self, location: &WorldPlace) -> PoseResult<WorldPlace> {
        if location.object() != Some(CAMERA) || self.objects.contains_key(CAMERA) {
            return Ok(location.clone());
        }
        match &self.camera {
            Some(SceneCamera::Aimed(camera)) => Ok(WorldPlace::Point(camera.from.map(|point| point.world(self.up)))),
            Some(SceneCamera::Object(name)) => Ok(WorldPlace::Object(name.clone())),
            None => Err(PoseError::Invalid("the scene has no `camera`; give one, or a point".into())),
        }
    }

    /// Where a viewpoint is on a frame: at the camera that it names, or else at its [`middle`](World::middle).
    pub(crate) fn viewpoint(&self, location: &WorldPlace, frame: f64, near: DVec3) -> PoseResult<DVec3> {
        let location = self.resolve_viewpoint(location)?;
        if let Some(name) = location.object()
            && let Some(camera) = self.pose(name, frame)?.camera
        {
            return Ok(camera.to_world.translation);
        }
        self.middle(&location, frame, Some(near))
    }

    /// A point itself, or the middle of an object. An endless plane has no middle, and gives its point nearest to
    /// `near`.
    pub(crate) fn middle(&self, location: &WorldPlace, frame: f64, near: Option<DVec3>) -> PoseResult<DVec3> {
        let name = match location {
            WorldPlace::Point(point) => return Ok(point.at(frame)),
            WorldPlace::Object(name) => name,
        };
        let collider = self.end(name, frame)?;
        let found = collider.middle().or_else(|| Some(collider.nearest(near?)?.position));
        found.ok_or_else(|| PoseError::Invalid(format!("`{name}` is endless, so it has no middle; give a point")))
    }
}
