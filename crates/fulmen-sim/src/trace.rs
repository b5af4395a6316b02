//! Records how long each task takes and what it waits for, so that a benchmark can work out how much faster a machine
//! with more cores would be.
//!
//! The work is planned as if there were many threads, but must run in a pool of one. So the tasks do not disturb each
//! other's times, and all of them are recorded on that one thread.

use std::cell::RefCell;

thread_local! {
    /// The trace that is being recorded on this thread, if any is.
    static RECORDER: RefCell<Option<TraceRecorder>> = const { RefCell::new(None) };
}

/// One task that ran. All times are in seconds, on the clock that [`record`] was given.
#[derive(Clone, Debug, Default)]
pub struct TracedTask {
    /// The kind of work, such as `bolt`.
    pub label: &'static str,
    /// The tasks of one graph are numbered from 0, in the order in which they were added.
    pub number: u64,
    /// Of the tasks that are ready, those of the earliest stage start first, and then those with the lowest number.
    pub stage: usize,
    /// The numbers of the tasks that had to end before it could start.
    pub after: Vec<u64>,
    /// When it was added to the graph, which another task may have done.
    pub added_at: f64,
    /// When it started.
    pub start: f64,
    /// When it ended.
    pub end: f64,
    /// When each stored value that it used was finished, unless it made that value itself.
    pub used_values_made_at: Vec<f64>,
}

struct TraceRecorder {
    clock: fn() -> f64,
    thread_count: usize,
    graphs: Vec<Vec<TracedTask>>,
    /// The task that is running. Any graph that it runs counts as a part of it.
    running: Option<TracedTask>,
}

/// Runs `work` as if there were `thread_count` threads, and gives the tasks of each graph that it ran, in the order in
/// which they ran. Call it inside a rayon pool of one thread.
pub fn record(thread_count: usize, clock: fn() -> f64, work: impl FnOnce()) -> Vec<Vec<TracedTask>> {
    RECORDER.set(Some(TraceRecorder { clock, thread_count, graphs: Vec::new(), running: None }));
    work();
    RECORDER.take().map_or(Vec::new(), |recorder| recorder.graphs)
}

fn with_recorder<T>(change: impl FnOnce(&mut TraceRecorder) -> Option<T>) -> Option<T> {
    RECORDER.with_borrow_mut(|recorder| change(recorder.as_mut()?))
}

/// The time on the trace's clock, if a trace is being recorded.
pub(crate) fn now() -> Option<f64> {
    with_recorder(|recorder| Some((recorder.clock)()))
}

/// The number of threads to plan for, if a trace is being recorded.
pub(crate) fn thread_count() -> Option<usize> {
    with_recorder(|recorder| Some(recorder.thread_count))
}

/// Starts on the tasks of a new graph, and returns whether they are to be recorded.
pub(crate) fn begin_graph() -> bool {
    with_recorder(|recorder| recorder.running.is_none().then(|| recorder.graphs.push(Vec::new()))).is_some()
}

/// Runs the `work` of a task, and adds the task to the latest graph with its times.
pub(crate) fn time_task<T>(task: TracedTask, work: impl FnOnce() -> T) -> T {
    with_recorder(|recorder| recorder.running.replace(TracedTask { start: (recorder.clock)(), ..task }));
    let outcome = work();
    with_recorder(|recorder| {
        let task = TracedTask { end: (recorder.clock)(), ..recorder.running.take()? };
        recorder.graphs.last_mut().map(|graph| graph.push(task))
    });
    outcome
}

/// Notes that the running task uses a stored value which was finished at this time.
pub(crate) fn note_use_of_value_made_at(time: f64) {
    with_recorder(|recorder| {
        let task = recorder.running.as_mut()?;
        (time < task.start && !task.used_values_made_at.contains(&time)).then(|| task.used_values_made_at.push(time))
    });
}
