//! The settings of a `[[strike]]`, which is one flash of lightning, and the settings that every kind of effect has.
//!
//! In a flash, a faint *leader* feels its way to the target. At *contact* a brilliant stroke runs back along the
//! channel, and *restrikes* may follow. The doc comments of the fields are also the reference page and Blender's
//! tooltips.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Channel, EffectLook, Keyed, Place, Steering, Timing};

/// The settings that every kind of effect has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Identity {
    /// The name of the effect's object in every output. It is also part of the seed, so a new name gives a new shape.
    /// Default: the kind of effect and a number, such as `strike1` or `arc2`.
    pub name: String,
    /// Whether the effect is made at all. Turn it off to leave the effect out of every output, and keep its settings
    /// for later. Default: true.
    pub enabled: bool,
    /// The preset that the effect takes its starting values from: the name of a built-in one, or the path of a file.
    /// The effect's own settings override it. Default: none.
    pub preset: Option<String>,
    /// The effect's own seed, which it uses in place of the scene's. Use it to change one effect, or to keep one while
    /// the others change. Default: the scene's seed.
    pub seed: Option<u64>,
    /// Multiplies all of the effect's light: its channels, its flash on the scene, its glows and the strength of its
    /// events. At 0 the effect is dark. It can have keyframes. Default: 1.
    #[schemars(extend("minimum" = 0, "maximum" = 100))]
    pub brightness: Keyed<f64>,
    /// The colours of the effect's light, as linear `[red, green, blue]`. Each can have keyframes, and a still takes
    /// the first keyframe.
    pub look: EffectLook,
}

impl Default for Identity {
    fn default() -> Self {
        Self {
            name: String::new(),
            enabled: true,
            preset: None,
            seed: None,
            brightness: Keyed::Held(1.0),
            look: EffectLook::default(),
        }
    }
}

/// One flash of lightning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Strike {
    /// The settings that every effect has, such as its name and its seed.
    #[serde(flatten)]
    pub identity: Identity,
    /// Where the bolt starts: a point or an object. On a mesh, a spot that faces the target is picked.
    pub from: Option<Place>,
    /// Where the bolt ends: a point, an object, or `"ground"`.
    pub to: Option<Place>,
    /// How many strikes there are. Each has its own shape, and its own spot on an object that it starts or ends on.
    /// Default: 1.
    #[schemars(range(min = 1, max = 10_000))]
    pub count: u32,
    /// The frame on which the bolt reaches its target, and its first stroke lights. Default: the earliest frame that
    /// leaves time in the shot for the whole leader.
    #[schemars(range(min = -10_000_000, max = 10_000_000))]
    pub frame: Option<i32>,
    /// The frames on which later strokes light the same channel again. Give `[]` for none. Default: random, as in real
    /// flashes.
    #[schemars(length(max = 1000), inner(range(min = -10_000_000, max = 10_000_000)))]
    pub restrikes: Option<Vec<i32>>,
    /// The frames on which the channels of `growth.splits` land, each after a leader of its own. Default: they land
    /// with the trunk.
    #[schemars(length(max = 8), inner(range(min = -10_000_000, max = 10_000_000)))]
    pub split_frames: Vec<i32>,
    /// Spreads the strikes of a `count` over this many seconds, from the first contact to the last. Default: 0.
    #[schemars(range(min = 0, max = 100_000))]
    #[schemars(extend("x-unit" = "seconds"))]
    pub stagger: f64,
    /// Moves the strike later by this many frames, and keeps its shape. This moves `frame`, `restrikes`, `split_frames`
    /// and the strike's keyframes, except those of its ends. Default: 0.
    #[schemars(range(min = -1_000_000, max = 1_000_000))]
    pub shift: i32,
    /// The frame on which the objects are posed while the bolt is grown. Set it to keep the bolt's shape when `frame`
    /// changes. Default: `frame`, or 1 in a still.
    #[schemars(range(min = -10_000_000, max = 10_000_000))]
    pub pose_frame: Option<i32>,
    /// Makes the bolt come out of a cloud. The bolt fades in under a bright patch, over this share of the distance
    /// between its ends. Default: 0.
    #[schemars(range(min = 0, max = 1))]
    pub cloud_depth: f32,
    /// Blurs the bolt with its ends and with the camera, as a held arc is. A real stroke is too brief to blur. Default:
    /// false.
    pub motion_blur: bool,
    /// The settings that steer the bolt on its way between its ends.
    #[serde(flatten)]
    pub steering: Steering,
    /// The settings that shape the bolt.
    #[serde(flatten)]
    pub channel: Channel,
    /// How the flash runs in time. All durations are in seconds at normal speed.
    pub timing: Timing,
}

impl Default for Strike {
    fn default() -> Self {
        Self {
            identity: Identity::default(),
            from: None,
            to: None,
            count: 1,
            frame: None,
            restrikes: None,
            split_frames: Vec::new(),
            stagger: 0.0,
            shift: 0,
            pose_frame: None,
            cloud_depth: 0.0,
            motion_blur: false,
            steering: Steering::default(),
            channel: Channel::default(),
            timing: Timing::default(),
        }
    }
}
