//! Whether the set of checks is the one that an approver last signed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use vitni::{Hash, json::Node, text::Quoted};

use super::{
    ChangeKind, Definition, Gate, InputFile, ProjectFiles, SetReport,
    acceptance::is_acceptance,
    extensions::Accepted,
    history::{Latest, Record},
    json::canonical,
    manifest::{self, Files, IGNORE_FILE, files_text},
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
    pub(crate) fn covers(path: &str) -> bool {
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

    /// The outputs of an acceptance: the set, and the project's files.
    pub(super) fn document_with(&self, project: &ProjectFiles) -> String {
        let (names, rules) = (canonical(&self.names), files_text(&self.ignore_files));
        let files = files_text(&*project.files);
        format!(r#"{{"checks":{names},"files":{files},"ignore_files":{rules}}}"#)
    }

    /// What differs from a set that was kept, in words, and how it differs.
    fn since(&self, earlier: Node) -> Vec<(String, ChangeKind)> {
        let names = earlier.get("checks").into_iter().flat_map(Node::items);
        let names: BTreeSet<String> = names.filter_map(Node::as_str).map(Into::into).collect();
        let removed = names.difference(&self.names).map(|name| (name, ChangeKind::Removed));
        let added = self.names.difference(&names).map(|name| (name, ChangeKind::Added));
        let files = manifest::changes(earlier.get("ignore_files"), &self.ignore_files);
        (removed.chain(added).map(|(name, kind)| (format!("the check {}", Quoted(name)), kind)))
            .chain(files.iter().map(|change| (Quoted(&change.path).to_string(), change.kind)))
            .collect()
    }
}

impl Gate<'_> {
    /// Whether `set` is the one in an approver's latest acceptance of any check.
    pub fn judge_set(&self, approver: &str, set: &CheckSet) -> SetReport {
        let standing = self.standing(approver, &self.latest_acceptances(approver));
        let changes = self.set_changes(approver, set);
        SetReport {
            approver: approver.into(),
            acceptance: standing.clone().ok().filter(|_| changes.is_empty()),
            details: standing.err().into_iter().chain(changes).collect(),
        }
    }

    /// How `set` differs from the set that an approver last signed, in words that are safe to print.
    ///
    /// After a merge there may be a latest acceptance from each branch. `set` then has to hold all
    /// that any of them does, and nothing else.
    pub fn set_changes(&self, approver: &str, set: &CheckSet) -> Vec<String> {
        let wanted = Hash::of(set.document());
        let changes_since = |record: &&Record| match Accepted::of(&record.receipt).set == wanted {
            true => Some(Vec::new()),
            false => (self.read_kept(&record.receipt.outputs_hash, |kept| set.since(kept)))
                .filter(|changes| !changes.is_empty()),
        };
        let latest = self.latest_acceptances(approver).records;
        let Some(each) = latest.iter().map(changes_since).collect::<Option<Vec<_>>>() else {
            return vec!["it is not the same set, and that one was not kept".into()];
        };
        let mut counts = BTreeMap::new();
        each.iter().flatten().for_each(|change| *counts.entry(change).or_insert(0) += 1);
        counts.retain(|(_, kind), count| *kind != ChangeKind::Added || *count == each.len());
        counts.keys().map(|(what, kind)| format!("{what} was {kind}")).collect()
    }

    fn latest_acceptances(&self, approver: &str) -> Latest<'_> {
        let all = self.history.by(approver).filter(|it| it.subject().is_some_and(is_acceptance));
        self.history.latest(all.collect())
    }
}
