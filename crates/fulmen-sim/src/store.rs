//! Shares what is costly to make, such as a grown bolt or an object's pose, among all the frames that use it.
//!
//! A [`Store`] finds a value by a key, and makes it if there is none. The value stays in memory while a [`Hold`] keeps
//! it, and each frame that is being made has one of those. A store changes how long a frame takes, and never what the
//! frame holds.
//!
//! A thread that wants a value which another is making waits for it. That cannot hang, because nothing that makes a
//! value has any way to start parallel work: effects only write plans, and the thread pool is in a later module.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::error::Error;
use crate::frames_read::Sourced;
use crate::hold::Hold;
use crate::trace;

/// By default, this many of the latest values stay in memory even if no frame holds them. So a caller that asks for
/// frames here and there does not grow a lone bolt again.
const DEFAULT_SPARE_VALUES: usize = 2;

/// The key for a value that belongs to a frame, which may have a fraction.
pub fn frame_key(frame: f64) -> i64 {
    // Adding zero turns -0 into 0, which has other bits.
    (frame + 0.0).to_bits().cast_signed()
}

/// The place of one value, which may not have been made yet.
pub struct StoreSlot<T, E>(OnceLock<SlotValue<T, E>>);

struct SlotValue<T, E> {
    outcome: Sourced<Result<Arc<T>, E>>,
    /// About how much memory it takes, or 0 if that is little.
    bytes: usize,
    /// When it was finished, if a trace of the tasks was being recorded.
    finished_at: Option<f64>,
}

impl<T, E> StoreSlot<T, E> {
    pub fn is_filled(&self) -> bool {
        self.0.get().is_some()
    }
}

/// Values of one kind, by a key that the caller chooses. A failure to make one is stored as a value is.
pub struct Store<T, E = Error> {
    slots: Mutex<StoreSlots<T, E>>,
    /// How many of the latest values stay in memory even if no frame holds them.
    spare_count: usize,
    /// Gives about how many bytes a value takes.
    measure: fn(&T) -> usize,
}

struct StoreSlots<T, E> {
    by_key: HashMap<i64, Weak<StoreSlot<T, E>>>,
    /// The keys of dropped values are next removed when there are more keys than this.
    capacity: usize,
    /// The values that were made last, starting with the latest.
    spares: VecDeque<Arc<StoreSlot<T, E>>>,
    /// The size of the largest value so far.
    largest_bytes: usize,
}

impl<T, E> Default for Store<T, E> {
    fn default() -> Self {
        let slots = StoreSlots { by_key: HashMap::new(), capacity: 0, spares: VecDeque::new(), largest_bytes: 0 };
        Self { slots: Mutex::new(slots), spare_count: DEFAULT_SPARE_VALUES, measure: |_| 0 }
    }
}

impl<T: Send + Sync + 'static, E: Clone + Send + Sync + 'static> Store<T, E> {
    /// Makes the store keep so many of its latest values even if no frame holds them.
    #[must_use]
    pub fn with_spares(self, spare_count: usize) -> Self {
        Self { spare_count, ..self }
    }

    /// A store of values that may be large. `measure` gives about how many bytes one takes.
    pub fn measured_by(measure: fn(&T) -> usize) -> Self {
        Self { measure, ..Self::default() }
    }

    /// The value for a key. If there is none, `make` makes it.
    pub fn get(&self, key: i64, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        self.get_shared(key, || make().map(Arc::new))
    }

    /// [`Store::get`] for a value that is already shared when it is made.
    pub fn get_shared(&self, key: i64, make: impl FnOnce() -> Result<Arc<T>, E>) -> Result<Arc<T>, E> {
        let slot = self.slot(key);
        let stored = slot.0.get_or_init(|| {
            let mut bytes = 0;
            let outcome = Sourced::record(|| make().inspect(|value| bytes = (self.measure)(value)));
            self.add_spare(&slot, bytes);
            SlotValue { outcome, bytes, finished_at: trace::now() }
        });
        Self::take_from(&slot, stored)
    }

    /// The value for a key, if it has been made and is still in memory.
    pub fn find(&self, key: i64) -> Option<Result<Arc<T>, E>> {
        let slot = self.slots().by_key.get(&key)?.upgrade()?;
        Some(Self::take_from(&slot, slot.0.get()?))
    }

    /// The place of the value for a key. The value stays in memory while its place does.
    pub(crate) fn slot(&self, key: i64) -> Arc<StoreSlot<T, E>> {
        let mut slots = self.slots();
        if let Some(slot) = slots.by_key.get(&key).and_then(Weak::upgrade) {
            return slot;
        }
        if slots.by_key.len() > slots.capacity {
            slots.by_key.retain(|_key, slot| slot.strong_count() > 0);
            // Waiting for twice as many keys spreads the cost of this pass over many calls.
            slots.capacity = 2 * slots.by_key.len();
        }
        let slot = Arc::new(StoreSlot(OnceLock::new()));
        slots.by_key.insert(key, Arc::downgrade(&slot));
        slot
    }

    /// The size of the largest value that has been made.
    pub fn largest_bytes(&self) -> usize {
        self.slots().largest_bytes
    }

    /// Gives a slot's value to the task that is running on this thread, whose frame then holds it.
    fn take_from(slot: &Arc<StoreSlot<T, E>>, stored: &SlotValue<T, E>) -> Result<Arc<T>, E> {
        Hold::keep_in_active(slot, stored.bytes);
        if let Some(time) = stored.finished_at {
            trace::note_use_of_value_made_at(time);
        }
        stored.outcome.get().clone()
    }

    fn add_spare(&self, slot: &Arc<StoreSlot<T, E>>, bytes: usize) {
        let mut slots = self.slots();
        slots.largest_bytes = slots.largest_bytes.max(bytes);
        slots.spares.push_front(slot.clone());
        let oldest = if slots.spares.len() > self.spare_count { slots.spares.pop_back() } else { None };
        // Freeing a large value takes a while, so the lock is released first.
        drop(slots);
        drop(oldest);
    }

    fn slots(&self) -> MutexGuard<'_, StoreSlots<T, E>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_made_once_and_is_dropped_with_the_last_hold_on_it() {
        let store = Store::<i64>::default().with_spares(0);
        let mut made = Vec::new();
        let mut previous_hold = Hold::default();
        for frame in 0..1000 {
            let hold = Hold::default();
            for key in frame..frame + 30 {
                let mut is_new = false;
                let make = || {
                    is_new = true;
                    Ok(key)
                };
                let value = hold.during(|| store.get(key, make)).unwrap();
                assert_eq!(*value, key);
                if is_new {
                    made.push(Arc::downgrade(&value));
                }
            }
            drop(std::mem::replace(&mut previous_hold, hold));
            assert_eq!(made.iter().filter(|value| value.strong_count() > 0).count(), 30);
            assert!(store.slots().by_key.len() < 70);
        }
        assert_eq!(made.len(), 1029);
    }

    #[test]
    fn a_hold_lets_go_of_its_earliest_unplanned_values_once_they_are_large() {
        let store = Store::<i64>::measured_by(|_| 50 << 20);
        let hold = Hold::default();
        hold.keep(&store.slot(0));
        for key in 0..10 {
            hold.during(|| store.get(key, || Ok(key))).unwrap();
        }
        assert_eq!(Vec::from_iter((0..10).filter(|&key| store.find(key).is_some())), [0, 8, 9]);
    }
}
