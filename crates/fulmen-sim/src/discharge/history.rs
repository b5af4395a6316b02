//! A bolt among objects that move. It holds its path, bends round what comes near, and *snaps*, or jumps to a new path,
//! when a solid cuts it.
//!
//! So the bolt's state on a frame depends on earlier frames, and is found by stepping on from them. Yet a frame must
//! not cost more the later it is, and must be the same when it is made alone. Two rules bound how far back the steps
//! begin:
//!
//! 1. On any frame on which the bolt's first path has room, that path is shown, whatever came before.
//! 2. Every two seconds, at times that the seed fixes, the state is reset, as if there had been no earlier frame.

use std::sync::Arc;

use fulmen_geo::Curves;

use super::grown::Discharge;
use super::state::{BoltState, StateOrigin};
use crate::error::Result;
use crate::frames_read::unrecorded;
use crate::light::light_flash;
use crate::store::Store;
use crate::timing::{Exposure, Flash};
use crate::world::World;

/// The most seconds between two resets.
const RESET_INTERVAL: f64 = 2.0;
/// The first reset after a bolt's birth comes early by a random share of the interval, which is at least this.
const MIN_RESET_PHASE: f64 = 0.01;
/// The greatest share by which the first reset comes early, so no reset comes in the first half of the interval.
const MAX_RESET_PHASE: f64 = 0.5;
/// The seconds in which a bent path comes to rest, once the objects have stopped.
const SETTLING_TIME: f64 = 1.0;
/// A reset counts as a snap if it moves the path by more than this share of the distance between the bolt's ends. The
/// bolt's own wavy motion hides a smaller jump.
const SNAP_DISTANCE: f64 = 0.015;
/// How many states stay in memory when no frame needs them. They save steps while an artist scrubs backwards.
const SPARE_STATES: usize = 32;

/// A frame, with the interval of a flash's own time during which that frame's shutter is open.
#[derive(Clone, Copy)]
pub struct ExposedFrame {
    pub frame: f64,
    pub exposure: Exposure,
}

/// A bolt on every frame.
pub struct BoltHistory {
    first: Arc<Discharge>,
    /// By whole frame: the state with the first path, or `None` if that path has no room.
    undisturbed_states: Store<Option<BoltState>>,
    /// By whole frame: the state if the first path has no room.
    stepped_states: Store<BoltState>,
}

impl BoltHistory {
    pub fn new(first: Discharge) -> Self {
        Self {
            first: Arc::new(first),
            undisturbed_states: Store::default(),
            stepped_states: Store::default().with_spares(SPARE_STATES),
        }
    }

    /// The bolt as it first grew, before any snap.
    pub fn first(&self) -> &Arc<Discharge> {
        &self.first
    }

    /// The bolt's state on a frame, which may have a fraction.
    pub fn state_at(&self, world: &World, frame: f64) -> Result<BoltState> {
        if !self.first.tracker().has_moved(world, frame) {
            return Ok(BoltState::at_rest(self.first.clone()));
        }
        let [first_frame, last_frame] = self.changing_frames(world);
        let frame = frame.clamp(first_frame, last_frame);
        if frame == frame.floor() {
            return self.replay(world, frame as i64);
        }
        if let Some(state) = BoltState::undisturbed(world, self.first.clone(), frame)? {
            return Ok(state);
        }
        let before = unless_end_is_sealed(self.state_at(world, frame.floor()))?;
        self.step(world, before.as_ref(), frame)
    }

    /// The last frame to which the sliding of the first bolt's ends has been worked out.
    pub fn last_slid_frame(&self) -> f64 {
        self.first.tracker().last_slid_frame()
    }

    /// Works out ahead of time where the first bolt's ends slide, up to a whole frame.
    pub(super) fn slide_until(&self, world: &World, frame: f64) -> Result<()> {
        self.first.tracker().slide_until(world, frame)
    }

    /// Does ahead of time the part of [`BoltHistory::state_at`] that needs no earlier frame, for a whole frame.
    pub(super) fn test_for_room(&self, world: &World, frame: f64) -> Result<()> {
        if self.first.tracker().has_moved(world, frame) {
            let [first_frame, last_frame] = self.changing_frames(world);
            self.undisturbed(world, frame.clamp(first_frame, last_frame) as i64)?;
        }
        Ok(())
    }

    /// The frames before and after which the state does not change. They span the objects' motion and the time to
    /// settle.
    fn changing_frames(&self, world: &World) -> [f64; 2] {
        let [first_frame, last_frame] = self.first.tracker().motion_span(world);
        [first_frame, last_frame + (SETTLING_TIME * world.fps).ceil()]
    }

    /// Whether the trunk jumps between the frame before and this one.
    pub fn snaps(&self, world: &World, frame: f64) -> Result<bool> {
        let [first_frame, last_frame] = self.changing_frames(world);
        if !self.first.tracker().moves(world) || frame <= first_frame || frame > last_frame {
            return Ok(false);
        }
        let Some(before) = unless_end_is_sealed(self.state_at(world, frame - 1.0))? else { return Ok(true) };
        let now = self.state_at(world, frame)?;
        if self.regrowth_frame(&before) != self.regrowth_frame(&now) {
            return Ok(true);
        }
        let stays_undisturbed = before.origin() == StateOrigin::Undisturbed && now.origin() == StateOrigin::Undisturbed;
        if stays_undisturbed || now.origin() == StateOrigin::Stepped {
            return Ok(false);
        }
        // A jump does not show if it is shorter than the way that the ends slide in a frame.
        let slide = now.discharge().birth().drift.slide.as_ref();
        let slid = slide.map_or(0.0, |slide| slide.between(frame - 1.0, frame));
        now.has_jumped_from(world, &before, frame, SNAP_DISTANCE.max(slid))
    }

    /// The frame on which a state's bolt grew, unless it is the first bolt.
    fn regrowth_frame(&self, state: &BoltState) -> Option<f64> {
        let is_first = Arc::ptr_eq(state.discharge(), &self.first);
        (!is_first).then_some(state.discharge().birth().frame)
    }

    /// The bolt's curves as a flash lights them on the frame `shown`. With `None`, they are fully lit, as for a still
    /// image.
    pub fn flash_curves(
        &self,
        world: &World,
        flash: &Flash,
        shown: Option<ExposedFrame>,
        strike_id: i32,
    ) -> Result<Curves> {
        let Some(ExposedFrame { frame, exposure }) = shown else { return self.still_curves(world, strike_id) };
        let state = self.state_at(world, frame)?;
        let lit = light_flash(state.bolt(), state.lengths(), flash, exposure, strike_id);
        state.moved_curves(world, lit, frame, None)
    }

    /// The bolt's fully lit curves, for a still image. If it depends on objects that move, it is moved to the frame on
    /// which that image shows them.
    pub fn still_curves(&self, world: &World, strike_id: i32) -> Result<Curves> {
        let birth_frame = self.first.birth().frame;
        let frame = world.frame_in_still(self.first.spec(), birth_frame);
        let state =
            if frame == birth_frame { BoltState::at_rest(self.first.clone()) } else { self.state_at(world, frame)? };
        state.still_curves(world, state.bolt().curves(strike_id), frame, None)
    }

    /// The state on a whole frame. It goes back to a frame whose state needs no earlier one, and steps on from there.
    fn replay(&self, world: &World, goal: i64) -> Result<BoltState> {
        let motion_span = self.first.tracker().motion_span(world);
        // The search for the first frame to step stops sooner if a state is in memory. What it reads is kept out of the
        // caller's record of frames read, which must not depend on that.
        let first_frame = unrecorded(|| self.first_frame_to_step(world, goal, motion_span))?;
        // Each state is stepped from the one before, so making them in order keeps the calls from nesting deeply.
        for frame in first_frame..goal {
            world.cancel.check()?;
            _ = unrecorded(|| self.stepped(world, frame, motion_span));
        }
        match self.undisturbed(world, goal)? {
            Some(state) => Ok(state),
            None => self.stepped(world, goal, motion_span),
        }
    }

    /// The earliest frame whose state must be stepped before the state on the frame `goal` is known.
    fn first_frame_to_step(&self, world: &World, goal: i64, motion_span: [f64; 2]) -> Result<i64> {
        let mut frame = goal;
        loop {
            world.cancel.check()?;
            if self.stepped_states.find(frame).is_some() || self.undisturbed(world, frame)?.is_some() {
                return Ok(frame + 1);
            }
            if self.is_reset(world, frame, motion_span) {
                return Ok(frame);
            }
            frame -= 1;
        }
    }

    /// The state on a whole frame on which the first path has no room.
    fn stepped(&self, world: &World, frame: i64, motion_span: [f64; 2]) -> Result<BoltState> {
        let state = self.stepped_states.get(frame, || {
            let before = if self.is_reset(world, frame, motion_span) {
                None
            } else if let Some(state) = self.undisturbed(world, frame - 1)? {
                Some(state)
            } else {
                unless_end_is_sealed(self.stepped(world, frame - 1, motion_span))?
            };
            self.step(world, before.as_ref(), frame as f64)
        })?;
        Ok(BoltState::clone(&state))
    }

    /// Whether the state is reset on a frame. It always is before the objects move, and never once they have stopped.
    fn is_reset(&self, world: &World, frame: i64, [first_moving_frame, last_moving_frame]: [f64; 2]) -> bool {
        let birth = self.first.birth();
        let longest_interval = (RESET_INTERVAL * world.fps).round().max(1.0);
        // A whole number of intervals must fit in a loop, so that its resets repeat.
        let interval = match birth.loop_frames.map(f64::from) {
            Some(loop_frames) => loop_frames / (loop_frames / longest_interval).ceil(),
            None => longest_interval,
        };
        let phase = birth.seed.of("memory").between(MIN_RESET_PHASE, MAX_RESET_PHASE);
        let interval_number = |frame: i64| ((frame as f64 - birth.frame) / interval + phase).floor();
        let starts_interval = interval_number(frame) != interval_number(frame - 1);
        frame as f64 <= first_moving_frame || (frame as f64 <= last_moving_frame && starts_interval)
    }

    /// The state with the first path, if that path has room on a whole frame.
    fn undisturbed(&self, world: &World, frame: i64) -> Result<Option<BoltState>> {
        let test = || BoltState::undisturbed(world, self.first.clone(), frame as f64);
        Ok(Option::clone(&*self.undisturbed_states.get(frame, test)?))
    }

    /// The state on a frame, stepped from the state on the frame before, or else after a reset.
    fn step(&self, world: &World, before: Option<&BoltState>, frame: f64) -> Result<BoltState> {
        let origin = if before.is_some() { StateOrigin::Stepped } else { StateOrigin::Reset };
        let discharge = before.map_or(&self.first, BoltState::discharge).clone();
        if let Some(state) = BoltState::stepped(world, discharge, before, origin, frame)? {
            return Ok(state);
        }
        BoltState::regrown(world, self.first.regrown(world, frame)?, origin, frame)
    }
}

/// Turns an error about an unreachable end into `None`. An end that was sealed off on an earlier frame must not fail
/// the later frames that are stepped from it.
fn unless_end_is_sealed(state: Result<BoltState>) -> Result<Option<BoltState>> {
    match state {
        Ok(state) => Ok(Some(state)),
        Err(error) if error.is_about_end() => Ok(None),
        Err(error) => Err(error),
    }
}
