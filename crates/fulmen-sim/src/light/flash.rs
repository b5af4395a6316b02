//! Lights a bolt with a flash: the leader that feels its way down, and the return strokes that then run up the channel.
//!
//! A bolt may reach the ground by several *ground paths*. Path 0 is the trunk with its branches. A *split* is a channel
//! that leaves the trunk and also reaches the ground, and each split that lands on a frame of its own is a further
//! path. Every stroke takes one path, and lights the channels upstream that feed it.

use fulmen_geo::Curves;

use super::channel::{bead_share, lit_curves, width_share};
use super::leader::light_leader;
use crate::bolt::{Bolt, Branch};
use crate::deform::ArcLengths;
use crate::random::Seed;
use crate::timing::{Exposure, Flash, Glow, Stroke};

/// The light of the strokes is worked out at this many distances along the channel, and each point interpolates.
const GLOW_SAMPLES: usize = 128;
/// A branch's light is a blend from that of a small *twig* to that of a large *limb*, which cools more slowly. The
/// limb's weight is the point's `energy`, or share of the current, times this, up to 1.
const LIMB_ENERGY_GAIN: f32 = 4.5;

/// For each branch, the ground path that it belongs to. The first `separate_landings` splits are paths of their own.
pub fn ground_paths(bolt: &Bolt, separate_landings: usize) -> Vec<usize> {
    let mut paths: Vec<usize> = Vec::new();
    let mut unused_paths = 1..=separate_landings;
    for branch in &bolt.branches {
        let is_split = branch.arrives() && branch.fork.is_some();
        let own_path = if is_split { unused_paths.next() } else { None };
        let parent_path = branch.fork.map(|fork| paths[fork.branch]);
        paths.push(own_path.or(parent_path).unwrap_or(0));
    }
    paths
}

/// A bolt as a flash lights it during one exposure. The curves are empty if nothing is lit.
pub fn light_flash(bolt: &Bolt, lengths: &ArcLengths, flash: &Flash, exposure: Exposure, strike_id: i32) -> Curves {
    let paths = ground_paths(bolt, flash.later_landings());
    let last_path = paths.iter().copied().max().unwrap_or(0);
    let mut curves = lit_curves(bolt, strike_id, |_| 0.0);
    for path in 0..=last_path {
        // A stroke whose split did not grow goes down the last path that did.
        let takes_path = |stroke: &Stroke| stroke.path.min(last_path) == path;
        let sample_spacing = Flash::FARTHEST / GLOW_SAMPLES as f64;
        let glow_at = |sample: usize| flash.glow(exposure, sample as f64 * sample_spacing, takes_path);
        let light = StrokeLight {
            bolt,
            lengths,
            glows: (0..=GLOW_SAMPLES + 1).map(glow_at).collect(),
            sample_spacing: sample_spacing as f32,
            bead_seed: Seed(strike_id as u64).of("beads"),
        };
        for (branch, &branch_path) in bolt.branches.iter().zip(&paths) {
            if branch_path == path {
                light.add_branch(branch, |parent| paths[parent] != path, &mut curves);
            }
        }
        let first_stroke = flash.strokes.iter().find(|stroke| stroke.lands && stroke.path == path);
        if let Some(leader) = first_stroke.and_then(|stroke| flash.leader(stroke, exposure)) {
            light_leader(bolt, |branch| paths[branch] == path, leader, &mut curves);
        }
    }
    if curves.life.iter().all(|&life| life == 0.0) { Curves::dark(bolt.origin) } else { curves }
}

/// The light that the strokes down one ground path give during one exposure.
struct StrokeLight<'a> {
    bolt: &'a Bolt,
    lengths: &'a ArcLengths,
    /// The light at even distances from where the strokes start.
    glows: Vec<Glow>,
    /// The distance from one of `glows` to the next, in lengths of the trunk.
    sample_spacing: f32,
    /// Places the beads of a cooling channel, which every stroke finds in the same places.
    bead_seed: Seed,
}

impl StrokeLight<'_> {
    /// Lights one branch of the path. `is_on_other_path` says whether the branch with an index is not part of this
    /// path.
    fn add_branch(&self, branch: &Branch, is_on_other_path: impl Fn(usize) -> bool, curves: &mut Curves) {
        let bolt = self.bolt;
        // In a bolt with no trunk, every branch carries the restrikes as a main channel does.
        if !branch.is_main && bolt.trunk().is_some() {
            for point in branch.span.clone() {
                let limb_share = (LIMB_ENERGY_GAIN * bolt.energy[point]).min(1.0);
                self.add_point(point, |glow| glow.twig + (glow.limb - glow.twig) * limb_share, curves);
            }
            return;
        }
        for point in branch.span.clone() {
            self.add_main_point(point, curves);
        }
        // The current comes down each channel upstream, as far as the fork where this path leaves it.
        for fork in std::iter::successors(branch.fork, |fork| bolt.branches[fork.branch].fork) {
            if is_on_other_path(fork.branch) {
                for point in bolt.branches[fork.branch].span.start..=fork.point {
                    self.add_main_point(point, curves);
                }
            }
        }
    }

    fn add_main_point(&self, point: usize, curves: &mut Curves) {
        let distance = self.lengths.stroke_distance[point];
        self.add_point(point, |glow| glow.main * bead_share(self.bead_seed, distance, glow.beading), curves);
    }

    /// Raises a point to the brightness that `life_in` reads from the light at the point's distance.
    fn add_point(&self, point: usize, life_in: impl Fn(&Glow) -> f32, curves: &mut Curves) {
        let sample = (self.lengths.stroke_distance[point] / self.sample_spacing).min(GLOW_SAMPLES as f32);
        let nearer = life_in(&self.glows[sample as usize]);
        let farther = life_in(&self.glows[sample as usize + 1]);
        let life = curves.life[point].max(nearer + (farther - nearer) * sample.fract());
        curves.life[point] = life;
        curves.width[point] = curves.width[point].max(self.bolt.width[point] * width_share(life));
    }
}
