//! A [`Domain`] holds all that a generator needs to know of the scene to grow one bolt: its ends, its guide, the solids
//! round it and its seed. `clearance.rs` has the domain's queries against those solids.
//!
//! The *trunk* is the channel from the source to the target. A *split* leaves the trunk and also arrives, and a
//! *streamer* rises from the target's side and fails to connect.
//!
//! A *generator* is a method of growing a bolt, and a *channel* is any of the bolt's lines. The *gap* is the distance
//! between the bolt's ends, measured along its guide if it has one.

use std::sync::Arc;

use fulmen_geo::{Collider, Pose, Primitive, origin_near};
use glam::DVec3;

use super::colliders::Colliders;
use super::obstacles::Obstacle;
use crate::bolt::Contact;
use crate::error::{Cancel, Side};
use crate::random::Seed;
use crate::world::GROUND;

/// An end may lie below the floor by this share of the bolt's gap, which allows for rounding.
const FLOOR_TOLERANCE: f64 = 1e-6;
/// An end that is inside a solid by less than this share of the bolt's gap is taken to be meant for the solid's
/// surface.
const MAX_BURIED_DEPTH: f64 = 0.02;

/// Where one bolt may go. Everything is in world space.
#[derive(Clone)]
pub struct Domain {
    /// Where the bolt starts and ends.
    pub ends: Endpoints,
    /// The line that the trunk follows, if any.
    pub guide: Guide,
    /// The objects that the bolt can touch.
    pub colliders: Colliders,
    /// Whether the bolt ends on the target, spreads into the air, or traces given curves.
    pub goal: Goal,
    /// The places near which close-up detail is added: the camera, or the path that it moves along. It may be empty.
    pub focus: Vec<DVec3>,
    /// The height of the level ground that the bolt comes down to, if that ground is not among its obstacles.
    pub floor: Option<f64>,
    /// The bolt's rotation about the line between its ends, in radians.
    pub roll: f64,
    /// The world position that the finished bolt's points will be relative to.
    pub origin: DVec3,
    /// The bolt's seed, and the flag that cancels its growth.
    pub context: Context,
}

/// The ends of a bolt.
#[derive(Clone, Default)]
pub struct Endpoints {
    /// Where the bolt starts.
    pub source: Contact,
    /// Where the bolt ends. With [`Goal::Open`], this gives only the direction and the distance that it spreads to.
    pub target: Contact,
    /// The places that the scene names for the first streamers to stand on.
    pub streamers: Vec<Contact>,
    /// The places that the scene names for the first splits to land on.
    pub splits: Vec<Contact>,
}

impl Endpoints {
    /// The source or the target.
    pub(crate) fn at(&self, side: Side) -> &Contact {
        match side {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }

    /// The source or the target, to be changed.
    pub(crate) fn at_mut(&mut self, side: Side) -> &mut Contact {
        match side {
            Side::Source => &mut self.source,
            Side::Target => &mut self.target,
        }
    }
}

/// A line that an artist gives for the trunk to follow.
#[derive(Clone, Default)]
pub struct Guide {
    /// The line's points between the source and the target. The list is empty if there is no guide.
    pub points: Vec<DVec3>,
    /// How closely the trunk follows the line: from 0, where it wanders freely, to 1, where it lies on the line.
    pub strength: f32,
    /// The farthest that any channel may go from the line, after the line has been led round any solids.
    pub radius: Option<f64>,
}

/// What a bolt is to do.
#[derive(Clone)]
pub enum Goal {
    /// The bolt ends on the target.
    Target,
    /// The bolt spreads from the source, and ends in the air.
    Open,
    /// The bolt follows this object's curves. The domain's ends and guide come from the curve that becomes the trunk.
    Curves(Arc<Pose>),
}

/// What growth needs apart from geometry.
#[derive(Clone)]
pub struct Context {
    /// The seed that all the bolt's randomness comes from.
    pub seed: Seed,
    /// The flag with which another thread can stop the growth.
    pub cancel: Cancel,
}

impl From<Seed> for Context {
    /// A context whose growth nothing can cancel.
    fn from(seed: Seed) -> Self {
        Self { seed, cancel: Cancel::default() }
    }
}

impl Domain {
    /// The domain of a bolt from one point to another through empty space.
    pub fn between(from: DVec3, to: DVec3, context: impl Into<Context>) -> Self {
        Self {
            ends: Endpoints { source: Contact::at(from), target: Contact::at(to), ..Endpoints::default() },
            guide: Guide::default(),
            colliders: Colliders::default(),
            goal: Goal::Target,
            focus: Vec::new(),
            floor: None,
            roll: 0.0,
            origin: origin_near(from, from.distance(to)),
            context: context.into(),
        }
    }

    /// A copy of this domain between other ends, and without the guide's points. It serves for one part of a bolt.
    pub(crate) fn leg(&self, source: Contact, target: Contact) -> Self {
        let ends = Endpoints { source, target, ..Endpoints::default() };
        let guide = Guide { points: Vec::new(), ..self.guide };
        Self { ends, guide, ..self.clone() }
    }

    /// The height of the floor, unless an end has moved below it.
    pub(crate) fn floor_under_ends(&self) -> Option<f64> {
        let lowest_end = self.source().z.min(self.target().z);
        self.floor.filter(|floor| lowest_end >= floor - FLOOR_TOLERANCE * self.gap())
    }

    /// A copy of this domain with a solid plane in place of its floor.
    pub(crate) fn with_floor_as_obstacle(&self) -> Self {
        let mut domain = self.clone();
        if let Some(floor) = domain.floor.take() {
            let plane = Primitive::Plane { point: DVec3::Z * floor, normal: DVec3::Z };
            let pose = Arc::new(Pose { primitive: Some(plane), ..Pose::default() });
            domain.colliders.obstacles.push(Obstacle::new(GROUND, Arc::new(Collider::new(pose))));
        }
        domain
    }

    /// A copy of this domain as the trunk sees it: without the objects that are here only for a streamer or a split.
    pub(crate) fn without_bystanders(&self) -> Self {
        let mut domain = self.clone();
        if self.colliders.obstacles.iter().any(|obstacle| obstacle.is_bystander) {
            domain.colliders.obstacles.retain(|obstacle| !obstacle.is_bystander);
        }
        domain
    }

    /// The position at which the bolt starts.
    pub fn source(&self) -> DVec3 {
        self.ends.source.position
    }

    /// The position at which the bolt ends.
    pub fn target(&self) -> DVec3 {
        self.ends.target.position
    }

    /// The source, the guide's points and the target, in that order.
    pub fn waypoints(&self) -> Vec<DVec3> {
        [&[self.source()], &self.guide.points[..], &[self.target()]].concat()
    }

    /// The bolt's *gap*: the distance between its ends, measured along the guide if it has one.
    pub fn gap(&self) -> f64 {
        let mut length = 0.0;
        let mut previous = self.source();
        for &point in self.guide.points.iter().chain([&self.target()]) {
            length += previous.distance(point);
            previous = point;
        }
        length
    }

    /// The bolt's overall direction, as a unit vector from the source to the target.
    ///
    /// If the two are at the same place, as on a closed guide, it is the direction in which the guide sets out.
    pub(crate) fn axis(&self) -> DVec3 {
        let direction_to = |point: &DVec3| (point - self.source()).try_normalize();
        [self.target()].iter().chain(&self.guide.points).find_map(direction_to).unwrap_or(DVec3::NEG_Z)
    }

    /// The curves that the bolt traces, if they were drawn. The curves in a file of lightning that Fulmen baked do not
    /// count.
    pub(crate) fn drawing(&self) -> Option<&[Vec<DVec3>]> {
        match &self.goal {
            Goal::Curves(pose) if pose.baked.is_none() => Some(&pose.lines),
            _ => None,
        }
    }

    /// The obstacle that the target lies on, if there is one.
    pub(crate) fn struck(&self) -> Option<&Obstacle> {
        let name = self.ends.target.object.as_ref()?;
        self.colliders.obstacles.iter().find(|obstacle| obstacle.name == *name)
    }

    /// Rounds a position as the finished bolt will store it, in `f32` about its origin. A generator tests the rounded
    /// position against the solids, so that what is tested is exactly what is written.
    pub(crate) fn rounded(&self, position: DVec3) -> DVec3 {
        self.origin + (position - self.origin).as_vec3().as_dvec3()
    }

    /// Moves each end that lies just inside a solid onto the solid's surface.
    ///
    /// A point that an artist typed or animated is seldom exactly on the surface that it is meant for.
    pub(crate) fn unbury_ends(&mut self) {
        let max_depth = MAX_BURIED_DEPTH * self.gap();
        let source = self.source();
        let target = self.target();
        for solid in self.colliders.obstacles.iter().filter(|obstacle| !obstacle.is_region) {
            unbury(&mut self.ends.source, target, solid, max_depth);
            unbury(&mut self.ends.target, source, solid, max_depth);
        }
    }
}

/// Moves an `end` onto the surface of `solid` if it is less than `max_depth` inside it.
fn unbury(end: &mut Contact, other_end: DVec3, solid: &Obstacle, max_depth: f64) {
    let is_already_on_solid = end.normal.is_some() && end.object.as_ref() == Some(&solid.name);
    if is_already_on_solid {
        return;
    }
    let collider = &solid.collider;
    let is_near_surface = collider.distance(end.position, max_depth).abs() < max_depth;
    // If the solid encloses both ends, it is a room that the bolt is in, and neither end is buried.
    let is_buried = is_near_surface && collider.encloses(end.position) && !collider.encloses(other_end);
    if is_buried && let Some(nearest) = collider.nearest(end.position) {
        end.position = nearest.position;
    }
}
