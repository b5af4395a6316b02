//! A detail pass that gives each point of a bolt its energy, which is its share of the current, and its width.
//!
//! A channel's *light* is what it emits for each unit of its length, as a share of the trunk's. It is the product of
//! the channel's energy and its share of the trunk's width. That share is the square root of the energy, as for a wire
//! whose cross-section follows its current.
//!
//! A channel carries the current of everything that grew beyond it. So the *load* of a point is the total length of
//! channel beyond it, and a side branch has
//!
//! ```text
//! light = peak * (load / full load)^power * exp(-path / fade length) * 2^(luck + beads)
//! ```
//!
//! The *path* is the distance along the branches from the nearest main channel. *Luck* is a random number that each
//! branch adds to its parent's, and *beads* are noise along the branch. Both are in *stops*, or doublings of light. No
//! branch starts brighter than its parent.
//!
//! The *main channels* are the *trunk* and any others that reach the target. They have fixed values, which never depend
//! on the branches. The *gap* is the distance between the bolt's ends. The numbers for a bolt with a trunk were fitted
//! to photographs, as docs/growth.md describes.

use glam::Vec3;

use super::exposure::FlashExposure;
use crate::bolt::{Bolt, Branch};
use crate::random::Seed;

/// Beside a trunk, the light of a branch whose load is one gap or more, at its fork.
const LIMB_LIGHT: f32 = 0.065;
/// Beside a trunk, light rises as this power of the load.
const LOAD_POWER: f32 = 0.47;
/// Beside a trunk, light falls by a factor of e along this many gaps of path.
const FADE_LENGTH: f32 = 1.2;
/// Beside a trunk, no branch has more light than this, whatever its luck.
const MAX_LIMB_LIGHT: f32 = 0.3;
/// In a bolt without a trunk, light rises as this power of the load, up to 1 at the root. It was set by eye.
const TRUNKLESS_LOAD_POWER: f32 = 0.8;
/// However faint the law makes a branch, it keeps this much light, so that it still shows against a night sky.
const MIN_LIGHT: f32 = 0.002;
/// A streamer, which rises from the target's side and fails to connect, is short but carries a current of its own. Its
/// root counts as having a load of at least this many gaps.
const MIN_STREAMER_LOAD: f32 = 0.5;
/// The energy and the width of a split, which is a second channel to the target, as a share of the trunk's.
const SPLIT_SHARE: f32 = 0.8;

/// The standard deviation of the luck that a branch adds to its parent's, in stops, at an `unevenness` of 1.
const LUCK_DEVIATION: f32 = 1.65;
/// The most that beads brighten or dim a branch, in stops, at an `unevenness` of 1.
const BEAD_STOPS: f32 = 0.45;
/// The distance between the random values of the beads, as a share of the gap.
const BEAD_SPACING: f32 = 0.015;

/// A branch that ends in the air tapers to nothing over this share of the gap.
const TAPER_LENGTH: f32 = 0.025;
/// The taper takes at most this share of a short branch.
const MAX_TAPERED_SHARE: f32 = 0.5;

/// For each point, its load: the total length of the channel that grew beyond it.
pub fn loads(branches: &[Branch], points: &[Vec3]) -> Vec<f32> {
    let mut loads = vec![0.0; points.len()];
    // Children come after their parents, so going backwards finishes each branch before its parent is reached.
    for branch in branches.iter().rev() {
        for point in branch.span.clone().rev().skip(1) {
            loads[point] += loads[point + 1] + points[point].distance(points[point + 1]);
        }
        if let Some(fork) = branch.fork {
            loads[fork.point] += loads[branch.span.start];
        }
    }
    loads
}

/// Fills the energy and the width of a bolt whose trunk has `trunk_diameter`.
///
/// `unevenness` is the setting that scales luck and beads.
pub fn shade(bolt: &mut Bolt, trunk_diameter: f32, unevenness: f32, exposure: FlashExposure) {
    let law = LightLaw::new(bolt, unevenness, exposure);
    let mut currents = vec![ChannelCurrent::MAIN; bolt.points.len()];
    let mut energy = vec![1.0; bolt.points.len()];
    let mut width = vec![trunk_diameter; bolt.points.len()];
    for branch in &bolt.branches {
        if branch.is_main {
            let is_split = branch.fork.is_some();
            let share = if is_split { SPLIT_SHARE } else { 1.0 };
            energy[branch.span.clone()].fill(share);
            width[branch.span.clone()].fill(trunk_diameter * share);
            continue;
        }
        law.follow_branch(branch, &mut currents);
        for point in branch.span.clone() {
            let width_share = libm::cbrtf(law.light(currents[point]));
            let taper = currents[point].taper;
            energy[point] = width_share * width_share * taper;
            width[point] = trunk_diameter * width_share * taper;
        }
    }
    bolt.energy = energy;
    bolt.width = width;
}

/// What a point of a channel hands on to a branch that forks from it.
#[derive(Clone, Copy)]
struct ChannelCurrent {
    /// The point's light without its beads.
    steady_light: f32,
    /// The factor that luck and the path so far have put on the light.
    gain: f32,
    /// The point's beads, in stops.
    beads: f32,
    /// The factor that takes energy and width to 0 at a tip.
    taper: f32,
}

impl ChannelCurrent {
    /// The values on a main channel, and before the root of a branch that has no parent.
    const MAIN: Self = Self { steady_light: 1.0, gain: 1.0, beads: 0.0, taper: 1.0 };
}

/// How load becomes light on the side branches of one bolt. Lengths are in scene units.
struct LightLaw<'a> {
    bolt: &'a Bolt,
    /// The load of each point.
    loads: Vec<f32>,
    /// For each point, the distance from the start of its branch.
    distances: Vec<f32>,
    /// The light at the full load, before luck, beads and fading.
    peak: f32,
    /// The load beyond which light rises no further.
    full_load: f32,
    load_power: f32,
    fade_length: f32,
    max_light: f32,
    /// The standard deviation of a branch's own luck, in stops.
    luck_deviation: f32,
    /// The most that beads change the light, in stops.
    bead_stops: f32,
}

impl<'a> LightLaw<'a> {
    fn new(bolt: &'a Bolt, unevenness: f32, exposure: FlashExposure) -> Self {
        let beside_trunk = Self {
            bolt,
            loads: loads(&bolt.branches, &bolt.points),
            distances: bolt.distances(),
            peak: LIMB_LIGHT * exposure.branch_light,
            full_load: bolt.gap,
            load_power: LOAD_POWER,
            fade_length: FADE_LENGTH * exposure.fade_length * bolt.gap,
            max_light: MAX_LIMB_LIGHT,
            luck_deviation: LUCK_DEVIATION * unevenness,
            bead_stops: BEAD_STOPS * exposure.beads * unevenness,
        };
        if bolt.trunk().is_some() {
            return beside_trunk;
        }
        // Without a trunk, the root is the strongest channel, and it takes the trunk's energy and width.
        let greatest_load = beside_trunk.loads.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        Self {
            peak: 1.0,
            full_load: greatest_load,
            load_power: TRUNKLESS_LOAD_POWER,
            fade_length: f32::INFINITY,
            max_light: 1.0,
            ..beside_trunk
        }
    }

    /// The light of a channel with this load, before luck, beads and fading.
    fn light_of_load(&self, load: f32) -> f32 {
        self.peak * libm::powf((load / self.full_load).min(1.0), self.load_power)
    }

    /// Whether a branch ends in the air. One that rejoins another, or that closes on itself, does not.
    fn is_dead_end(&self, branch: &Branch) -> bool {
        let points = &self.bolt.points;
        branch.rejoin.is_none() && points[branch.span.start] != points[branch.last_point()]
    }

    /// The gain at the first point of a branch, which forks from a point with the current `parent`.
    fn root_gain(&self, branch: &Branch, parent: ChannelCurrent, seed: Seed) -> f32 {
        // A channel of depth 0 stands in for the trunk in a bolt that has none.
        if branch.depth == 0 {
            return 1.0;
        }
        let load = self.loads[branch.span.start];
        let root_light = self.light_of_load(load).max(f32::MIN_POSITIVE);
        let luck = self.luck_deviation * seed.of("luck").stream().normal();
        let mut gain = parent.gain * libm::exp2f(luck);
        let is_streamer = branch.fork.is_none();
        if is_streamer {
            gain *= self.light_of_load(load.max(MIN_STREAMER_LOAD * self.bolt.gap)) / root_light;
        }
        gain.min(parent.steady_light.min(self.max_light) / root_light)
    }

    /// Writes the currents of a side branch's points. Those of its parent must have been written.
    fn follow_branch(&self, branch: &Branch, currents: &mut [ChannelCurrent]) {
        // A branch keeps its id when the bolt is moved or thinned, and so it keeps its light.
        let seed = Seed(branch.id.into());
        let parent = branch.fork.map_or(ChannelCurrent::MAIN, |fork| currents[fork.point]);
        let root_gain = self.root_gain(branch, parent, seed);
        if !self.is_dead_end(branch) {
            // Such a branch carries one current all along.
            let steady_light = root_gain * self.light_of_load(self.loads[branch.span.start]);
            currents[branch.span.clone()].fill(ChannelCurrent { steady_light, gain: root_gain, ..parent });
            return;
        }
        let length = self.distances[branch.last_point()];
        let taper_length = (TAPER_LENGTH * self.bolt.gap).min(MAX_TAPERED_SHARE * length).max(f32::MIN_POSITIVE);
        let bead_seed = seed.of("beads");
        for point in branch.span.clone() {
            let distance = self.distances[point];
            let gain = root_gain * libm::expf(-distance / self.fade_length);
            // The beads start as the parent's, so that a bright bead cannot outshine the parent at the fork.
            let bead_position = distance / (BEAD_SPACING * self.bolt.gap);
            let own_beads = self.bead_stops * (2.0 * bead_seed.noise(bead_position) - 1.0);
            let beads = parent.beads + (own_beads - parent.beads) * bead_position.min(1.0);
            let steady_light = gain * self.light_of_load(self.loads[point]);
            let taper = (self.loads[point] / taper_length).sqrt().min(parent.taper);
            currents[point] = ChannelCurrent { steady_light, gain, beads, taper };
        }
    }

    /// The light of a point of a side branch, before its taper.
    fn light(&self, current: ChannelCurrent) -> f32 {
        (current.steady_light * libm::exp2f(current.beads)).clamp(MIN_LIGHT, self.max_light)
    }
}
