//! The plan in which an effect says what a frame needs, before any of it is made.
//!
//! An effect lists three kinds of *step*:
//!
//! | Step | Is | Listed with |
//! |---|---|---|
//! | A pose | A moving object's geometry at one time | [`Plan::poses`] |
//! | A bolt | Anything slow that several frames share, and that an effect keeps in a [`Store`] | [`Plan::bolt`] |
//! | A part | One bolt's share of the frame, such as its lit curves | [`Plan::part`] |
//!
//! It then returns an [`Assembly`], which joins the parts. The simulation runs each step once, in parallel with all the
//! others, as soon as the steps that it needs are done. Bolts may be grown long before their frames come up.
//!
//! A plan only saves time. Each step gets what it uses from the stores, which make anything that is missing. So an
//! effect need not list what it cannot foresee, and a wrong list cannot change a frame.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::frames_read::Sourced;
use crate::hold::Hold;
use crate::store::{Store, frame_key};
use crate::world::World;

/// Finishes something that was planned. It is called once the steps of its plan are done.
pub type Assembly<'a, T> = Box<dyn FnOnce() -> Result<T> + Send + 'a>;

/// Names a step, so that later steps can wait for it. The steps of a plan are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need(pub usize);

/// Names a value in a store.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ValueKey {
    store_address: usize,
    key: i64,
}

/// A stored value that a plan lists.
pub struct PlannedValue {
    key: ValueKey,
    /// The step that makes it. There is none if it has been made already.
    pub need: Option<Need>,
}

/// A step that has been listed, and not yet handed to the thread pool.
pub struct PlanStep<'a> {
    /// The kind of work, for a trace of the tasks.
    pub label: &'static str,
    pub after: Vec<Need>,
    /// Whether it may run long before its frame, as a bolt and the poses that it grows among may.
    pub is_early: bool,
    /// Does the work, and returns whether it succeeded. Whatever uses the result reports any error.
    pub work: Box<dyn FnOnce() -> bool + Send + 'a>,
}

/// The steps of a run of frames. They may borrow the effects and the world for `'a`.
pub struct Plan<'a> {
    /// The world that the frames are made in.
    pub world: &'a World,
    /// The frame that was planned before the present one in this run, if any was.
    pub previous_frame: Option<f64>,
    frame: Option<f64>,
    /// Keeps what the frame that is being planned needs.
    hold: Hold,
    /// The steps that have not been handed over. The last has the number `step_count - 1`.
    new_steps: Vec<PlanStep<'a>>,
    step_count: usize,
    bolt_count: usize,
    /// For each stored value, the latest step with each label.
    latest_steps: FxHashMap<(ValueKey, &'static str), Need>,
    /// Finished steps are next removed from `latest_steps` when it has more entries than this.
    capacity: usize,
}

impl<'a> Plan<'a> {
    /// Lists the poses that these objects have on a frame. An object that never moves needs none.
    pub fn poses<'n>(&mut self, names: impl IntoIterator<Item = &'n str>, frame: f64) -> Vec<Need> {
        let world = self.world;
        let mut needs = Vec::new();
        for name in names {
            let Some(object) = world.moving_object(name) else { continue };
            let make = move || object.indexed(frame, world.fps);
            needs.extend(self.shared("pose", &object.poses, frame_key(frame), |_| Vec::new(), make).need);
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    /// Lists a bolt, which `grow` puts into `store` under `key`. If it has yet to be listed or grown, `list_needs` is
    /// called to list what it grows among.
    pub fn bolt<T: Send + Sync + 'static, U>(
        &mut self,
        store: &Store<T>,
        key: i64,
        list_needs: impl FnOnce(&mut Self) -> Vec<Need>,
        grow: impl FnOnce() -> Result<U> + Send + 'a,
    ) -> PlannedValue {
        let steps_before = self.step_count;
        let bolt = self.shared("bolt", store, key, list_needs, grow);
        if let Some(need @ Need(number)) = bolt.need
            && number >= steps_before
        {
            self.bolt_count += 1;
            self.mark_early(need);
        }
        bolt
    }

    /// Lists any other stored value, as [`Plan::bolt`] does. It is not made until its frame comes up.
    pub fn shared<T: Send + Sync + 'static, E: Clone + Send + Sync + 'static, U>(
        &mut self,
        label: &'static str,
        store: &Store<T, E>,
        key: i64,
        list_needs: impl FnOnce(&mut Self) -> Vec<Need>,
        make: impl FnOnce() -> Result<U, E> + Send + 'a,
    ) -> PlannedValue {
        let slot = store.slot(key);
        let was_dropped = Arc::strong_count(&slot) == 1;
        self.hold.keep(&slot);
        let key = ValueKey { store_address: std::ptr::from_ref(store).addr(), key };
        if slot.is_filled() {
            return PlannedValue { key, need: None };
        }
        if !was_dropped && let Some(&need) = self.latest_steps.get(&(key, label)) {
            return PlannedValue { key, need: Some(need) };
        }
        let after = list_needs(self);
        let need = self.step(label, after, make);
        self.latest_steps.insert((key, label), need);
        PlannedValue { key, need: Some(need) }
    }

    /// Keeps a stored value in memory through a frame that does not use it, because a later frame will.
    pub fn keep<T: Send + Sync + 'static>(&mut self, store: &Store<T>, key: i64) {
        self.hold.keep(&store.slot(key));
    }

    /// Lists some work whose result goes into a store, and is not wanted here.
    pub fn step<T, E>(
        &mut self,
        label: &'static str,
        after: Vec<Need>,
        work: impl FnOnce() -> Result<T, E> + Send + 'a,
    ) -> Need {
        self.new_steps.push(PlanStep { label, after, is_early: false, work: Box::new(move || work().is_ok()) });
        self.step_count += 1;
        Need(self.step_count - 1)
    }

    /// Lists a step that goes on from an earlier frame. It also waits for the last step that had this label for the
    /// same `bolt`.
    pub fn step_in_order<T>(
        &mut self,
        label: &'static str,
        bolt: &PlannedValue,
        mut after: Vec<Need>,
        work: impl FnOnce() -> Result<T> + Send + 'a,
    ) -> Need {
        after.extend(self.latest_steps.insert((bolt.key, label), Need(self.step_count)));
        self.step(label, after, work)
    }

    /// Lists a part of the frame.
    pub fn part<T: Send + 'a>(
        &mut self,
        after: impl IntoIterator<Item = Need>,
        make: impl FnOnce() -> Result<T> + Send + 'a,
    ) -> FramePart<'a, T> {
        let part = FramePart(Arc::new(Mutex::new(PartProgress::Waiting(Box::new(make)))));
        let same_part = FramePart(part.0.clone());
        self.step("part", Vec::from_iter(after), move || {
            let mut succeeded = false;
            let outcome = Sourced::record(|| same_part.take().inspect(|_| succeeded = true));
            same_part.replace(PartProgress::Done(outcome));
            if succeeded { Ok(()) } else { Err(()) }
        });
        part
    }

    /// Lets a step that has not been handed over run early, and so too all that it needs.
    fn mark_early(&mut self, Need(number): Need) {
        let first_new_number = self.step_count - self.new_steps.len();
        let Some(index) = number.checked_sub(first_new_number) else { return };
        self.new_steps[index].is_early = true;
        for need in self.new_steps[index].after.clone() {
            self.mark_early(need);
        }
    }
}

/// What the simulation does with a plan.
impl<'a> Plan<'a> {
    pub(crate) fn new(world: &'a World) -> Self {
        Self {
            world,
            previous_frame: None,
            frame: None,
            hold: Hold::default(),
            new_steps: Vec::new(),
            step_count: 0,
            bolt_count: 0,
            latest_steps: FxHashMap::default(),
            capacity: 0,
        }
    }

    /// Starts on another frame, or with `None` on a still, and gives the hold that keeps what it needs.
    pub(crate) fn begin_frame(&mut self, frame: Option<f64>) -> Hold {
        self.previous_frame = std::mem::replace(&mut self.frame, frame);
        self.hold = Hold::default();
        self.hold.clone()
    }

    /// Hands over the steps that have been listed since the last call, in the order of their numbers.
    pub(crate) fn take_steps(&mut self) -> Vec<PlanStep<'a>> {
        std::mem::take(&mut self.new_steps)
    }

    /// How many bolts have been listed to be grown.
    pub(crate) fn bolt_count(&self) -> usize {
        self.bolt_count
    }

    /// Says that all the steps before this one are done, so that they need not be remembered.
    pub(crate) fn forget_before(&mut self, first_unfinished: Need) {
        if self.latest_steps.len() > self.capacity {
            self.latest_steps.retain(|_key, need| *need >= first_unfinished);
            // Waiting for twice as many entries spreads the cost of this pass over many frames.
            self.capacity = 2 * self.latest_steps.len();
        }
    }
}

/// A part of a frame that a plan lists.
pub struct FramePart<'a, T>(Arc<Mutex<PartProgress<'a, T>>>);

enum PartProgress<'a, T> {
    Waiting(Assembly<'a, T>),
    Done(Sourced<Result<T>>),
    Taken,
}

impl<'a, T> FramePart<'a, T> {
    /// The part. It is made now if its step was skipped, as it is once another step of the frame has failed.
    pub fn take(&self) -> Result<T> {
        match self.replace(PartProgress::Taken) {
            PartProgress::Waiting(make) => make(),
            PartProgress::Done(outcome) => outcome.into_value(),
            PartProgress::Taken => unreachable!("a part is taken once, after its step"),
        }
    }

    /// All the parts, or the error of the first that fails.
    pub fn take_all(parts: &[Self]) -> Result<Vec<T>> {
        parts.iter().map(Self::take).collect()
    }

    fn replace(&self, progress: PartProgress<'a, T>) -> PartProgress<'a, T> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), progress)
    }
}
