//! The settings of each generator other than `field`. A *generator* is a method of growing a bolt, and its settings are
//! in the effect's table of the same name, such as `[strike.walk]`.
//!
//! The doc comments of the fields are also the reference page and Blender's tooltips.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Line, Point};

/// The settings of the `dla` generator, which grows Lichtenberg figures and coronas by diffusion-limited aggregation:
/// particles wander at random until they stick to the figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Dla {
    /// How many particles the figure is built from. More particles give a finer figure of the same size. Default: 40
    /// times `steps`.
    #[schemars(range(min = 100, max = 500_000))]
    pub particles: Option<u32>,
    /// Grows feathers at acute angles that fill the space and thin to hairs, as in a block of acrylic. If this is off,
    /// the figure is a sparse cluster with wide angles. Default: false.
    pub feathers: bool,
    /// Grows the figure all round its source, to about this radius in scene units. Use it in place of `to`. Default:
    /// the figure needs a target.
    #[schemars(range(min = 1e-9, max = 1e9), extend("x-places" = true))]
    #[schemars(extend("x-unit" = "length"))]
    pub reach: Option<f64>,
    /// Keeps the figure flat, on a plane that faces in this direction. Default: the figure is not flat.
    pub plane: Option<Point>,
    /// Keeps the figure on the surface of this object. Default: none.
    #[schemars(extend("x-places" = true))]
    #[schemars(extend("x-names-object" = true))]
    pub surface: Option<String>,
    /// Makes a figure with a `reach` lean in this direction. A longer vector leans it more, and a length of 1 gives a
    /// clear lean. Default: no lean.
    #[schemars(extend("x-places" = true))]
    pub drift: Option<Point>,
    /// How widely a figure with a target spreads: low values give a slim frond, and 1 gives a whole bush. The particles
    /// start this far ahead of the figure, as a share of the distance between the ends. Default: 0.45.
    #[schemars(range(min = 0.02, max = 1))]
    pub spread: f64,
}

impl Default for Dla {
    fn default() -> Self {
        Self { particles: None, feathers: false, reach: None, plane: None, surface: None, drift: None, spread: 0.45 }
    }
}

/// The settings of the `walk` generator, which steers the tip of each channel towards its goal through fractal noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Walk {
    /// How much of its direction a growing channel keeps at each step, rather than turning towards its goal. Higher
    /// values give rounder bends. Default: 0.4.
    #[schemars(range(min = 0, max = 0.95))]
    pub momentum: f64,
    /// How hard the noise pushes a growing channel off its course. Default: 1.2.
    #[schemars(range(min = 0, max = 3))]
    pub chaos: f64,
    /// How many of the noise's largest swirls fit between the bolt's ends. Default: 7.
    #[schemars(range(min = 0.1, max = 100))]
    pub frequency: f64,
    /// How many branches leave a channel of full strength, over a length as long as the distance between the bolt's
    /// ends. Weaker channels fork less. Default: 14.
    #[schemars(range(min = 0, max = 200))]
    pub forks: f64,
    /// How far the longest branches run before they die out, as a share of the distance between the bolt's ends.
    /// Default: 0.9.
    #[schemars(range(min = 0.01, max = 2))]
    pub length: f64,
    /// The widest angle between a branch and the channel that it leaves, in degrees. Default: 65.
    #[schemars(range(min = 0, max = 120))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub angle: f64,
    /// How many levels of branches there may be: 1 allows branches on the trunk only, and 2 lets those branch too.
    /// Default: 2.
    #[schemars(range(max = 6))]
    pub depth: u32,
}

impl Default for Walk {
    fn default() -> Self {
        Self { momentum: 0.4, chaos: 1.2, frequency: 7.0, forks: 14.0, length: 0.9, angle: 65.0, depth: 2 }
    }
}

/// The settings of the `midpoint` generator, which halves every segment again and again, and pushes each new middle
/// sideways.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Midpoint {
    /// How jagged the bolt is. The middle of each segment moves sideways by up to half of this value times the
    /// segment's length. Default: 0.5.
    #[schemars(range(min = 0, max = 1))]
    pub roughness: f64,
    /// How many times the trunk's segments are halved. Each level adds finer kinks to the same shape. Default: enough
    /// for about one segment to every four `steps`.
    #[schemars(range(min = 1, max = 12))]
    pub levels: Option<u32>,
    /// How likely a branch is to start near each sixth of a channel. Branches of branches are less likely. Default:
    /// 0.75.
    #[schemars(range(min = 0, max = 1))]
    pub chance: f64,
    /// The widest angle between a branch and the channel that it leaves, in degrees. Default: 54.
    #[schemars(range(min = 0, max = 120))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub angle: f64,
    /// The length of the longest branches, as a share of the length of the channel that they leave. Default: 0.6.
    #[schemars(range(min = 0.05, max = 1))]
    pub length: f64,
    /// The roughness of a branch, as a share of the roughness of the channel that it leaves. Default: 0.95.
    #[schemars(range(min = 0, max = 1))]
    pub falloff: f64,
    /// How many levels of branches there may be: 1 allows branches on the trunk only, and 2 lets those branch too.
    /// Default: 3.
    #[schemars(range(max = 6))]
    pub depth: u32,
}

impl Default for Midpoint {
    fn default() -> Self {
        Self { roughness: 0.5, levels: None, chance: 0.75, angle: 54.0, length: 0.6, falloff: 0.95, depth: 3 }
    }
}

/// The settings of the `fork` generator, whose sparks shoot from a point, fork at the end of every segment, and stop at
/// solids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fork {
    /// How far the longest spark flies, in scene units. Use it in place of `to`. Default: the sparks need a target.
    #[schemars(range(min = 1e-9, max = 1e9), extend("x-places" = true))]
    #[schemars(extend("x-unit" = "length"))]
    pub reach: Option<f64>,
    /// The direction in which sparks with a `reach` fly. Default: away from the source's surface, or up if the source
    /// is a point.
    #[schemars(extend("x-places" = true))]
    pub direction: Option<Point>,
    /// How many sparks leave the source. Default: 2.
    #[schemars(range(min = 1, max = 200))]
    pub sparks: u32,
    /// How far from their main direction the sparks may set out, in degrees. At 180 they fly all round. Default: 50.
    #[schemars(range(min = 0, max = 180))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub spread: f64,
    /// The average number of new segments that leave the end of each segment. At 1 the sparks never fork. Default: 1.8.
    #[schemars(range(min = 1, max = 5))]
    pub forks: f64,
    /// How far a new segment may turn from the one that it leaves, in degrees. Default: 60.
    #[schemars(range(min = 0, max = 120))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub angle: f64,
    /// The average length of a new segment, as a share of the length of the one that it leaves. Default: 0.93.
    #[schemars(range(min = 0.3, max = 1))]
    pub shrink: f64,
    /// How much the length of a new segment varies at random: 0.3 makes it up to 30% longer or shorter. Default: 0.3.
    #[schemars(range(min = 0, max = 0.9))]
    pub variation: f64,
    /// A spark stops forking once its segments are shorter than this share of the first segment. Default: 0.22.
    #[schemars(range(min = 0, max = 1))]
    pub shortest: f64,
    /// The most segments that there may be between the source and the tip of a spark. Default: 14.
    #[schemars(range(min = 1, max = 64))]
    pub depth: u32,
    /// How jagged each segment is. At 0 the segments are straight. Default: 0.55.
    #[schemars(range(min = 0, max = 1))]
    pub roughness: f64,
    /// The longest that a spark waits at a fork, as a share of the time that the first segment takes to grow. The waits
    /// show in the `arrival` attribute. Default: 0.5.
    #[schemars(range(min = 0, max = 10))]
    pub delay: f64,
}

impl Default for Fork {
    fn default() -> Self {
        Self {
            reach: None,
            direction: None,
            sparks: 2,
            spread: 50.0,
            forks: 1.8,
            angle: 60.0,
            shrink: 0.93,
            variation: 0.3,
            shortest: 0.22,
            depth: 14,
            roughness: 0.55,
            delay: 0.5,
        }
    }
}

/// The settings of the `lsystem` generator, which rewrites a text by rules and then draws it with Houdini's turtle
/// symbols.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Lsystem {
    /// The text that the rules start from. Default: `"A"`.
    pub axiom: String,
    /// The rewriting rules, such as `"F = F[+F]F : 0.3"`. Each gives a symbol, the text that replaces it, and an
    /// optional weight. Default: rules that turn `A` into lightning.
    #[schemars(length(max = 256))]
    pub rules: Vec<String>,
    /// How many times the rules rewrite the text. Each generation adds finer detail. Default: 7.
    #[schemars(range(max = 64))]
    pub generations: u32,
    /// The angle of a turn whose symbol has no number of its own, in degrees. Default: 19.
    #[schemars(range(min = -360, max = 360))]
    #[schemars(extend("x-unit" = "degrees"))]
    pub angle: f64,
    /// The factor by which a double quote in the text multiplies the step length, and a semicolon the angle, if the
    /// symbol has no number of its own. Default: 0.5.
    #[schemars(range(min = 0.01, max = 10))]
    pub scale: f64,
}

impl Default for Lsystem {
    fn default() -> Self {
        // The symbol A is the trunk, L turns and scales the turtle for a limb, and B draws that limb. Each generation
        // replaces a step F by two steps with a kink between them. Most kinks are gentle, and some grow a twig.
        let rules = [
            "A = F[L]~(30)TF/(137)[L]~(30)TF/(137)[L]~(30)TF/(137)[L]~(30)TF/(137)[+(38)F]~(30)TF~(30)TF",
            r#"L = +(46)"(2.1)B"#,
            "B = F~(33)T(0.1)F[/(137)+(40)F~(45)F]~(33)T(0.1)F~(33)T(0.1)F[-(40)F~(45)F]~(33)T(0.1)F~(33)T(0.1)F : 2",
            "B = F~(33)T(0.1)F~(33)F[/(90)-(40)F~(45)F]~(33)T(0.1)F~(33)F : 3",
            "B = F~(33)F~(33)F : 1",
            "F = /(67)+F--F+/(-67) : 2",
            "F = /(151)+(7)F-(14)F+(7)/(-151) : 3",
            "F = /(-71)+(9)F-(18)F+(9)/(71) : 3",
            "F = /(-100)+(33)F-(66)F+(33)/(100) : 1",
            "F = /(13)+(33)F-(66)F+(33)/(-13) : 1",
            "F = /(-23)-F[-(24)~(20)F]++F-/(23) : 1",
            "F = /(-128)-F[-(24)~(20)F]++F-/(128) : 1",
        ];
        Self {
            axiom: "A".to_owned(),
            rules: rules.map(str::to_owned).to_vec(),
            generations: 7,
            angle: 19.0,
            scale: 0.5,
        }
    }
}

/// The settings of the `contour` generator, which draws a beam as the line along which a ramp across it equals cloud
/// noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Contour {
    /// The length of the beam's largest waves, as a share of the distance between its ends. Default: 0.36.
    #[schemars(range(min = 0.01, max = 4))]
    pub scale: f64,
    /// How many times longer than wide the blobs of the noise are. Higher values break off more islands, and draw them
    /// out along the beam. Default: 2.5.
    #[schemars(range(min = 0.2, max = 10))]
    pub stretch: f64,
    /// How many layers the noise has. Each layer adds finer detail. Default: 6.
    #[schemars(range(min = 1, max = 10))]
    pub octaves: u32,
    /// The strength of each layer of noise, as a share of the strength of the coarser layer before it. Higher values
    /// break off more islands. Default: 0.6.
    #[schemars(range(min = 0, max = 1))]
    pub roughness: f64,
    /// The farthest that the noise can push the beam sideways, as a share of the distance between its ends. Default:
    /// 0.32.
    #[schemars(range(min = 0, max = 1))]
    pub strength: f64,
    /// How much the beam also wanders in depth. At 0 the beam is flat, and at 1 it wanders as much in depth as
    /// sideways. Default: 0.7.
    #[schemars(range(min = 0, max = 2))]
    pub relief: f64,
}

impl Default for Contour {
    fn default() -> Self {
        Self { scale: 0.36, stretch: 2.5, octaves: 6, roughness: 0.6, strength: 0.32, relief: 0.7 }
    }
}

/// The settings of the `trace` generator, which takes a bolt's shape from your own curves or from an earlier cache.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trace {
    /// The shape to follow: an object with curves, a cache that Fulmen baked, or a list of points. Use it in place of
    /// `from` and `to`.
    pub curves: Option<Line>,
    /// Adds branches to the traced curves. The settings in `walk` shape those branches. Default: false.
    pub sprout: bool,
}
