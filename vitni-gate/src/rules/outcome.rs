//! How a run ended.

use std::fmt;

use serde_json::json;
use vitni::{Cause, Hash, Status, json::Node};

use super::json::canonical;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With an exit status.
    Code(i32),
    /// By a signal.
    Signal(i32),
}

impl Ending {
    /// Reads the ending from the outputs document of a run.
    pub(super) fn read(outputs: Node) -> Option<Self> {
        let number = |name| outputs.get(name)?.raw().parse().ok();
        number("exit_status").map(Self::Code).or(number("signal").map(Self::Signal))
    }

    /// The exit status, and the signal.
    pub(super) fn members(self) -> [Option<i32>; 2] {
        match self {
            Self::Code(code) => [Some(code), None],
            Self::Signal(signal) => [None, Some(signal)],
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
        }
    }
}

/// What came of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOutcome {
    /// How the command ended.
    pub ending: Ending,
    /// The hash of all that the command wrote to stdout.
    pub stdout: Hash,
    /// The hash of all that the command wrote to stderr.
    pub stderr: Hash,
    /// Whether an input was written to while the command ran.
    pub inputs_changed: bool,
    /// Whether the command was asked to stop, or its output was closed. Some commands then exit 0
    /// with their work half done.
    pub interrupted: bool,
}

impl RunOutcome {
    /// A run that nothing disturbed.
    pub fn new(ending: Ending, stdout: Hash, stderr: Hash) -> Self {
        Self { ending, stdout, stderr, inputs_changed: false, interrupted: false }
    }

    /// The receipt's status. Only `OK` and `FAILED` are evidence.
    pub fn status(&self) -> Status {
        if self.inputs_changed {
            Status::Rejected(Cause::InvalidInput)
        } else if self.ending != Ending::Code(0) {
            Status::Failed(Cause::UpstreamError)
        } else if self.interrupted {
            Status::Partial(Cause::DeliveryFail)
        } else {
            Status::Ok
        }
    }

    pub(super) fn document(&self) -> String {
        let [exit_status, signal] = self.ending.members();
        canonical(&json!({
            "exit_status": exit_status,
            "inputs_changed": self.inputs_changed,
            "interrupted": self.interrupted,
            "signal": signal,
            "stderr": self.stderr.to_string(),
            "stdout": self.stdout.to_string(),
        }))
    }
}
