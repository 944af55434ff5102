//! Exit statuses, and how a failure is told.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// Everything is valid, or the work is done.
    Success = 0,
    /// Something was rejected.
    Rejected = 1,
    /// The input could not be checked.
    Unchecked = 2,
    /// Nothing failed, but there is no fresh evidence.
    Blocked = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl Exit {
    pub(crate) fn of_verdict(is_valid: bool) -> Self {
        if is_valid { Self::Success } else { Self::Rejected }
    }
}

/// An error, and on a line of its own what to do about it.
pub(crate) fn advise(error: impl Display, advice: impl Display) -> anyhow::Error {
    anyhow::anyhow!("{error}\n  {advice}")
}

/// Whether the program that reads our output has gone, as `head` does. That needs no message.
pub(crate) fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub(crate) fn tell(message: impl Display) {
    _ = writeln!(io::stderr(), "{message}");
}
