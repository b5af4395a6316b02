//! A *front* is one leader with all its branches. [`Front`] describes a front that is about to be grown.
//!
//! A bolt has one front from its source, and may have more that rise from the target's side. A front either grows
//! freely, or grows branches along *main channels* whose points are fixed beforehand. Those wander about the *route*, a
//! smooth line from the source to the target. A point's *progress* is how far along that route it has come.
//!
//! Positions and lengths are in the solver's coordinates, whose unit is one growth step.

use fearless_simd::Level;
use fulmen_geo::INSTRUCTIONS;
use glam::Vec3;

use super::bends::{fork_weights, turn_at};
use super::parameters::{GrowthParameters, TURN_REACH};
use super::space::SolverSpace;
use crate::random::Seed;

/// The index of the trunk among a front's main channels.
pub const TRUNK: usize = 0;

/// A point of a main channel.
#[derive(Clone, Copy)]
pub struct MainChannelPoint {
    pub position: Vec3,
    pub progress: f32,
}

/// A channel whose points are fixed before growth starts: the trunk, or a split that leaves the trunk.
pub struct MainChannel {
    pub points: Vec<MainChannelPoint>,
    /// The index of the trunk's point that is also this channel's first point. It is 0 for the trunk itself.
    pub fork_index: usize,
    /// For each point, how the channel turns there. The vector points to the inside of the turn.
    pub turns: Vec<Vec3>,
    /// For each point, the factor on the rate of forks there. It is high where the channel turns sharply.
    pub fork_weights: Vec<f32>,
}

impl MainChannel {
    /// A channel through `points`, in a bolt that has `gap` steps between its ends.
    pub fn new(points: Vec<MainChannelPoint>, fork_index: usize, gap: f32, parameters: &GrowthParameters) -> Self {
        let last_index = points.len() - 1;
        let length: f32 = points.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum();
        let reach = ((TURN_REACH * gap / length * last_index as f32) as usize).clamp(1, points.len());
        let turn = |index: usize| turn_at(|index| points[index].position, last_index, index, reach);
        let turns: Vec<Vec3> = (0..points.len()).map(turn).collect();
        let fork_weights = fork_weights(&turns, parameters.turn_power);
        Self { points, fork_index, turns, fork_weights }
    }
}

/// Everything that the growth loop needs to know to grow one front.
pub struct Front<'a> {
    pub space: &'a SolverSpace<'a>,
    pub parameters: GrowthParameters,
    /// The position of the front's first node.
    pub start: Vec3,
    /// The trunk, followed by its splits. The list is empty for a front that grows freely.
    pub main_channels: Vec<MainChannel>,
    /// The route's direction at evenly spaced places along it. The undisturbed background field points that way.
    pub headings: Vec<Vec3>,
    /// The direction that branches droop towards. Without one, they droop along the route.
    pub fall_direction: Option<Vec3>,
    /// The route's length.
    pub route_length: f32,
    /// The progress by which all branches have died out.
    pub horizon: f32,
    /// The vector instruction set to use. It changes only the speed of growth.
    pub instructions: Level,
    pub seed: Seed,
}

impl<'a> Front<'a> {
    /// A front that grows freely from `start`, in a background field that points along `heading`.
    pub fn free(
        space: &'a SolverSpace<'a>,
        parameters: GrowthParameters,
        start: Vec3,
        heading: Vec3,
        seed: Seed,
    ) -> Self {
        Self {
            space,
            parameters,
            start,
            main_channels: Vec::new(),
            headings: vec![heading],
            fall_direction: None,
            route_length: space.frame.steps,
            horizon: space.frame.steps,
            instructions: *INSTRUCTIONS,
            seed,
        }
    }

    /// Whether the front has no main channels, so that the field alone decides where it goes.
    pub fn is_free(&self) -> bool {
        self.main_channels.is_empty()
    }

    /// The distance between the bolt's ends, in steps.
    pub fn gap(&self) -> f32 {
        self.space.frame.steps
    }

    /// The route's direction at a given progress.
    pub fn heading(&self, progress: f32) -> Vec3 {
        let last_index = self.headings.len() - 1;
        let index = (progress / self.route_length * last_index as f32) as usize;
        self.headings[index.min(last_index)]
    }

    /// The direction that a branch droops towards, if the route had this `heading` where the branch left it.
    pub fn fall(&self, heading: Vec3) -> Vec3 {
        self.fall_direction.unwrap_or(heading)
    }
}
