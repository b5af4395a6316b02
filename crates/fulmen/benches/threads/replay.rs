//! Works out from a trace of tasks how long they would take on more cores, by replaying the scheduler.
//!
//! Whenever a core is free, it takes the ready task that the real scheduler would. Each task takes as long as it did
//! alone, and keeps to one core, although a renderer's or a writer's task can really use more. All the time outside the
//! tasks counts as serial. The replay knows nothing of memory bandwidth, or of a search tree that one task builds while
//! others wait for it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use fulmen_sim::trace::TracedTask;

/// Times are whole nanoseconds, so that they can be sorted.
type Nanoseconds = u64;

/// A task may not start until another has run for `delay`.
#[derive(Clone, Copy)]
struct Constraint {
    /// The index of that other task.
    task: usize,
    delay: Nanoseconds,
}

/// The tasks of one graph in the order in which they ran, with what each had to wait for.
pub struct Replay<'a> {
    tasks: &'a [TracedTask],
    constraints: Vec<Vec<Constraint>>,
}

fn nanoseconds(seconds: f64) -> Nanoseconds {
    (seconds * 1e9) as Nanoseconds
}

fn duration(task: &TracedTask) -> Nanoseconds {
    nanoseconds(task.end - task.start)
}

impl<'a> Replay<'a> {
    pub fn new(tasks: &'a [TracedTask]) -> Self {
        let index_of: HashMap<u64, usize> =
            tasks.iter().enumerate().map(|(index, task)| (task.number, index)).collect();
        let until_time = |&time: &f64| {
            let index = tasks.partition_point(|task| task.start <= time).checked_sub(1)?;
            (time <= tasks[index].end)
                .then(|| Constraint { task: index, delay: nanoseconds(time - tasks[index].start) })
        };
        let until_end = |number: &u64| Constraint { task: index_of[number], delay: duration(&tasks[index_of[number]]) };
        let constraints_of = |task: &TracedTask| {
            let times = task.used_values_made_at.iter().chain([&task.added_at]);
            times.filter_map(until_time).chain(task.after.iter().map(until_end)).collect()
        };
        Self { tasks, constraints: tasks.iter().map(constraints_of).collect() }
    }

    /// The seconds from the start of the first task to the end of the last, on so many cores.
    pub fn seconds_on(&self, core_count: usize) -> f64 {
        let mut followers = vec![Vec::new(); self.tasks.len()];
        for (index, constraints) in self.constraints.iter().enumerate() {
            for constraint in constraints {
                followers[constraint.task].push(Constraint { task: index, delay: constraint.delay });
            }
        }
        let mut unknown_counts = Vec::from_iter(self.constraints.iter().map(Vec::len));
        let mut ready_times = vec![0; self.tasks.len()];
        // A task is due once the time at which it will be ready is known.
        let free_tasks = (0..self.tasks.len()).filter(|&index| unknown_counts[index] == 0);
        let mut due = BinaryHeap::from_iter(free_tasks.map(|index| Reverse((0, index))));
        let mut ready = BinaryHeap::new();
        let mut core_free_times = BinaryHeap::from(vec![Reverse(0); core_count]);
        let mut now = 0;
        for _ in self.tasks {
            let Reverse(core_free_time) = core_free_times.pop().unwrap();
            now = now.max(core_free_time);
            while let Some(&Reverse((ready_time, index))) = due.peek()
                && (ready_time <= now || ready.is_empty())
            {
                now = now.max(ready_time);
                due.pop();
                ready.push(Reverse((self.tasks[index].stage, self.tasks[index].number, index)));
            }
            let Reverse((_, _, started)) = ready.pop().unwrap();
            core_free_times.push(Reverse(now + duration(&self.tasks[started])));
            for &Constraint { task, delay } in &followers[started] {
                ready_times[task] = ready_times[task].max(now + delay);
                unknown_counts[task] -= 1;
                if unknown_counts[task] == 0 {
                    due.push(Reverse((ready_times[task], task)));
                }
            }
        }
        core_free_times.into_iter().map(|Reverse(time)| time).max().unwrap_or(0) as f64 * 1e-9
    }

    /// Adds up, for each kind of task, the seconds that it has on the longest chain of tasks that must run in order.
    pub fn add_longest_chain(&self, seconds_by_label: &mut BTreeMap<&'static str, f64>) {
        let mut starts = Vec::<Nanoseconds>::new();
        let mut tightest = Vec::new();
        for constraints in &self.constraints {
            let allowed_start = |constraint: &Constraint| starts[constraint.task] + constraint.delay;
            let constraint = constraints.iter().copied().max_by_key(allowed_start);
            starts.push(constraint.as_ref().map_or(0, allowed_start));
            tightest.push(constraint);
        }
        let last = (0..self.tasks.len()).max_by_key(|&index| starts[index] + duration(&self.tasks[index]));
        let mut link = last.map(|task| Constraint { task, delay: duration(&self.tasks[task]) });
        while let Some(Constraint { task, delay }) = link {
            *seconds_by_label.entry(self.tasks[task].label).or_default() += delay as f64 * 1e-9;
            link = tightest[task];
        }
    }
}
