//! A detail pass that adds *tortuosity*: fine Perlin noise on top of the shape that a generator drew.
//!
//! The ends of each branch stay where they are, branches stay joined to each other, and no segment is moved into a
//! solid. The `tortuosity.size` setting is the noise's wavelength, as a share of the distance between the bolt's ends.

use fulmen_geo::line;
use glam::{DVec3, Mat3, Vec3};
use noise::{NoiseFn, Perlin};

use super::remake::{JointPositions, Sample, remake};
use crate::bolt::{Bolt, Branch};
use crate::domain::Domain;
use crate::error::Result;
use crate::limits::check_detail;
use crate::settings::Tortuosity;

/// The noise's amplitude on the channels that reach the target, in wavelengths, when `tortuosity.trunk` is 1.
const MAIN_AMPLITUDE: f32 = 0.06;
/// The noise's amplitude on the other branches, in wavelengths, when `tortuosity.branches` is 1.
const BRANCH_AMPLITUDE: f32 = 0.105;

/// A `size` of this or less is fine noise. An artist who asks for such noise wants to see it, so points are added to
/// resolve it.
const FINE_SIZE: f32 = 0.001;
/// The greatest distance between the points that show fine noise, in wavelengths.
const FINE_SPACING: f32 = 0.25;
/// A `size` of this or more is coarse noise, which only has to disturb the points that the bolt already has.
const COARSE_SIZE: f32 = 0.008;
/// The greatest distance between the points that show coarse noise, in wavelengths. Between the fine and the coarse
/// size, the spacing is interpolated.
const COARSE_SPACING: f32 = 2.0;

/// Each branch reads the 2D noise along three lines of its own, one for each axis. A line starts at a random X of up
/// to this many wavelengths either side of 0.
const LINE_START_RANGE: f64 = 100.0;
/// A line's Y is its starting X times this. Perlin noise is zero on its lattice, so the lines must miss whole numbers.
const LINE_Y_PER_X: f64 = 1.7;

/// A copy of the bolt with tortuosity, and with the extra points that are needed to show it.
pub fn roughen(bolt: &Bolt, settings: &Tortuosity, domain: &Domain) -> Result<Bolt> {
    let seed = domain.context.seed.of("tortuosity");
    let wavelength = settings.size * bolt.gap;
    let coarseness = ((settings.size - FINE_SIZE) / (COARSE_SIZE - FINE_SIZE)).clamp(0.0, 1.0);
    let spacing = wavelength * (FINE_SPACING + (COARSE_SPACING - FINE_SPACING) * coarseness);
    check_detail("tortuosity.size", bolt.length() / spacing)?;

    let roughener = Roughener {
        bolt,
        domain,
        noise: Perlin::new(seed.0 as u32),
        rotation: Mat3::from_quat(line::facing(domain.axis(), domain.roll).as_quat()),
        wavelength,
    };
    Ok(remake(bolt, |branch_index, joints, samples| {
        let branch = &bolt.branches[branch_index];
        let amplitude =
            if branch.is_main { MAIN_AMPLITUDE * settings.trunk } else { BRANCH_AMPLITUDE * settings.branches };
        let has_noise = amplitude > 0.0;
        let longest_segment = if has_noise { spacing } else { f32::INFINITY };
        subdivide(bolt, branch, longest_segment, samples);
        roughener.follow_joints(joints, samples);
        if has_noise {
            let branch_number = match branch.fork {
                // The index of a second channel to the target depends on the side branches, which may regrow.
                Some(fork) if branch.arrives() => fork.point as u64,
                _ if branch.is_main => branch_index as u64,
                _ => branch.id.into(),
            };
            let line_starts = seed.at(branch_number).in_cube().as_dvec3() * LINE_START_RANGE;
            roughener.displace(line_starts, amplitude, samples);
        }
    }))
}

/// Appends a branch's points to `samples`, with more between them wherever a segment is longer than `spacing`.
fn subdivide(bolt: &Bolt, branch: &Branch, spacing: f32, samples: &mut Vec<Sample>) {
    for point in branch.span.start..branch.last_point() {
        let start = bolt.points[point];
        let end = bolt.points[point + 1];
        let piece_count = (start.distance(end) / spacing) as usize + 1;
        for piece in 0..piece_count {
            let t = piece as f32 / piece_count as f32;
            samples.push(Sample { at: start + (end - start) * t, point, t });
        }
    }
    samples.push(Sample::of(bolt, branch.last_point()));
}

/// What all the branches of one bolt share while they are displaced.
struct Roughener<'a> {
    bolt: &'a Bolt,
    domain: &'a Domain,
    noise: Perlin,
    /// Turns the noise with the bolt's axis, so that the pattern does not crawl when an end of the bolt moves.
    rotation: Mat3,
    /// The noise's wavelength in scene units.
    wavelength: f32,
}

impl Roughener<'_> {
    /// Whether the segment between two positions, which are relative to the bolt's origin, keeps out of the solids.
    fn is_clear(&self, start: Vec3, end: Vec3) -> bool {
        self.domain.colliders.is_empty() || self.domain.is_clear(self.bolt.to_world(start), self.bolt.to_world(end))
    }

    /// Moves the ends of a branch onto its *joints*, the points of other branches that it forks from or runs back into.
    /// The noise has already moved those.
    ///
    /// If a solid blocks the way to a moved joint, the branch goes by way of the joint's old position, which is clear.
    fn follow_joints(&self, joints: JointPositions, samples: &mut Vec<Sample>) {
        if let Some(fork) = joints.fork {
            if !self.is_clear(fork, samples[1].at) {
                samples.insert(1, samples[0]);
            }
            samples[0].at = fork;
        }
        if let Some(rejoin) = joints.rejoin {
            let old_end = samples[samples.len() - 1];
            let before_end = samples[samples.len() - 2];
            if self.is_clear(before_end.at, rejoin) {
                samples.pop();
            }
            samples.push(Sample { at: rejoin, ..old_end });
        }
    }

    /// Moves the inner samples of a branch by the noise. A sample stays where it is if moving it would cross a solid.
    ///
    /// `line_starts` has the starting X of the branch's line through the noise for each axis. `amplitude` is in
    /// wavelengths.
    fn displace(&self, line_starts: DVec3, amplitude: f32, samples: &mut [Sample]) {
        // The noise is read by the distance along the branch as it was before any sample moved.
        let mut wavelengths_along = 0.0;
        let mut previous_position = samples[0].at;
        for index in 1..samples.len() - 1 {
            let position = samples[index].at;
            wavelengths_along += f64::from(previous_position.distance(position) / self.wavelength);
            previous_position = position;

            let read_line = |start: f64| self.noise.get([wavelengths_along + start, LINE_Y_PER_X * start]) as f32;
            let offset = Vec3::from_array(line_starts.to_array().map(read_line));
            let moved = position + self.rotation * offset * (amplitude * self.wavelength);
            let must_be_in_sight = [samples[index - 1].at, position, samples[index + 1].at];
            if must_be_in_sight.into_iter().all(|other| self.is_clear(other, moved)) {
                samples[index].at = moved;
            }
        }
    }
}
