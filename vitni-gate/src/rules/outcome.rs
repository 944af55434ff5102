//! How a run ended.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vitni::{Cause, Hash, Status};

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
    /// The exit status, and the signal.
    fn members(self) -> [Option<i32>; 2] {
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
    /// The git commit that was checked out. The inputs may have differed from that commit.
    pub commit: Option<String>,
    /// The paths that were left out of the project's files only by ignore rules that the project
    /// does not track. A folder's path ends in `/`.
    pub hidden: Vec<String>,
    /// The end of the command's output, if it is to be kept.
    pub last_lines: Option<LastLines>,
}

/// The end of what a command wrote, not escaped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastLines {
    /// The last lines of stdout.
    pub stdout: Vec<String>,
    /// The last lines of stderr.
    pub stderr: Vec<String>,
}

/// What a report shows of a run's kept outputs.
#[derive(Default, Deserialize)]
pub(super) struct KeptOutcome {
    pub(super) exit_status: Option<i32>,
    pub(super) signal: Option<i32>,
    #[serde(default)]
    pub(super) hidden: Vec<String>,
    pub(super) last_lines: Option<LastLines>,
}

impl RunOutcome {
    /// A run that nothing disturbed.
    pub fn new(ending: Ending, stdout: Hash, stderr: Hash) -> Self {
        let (inputs_changed, interrupted) = (false, false);
        let (commit, hidden, last_lines) = (None, Vec::new(), None);
        Self { ending, stdout, stderr, inputs_changed, interrupted, commit, hidden, last_lines }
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
        let mut document = json!({
            "exit_status": exit_status,
            "inputs_changed": self.inputs_changed,
            "interrupted": self.interrupted,
            "signal": signal,
            "stderr": self.stderr,
            "stdout": self.stdout,
        });
        if !self.hidden.is_empty() {
            document["hidden"] = json!(self.hidden);
        }
        if let Some(lines) = &self.last_lines {
            document["last_lines"] = json!(lines);
        }
        canonical(&document)
    }
}
