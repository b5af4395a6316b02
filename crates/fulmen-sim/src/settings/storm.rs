//! The settings of a `[[storm]]`, which is many flashes at random times over a wide region.
//!
//! The doc comments of the fields are also the reference page and Blender's tooltips.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Channel, Identity, Keyed, Point, Timing};

/// Many flashes over a wide region. A storm's frames are on the clock that shots share, which `time_offset` sets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Storm {
    /// The settings that every effect has, such as its name and its seed.
    #[serde(flatten)]
    pub identity: Identity,
    /// The place on the ground that the storm's `range` is measured from. It is usually where the camera stands.
    /// Default: the origin.
    #[schemars(extend("x-unit" = "length"))]
    pub center: Point,
    /// The nearest and the farthest distance from `center` at which flashes leave the cloud, in scene units. Default:
    /// 0.5 and 4 times `height`.
    #[schemars(inner(range(min = 0, max = 1e9)))]
    #[schemars(extend("x-unit" = "length"))]
    pub range: Option<[f64; 2]>,
    /// The height of the cloud base above `center`, in scene units. Default: a quarter of the farthest `range` if that
    /// is given, or else 1,500 metres.
    #[schemars(range(min = 1e-6, max = 1e9))]
    #[schemars(extend("x-unit" = "length"))]
    pub height: Option<f64>,
    /// The direction from `center` to the middle of the storm, in degrees clockwise from +Y. If Y is up, it is measured
    /// from -Z. Default: 0.
    #[schemars(range(min = -360, max = 360))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub bearing: f64,
    /// How much of the horizon the storm covers, in degrees. Default: 360.
    #[schemars(range(min = 0, max = 360))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub spread: f64,
    /// The strength of the storm. At 1 it flashes three times as often as at 0, and its flashes are nearer. It can have
    /// keyframes. Default: 0.5.
    #[schemars(extend("minimum" = 0, "maximum" = 1))]
    pub intensity: Keyed<f64>,
    /// The average time between flashes, in seconds, before `intensity` scales it. An intensity of 0 multiplies this
    /// time by 1.65, and an intensity of 1 multiplies it by 0.55. Default: 0.9.
    #[schemars(range(min = 0.01, max = 10_000))]
    #[schemars(extend("x-unit" = "seconds"))]
    pub interval: f64,
    /// The first frame that a flash may light. Default: no limit.
    #[schemars(range(min = -10_000_000, max = 10_000_000))]
    pub start: Option<i32>,
    /// The last frame on which a flash may strike. That flash then runs its course. Default: no limit.
    #[schemars(range(min = -10_000_000, max = 10_000_000))]
    pub end: Option<i32>,
    /// Moves the storm later by this many frames. This moves `start`, `end`, `quiet` and the storm's keyframes.
    /// Default: 0.
    #[schemars(range(min = -1_000_000, max = 1_000_000))]
    pub shift: i32,
    /// Stretches of frames in which the storm stays dark, each given by its first and last frame: `[[1040, 1090]]`.
    /// Default: none.
    #[schemars(length(max = 10_000))]
    pub quiet: Vec<[i32; 2]>,
    /// Flashes that are farther out than this share of the `range` show no bolt, and only light the sky. Default: 0.55.
    #[schemars(range(min = 0, max = 1))]
    pub sky_beyond: f64,
    /// The share of the nearer flashes that stay inside the cloud, and only light the sky. Default: 0.
    #[schemars(range(min = 0, max = 1))]
    pub in_cloud: f32,
    /// The share of the visible bolts that spread along the cloud base, and do not come down to the ground. Default:
    /// 0.2.
    #[schemars(range(min = 0, max = 1))]
    pub crawlers: f32,
    /// Each bolt fades in under a bright patch of cloud, over this share of its length. Default: 0.12.
    #[schemars(range(min = 0, max = 1))]
    pub cloud_depth: f32,
    /// Blurs the bolts with the camera in Fulmen's own pictures. A real stroke is too brief to blur. Default: false.
    pub motion_blur: bool,
    /// The object that is the storm's cloud: a fog volume, a closed mesh or a simple solid. Flashes then start inside
    /// it, and not at a `range` and a `height`. Default: none.
    #[schemars(extend("x-names-object" = true))]
    pub within: Option<String>,
    /// The objects that the bolts never pass through. Default: none.
    #[schemars(extend("x-names-object" = true))]
    pub avoid: Vec<String>,
    /// How far the bolts keep from the objects in `avoid`, in scene units. Default: 0.
    #[schemars(range(min = 0, max = 1e9))]
    #[schemars(extend("x-unit" = "length"))]
    pub clearance: f64,
    /// The objects that may take a strike from the ground, as a lightning rod does. Default: none.
    #[schemars(extend("x-names-object" = true))]
    pub attract: Vec<String>,
    /// The settings that shape the nearest bolts. Farther bolts are grown with fewer `steps`.
    #[serde(flatten)]
    pub channel: Channel,
    /// How each flash runs in time. All durations are in seconds at normal speed, and `speed` slows the whole storm.
    pub timing: Timing,
}

impl Default for Storm {
    fn default() -> Self {
        Self {
            identity: Identity::default(),
            center: Point::default(),
            range: None,
            height: None,
            bearing: 0.0,
            spread: 360.0,
            intensity: Keyed::Held(0.5),
            interval: 0.9,
            start: None,
            end: None,
            shift: 0,
            quiet: Vec::new(),
            sky_beyond: 0.55,
            in_cloud: 0.0,
            crawlers: 0.2,
            cloud_depth: 0.12,
            motion_blur: false,
            within: None,
            avoid: Vec::new(),
            clearance: 0.0,
            attract: Vec::new(),
            channel: Channel { steps: 320, ..Channel::default() },
            timing: Timing::default(),
        }
    }
}
