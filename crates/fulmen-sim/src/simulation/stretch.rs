//! Makes a run of frames from their plans, in parallel, with only a stretch of them in memory.
//!
//! A *moment* is one frame of a shot, or the single sample of a scene with no frames. Each moment is planned in turn:
//! the effects list their poses, bolts and parts, and the caller adds tasks of its own, such as writing a file. A
//! moment is *open* from then until its tasks and those of all earlier moments have ended. It is then *closed*, which
//! drops whatever no later moment needs, and makes room to plan another.
//!
//! The first few open moments are the *stretch*. Only their tasks run, so the memory that frames and poses take does
//! not grow with the shot. The stretch has three moments for each thread, or fewer if poses are large or frames have
//! many parts. Bolts are the exception. One is slow to grow and serves many frames, so moments are planned beyond the
//! stretch until there are enough bolts for all the threads. In a storm with long dark spells, that is thousands of
//! frames ahead.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};

use fulmen_geo::{Event, Frame};

use super::Simulation;
use crate::effect::Moment;
use crate::hold::Hold;
use crate::plan::{Assembly, Need, Plan, PlanStep};
use crate::tasks::{Relay, TaskId, Tasks, thread_count};

/// A stretch has this many moments for each thread after the first, and one more. So a thread that gets a quick frame
/// has another to go on with, and one thread alone makes one frame at a time.
const MOMENTS_FOR_EACH_THREAD: usize = 3;
/// A stretch is shortened until it has about this many steps for each thread. A frame of a thousand arcs keeps many
/// threads busy by itself, and takes much memory.
const STEPS_FOR_EACH_THREAD: usize = 256;
/// A stretch is shortened until its poses take at most this many bytes.
const MAX_POSE_BYTES: usize = 1 << 30;
/// A moment may need an object's pose on its frame, when the shutter opens and when it closes.
const POSES_FOR_EACH_MOMENT: usize = 3;
/// Looking ahead for bolts stops when this many tasks for each thread wait beyond the stretch, since each takes memory.
const MAX_TASKS_AHEAD_FOR_EACH_THREAD: usize = 2048;

/// Lets the caller plan each moment.
type MomentVisitor<'a, E> = Box<dyn for<'p, 's> FnMut(&mut MomentPlanner<'p, 's, 'a, E>) + Send + 'a>;

/// A moment that has been planned, and not yet closed.
struct OpenMoment {
    /// The task that closes it.
    closing: TaskId,
    hold: Hold,
    /// How many steps its plan has.
    step_count: usize,
    /// How many bolts were planned before it.
    bolts_before: usize,
    /// How many tasks were planned before it.
    tasks_before: usize,
}

/// The steps of the open moments, and the tasks that they became.
struct StepTasks<'a> {
    plan: Plan<'a>,
    /// The number of the step whose task is the first in `ids`. All earlier steps are done.
    first_number: usize,
    ids: VecDeque<TaskId>,
}

struct MomentRun<'a, E> {
    simulation: &'a Simulation,
    moments: Vec<Moment>,
    visitor: MomentVisitor<'a, E>,
    steps: StepTasks<'a>,
    open_moments: VecDeque<OpenMoment>,
    /// How many of `moments` have been planned.
    planned_count: usize,
    task_count: usize,
    /// The last task that takes the run from its relay. The next such task must wait for it.
    last_user: TaskId,
}

/// Plans the work of one moment. Its tasks may borrow for `'a`, and fail with an `E`.
pub struct MomentPlanner<'p, 's, 'a, E> {
    /// The moment that is being planned.
    pub moment: Moment,
    simulation: &'a Simulation,
    tasks: &'p Tasks<'s, 'a, E>,
    steps: &'p mut StepTasks<'a>,
    /// The moment's place in the run.
    stage: usize,
    hold: Hold,
    /// The task whose end brings the moment into the stretch, unless it is there already.
    entry: Option<TaskId>,
    /// Set once one of the moment's steps has failed.
    has_failed: Arc<AtomicBool>,
    /// The tasks of the steps that the effects listed.
    step_tasks: Vec<TaskId>,
    /// The tasks that the caller added.
    own_tasks: Vec<TaskId>,
}

impl Simulation {
    /// Does some work for each of the `moments`, which should be in order of time.
    ///
    /// `plan_moment` is called for each in turn, to ask for its frame or its events and to add the tasks that use them.
    /// It must be quick, and leave the work to those tasks. If several tasks fail, the error is that of the earliest.
    pub fn run<'a, E: Send + 'a>(
        &'a self,
        moments: Vec<Moment>,
        plan_moment: impl for<'p, 's> FnMut(&mut MomentPlanner<'p, 's, 'a, E>) + Send + 'a,
    ) -> Result<(), E> {
        Tasks::run(|tasks| {
            let relay = Relay::<MomentRun<'a, E>>::default();
            let same_relay = relay.clone();
            let first_user = tasks.add("plan", 0, &[], move |tasks| {
                same_relay.update(|run| run.plan_ahead(tasks, &same_relay));
                Ok(())
            });
            relay.put(MomentRun {
                simulation: self,
                moments,
                visitor: Box::new(plan_moment),
                steps: StepTasks { plan: Plan::new(&self.world), first_number: 0, ids: VecDeque::new() },
                open_moments: VecDeque::new(),
                planned_count: 0,
                task_count: 0,
                last_user: first_user,
            });
        })
    }
}

impl<'a, E: Send + 'a> MomentRun<'a, E> {
    /// Plans moments until the stretch is full, and there are enough bolts beyond it. `relay` is where the run is left
    /// for the next task.
    fn plan_ahead(&mut self, tasks: &Tasks<'_, 'a, E>, relay: &Relay<Self>) {
        while self.planned_count < self.moments.len() {
            let stretch_length = self.stretch_length();
            if self.has_enough_planned(stretch_length) {
                break;
            }
            self.plan_next(tasks, relay, stretch_length);
        }
    }

    /// How many moments a stretch has, going by the last that was planned.
    fn stretch_length(&self) -> usize {
        let for_threads = MOMENTS_FOR_EACH_THREAD * (thread_count() - 1) + 1;
        let steps_in_one = self.open_moments.back().map_or(0, |moment| moment.step_count);
        // With two moments, one can be made while the other is written.
        let for_steps = (STEPS_FOR_EACH_THREAD * thread_count() / steps_in_one.max(1)).max(2);
        let bytes_for_one = POSES_FOR_EACH_MOMENT * self.simulation.world.bytes_of_moving_poses();
        let for_poses = (MAX_POSE_BYTES / bytes_for_one.max(1)).max(1);
        for_threads.min(for_steps).min(for_poses)
    }

    fn has_enough_planned(&self, stretch_length: usize) -> bool {
        let Some(first_beyond) = self.open_moments.get(stretch_length) else {
            return stretch_length == 1 && self.open_moments.len() == 1;
        };
        let bolts_beyond = self.steps.plan.bolt_count() - first_beyond.bolts_before;
        let tasks_beyond = self.task_count - first_beyond.tasks_before;
        // Each of those bolts may hold the poses that it grows among, so they are limited as the stretch's moments are.
        bolts_beyond >= stretch_length || tasks_beyond >= MAX_TASKS_AHEAD_FOR_EACH_THREAD * thread_count()
    }

    fn plan_next(&mut self, tasks: &Tasks<'_, 'a, E>, relay: &Relay<Self>, stretch_length: usize) {
        let stage = self.planned_count;
        let bolts_before = self.steps.plan.bolt_count();
        let blocking_index = self.open_moments.len().checked_sub(stretch_length);
        let mut planner = MomentPlanner {
            moment: self.moments[stage],
            simulation: self.simulation,
            tasks,
            hold: self.steps.plan.begin_frame(self.moments[stage].frame()),
            steps: &mut self.steps,
            stage,
            entry: blocking_index.map(|index| self.open_moments[index].closing),
            has_failed: Arc::default(),
            step_tasks: Vec::new(),
            own_tasks: Vec::new(),
        };
        (self.visitor)(&mut planner);
        let MomentPlanner { hold, step_tasks, own_tasks, .. } = planner;

        let after = [&step_tasks[..], &own_tasks, &[self.last_user]].concat();
        let relay = relay.clone();
        let closing = tasks.add("plan", stage, &after, move |tasks| {
            relay.update(|run| run.close_earliest(tasks, &relay));
            Ok(())
        });
        let step_count = step_tasks.len();
        self.open_moments.push_back(OpenMoment {
            closing,
            hold,
            step_count,
            bolts_before,
            tasks_before: self.task_count,
        });
        self.planned_count += 1;
        self.task_count += after.len();
        self.last_user = closing;
    }

    fn close_earliest(&mut self, tasks: &Tasks<'_, 'a, E>, relay: &Relay<Self>) {
        let Some(closed) = self.open_moments.pop_front() else { return };
        self.steps.ids.drain(..closed.step_count);
        self.steps.first_number += closed.step_count;
        self.steps.plan.forget_before(Need(self.steps.first_number));
        self.plan_ahead(tasks, relay);
        // The next moment may use what this one made without a plan, so this hold lasts until that one is closed. That
        // may be in a later run, if the caller asks for one frame at a time.
        let mut latest_hold = self.simulation.latest_hold.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier_hold = std::mem::replace(&mut *latest_hold, closed.hold);
        drop(latest_hold);
        drop(earlier_hold);
    }
}

impl<'a, E: Send + 'a> MomentPlanner<'_, '_, 'a, E> {
    /// Plans the moment's curves and lights. A task that is added afterwards gets them by calling the result.
    pub fn frame(&mut self) -> Assembly<'a, Frame> {
        let frame = self.simulation.plan_frame(&mut self.steps.plan, self.moment);
        self.start_steps();
        frame
    }

    /// Plans the events that start on the moment. A task that is added afterwards gets them by calling the result.
    pub fn events(&mut self) -> Assembly<'a, Vec<Event>> {
        let events = self.simulation.plan_events(&mut self.steps.plan, self.moment);
        self.start_steps();
        events
    }

    /// Adds a task. It starts once all that has been planned for the moment is made, and the tasks in `after` have
    /// ended. Those may belong to earlier moments. `label` names the kind of work in a trace.
    pub fn add(
        &mut self,
        label: &'static str,
        after: &[TaskId],
        work: impl FnOnce() -> Result<(), E> + Send + 'a,
    ) -> TaskId {
        let after = [after, &self.step_tasks, self.entry.as_slice()].concat();
        let hold = self.hold.clone();
        let task = self.tasks.add(label, self.stage, &after, move |_| hold.during(work));
        self.own_tasks.push(task);
        task
    }

    /// Makes a task of each step that the effects have just listed.
    fn start_steps(&mut self) {
        for PlanStep { label, after, is_early, work } in self.steps.plan.take_steps() {
            let unfinished_indices =
                after.iter().filter_map(|Need(number)| number.checked_sub(self.steps.first_number));
            let mut after = Vec::from_iter(unfinished_indices.map(|index| self.steps.ids[index]));
            if !is_early {
                after.extend(self.entry);
            }
            let hold = self.hold.clone();
            let has_failed = self.has_failed.clone();
            let cancel = &self.simulation.world.cancel;
            let task = self.tasks.add(label, self.stage, &after, move |_| {
                // After a failure the frame makes what it needs in order, and stops at its first error. So ten thousand
                // bolts that are too large are refused once the first has grown.
                let is_wanted = !has_failed.load(Ordering::Relaxed) && cancel.check().is_ok();
                if is_wanted && !hold.during(work) {
                    has_failed.store(true, Ordering::Relaxed);
                }
                Ok(())
            });
            self.steps.ids.push_back(task);
            self.step_tasks.push(task);
        }
    }
}
