//! Runs a command, hashing its output on the way through.

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf, is_separator},
    process::Stdio,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use anyhow::Context;
use sha2::{Digest, Sha256};
use vitni::{Hash, gate::Outcome, text::Quoted};

use super::{
    inputs::{BUFFER_BYTES, for_each_chunk},
    signals::Relay,
};
use crate::exit::advise;

/// After the command ends, its output is awaited for this many turns of this length. A server that
/// it left running may hold the pipe open for ever.
const TURNS: usize = 40;
const TURN: Duration = Duration::from_millis(50);

pub(super) fn run(root: &Path, command: &[String]) -> anyhow::Result<Outcome> {
    let (program, arguments) = command.split_first().context("there is no command")?;
    // Systems differ on which folder a relative program is in.
    let path =
        if program.contains(is_separator) { root.join(program) } else { PathBuf::from(program) };
    let mut relay = Relay::new()?;
    let mut child = (crate::program::command(path).args(arguments).current_dir(root))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| {
            advise(
                format_args!("cannot start {}: {error}", Quoted(program)),
                "There is no shell: give the program and each argument as separate words.",
            )
        })?;
    let stdout = Pump::start(child.stdout.take().context("no pipe for stdout")?, io::stdout());
    let stderr = Pump::start(child.stderr.take().context("no pipe for stderr")?, io::stderr());
    let (ending, was_stopped) = relay.wait(&mut child)?;
    let ((stdout, lost_stdout), (stderr, lost_stderr)) = (stdout.finish(), stderr.finish());
    let mut outcome = Outcome::new(ending, stdout, stderr);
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
