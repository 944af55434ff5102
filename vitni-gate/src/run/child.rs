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
    files::{BUFFER_BYTES, for_each_chunk},
    rules::{LastLines, RunOutcome},
};

/// After the command ends, its output is awaited for this many turns of this length. A server that
/// it left running may hold the pipe open for ever.
const TURNS: usize = 40;
const TURN: Duration = Duration::from_millis(50);

/// How much of the end of each stream can be kept.
const TAIL_BYTES: usize = 8 * 1024;
const TAIL_LINES: usize = 20;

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
    let mut outcome = RunOutcome::new(signals::ending(status), stdout.hash(), stderr.hash());
    outcome.last_lines = options
        .keep_output
        .then(|| LastLines { stdout: stdout.last_lines(), stderr: stderr.last_lines() });
    outcome.interrupted = was_stopped || lost_stdout || lost_stderr;
    Ok(outcome)
}

/// What has passed through one pipe, in constant memory.
#[derive(Default)]
struct Passed {
    hasher: Sha256,
    tail: Vec<u8>,
    is_cut: bool,
}

impl Passed {
    fn add(&mut self, chunk: &[u8]) {
        self.hasher.update(chunk);
        self.tail.extend_from_slice(chunk);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.is_cut |= excess > 0;
        self.tail.drain(..excess);
    }

    fn hash(&self) -> Hash {
        Hash::from_digest(self.hasher.clone().finalize().into())
    }

    /// A line that was cut is left out, since part of a secret would not be recognized as one.
    fn last_lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.tail);
        let lines = text.lines().skip(self.is_cut.into()).filter(|line| !line.trim().is_empty());
        let mut lines: Vec<_> = lines.map(String::from).collect();
        lines.split_off(lines.len().saturating_sub(TAIL_LINES))
    }
}

/// A thread that copies a pipe. If our own output closes, so does the pipe, as it would without us.
struct Pump {
    /// Locked while a chunk is written, and None once the hash is taken.
    passed: Arc<Mutex<Option<Passed>>>,
    ended: Receiver<io::Result<()>>,
}

impl Pump {
    fn start(from: impl Read + Send + 'static, mut to: impl Write + Send + 'static) -> Self {
        let (passed, (end, ended)) =
            (Arc::new(Mutex::new(Some(Passed::default()))), mpsc::channel());
        let shared = Arc::clone(&passed);
        thread::spawn(move || {
            end.send(for_each_chunk(from, &mut vec![0; BUFFER_BYTES], |chunk| {
                let mut passed = lock(&shared);
                passed.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.add(chunk);
                to.write_all(chunk).and_then(|()| to.flush())
            }))
        });
        Self { passed, ended }
    }

    /// What passed, and whether some could not be written.
    fn finish(self) -> (Passed, bool) {
        let ended = (0..TURNS).find_map(|_| {
            // Time that goes on a slow reader of our output does not count.
            drop(lock(&self.passed));
            Some(self.ended.recv_timeout(TURN))
                .filter(|it| !matches!(it, Err(RecvTimeoutError::Timeout)))
        });
        let passed = lock(&self.passed).take().unwrap_or_default();
        (passed, !matches!(ended, None | Some(Ok(Ok(())))))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
