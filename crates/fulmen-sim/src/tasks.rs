//! Runs a graph of tasks on the current rayon pool. It is the only module of this crate that starts parallel work.
//!
//! A task names the tasks that must end before it starts, so no thread ever sleeps until another task is done. A task
//! may add more tasks. Each belongs to a *stage*, which is usually the place of its frame in the shot, and the ready
//! task of the earliest stage starts first. That keeps the writers fed, and leaves later work to threads that would
//! otherwise be idle.
//!
//! A *runner* is a rayon job that takes ready tasks until there are none. Runners are started one at a time, each by
//! the one before, so a burst of tiny tasks does not wake every thread. Go's scheduler wakes its threads in this way.
//!
//! When a task fails, those that come before it still run and the others are dropped. So the error that is returned is
//! the same on any number of threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::Scope;
use rustc_hash::FxHashMap;

use crate::frames_read::unrecorded;
use crate::trace::{self, TracedTask};

thread_local! {
    /// Whether this thread is part of the way through a task.
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// The number of threads to plan for.
pub fn thread_count() -> usize {
    trace::thread_count().unwrap_or_else(rayon::current_num_threads)
}

/// Names a task. Of two tasks that are ready, the lesser starts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    stage: usize,
    number: u64,
}

type TaskWork<'a, E> = Box<dyn for<'s> FnOnce(&Tasks<'s, 'a, E>) -> Result<(), E> + Send + 'a>;

struct QueuedTask<'a, E> {
    work: TaskWork<'a, E>,
    /// Set only while a trace is being recorded.
    traced: Option<Box<TracedTask>>,
}

/// A task that has not ended.
struct UnfinishedTask<'a, E> {
    /// The task itself, until it is ready.
    blocked: Option<QueuedTask<'a, E>>,
    /// How many tasks must still end before it is ready.
    blocker_count: usize,
    /// The tasks that wait for it.
    dependents: Vec<TaskId>,
}

struct TaskFailure<E> {
    task: TaskId,
    error: E,
}

struct TaskGraph<'a, E> {
    unfinished: FxHashMap<TaskId, UnfinishedTask<'a, E>>,
    ready: BTreeMap<TaskId, QueuedTask<'a, E>>,
    next_number: u64,
    earliest_failure: Option<TaskFailure<E>>,
    /// How many runners there are, with any that has yet to start.
    runner_count: usize,
    max_runners: usize,
    /// Whether a runner has been handed to rayon, and has not started yet.
    is_runner_starting: bool,
    is_traced: bool,
}

/// A graph of tasks that is running. The tasks may borrow for `'a`, and fail with an `E`.
pub struct Tasks<'s, 'a, E> {
    graph: Arc<Mutex<TaskGraph<'a, E>>>,
    scope: &'s Scope<'a>,
}

impl<'a, E: Send + 'a> Tasks<'_, 'a, E> {
    /// Runs the tasks that `start` adds, and all that those add, and returns when the last has ended.
    pub fn run(start: impl for<'s> FnOnce(&Tasks<'s, 'a, E>)) -> Result<(), E> {
        let graph = Arc::new(Mutex::new(TaskGraph {
            unfinished: FxHashMap::default(),
            ready: BTreeMap::new(),
            next_number: 0,
            earliest_failure: None,
            runner_count: 1,
            max_runners: rayon::current_num_threads(),
            // The calling thread is the first runner, and starts once the first tasks have been added.
            is_runner_starting: true,
            is_traced: trace::begin_graph(),
        }));
        rayon::in_place_scope(|scope| {
            let tasks = Tasks { graph: graph.clone(), scope };
            start(&tasks);
            tasks.run_ready_tasks(usize::MAX);
        });
        let failure = graph.lock().unwrap_or_else(PoisonError::into_inner).earliest_failure.take();
        failure.map_or(Ok(()), |failure| Err(failure.error))
    }

    /// Adds a task that starts once those in `after` have ended. None of those may be of a later stage.
    ///
    /// `label` names the kind of work in a trace.
    pub fn add(
        &self,
        label: &'static str,
        stage: usize,
        after: &[TaskId],
        work: impl for<'s> FnOnce(&Tasks<'s, 'a, E>) -> Result<(), E> + Send + 'a,
    ) -> TaskId {
        let mut task = QueuedTask { work: Box::new(work), traced: None };
        let mut graph = self.graph();
        let id = TaskId { stage, number: graph.next_number };
        graph.next_number += 1;
        if graph.is_traced {
            let after = after.iter().map(|earlier| earlier.number).collect();
            let added_at = trace::now().unwrap_or_default();
            let traced = TracedTask { label, number: id.number, stage, after, added_at, ..TracedTask::default() };
            task.traced = Some(Box::new(traced));
        }
        graph.insert(id, task, after);
        self.start_runner_if_needed(graph);
        id
    }

    /// The work of a runner. It stops when no task is ready, or when it has run `max_tasks`.
    fn run_ready_tasks(&self, max_tasks: usize) {
        let mut graph = self.graph();
        graph.is_runner_starting = false;
        for _ in 0..max_tasks {
            let Some((id, task)) = graph.take_ready() else { break };
            self.start_runner_if_needed(graph);
            let was_in_task = IS_IN_TASK.replace(true);
            // Other work may be waiting on this thread, and what the task reads must not count as read by that.
            let outcome = unrecorded(|| match task.traced {
                Some(traced) => trace::time_task(*traced, || (task.work)(self)),
                None => (task.work)(self),
            });
            IS_IN_TASK.set(was_in_task);
            graph = self.graph();
            graph.finish(id, outcome);
        }
        graph.runner_count -= 1;
        self.start_runner_if_needed(graph);
    }

    fn start_runner_if_needed(&self, mut graph: MutexGuard<'_, TaskGraph<'a, E>>) {
        if graph.is_runner_starting || graph.runner_count >= graph.max_runners || !graph.has_ready() {
            return;
        }
        graph.runner_count += 1;
        graph.is_runner_starting = true;
        drop(graph);
        let graph = self.graph.clone();
        self.scope.spawn(move |scope| {
            // A task that waits for rayon work of its own, as a renderer does, may pick up this runner meanwhile. That
            // task cannot go on until the runner stops, so the runner stops soon.
            let max_tasks = if IS_IN_TASK.get() { 1 } else { usize::MAX };
            Tasks { graph, scope }.run_ready_tasks(max_tasks);
        });
    }

    fn graph(&self) -> MutexGuard<'_, TaskGraph<'a, E>> {
        self.graph.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a, E> TaskGraph<'a, E> {
    fn insert(&mut self, id: TaskId, task: QueuedTask<'a, E>, after: &[TaskId]) {
        let mut unfinished = UnfinishedTask { blocked: None, blocker_count: 0, dependents: Vec::new() };
        for earlier in after {
            debug_assert!(*earlier < id, "a task cannot wait for one of a later stage");
            if let Some(blocker) = self.unfinished.get_mut(earlier) {
                blocker.dependents.push(id);
                unfinished.blocker_count += 1;
            }
        }
        if unfinished.blocker_count == 0 {
            self.ready.insert(id, task);
        } else {
            unfinished.blocked = Some(task);
        }
        self.unfinished.insert(id, unfinished);
    }

    /// Whether a task is ready, and comes before any that has failed.
    fn has_ready(&self) -> bool {
        let Some((id, _)) = self.ready.first_key_value() else { return false };
        self.earliest_failure.as_ref().is_none_or(|failure| *id < failure.task)
    }

    fn take_ready(&mut self) -> Option<(TaskId, QueuedTask<'a, E>)> {
        if self.has_ready() { self.ready.pop_first() } else { None }
    }

    fn finish(&mut self, id: TaskId, outcome: Result<(), E>) {
        if let Err(error) = outcome
            && self.earliest_failure.as_ref().is_none_or(|failure| id < failure.task)
        {
            self.earliest_failure = Some(TaskFailure { task: id, error });
        }
        let Some(finished) = self.unfinished.remove(&id) else { return };
        for dependent_id in finished.dependents {
            let Some(dependent) = self.unfinished.get_mut(&dependent_id) else { continue };
            dependent.blocker_count -= 1;
            if dependent.blocker_count == 0
                && let Some(task) = dependent.blocked.take()
            {
                self.ready.insert(dependent_id, task);
            }
        }
    }
}

/// Hands a value from one task to a later one. Clones share the value.
///
/// The value is moved in and out, and cannot be borrowed. So a task that works on it, as a writer does on its file,
/// holds no lock meanwhile, and is free to use rayon.
pub struct Relay<T>(Arc<Mutex<Option<T>>>);

impl<T> Default for Relay<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Relay<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Relay<T> {
    /// A relay that starts with a value.
    pub fn holding(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(value))))
    }

    /// Leaves a value for a later task.
    pub fn put(&self, value: T) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
    }

    /// Takes the value. The caller must run after the task that left it.
    pub fn take(&self) -> T {
        let value = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        value.expect("a task takes from a relay only after another has filled it")
    }

    /// Takes the value, works on it, and leaves it for a later task.
    pub fn update<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.take();
        let outcome = work(&mut value);
        self.put(value);
        outcome
    }
}

/// Works on all items at once, and gives the results in the items' order. `label` names the work in a trace.
///
/// An error keeps later items from starting. The error that is returned is that of the earliest item that fails.
pub fn try_map<I: Send, T: Send, E: Send>(
    label: &'static str,
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let work = &work;
    let mut results = Vec::new();
    Tasks::run(|tasks| {
        for item in items {
            let result = Relay::default();
            results.push(result.clone());
            tasks.add(label, 0, &[], move |_| work(item).map(|value| result.put(value)));
        }
    })?;
    Ok(results.iter().map(Relay::take).collect())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

    use rayon::prelude::*;

    use super::*;
    use crate::random::Seed;

    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }

    #[test]
    fn the_earliest_error_is_given_and_each_thread_stops_at_its_first() {
        for threads in [1, 2, 5] {
            let failures = AtomicUsize::new(0);
            let work = |item: usize| {
                if item < 40 {
                    return Ok(item);
                }
                failures.fetch_add(1, Ordering::Relaxed);
                Err(item)
            };
            assert_eq!(pool(threads).install(|| try_map("item", 0..40, work)), Ok(Vec::from_iter(0..40)));
            assert_eq!(pool(threads).install(|| try_map("item", 0..10_000, work)), Err(40));
            assert!(failures.into_inner() <= threads);
        }
    }

    #[test]
    fn every_task_of_a_random_graph_runs_once_and_after_those_that_it_names() {
        for (seed, threads) in (0..30).zip([1, 3, 32].into_iter().cycle()) {
            let has_run = &Vec::from_iter((0..300).map(|_| AtomicBool::new(false)));
            let outcome = pool(threads).install(|| {
                Tasks::run(|tasks| {
                    // The tasks are added by a task, so the first ones end while the others are being added.
                    tasks.add("plan", 0, &[], move |tasks| {
                        let mut random = Seed(seed).stream();
                        let mut ids = Vec::new();
                        for index in 0..has_run.len() {
                            let picks = (0..index.min(3)).map(|_| (random.fraction() * index as f32) as usize);
                            let earlier = Vec::from_iter(picks);
                            let after = Vec::from_iter(earlier.iter().map(|&index| ids[index]));
                            ids.push(tasks.add("work", index / 10, &after, move |_| {
                                assert!(earlier.iter().all(|&index| has_run[index].load(Ordering::SeqCst)));
                                // A task may use rayon.
                                assert_eq!((0..100).into_par_iter().sum::<i32>(), 4950);
                                assert!(!has_run[index].swap(true, Ordering::SeqCst));
                                Ok::<_, ()>(())
                            }));
                        }
                        Ok(())
                    });
                })
            });
            assert_eq!(outcome, Ok(()));
            assert!(has_run.iter().all(|flag| flag.load(Ordering::SeqCst)));
        }
    }
}
