//! *Irons* the bends of a bolt's branches into long curves, for a `resample.smooth` setting above 1.
//!
//! Each branch's offsets from the straight line between its ends go through an exponential moving average, forwards and
//! then backwards. That is a low-pass filter with no lag, and takes linear time. A smooth correction then brings back
//! the *pins*, which are the branch's ends and the joints where other branches meet it, so the branch has no kink
//! there.

use glam::Vec3;

use super::remake::joint_flags;
use crate::bolt::Bolt;

/// How many times the filter runs both ways. With two, it is close to a Gaussian.
const FILTER_ROUNDS: usize = 2;

/// Irons every branch over a `length` in scene units, which is about the filter's standard deviation. A branch stays as
/// it is if `is_clear` refuses one of its new segments.
pub fn iron(bolt: &mut Bolt, length: f32, is_clear: impl Fn(Vec3, Vec3) -> bool) {
    let is_joint = joint_flags(bolt);
    let distances = bolt.distances();
    for branch in &bolt.branches {
        let span = branch.span.clone();
        let points = &mut bolt.points[span.clone()];
        let mut ironed = low_pass(points, &distances[span.clone()], length);
        restore_pins(&mut ironed, points, &is_joint[span.clone()], &distances[span]);
        if ironed.array_windows().all(|&[start, end]| is_clear(start, end)) {
            points.copy_from_slice(&ironed);
        }
    }
}

/// Filters a line whose points are at these `distances` along it.
fn low_pass(points: &[Vec3], distances: &[f32], length: f32) -> Vec<Vec3> {
    let last = points.len() - 1;
    let on_chord =
        |index: usize| points[0].lerp(points[last], distances[index] / distances[last].max(f32::MIN_POSITIVE));
    let mut offsets: Vec<Vec3> = (0..=last).map(|index| points[index] - on_chord(index)).collect();
    // Each run of an average that forgets over a length L adds L² to the variance.
    let memory = length / (2.0 * FILTER_ROUNDS as f32).sqrt();
    let weight_of_segment = |end: usize| 1.0 - libm::expf((distances[end - 1] - distances[end]) / memory);
    for _ in 0..FILTER_ROUNDS {
        for index in 1..=last {
            offsets[index] = offsets[index - 1].lerp(offsets[index], weight_of_segment(index));
        }
        for index in (0..last).rev() {
            offsets[index] = offsets[index + 1].lerp(offsets[index], weight_of_segment(index + 1));
        }
    }
    (0..=last).map(|index| on_chord(index) + offsets[index]).collect()
}

/// Moves the pins of the `ironed` line back to their `original` places. The points between two pins move by a
/// smoothstep from the one's move to the other's.
fn restore_pins(ironed: &mut [Vec3], original: &[Vec3], is_joint: &[bool], distances: &[f32]) {
    let last = ironed.len() - 1;
    let pins: Vec<usize> = (0..=last).filter(|&index| index == 0 || index == last || is_joint[index]).collect();
    for &[start, end] in pins.array_windows() {
        let start_move = original[start] - ironed[start];
        let end_move = original[end] - ironed[end];
        let stretch_length = (distances[end] - distances[start]).max(f32::MIN_POSITIVE);
        for index in start + 1..end {
            let t = (distances[index] - distances[start]) / stretch_length;
            ironed[index] += start_move.lerp(end_move, t * t * (3.0 - 2.0 * t));
        }
    }
    for pin in pins {
        ironed[pin] = original[pin];
    }
}
