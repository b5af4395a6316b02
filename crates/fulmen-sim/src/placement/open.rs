//! Places a bolt that has a source but no target, and so ends in the air.
//!
//! Such a bolt has a *reach*, which is how far it goes, and may have a direction. Its *domain*, which says where it may
//! grow, still gets a target, but that only records the direction and the reach. A *fog* is a volume of densities.

use fulmen_geo::Primitive;
use glam::DVec3;

use super::between::{Placer, check_within};
use super::end::middle_or_pivot;
use crate::bolt::Contact;
use crate::domain::{Context, Domain, Goal, Region};
use crate::error::{Blame, Error, Result, Side};
use crate::random::Seed;
use crate::spec::WorldPlace;

/// How many points of the source's object are tried, in case other solids bury some of them.
const SOURCE_ATTEMPTS: u64 = 16;
/// A source on a surface is tested for burial at this distance off that surface, as a share of the reach.
const PROBE_HEIGHT: f64 = 1e-3;
/// A source is buried if it is this deep inside a solid, as a share of the reach. The margin allows for rounding.
const INSIDE_TOLERANCE: f64 = 1e-6;

/// Gives an `unplaced` domain its source, and a target that is `reach` away from it.
///
/// On an object, the source is scattered over the side that faces `direction`. With no direction, the source may be on
/// any side, and the bolt leaves along the surface's normal. A bolt from a point with no direction heads into the
/// object that its `within` setting names, or else up.
pub fn place(
    placer: &Placer,
    unplaced: Domain,
    from: &WorldPlace,
    mut direction: Option<DVec3>,
    reach: f64,
) -> Result<Domain> {
    let seed = unplaced.context.seed;
    let from = match point_in_fog(placer, from, seed)? {
        Some(position) => WorldPlace::fixed(position),
        None => from.clone(),
    };
    if direction.is_none()
        && let WorldPlace::Point(point) = &from
        && let Some(region) = unplaced.colliders.region()
    {
        direction = Region(&region.collider).heading(point.at(placer.frame), reach, seed.of("heading"));
    }

    let extent = SourceExtent::new(placer, &from)?;
    for attempt in 0..SOURCE_ATTEMPTS {
        // To pick the source, a trial bolt is placed through empty space, from the object to a point well clear of it.
        let attempt_seed = seed.of("source").at(attempt);
        let heading = direction.unwrap_or_else(|| attempt_seed.stream().direction().as_dvec3());
        let far_point = WorldPlace::fixed(extent.point_beyond(heading, reach));
        let context = Context { seed: attempt_seed, ..unplaced.context.clone() };
        let empty_space = Domain::between(DVec3::ZERO, DVec3::ZERO, context);
        let trial = placer.between(empty_space, [Some(&from), Some(&far_point)], None)?;

        let position = trial.ends.source.position;
        let normal = trial.ends.source.normal;
        let target = Contact::at(position + direction.or(normal).unwrap_or(DVec3::Z) * reach);
        let mut domain = Domain { goal: Goal::Open, ..unplaced.leg(trial.ends.source, target) };
        check_within(&domain, Side::Source)?;

        let probe = position + normal.unwrap_or_default() * PROBE_HEIGHT * reach;
        let is_in_the_open = domain.distance(probe, reach) > -INSIDE_TOLERANCE * reach;
        if is_in_the_open {
            // The source's own object, which the trial has made an obstacle, is an obstacle to the bolt too.
            for obstacle in trial.colliders.obstacles.iter().cloned() {
                if !has_insulator(&unplaced, &obstacle.name) {
                    domain.colliders.obstacles.push(obstacle);
                }
            }
            return Ok(domain);
        }
    }
    Err(Error::key(Side::Source, "is inside a solid"))
}

/// A random point inside the source, if the source is a fog that is not empty.
fn point_in_fog(placer: &Placer, from: &WorldPlace, seed: Seed) -> Result<Option<DVec3>> {
    let Some(name) = from.object() else { return Ok(None) };
    let object = placer.world.end(name, placer.frame).blame(Side::Source)?;
    if object.pose().fog.is_none() {
        return Ok(None);
    }
    Ok(Region(&object).sample(&mut seed.of("fog").stream()))
}

/// Whether a domain already lists the named object as an obstacle that does not attract the bolt.
fn has_insulator(domain: &Domain, name: &str) -> bool {
    domain.colliders.obstacles.iter().any(|obstacle| obstacle.name == name && !obstacle.conducts)
}

/// The space that a source's point or object takes up.
struct SourceExtent {
    middle: DVec3,
    /// The diagonal of the object's bounds, in scene units. It is 0 if there is no finite surface.
    size: f64,
    /// The direction that the object faces, if it is an endless plane.
    plane_normal: Option<DVec3>,
}

impl SourceExtent {
    fn new(placer: &Placer, from: &WorldPlace) -> Result<Self> {
        let name = match from {
            WorldPlace::Point(point) => {
                return Ok(Self { middle: point.at(placer.frame), size: 0.0, plane_normal: None });
            }
            WorldPlace::Object(name) => name,
        };
        let collider = placer.world.end(name, placer.frame).blame(Side::Source)?;
        let size = collider.bounds().map_or(0.0, |[low, high]| low.distance(high));
        let plane_normal = match collider.pose().primitive {
            Some(Primitive::Plane { normal, .. }) => Some(normal),
            _ => None,
        };
        Ok(Self { middle: middle_or_pivot(&collider), size, plane_normal })
    }

    /// A point that is at least `reach` beyond the source along `heading`. A heading that goes into a plane's solid
    /// side is replaced by the plane's normal.
    fn point_beyond(&self, heading: DVec3, reach: f64) -> DVec3 {
        let heading = match self.plane_normal {
            Some(normal) if heading.dot(normal) <= 0.0 => normal,
            _ => heading,
        };
        self.middle + heading * (reach + self.size)
    }
}
