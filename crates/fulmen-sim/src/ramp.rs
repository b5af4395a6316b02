//! A *ramp* is a list of evenly spaced values, such as widths or colours, that a bolt takes on from its source to its
//! target. This file says where each point of a bolt reads a ramp, and interpolates the ramp there.
//!
//! A *main* line is one that reaches the target, and the *trunk* is the first of those.

use std::ops::{Add, Mul, Range, Sub};

use glam::Vec3;

/// One polyline of a bolt.
pub struct RampLine {
    /// The indices of its points.
    pub span: Range<usize>,
    /// The index of the point of an earlier line that it starts on.
    pub fork: Option<usize>,
    pub is_main: bool,
}

/// For each of one bolt's `points`, where it reads the ramps, from 0 at the source to 1 at the target.
///
/// In a bolt with a trunk, every point of a side branch reads the ramps at the branch's fork. In a bolt without one,
/// each point reads them at its path length from the source, as a share of the longest path.
pub fn ramp_positions(points: &[Vec3], lines: &[RampLine]) -> Vec<f32> {
    let has_trunk = lines.first().is_some_and(|line| line.is_main);
    let mut positions = vec![0.0; points.len()];
    for line in lines {
        let start = match line.fork {
            Some(fork) => positions[fork],
            // Beside a trunk, a branch with no parent is a streamer, which rises from the target's side.
            None if has_trunk && !line.is_main => 1.0,
            None => 0.0,
        };
        // The line's positions first hold the distances along it.
        for point in line.span.clone().skip(1) {
            positions[point] = positions[point - 1] + points[point].distance(points[point - 1]);
        }
        let length = positions[line.span.end - 1].max(f32::MIN_POSITIVE);
        for position in &mut positions[line.span.clone()] {
            let distance = *position;
            *position = if !has_trunk {
                start + distance
            } else if line.is_main {
                start + (1.0 - start) * distance / length
            } else {
                start
            };
        }
    }
    let farthest = positions.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    positions.iter().map(|position| position / farthest).collect()
}

/// Interpolates a ramp, whose values are evenly spaced from `t = 0` to `t = 1`. An empty ramp has no value.
pub fn sample_ramp<T>(ramp: &[T], t: f32) -> Option<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let last_index = ramp.len().checked_sub(1)?;
    let position = t * last_index as f32;
    let index = position as usize;
    let before = ramp[index];
    let after = ramp[(index + 1).min(last_index)];
    Some(before + (after - before) * position.fract())
}
