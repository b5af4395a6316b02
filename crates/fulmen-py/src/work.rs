//! Runs long work without Python's global interpreter lock (GIL), and turns its errors into Python exceptions.
//!
//! Python handles signals only on its main thread, and a callback should run on the thread that passed it in. So the
//! work runs on other threads, while the calling thread waits, calls the progress callback and watches for Ctrl-C.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use fulmen::{Error, Progress, Session};
use pyo3::prelude::*;

use crate::pool::pool_of;

pyo3::import_exception!(fulmen._errors, FulmenError);
pyo3::import_exception!(fulmen._errors, InputError);
pyo3::import_exception!(fulmen._errors, FileError);

/// The longest that Python waits for a chance to handle signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The Python exception for an error, with the command line's message.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Input(_) => InputError::new_err(error.to_string()),
        Error::Io { .. } => FileError::new_err(error.to_string()),
        Error::Cancelled => FulmenError::new_err(error.to_string()),
    }
}

/// A session that can be cancelled on its own, and that shares its loaded models with all the others in this process.
pub fn new_session() -> Session {
    static SHARED: LazyLock<Session> = LazyLock::new(Session::new);
    SHARED.renewed()
}

/// How the Python caller wants work to be run. Its fields come by name from the class `Caller` in `_values.py`.
#[derive(Default, FromPyObject)]
pub struct Caller {
    /// A function that takes the frames done and the frames in all.
    progress: Option<Py<PyAny>>,
    /// By default there is one thread for each core.
    threads: Option<u16>,
}

/// What the work tells the calling thread.
enum WorkMessage {
    Progress { done: usize, total: usize },
    Ended,
}

/// Sends [`WorkMessage::Ended`] when it is dropped, and so even if the work panics.
struct EndNotice(Sender<WorkMessage>);

impl Drop for EndNotice {
    fn drop(&mut self) {
        _ = self.0.send(WorkMessage::Ended);
    }
}

impl Caller {
    /// Runs `work`. An exception from a signal handler or the callback cancels `session`, and is raised once the work
    /// has stopped.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        session: &Session,
        work: impl FnOnce(&Session) -> fulmen::Result<T> + Send,
    ) -> PyResult<T> {
        let pool = pool_of(self.threads);
        let pool = pool.map_err(|cause| FulmenError::new_err(format!("could not start threads: {cause}")))?;

        let (sender, receiver) = mpsc::channel();
        let end_notice = EndNotice(sender.clone());
        let session = session.clone().with_progress(move |progress| {
            if let Progress::Frames { done, total } = progress {
                _ = sender.send(WorkMessage::Progress { done, total });
            }
        });
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| {
                let _end_notice = end_notice;
                pool.install(|| work(&session))
            });
            let waited = self.wait_for_end(py, receiver);
            if waited.is_err() {
                session.cancel();
            }
            let result = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            waited?;
            result.map_err(exception)
        })
    }

    /// Passes on the work's progress until it ends, or until a signal handler or the callback raises an exception.
    fn wait_for_end(&self, py: Python<'_>, receiver: Receiver<WorkMessage>) -> PyResult<()> {
        // `detach` takes only what may be shared between threads, which a bare receiver may not.
        let receiver = Mutex::new(receiver);
        loop {
            let message = py.detach(|| match receiver.lock() {
                Ok(receiver) => receiver.recv_timeout(SIGNAL_INTERVAL),
                Err(_) => Err(RecvTimeoutError::Disconnected),
            });
            py.check_signals()?;
            match message {
                Ok(WorkMessage::Progress { done, total }) => {
                    if let Some(callback) = &self.progress {
                        callback.call1(py, (done, total))?;
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Ok(WorkMessage::Ended) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }
}
