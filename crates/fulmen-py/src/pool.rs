//! Keeps one pool of threads from call to call, since starting a thread for each core can take longer than making a
//! frame.
//!
//! rayon's own global pool would not do, because threads do not survive the fork that `multiprocessing` makes. This
//! pool is stopped before each fork, and is started again when it is next needed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// It is locked only with Python's global interpreter lock held, and so never during a fork.
static KEPT_POOL: Mutex<Option<KeptPool>> = Mutex::new(None);

struct KeptPool {
    pool: Arc<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
    /// The process that the threads belong to.
    process_id: u32,
}

/// A pool of so many threads. With `None`, it is the kept pool, which has one for each core.
pub fn pool_of(thread_count: Option<u16>) -> Result<Arc<ThreadPool>, ThreadPoolBuildError> {
    if let Some(thread_count) = thread_count {
        return ThreadPoolBuilder::new().num_threads(thread_count.into()).build().map(Arc::new);
    }
    let mut kept_pool = kept_pool();
    if let Some(kept) = &*kept_pool {
        return Ok(kept.pool.clone());
    }
    let mut threads = Vec::new();
    let builder = ThreadPoolBuilder::new().spawn_handler(|thread| {
        threads.push(std::thread::Builder::new().spawn(|| thread.run())?);
        Ok(())
    });
    let pool = Arc::new(builder.build()?);
    *kept_pool = Some(KeptPool { pool: pool.clone(), threads, process_id: std::process::id() });
    Ok(pool)
}

/// Stops the kept threads. Python calls this before it forks, and would warn if they still ran.
#[pyfunction]
pub fn stop_threads() {
    let Some(KeptPool { pool, threads, .. }) = kept_pool().take() else { return };
    // If another Python thread is using the pool, its threads stop when that call ends.
    if let Some(pool) = Arc::into_inner(pool) {
        drop(pool);
        for thread in threads {
            _ = thread.join();
        }
    }
}

fn kept_pool() -> MutexGuard<'static, Option<KeptPool>> {
    let mut kept_pool = KEPT_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    // Another Python thread may have started the pool again just before a fork. Its threads are not in this process, so
    // it can be neither used nor stopped.
    std::mem::forget(kept_pool.take_if(|kept| kept.process_id != std::process::id()));
    kept_pool
}
