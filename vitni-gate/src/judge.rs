//! Reads a project's files and receipts, and hands them to the rules.

use std::{path::Path, slice, sync::Arc};

use vitni::{
    Expect, Performer, Verifier, input,
    log::{Checkpoint, Trust},
};
use vitni_store::{ContentDir, Log};

use crate::{
    CheckState, Definition, GateError, GateReport, Project,
    files::{Listing, Worktree},
    rules::{Files, Gate, History, Manifest},
    store::JournalFile,
};

/// What [`Project::judge`] demands, and where it looks. Every field may be left at its default.
pub struct JudgeOptions<'a> {
    /// A performer who must have accepted every check, and the set of checks.
    pub approver: Option<&'a str>,
    /// A journal or a bundle to read in place of `.vitni/journal.jsonl`.
    pub journal: Option<&'a Path>,
    /// A folder of the receipts' documents, to read in place of `.vitni/content`.
    pub content: Option<&'a Path>,
    /// What to demand of every receipt, such as proof that a log holds it.
    pub expect: Expect<'a>,
    /// The gate blocks while the journal lacks a receipt that one of these logs holds.
    pub logs: Vec<TrustedLog<'a>>,
}

impl Default for JudgeOptions<'_> {
    fn default() -> Self {
        let (expect, logs) = (Expect::any(), Vec::new());
        Self { approver: None, journal: None, content: None, expect, logs }
    }
}

/// A log to compare the journal with.
#[derive(Clone, Copy)]
pub struct TrustedLog<'a> {
    /// The log.
    pub log: &'a Log,
    /// The keys that its checkpoint must verify with.
    pub trust: &'a Trust,
    /// An earlier checkpoint that the log must extend.
    pub since: Option<&'a Checkpoint>,
}

impl Project {
    /// Tells whether every check has passed on the files as they are now, and has been accepted.
    ///
    /// # Errors
    ///
    /// If the files, the journal or a log cannot be read. Faulty receipts are not errors: the
    /// report names them.
    pub fn judge(
        &self,
        verifier: &Verifier,
        options: &JudgeOptions,
    ) -> Result<GateReport, GateError> {
        let journal = options.journal.map_or_else(|| self.store().read(), JournalFile::read)?;
        let content = options.content.map(ContentDir::open).transpose()?.or(self.store().content());
        let tree = Worktree::open(&self.root)?;
        let manifests = self.manifests(&tree, options.approver)?;
        input::with_receipts(&journal.records, |found| {
            let mut history = History::verify(found, verifier, &options.expect);
            history.name_conflict_markers(&journal.conflict_markers);
            let mut gate = Gate::new(&history).documents_with(found);
            gate = content.iter().fold(gate, |gate, content| gate.documents_in(content));
            gate = options.approver.into_iter().fold(gate, Gate::approver);
            options.logs.iter().try_for_each(|log| log.compare(&mut gate))?;
            Ok(GateReport { commit: tree.commit(), ..gate.judge(&manifests) })
        })
    }

    /// Files other than the inputs are read only if there is an acceptance to compare them with.
    fn manifests(
        &self,
        tree: &Worktree,
        approver: Option<&str>,
    ) -> Result<Vec<Manifest<'_>>, GateError> {
        if approver.is_none() && self.checks().iter().all(|check| check.approver.is_none()) {
            return tree.manifests(self.checks(), None);
        }
        let all = tree.hash_project(tree.list_project()?, self.checks(), &[])?;
        let manifests = tree.manifests(self.checks(), Some(&all))?.into_iter();
        manifests.map(|manifest| self.with_files(tree, manifest, all.clone())).collect()
    }

    /// Adds `all` the project's files to a manifest, as its check sees them.
    fn with_files<'a>(
        &self,
        tree: &Worktree,
        manifest: Manifest<'a>,
        all: Arc<Files>,
    ) -> Result<Manifest<'a>, GateError> {
        let (check, inputs) = (manifest.definition(), manifest.files());
        let files = tree.project_files(check, all, inputs, self.config_name())?;
        Ok(manifest.in_project(files))
    }

    /// Where a check stands by its runs alone, which tells `signer` whether to run it. Without a
    /// verifier, receipts that other keys signed are overlooked.
    ///
    /// # Errors
    ///
    /// If the check's inputs or the journal cannot be read.
    pub fn run_state(
        &self,
        check: &Definition,
        signer: &Performer,
        verifier: Option<&Verifier>,
    ) -> Result<CheckState, GateError> {
        let history = input::with_receipts(&self.store().read()?.records, |found| match verifier {
            Some(verifier) => History::verify(found, verifier, &Expect::any()),
            None => History::of_signer(found, signer),
        });
        let tree = Worktree::open(&self.root)?;
        let mut manifest = tree.manifests(slice::from_ref(check), None)?.remove(0);
        if check.fixes_more_than_inputs() {
            manifest = self.with_fixed_files(&tree, manifest, tree.list_project()?)?;
        }
        Ok(Gate::new(&history).judge_runs(&manifest).state)
    }

    /// Adds the project's files to a manifest whose inputs may leave out some of the fixed ones.
    pub(crate) fn with_fixed_files<'a>(
        &self,
        tree: &Worktree,
        manifest: Manifest<'a>,
        project: Listing,
    ) -> Result<Manifest<'a>, GateError> {
        let checks = slice::from_ref(manifest.definition());
        let all = tree.hash_project(project, checks, &[manifest.files()])?;
        self.with_files(tree, manifest, all)
    }
}

impl TrustedLog<'_> {
    /// A damaged log goes into the report, but a log that cannot be read at all is an error.
    fn compare(&self, gate: &mut Gate) -> Result<(), GateError> {
        let mut result = Ok(());
        gate.compare_log(self.log.checkpoint().origin(), |compare| {
            match self.log.check(self.trust, self.since, |_, entry| compare(&entry)) {
                Err(fault @ vitni_store::StoreError::BadLog { .. }) => return Err(fault),
                checked => result = checked.map(drop),
            }
            Ok(())
        });
        Ok(result?)
    }
}
