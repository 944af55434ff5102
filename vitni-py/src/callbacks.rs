//! Calls Python from a gateway's threads, until the interpreter is about to exit.
//!
//! An exiting interpreter ends any other thread that asks for the GIL, and a thread that it ends
//! inside Rust code aborts the process.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use pyo3::prelude::*;

/// How long an exit waits for callbacks, since a signer may never return.
const PATIENCE: Duration = Duration::from_secs(5);

static ARE_STOPPED: AtomicBool = AtomicBool::new(false);
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// Runs `callback`, unless the interpreter is exiting.
pub(crate) fn call_back<T>(callback: impl FnOnce(Python) -> T) -> Option<T> {
    UNDER_WAY.fetch_add(1, SeqCst);
    let result = if are_stopped() { None } else { Python::try_attach(callback) };
    UNDER_WAY.fetch_sub(1, SeqCst);
    result
}

pub(crate) fn are_stopped() -> bool {
    ARE_STOPPED.load(SeqCst)
}

/// Lets no more callbacks begin, and waits for those that have. Python calls this at exit.
#[pyfunction]
pub(crate) fn stop_callbacks(py: Python) {
    ARE_STOPPED.store(true, SeqCst);
    let began = Instant::now();
    while UNDER_WAY.load(SeqCst) > 0 && began.elapsed() < PATIENCE {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}
