//! Shapes a *split*: a second channel that leaves a bolt's trunk, and also reaches the target or a place near it.
//!
//! A split is shaped just as a trunk is, between its fork and its own landing place. The *route* of a channel is the
//! smooth line that it wanders about. A *guide* is a curve that a route is made to follow, and a bolt is *guided* if
//! the artist gave it one.

use glam::DVec3;

use super::bends::turn_at;
use super::parameters::{
    LEADER_SPANS, MAX_SPLIT_FORK, MAX_SPLIT_OFFSET, MIN_SPLIT_FORK, MIN_SPLIT_OFFSET, SPLIT_BOW_PLACE, SPLIT_BOW_SIZE,
    SPLIT_CHANCE, SPLIT_FORK_CANDIDATES,
};
use super::streamers::{place_beside_target, random_sideways};
use super::trunk::Trunk;
use crate::bolt::Contact;
use crate::domain::Domain;
use crate::error::{Error, Result};
use crate::potential::Potential;
use crate::random::{Random, Seed};
use crate::route::route;
use crate::settings::Growth;

/// The number of forks and landing places that a split tries. The last attempt lands on the trunk's own target.
const ATTEMPTS: u64 = 6;
/// The number of forks and landing places that a split tries if it is only there by chance.
const CHANCE_ATTEMPTS: u64 = 3;
/// The trunk's turn at a fork is measured over this many spans on either side. A span is one of the [`LEADER_SPANS`]
/// equal parts of the trunk.
const TURN_SPANS: usize = 4;
/// Turns that differ by less than this many radians count as equal, so that rounding never moves a fork.
const TURN_TOLERANCE: f64 = 1e-3;
/// A split prefers the outside of the trunk's turn, with this weight for each radian. A random side has a weight of 1.
const OUTSIDE_WEIGHT: f64 = 4.0;
/// A split's *bow* is its sideways bulge away from the trunk. When the scene names a landing place, this share of that
/// place's offset from the target sets the size of the bow.
const NAMED_LANDING_BOW_SHARE: f64 = 0.3;
/// On a guided bolt, a split follows the trunk's route. It starts to do so this many spans after its fork, so that it
/// can part from the trunk.
const UNGUIDED_SPANS_AFTER_FORK: usize = 3;
/// A guided split leaves the trunk's route this many spans before the end, so that it can reach its own landing place.
const UNGUIDED_SPANS_BEFORE_END: usize = 6;
/// A guided split's `guide_strength`, from 0 for loose to 1 for tight, is lower than the trunk's by this much.
const GUIDE_LOOSENING: f32 = 0.2;

/// A channel that leaves the trunk and also lands.
pub struct SplitChannel {
    /// The index of the trunk's point that the split starts from.
    pub fork_index: usize,
    pub channel: Trunk,
    /// Where the split lands.
    pub contact: Contact,
}

/// The place where a split leaves the trunk.
struct SplitFork {
    /// The index of the trunk's point.
    index: usize,
    /// How the trunk turns there. The vector points to the inside of the turn.
    turn: DVec3,
}

/// What all the splits of one bolt share.
pub struct SplitPlanner<'a> {
    pub domain: &'a Domain,
    pub growth: &'a Growth,
    pub trunk: &'a Trunk,
    /// How solid objects, the guide and a cloud disturb the electric field that drives the bolt, if they do.
    pub potential: Option<&'a Potential>,
    /// The index of the trunk's point where the channel that grows from the source meets the one that rises from the
    /// target. It is the last point if none rises. Splits fork before it.
    pub junction_index: usize,
    /// The length of one growth step, in scene units.
    pub step_length: f64,
}

impl SplitPlanner<'_> {
    /// Shapes split number `index`. If its landing place cannot be reached, it tries again with other random choices.
    pub fn plan(&self, index: u32) -> Result<SplitChannel> {
        let ends = &self.domain.ends;
        let seed = self.domain.context.seed.of("split").at(index.into());
        let named_landing = ends.splits.get(index as usize);
        for attempt in 0..ATTEMPTS {
            let is_last_attempt = attempt + 1 == ATTEMPTS;
            let landing = if is_last_attempt { named_landing.or(Some(&ends.target)) } else { named_landing };
            match self.attempt(seed.at(attempt), landing) {
                Err(error) if error.is_about_end() => {}
                result => return result,
            }
        }
        let setting = if named_landing.is_some() { "growth.splits_on" } else { "growth.splits" };
        Err(Error::key(setting, "a second channel finds no way"))
    }

    /// Shapes the split that some flashes have by chance. It has a landing place of its own, or else there is none.
    pub fn plan_by_chance(&self) -> Result<Option<SplitChannel>> {
        let seed = self.domain.context.seed.of("split by chance");
        if seed.fraction() >= SPLIT_CHANCE * self.growth.variety.min(1.0) {
            return Ok(None);
        }
        for attempt in 0..CHANCE_ATTEMPTS {
            match self.attempt(seed.at(attempt), None) {
                Ok(split) if split.contact != self.domain.ends.target => return Ok(Some(split)),
                Err(error) if !error.is_about_end() => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Draws the place where a split leaves the trunk.
    ///
    /// It is the start of a span. The trunk has such a point at every resolution, so a quick bolt with a low `steps`
    /// setting splits in the same place as the final one.
    fn draw_fork(&self, random: &mut Random) -> SplitFork {
        let trunk = self.trunk;
        let points_per_span = trunk.last_index() / LEADER_SPANS;
        let span_start = |span: usize| (trunk.points[span * points_per_span] - trunk.points[0]).as_vec3();
        let mut draw = || {
            let unrounded = (random.between(MIN_SPLIT_FORK, MAX_SPLIT_FORK) * self.junction_index as f32) as usize;
            let span = unrounded / points_per_span;
            let turn = turn_at(span_start, LEADER_SPANS, span, TURN_SPANS).as_dvec3();
            SplitFork { index: span * points_per_span, turn }
        };
        let mut sharpest = draw();
        for _ in 1..SPLIT_FORK_CANDIDATES {
            let candidate = draw();
            if candidate.turn.length() > sharpest.turn.length() + TURN_TOLERANCE {
                sharpest = candidate;
            }
        }
        sharpest
    }

    /// Shapes a split from a random fork to `landing`, or to a random place beside the target if none is given.
    fn attempt(&self, seed: Seed, landing: Option<&Contact>) -> Result<SplitChannel> {
        let domain = self.domain;
        let mut random = seed.stream();
        let points_per_span = self.trunk.last_index() / LEADER_SPANS;
        let SplitFork { index: fork_index, turn } = self.draw_fork(&mut random);
        let start = self.trunk.points[fork_index];

        let target = domain.target();
        let random_side = random_sideways(target - start, &mut random);
        let outside_of_turn = -turn.reject_from(target - start);
        let side = (random_side + OUTSIDE_WEIGHT * outside_of_turn).normalize_or(random_side);
        let mut offset = side * start.distance(target) * f64::from(random.between(MIN_SPLIT_OFFSET, MAX_SPLIT_OFFSET));
        if let Some(landing) = landing
            && landing.position != target
        {
            offset = (landing.position - target) * NAMED_LANDING_BOW_SHARE;
        }
        let contact = landing.cloned().unwrap_or_else(|| self.landing_at(offset));

        let mut split_domain = domain.leg(Contact::at(start), contact.clone());
        split_domain.context.seed = seed;
        if domain.guide.points.is_empty() {
            // A loose guide through one point bows the split away from the trunk.
            let bow_point = start.lerp(contact.position, SPLIT_BOW_PLACE) + SPLIT_BOW_SIZE * offset;
            split_domain.guide.points = vec![domain.colliders.project(bow_point)];
            split_domain.guide.strength = 0.0;
        } else {
            let first_guided = fork_index + UNGUIDED_SPANS_AFTER_FORK * points_per_span;
            let guided_end = self.trunk.route.len() - UNGUIDED_SPANS_BEFORE_END * points_per_span;
            let shared_route = self.trunk.route.get(first_guided..guided_end).unwrap_or_default();
            split_domain.guide.points = shared_route.iter().step_by(points_per_span).copied().collect();
            split_domain.guide.strength = domain.guide.strength - GUIDE_LOOSENING;
        }

        let split_route = route(&split_domain)?;
        let channel = Trunk::new(&split_domain, &split_route, self.potential, self.growth, self.step_length)?;
        Ok(SplitChannel { fork_index, channel, contact })
    }

    /// A landing place on the struck surface at about `offset` from the target, or failing that the target itself.
    fn landing_at(&self, offset: DVec3) -> Contact {
        let domain = self.domain;
        let mut surface = domain.struck();
        // If a conductor has taken the trunk away from the ground, the splits still land on the ground.
        if surface.is_some_and(|struck| struck.conducts) {
            let ground = domain.colliders.obstacles.iter().find(|obstacle| obstacle.is_plane());
            surface = ground.or(surface);
        }
        let beside_target = surface.and_then(|surface| place_beside_target(domain, surface, offset));
        beside_target.unwrap_or_else(|| domain.ends.target.clone())
    }
}
