//! Places a bolt that has a source and a target: it picks the exact point of each end, and prepares the guide.
//!
//! The result is a *domain*, which says where one bolt may grow on one frame. The *gap* is the distance between the
//! ends, or the length of the guide. A *guide* is a line that the user gives for the trunk to follow. The *leader* is
//! the faint channel that feels its way to the target, and a *conductor* is an object that attracts it.
//!
//! A *streamer* is a channel that rises from an object and fails to connect, and a *split* leaves the trunk and lands
//! elsewhere. A *bystander* is an object that is named only for one of those.

use fulmen_geo::line;
use glam::{DVec2, DVec3};

use super::end::End;
use super::landing::land;
use super::scatter::{jittered, scatter};
use crate::bolt::Contact;
use crate::domain::{Domain, Obstacle, Region};
use crate::error::{Blame, Error, Result, Side, ensure};
use crate::generator::capture;
use crate::limits::{GAPS, MAX_GAPS_FROM_ORIGIN};
use crate::random::Seed;
use crate::route::route;
use crate::spec::{Curve, WorldPlace};
use crate::world::{GROUND, World};

/// A point of a guide counts as an end of the bolt if it is within this share of the gap from that end.
const SAME_POINT_DISTANCE: f64 = 1e-4;
/// A bystander's contact is picked as seen from a viewpoint this far above the object, as a share of the gap. The
/// viewpoint stands for the leader's tip at the time when the objects under it send up streamers.
const STRIKING_HEIGHT: f64 = 0.3;
/// The most that a bystander's viewpoint is moved sideways at random, as a share of its height.
const VIEWPOINT_SIDESTEP: f64 = 0.5;
/// How many rounds of alternating projection seek the nearest pair of points on two objects. It converges slowly
/// between rods.
const PROJECTION_ROUNDS: usize = 400;
/// An end is refused if it is inside a solid by more than this share of the gap. The margin allows for rounding.
const INSIDE_TOLERANCE: f64 = 1e-6;

/// The source is at the centre of a target that surrounds it if their middles are within this share of the distance to
/// the target's surface. Bolts that burn together there repel each other, so each takes a direction of its own.
const CENTRE_TOLERANCE: f64 = 0.05;
/// The plastic number, whose inverse powers are the steps of the R2 low-discrepancy sequence.
const PLASTIC_NUMBER: f64 = 1.324_717_957_244_746;

/// Places one bolt among the scene's objects, as they stand on one frame.
pub struct Placer<'a> {
    pub world: &'a World,
    pub frame: f64,
    /// The bolt's number, if its effect shows several bolts together. If an end is an object with many locators (lone
    /// points), each bolt takes the next one.
    pub member: Option<usize>,
    /// How widely ends spread over an object, from 0 for the likeliest point to 1 for any point that the other end
    /// sees.
    pub scatter: f64,
}

impl Placer<'_> {
    /// Gives a domain its ends and its guide.
    ///
    /// `given` holds the source and the target, and an end of the guide stands in for either that is missing. An end on
    /// an object is scattered over its surface. An end on the ground is where a bolt with no fixed target would come
    /// down.
    pub fn between(
        &self,
        mut domain: Domain,
        given: [Option<&WorldPlace>; 2],
        guide: Option<&Curve>,
    ) -> Result<Domain> {
        let mut guide_points = self.guide_points(guide)?;
        // Nothing in a viewport shows which way a curve was drawn, so a curve object may be followed in either
        // direction.
        let is_reversible = matches!(guide, Some(Curve::Object(_)));
        let [mut from, mut to] = self.ends(given, &guide_points, is_reversible)?;
        to.hollow_round(&from);
        from.hollow_round(&to);
        for surface in [&from, &to].into_iter().filter_map(End::surface) {
            add_end_as_obstacle(&mut domain, surface);
        }

        let takes_narrowest_gap = self.scatter == 0.0 && !from.is_plane() && !to.is_plane();
        let [rough_source, rough_target] = rough_ends(&from, &to, takes_narrowest_gap);
        domain.ends.source = Contact::at(rough_source);
        domain.ends.target = Contact::at(rough_target);
        if is_reversible && runs_backwards(&guide_points, rough_source, rough_target) {
            guide_points.reverse();
        }

        // The source is picked first, on the side of its object that faces the guide's first point, or else `aim`,
        // which is a point of the target.
        let aim = if from.is_plane() {
            to.middle()
        } else if !takes_narrowest_gap && from.surface().is_some() && to.surface().is_some() {
            let distance = from.middle().distance(rough_target);
            let is_at_centre = from.middle().distance(to.middle()) < CENTRE_TOLERANCE * distance;
            match self.member {
                Some(member) if is_at_centre => to.nearest(from.middle() + own_direction(member) * distance),
                _ => to.nearest(jittered(from.middle(), distance, domain.context.seed)),
            }
        } else {
            rough_target
        };
        domain.guide.points = guide_points;
        let source_faces = domain.guide.points.first().copied().unwrap_or(aim);
        domain.ends.source = pick_contact(&domain, Side::Source, &from, source_faces, self.scatter)?;
        let target_faces = domain.guide.points.last().copied().unwrap_or(domain.source());
        domain.ends.target = pick_contact(&domain, Side::Target, &to, target_faces, self.scatter)?;
        domain.unbury_ends();
        check_ends(&domain)?;

        let strikes_ground = to.is_plane() || domain.ends.target.object.as_deref() == Some(GROUND);
        let has_conductors = domain.colliders.conductors().next().is_some();
        if strikes_ground && has_conductors && domain.guide.points.is_empty() {
            let_conductors_compete(&mut domain)?;
        }
        domain.guide.points = inner_guide(&domain);
        Ok(domain)
    }

    /// Picks a contact on top of each named object, as the leader sees the object when it comes near.
    ///
    /// These *bystanders* are the objects that streamers rise from, or that splits of the trunk land on. They are added
    /// to the domain's obstacles. `setting` is the setting that lists them: it is blamed for errors, and is part of the
    /// seed.
    pub fn bystanders(&self, domain: &mut Domain, setting: &str, names: &[String]) -> Result<Vec<Contact>> {
        let height = STRIKING_HEIGHT * domain.gap();
        let mut contacts = Vec::new();
        for (index, name) in names.iter().enumerate() {
            // A group of locators that is named again gives its next locator.
            let earlier_uses = names[..index].iter().filter(|earlier| *earlier == name).count();
            let location = WorldPlace::Object(name.clone());
            let end = End::new(self.world, &location, self.frame, Some(earlier_uses)).blame(setting)?;
            let is_listed = domain.colliders.obstacles.iter().any(|obstacle| obstacle.name == *name);
            if !is_listed && let Some(surface) = end.surface() {
                domain.colliders.obstacles.push(Obstacle { is_bystander: true, ..surface.clone() });
            }

            // Each viewpoint is off to another side, so that several contacts on one forest or terrain spread out.
            let seed = domain.context.seed.of(setting).at(index as u64);
            let sideways = seed.stream().direction().as_dvec3().reject_from_normalized(domain.axis());
            let viewpoint = end.nearest(domain.target()) + (VIEWPOINT_SIDESTEP * sideways - domain.axis()) * height;
            let mut approach = domain.leg(Contact::at(viewpoint), Contact::at(end.nearest(viewpoint)));
            approach.context.seed = seed;
            let contact = pick_contact(&approach, Side::Target, &end, viewpoint, self.scatter)
                .map_err(|error| error.map_end(|_, cause| Error::key(setting, cause)))?;
            contacts.push(contact);
        }
        Ok(contacts)
    }

    /// The guide's points, in the order in which they were typed or drawn. The list is empty if there is no guide.
    fn guide_points(&self, guide: Option<&Curve>) -> Result<Vec<DVec3>> {
        let name = match guide {
            None => return Ok(Vec::new()),
            Some(Curve::Points(points)) => return Ok(points.clone()),
            Some(Curve::Object(name)) => name,
        };
        let pose = self.world.pose(name, self.frame).blame("guide")?;
        match line::longest(&pose.lines) {
            Some(points) if points.len() >= 2 => Ok(points.to_vec()),
            _ => {
                Err(Error::key("guide", format!("`{name}` has no curve. From Blender, export curves as .abc or .obj")))
            }
        }
    }

    /// The source and the target on this frame. An end of the guide stands in for either that is not given.
    fn ends(&self, given: [Option<&WorldPlace>; 2], guide: &[DVec3], is_reversible: bool) -> Result<[End; 2]> {
        let [given_from, given_to] = given;
        let from = self.posed_end(given_from, Side::Source)?;
        let to = self.posed_end(given_to, Side::Target)?;
        let mut guide_start = guide.first().copied().unwrap_or_default();
        let mut guide_end = guide.last().copied().unwrap_or_default();

        // A reversible guide must run away from a given source, and towards a given target.
        let how_much_nearer_to_guide_end = |end: Option<&End>| match end {
            Some(end) => end.nearest(guide_start).distance(guide_start) - end.nearest(guide_end).distance(guide_end),
            None => 0.0,
        };
        if is_reversible && how_much_nearer_to_guide_end(from.as_ref()) > how_much_nearer_to_guide_end(to.as_ref()) {
            std::mem::swap(&mut guide_start, &mut guide_end);
        }
        let from = from.unwrap_or(End::Point(Contact::at(guide_start)));
        let to = to.unwrap_or(End::Point(Contact::at(guide_end)));
        Ok([from, to])
    }

    /// An end on this frame, if the settings give one.
    fn posed_end(&self, location: Option<&WorldPlace>, side: Side) -> Result<Option<End>> {
        let Some(location) = location else { return Ok(None) };
        let end = End::new(self.world, location, self.frame, self.member).blame(side)?;
        Ok(Some(end))
    }
}

/// The unit vector for the bolt with this number. However many bolts there are, their directions cover a sphere evenly.
fn own_direction(member: usize) -> DVec3 {
    let steps = (member + 1) as f64;
    let height = 1.0 - 2.0 * (steps / PLASTIC_NUMBER).fract();
    let turns = (steps / (PLASTIC_NUMBER * PLASTIC_NUMBER)).fract();
    (DVec2::from_angle(std::f64::consts::TAU * turns) * (1.0 - height * height).sqrt()).extend(height)
}

/// Makes an obstacle of the object that an end lies on, unless it is the region that the bolt is held within.
fn add_end_as_obstacle(domain: &mut Domain, surface: &Obstacle) {
    match domain.colliders.obstacles.iter_mut().find(|obstacle| obstacle.name == surface.name) {
        Some(obstacle) if obstacle.is_region => {}
        // The object is listed already, but the end may have made it hollow.
        Some(obstacle) => obstacle.collider = surface.collider.clone(),
        None => domain.colliders.obstacles.push(surface.clone()),
    }
}

/// First guesses at the source and the target, which the picking of contacts then refines.
fn rough_ends(from: &End, to: &End, takes_narrowest_gap: bool) -> [DVec3; 2] {
    let mut source = from.nearest(to.middle());
    let mut target = to.nearest(from.middle());
    if takes_narrowest_gap {
        for _ in 0..PROJECTION_ROUNDS {
            source = from.nearest(target);
            target = to.nearest(source);
        }
    }
    [source, target]
}

/// Whether the way from the source along a guide to the target is shorter if the guide is reversed.
fn runs_backwards(guide: &[DVec3], source: DVec3, target: DVec3) -> bool {
    let &[guide_start, .., guide_end] = guide else { return false };
    let joins_forwards = guide_start.distance(source) + guide_end.distance(target);
    let joins_backwards = guide_end.distance(source) + guide_start.distance(target);
    joins_backwards < joins_forwards
}

/// Picks the point of an end that a channel from the position `other` goes to. `spread` is the `scatter` setting.
fn pick_contact(domain: &Domain, side: Side, end: &End, other: DVec3, spread: f64) -> Result<Contact> {
    match end {
        End::Point(contact) => Ok(contact.clone()),
        End::Marks(name, object) => {
            Ok(Contact::on_nearest_mark(name, object.pose().marks(), other).unwrap_or_default())
        }
        End::Fog(name, fog) => {
            let seed = domain.context.seed.of("fog").at(side as u64);
            match Region(fog).pick(other, spread, seed) {
                Some(position) => Ok(Contact::at(position)),
                None => Err(Error::key(side, format!("`{name}` is too thin to hold an end"))),
            }
        }
        End::Surface(plane) if plane.is_plane() => land(domain, side, plane, other),
        End::Surface(object) => {
            let purpose = if side == Side::Source { "from" } else { "to" };
            let contact = scatter(domain, object, other, spread, domain.context.seed.of(purpose));
            contact.ok_or_else(|| Error::key(side, format!("no point of `{}` can be reached", object.name)))
        }
    }
}

/// Moves the target from the ground to a conductor, if the conductor takes the strike as a lightning rod does.
fn let_conductors_compete(domain: &mut Domain) -> Result<()> {
    if let Some(contact) = capture(domain)? {
        // The contact may be buried in another solid, or in the clearance round one. Then the ground keeps the strike.
        let to_conductor = domain.leg(domain.ends.source.clone(), contact.clone());
        if route(&to_conductor).is_ok() {
            domain.ends.target = contact;
        }
    }
    check_ends(domain)
}

/// Refuses an end that is outside the object which the `within` setting names. An end on that object's surface passes.
pub fn check_within(domain: &Domain, side: Side) -> Result<()> {
    let Some(container) = domain.colliders.region() else { return Ok(()) };
    let name = &container.name;
    let region = Region(&container.collider);
    let end = domain.ends.at(side);
    if end.object.as_ref() == Some(name) || region.contains(end.position) {
        return Ok(());
    }
    // An endless object has no size, and cannot be sampled.
    let has_inside = region.size().is_none() || region.sample(&mut Seed(0).stream()).is_some();
    ensure(has_inside, "within", format!("`{name}` has no inside; give a fog, a closed mesh or a solid"))?;
    Err(Error::key(side, format!("is outside `{name}`, which `within` holds the bolt to")))
}

/// Refuses a gap that is past the limits, and an end that is inside a solid or outside the region that holds the bolt.
fn check_ends(domain: &Domain) -> Result<()> {
    let gap = domain.gap();
    ensure(gap != 0.0, Side::Target, "is the same point as the source")?;

    let from_origin = domain.source().abs().max_element();
    if !(GAPS.contains(&gap) && from_origin <= MAX_GAPS_FROM_ORIGIN * gap) {
        let cause = format!(
            "makes a gap of {gap:e} at {from_origin:e} from the origin; \
             a gap must be from {:e} to {:e}, and within {MAX_GAPS_FROM_ORIGIN:e} gaps of the origin",
            GAPS.start(),
            GAPS.end()
        );
        return Err(Error::key(Side::Target, cause));
    }

    for (side, position) in [(Side::Source, domain.source()), (Side::Target, domain.target())] {
        check_within(domain, side)?;
        for solid in domain.colliders.obstacles.iter() {
            if solid.collider.distance(position, gap) < -INSIDE_TOLERANCE * gap {
                return Err(Error::key(side, format!("is inside `{}`", solid.name)));
            }
        }
    }
    Ok(())
}

/// The guide without its first and last points where those only repeat the ends of the bolt.
///
/// If that leaves no point, the guide was a straight line. It then keeps its middle, so that it still counts as a
/// guide.
fn inner_guide(domain: &Domain) -> Vec<DVec3> {
    let guide = &domain.guide.points;
    let tolerance = SAME_POINT_DISTANCE * domain.gap();
    let repeats_of_source = guide.iter().take_while(|point| point.distance(domain.source()) <= tolerance).count();
    let rest = &guide[repeats_of_source..];
    let repeats_of_target = rest.iter().rev().take_while(|point| point.distance(domain.target()) <= tolerance).count();
    let inner = &rest[..rest.len() - repeats_of_target];
    if inner.is_empty() && !guide.is_empty() { vec![domain.source().midpoint(domain.target())] } else { inner.to_vec() }
}
