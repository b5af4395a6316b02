//! Follows a contact on a moving object, from the frame that it was made on to any other.
//!
//! A contact is a place where a bolt touches an object. It keeps its place on its own shape, curve, locator or
//! particle, whatever becomes of the object's other parts. When its own part vanishes, it is handed over to the nearest
//! part that is left, and follows that. If nothing of the object is left, it stays where it last was.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use fulmen_geo::{Correspondence, Mark, PoseError, line};
use glam::DVec3;

use super::marks::{MarkFinder, MarkKind};
use crate::bolt::Contact;
use crate::world::World;

/// A contact that is handed over looks for the nearest surface from this far above its old one, as a share of the
/// distance between the bolt's ends. That keeps it on the same side of a thin sheet.
const HANDOVER_LIFT: f64 = 0.01;

/// A contact, with the frame on which its position holds.
#[derive(Clone)]
pub struct DatedContact {
    pub contact: Contact,
    pub frame: f64,
}

/// What becomes of a contact when its part vanishes.
#[derive(Clone)]
struct Handover {
    /// The contact on the last frame that has its part.
    last_seen: DatedContact,
    /// The contact that takes over on the next frame. `None` if the object has nothing left on that frame.
    successor: Option<DatedContact>,
}

/// What is known so far of when a contact's part vanishes. The frames that are probed lie 1, 2, 4 and so on frames from
/// the contact's own.
#[derive(Clone)]
struct VanishingSearch {
    /// How many frames away the next probe is. If there is a `handover`, that probe has found the part gone.
    probe_distance: f64,
    handover: Option<Handover>,
}

/// Names a search by the bits of its contact's position and frame, and by whether it runs forwards in time.
type SearchKey = ([u64; 4], bool);

/// Follows the contacts of one bolt. What it remembers only saves time: an answer depends on the question alone.
#[derive(Default)]
pub struct ContactFollower {
    marks: MarkFinder,
    searches: Mutex<HashMap<SearchKey, VanishingSearch>>,
}

/// The object that a contact is on. `gap` is the distance between the ends of the contact's bolt.
#[derive(Clone, Copy)]
pub struct FollowedObject<'a> {
    pub world: &'a World,
    pub name: &'a str,
    pub gap: f64,
}

impl ContactFollower {
    /// Where a contact is on a frame. If the whole object is absent then, the result is the contact on the last frame
    /// on which the object was there.
    pub fn follow(&self, object: FollowedObject, start: &DatedContact, frame: f64) -> Result<DatedContact, PoseError> {
        if let Some(found) = self.find(object, start, frame)? {
            return Ok(found);
        }
        object.world.note_frames_used(object.name, [start.frame, frame]);
        let mut current = start.clone();
        loop {
            let handover = match self.probe_for_handover(object, &current, frame)? {
                Some(handover) => handover,
                None => match self.find(object, &current, frame)? {
                    Some(found) => return Ok(found),
                    None => self.handover_between(object, &current, current.frame, frame)?,
                },
            };
            current = match handover.successor {
                Some(successor) => successor,
                None if object.world.is_absent(object.name, frame) => return Ok(handover.last_seen),
                None => {
                    let is_absent = |frame| Ok(object.world.is_absent(object.name, frame));
                    let [_, reappearance] = boundary::<PoseError>(handover.last_seen.frame, frame, is_absent)?;
                    let successor = nearest_contact(object, &handover.last_seen, reappearance)?;
                    let Some(successor) = successor else { return Ok(handover.last_seen) };
                    successor
                }
            };
        }
    }

    /// Where a contact is at a `time` within the shutter of a whole `frame`.
    ///
    /// It keeps to the part that it has on that frame, so that a handover does not count as motion.
    pub fn follow_within_shutter(
        &self,
        object: FollowedObject,
        start: &DatedContact,
        frame: f64,
        time: f64,
    ) -> Result<DatedContact, PoseError> {
        let on_frame = match self.find(object, start, frame)? {
            Some(on_frame) => return Ok(self.find(object, start, time)?.unwrap_or(on_frame)),
            None => self.follow(object, start, frame)?,
        };
        if on_frame.frame != frame {
            return Ok(on_frame);
        }
        Ok(self.find(object, &on_frame, time)?.unwrap_or(on_frame))
    }

    /// The same place of the same shape, curve, locator or particle on another frame, if that part is there.
    fn find(
        &self,
        object: FollowedObject,
        known: &DatedContact,
        frame: f64,
    ) -> Result<Option<DatedContact>, PoseError> {
        let FollowedObject { world, name, .. } = object;
        if known.frame == frame || !world.is_animated(name) {
            return Ok(Some(DatedContact { contact: known.contact.clone(), frame }));
        }
        if let Some(anchor) = known.contact.anchor {
            let correspondence = Correspondence::new(world.collider(name, known.frame)?, world.collider(name, frame)?);
            let found = correspondence.follow(anchor);
            return Ok(found.map(|point| DatedContact { contact: Contact::on(name, point), frame }));
        }
        let Some(old_id) = known.contact.mark else { return Ok(None) };
        let Some(new_id) = self.marks.find(world, name, old_id, [known.frame, frame])? else { return Ok(None) };
        let then = world.indexed(name, known.frame)?;
        let now = world.indexed(name, frame)?;
        let old_mark = then.pose().mark(old_id);
        let new_mark = now.pose().mark(new_id);
        Ok(old_mark.zip(new_mark).map(|(old_mark, new_mark)| {
            let (_, fraction) = line::nearest(old_mark.points, known.contact.position);
            let position = line::point_at(new_mark.points, fraction);
            DatedContact { contact: Contact::marked(name, new_id, position), frame }
        }))
    }

    /// The handover of a contact, if one of the probes between its own frame and `frame` finds its part gone.
    ///
    /// The probes do not depend on `frame`, so their results can be remembered. Without that, an end on short-lived
    /// particles would search for every earlier handover again on each frame.
    fn probe_for_handover(
        &self,
        object: FollowedObject,
        known: &DatedContact,
        frame: f64,
    ) -> Result<Option<Handover>, PoseError> {
        let DVec3 { x, y, z } = known.contact.position;
        let key = ([x, y, z, known.frame].map(f64::to_bits), frame > known.frame);
        let direction = (frame - known.frame).signum();
        let distance = (frame - known.frame).abs();
        let mut searches = self.searches.lock().unwrap_or_else(PoisonError::into_inner);
        let search = searches.entry(key).or_insert(VanishingSearch { probe_distance: 1.0, handover: None });
        while search.handover.is_none() && search.probe_distance <= distance {
            let probe = known.frame + direction * search.probe_distance;
            if self.find(object, known, probe)?.is_some() {
                search.probe_distance *= 2.0;
            } else {
                let previous_probe = known.frame + direction * (search.probe_distance / 2.0).floor();
                search.handover = Some(self.handover_between(object, known, previous_probe, probe)?);
            }
        }
        Ok(if search.probe_distance <= distance { search.handover.clone() } else { None })
    }

    /// The handover of a contact whose part is there on `present_frame`, and is gone on `absent_frame`.
    fn handover_between(
        &self,
        object: FollowedObject,
        known: &DatedContact,
        present_frame: f64,
        absent_frame: f64,
    ) -> Result<Handover, PoseError> {
        let is_present = |frame| Ok::<_, PoseError>(self.find(object, known, frame)?.is_some());
        let [last_present, first_absent] = boundary(present_frame, absent_frame, is_present)?;
        let last_seen = self.find(object, known, last_present)?.unwrap_or_else(|| known.clone());
        let successor = nearest_contact(object, &last_seen, first_absent)?;
        Ok(Handover { last_seen, successor })
    }
}

/// Bisects for two neighbouring frames: one on which a condition holds, and one on which it does not.
///
/// The condition is taken to hold on the frame `holding` and to fail on the frame `failing`, in either order.
pub fn boundary<E>(mut holding: f64, mut failing: f64, holds: impl Fn(f64) -> Result<bool, E>) -> Result<[f64; 2], E> {
    while (failing - holding).abs() > 1.0 {
        let middle = holding + ((failing - holding) / 2.0).round();
        if holds(middle)? {
            holding = middle;
        } else {
            failing = middle;
        }
    }
    Ok([holding, failing])
}

/// The place of the object on a frame that is nearest to an earlier contact. If that contact was on a *mark*, which is
/// a curve, a locator or a particle, a mark of the same kind is preferred.
fn nearest_contact(object: FollowedObject, old: &DatedContact, frame: f64) -> Result<Option<DatedContact>, PoseError> {
    let FollowedObject { world, name, gap } = object;
    if world.is_absent(name, frame) {
        return Ok(None);
    }
    let now = world.indexed(name, frame)?;
    let position = old.contact.position;
    let own_kind: Vec<Mark<'_>> = match old.contact.mark {
        Some(id) => MarkKind::of(world.indexed(name, old.frame)?.pose(), id).marks(now.pose()),
        None => Vec::new(),
    };
    let above = position + old.contact.normal.unwrap_or_default() * HANDOVER_LIFT * gap;
    let on_surface = || now.nearest(above).map(|point| Contact::on(name, point));
    let on_any_mark = || Contact::on_nearest_mark(name, now.pose().marks(), position);
    let contact = Contact::on_nearest_mark(name, own_kind, position).or_else(on_surface).or_else(on_any_mark);
    Ok(contact.map(|contact| DatedContact { contact, frame }))
}
