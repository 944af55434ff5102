//! Whether a check's definition and fixed files are what an approver last accepted.

use std::collections::BTreeSet;

use serde_json::json;
use vitni::{Hash, Status, text::Quoted};

use super::{
    Definition, FileChange, Gate, ProjectFiles, SignedBy,
    extensions::Accepted,
    history::{Latest, Record},
    json::canonical,
    order::{RecordKind, Subject},
};

/// How one check compares with an approver's latest acceptance of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AcceptanceReport {
    /// The acceptance that stands, if one does.
    pub acceptance: Option<SignedBy>,
    /// Whether the approver has ever signed for this check.
    pub has_earlier: bool,
    /// Why none stands, and anything else to note, in words that are safe to print.
    pub details: Vec<String>,
    /// The files that have changed since. Editable files are left out if the definition
    /// [fixes files](Definition::fixes_files) and is the one that was accepted.
    pub changes: Vec<FileChange>,
}

/// The inputs of an acceptance.
pub(super) fn document(definition: &Definition) -> String {
    canonical(&json!({"definition": definition, "vitni_acceptance": 1}))
}

pub(super) fn subject(check: &str) -> Subject {
    Subject { kind: RecordKind::Acceptance, check: check.into() }
}

pub(super) fn is_acceptance(subject: &Subject) -> bool {
    subject.kind == RecordKind::Acceptance
}

impl Gate<'_> {
    /// Judges a check by one approver's acceptances alone, whether or not it has run.
    pub fn judge_acceptance(
        &self,
        approver: &str,
        check: &Definition,
        project: Option<&ProjectFiles>,
    ) -> AcceptanceReport {
        let (who, wanted) = (Quoted(approver), Hash::of(document(check)));
        let latest = self.history.latest(self.history.about(approver, &subject(check.name())));
        let other = latest.records.iter().find(|record| record.receipt.inputs_hash != wanted);
        let project_to_fix = project.filter(|_| check.fixes_files() && other.is_none());
        let fixed = project_to_fix.map(ProjectFiles::fixed_hash);
        let has_same_fixed_files =
            |record: &&Record| fixed.is_some() && Accepted::of(&record.receipt).fixed == fixed;

        let (mut changes, mut details) = (BTreeSet::new(), Vec::new());
        for record in latest.records.iter().filter(|record| !has_same_fixed_files(record)) {
            match project.map(|files| self.changes_since(record, files)) {
                Some(Ok(since)) => changes.extend(since),
                Some(Err(problem)) => {
                    details
                        .push(format!("the acceptance by {who} on line {} {problem}", record.line));
                }
                None => {}
            }
        }
        changes.retain(|change| project_to_fix.is_none_or(|it| !it.is_editable(&change.path)));

        let standing = self.standing(approver, &latest).and_then(|accepted| match other {
            Some(other) if other.receipt.ext.corrects.is_some() => {
                Err(format!("{who} withdrew the acceptance, on line {}", other.line))
            }
            Some(_) => Err(format!("the definition is not the one that {who} last accepted")),
            None if check.fixes_files() && !latest.records.iter().all(has_same_fixed_files) => {
                Err(format!("files that are not editable have changed since {who} accepted"))
            }
            None => Ok(accepted),
        });
        AcceptanceReport {
            acceptance: standing.clone().ok(),
            has_earlier: !latest.records.is_empty(),
            details: standing.err().into_iter().chain(details).collect(),
            changes: changes.into_iter().collect(),
        }
    }

    /// The changes since an acceptance, or why they cannot be listed.
    fn changes_since(
        &self,
        record: &Record,
        project: &ProjectFiles,
    ) -> Result<Vec<FileChange>, &'static str> {
        let Record { receipt, .. } = record;
        if receipt.ext.corrects.is_some() {
            return Ok(Vec::new());
        }
        if Accepted::of(receipt).set == receipt.outputs_hash {
            return Err("lists no files, so the changes since then are not known");
        }
        (self.read_kept(&receipt.outputs_hash, |kept| project.since(kept)).flatten())
            .ok_or("has a list of files that is missing or damaged")
    }

    /// A gap or a faulty line may hide the withdrawal of any check, so it casts doubt on every
    /// acceptance. Only a new acceptance ends the doubt: running the check again does not.
    pub(super) fn standing(&self, approver: &str, latest: &Latest) -> Result<SignedBy, String> {
        let who = Quoted(approver);
        if let Some((line, id)) = self.history.gap(approver, is_acceptance, latest) {
            return Err(format!(
                "line {line} follows {id}, which is missing, so {who} has to accept again"
            ));
        }
        let stands = |record: &Record| match (self.history.withdrawal_of(record), &record.kid) {
            (Some(by), _) => Err(format!("{who} withdrew the acceptance, on line {}", by.line)),
            (None, Some(_)) if record.receipt.outcome() == Some(Status::Ok) => {
                Ok(SignedBy::of(record))
            }
            _ => Err(format!("the acceptance on line {} fails verification", record.line)),
        };
        let none = Err(format!("there is no acceptance by {who}"));
        let all: Result<Vec<_>, _> = latest.records.iter().copied().map(stands).collect();
        let accepted = all?.pop().map_or(none, Ok)?;
        let mut rejected = self.history.rejected_since(latest).iter();
        match rejected.find(|rejected| rejected.may_be_withdrawal_by(approver)) {
            Some(rejected) => Err(rejected
                .explain(&format!(" and may be a withdrawal, so {who} has to accept again"))),
            None => Ok(accepted),
        }
    }
}
