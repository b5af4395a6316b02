//! Slides the ends of an arc over the surfaces or curves that they touch.
//!
//! A *contact* is the place where an end touches an object. A sliding contact wanders, climbs with the hot air, stays
//! on the side that faces the other end, and is drawn towards a nearby *conductor*, which is an object that attracts
//! lightning. It moves in strides. Each stride steps off the surface and then takes the nearest point of it, so any
//! surface or curve will do.
//!
//! Lengths are shares of the gap, which is the distance between the arc's ends. A weight is the length of one pull on
//! the contact's direction, where the climb has a weight of 1. The numbers were set by eye.

use fulmen_geo::{Collider, Mark};
use glam::{DQuat, DVec3};

use crate::bolt::Contact;
use crate::domain::{Domain, Goal, Obstacle};
use crate::error::Side;

/// The longest stride.
const MAX_STRIDE: f64 = 0.05;
/// The most strides in a frame.
const MAX_STRIDES: f64 = 24.0;
/// The weight of the wandering of a contact that also climbs.
const WANDER_WEIGHT: f64 = 0.6;
/// How many times the wandering changes direction while the contact travels one gap.
const WANDER_TURNS: f64 = 1.5;
/// The weight of the pull towards the other end, on an object that is at least as large as the gap.
const LEAN_ON_LARGE: f64 = 0.4;
/// The weight of the pull towards the other end, on a tiny object.
const LEAN_ON_SMALL: f64 = 1.5;
/// A contact has turned away once the cosine between its normal and the way to the other end is under this.
const FACING_COSINE: f64 = 0.85;
/// The pull towards the other end gains this weight, times how far that cosine is under `FACING_COSINE`.
const TURNED_AWAY_WEIGHT: f64 = 6.0;
/// A conductor draws contacts once it is this near to their surface.
const GATHER_RANGE: f64 = 0.15;
/// A conductor that touches the surface draws contacts this many times as fast as they slide.
const GATHER_SPEED: f64 = 10.0;
/// A conductor that touches the surface slows a contact's own wandering and climbing by this share.
const GATHER_DAMPING: f64 = 0.7;
/// The radius of the patch that contacts gather on.
const PATCH_RADIUS: f64 = 0.13;
/// The rounds of alternating projection that find where the surface and a conductor are nearest to each other.
const PROJECTION_ROUNDS: usize = 2;
/// A stride is tested against other solids at this share of its length above the surface.
const STRIDE_TEST_HEIGHT: f64 = 0.1;
/// A point is moved off a surface by this share of the way to another, so that it is clearly on one side.
const NUDGE: f64 = 0.01;

/// One frame's travel of an arc's ends.
pub struct Slide<'a> {
    /// For the source and for the target: the curves that it slides along, if it is on curves.
    pub curves: [Vec<Mark<'a>>; 2],
    /// The distance that the ends travelled before this frame, in gaps.
    pub travelled: f64,
    /// The distance to travel on this frame, in gaps.
    pub distance: f64,
    /// Whether hot air draws the contacts upwards.
    pub climbs: bool,
}

/// The place that a conductor draws a contact to.
#[derive(Clone, Copy)]
struct GatheringSpot {
    position: DVec3,
    /// How close the conductor is to the surface: 0 at `GATHER_RANGE`, and 1 where they touch.
    closeness: f64,
}

/// One stride of one contact.
struct Stride {
    side: Side,
    spot: Option<GatheringSpot>,
    /// The distance that the contact travelled before this stride, in gaps.
    travelled: f64,
    /// In scene units.
    length: f64,
}

impl Slide<'_> {
    /// Slides both ends in a `domain`, which holds the arc's ends and obstacles on this frame.
    pub fn apply(&self, domain: &mut Domain) {
        let spots = [Side::Source, Side::Target].map(|side| gathering_spot(domain, side));
        let top_speed = spots.iter().flatten().map(|spot| GATHER_SPEED * spot.closeness).fold(1.0, f64::max);
        let stride_count = (self.distance * top_speed / MAX_STRIDE).ceil().min(MAX_STRIDES);
        for stride_number in 0..stride_count as u32 {
            let travelled = self.travelled + self.distance * f64::from(stride_number) / stride_count;
            for side in [Side::Target, Side::Source] {
                let length = domain.gap() * self.distance / stride_count;
                let stride = Stride { side, spot: spots[side as usize], travelled, length };
                if let Some(contact) = self.take_stride(domain, &stride) {
                    move_end(domain, side, contact);
                }
            }
        }
    }

    /// The contact after a stride. `None` if it cannot move.
    fn take_stride(&self, domain: &Domain, stride: &Stride) -> Option<Contact> {
        let here = domain.ends.at(stride.side);
        let name = here.object.as_ref()?;
        let mut step = self.direction(domain, stride) * stride.length;
        if let Some(spot) = stride.spot {
            let towards_spot = along_surface(here, spot.position - here.position).normalize_or_zero();
            let pull = towards_spot * GATHER_SPEED * spot.closeness * stride.length;
            let own_step = step * (1.0 - GATHER_DAMPING * spot.closeness);
            step = own_step + pull.clamp_length_max(spot.position.distance(here.position));
        }

        let lift = step.length();
        let probe = here.position + step + here.normal.unwrap_or_default() * lift;
        let there = match surface_under(domain, stride.side) {
            Some(surface) => surface.contact(probe)?,
            None => Contact::on_nearest_mark(name, self.curves[stride.side as usize].iter().copied(), probe)?,
        };
        // The contact stops at any other solid that stands on its surface.
        let above =
            |contact: &Contact| contact.position + contact.normal.unwrap_or_default() * STRIDE_TEST_HEIGHT * lift;
        let is_blocked =
            domain.colliders.obstacles.any_crossed(above(here), above(&there), |solid| solid.name != *name);
        if is_blocked { None } else { Some(there) }
    }

    /// The way that a contact goes by itself. Its length scales the stride.
    fn direction(&self, domain: &Domain, stride: &Stride) -> DVec3 {
        let here = domain.ends.at(stride.side);
        let seed = domain.context.seed.of("slide").at(stride.side as u64);
        let noise_position = seed.fraction() + (WANDER_TURNS * stride.travelled) as f32;
        let noise = [0, 1, 2].map(|axis| f64::from(seed.at(axis).noise(noise_position)) - 0.5);
        let wander = DVec3::from(noise).normalize_or_zero();
        let wish = if self.climbs { DVec3::Z + WANDER_WEIGHT * wander } else { wander };
        let free_direction = along_surface(here, wish).normalize_or_zero();
        if matches!(domain.goal, Goal::Open) {
            return free_direction;
        }

        // On a small electrode, the contact hardly wanders, and only turns to follow the other end.
        let bounds = surface_under(domain, stride.side).and_then(|surface| surface.collider.bounds());
        let size = bounds.map_or(1.0, |[low, high]| ((high - low).max_element() / domain.gap()).min(1.0));
        let to_other_end = (domain.source() + domain.target() - 2.0 * here.position).normalize_or_zero();
        let turned_away = here.normal.map_or(0.0, |normal| (FACING_COSINE - normal.dot(to_other_end)).max(0.0));
        let lean = LEAN_ON_SMALL + (LEAN_ON_LARGE - LEAN_ON_SMALL) * size + TURNED_AWAY_WEIGHT * turned_away;
        free_direction * size * size + along_surface(here, to_other_end) * lean
    }
}

/// Moves the ends of a new arc to where a nearby conductor draws contacts, with a chance that rises as the conductor
/// nears the surface.
pub fn start_gathered(domain: &mut Domain) {
    let chance = f64::from(domain.context.seed.of("gathered").fraction());
    for (side, other_side) in [(Side::Source, Side::Target), (Side::Target, Side::Source)] {
        let Some(spot) = gathering_spot(domain, side).filter(|spot| chance < spot.closeness) else { continue };
        // Looking from the other end's side puts the contact on the right side of a sheet.
        let beside_spot = spot.position.lerp(domain.ends.at(other_side).position, NUDGE);
        for moved_side in [side, other_side] {
            if let Some(contact) = surface_under(domain, moved_side).and_then(|surface| surface.contact(beside_spot)) {
                move_end(domain, moved_side, contact);
            }
        }
    }
}

/// The part of a vector that lies along the surface at a contact.
fn along_surface(contact: &Contact, vector: DVec3) -> DVec3 {
    let normal = contact.normal.unwrap_or_default();
    vector - normal * vector.dot(normal)
}

/// The solid that an end lies on, if it lies on a surface.
fn surface_under(domain: &Domain, side: Side) -> Option<&Obstacle> {
    let end = domain.ends.at(side);
    end.normal?;
    domain.colliders.obstacles.iter().find(|solid| end.object.as_ref() == Some(&solid.name))
}

/// Moves an end to a new contact. An arc with no target keeps its angle to the surface that its source is on.
fn move_end(domain: &mut Domain, side: Side, contact: Contact) {
    if side == Side::Source && matches!(domain.goal, Goal::Open) {
        let turn = match domain.ends.source.normal.zip(contact.normal) {
            Some((old_normal, new_normal)) => DQuat::from_rotation_arc(old_normal, new_normal),
            None => DQuat::IDENTITY,
        };
        domain.ends.target.position = contact.position + turn * (domain.target() - domain.source());
    }
    *domain.ends.at_mut(side) = contact;
}

/// Where the nearest conductor draws one end to, if any conductor is in range.
fn gathering_spot(domain: &Domain, side: Side) -> Option<GatheringSpot> {
    let surface = &*surface_under(domain, side)?.collider;
    let gap = domain.gap();
    let is_end = |name| [&domain.ends.source, &domain.ends.target].iter().any(|end| end.object.as_ref() == Some(name));
    let conductors = domain.colliders.conductors().filter(|conductor| !is_end(&conductor.name));
    let pairs = conductors.filter_map(|conductor| nearest_pair(surface, &conductor.collider));
    let [on_surface, on_conductor] = pairs.min_by(|a, b| a[0].distance(a[1]).total_cmp(&b[0].distance(b[1])))?;
    let closeness = 1.0 - on_surface.distance(on_conductor) / (GATHER_RANGE * gap);
    let offset_in_patch = domain.context.seed.of("patch").in_cube().as_dvec3() * PATCH_RADIUS * gap;
    let mut position = surface.nearest(on_surface + offset_in_patch)?.position;
    // A conductor is nearest to the outer wall of a thick glass globe, but the arcs end on its inner wall.
    let other_end = if side == Side::Source { domain.target() } else { domain.source() };
    if surface.pose().primitive.is_none()
        && let Some((_, inner_wall)) = surface.first_hit(other_end.lerp(position, NUDGE), position)
    {
        position = inner_wall.position;
    }
    (closeness > 0.0).then_some(GatheringSpot { position, closeness })
}

/// The point of a surface and the point of a conductor that are nearest to each other, by alternating projection.
fn nearest_pair(surface: &Collider, conductor: &Collider) -> Option<[DVec3; 2]> {
    let mut on_conductor = conductor.middle()?;
    let mut on_surface = on_conductor;
    for _ in 0..PROJECTION_ROUNDS {
        on_surface = surface.nearest(on_conductor)?.position;
        on_conductor = conductor.nearest(on_surface)?.position;
    }
    Some([on_surface, on_conductor])
}
