//! The settings in an effect's `growth` table, which control the `field` generator.
//!
//! That generator grows real lightning by dielectric breakdown. A bolt's *trunk* runs from its source to its target. A
//! *streamer* rises from the target's side and fails to connect, and a *split* leaves the trunk and also arrives. The
//! doc comments of the fields are also the reference page and Blender's tooltips.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Point;

/// The settings of the `field` generator, which grows real lightning through an electric field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Growth {
    /// Leads the trunk to its target. If this is off, the electric field alone decides the bolt's path and where it
    /// lands. Default: true.
    pub directed: bool,
    /// The size of the trunk's large bends. Default: 1.
    #[schemars(range(min = 0, max = 3))]
    pub wander: f32,
    /// The size of the trunk's small kinks. Default: 1.
    #[schemars(range(min = 0, max = 3))]
    pub wrinkle: f32,
    /// How readily the channels fork as they grow. Higher values grow more branches. Default: 1, or 2.5 for a crawl.
    #[schemars(range(min = 0, max = 4))]
    pub branch_amount: f32,
    /// How far the branches run before they die out. Default: 1, or 0.8 for a crawl and 0.55 for a chain.
    #[schemars(range(min = 0.1, max = 2))]
    pub branch_length: f32,
    /// How widely the branches spread away from the trunk's direction. It is a multiplier, not a number of degrees.
    /// Default: 1.
    #[schemars(range(min = 0, max = 2))]
    pub branch_angle: f32,
    /// Where along the trunk the branches gather: -1 is near the source, and 1 is near the target. Default: 0.
    #[schemars(range(min = -1, max = 1))]
    pub branch_bias: f32,
    /// The style of the branching. At 0 the bolt has the few long, bare branches of photographs. At 1 it is a dense
    /// tree whose branches hug the trunk like roots. Default: 0.
    #[schemars(range(min = 0, max = 1))]
    pub bushiness: f32,
    /// How much the amount and spread of the branches change from one seed to the next, and in a strike or a storm the
    /// brightness and the automatic width too. At 0 they hardly change, and at 1 they differ as real flashes do.
    /// Default: 1, or 0.4 for a crawl.
    #[schemars(range(min = 0, max = 2))]
    pub variety: f32,
    /// The number of streamers, which are short channels that rise beside the target and fail to connect. Default: 3 if
    /// the target is a surface, and none if it is a point.
    #[schemars(range(max = 32))]
    pub streamers: Option<u32>,
    /// The objects that streamers rise from, taken in turn. Each object gets one streamer, unless `streamers` gives
    /// their number. Default: streamers rise beside the target.
    #[schemars(length(max = 32))]
    #[schemars(extend("x-names-object" = true))]
    pub streamers_on: Vec<String>,
    /// How far the longest streamers rise, in scene units. The channel that rises to meet the trunk is as long.
    /// Default: up to 7% of the distance between the bolt's ends.
    #[schemars(range(min = 1e-9, max = 1e9))]
    #[schemars(extend("x-unit" = "length"))]
    pub streamer_length: Option<f64>,
    /// Grows the bolt from both ends alike, so that the halves meet near the middle. Default: false.
    pub two_way: bool,
    /// The number of extra main channels that split off the trunk. Each is about as strong as the trunk, and also
    /// reaches the target. Default: one in about three of ten flashes of a strike or a storm to `"ground"`, if they
    /// have no `guide`, `attract` or `within`; otherwise none.
    #[schemars(range(max = 8))]
    pub splits: Option<u32>,
    /// The objects that the trunk's first splits land on, one on each. The bolt has at least as many splits as there
    /// are objects here. Default: none.
    #[schemars(length(max = 8))]
    #[schemars(extend("x-names-object" = true))]
    pub splits_on: Vec<String>,
    /// Makes the bolt end in the air, this far from its source in scene units. Use it in place of `to`. Default: the
    /// bolt needs a target.
    #[schemars(range(min = 1e-6, max = 1e9), extend("x-places" = true))]
    #[schemars(extend("x-unit" = "length"))]
    pub reach: Option<f64>,
    /// The direction in which a bolt with a `reach` grows. Default: away from the source's surface, or up if the source
    /// is a point.
    #[schemars(extend("x-places" = true))]
    pub direction: Option<Point>,
    /// The number of main arms that a bolt with a `reach` has. They are about equally strong. Default: 4.
    #[schemars(range(min = 1, max = 16))]
    pub arms: u32,
    /// The share of its `reach` that a bolt grows as one strong channel, before its arms part. With `flatten`, the arms
    /// of a rising bolt then level out, as under a cloud. Default: 0.
    #[schemars(range(min = 0, max = 0.9))]
    pub stem: f64,
    /// How far from `direction` the arms of a bolt with a `reach` may end, in degrees. At 180 they go all round.
    /// Default: 45.
    #[schemars(range(min = 0, max = 180))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub spread: f64,
    /// Presses the bolt's arms and branches into a flat sheet. At 0 they are not flattened, and at 1 the sheet is only
    /// as deep as their kinks. Default: 0.
    #[schemars(range(min = 0, max = 1))]
    pub flatten: f32,
    /// The direction faced by the sheet that `flatten` presses the bolt into. Default: up, so that the sheet lies
    /// level.
    pub plane: Option<Point>,
}

impl Growth {
    /// How many streamers the settings ask for. `None` leaves their number to the generator.
    pub fn streamer_count(&self) -> Option<u32> {
        match self.streamers {
            Some(count) => Some(count),
            None if self.streamers_on.is_empty() => None,
            None => Some(self.streamers_on.len() as u32),
        }
    }

    /// How many splits the settings ask for. Every object in `splits_on` gets one.
    pub fn split_count(&self) -> u32 {
        self.splits.unwrap_or(0).max(self.splits_on.len() as u32)
    }

    /// Whether the settings say nothing about splits, so that a flash may have one by chance.
    pub fn leaves_splits_to_chance(&self) -> bool {
        self.splits.is_none() && self.splits_on.is_empty()
    }
}

impl Default for Growth {
    fn default() -> Self {
        Self {
            directed: true,
            wander: 1.0,
            wrinkle: 1.0,
            branch_amount: 1.0,
            branch_length: 1.0,
            branch_angle: 1.0,
            branch_bias: 0.0,
            bushiness: 0.0,
            variety: 1.0,
            streamers: None,
            streamers_on: Vec::new(),
            streamer_length: None,
            two_way: false,
            splits: None,
            splits_on: Vec::new(),
            reach: None,
            direction: None,
            arms: 4,
            stem: 0.0,
            spread: 45.0,
            flatten: 0.0,
            plane: None,
        }
    }
}
