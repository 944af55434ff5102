//! What the gate found. The fields of these types are the members of `gate --format json`.

use std::fmt;

use serde::Serialize;
use vitni::{Hash, Timestamp};

use super::{Definition, Ending, FileChange, LastLines, RecordKind, RejectedLine, history::Record};

/// What the gate says of all the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    /// Every check passed on the inputs as they are, and has the acceptances that it needs.
    Ready,
    /// A check failed on its inputs as they are.
    Rejected,
    /// No check failed, but some evidence is lacking.
    Blocked,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the gate says of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    /// The check's latest run on the current inputs passed.
    Passed,
    /// The check's latest run on the current inputs failed.
    Failed,
    /// The check has only run on other inputs, or with another definition.
    Stale,
    /// The check has no run that is evidence.
    Missing,
    /// The check lacks an acceptance that it needs.
    NotAccepted,
}

impl fmt::Display for CheckState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A verified receipt that a report rests on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SignedBy {
    /// Who signed, not escaped.
    pub performer_id: String,
    /// With which key, not escaped.
    pub kid: String,
    /// When, by the performer's own clock.
    pub ts: Timestamp,
    /// The receipt's id.
    pub receipt_id: Hash,
    /// Its line in the journal.
    pub line: u64,
}

impl SignedBy {
    pub(super) fn of(record: &Record) -> Self {
        Self {
            performer_id: record.receipt.performer_id.clone(),
            kid: record.kid.clone().unwrap_or_default(),
            ts: record.receipt.ts,
            receipt_id: record.receipt.id,
            line: record.line,
        }
    }
}

/// What the gate says of one check, and why.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The check's name.
    pub name: String,
    /// The check's definition as it is now.
    pub definition: Definition,
    /// How many input files the check has now.
    pub files: usize,
    /// Where the check stands.
    pub state: CheckState,
    /// Why, in words that are safe to print.
    pub details: Vec<String>,
    /// If its latest run is stale, the files that have changed since.
    pub changes: Vec<FileChange>,
    /// The run that decides, or the latest if none is fresh.
    pub run: Option<SignedBy>,
    /// The exit status of that run, if its outputs were kept.
    pub exit_status: Option<i32>,
    /// The signal that ended that run, if its outputs were kept.
    pub signal: Option<i32>,
    /// The git commit that was checked out for that run.
    pub run_commit: Option<String>,
    /// The paths that untracked ignore rules hid from that run, not escaped.
    pub hidden: Vec<String>,
    /// The end of that run's output, if it did not pass and the output was kept.
    pub last_lines: Option<LastLines>,
    /// The acceptances that the check needs and has.
    pub acceptances: Vec<SignedBy>,
    /// The files that have changed since the check was accepted, as in an
    /// [`AcceptanceReport`](super::AcceptanceReport).
    pub changes_since_acceptance: Vec<FileChange>,
}

impl CheckReport {
    /// How the run ended, if its outputs were kept.
    pub fn ending(&self) -> Option<Ending> {
        self.exit_status.map(Ending::Code).or(self.signal.map(Ending::Signal))
    }
}

/// What the gate says of the set of checks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SetReport {
    /// Who must have accepted the set, not escaped.
    pub approver: String,
    /// The acceptance, if one stands and is of this very set.
    pub acceptance: Option<SignedBy>,
    /// Why the set is not accepted, in words that are safe to print.
    pub details: Vec<String>,
}

/// A run or an acceptance that its signer took back.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Correction {
    /// Of which check.
    pub check: String,
    /// What kind of receipt it was.
    pub kind: RecordKind,
    /// What was taken back.
    pub withdrawn: SignedBy,
    /// The receipt that says so.
    pub by: SignedBy,
}

/// What a [`Gate`](super::Gate) found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GateReport {
    /// The verdict.
    pub verdict: Decision,
    /// The git commit that is checked out. The verdict is on the files, which may differ from it.
    pub commit: Option<String>,
    /// Each check.
    pub checks: Vec<CheckReport>,
    /// The set of checks, if an approver of the whole was demanded.
    pub set: Option<SetReport>,
    /// What was withdrawn.
    pub corrections: Vec<Correction>,
    /// Every line that fails verification. Each blocks the checks that have not run since.
    pub rejected_lines: Vec<RejectedLine>,
    /// The kept documents of these runs and acceptances that are not what was signed. The verdict
    /// does not rest on them, but in a bundle they would fail their receipts.
    pub damaged_documents: Vec<Hash>,
    /// What the logs show to be wrong. Any such fault blocks.
    pub log_faults: Vec<String>,
    /// What the verdict leaves unproved.
    pub caveats: Vec<&'static str>,
}

impl Decision {
    /// With no checks, the verdict is never `Ready`.
    pub(super) fn of(
        checks: &[CheckReport],
        set: Option<&SetReport>,
        log_faults: &[String],
    ) -> Self {
        if checks.iter().any(|check| check.state == CheckState::Failed) {
            Self::Rejected
        } else if !checks.is_empty()
            && checks.iter().all(|check| check.state == CheckState::Passed)
            && set.is_none_or(|set| set.acceptance.is_some())
            && log_faults.is_empty()
        {
            Self::Ready
        } else {
            Self::Blocked
        }
    }
}

pub(super) fn caveats(
    checks: &[CheckReport],
    has_log: bool,
    has_approver: bool,
) -> Vec<&'static str> {
    let mut caveats = vec![
        "A receipt shows what its signer said of a run on the listed inputs, not that the code is right.",
        "The keyring and --approver must come from where the agent cannot write, and whoever can read a key can sign anything.",
        if has_log {
            "The log reveals a deleted last line only if that line was logged."
        } else {
            "Only --log reveals that a signer's last lines were deleted from the journal."
        },
    ];
    if checks.iter().any(|check| check.definition.fixes_files()) {
        caveats.push("Editable code runs inside the test runner, and so can itself subvert it.");
    }
    if checks.iter().any(|check| !check.hidden.is_empty()) {
        caveats.push("A hidden path may have changed the result. Only a run in a fresh clone rules that out.");
    }
    if !has_approver {
        caveats.push("Without --approver, whoever can edit vitni.toml or a .gitignore can drop or weaken a check.");
    }
    caveats
}
