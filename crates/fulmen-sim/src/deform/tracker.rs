//! Finds where a bolt's ends, guide and obstacles are on frames other than the one that it grew on.
//!
//! A bolt grows in a *domain*: its two ends, its guide and its obstacles, as they stand on its birth frame. The tracker
//! gives that domain on any other frame. The *gap* is the distance between the bolt's ends, or the length of its guide.
//!
//! A *guide* is a curve that the user gives for the bolt to follow. A *contact* is a place where the bolt starts or
//! ends. A *mark* is a curve, a locator or a particle of an object.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fulmen_geo::{Collider, Mark, line};
use glam::DVec3;

use super::follow::{ContactFollower, DatedContact, FollowedObject};
use super::slide::Slide;
use crate::bolt::Contact;
use crate::domain::{Domain, Goal, Region};
use crate::error::{Blame, Result, Side};
use crate::frames_read::unrecorded;
use crate::spec::{Curve, DischargeSpec, PointVelocities, WorldPlace};
use crate::store::{Store, frame_key};
use crate::timing::Clock;
use crate::world::World;

/// A moving guide is compared from frame to frame at this many evenly spaced points.
const GUIDE_SAMPLES: usize = 192;
/// Velocities are measured over this many frames to either side, as a 180 degree shutter sees them.
pub const HALF_SHUTTER: f64 = 0.25;
/// An end that trails behind its target is the mean of this many past places of that target.
const TRAIL_SAMPLES: u32 = 16;
/// A trailing end keeps its target's places on this many frames, so that it need not keep the poses of those frames.
const KEPT_PAST_TARGETS: usize = 128;
/// A trailing end has caught up this many of its time constants after its target has stopped.
const TRAIL_SETTLING: f64 = 4.0;
/// The segment from a target to its trailing end is tested for hits this far above the surface, as a share of the gap,
/// so that a segment along the surface does not hit it.
const TRAIL_LIFT: f64 = 1e-3;

const SIDES: [Side; 2] = [Side::Source, Side::Target];

/// How a bolt moves by itself, apart from the waves that run along it.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// The seconds by which the end lags behind its target.
    pub trail: f64,
    /// The integral of the speed at which the middle of the bolt floats up, in gaps. `None` if it never rises.
    pub rise: Option<Clock>,
    /// The integral of the speed at which the ends slide over their objects, in gaps. `None` if they never slide.
    pub slide: Option<Clock>,
    /// The frame from which the bolt rises and slides.
    pub start_frame: f64,
}

impl Drift {
    /// How high the middle has risen on a frame, in gaps. It levels off at one gap.
    pub fn lift(&self, frame: f64) -> f64 {
        self.rise.as_ref().map_or(0.0, |rise| libm::tanh(rise.between(self.start_frame, frame).max(0.0)))
    }

    fn is_endless(&self) -> bool {
        self.rise.is_some() || self.slide.is_some()
    }
}

/// A time at which a contact is wanted.
#[derive(Clone, Copy)]
enum TrackTime {
    /// A frame, which may have a fraction.
    Frame(f64),
    /// A `time` within the shutter of a whole `frame`. It is used for velocities, which leave out jumps and sliding.
    Shutter { frame: f64, time: f64 },
}

impl TrackTime {
    fn exact(self) -> f64 {
        match self {
            Self::Frame(time) | Self::Shutter { time, .. } => time,
        }
    }

    fn whole_frame(self) -> f64 {
        match self {
            Self::Frame(frame) | Self::Shutter { frame, .. } => frame.round(),
        }
    }
}

/// Ties a bolt to the scene's objects, so that it follows them.
pub struct Tracker {
    spec: DischargeSpec,
    /// The domain on the birth frame, with the ends that the bolt really has.
    birth_domain: Domain,
    birth_frame: f64,
    drift: Drift,
    follower: ContactFollower,
    moving_obstacles: OnceLock<Vec<usize>>,
    /// The places of the target on the latest whole frames, for an end that trails behind it.
    past_targets: Store<DVec3>,
    /// The source and the target of a bolt that slides, on each frame from the start of its drift that has been needed.
    slid_ends: Mutex<Vec<[Contact; 2]>>,
}

impl Tracker {
    pub fn new(spec: DischargeSpec, birth_domain: Domain, birth_frame: f64, drift: Drift) -> Self {
        Self {
            spec,
            birth_domain,
            birth_frame,
            drift,
            follower: ContactFollower::default(),
            moving_obstacles: OnceLock::new(),
            past_targets: Store::default().with_spares(KEPT_PAST_TARGETS),
            slid_ends: Mutex::default(),
        }
    }

    pub fn spec(&self) -> &DischargeSpec {
        &self.spec
    }

    /// The domain that the bolt grew in. After [`Tracker::release_birth_poses`], its moving meshes have no faces.
    pub fn birth_domain(&self) -> &Domain {
        &self.birth_domain
    }

    pub fn drift(&self) -> &Drift {
        &self.drift
    }

    /// The whole frames before and after which nothing moves the bolt.
    pub fn motion_span(&self, world: &World) -> [f64; 2] {
        let is_endless = self.drift.is_endless() || self.spec.objects().any(|name| world.is_endless(name));
        match world.span_of_bolt(&self.spec) {
            Some([first, last]) if !is_endless => {
                [first.floor(), (last + TRAIL_SETTLING * self.drift.trail * world.fps).ceil()]
            }
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }

    /// Whether anything ever moves the bolt.
    pub fn moves(&self, world: &World) -> bool {
        self.drift.is_endless() || self.has_moving_ends(world) || !self.moving_obstacles(world).is_empty()
    }

    /// Empties the moving meshes of the domain at birth. A bolt may outlive that frame by seconds, and many bolts that
    /// each kept a pose of a large character would fill the memory.
    pub fn release_birth_poses(&mut self, world: &World) {
        for index in self.moving_obstacles(world).to_vec() {
            let obstacle = &mut self.birth_domain.colliders.obstacles[index];
            if !obstacle.collider.pose().mesh.is_empty() {
                obstacle.collider = Arc::new(Collider::new(Arc::default()));
            }
        }
    }

    /// The indices of the obstacles that move.
    pub fn moving_obstacles(&self, world: &World) -> &[usize] {
        self.moving_obstacles.get_or_init(|| {
            let obstacles = &self.birth_domain.colliders.obstacles;
            (0..obstacles.len()).filter(|&index| obstacles[index].moves(world)).collect()
        })
    }

    fn has_moving_ends(&self, world: &World) -> bool {
        self.spec.locations().any(|end| world.moves(end)) || self.moving_guide(world).is_some()
    }

    /// Whether the bolt may be anywhere but where it grew, on this frame.
    pub fn has_moved(&self, world: &World, frame: f64) -> bool {
        let may_have_drifted = self.drift.trail > 0.0 || frame > self.drift.start_frame;
        self.moves(world) && (frame != self.birth_frame || may_have_drifted)
    }

    /// The name of the bolt's guide, if that is an object that moves.
    fn moving_guide(&self, world: &World) -> Option<&str> {
        self.spec.guide.as_ref().and_then(Curve::object).filter(|name| world.is_animated(name))
    }

    /// Where a contact that the bolt had at birth, on one of its sides, is on a frame.
    pub fn track(&self, world: &World, side: Side, contact: &Contact, frame: f64) -> Result<Contact> {
        self.track_at(world, side, contact, TrackTime::Frame(frame))
    }

    fn track_at(&self, world: &World, side: Side, contact: &Contact, time: TrackTime) -> Result<Contact> {
        let is_sliding_end = self.can_slide(side) && contact == self.birth_domain.ends.at(side);
        match &self.drift.slide {
            Some(slide) if is_sliding_end => {
                let frames_slid = (time.whole_frame() - self.drift.start_frame).max(0.0);
                let ends = self.ends_after_sliding(world, slide, frames_slid as usize)?;
                self.carry(world, side, &ends[side as usize], self.drift.start_frame + frames_slid, time)
            }
            _ => self.carry(world, side, contact, self.birth_frame, time),
        }
    }

    /// Whether an end is on an object. The far end of a bolt with no target goes with the source.
    fn can_slide(&self, side: Side) -> bool {
        let side = if matches!(self.birth_domain.goal, Goal::Open) { Side::Source } else { side };
        self.birth_domain.ends.at(side).object.is_some()
    }

    /// The last frame to which the ends' sliding has been worked out.
    pub fn last_slid_frame(&self) -> f64 {
        self.drift.start_frame + self.slid_ends.lock().unwrap_or_else(PoisonError::into_inner).len() as f64 - 1.0
    }

    /// Works out ahead of time where the ends slide, up to a whole frame.
    pub fn slide_until(&self, world: &World, frame: f64) -> Result<()> {
        if let Some(slide) = &self.drift.slide
            && SIDES.into_iter().any(|side| self.can_slide(side))
        {
            self.ends_after_sliding(world, slide, (frame - self.drift.start_frame).max(0.0) as usize)?;
        }
        Ok(())
    }

    /// The ends after sliding for so many frames, found one frame at a time. An arc that slides is often replaced by a
    /// new bolt, which keeps that number small.
    fn ends_after_sliding(&self, world: &World, slide: &Clock, frames: usize) -> Result<[Contact; 2]> {
        for name in self.spec.objects() {
            world.note_frames_used(name, [self.drift.start_frame, self.drift.start_frame + frames as f64]);
            world.note_frames_used(name, [self.birth_frame; 2]);
        }
        let mut history = self.slid_ends.lock().unwrap_or_else(PoisonError::into_inner);
        while history.len() <= frames {
            world.cancel.check()?;
            let frame = self.drift.start_frame + history.len() as f64;
            let ends = unrecorded(|| self.slide_one_frame(world, slide, history.last(), frame))?;
            history.push(ends);
        }
        Ok(history[frames].clone())
    }

    /// The ends on a frame: carried by their objects from where they were on the frame before, and then slid.
    fn slide_one_frame(
        &self,
        world: &World,
        slide: &Clock,
        ends_before: Option<&[Contact; 2]>,
        frame: f64,
    ) -> Result<[Contact; 2]> {
        let mut domain = self.obstacles_at(world, frame)?;
        let mut marked_objects = [None, None];
        for side in SIDES {
            let time = TrackTime::Frame(frame);
            let contact = match ends_before {
                Some(ends) if self.can_slide(side) => {
                    self.carry(world, side, &ends[side as usize], frame - 1.0, time)?
                }
                _ => self.carry(world, side, self.birth_domain.ends.at(side), self.birth_frame, time)?,
            };
            if let Some(name) = &contact.object
                && contact.mark.is_some()
            {
                marked_objects[side as usize] = Some(world.indexed(name, frame).blame(side)?);
            }
            *domain.ends.at_mut(side) = contact;
        }
        let curves: [Vec<Mark<'_>>; 2] = marked_objects.each_ref().map(|object| match object {
            Some(object) if object.pose().locators.is_empty() => object.pose().curve_marks().collect(),
            _ => Vec::new(),
        });
        let previous_frame = self.drift.start_frame.max(frame - 1.0);
        let slide = Slide {
            curves,
            travelled: slide.between(self.drift.start_frame, previous_frame),
            distance: slide.between(previous_frame, frame),
            climbs: self.drift.rise.as_ref().is_some_and(|rise| rise.between(previous_frame, frame) > 0.0),
        };
        slide.apply(&mut domain);
        Ok([domain.ends.source, domain.ends.target])
    }

    /// Where a contact that is known on `known_frame` has gone with whatever it is on.
    fn carry(
        &self,
        world: &World,
        side: Side,
        contact: &Contact,
        known_frame: f64,
        time: TrackTime,
    ) -> Result<Contact> {
        let is_on_primitive = contact.anchor.is_none() && contact.normal.is_some();
        if let Some(name) = &contact.object
            && !is_on_primitive
        {
            let object = FollowedObject { world, name, gap: self.birth_domain.gap() };
            let known = DatedContact { contact: contact.clone(), frame: known_frame };
            let followed = match time {
                TrackTime::Frame(frame) => self.follower.follow(object, &known, frame),
                TrackTime::Shutter { frame, time } => self.follower.follow_within_shutter(object, &known, frame, time),
            };
            return Ok(followed.blame(side)?.contact);
        }
        let end = self.spec.end(side);
        if end.is_none() && self.spec.guide.is_some() {
            let position = contact.position + self.guide_shift(world, time.exact())?(contact.position);
            return Ok(Contact { position, ..contact.clone() });
        }
        let is_on_other_object =
            contact.object.is_some() && contact.object.as_deref() != end.and_then(WorldPlace::object);
        let carrier = end.or(self.spec.end(Side::Source));
        if is_on_other_object || !carrier.is_some_and(|carrier| world.moves(carrier)) {
            return Ok(contact.clone());
        }
        let reference_now = self.reference_point(world, side, time)?;
        let reference_then = self.reference_point(world, side, TrackTime::Frame(known_frame))?;
        let mut position = reference_now + (contact.position - reference_then);
        if let Some(WorldPlace::Object(name)) = end
            && world.is_fog(name)
        {
            let fog = world.collider(name, time.whole_frame()).blame(side)?;
            position = Region(&fog).nearest_inside(position).unwrap_or(position);
        }
        Ok(Contact { position, ..contact.clone() })
    }

    /// The point that an end moves with, if it is not on a mesh or a mark.
    fn reference_point(&self, world: &World, side: Side, time: TrackTime) -> Result<DVec3> {
        match self.spec.end(side) {
            Some(WorldPlace::Point(point)) => Ok(point.at(time.exact())),
            // A primitive or a fog moves as a whole.
            Some(WorldPlace::Object(name)) => Ok(world.pose(name, time.exact()).blame(side)?.pivot.translation),
            // The far end of a bolt with no target goes where the source does.
            None => {
                Ok(self.carry(world, Side::Source, &self.birth_domain.ends.source, self.birth_frame, time)?.position)
            }
        }
    }

    /// The domain with its two ends where they are on a frame, and all else as at birth.
    pub fn ends_at(&self, world: &World, frame: f64) -> Result<Domain> {
        self.with_ends(self.birth_domain.clone(), world, frame)
    }

    fn with_ends(&self, mut domain: Domain, world: &World, frame: f64) -> Result<Domain> {
        for side in SIDES {
            *domain.ends.at_mut(side) = self.track(world, side, self.birth_domain.ends.at(side), frame)?;
        }
        Ok(domain)
    }

    /// The domain with its obstacles where they are on a frame, and all else as at birth.
    pub fn obstacles_at(&self, world: &World, frame: f64) -> Result<Domain> {
        let mut domain = self.birth_domain.clone();
        for &index in self.moving_obstacles(world) {
            let obstacle = &mut domain.colliders.obstacles[index];
            let collider = world.collider(&obstacle.name, frame).blame("avoid")?;
            obstacle.collider = if obstacle.collider.is_hollow() { collider.hollowed().into() } else { collider };
        }
        Ok(domain)
    }

    /// The domain with its ends and obstacles where they are on a frame.
    pub fn domain_at(&self, world: &World, frame: f64) -> Result<Domain> {
        let mut domain = self.with_ends(self.obstacles_at(world, frame)?, world, frame)?;
        for contact in domain.ends.streamers.iter_mut().chain(&mut domain.ends.splits) {
            *contact = self.track(world, Side::Target, contact, frame)?;
        }
        if self.drift.trail > 0.0 {
            domain.ends.target.position = self.trailing_end(world, &domain, frame)?;
        }
        // An anchor names a place on a triangle, and would tie an end to one side of that triangle. Without it, a sheet
        // that has turned round is reached from whichever side now faces the bolt.
        domain.ends.source.anchor = None;
        domain.ends.target.anchor = None;
        domain.unbury_ends();
        Ok(domain)
    }

    /// The velocities of the source and the target on a frame, in units a second, if they are wanted and either moves.
    pub fn velocities(&self, world: &World, frame: f64) -> Result<Option<[DVec3; 2]>> {
        if self.spec.velocities == PointVelocities::Absent || !self.has_moving_ends(world) {
            return Ok(None);
        }
        if self.spec.velocities == PointVelocities::Zero {
            return Ok(Some([DVec3::ZERO; 2]));
        }
        let ends_at = |time: f64| -> Result<[DVec3; 2]> {
            let end =
                |side| self.track_at(world, side, self.birth_domain.ends.at(side), TrackTime::Shutter { frame, time });
            let target = end(Side::Target)?;
            let target_end =
                if self.drift.trail > 0.0 { self.lagging_place(world, &target, time)? } else { target.position };
            Ok([end(Side::Source)?.position, target_end])
        };
        let before = ends_at(frame - HALF_SHUTTER)?;
        let after = ends_at(frame + HALF_SHUTTER)?;
        Ok(Some([0, 1].map(|side| (after[side] - before[side]) * world.fps / (2.0 * HALF_SHUTTER))))
    }

    /// The place of an end that trails behind its target, and stops at any part of that target which is in its way.
    fn trailing_end(&self, world: &World, domain: &Domain, frame: f64) -> Result<DVec3> {
        let wanted = self.lagging_place(world, &domain.ends.target, frame)?;
        let lift = domain.ends.target.normal.unwrap_or_default() * TRAIL_LIFT * domain.gap();
        let hit = domain.struck().and_then(|struck| struck.collider.first_hit(domain.target() + lift, wanted + lift));
        Ok(hit.map_or(wanted, |(_, hit)| hit.position))
    }

    /// The place of an end that closes exponentially on its `target`, which is given at the same `time`. It never sinks
    /// into the surface there.
    fn lagging_place(&self, world: &World, target: &Contact, time: f64) -> Result<DVec3> {
        // The lag is the exponential mean of the target's past places, sampled at quantiles so that all have equal
        // weight.
        let target_now = self.target_between_frames(world, time)?;
        let mut total_lag = DVec3::ZERO;
        for sample in 0..TRAIL_SAMPLES {
            let quantile = (f64::from(sample) + 0.5) / f64::from(TRAIL_SAMPLES);
            let seconds_ago = -self.drift.trail * libm::log(quantile);
            total_lag += self.target_between_frames(world, time - seconds_ago * world.fps)? - target_now;
        }
        let lag = total_lag / f64::from(TRAIL_SAMPLES);
        let normal = target.normal.unwrap_or_default();
        Ok(target.position + lag - normal * lag.dot(normal).min(0.0))
    }

    /// The place of the target at a time, on the straight line between its places on the whole frames to either side.
    ///
    /// A trailing end looks back at many times, and posing a large mesh at each of them would take far longer than the
    /// rest of the frame.
    fn target_between_frames(&self, world: &World, time: f64) -> Result<DVec3> {
        let target_on = |frame: f64| {
            let find = || Ok(self.track(world, Side::Target, &self.birth_domain.ends.target, frame)?.position);
            self.past_targets.get(frame_key(frame), find)
        };
        Ok(target_on(time.floor())?.lerp(*target_on(time.ceil())?, time - time.floor()))
    }

    /// A function that takes a place, and gives how far the guide's point that was nearest to it has moved since birth.
    pub fn guide_shift(&self, world: &World, frame: f64) -> Result<impl Fn(DVec3) -> DVec3 + use<>> {
        let [then, now] = self.guide_samples(world, frame)?.unwrap_or_default();
        Ok(move |place: DVec3| {
            let nearest = (0..then.len()).min_by(|&a, &b| then[a].distance(place).total_cmp(&then[b].distance(place)));
            nearest.map_or(DVec3::ZERO, |sample| now[sample] - then[sample])
        })
    }

    /// Evenly spaced points of a moving guide at birth, and the same points on a frame.
    fn guide_samples(&self, world: &World, frame: f64) -> Result<Option<[Vec<DVec3>; 2]>> {
        let Some(name) = self.moving_guide(world) else { return Ok(None) };
        let then = world.indexed(name, self.birth_frame).blame("guide")?;
        let longest =
            then.pose().curve_marks().max_by(|a, b| line::length(a.points).total_cmp(&line::length(b.points)));
        let Some(guide_then) = longest else { return Ok(None) };
        // The guide is followed as a contact at its middle is, since other curves of its object may come and go.
        let middle = Contact::marked(name, guide_then.id, line::point_at(guide_then.points, 0.5));
        let known = DatedContact { contact: middle, frame: self.birth_frame };
        let object = FollowedObject { world, name, gap: self.birth_domain.gap() };
        let followed = self.follower.follow(object, &known, frame).blame("guide")?;
        let now = world.indexed(name, followed.frame).blame("guide")?;
        let guide_now = followed.contact.mark.and_then(|id| now.pose().mark(id));
        Ok(guide_now.map(|guide_now| [guide_then, guide_now].map(|guide| line::resample(guide.points, GUIDE_SAMPLES))))
    }
}
