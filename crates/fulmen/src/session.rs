//! What a program shares with the work that it starts: reports of progress, a way to cancel, and the models in memory.
//!
//! The library never prints or exits. The command line, the Blender worker and the Python package each pass in a
//! [`Session`], and show its reports in their own way.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fulmen_sim::Cancel;

use crate::lock::lock;
use crate::models::Models;
use crate::{Error, Result};

/// The count of frames is reported at most this many times in one bake, so that a long shot does not flood a farm's
/// log.
const MAX_REPORTS: usize = 1000;

/// A report on how a bake is going.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress<'a> {
    /// More frames are done. The count never falls within one bake or batch.
    Frames {
        /// The frames that are done so far.
        done: usize,
        /// The frames in the whole bake or batch.
        total: usize,
    },
    /// This file is complete, under its own name.
    Wrote(&'a Path),
}

/// A function that takes the reports.
type Listener = dyn Fn(Progress<'_>) + Send + Sync;

/// Reports progress, cancels work, and keeps unchanged model files parsed and indexed. Clones share all three.
///
/// Work runs on the current rayon pool, so `ThreadPool::install` limits its threads.
///
/// ```
/// use fulmen::{Error, Scene, Session};
///
/// let session = Session::new().with_progress(|progress| eprintln!("{progress:?}"));
/// let shot = Scene::parse("[[strike]]\nfrom = [0, 0, 100]\nto = [10, 0, 0]", ".")?.open(&session)?;
/// session.cancel(); // from any thread
/// assert!(matches!(shot.frame(None), Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Session {
    /// The flag that long work looks at, to learn that it must stop.
    pub(crate) cancel: Cancel,
    /// The model files that have been read, so that a later scene need not read them again.
    pub(crate) models: Arc<Models>,
    /// The outputs that are being written, by their temporary names.
    pub(crate) temporary_files: Arc<Mutex<BTreeSet<PathBuf>>>,
    listener: Option<Arc<Listener>>,
}

impl Session {
    /// A silent session with no models loaded.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `listener`, from any thread, as work goes on.
    #[must_use]
    pub fn with_progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// A session with the same models and listener as this one, but which is cancelled separately. A server makes one
    /// for each request.
    #[must_use]
    pub fn renewed(&self) -> Self {
        Self { cancel: Cancel::default(), ..self.clone() }
    }

    /// Makes all work in this session fail with [`Error::Cancelled`], from now on. It leaves no partial file.
    pub fn cancel(&self) {
        self.cancel.request();
    }

    /// Removes the temporary files and lets no other start, for a process that will exit without waiting for its work.
    pub(crate) fn abandon(&self) {
        let paths = lock(&self.temporary_files);
        for path in paths.iter() {
            _ = std::fs::remove_file(path);
        }
        // The list stays locked for ever, so any thread that tries to start another file waits until the process ends.
        std::mem::forget(paths);
    }

    /// Fails with [`Error::Cancelled`] once the session has been cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        self.cancel.check().map_err(|_| Error::Cancelled)
    }

    /// Passes a report to the listener, if there is one.
    pub(crate) fn report(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }
}

/// Counts the frames of a bake or a batch as they are done, and reports the count to a session.
pub(crate) struct Meter<'a> {
    session: &'a Session,
    done: Mutex<usize>,
    total: usize,
}

impl<'a> Meter<'a> {
    pub(crate) fn start(session: &'a Session, total: usize) -> Self {
        session.report(Progress::Frames { done: 0, total });
        Self { session, done: Mutex::new(0), total }
    }

    /// Adds `frames` to the count. The lock is held during the report, so that the counts arrive in order.
    pub(crate) fn advance(&self, frames: usize) {
        let mut done = lock(&self.done);
        let step_of = |count: usize| count * MAX_REPORTS / self.total.max(1);
        let earlier_step = step_of(*done);
        *done += frames;
        if step_of(*done) > earlier_step {
            self.session.report(Progress::Frames { done: *done, total: self.total });
        }
    }
}
