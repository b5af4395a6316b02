//! Binds each point of a crawling arc to the triangle beneath it, as a surface deformer does. The arc then deforms with
//! the surface, and never slides over it.
//!
//! The *stand-off* is the height at which arcs lie above the surface. An arc's *span* is the length of the path over
//! the surface that it was grown along, and its *birth* is when it grew. A *pose* is the surface's geometry at one
//! time.

use std::sync::Arc;

use fulmen_geo::{Anchor, Collider, Correspondence, SurfacePoint};
use glam::{DVec3, Vec3};

use super::loops::{LoopMotion, Loops, STATIONS};
use crate::bolt::Bolt;
use crate::deform::Deformed;
use crate::domain::{Obstacle, Obstacles, SurfaceConstraint};
use crate::random::Seed;

/// A point that grew higher above the surface than this many stand-offs is drawn down to that height.
const MAX_HEIGHT: f64 = 2.5;
/// The longest straight jump by which an arc gets past a crease, as a share of its span.
const MAX_LEAP: f32 = 0.15;
/// A segment breaks once its length exceeds this many times its length at birth, plus half the jump that `MAX_LEAP`
/// allows.
const MAX_STRETCH: f32 = 2.0;

/// A bolt that lies on a surface.
pub struct BoundArc {
    /// The bolt, with its points as they lay at birth.
    pub bolt: Bolt,
    /// The surface under its far end at birth.
    pub end: SurfacePoint,
    /// For each point: the place on the mesh that was beneath it at birth. Empty on a primitive, which does not deform.
    anchors: Vec<Anchor>,
    birth_surface: Arc<Collider>,
    /// For each point: whether it was cut off at birth.
    cut: Vec<bool>,
    loops: Loops,
    stations: [Station; STATIONS + 1],
}

/// A point of the arc's trunk at which the direction away from the surface is tracked.
#[derive(Clone, Copy)]
struct Station {
    point: usize,
    /// The unit vector from the surface to the point, at birth.
    up: DVec3,
}

/// Whether a segment crosses no obstacle, and its ends keep each obstacle's clearance. An arc's segments are short.
fn is_clear(obstacles: &Obstacles, start: DVec3, end: DVec3) -> bool {
    let keeps_clearance = |point: DVec3| {
        obstacles.all_near(point, 0.0, |Obstacle { collider, clearance, .. }| {
            *clearance == 0.0 || collider.distance(point, *clearance) >= *clearance
        })
    };
    let crosses_nothing = !obstacles.any_crossed(start, end, |_obstacle| true);
    crosses_nothing && (!obstacles.have_clearance() || (keeps_clearance(start) && keeps_clearance(end)))
}

impl BoundArc {
    /// Lays a bolt on the surface. A branch stops at its first point over a place for which `allows` is false.
    ///
    /// `None` if a channel that joins the arc's two ends would have to stop.
    pub fn new(
        mut bolt: Bolt,
        obstacles: &Obstacles,
        surface: &SurfaceConstraint,
        end: SurfacePoint,
        seed: Seed,
        allows: impl Fn(SurfacePoint) -> bool,
    ) -> Option<Self> {
        let mut deformed = Deformed::hovering(bolt.points.clone());
        let mut feet = Vec::new();
        for point in 0..bolt.points.len() {
            // Not every generator keeps to a surface by itself.
            let foot = surface.collider.nearest(bolt.world(point))?;
            let height = (bolt.world(point) - foot.position).clamp_length_max(MAX_HEIGHT * surface.stand_off);
            deformed.points[point] = (foot.position + height - bolt.origin).as_vec3();
            deformed.cut[point] = !allows(foot);
            feet.push(foot);
        }
        let laid_points = deformed.points.clone();
        if !deformed.resolve_collisions(&bolt, MAX_LEAP * bolt.gap, |start, end| is_clear(obstacles, start, end)) {
            return None;
        }
        bolt.points = deformed.points;
        let anchor = |point: usize| {
            // Only a point that a collision has moved needs a new search for its foot.
            let has_moved = bolt.points[point] != laid_points[point];
            if has_moved { surface.collider.nearest(bolt.world(point))?.anchor } else { feet[point].anchor }
        };
        let anchors = (0..bolt.points.len()).map_while(anchor).collect();
        let loops = Loops::new(&bolt, seed);
        let stations = loops.stations(&bolt).map(|point| {
            let (_, up) = surface.project(bolt.world(point));
            Station { point, up }
        });
        Some(Self { bolt, end, anchors, birth_surface: surface.collider.clone(), cut: deformed.cut, loops, stations })
    }

    /// The way up from a pose of the surface, at each station.
    fn ups(&self, surface: &Arc<Collider>) -> [Vec3; STATIONS + 1] {
        let correspondence = Correspondence::new(self.birth_surface.clone(), surface.clone());
        self.stations.map(|Station { point, up }| {
            let carry = |height| correspondence.carry(*self.anchors.get(point)?, self.bolt.world(point) + up * height);
            match carry(f64::from(self.bolt.gap)).zip(carry(0.0)) {
                Some((high, low)) => (high - low).normalize_or_zero().as_vec3(),
                None => up.as_vec3(),
            }
        })
    }

    /// The arc's points on a pose of the surface, unless the shape under them is gone.
    fn posed_points(&self, surface: &Arc<Collider>) -> Option<Vec<Vec3>> {
        if self.anchors.is_empty() {
            return Some(self.bolt.points.clone());
        }
        let correspondence = Correspondence::new(self.birth_surface.clone(), surface.clone());
        let posed_point = |(point, &anchor)| {
            let position = correspondence.carry(anchor, self.bolt.world(point))?;
            Some((position - self.bolt.origin).as_vec3())
        };
        self.anchors.iter().enumerate().map(posed_point).collect()
    }

    /// The arc's points among the `obstacles` of a frame, of which the first is its own surface.
    ///
    /// `None` if the shape under the arc is gone.
    pub fn deform(&self, obstacles: &Obstacles, set_moves: bool, motion: &LoopMotion) -> Option<Deformed> {
        let surface = &obstacles[0].collider;
        let mut deformed =
            Deformed::hovering(if set_moves { self.posed_points(surface)? } else { self.bolt.points.clone() });
        deformed.cut.clone_from(&self.cut);
        if set_moves {
            // An arc that bridges two limbs of a character breaks as the limbs part.
            for point in self.bolt.branches.iter().flat_map(|branch| branch.span.clone().skip(1)) {
                let birth_length = self.bolt.points[point].distance(self.bolt.points[point - 1]);
                let length = deformed.points[point].distance(deformed.points[point - 1]);
                deformed.cut[point] |= length > MAX_STRETCH * birth_length + 0.5 * MAX_LEAP * self.bolt.gap;
            }
        }
        self.loops.apply(&self.bolt, &mut deformed.points, self.ups(surface), motion);
        // Where a limb has closed over the arc, it jumps the crease, or else ends there on this frame.
        deformed.resolve_collisions(&self.bolt, MAX_LEAP * self.bolt.gap, |start, end| is_clear(obstacles, start, end));
        Some(deformed)
    }

    /// For each point: the velocity of the surface beneath it, from two poses of that surface that are `seconds` apart.
    pub fn velocities(&self, poses: &[Arc<Collider>; 2], seconds: f64, deformed: &Deformed) -> Vec<Vec3> {
        let [before, after] = poses.clone().map(|pose| Correspondence::new(self.birth_surface.clone(), pose));
        let velocity = |&anchor| Some(((after.position(anchor)? - before.position(anchor)?) / seconds).as_vec3());
        let mut velocities = self.anchors.iter().map(velocity).collect::<Option<Vec<_>>>().unwrap_or_default();
        velocities.resize(deformed.points.len(), Vec3::ZERO);
        // The points of a branch that was cut are folded onto its last good point, and must move with that.
        for point in 1..velocities.len() {
            if deformed.points[point] == deformed.points[point - 1] {
                velocities[point] = velocities[point - 1];
            }
        }
        velocities
    }
}
