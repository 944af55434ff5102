//! Exit statuses, and how a failure is told.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

use crate::secrets::Given;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// Everything is valid, or the work is done.
    Success = 0,
    /// Something was rejected.
    Rejected = 1,
    /// It could not be checked.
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

/// Prints the error, if there is one.
pub(crate) fn report(result: anyhow::Result<Exit>, given: &Given) -> Exit {
    result.unwrap_or_else(|error| {
        if !error.downcast_ref().is_some_and(is_closed_pipe) {
            tell(given.withhold(format!("error: {error:#}")));
        }
        Exit::Unchecked
    })
}

/// Prints what clap has to say in place of running a command: an error, the help or the version.
pub(crate) fn of_usage(usage: &clap::Error, given: &Given) -> anyhow::Result<Exit> {
    let withheld = given.withhold(usage.to_string());
    if withheld == usage.to_string() {
        usage.exit();
    }
    tell(withheld.trim_end());
    Ok(Exit::Unchecked)
}

/// Whether the reader went away, as `head` does. That calls for no message.
pub(crate) fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub(crate) fn tell(message: impl Display) {
    _ = writeln!(io::stderr(), "{message}");
}
