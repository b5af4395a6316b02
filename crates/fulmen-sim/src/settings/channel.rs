//! The settings that steer and shape a bolt, which several kinds of effect share.
//!
//! A bolt's *trunk* runs from its source to its target, and a *channel* is the trunk or any branch. The *gap* is the
//! distance between the two ends. The doc comments of the fields are also the reference page and Blender's tooltips.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Closeup, Contour, Dla, Fork, Growth, Keyed, Line, Lsystem, Midpoint, Trace, Walk};

/// The length over which `resample.smooth` irons out bends at its greatest value, as a share of the gap.
const MAX_IRONING_LENGTH: f32 = 0.15;

/// The settings that steer a bolt on its way between its ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Steering {
    /// A line for the trunk to follow, given as a list of points or as the name of a curve object. If `from` or `to` is
    /// left out, the guide's own end is used. Default: no guide.
    pub guide: Option<Line>,
    /// How closely the trunk follows the `guide`. At 0 the trunk wanders as freely as it would without one, and at 1 it
    /// lies on the guide. Default: 0.7.
    #[schemars(range(min = 0, max = 1))]
    pub guide_strength: f32,
    /// Keeps the trunk and the branches within this distance of the `guide`, in scene units. Default: no limit.
    #[schemars(range(min = 1e-9, max = 1e9))]
    #[schemars(extend("x-unit" = "length"))]
    pub guide_radius: Option<f64>,
    /// The objects that the lightning never passes through. The trunk goes round them. Default: none.
    #[schemars(extend("x-names-object" = true))]
    pub avoid: Vec<String>,
    /// The objects that draw the trunk and the branches towards them. If the target is `"ground"`, one of them may take
    /// the strike, as a lightning rod does. Default: none.
    #[schemars(extend("x-names-object" = true))]
    pub attract: Vec<String>,
    /// How strongly the objects in `attract`, and the dense parts of a fog, draw the bolt towards them. Default: 1.
    #[schemars(range(min = 0, max = 10))]
    pub attraction: f64,
    /// An object that the whole bolt stays inside: a fog volume, a closed mesh or a simple solid. Default: none.
    #[schemars(extend("x-names-object" = true))]
    pub within: Option<String>,
    /// How far the lightning keeps from the objects in `avoid`, in scene units. Default: 0.
    #[schemars(range(min = 0, max = 1e9))]
    #[schemars(extend("x-unit" = "length"))]
    pub clearance: f64,
    /// How widely the bolt's ends spread over the objects that they lie on. At 0 an end takes the likeliest spot, and
    /// at 1 it may take any spot that the other end can see. Default: 0.2.
    #[schemars(range(min = 0, max = 1))]
    pub scatter: f64,
    /// Turns the bolt about the line between its ends, in degrees. Default: 0.
    #[schemars(range(min = -3600, max = 3600))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub roll: f64,
}

impl Default for Steering {
    fn default() -> Self {
        Self {
            guide: None,
            guide_strength: 0.7,
            guide_radius: None,
            avoid: Vec::new(),
            attract: Vec::new(),
            attraction: 1.0,
            within: None,
            clearance: 0.0,
            scatter: 0.2,
            roll: 0.0,
        }
    }
}

/// The settings that give a bolt its shape, its width and its brightness along its length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Channel {
    /// The method that grows the bolt. Default: `"field"`.
    pub generator: Generator,
    /// How finely the bolt is grown, as the number of growth steps from one end to the other. More steps give finer
    /// detail and take longer. A change regrows the branches, but the trunk keeps its shape. Default: 512 for a strike,
    /// 320 for a storm, 192 for an arc, 128 for a chain and 96 for a crawl.
    #[schemars(range(min = 16, max = 4096))]
    pub steps: u32,
    /// The share of the grown branches that is kept: 0 leaves the bare trunk, and 1 keeps them all. The trunk never
    /// moves. It can have keyframes. Default: 1.
    #[schemars(extend("minimum" = 0, "maximum" = 1))]
    pub branches: Keyed<f32>,
    /// The branches to leave out, by their `branch_id`. Everything that grows from them is left out too. Default: none.
    pub remove: Vec<u32>,
    /// The trunk's diameter, in scene units. It can have keyframes. Default: about 0.3% of the distance between the
    /// bolt's ends, times `thickness`, and uneven along the trunk.
    #[schemars(extend("minimum" = 1e-9, "maximum" = 1e9))]
    #[schemars(extend("x-unit" = "length"))]
    pub width: Option<Keyed<f32>>,
    /// Multiplies the automatic width, which follows the size of the bolt. It has no effect if `width` is given. It can
    /// have keyframes. Default: 1, or 1.7 for an arc, a chain or a crawl.
    #[schemars(extend("minimum" = 0.01, "maximum" = 100))]
    pub thickness: Keyed<f32>,
    /// Multiplies the width along the trunk, by values that are evenly spaced from the source to the target. `[1, 0]`
    /// tapers the bolt to a point. A branch takes the value at its fork. Default: no ramp.
    #[schemars(length(max = 64), inner(range(min = 0, max = 100)))]
    pub width_ramp: Vec<f32>,
    /// Multiplies the brightness along the trunk, by values that are evenly spaced from the source to the target. A
    /// branch takes the value at its fork. Default: no ramp.
    #[schemars(length(max = 64), inner(range(min = 0, max = 1)))]
    pub brightness_ramp: Vec<f32>,
    /// Multiplies the brightness of the branches. They never become brighter than the trunk. Default: 1, or 2.2 for a
    /// crawl.
    #[schemars(range(min = 0, max = 10))]
    pub branch_brightness: f32,
    /// How much brightness and width vary by chance, along each channel and from one branch to the next. At 0 they
    /// follow the current alone, and at 1 they vary as in photographs. Default: 1.
    #[schemars(range(min = 0, max = 2))]
    pub unevenness: f32,
    /// The settings of the `field` generator, which grows real lightning through an electric field.
    pub growth: Growth,
    /// Fine noise that is added to the grown shape. Ends and forks stay joined.
    pub tortuosity: Tortuosity,
    /// The spacing and smoothing of the points along each channel. Ends and forks stay exactly where they are.
    pub resample: Resample,
    /// Extra detail for a camera that is close to the bolt.
    pub closeup: Closeup,
    /// The settings of the `dla` generator, which grows Lichtenberg figures and coronas.
    pub dla: Dla,
    /// The settings of the `walk` generator, which grows flowing bolts by a steered random walk.
    pub walk: Walk,
    /// The settings of the `midpoint` generator, which draws the jagged bolts of games and cartoons.
    pub midpoint: Midpoint,
    /// The settings of the `fork` generator, which shoots forking sparks from a point.
    pub fork: Fork,
    /// The settings of the `lsystem` generator, which draws a bolt from your own rewriting rules.
    pub lsystem: Lsystem,
    /// The settings of the `contour` generator, which draws a wandering plasma beam.
    pub contour: Contour,
    /// The settings of the `trace` generator, which follows your own curves or an earlier cache.
    pub trace: Trace,
}

impl Default for Channel {
    fn default() -> Self {
        Self {
            generator: Generator::Field,
            steps: 512,
            branches: 1.0.into(),
            remove: Vec::new(),
            width: None,
            thickness: 1.0.into(),
            width_ramp: Vec::new(),
            brightness_ramp: Vec::new(),
            branch_brightness: 1.0,
            unevenness: 1.0,
            growth: Growth::default(),
            tortuosity: Tortuosity::default(),
            resample: Resample::default(),
            closeup: Closeup::default(),
            dla: Dla::default(),
            walk: Walk::default(),
            midpoint: Midpoint::default(),
            fork: Fork::default(),
            lsystem: Lsystem::default(),
            contour: Contour::default(),
            trace: Trace::default(),
        }
    }
}

/// The method that grows a bolt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    /// Grows real lightning, by dielectric breakdown through an electric field.
    Field,
    /// Grows Lichtenberg figures and coronas, from wandering particles that stick together.
    Dla,
    /// Grows a flowing bolt, by a random walk that is steered to the target.
    Walk,
    /// Draws the jagged bolt of games and cartoons, by midpoint displacement.
    Midpoint,
    /// Shoots sparks from a point. They fork again and again, and stop at solids.
    Fork,
    /// Draws a bolt from your own rewriting rules, as an L-system.
    Lsystem,
    /// Draws a wandering beam with small islands beside it, as a contour line of cloud noise.
    Contour,
    /// Follows your own curves, or an earlier cache.
    Trace,
}

/// Fine noise that is added to the grown shape. Ends and forks stay joined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tortuosity {
    /// The strength of the fine noise on the trunk and its splits. At 0 there is none. Default: 1.
    #[schemars(range(min = 0, max = 10))]
    pub trunk: f32,
    /// The strength of the fine noise on the branches. At 0 there is none. Default: 1.
    #[schemars(range(min = 0, max = 10))]
    pub branches: f32,
    /// The wavelength of the fine noise, as a share of the distance between the bolt's ends. Default: 0.008.
    #[schemars(range(min = 1e-4, max = 1))]
    pub size: f32,
}

impl Default for Tortuosity {
    fn default() -> Self {
        Self { trunk: 1.0, branches: 1.0, size: 0.008 }
    }
}

/// The spacing and smoothing of the points along each channel. Ends and forks stay exactly where they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resample {
    /// Spaces the points evenly, this far apart as a share of the distance between the bolt's ends. Default: the points
    /// stay as they grew, with every kink.
    #[schemars(range(min = 5e-5, max = 1))]
    pub spacing: Option<f32>,
    /// Rounds off the kinks in the channels, from 0 for not at all to 1 for fully. Above 1 it also irons their bends
    /// and their writhing into long curves, as in a plasma globe. Default: 0.
    #[schemars(range(min = 0, max = 2))]
    pub smooth: f32,
}

impl Resample {
    /// The length over which bends are ironed out, as a share of the distance between the bolt's ends.
    pub(crate) fn ironing_length(&self) -> f32 {
        MAX_IRONING_LENGTH * (self.smooth - 1.0).max(0.0)
    }
}
