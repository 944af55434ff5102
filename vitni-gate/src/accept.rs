//! Signs a check's definition and the project's files, or takes that back.

use std::sync::Arc;

use vitni::{Performer, signing::SignedReceipt};
use vitni_store::ContentDir;

use crate::{
    Definition, GateError, Project,
    files::{Worktree, is_outside},
    rules::{AcceptanceReport, CheckSet, Files, Gate, History, ProjectFiles},
};

/// The project at one moment, as an approver is about to sign it. Show the approver what has
/// changed, then [`accept`](Self::accept): an edit made in between is not signed.
pub struct Review<'a> {
    project: &'a Project,
    approver: &'a Performer,
    tree: Worktree,
    files: Arc<Files>,
    /// For each of the project's checks, the inputs that are ignore files or outside the project.
    inputs: Vec<Files>,
    set: CheckSet,
    history: History,
    content: Option<ContentDir>,
}

impl Project {
    /// Reads what an acceptance by `approver` would sign now.
    ///
    /// # Errors
    ///
    /// If the project's files or its journal cannot be read.
    pub fn review<'a>(&'a self, approver: &'a Performer) -> Result<Review<'a>, GateError> {
        let tree = Worktree::open(&self.root)?;
        let files = tree.hash_project(tree.list_project()?, self.checks(), &[])?;
        let is_wanted = |path: &str| is_outside(path) || CheckSet::covers(path);
        let hash_wanted = |check| {
            let mut inputs = tree.list_inputs(check)?.files;
            inputs.retain(|file| is_wanted(&file.path));
            tree.hash_all(inputs, &[&files])
        };
        let inputs: Vec<_> = self.checks().iter().map(hash_wanted).collect::<Result<_, _>>()?;
        let set = CheckSet::new(self.checks().iter().zip(&inputs));
        let (history, content) = (self.store().history(approver)?, self.store().content());
        Ok(Review { project: self, approver, tree, files, inputs, set, history, content })
    }
}

impl Review<'_> {
    /// The set of checks, which every acceptance and withdrawal signs too.
    pub fn set(&self) -> &CheckSet {
        &self.set
    }

    /// How the set has changed since the approver last signed, in words that are safe to print.
    pub fn set_changes(&self) -> Vec<String> {
        self.gate().set_changes(self.approver.id(), &self.set)
    }

    /// The files that an acceptance of `check` signs.
    ///
    /// # Errors
    ///
    /// If `check` is not one of the project's, or one of its `editable` patterns is not valid.
    pub fn files(&self, check: &Definition) -> Result<ProjectFiles, GateError> {
        let inputs = &self.inputs[self.project.position(check.name())?];
        self.tree.project_files(check, self.files.clone(), inputs, self.project.config_name())
    }

    /// How `check` and the files compare with the approver's latest acceptance of it.
    ///
    /// # Errors
    ///
    /// As for [`files`](Self::files).
    pub fn compare(&self, check: &Definition) -> Result<AcceptanceReport, GateError> {
        Ok(self.gate().judge_acceptance(self.approver.id(), check, Some(&self.files(check)?)))
    }

    /// Signs `check` and the files, and adds the receipt to the journal.
    ///
    /// # Errors
    ///
    /// As for [`files`](Self::files), or if the receipt cannot be signed or stored.
    pub fn accept(&self, check: &Definition) -> Result<SignedReceipt, GateError> {
        let (Self { project, approver, set, .. }, files) = (self, self.files(check)?);
        project
            .store()
            .append(approver, |history| Ok(history.accept(approver.id(), check, set, &files)?))
    }

    /// Takes back the approver's acceptance of a check, which need not be declared any more.
    ///
    /// # Errors
    ///
    /// If no such acceptance stands, or the receipt cannot be signed or stored.
    pub fn withdraw(&self, check: &str) -> Result<SignedReceipt, GateError> {
        let Self { project, approver, set, .. } = self;
        project.store().append(approver, |history| {
            history.withdraw(approver.id(), check, set)?.ok_or_else(|| {
                GateError::NothingToWithdraw { approver: approver.id().into(), check: check.into() }
            })
        })
    }

    fn gate(&self) -> Gate<'_> {
        self.content.iter().fold(Gate::new(&self.history), |gate, it| gate.documents_in(it))
    }
}
