//! Two detail passes that change the energy (brightness) and width along a bolt's channels, and move no point.
//!
//! [`vary`] adds the natural unevenness of a real channel. [`apply_ramps`] applies the artist's *ramps* (lists of
//! factors from the source to the target), the brightness of the branches, and the fade where a bolt comes out of a
//! cloud. The *main channels* are those that reach the target, and the *trunk* is the first of them.

use glam::Vec3;

use crate::bolt::Bolt;
use crate::domain::Domain;
use crate::ramp::{RampLine, ramp_positions, sample_ramp};
use crate::random::Seed;
use crate::spec::DetailSpec;

/// One layer of the noise that makes a channel uneven.
struct UnevennessOctave {
    /// The number of random values along the whole channel.
    frequency: f32,
    /// The layer's share of the sum. The weights of all layers sum to 1.
    weight: f32,
}

/// The layers of the noise that makes a channel uneven, from the longest waves to the shortest.
const OCTAVES: [UnevennessOctave; 3] = [
    UnevennessOctave { frequency: 5.0, weight: 0.45 },
    UnevennessOctave { frequency: 17.0, weight: 0.35 },
    UnevennessOctave { frequency: 53.0, weight: 0.2 },
];
/// The share of its energy that a main channel has lost at its source. The bright return stroke starts at the target
/// and weakens as it climbs. The width changes by the same share from end to end.
const ATTENUATION: f32 = 0.2;
/// The greatest share of the energy that the noise takes away. docs/growth.md compares the result with photographs.
const ENERGY_NOISE: f32 = 0.6;
/// The greatest share by which the noise widens or narrows the channel.
const WIDTH_NOISE: f32 = 0.5;
/// The noise fades out over this share of the channel before its contact with the target, which is the brightest place.
const CALM_LENGTH: f32 = 0.04;
/// Unevenness never scales the energy or the width by less than this.
const MIN_SCALE: f32 = 0.1;
/// A point counts as being out of the cloud by at least this share of its distance from the source. Otherwise a branch
/// that runs sideways from the source would stay hidden.
const MIN_DEPTH_PER_DISTANCE: f32 = 0.5;

/// Makes the main channels uneven in energy and width.
///
/// The pattern depends only on the seed, so it stays the same when an artist changes the branches.
pub fn vary(bolt: &mut Bolt, spec: &DetailSpec, seed: Seed) {
    let distances = bolt.distances();
    let amount = spec.unevenness;
    for (branch_index, branch) in bolt.branches.iter().enumerate() {
        if !branch.is_main {
            continue;
        }
        // A channel that leaves the trunk is seeded by the index of the point that it forks from. Its index among the
        // branches depends on the other branches, which may regrow.
        let channel_number = branch.fork.map_or(branch_index, |fork| fork.point);
        let channel_seed = seed.of("unevenness").at(channel_number as u64);
        let length = distances[branch.last_point()].max(f32::MIN_POSITIVE);
        let is_closed = bolt.points[branch.span.start] == bolt.points[branch.last_point()];

        for point in branch.span.clone() {
            // t runs from 0 at the channel's start to 1 at its contact. A closed loop has its contact at both ends.
            let t = distances[point] / length;
            let share_from_contact = if is_closed { t.min(1.0 - t) } else { 1.0 - t };
            let noise_strength = (share_from_contact / CALM_LENGTH).min(1.0);
            let noise = signed_noise(channel_seed, t) * noise_strength;
            let height = if is_closed { 0.0 } else { 1.0 - t };

            let energy_change = ENERGY_NOISE * noise - ATTENUATION * height;
            bolt.energy[point] *= (1.0 + amount * energy_change).clamp(MIN_SCALE, 1.0);
            // An artist who gives the `width` setting wants exactly that width, so only the default width varies.
            if spec.width.is_none() {
                let width_change = WIDTH_NOISE * noise + ATTENUATION * (0.5 - height);
                bolt.width[point] *= (1.0 + amount * width_change).max(MIN_SCALE);
            }
        }
    }
}

/// The sum of the octaves at a share `t` of the way along a channel, from -1 to 1.
fn signed_noise(seed: Seed, t: f32) -> f32 {
    let layers = OCTAVES.iter().zip(0..);
    let sum: f32 = layers.map(|(octave, index)| octave.weight * seed.at(index).noise(t * octave.frequency)).sum();
    2.0 * sum - 1.0
}

/// Applies the `brightness_ramp`, `width_ramp`, `branch_brightness` and `cloud_depth` settings.
pub fn apply_ramps(bolt: &mut Bolt, spec: &DetailSpec, domain: &Domain) {
    let source = (domain.source() - bolt.origin).as_vec3();
    let has_trunk = bolt.trunk().is_some();
    let trunk_axis = has_trunk.then(|| domain.axis().as_vec3());
    let lines = bolt.branches.iter().map(|branch| RampLine {
        span: branch.span.clone(),
        fork: branch.fork.map(|fork| fork.point),
        is_main: branch.is_main,
    });
    let ramp_positions = ramp_positions(&bolt.points, &Vec::from_iter(lines));
    for branch in &bolt.branches {
        // In a bolt without a trunk, the channels that start at the source take the trunk's place.
        let counts_as_trunk = branch.is_main || (!has_trunk && branch.depth == 0);
        let gain = if counts_as_trunk { 1.0 } else { spec.branch_brightness };
        for point in branch.span.clone() {
            let t = ramp_positions[point];
            let emergence = if spec.cloud_depth > 0.0 {
                let depth = depth_from_source(bolt.points[point] - source, trunk_axis);
                (depth / (spec.cloud_depth * bolt.gap)).min(1.0)
            } else {
                1.0
            };

            // The gain never raises a branch above the trunk's energy of 1.
            let energy = bolt.energy[point];
            let gained_energy = (energy * gain).min(energy.max(1.0));
            let brightness = sample_ramp(&spec.brightness_ramp, t).unwrap_or(1.0) * emergence * emergence * emergence;
            bolt.energy[point] = gained_energy * brightness;
            bolt.width[point] *= sample_ramp(&spec.width_ramp, t).unwrap_or(1.0) * emergence.sqrt();
        }
    }
}

/// How far a point at `offset` from the source has come out of the cloud: along the trunk's axis if there is a trunk,
/// and otherwise in any direction.
fn depth_from_source(offset: Vec3, trunk_axis: Option<Vec3>) -> f32 {
    match trunk_axis {
        Some(axis) => offset.dot(axis).max(MIN_DEPTH_PER_DISTANCE * offset.length()),
        None => offset.length(),
    }
}
