//! Runs an implementation once.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::str::FromStr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use subprocess::{Exec, Job, Redirection};

/// How long one answer may take, unless [`Implementation::timeout`] says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Far more than any answer, and little enough that an endless writer cannot fill the memory.
const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// A program that has the protocol commands. Parse one from a command line, or use [`Self::new`].
#[derive(Clone, Debug)]
pub struct Implementation {
    pub(crate) label: String,
    program: OsString,
    arguments: Vec<String>,
    timeout: Duration,
}

/// What one process did.
#[derive(Default)]
pub(crate) struct Response {
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    /// How it ended, unless that was with status 0.
    pub(crate) bad_ending: Option<String>,
}

impl Implementation {
    /// A program that needs no argument before the command.
    pub fn new(program: impl Into<OsString>) -> Self {
        let program = program.into();
        Self {
            label: program.display().to_string(),
            program,
            arguments: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Sets how long one answer may take before the process is killed.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub(crate) fn ask(&self, command: &str, stdin: &[u8]) -> Result<Response> {
        let mut job = Exec::cmd(&self.program)
            .args(&self.arguments)
            .arg(command)
            .stdin(Redirection::Pipe)
            .stdout(Redirection::Pipe)
            .stderr(Redirection::Pipe)
            .start()
            .with_context(|| format!("cannot start `{}`", self.label))?;

        // `subprocess` can feed stdin itself, but reports a timeout if the process exits with a
        // full pipe unread. Not reading is no fault, so a failed write is ignored.
        let mut pipe = job.stdin.take().context("stdin is not a pipe")?;
        let stdin = stdin.to_vec();
        thread::spawn(move || pipe.write_all(&stdin));

        let mut outcome = Response::default();
        if let Err(error) = self.collect(&mut job, &mut outcome) {
            job.kill().with_context(|| format!("cannot stop `{}`", self.label))?;
            outcome.bad_ending = Some(match error.kind() {
                ErrorKind::TimedOut => format!("killed: still running after {:?}", self.timeout),
                _ => format!("killed: {error}"),
            });
        }
        Ok(outcome)
    }

    /// After an error the process may still be running, and `outcome` has its output so far.
    fn collect(&self, job: &mut Job, outcome: &mut Response) -> io::Result<()> {
        let started = Instant::now();
        job.communicate()?
            .limit_time(self.timeout)
            .limit_size(MAX_OUTPUT_BYTES)
            .read_to(&mut outcome.stdout, &mut outcome.stderr)?;
        if outcome.stdout.len() + outcome.stderr.len() >= MAX_OUTPUT_BYTES {
            return Err(io::Error::other("too much output"));
        }
        let status = job
            .wait_timeout(self.timeout.saturating_sub(started.elapsed()))?
            .ok_or(ErrorKind::TimedOut)?;
        if !status.success() {
            outcome.bad_ending = Some(format!("ended with {status}"));
        }
        Ok(())
    }
}

impl FromStr for Implementation {
    type Err = anyhow::Error;

    /// Splits a command line into words as a POSIX shell does, with no expansion.
    fn from_str(line: &str) -> Result<Self> {
        let words = shlex::split(line).context("a quote or a backslash is left open")?;
        let (program, arguments) = words.split_first().context("the command line is empty")?;
        Ok(Self { label: line.to_owned(), arguments: arguments.to_vec(), ..Self::new(program) })
    }
}
