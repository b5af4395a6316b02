//! Finds where a channel whose points are already fixed turns, so that its forks can be put there.
//!
//! A real trunk is one path through a tree of Y-shaped forks, and so it *recoils*: it swerves away from each branch
//! that leaves it. Here the trunk is shaped before its branches, and they must never move it. The same Y results if
//! branches start where the trunk turns, and leave on the outside of the turn.

use glam::Vec3;

/// This angle in radians is added to every turn, so that a straight channel still forks.
const GENTLE_TURN: f32 = 0.05;

/// The turn at one of a line's points: the change between the unit directions of the chords that run `reach` points
/// before it and after it. The vector points to the inside of the turn, and its length is about the angle in radians.
/// It is zero at an end.
pub fn turn_at(position_of: impl Fn(usize) -> Vec3, last_index: usize, index: usize, reach: usize) -> Vec3 {
    let position = position_of(index);
    let before = (position - position_of(index.saturating_sub(reach))).try_normalize();
    let after = (position_of((index + reach).min(last_index)) - position).try_normalize();
    match (before, after) {
        (Some(before), Some(after)) => after - before,
        _ => Vec3::ZERO,
    }
}

/// For each of a channel's turns, the factor on its rate of forks: `(GENTLE_TURN + angle)^power`, scaled so that the
/// mean is 1.
pub fn fork_weights(turns: &[Vec3], power: f32) -> Vec<f32> {
    let weights: Vec<f32> = turns.iter().map(|turn| libm::powf(GENTLE_TURN + turn.length(), power)).collect();
    let mean = weights.iter().sum::<f32>() / weights.len() as f32;
    weights.iter().map(|weight| weight / mean).collect()
}
