//! The spec of a bolt's shape: the checked settings that say how it is grown, wherever it is placed.
//!
//! A *generator* draws the bolt's bare lines, and *detail passes* then add its fine noise, width and brightness. The
//! *gap* is the distance between the bolt's ends. In world space, Z is up.
//!
//! Names such as `trace.sprout` are settings of a scene file, and the `Channel` type holds all the settings of a bolt's
//! shape.

use fulmen_geo::Up;
use glam::DVec3;

use super::animation::Animation;
use crate::error::{Error, Result, ensure};
use crate::grammar::Grammar;
use crate::limits::check_size;
use crate::settings::{
    Channel, Closeup, Contour, Fork, Generator, Growth, Keyed, Lsystem, Midpoint, Point, Resample, Tortuosity, Walk,
};

/// The fewest points that the `fork` generator draws a segment with.
const MIN_POINTS_PER_FORK_SEGMENT: f64 = 4.0;
/// About how long a segment of the `fork` generator is if it forks off sideways, as a share of the one that carries on.
const SIDE_FORK_LENGTH: f64 = 0.5;

/// How to grow a bolt, wherever it is placed.
#[derive(Clone, Debug)]
pub struct BoltSpec {
    pub(crate) generator: GeneratorSpec,
    /// The number of growth steps across the gap.
    pub(crate) steps: u32,
    pub(crate) detail: DetailSpec,
    /// Whether the bolt is a flash that may land anywhere on the ground, and so may have a second channel by chance.
    pub(crate) may_split_by_chance: bool,
}

/// The chosen generator, with the settings that it reads.
#[derive(Clone, Debug)]
pub enum GeneratorSpec {
    /// The vector is the unit normal of the sheet that `growth.flatten` presses the bolt into, in world space.
    Field(Growth, DVec3),
    Dla(DlaSpec),
    Walk(Walk),
    Midpoint(Midpoint),
    Fork(Fork),
    /// The grammar holds the parsed axiom and rules.
    Lsystem(Lsystem, Grammar),
    Contour(Contour),
    /// The `walk` settings shape the branches that `trace.sprout` adds to the user's curves, and are `None` if that is
    /// off. The scene's up axis lets an error quote a point as the user typed it.
    Trace(Option<Walk>, Up),
}

/// The settings of [`Dla`](crate::settings::Dla) that its generator reads, with directions in world space.
#[derive(Clone, Debug)]
pub struct DlaSpec {
    /// How many particles the figure is built from. `None` leaves that to the number of steps.
    pub particles: Option<u32>,
    /// The unit normal of the plane that a flat figure lies on.
    pub plane: Option<DVec3>,
    /// The way that the figure leans. The vector's length is the strength of the lean.
    pub drift: Option<DVec3>,
    /// How far ahead of the figure its particles start, as a share of the gap.
    pub spread: f64,
    /// Whether the figure is made of feathers, and not by wandering particles.
    pub has_feathers: bool,
}

/// The settings that the detail passes read. Most are copied from the fields of [`Channel`] with the same names.
#[derive(Clone, Debug)]
pub struct DetailSpec {
    /// The highest value that the `width` setting has on any frame, if it is given.
    pub width: Option<f32>,
    /// The highest value that the `thickness` setting has on any frame.
    pub thickness: f32,
    pub tortuosity: Tortuosity,
    pub resample: Resample,
    /// The highest value that the `branches` setting has on any frame.
    pub branches: f32,
    pub remove: Vec<u32>,
    pub width_ramp: Vec<f32>,
    pub brightness_ramp: Vec<f32>,
    pub branch_brightness: f32,
    pub unevenness: f32,
    /// How much the bolt's width and the light of its branches change from one seed to the next. It is the
    /// `growth.variety` setting in a strike or a storm, and 0 in an effect whose bolts must look alike.
    pub exposure_variety: f32,
    /// The place in `closeup.near` is not resolved here, but when the bolt is placed.
    pub closeup: Closeup,
    /// The bolt fades in over this share of its gap. It is 0 unless the effect has a `cloud_depth` setting.
    pub cloud_depth: f32,
    /// Whether twigs are cut off where they would rise above the source. Only the `field` generator's are, because the
    /// other generators draw designed shapes.
    pub has_ceiling: bool,
    /// The keyframes that take the width and the branches down from their highest values on each frame.
    pub animation: Animation,
}

impl BoltSpec {
    /// Checks the settings of the chosen generator, and refuses those that would draw more than the limits allow.
    pub fn new(channel: &Channel, up: Up) -> Result<Self> {
        let generator = GeneratorSpec::new(channel, up)?;
        Ok(Self { generator, steps: channel.steps, detail: DetailSpec::new(channel), may_split_by_chance: false })
    }

    /// Refuses the `remove` setting, which lists the ids of branches to leave out. An effect that grows many bolts
    /// calls this, because each bolt has its own branch ids.
    pub(crate) fn refuse_removals(&self) -> Result<()> {
        let cause = "names branches of one bolt, and this effect grows many; thin them with `branches`";
        ensure(self.detail.remove.is_empty(), "remove", cause)
    }
}

impl GeneratorSpec {
    fn new(channel: &Channel, up: Up) -> Result<Self> {
        let generator = match channel.generator {
            Generator::Field => {
                let sheet_normal = unit_direction("growth.plane", channel.growth.plane, up)?;
                Self::Field(channel.growth.clone(), sheet_normal.unwrap_or(DVec3::Z))
            }
            Generator::Dla => Self::Dla(DlaSpec {
                particles: channel.dla.particles,
                plane: unit_direction("dla.plane", channel.dla.plane, up)?,
                drift: channel.dla.drift.map(|drift| drift.world(up)),
                spread: channel.dla.spread,
                has_feathers: channel.dla.feathers,
            }),
            Generator::Walk => Self::Walk(channel.walk.clone()),
            Generator::Midpoint => Self::Midpoint(channel.midpoint.clone()),
            Generator::Fork => {
                let points = MIN_POINTS_PER_FORK_SEGMENT * expected_segments(&channel.fork);
                check_size("fork.depth", points, "points")?;
                Self::Fork(channel.fork.clone())
            }
            Generator::Lsystem => {
                let grammar = Grammar::parse(&channel.lsystem.axiom, &channel.lsystem.rules)?;
                grammar.check(channel.lsystem.generations)?;
                Self::Lsystem(channel.lsystem.clone(), grammar)
            }
            Generator::Contour => Self::Contour(channel.contour.clone()),
            Generator::Trace => {
                let sprouts = if channel.trace.sprout { Some(channel.walk.clone()) } else { None };
                Self::Trace(sprouts, up)
            }
        };
        Ok(generator)
    }
}

impl DetailSpec {
    fn new(channel: &Channel) -> Self {
        Self {
            width: channel.width.as_ref().map(highest_value),
            thickness: highest_value(&channel.thickness),
            tortuosity: channel.tortuosity.clone(),
            resample: channel.resample.clone(),
            branches: highest_value(&channel.branches),
            remove: channel.remove.clone(),
            width_ramp: channel.width_ramp.clone(),
            brightness_ramp: channel.brightness_ramp.clone(),
            branch_brightness: channel.branch_brightness,
            unevenness: channel.unevenness,
            exposure_variety: 0.0,
            closeup: channel.closeup.clone(),
            cloud_depth: 0.0,
            has_ceiling: channel.generator == Generator::Field,
            animation: Animation::new(channel),
        }
    }
}

/// The highest value that a setting has on any frame.
fn highest_value(setting: &Keyed<f32>) -> f32 {
    setting.map(f64::from).highest() as f32
}

/// Converts the `value` of a setting that is a direction, if it is given, to a unit vector in world space.
pub fn unit_direction(setting: &str, value: Option<Point>, up: Up) -> Result<Option<DVec3>> {
    let Some(value) = value else { return Ok(None) };
    match value.world(up).try_normalize() {
        Some(direction) => Ok(Some(direction)),
        None => Err(Error::key(setting, "is a direction, so it needs a length")),
    }
}

/// About how many segments the `fork` generator will draw.
///
/// At the end of each segment one carries on, and on average `fork.forks - 1` shorter ones fork off sideways. So a
/// segment's length follows from its depth and from how many side forks lead to it, and the segments are counted by
/// those two.
fn expected_segments(fork: &Fork) -> f64 {
    let mut total = 0.0;
    // Item `n` is the number of segments at the current depth that `n` side forks lead to.
    let mut counts = vec![f64::from(fork.sparks)];
    // The length at the current depth of a segment that no side fork leads to, as a share of the first segment's.
    let mut main_length = 1.0;
    for _ in 0..fork.depth {
        let mut long_enough = 0;
        let mut length = main_length;
        while long_enough < counts.len() && length >= fork.shortest {
            long_enough += 1;
            length *= SIDE_FORK_LENGTH;
        }
        counts.truncate(long_enough);
        total += counts.iter().sum::<f64>();

        let mut next_counts = vec![0.0; counts.len() + 1];
        for (side_forks, count) in counts.iter().enumerate() {
            next_counts[side_forks] += count;
            next_counts[side_forks + 1] += count * (fork.forks - 1.0);
        }
        counts = next_counts;
        main_length *= fork.shrink;
    }
    total
}
