//! Shapes a bolt's trunk, which is its channel from source to target, or any other channel whose two ends are fixed.
//!
//! The channel starts out on its *route*, a smooth line between its ends that crosses no solid. Bends are then added by
//! midpoint displacement, the largest first. The large bends are copied from the *coarse leader*, a quick bolt that
//! grows through empty space and depends only on the seed, and the finest are random. Each level of bends only adds to
//! the levels before it, so a higher `steps` setting gives the same trunk with finer kinks.

use fulmen_geo::line;
use glam::{DQuat, DVec3};

use super::leader::{coarse_leader, pooled_leader};
use super::parameters::{
    FINE_BEND_SIZE, LEADER_SPANS, MAX_BEND_SIZE, SEGMENTS_PER_STEP, WANDER_SHARES, WRINKLE, WRINKLE_SPREAD,
};
use super::streamline::relax;
use crate::domain::Domain;
use crate::error::{Error, Result, Side};
use crate::generator::trunk::{BendSpan, TrunkFitter};
use crate::potential::Potential;
use crate::random::Seed;
use crate::settings::Growth;

/// The most segments that a route is cut into in order to get through a tight place.
const MAX_ROUTE_SEGMENTS: usize = 8192;
/// A route that has been cut into even segments keeps its shape if it keeps this share of its length.
const MIN_KEPT_LENGTH: f64 = 0.98;
/// With this many segments, a route counts as keeping its shape whatever length it has lost.
const AMPLE_ROUTE_SEGMENTS: usize = 512;
/// The route's direction at a point is that of a chord which reaches `1 / TANGENT_PARTS` of the route to either side.
const TANGENT_PARTS: usize = 32;
/// The sizes of a random bend along X, Y and Z, where Z runs along the route.
const FINE_BEND_SHAPE: DVec3 = DVec3::new(1.0, 1.0, 0.5);

/// A channel between two fixed ends, in world space.
pub struct Trunk {
    /// The channel's points, from exactly the source to exactly the target. The number of segments is a power of two.
    pub points: Vec<DVec3>,
    /// The route that the channel wanders about, with one point for each of the channel's.
    pub route: Vec<DVec3>,
    /// Rotations that take +Z along the route, at evenly spaced places on it.
    pub frames: Vec<DQuat>,
    /// The route's length.
    pub route_length: f64,
}

impl Trunk {
    /// Shapes a channel about `route`, with segments that are about `step_length` long in scene units.
    ///
    /// If a `potential` is given, the route is first bent by its field, unless the channel lies on a surface.
    pub fn new(
        domain: &Domain,
        route: &[DVec3],
        potential: Option<&Potential>,
        growth: &Growth,
        step_length: f64,
    ) -> Result<Self> {
        let mut route = resample_route(domain, route)?;
        if let Some(potential) = potential
            && domain.colliders.surface.is_none()
        {
            route = relax(&route, domain, potential);
        }
        let route_length = line::length(&route);
        let route_segments = route.len() - 1;
        let frames = line::frames(&route, route_segments / TANGENT_PARTS, line::facing(domain.axis(), domain.roll));

        let wanted_segments = route_segments.max((SEGMENTS_PER_STEP * route_length / step_length) as usize);
        let level_count = wanted_segments.next_power_of_two().ilog2();
        let bends = TrunkBends::new(domain, growth);
        let mut fitter = TrunkFitter::new(route, domain);
        for level in 0..level_count {
            domain.context.cancel.check()?;
            let span_count = 1 << level;
            // Each span needs a point in its middle.
            if 2 * span_count >= fitter.points.len() {
                fitter.subdivide();
            }
            let half_span = fitter.points.len() / (2 * span_count);
            for span in 0..span_count {
                let frame = frames[(2 * span + 1) * route_segments / (2 * span_count)];
                let bend = frame * fitter.limit(bends.shape(level, span) * route_length) * bends.gain(level);
                let first = 2 * span * half_span;
                fitter.bend(domain, BendSpan { first, peak: first + half_span, last: first + 2 * half_span }, bend);
            }
        }
        Ok(Self { points: fitter.points, route: fitter.route, frames, route_length })
    }

    /// The index of the channel's last point.
    pub fn last_index(&self) -> usize {
        self.points.len() - 1
    }

    /// The route's direction beside a point of the channel.
    pub fn heading(&self, index: usize) -> DVec3 {
        self.frames[index * (self.frames.len() - 1) / self.last_index()] * DVec3::Z
    }

    /// How far along the route a point of the channel lies, as a share of the route's length.
    pub fn progress(&self, index: usize) -> f64 {
        let ahead_of_route_point = (self.points[index] - self.route[index]).dot(self.heading(index));
        index as f64 / self.last_index() as f64 + ahead_of_route_point / self.route_length
    }
}

/// The bends of one channel. At level n the channel is cut into 2^n spans, and each span has one bend.
struct TrunkBends<'a> {
    /// The coarse leader, which goes 1 along +Z, cut into [`LEADER_SPANS`] segments.
    leader: Vec<DVec3>,
    seed: Seed,
    growth: &'a Growth,
}

impl<'a> TrunkBends<'a> {
    fn new(domain: &Domain, growth: &'a Growth) -> Self {
        let seed = domain.context.seed;
        let leader = if domain.colliders.surface.is_some() { pooled_leader(seed) } else { coarse_leader(seed) };
        Self { leader: line::resample(&leader, LEADER_SPANS), seed: seed.of("kinks"), growth }
    }

    /// The seed of one bend. Spans are numbered through all levels, as the nodes of a binary heap are.
    fn span_seed(&self, level: u32, span: usize) -> Seed {
        self.seed.at(((1 << level) + span) as u64)
    }

    /// The vector from the middle of a span's chord to the span's middle point, on a route of length 1 along +Z.
    fn shape(&self, level: u32, span: usize) -> DVec3 {
        let span_count: usize = 1 << level;
        let half_span = LEADER_SPANS / (2 * span_count);
        if half_span == 0 {
            // The span is finer than the leader's segments.
            let random_offset = self.span_seed(level, span).in_cube().as_dvec3();
            return random_offset * FINE_BEND_SHAPE * FINE_BEND_SIZE / span_count as f64;
        }
        let middle = (2 * span + 1) * half_span;
        let chord_middle = self.leader[middle - half_span].midpoint(self.leader[middle + half_span]);
        let bend = self.leader[middle] - chord_middle;
        let size_over_limit = bend.length() * span_count as f64 / MAX_BEND_SIZE;
        bend / (1.0 + size_over_limit * size_over_limit).sqrt()
    }

    /// The factor that scales a bend. It follows the `wander` setting for large bends and `wrinkle` for small ones.
    fn gain(&self, level: u32) -> f64 {
        let wander_share = WANDER_SHARES.get(level as usize).copied().unwrap_or(0.0);
        let is_from_leader = level < LEADER_SPANS.ilog2();
        let own_share = if is_from_leader { self.seed.at(0).between(-WRINKLE_SPREAD, WRINKLE_SPREAD) } else { 0.0 };
        let wrinkle = WRINKLE * (1.0 + own_share) * f64::from(self.growth.wrinkle);
        wander_share * f64::from(self.growth.wander) + (1.0 - wander_share) * wrinkle
    }
}

/// Cuts a route into the fewest even segments that keep its shape and cross no solid.
///
/// The number is a power of two, and does not depend on the `steps` setting.
fn resample_route(domain: &Domain, route: &[DVec3]) -> Result<Vec<DVec3>> {
    let mut segment_count = LEADER_SPANS;
    loop {
        let even_route = line::resample(route, segment_count);
        let keeps_shape =
            segment_count >= AMPLE_ROUTE_SEGMENTS || line::length(&even_route) > MIN_KEPT_LENGTH * line::length(route);
        if keeps_shape && even_route.windows(2).all(|segment| domain.is_clear(segment[0], segment[1])) {
            return Ok(even_route);
        }
        if segment_count == MAX_ROUTE_SEGMENTS {
            return Err(Error::key(Side::Target, "can only be reached through a gap too tight for the channel"));
        }
        segment_count *= 2;
    }
}
