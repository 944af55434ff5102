//! Whether a definition, and the whole set of checks, are what an approver last accepted.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;
use vitni::{Hash, Status, json::Node, text::Quoted};

use super::{
    Definition, Gate, InputFile, SetReport, SignedBy,
    history::{Latest, Record, RejectedLine},
    json::canonical,
    manifest::{self, Files, IGNORE_FILE},
    order::{RecordKind, Subject},
};

/// Which checks there are, and the `.gitignore` files that bear on them: a new ignore rule
/// narrows a check just as an edit to its patterns does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckSet {
    #[serde(rename = "checks")]
    names: BTreeSet<String>,
    ignore_files: Files,
}

impl CheckSet {
    /// From each check and its input files, of which only the `.gitignore` files are needed.
    pub fn new<'a>(
        checks: impl IntoIterator<Item = (&'a Definition, &'a BTreeMap<String, InputFile>)>,
    ) -> Self {
        let mut set = Self { names: BTreeSet::new(), ignore_files: Files::new() };
        for (definition, files) in checks {
            set.names.insert(definition.name().into());
            let rules = files.iter().filter(|(path, _)| Self::covers(path));
            set.ignore_files.extend(rules.map(|(path, input)| (path.clone(), input.clone())));
        }
        set
    }

    /// Whether an input is one that a set holds the hash of.
    pub fn covers(path: &str) -> bool {
        path.strip_suffix(IGNORE_FILE).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    }

    /// The names of the checks.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The paths of the `.gitignore` files, not escaped.
    pub fn ignore_files(&self) -> impl Iterator<Item = &str> {
        self.ignore_files.keys().map(String::as_str)
    }

    pub(super) fn document(&self) -> String {
        canonical(self)
    }

    /// How it differs from a set that was kept, in words.
    fn since(&self, earlier: Node) -> Vec<String> {
        let [names, ignore_files] = ["checks", "ignore_files"].map(|name| earlier.get(name));
        let names = names.into_iter().flat_map(Node::items).filter_map(Node::as_str);
        let names: BTreeSet<String> = names.map(Into::into).collect();
        let removed = names.difference(&self.names).map(|name| (name, "removed"));
        let added = self.names.difference(&names).map(|name| (name, "added"));
        let files = manifest::changes(ignore_files, &self.ignore_files).into_iter();
        (removed.chain(added).map(|(name, kind)| format!("the check {} was {kind}", Quoted(name))))
            .chain(files.map(|change| format!("{} was {}", Quoted(&change.path), change.kind)))
            .collect()
    }
}

/// The inputs of an acceptance.
pub(super) fn document(definition: &Definition) -> String {
    canonical(&json!({"definition": definition, "vitni_acceptance": 1}))
}

pub(super) fn subject(check: &str) -> Subject {
    Subject { kind: RecordKind::Acceptance, check: check.into() }
}

fn is_acceptance(subject: &Subject) -> bool {
    subject.kind == RecordKind::Acceptance
}

impl Gate<'_> {
    /// The acceptance that stands, or why none does.
    pub(super) fn acceptance(
        &self,
        approver: &str,
        check: &Definition,
    ) -> Result<SignedBy, String> {
        let (subject, wanted) = (subject(check.name()), Hash::of(document(check)));
        let latest = self.history.latest(self.history.about(approver, &subject));
        let accepted = self.standing(approver, &latest)?;
        let who = Quoted(approver);
        match latest.records.iter().find(|record| record.receipt.inputs_hash != wanted) {
            None => Ok(accepted),
            Some(other) if other.receipt.ext.corrects.is_some() => {
                Err(format!("{who} withdrew the acceptance, on line {}", other.line))
            }
            Some(_) => Err(format!("the definition is not the one that {who} last accepted")),
        }
    }

    /// Whether `set` is the one in an approver's latest acceptance of any check.
    pub fn judge_set(&self, approver: &str, set: &CheckSet) -> SetReport {
        let standing = self.standing(approver, &self.latest_acceptances(approver));
        let differences = self.set_changes(approver, set);
        SetReport {
            approver: approver.into(),
            acceptance: standing.clone().ok().filter(|_| differences.is_empty()),
            details: standing.err().into_iter().chain(differences).collect(),
        }
    }

    fn latest_acceptances(&self, approver: &str) -> Latest<'_> {
        let all = self.history.by(approver).filter(|it| it.subject().is_some_and(is_acceptance));
        self.history.latest(all.collect())
    }

    /// How `set` differs from the set that an approver last signed, in words that are safe to print.
    pub fn set_changes(&self, approver: &str, set: &CheckSet) -> Vec<String> {
        let (latest, wanted) = (self.latest_acceptances(approver), Hash::of(set.document()));
        let other = latest.records.iter().find(|record| record.receipt.outputs_hash != wanted);
        other.map_or(Vec::new(), |other| {
            let differences = self.read_kept(&other.receipt.outputs_hash, |kept| set.since(kept));
            differences
                .filter(|all| !all.is_empty())
                .unwrap_or(["it is not the same set, and that one was not kept".into()].into())
        })
    }

    /// A gap or a faulty line may hide the withdrawal of any check, so it casts doubt on every
    /// acceptance. Only a new acceptance ends the doubt: running the check again does not.
    fn standing(&self, approver: &str, latest: &Latest) -> Result<SignedBy, String> {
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
            Some(RejectedLine { line, reason, .. }) => Err(format!(
                "line {line} fails verification ({reason}) and may be a withdrawal, so {who} has to accept again"
            )),
            None => Ok(accepted),
        }
    }
}
