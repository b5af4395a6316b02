//! Records the frames on which some work reads the scene's objects.
//!
//! An object may come from a sequence of files, one for each frame. An output then depends only on the files that were
//! read to make it, and no others need be hashed. Work that uses a stored value counts as having read all that went
//! into that value, so the record is the same whichever thread or process made the value.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

thread_local! {
    /// The record of the innermost [`Sourced::record`] that is running on this thread, if any is.
    static OPEN_RECORD: RefCell<Option<FramesRead>> = const { RefCell::new(None) };
}

/// Tells one object from all the others in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectSerial(u64);

impl ObjectSerial {
    pub fn unused() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Notes that the running work depends on the object from one frame to another, which may come in either order.
    ///
    /// A time between two frames counts as both of them.
    pub fn note_read(self, [from, to]: [f64; 2]) {
        let run = ReadRun { object: self, first: from.min(to).floor() as i32, last: from.max(to).ceil() as i32 };
        OPEN_RECORD.with_borrow_mut(|record| {
            if let Some(record) = record {
                record.add_run(run);
            }
        });
    }
}

/// Consecutive frames of one object.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ReadRun {
    object: ObjectSerial,
    first: i32,
    last: i32,
}

/// The whole frames on which objects were read. Only objects that have a file for each frame are listed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FramesRead {
    /// These are sorted by object and then by frame, and no two overlap or touch.
    runs: Vec<ReadRun>,
}

impl FramesRead {
    /// What the work that is running on this thread has read so far.
    pub fn so_far() -> Self {
        OPEN_RECORD.with_borrow(|record| record.clone().unwrap_or_default())
    }

    /// Adds the frames of another record.
    pub fn add(&mut self, other: &Self) {
        for &run in &other.runs {
            self.add_run(run);
        }
    }

    fn add_run(&mut self, mut run: ReadRun) {
        let is_before = |other: &ReadRun| (other.object, other.last.saturating_add(1)) < (run.object, run.first);
        let start = self.runs.partition_point(is_before);
        let mut end = start;
        while let Some(other) = self.runs.get(end)
            && other.object == run.object
            && other.first <= run.last.saturating_add(1)
        {
            run.first = run.first.min(other.first);
            run.last = run.last.max(other.last);
            end += 1;
        }
        self.runs.splice(start..end, [run]);
    }

    /// The frames of one object, in order.
    pub(crate) fn of(&self, object: ObjectSerial) -> Vec<i32> {
        self.runs.iter().filter(|run| run.object == object).flat_map(|run| run.first..=run.last).collect()
    }

    /// Counts these frames as read by the work that is running on this thread.
    pub fn note(&self) {
        if self.runs.is_empty() {
            return;
        }
        OPEN_RECORD.with_borrow_mut(|record| {
            if let Some(record) = record {
                record.add(self);
            }
        });
    }
}

/// A value, with the frames that were read to make it.
pub struct Sourced<T> {
    value: T,
    frames_read: FramesRead,
}

/// Puts back the record that was open before, when it is dropped, and so even if the work panics.
struct OuterRecord(Option<FramesRead>);

impl Drop for OuterRecord {
    fn drop(&mut self) {
        OPEN_RECORD.set(self.0.take());
    }
}

impl<T> Sourced<T> {
    /// Runs `make`, and records what it reads on this thread. The caller counts as reading that only when it takes the
    /// value.
    pub fn record(make: impl FnOnce() -> T) -> Self {
        let _outer = OuterRecord(OPEN_RECORD.replace(Some(FramesRead::default())));
        let value = make();
        Self { value, frames_read: OPEN_RECORD.take().unwrap_or_default() }
    }

    /// [`Sourced::record`] for work that may fail.
    pub fn try_record<E>(make: impl FnOnce() -> Result<T, E>) -> Result<Self, E> {
        let Sourced { value, frames_read } = Sourced::record(make);
        Ok(Self { value: value?, frames_read })
    }

    /// The value. Its frames count as read by the work that is running on this thread.
    pub fn get(&self) -> &T {
        self.frames_read.note();
        &self.value
    }

    /// The value. Its frames count as read by the work that is running on this thread.
    pub fn into_value(self) -> T {
        self.frames_read.note();
        self.value
    }

    /// The frames that were read to make the value.
    pub fn frames_read(&self) -> &FramesRead {
        &self.frames_read
    }
}

/// Runs `work`, and leaves what it reads out of the caller's record.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _outer = OuterRecord(OPEN_RECORD.take());
    work()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_record_holds_just_the_frames_that_were_read_or_went_into_a_value_that_was_taken() {
        let objects = [ObjectSerial::unused(), ObjectSerial::unused()];
        for seed in 0..200 {
            let mut random = Seed(seed).stream();
            let mut expected = [BTreeSet::new(), BTreeSet::new()];
            let whole = Sourced::record(|| {
                for _ in 0..12 {
                    let index = usize::from(random.fraction() < 0.5);
                    let from = f64::from(random.between(-20.0, 20.0));
                    let to = from + f64::from(random.between(-3.0, 3.0));
                    let part = Sourced::record(|| objects[index].note_read([from, to]));
                    if random.fraction() < 0.7 {
                        part.get();
                        expected[index].extend(from.min(to).floor() as i32..=from.max(to).ceil() as i32);
                    }
                }
            });
            assert_eq!(objects.map(|object| whole.frames_read().of(object)), expected.map(Vec::from_iter));
        }
    }
}
