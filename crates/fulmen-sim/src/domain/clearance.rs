//! The queries that keep a bolt out of the solids in its domain: how far the nearest one is, and whether a straight
//! segment of channel is clear of them all.
//!
//! A *wall* is any obstacle except a surface that the bolt crawls on. A wall may have a *clearance*, which is a
//! distance that channels must keep from it. The bolt's own ends are exceptions: an end may lie on a wall, and near an
//! end the clearance shrinks so that a channel can reach it.
//!
//! A *channel* is any line of the bolt. The bolt's *domain* is its ends and the objects round it, on one frame.

use fulmen_geo::line;
use glam::DVec3;

use super::growth_domain::Domain;
use super::obstacles::Obstacle;

/// At an end of the bolt, this much of a channel may touch the surface that the end lies on. It is a share of the
/// distance between the ends, and is well above the rounding error of an `f32` point.
const TOUCH_LENGTH: f64 = 2e-5;
/// The length that may touch a surface at an end is never more than this share of a segment.
const MAX_TOUCH_SHARE: f64 = 0.4;
/// Near an end that lies within a wall's clearance, the clearance is reduced to
/// `END_CLEARANCE_SHARE * (the end's distance from the wall) + CLEARANCE_SLOPE * (distance from the end)`. So it opens
/// out from the end as a cone.
const CLEARANCE_SLOPE: f64 = 0.3;
/// At an end, the reduced clearance is this share of the end's distance from the wall. It is a little less than 1, so
/// that the end itself is free.
const END_CLEARANCE_SHARE: f64 = 0.9;
/// The test of a segment against a clearance stops halving it when it is shorter than this share of the clearance.
const MIN_TESTED_LENGTH: f64 = 0.02;

impl Domain {
    /// The distance from a position to the nearest wall, less that wall's clearance, or `limit` if that is smaller.
    pub(crate) fn distance(&self, position: DVec3, limit: f64) -> f64 {
        let mut least_distance = limit;
        self.colliders.obstacles.visit_near(position, limit, |_, obstacle| {
            if self.colliders.is_wall(obstacle) {
                least_distance = self.distance_to(obstacle, position, least_distance);
            }
            least_distance
        });
        least_distance
    }

    /// The unit vector from a position towards the nearest wall, or zero if there are no walls.
    pub(crate) fn towards_wall(&self, position: DVec3) -> DVec3 {
        let obstacles = &self.colliders.obstacles;
        let mut least_distance = f64::MAX;
        let mut nearest_wall: Option<usize> = None;
        obstacles.visit_near(position, least_distance, |index, obstacle| {
            if self.colliders.is_wall(obstacle) {
                let distance = self.distance_to(obstacle, position, f64::MAX);
                let wins_tie = distance == least_distance && nearest_wall.is_none_or(|nearest| index < nearest);
                if distance < least_distance || wins_tie {
                    least_distance = distance;
                    nearest_wall = Some(index);
                }
            }
            least_distance
        });
        match nearest_wall.and_then(|index| obstacles[index].collider.nearest(position)) {
            Some(nearest) => (nearest.position - position).normalize_or(-nearest.normal),
            None => DVec3::ZERO,
        }
    }

    /// Whether a channel may run straight from `start` to `end`. It may touch a surface only at the domain's own ends.
    pub fn is_clear(&self, start: DVec3, end: DVec3) -> bool {
        let touch_length = TOUCH_LENGTH * self.source().distance(self.target());
        let Some(tested_start) = self.step_off_end(start, end, touch_length) else {
            return false;
        };
        let Some(tested_end) = self.step_off_end(end, start, touch_length) else {
            return false;
        };

        let colliders = &self.colliders;
        let crosses_surface = || {
            colliders
                .surface
                .as_ref()
                .is_some_and(|surface| surface.collider.first_hit(tested_start, tested_end).is_some())
        };
        if colliders.obstacles.any_crossed(tested_start, tested_end, |obstacle| colliders.is_wall(obstacle))
            || crosses_surface()
        {
            return false;
        }
        let keeps_clearance = |obstacle: &Obstacle| {
            obstacle.clearance == 0.0
                || !colliders.is_wall(obstacle)
                || self.keeps_clearance(obstacle, tested_start, tested_end)
        };
        let middle = tested_start.midpoint(tested_end);
        !colliders.obstacles.have_clearance()
            || colliders.obstacles.all_near(middle, tested_start.distance(tested_end), keeps_clearance)
    }

    /// The place from which to test a segment that runs from `point` to `other`.
    ///
    /// That is `point` itself, unless it is on one of the bolt's ends. Then it is moved a little along the segment, off
    /// the surface that the end lies on. There is no such place if the segment would leave through the back of a mesh's
    /// face.
    #[inline]
    fn step_off_end(&self, point: DVec3, other: DVec3, touch_length: f64) -> Option<DVec3> {
        let mut ends = [&self.ends.source, &self.ends.target].into_iter();
        let Some(end) = ends.find(|end| end.position.distance_squared(point) <= touch_length * touch_length) else {
            return Some(point);
        };
        // The ends of a crawling bolt lie above its surface, so a segment may head down from them.
        let lies_on_mesh = end.anchor.is_some() && self.colliders.surface.is_none();
        let heads_behind_face = end.normal.is_some_and(|normal| normal.dot(other - point) < 0.0);
        if lies_on_mesh && heads_behind_face {
            return None;
        }
        Some(line::advance(point, other, touch_length.min(MAX_TOUCH_SHARE * point.distance(other))))
    }

    /// The distance from a position to one wall, less the wall's clearance there, or `limit` if that is smaller.
    fn distance_to(&self, wall: &Obstacle, position: DVec3, limit: f64) -> f64 {
        let mut clearance = wall.clearance;
        for end in [self.source(), self.target()] {
            let cone_width = CLEARANCE_SLOPE * end.distance(position);
            // Only a position near the end can be affected, so the query is skipped for any other.
            if cone_width < clearance {
                let end_to_wall = wall.collider.distance(end, wall.clearance);
                if end_to_wall < wall.clearance {
                    clearance = clearance.min(END_CLEARANCE_SHARE * end_to_wall.max(0.0) + cone_width);
                }
            }
        }
        let reach = limit + clearance;
        let distance = wall.collider.distance(position, reach);
        // A distant wall gives exactly `limit`, so that it makes no difference whether a search skips that wall.
        if distance < reach { limit.min(distance - clearance) } else { limit }
    }

    /// Whether all of a segment keeps a wall's clearance.
    ///
    /// It does if the empty ball round its middle covers it. Otherwise the segment is halved, and each half is tested
    /// in the same way, until the pieces are tiny.
    fn keeps_clearance(&self, wall: &Obstacle, start: DVec3, end: DVec3) -> bool {
        let length = start.distance(end);
        let middle = start.midpoint(end);
        let free_distance = self.distance_to(wall, middle, length);
        // The ball must be larger than half the segment, because the clearance itself may widen along the segment.
        if free_distance > 0.5 * (1.0 + CLEARANCE_SLOPE) * length {
            return true;
        }
        let middle_is_free = free_distance > 0.0;
        if !middle_is_free {
            return false;
        }
        let is_tiny = length < MIN_TESTED_LENGTH * wall.clearance;
        is_tiny || (self.keeps_clearance(wall, start, middle) && self.keeps_clearance(wall, middle, end))
    }
}
