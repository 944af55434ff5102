//! Warnings on stderr that cannot stop the gateway, even if nobody reads them.

use std::{
    io::{self, Write},
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, SyncSender},
    },
    thread,
    time::Duration,
};

/// How many lines wait while stderr is full. Further lines are dropped.
const MAX_WAITING: usize = 100_000;

/// How long a caller waits for its line to be written, unless stderr is known to be full.
const PATIENCE: Duration = Duration::from_millis(500);

static IS_FULL: AtomicBool = AtomicBool::new(false);

/// Each line comes with a sender, whose drop says that the line is written.
static LINES: LazyLock<SyncSender<(String, mpsc::Sender<()>)>> = LazyLock::new(|| {
    let (lines, waiting) = mpsc::sync_channel::<(String, _)>(MAX_WAITING);
    thread::spawn(move || {
        for (line, _is_written) in waiting {
            _ = io::stderr().write_all(line.as_bytes());
            IS_FULL.store(false, Ordering::Relaxed);
        }
    });
    lines
});

/// A warning may hold the only copy of a receipt, so it goes to stderr if `tracing` would drop it.
pub(crate) fn warn(warning: &str) {
    if tracing::enabled!(tracing::Level::WARN) {
        tracing::warn!("{warning}");
    } else {
        write_line(&format!("vitni: {warning}"));
    }
}

/// Writes a line to stderr, and waits for that only as long as stderr is being read.
pub fn write_line(line: &str) {
    let (is_written, written) = mpsc::channel();
    if LINES.try_send((format!("{line}\n"), is_written)).is_ok()
        && !IS_FULL.load(Ordering::Relaxed)
        && written.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout)
    {
        IS_FULL.store(true, Ordering::Relaxed);
    }
}
