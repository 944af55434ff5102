//! Runs a command, hashing its output on the way through.

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf, is_separator},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use sha2::{Digest, Sha256};
use vitni::Hash;

use super::signals::{self, Relay};
use crate::{
    GateError, RunOptions,
    files::hash::{BUFFER_BYTES, for_each_chunk},
    rules::RunOutcome,
};

/// After the command ends, its output is awaited for this many turns of this length. A server that
/// it left running may hold the pipe open for ever.
const TURNS: usize = 40;
const TURN: Duration = Duration::from_millis(50);

/// `command` is never empty, since it comes from a [`Definition`](crate::Definition).
pub(super) fn run(
    root: &Path,
    command: &[String],
    options: RunOptions,
) -> Result<RunOutcome, GateError> {
    let (program, arguments) = (&command[0], &command[1..]);
    // Systems differ on which folder a relative program is in.
    let path =
        if program.contains(is_separator) { root.join(program) } else { PathBuf::from(program) };
    let cannot_start = |cause| GateError::Start { program: program.clone(), cause };
    let relay = options.relay_signals.then(Relay::new).transpose().map_err(cannot_start)?;
    let (stdout, stdout_end) = io::pipe().map_err(cannot_start)?;
    let (stderr, stderr_end) = io::pipe().map_err(cannot_start)?;
    let mut child = (vitni_store::user_command(path).args(arguments).current_dir(root))
        .stdout(stdout_end)
        .stderr(stderr_end)
        .spawn()
        .map_err(cannot_start)?;
    let (stdout, stderr) = (Pump::start(stdout, io::stdout()), Pump::start(stderr, io::stderr()));
    let waited = match relay {
        Some(mut relay) => relay.wait(&mut child),
        None => child.wait().map(|status| (status, false)),
    };
    let (status, was_stopped) = waited.map_err(GateError::io("wait for", program.as_ref()))?;
    let ((stdout, lost_stdout), (stderr, lost_stderr)) = (stdout.finish(), stderr.finish());
    let mut outcome = RunOutcome::new(signals::ending(status), stdout, stderr);
    outcome.interrupted = was_stopped || lost_stdout || lost_stderr;
    Ok(outcome)
}

/// A thread that copies a pipe. If our own output closes, so does the pipe, as it would without us.
struct Pump {
    /// Locked while a chunk is written, and None once the hash is taken.
    hasher: Arc<Mutex<Option<Sha256>>>,
    ended: Receiver<io::Result<()>>,
}

impl Pump {
    fn start(from: impl Read + Send + 'static, mut to: impl Write + Send + 'static) -> Self {
        let (hasher, (end, ended)) = (Arc::new(Mutex::new(Some(Sha256::new()))), mpsc::channel());
        let shared = Arc::clone(&hasher);
        thread::spawn(move || {
            end.send(for_each_chunk(from, &mut vec![0; BUFFER_BYTES], |chunk| {
                let mut hasher = lock(&shared);
                hasher.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.update(chunk);
                to.write_all(chunk).and_then(|()| to.flush())
            }))
        });
        Self { hasher, ended }
    }

    /// The hash of what passed, and whether some could not be written.
    fn finish(self) -> (Hash, bool) {
        let ended = (0..TURNS).find_map(|_| {
            // Time that goes on a slow reader of our output does not count.
            drop(lock(&self.hasher));
            Some(self.ended.recv_timeout(TURN))
                .filter(|it| !matches!(it, Err(RecvTimeoutError::Timeout)))
        });
        let digest = lock(&self.hasher).take().unwrap_or_default().finalize();
        (Hash::from_digest(digest.into()), !matches!(ended, None | Some(Ok(Ok(())))))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
