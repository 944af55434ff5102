//! Signs a check's definition, or takes that back.

use vitni::{Performer, signing::SignedReceipt};

use crate::{
    Definition, GateError, Project, files,
    rules::{CheckSet, Gate},
};

/// What an approver is about to sign. Show it to them, then [`accept`](Self::accept).
#[derive(Debug)]
pub struct Review<'a> {
    project: &'a Project,
    approver: &'a Performer,
    set: CheckSet,
    set_changes: Vec<String>,
}

impl Project {
    /// Reads what an acceptance would sign now, and compares it with what `approver` last signed.
    ///
    /// # Errors
    ///
    /// If the project's files or its journal cannot be read.
    pub fn review<'a>(&'a self, approver: &'a Performer) -> Result<Review<'a>, GateError> {
        let set = files::check_set(&self.root, self.checks())?;
        let (history, content) = (self.store().history(approver)?, self.store().content());
        let gate = content.iter().fold(Gate::new(&history), |gate, it| gate.documents_in(it));
        let set_changes = gate.set_changes(approver.id(), &set);
        Ok(Review { project: self, approver, set, set_changes })
    }
}

impl Review<'_> {
    /// The set of checks, which every acceptance and withdrawal signs too.
    pub fn set(&self) -> &CheckSet {
        &self.set
    }

    /// How the set has changed since the approver last signed, in words that are safe to print.
    pub fn set_changes(&self) -> &[String] {
        &self.set_changes
    }

    /// Signs that `check` is the right one, and adds the receipt to the journal.
    ///
    /// # Errors
    ///
    /// If the receipt cannot be signed or stored.
    pub fn accept(&self, check: &Definition) -> Result<SignedReceipt, GateError> {
        let Self { project, approver, set, .. } = self;
        project.store().append(approver, |history| Ok(history.accept(approver.id(), check, set)?))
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
}
