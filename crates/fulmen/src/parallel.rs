//! Parallel work that stops at an error, and yet fails in the same way on any number of threads.

use std::collections::VecDeque;

use fulmen_sim::TaskId;

use crate::Result;

/// [`fulmen_sim::try_map`] for this crate's errors, so that a closure need not name its error type.
pub(crate) fn try_map<I: Send, T: Send>(
    label: &'static str,
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    fulmen_sim::try_map(label, items, work)
}

/// Limits how many tasks of one kind run at once, by making each wait for an earlier one.
pub(crate) struct TaskLimit {
    max_at_once: usize,
    /// The latest tasks, of which there are at most `max_at_once`.
    latest: VecDeque<TaskId>,
}

impl TaskLimit {
    pub(crate) fn new(max_at_once: usize) -> Self {
        Self { max_at_once, latest: VecDeque::new() }
    }

    /// Calls `add_task` with the task that the new one must wait for, if there is one.
    pub(crate) fn add(&mut self, add_task: impl FnOnce(Option<TaskId>) -> TaskId) -> TaskId {
        let blocker = if self.latest.len() >= self.max_at_once { self.latest.pop_front() } else { None };
        let task = add_task(blocker);
        self.latest.push_back(task);
        task
    }
}
