use alloc::{string::String, vec::Vec};

use super::{Change, Definition, Ending, Kind, RejectedLine, history::Record};
use crate::encoding::{Hash, Timestamp, words::words};

words! {
    /// What the gate says of all the checks.
    pub enum Decision {
        /// Every check passed on the inputs as they are, and has the acceptances that it needs.
        Ready = "READY",
        /// A check failed on them.
        Rejected = "REJECTED",
        /// None failed, but some evidence is lacking.
        Blocked = "BLOCKED",
    }
}

words! {
    /// What the gate says of one check.
    pub enum State {
        /// Its latest run on the current inputs passed.
        Passed = "passed",
        /// That run failed.
        Failed = "failed",
        /// It has only run on other inputs, or with another definition.
        Stale = "stale",
        /// It has no run that is evidence.
        Missing = "missing",
        /// Its definition lacks an acceptance that it needs.
        NotAccepted = "not_accepted",
    }
}

/// A verified receipt that a report rests on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signed {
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

impl Signed {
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

/// One check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckReport {
    /// What it is now.
    pub definition: Definition,
    /// How many input files it has now.
    pub files: usize,
    /// Where it stands.
    pub state: State,
    /// Why, in words that are safe to print.
    pub details: Vec<String>,
    /// If its latest run is stale, the files that have changed since.
    pub changes: Vec<Change>,
    /// The run that decides, or the latest if none is fresh.
    pub run: Option<Signed>,
    /// How that ended, if its outputs were kept.
    pub ending: Option<Ending>,
    /// The acceptances that it needs and has.
    pub acceptances: Vec<Signed>,
}

/// The set of checks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetReport {
    /// Who must have accepted it, not escaped.
    pub approver: String,
    /// The acceptance, if one stands and is of this very set.
    pub acceptance: Option<Signed>,
    /// Why none stands, in words that are safe to print.
    pub problem: Option<String>,
    /// How the set differs from the one last accepted, likewise.
    pub differences: Vec<String>,
}

/// A run or an acceptance that its signer took back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Correction {
    /// Of which check.
    pub check: String,
    /// What kind of receipt it was.
    pub kind: Kind,
    /// What was taken back.
    pub withdrawn: Signed,
    /// The receipt that says so.
    pub by: Signed,
}

/// What a [`Gate`](super::Gate) found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Each check.
    pub checks: Vec<CheckReport>,
    /// The set of them, if an approver of the whole was demanded.
    pub set: Option<SetReport>,
    /// What was withdrawn.
    pub corrections: Vec<Correction>,
    /// Every line that fails verification. Each blocks the checks that have not run since.
    pub rejected_lines: Vec<RejectedLine>,
    /// The kept documents of these runs and acceptances that are not what was signed. The verdict
    /// does not rest on them, but in a bundle they would fail their receipts.
    pub damaged_documents: Vec<Hash>,
    /// What the logs show to be wrong. Any of it blocks.
    pub log_faults: Vec<String>,
    pub(super) has_log: bool,
}

impl Report {
    /// The verdict. With no checks it is never ready.
    pub fn decision(&self) -> Decision {
        let states = || self.checks.iter().map(|check| check.state);
        if states().any(|state| state == State::Failed) {
            Decision::Rejected
        } else if !self.checks.is_empty()
            && states().all(|state| state == State::Passed)
            && self.set.as_ref().is_none_or(|set| set.acceptance.is_some())
            && self.log_faults.is_empty()
        {
            Decision::Ready
        } else {
            Decision::Blocked
        }
    }

    /// What the verdict leaves unproved.
    pub fn caveats(&self) -> impl Iterator<Item = &'static str> + use<> {
        let always = [
            "A receipt shows what its signer said of a run on the listed inputs, not that the code is right.",
            "The keyring and --approver must come from where the agent cannot write, and whoever can read a key can sign anything.",
            if self.has_log {
                "The log reveals a deleted last line only if that line was logged."
            } else {
                "Only --log reveals that a signer's last lines were deleted from the journal."
            },
        ];
        let without_approver = "Without --approver, whoever can edit vitni.toml or a .gitignore can drop or weaken a check.";
        always.into_iter().chain(self.set.is_none().then_some(without_approver))
    }
}
