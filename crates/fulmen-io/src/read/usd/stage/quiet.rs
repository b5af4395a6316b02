//! Runs work of the `openusd` crate, and catches a panic in it without a message.
//!
//! The crate sorts a prim's nodes with a comparison that is not a total order, and on rare stages Rust's sort then
//! panics. Fulmen refuses such a stage with an error of its own. Only a panic hook can keep Rust from printing the
//! panic, so one is installed that hands every other panic to the hook that the program had.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

static HOOK: Once = Once::new();

thread_local! {
    /// Whether this thread is inside [`catch_quietly`].
    static IS_QUIET: Cell<bool> = const { Cell::new(false) };
}

/// Gives the result of `work`, or `None` if it unwinds. What it was working on must then never be used again.
pub fn catch_quietly<T>(work: impl FnOnce() -> T) -> Option<T> {
    HOOK.call_once(|| {
        let earlier_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_QUIET.get() {
                earlier_hook(panic);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(false);
    outcome.ok()
}
