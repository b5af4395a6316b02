//! Keeps stored values, such as bolts and poses, in memory for as long as a frame needs them.
//!
//! A store of values only finds them, and does not own them. Each frame that is being made has a [`Hold`], which owns a
//! share in all that the frame's plan lists and in all else that its tasks use. So a value is dropped with the last
//! hold on it, and nothing has to guess how long it will be wanted.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

/// The most bytes of unplanned values that one hold keeps. A frame that is made alone may step through the poses of
/// many earlier frames, and must not keep them all.
const MAX_UNPLANNED_BYTES: usize = 128 << 20;

thread_local! {
    /// The hold of the task that is running on this thread, if any is.
    static ACTIVE_HOLD: RefCell<Option<Hold>> = const { RefCell::new(None) };
}

/// A share in a value of any type.
type ValueShare = Arc<dyn Send + Sync>;

/// The values that one frame needs. Clones share them.
#[derive(Clone, Default)]
pub struct Hold(Arc<Mutex<HeldValues>>);

#[derive(Default)]
struct HeldValues {
    by_address: FxHashMap<usize, ValueShare>,
    /// The large values that no plan listed, starting with the earliest.
    unplanned: VecDeque<UnplannedValue>,
    /// The sum of their sizes.
    unplanned_bytes: usize,
}

struct UnplannedValue {
    address: usize,
    bytes: usize,
}

/// Puts back the hold that was active before, when it is dropped, and so even if the work panics.
struct OuterHold(Option<Hold>);

impl Drop for OuterHold {
    fn drop(&mut self) {
        ACTIVE_HOLD.set(self.0.take());
    }
}

impl Hold {
    /// Runs `work`, and keeps every stored value that it uses.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let _outer = OuterHold(ACTIVE_HOLD.replace(Some(self.clone())));
        work()
    }

    /// Keeps a value that a plan lists.
    pub fn keep<T: Send + Sync + 'static>(&self, value: &Arc<T>) {
        self.values().by_address.insert(Arc::as_ptr(value).addr(), value.clone());
    }

    /// Keeps a value in the hold of the task that is running on this thread, if any is. `bytes` is the value's size,
    /// or 0 if it is small.
    pub fn keep_in_active<T: Send + Sync + 'static>(value: &Arc<T>, bytes: usize) {
        ACTIVE_HOLD.with_borrow(|hold| {
            if let Some(hold) = hold {
                hold.keep_unplanned(value, bytes);
            }
        });
    }

    fn keep_unplanned<T: Send + Sync + 'static>(&self, value: &Arc<T>, bytes: usize) {
        let address = Arc::as_ptr(value).addr();
        let mut values = self.values();
        let is_new = values.by_address.insert(address, value.clone()).is_none();
        if !is_new || bytes == 0 {
            return;
        }
        values.unplanned.push_back(UnplannedValue { address, bytes });
        values.unplanned_bytes += bytes;
        while values.unplanned_bytes > MAX_UNPLANNED_BYTES
            && values.unplanned.len() > 1
            && let Some(earliest) = values.unplanned.pop_front()
        {
            values.by_address.remove(&earliest.address);
            values.unplanned_bytes -= earliest.bytes;
        }
    }

    fn values(&self) -> MutexGuard<'_, HeldValues> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
