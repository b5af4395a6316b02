//! Finds a mark of an object again on another frame. A mark is a locator, a particle or a curve.
//!
//! A locator, or a particle that has an id, is found by its id. But curves that share one part of an object, and
//! particles without ids, are known only by their place in a list, and that list may grow, shrink or change order. If
//! the list does not look as it did, such a mark is traced from frame to frame by its motion.
//!
//! A *pose* is the object's geometry on one frame. A *part* is one node of the object, such as a particle system.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use fulmen_geo::{Mark, MarkElement, MarkId, Pose, PoseError};
use glam::DVec3;

use crate::world::World;

/// A list counts as unchanged while the offset from a mark to each neighbour has changed by no more than this share of
/// that offset's old length.
const MAX_OFFSET_CHANGE: f64 = 0.5;
/// How many neighbours before a mark in its list, and how many after it, are checked.
const NEIGHBOURS_EACH_SIDE: usize = 4;
/// A mark is taken to have left its place in the list if another mark is this many times nearer to where it was
/// heading.
const REORDER_EVIDENCE: f64 = 4.0;
/// The most frames through which a mark is traced. Over a longer time, it is taken to have kept its index in the list.
const MAX_TRACED_FRAMES: f64 = 10_000.0;

/// Whether a mark is a curve, or a locator or particle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MarkKind {
    Locator,
    Curve,
}

impl MarkKind {
    /// The kind of the mark with this id in a pose.
    pub fn of(pose: &Pose, id: MarkId) -> Self {
        if pose.curve_marks().any(|mark| mark.id == id) { Self::Curve } else { Self::Locator }
    }

    /// The marks of this kind in a pose.
    pub fn marks(self, pose: &Pose) -> Vec<Mark<'_>> {
        match self {
            Self::Locator => pose.locator_marks().collect(),
            Self::Curve => pose.curve_marks().collect(),
        }
    }
}

/// A mark as it was on one frame of a trace.
#[derive(Clone, Copy)]
struct TraceStep {
    id: MarkId,
    /// How far the mark moved in the step before, if that is known.
    own_motion: Option<DVec3>,
    /// How far the marks of its part moved on average in the step before, if that is known.
    common_motion: Option<DVec3>,
}

/// The mark that a trace starts from, its frame, and whether the trace runs forwards in time.
type TraceStart = (MarkId, i64, bool);

/// Finds the marks of one object on other frames. It remembers its traces, so that each step is taken once.
#[derive(Default)]
pub struct MarkFinder {
    /// For each trace, its steps so far. The last is `None` once the mark's part has gone.
    traces: Mutex<HashMap<TraceStart, Vec<Option<TraceStep>>>>,
}

impl MarkFinder {
    /// The id on `frame` of the mark that has `id` on `known_frame`, if the mark is there on both.
    pub fn find(
        &self,
        world: &World,
        object: &str,
        id: MarkId,
        [known_frame, frame]: [f64; 2],
    ) -> Result<Option<MarkId>, PoseError> {
        let then = world.indexed(object, known_frame)?;
        let now = world.indexed(object, frame)?;
        let kind = MarkKind::of(then.pose(), id);
        let Some(lists) = PartLists::new(kind.marks(then.pose()), kind.marks(now.pose()), id) else { return Ok(None) };
        let is_listed_only = matches!(id.element, MarkElement::Index(_));
        if !is_listed_only || lists.looks_unchanged() {
            return Ok(lists.same_element());
        }
        // An object that does not loop holds still before and after its animation, so those frames need no tracing.
        let [first, last] = match world.span(object) {
            Some(span) if !world.is_endless(object) => [span[0].floor(), span[1].ceil()],
            _ => [f64::MIN, f64::MAX],
        };
        let start = known_frame.floor().clamp(first, last);
        let goal = frame.floor().clamp(first, last);
        if (goal - start).abs() > MAX_TRACED_FRAMES {
            return Ok(lists.same_element());
        }
        let traced = self.trace(world, object, kind, id, [start as i64, goal as i64])?;
        Ok(traced.filter(|id| lists.new.iter().any(|mark| mark.id == *id)))
    }

    /// Traces a mark from one whole frame to another.
    fn trace(
        &self,
        world: &World,
        object: &str,
        kind: MarkKind,
        id: MarkId,
        [start, goal]: [i64; 2],
    ) -> Result<Option<MarkId>, PoseError> {
        world.note_frames_used(object, [start as f64, goal as f64]);
        let mut traces = self.traces.lock().unwrap_or_else(PoisonError::into_inner);
        let first_step = TraceStep { id, own_motion: None, common_motion: None };
        let steps = traces.entry((id, start, goal > start)).or_insert_with(|| vec![Some(first_step)]);
        let step_count = start.abs_diff(goal) as usize;
        let direction = (goal - start).signum();
        while steps.len() <= step_count {
            let Some(last_step) = steps[steps.len() - 1] else { return Ok(None) };
            let frame = start + direction * steps.len() as i64;
            let before = world.indexed(object, (frame - direction) as f64)?;
            let after = world.indexed(object, frame as f64)?;
            let lists = PartLists::new(kind.marks(before.pose()), kind.marks(after.pose()), last_step.id);
            steps.push(lists.map(|lists| lists.next_step(last_step)));
        }
        Ok(steps[step_count].map(|step| step.id))
    }
}

/// The marks of one part of an object, in an old pose and in a new one. Neither list is empty.
struct PartLists<'a> {
    old: Vec<Mark<'a>>,
    new: Vec<Mark<'a>>,
    /// The index in `old` of the mark that is sought.
    index: usize,
}

impl<'a> PartLists<'a> {
    /// The lists of the part that holds the mark `id`, given all marks of both poses. `None` if a pose lacks the part.
    fn new(mut old: Vec<Mark<'a>>, mut new: Vec<Mark<'a>>, id: MarkId) -> Option<Self> {
        let mut new_part = id.part;
        if !new.iter().any(|mark| mark.id.part == id.part) {
            let index = old.iter().position(|mark| mark.id == id)?;
            let renamed = Mark::matches(&old, &new)[index]?;
            new_part = new[renamed].id.part;
        }
        old.retain(|mark| mark.id.part == id.part);
        new.retain(|mark| mark.id.part == new_part);
        let index = old.iter().position(|mark| mark.id == id)?;
        Some(Self { old, new, index })
    }

    /// The mark of the new pose that has the sought mark's id, or its place in the list.
    fn same_element(&self) -> Option<MarkId> {
        let element = self.old[self.index].id.element;
        self.new.iter().map(|mark| mark.id).find(|id| id.element == element)
    }

    /// Whether the list is as long as it was, and the sought mark lies as it did among its neighbours in the list.
    ///
    /// Its offset from the mean position of the list is checked too. Among evenly spaced marks, a different mark would
    /// have the same offsets to its neighbours.
    fn looks_unchanged(&self) -> bool {
        if self.old.len() != self.new.len() {
            return false;
        }
        let old_centre = centre(&self.old[self.index]);
        let new_centre = centre(&self.new[self.index]);
        let drift = (old_centre - mean_centre(&self.old)).distance(new_centre - mean_centre(&self.new));
        let near_in_list =
            self.index.saturating_sub(NEIGHBOURS_EACH_SIDE)..self.old.len().min(self.index + NEIGHBOURS_EACH_SIDE + 1);
        near_in_list.filter(|&neighbour| neighbour != self.index).all(|neighbour| {
            let old_offset = centre(&self.old[neighbour]) - old_centre;
            let new_offset = centre(&self.new[neighbour]) - new_centre;
            old_offset.distance(new_offset).max(drift) <= MAX_OFFSET_CHANGE * old_offset.length()
        })
    }

    /// Where the sought mark has gone in one frame, given the step before.
    fn next_step(&self, last_step: TraceStep) -> TraceStep {
        let has_same_count = self.old.len() == self.new.len();
        let common_motion = has_same_count.then(|| mean_centre(&self.new) - mean_centre(&self.old));
        // The mark is expected to move as it did, and to speed up as its part does.
        let common_change = common_motion.zip(last_step.common_motion).map_or(DVec3::ZERO, |(now, was)| now - was);
        let expected_motion = last_step.own_motion.map(|motion| motion + common_change).or(common_motion);
        let expected_motion = expected_motion.unwrap_or_default();
        let old_centre = centre(&self.old[self.index]);
        let miss = |index: usize| centre(&self.new[index]).distance(old_centre + expected_motion);

        let nearest = (0..self.new.len()).min_by(|&a, &b| miss(a).total_cmp(&miss(b))).unwrap_or(0);
        let tolerated_miss = if has_same_count { expected_motion.length() } else { 0.0 };
        let keeps_place =
            self.index < self.new.len() && miss(self.index) <= tolerated_miss.max(REORDER_EVIDENCE * miss(nearest));
        let found = &self.new[if keeps_place { self.index } else { nearest }];
        let mut own_motion = centre(found) - old_centre;
        if self.new.len() < self.old.len() {
            // The mark may have gone, and the jump to its neighbour says nothing of how that neighbour moves.
            own_motion = expected_motion;
        }
        TraceStep { id: found.id, own_motion: Some(own_motion), common_motion }
    }
}

/// The mean of a mark's points.
fn centre(mark: &Mark<'_>) -> DVec3 {
    mark.points.iter().sum::<DVec3>() / mark.points.len() as f64
}

fn mean_centre(marks: &[Mark<'_>]) -> DVec3 {
    marks.iter().map(centre).sum::<DVec3>() / marks.len() as f64
}
