//! Holding back signals while a private key and the files that go with it are written.

/// Does `work`, and only then lets a signal that came meanwhile end the process. Otherwise a key
/// could be left with no keyring that lists it, or with no log.
#[cfg(unix)]
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> std::io::Result<T> {
    use std::sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    };

    use signal_hook::{consts::*, flag, low_level::emulate_default_handler};

    let (is_done, caught) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2] {
        flag::register_usize(signal, caught.clone(), signal as usize)?;
        flag::register_conditional_default(signal, is_done.clone())?;
    }
    let outcome = work();
    is_done.store(true, SeqCst);
    match caught.load(SeqCst) {
        0 => Ok(outcome),
        signal => emulate_default_handler(signal as i32).map(|()| outcome),
    }
}

#[cfg(not(unix))]
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> std::io::Result<T> {
    Ok(work())
}
