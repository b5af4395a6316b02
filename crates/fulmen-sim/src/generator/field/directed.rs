//! Grows a *directed* bolt, which ends exactly on its target.
//!
//! Its *main channels* are shaped first: the trunk, and any *splits*, which leave the trunk and also arrive. They
//! wander about the *route*, a smooth line from the source to the target. The electric field then grows branches along
//! them.
//!
//! The branches grow in up to two *fronts*. The downward front is the leader that comes from the source. The upward
//! front is the leader that rises from the target, and meets the other at the *junction*. Last come the *streamers*,
//! which rise from beside the target and fail to connect.
//!
//! A point's *arrival* is when a leader reaches it, from 0 at the start to 1 when the two fronts meet.
//!
//! The *domain* says where the bolt may go: its ends, the *solids* that it may not cross, and any *guide*, which is a
//! curve that the artist gives for the trunk. A *skeleton* is the resulting tree of bare points.

use std::sync::Arc;

use fulmen_geo::line;
use glam::{DVec3, Vec3};

use super::breakdown::Breakdown;
use super::front::{Front, MainChannel, MainChannelPoint, TRUNK};
use super::graft::graft;
use super::parameters::{
    DEFAULT_STREAMERS, GrowthParameters, JUNCTION_RANGE, MIN_JUNCTION, MIN_TWO_WAY_JUNCTION, OVERRUN, SKY_STEEPNESS,
    TWO_WAY_JUNCTION_RANGE, UPWARD_FORKING, UPWARD_LAUNCH,
};
use super::space::SolverSpace;
use super::split::{SplitChannel, SplitPlanner};
use super::step_frame::round_steps;
use super::streamers::Streamers;
use super::trunk::Trunk;
use crate::domain::Domain;
use crate::error::Result;
use crate::potential::Potential;
use crate::random::Seed;
use crate::route::route;
use crate::settings::Growth;
use crate::skeleton::Skeleton;

/// However long the `streamer_length` setting is, the upward leader takes at most this share of the trunk.
const MAX_UPWARD_SHARE: f64 = 0.5;

/// What a directed bolt has besides its trunk and the splits that its settings ask for.
#[derive(Clone, Copy)]
pub struct DirectedOptions {
    /// If this is false, the bolt has only its main channels.
    pub with_branches: bool,
    /// Whether the bolt is a flash to the open ground, which may have a split that no setting asks for.
    pub may_split_by_chance: bool,
}

/// Grows a directed bolt in world space.
pub fn grow(growth: &Growth, steps: u32, domain: &Domain, options: DirectedOptions) -> Result<Skeleton> {
    let channels = MainChannels::new(growth, steps, domain, options.may_split_by_chance)?;
    let mut skeleton = channels.to_skeleton();
    if !options.with_branches {
        return Ok(skeleton);
    }

    let trunk = &channels.trunk;
    let space = SolverSpace::new(domain, domain.axis(), domain.gap(), steps, channels.potential.clone());
    let space = space.with_sleeve(&trunk.route);
    let parameters = GrowthParameters::new(growth, steps as f32, domain.context.seed);
    channels.add_downward_branches(&mut skeleton, &space, parameters)?;
    if channels.junction.index < trunk.last_index() {
        channels.add_upward_branches(&mut skeleton, &space, parameters)?;
    }

    let streamers = Streamers {
        space: &space,
        junction: trunk.points[channels.junction.index],
        towards_source: -trunk.heading(trunk.last_index()),
        max_length: growth.streamer_length.map(|length| (length / domain.gap()).min(1.0) as f32),
    };
    for index in 0..streamer_count(growth, domain) {
        streamers.grow(&mut skeleton, index)?;
    }
    Ok(skeleton)
}

/// The number of streamers. Unless the scene gives one, only a bolt that comes through the air to a surface has any.
fn streamer_count(growth: &Growth, domain: &Domain) -> u32 {
    let strikes_surface = domain.struck().is_some() && domain.colliders.surface.is_none();
    growth.streamer_count().unwrap_or(if strikes_surface { DEFAULT_STREAMERS } else { 0 })
}

/// The direction that branches droop towards, unless a guide or a surface leads them.
///
/// They do not follow a detour of the route. Among solids, the branches of a bolt from the sky droop straight down. In
/// any other case they droop along the bolt's own axis, so that moving an end in empty space turns the whole bolt and
/// does not change its shape.
fn fall_direction(domain: &Domain) -> Option<DVec3> {
    if !domain.guide.points.is_empty() || domain.colliders.surface.is_some() {
        return None;
    }
    let is_from_sky = !domain.colliders.is_empty() && -domain.axis().z > SKY_STEEPNESS;
    Some(if is_from_sky { DVec3::NEG_Z } else { domain.axis() })
}

/// Where and when the leader from the target meets the leader from the source.
struct LeaderJunction {
    /// The index of the trunk's point where they meet. It is the last point if no leader rises from the target.
    index: usize,
    /// The arrival at which the leader from the target starts.
    upward_launch: f32,
}

impl LeaderJunction {
    fn new(growth: &Growth, domain: &Domain, trunk: &Trunk) -> Self {
        let at_share = |share_of_trunk: f32, upward_launch: f32| Self {
            index: (share_of_trunk * trunk.last_index() as f32) as usize,
            upward_launch,
        };
        let u = domain.context.seed.of("junction").fraction();
        if growth.two_way {
            at_share(MIN_TWO_WAY_JUNCTION + TWO_WAY_JUNCTION_RANGE * u, 0.0)
        } else if streamer_count(growth, domain) == 0 {
            at_share(1.0, 1.0)
        } else if let Some(streamer_length) = growth.streamer_length {
            // The leader that connects is as long as the longest of those that fail.
            let upward_share = (streamer_length / trunk.route_length).min(MAX_UPWARD_SHARE);
            at_share(1.0 - upward_share as f32, UPWARD_LAUNCH)
        } else {
            at_share(MIN_JUNCTION + JUNCTION_RANGE * u, UPWARD_LAUNCH)
        }
    }
}

/// The main channels of a directed bolt, before any branch has grown.
pub struct MainChannels<'a> {
    domain: &'a Domain,
    /// What the solids do to the background field, if anything.
    potential: Option<Arc<Potential>>,
    trunk: Trunk,
    splits: Vec<SplitChannel>,
    junction: LeaderJunction,
}

impl<'a> MainChannels<'a> {
    /// Finds the route, solves the background field round it, and shapes the trunk and the splits.
    pub fn new(growth: &Growth, steps: u32, domain: &'a Domain, may_split_by_chance: bool) -> Result<Self> {
        let step_length = domain.gap() / f64::from(steps);
        // The trunk ignores the objects that are in the domain only for a streamer or a split to end on.
        let trunk_domain = domain.without_bystanders();
        let route = route(&trunk_domain)?;
        let potential = Potential::solve(&trunk_domain, &trunk_domain.waypoints(), &route)?.map(Arc::new);
        let trunk = Trunk::new(&trunk_domain, &route, potential.as_deref(), growth, step_length)?;
        let junction = LeaderJunction::new(growth, domain, &trunk);

        let planner = SplitPlanner {
            domain,
            growth,
            trunk: &trunk,
            potential: potential.as_deref(),
            junction_index: junction.index,
            step_length,
        };
        let mut splits: Vec<_> = (0..growth.split_count()).map(|index| planner.plan(index)).collect::<Result<_>>()?;
        if may_split_by_chance && growth.leaves_splits_to_chance() {
            splits.extend(planner.plan_by_chance()?);
        }
        Ok(Self { domain, potential, trunk, splits, junction })
    }

    /// A skeleton of the main channels alone.
    ///
    /// The trunk's points are its first nodes, in order. The points of each split follow, less the split's first point,
    /// which is on the trunk.
    fn to_skeleton(&self) -> Skeleton {
        let mut skeleton = Skeleton::default();
        let trunk_points = self.trunk.points.iter().enumerate();
        let trunk_end =
            skeleton.push_line(None, trunk_points.map(|(index, &point)| (point, self.trunk_arrival(index))));
        skeleton.main_ends.extend(trunk_end);
        skeleton.contacts.push(self.domain.ends.target.clone());

        for split in &self.splits {
            let start_time = self.trunk_arrival(split.fork_index);
            let segment_count = split.channel.last_index() as f32;
            let arrival = |index: usize| start_time + (1.0 - start_time) * index as f32 / segment_count;
            let own_points = split.channel.points.iter().enumerate().skip(1);
            let split_end =
                skeleton.push_line(Some(split.fork_index), own_points.map(|(index, &point)| (point, arrival(index))));
            skeleton.main_ends.extend(split_end);
            skeleton.contacts.push(split.contact.clone());
        }
        skeleton
    }

    /// The arrival of a point of the trunk. It rises from both ends to 1 at the junction.
    fn trunk_arrival(&self, index: usize) -> f32 {
        let LeaderJunction { index: junction_index, upward_launch } = self.junction;
        if index <= junction_index {
            return index as f32 / junction_index as f32;
        }
        let points_risen = self.trunk.last_index() - index;
        let upward_points = self.trunk.last_index() - junction_index;
        upward_launch + (1.0 - upward_launch) * points_risen as f32 / upward_points as f32
    }

    /// Grows the downward front, and adds its branches to the skeleton from [`Self::to_skeleton`].
    fn add_downward_branches(
        &self,
        skeleton: &mut Skeleton,
        space: &SolverSpace,
        parameters: GrowthParameters,
    ) -> Result<()> {
        let front = self.downward_front(space, parameters);
        let grown = Breakdown::run(&front, |_| false)?;
        let main_ends = skeleton.main_ends.clone();
        let node_of_main_point = |channel: usize, point: usize| {
            if channel == TRUNK {
                point
            } else if point == 0 {
                front.main_channels[channel].fork_index
            } else {
                // A split's nodes follow the last node of the main channel before it.
                main_ends[channel - 1] + point
            }
        };
        let length_in_steps = space.frame.local_length(line::length(&self.trunk.points[..=self.junction.index]));
        graft(skeleton, &space.frame, &grown, node_of_main_point, length_in_steps.recip());
        Ok(())
    }

    /// Grows the upward front, and adds its branches to the skeleton from [`Self::to_skeleton`].
    fn add_upward_branches(
        &self,
        skeleton: &mut Skeleton,
        space: &SolverSpace,
        parameters: GrowthParameters,
    ) -> Result<()> {
        // With the `two_way` setting both leaders start at once, and they fork alike.
        let starts_late = self.junction.upward_launch > 0.0;
        let mut parameters = parameters.with_scaled_forking(if starts_late { UPWARD_FORKING } else { 1.0 });
        // This front runs the other way, so `bias`, which says at which end the branches gather, is reversed too.
        parameters.bias = -parameters.bias;

        let last_index = self.trunk.last_index();
        let indices = (self.junction.index..=last_index).rev();
        let front = self.trunk_front(space, parameters, indices, true, self.domain.context.seed.of("upward"));
        let grown = Breakdown::run(&front, |_| false)?;
        let length_in_steps = space.frame.local_length(line::length(&self.trunk.points[self.junction.index..]));
        let arrival_per_step = (1.0 - self.junction.upward_launch) / length_in_steps;
        graft(skeleton, &space.frame, &grown, |_, point| last_index - point, arrival_per_step);
        Ok(())
    }

    /// The front that comes from the source: the trunk as far as the junction, and all the splits.
    pub fn downward_front<'s>(&self, space: &'s SolverSpace<'s>, parameters: GrowthParameters) -> Front<'s> {
        let seed = self.domain.context.seed.of("downward");
        let mut front = self.trunk_front(space, parameters, 0..=self.junction.index, false, seed);
        for split in &self.splits {
            // A point's progress is its distance along the route. A split's progress runs from the trunk's progress at
            // its fork to the end of the trunk's route.
            let share_at_fork = self.trunk.progress(split.fork_index);
            let to_main_point = |(index, &point): (usize, &DVec3)| {
                let share_of_route = share_at_fork + (1.0 - share_at_fork) * split.channel.progress(index);
                let progress = round_steps(f64::from(front.route_length) * share_of_route);
                MainChannelPoint { position: space.frame.local_position(point), progress }
            };
            let points = split.channel.points.iter().enumerate().map(to_main_point).collect();
            front.main_channels.push(MainChannel::new(points, split.fork_index, front.gap(), &parameters));
        }
        front
    }

    /// A front whose only main channel is the trunk's points at `indices`.
    ///
    /// If it `is_upward`, the indices count down from the target, and progress is measured from there.
    fn trunk_front<'s>(
        &self,
        space: &'s SolverSpace<'s>,
        parameters: GrowthParameters,
        indices: impl Iterator<Item = usize>,
        is_upward: bool,
        seed: Seed,
    ) -> Front<'s> {
        let trunk = &self.trunk;
        let frame = &space.frame;
        let route_length = frame.local_length(trunk.route_length);
        let share_at_start = if is_upward { 1.0 } else { 0.0 };
        let to_main_point = |index: usize| {
            let share_of_route = (trunk.progress(index) - share_at_start).abs();
            let progress = round_steps(f64::from(route_length) * share_of_route);
            MainChannelPoint { position: frame.local_position(trunk.points[index]), progress }
        };
        let points: Vec<MainChannelPoint> = indices.map(to_main_point).collect();
        let start = points[0].position;
        let horizon = route_length.min(points[points.len() - 1].progress + OVERRUN * frame.steps);

        let mut headings: Vec<Vec3> =
            trunk.frames.iter().map(|&rotation| frame.local_direction(rotation * DVec3::Z)).collect();
        let mut fall = fall_direction(self.domain);
        if is_upward {
            headings = headings.into_iter().rev().map(|heading| -heading).collect();
            fall = fall.map(|direction| -direction);
        }
        Front {
            main_channels: vec![MainChannel::new(points, 0, frame.steps, &parameters)],
            headings,
            fall_direction: fall.map(|direction| frame.local_direction(direction)),
            route_length,
            horizon,
            ..Front::free(space, parameters, start, Vec3::Z, seed)
        }
    }
}
