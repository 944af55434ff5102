//! The next receipt for a journal.

use serde_json::json;
use vitni::{Action, Hash, Method, members::Binding, signing::SignError};

use super::{
    ACCEPT_METHOD, CheckSet, Definition, History, Manifest, ProjectFiles, RunOutcome, acceptance,
    extensions::{Accepted, RanIn},
    history::Record,
    json::canonical,
    order::{EXTENSION, Link, Order, RecordKind, Subject},
};

/// The most links in one receipt, besides `previous`. The signer's next receipt lists the rest.
const MAX_LINKS: usize = 1000;

/// A receipt to sign and append, and the documents to keep under their hashes.
#[derive(Debug)]
#[non_exhaustive]
pub struct NextReceipt {
    /// What to sign.
    pub action: Action,
    /// The receipt's inputs and its outputs.
    pub documents: [String; 2],
}

impl History {
    /// The receipt for a run.
    ///
    /// # Errors
    ///
    /// If its place in the journal cannot be written as an extension.
    pub fn run(
        &self,
        performer: &str,
        manifest: &Manifest,
        outcome: &RunOutcome,
    ) -> Result<NextReceipt, SignError> {
        let subject = Subject { kind: RecordKind::Run, check: manifest.definition.name().into() };
        let draft = self.draft(performer, subject, [manifest.text.clone(), outcome.document()])?;
        let mut action = draft.action.status(outcome.status());
        let fixed = manifest.project.as_ref().map(ProjectFiles::fixed_hash);
        let ran_in = RanIn { commit: outcome.commit.clone(), hidden: outcome.hidden.len(), fixed };
        if ran_in != RanIn::default() {
            action = action.ext(RanIn::NAME, &ran_in.to_json())?;
        }
        Ok(NextReceipt { action, ..draft })
    }

    /// The receipt that accepts a definition, the set of checks, and the project's files.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn accept(
        &self,
        approver: &str,
        definition: &Definition,
        set: &CheckSet,
        project: &ProjectFiles,
    ) -> Result<NextReceipt, SignError> {
        let documents = [acceptance::document(definition), set.document_with(project)];
        let draft = self.draft(approver, acceptance::subject(definition.name()), documents)?;
        let fixed = definition.fixes_files().then(|| project.fixed_hash());
        let accepted = Accepted { set: Hash::of(set.document()), fixed }.to_json();
        Ok(NextReceipt { action: draft.action.ext(Accepted::NAME, &accepted)?, ..draft })
    }

    /// The receipt that takes back the acceptance of a check. None if there is none that stands.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn withdraw(
        &self,
        approver: &str,
        check: &str,
        set: &CheckSet,
    ) -> Result<Option<NextReceipt>, SignError> {
        let subject = acceptance::subject(check);
        let latest = self.latest(self.about(approver, &subject)).records;
        let stands = |record: &&Record| {
            record.receipt.ext.corrects.is_none() && self.withdrawal_of(record).is_none()
        };
        let Some(accepted) = latest.into_iter().rfind(stands) else { return Ok(None) };
        let inputs = canonical(&json!({"check": check, "vitni_withdrawal": 1}));
        let draft = self.draft(approver, subject, [inputs, set.document()])?;
        Ok(Some(NextReceipt { action: draft.action.corrects(accepted.receipt.id), ..draft }))
    }

    fn draft(
        &self,
        performer: &str,
        subject: Subject,
        documents: [String; 2],
    ) -> Result<NextReceipt, SignError> {
        let name = match subject.kind {
            RecordKind::Run => &subject.check,
            RecordKind::Acceptance => &ACCEPT_METHOD["local:".len()..],
        };
        let [inputs, outputs] = documents.each_ref().map(Hash::of);
        let action = Action::from_hashes(Method::new(Binding::Local, name), inputs, outputs);
        let order = self.next_order(performer, subject).to_json();
        Ok(NextReceipt { action: action.ext(EXTENSION, &order)?, documents })
    }

    fn next_order(&self, performer: &str, subject: Subject) -> Order {
        let previous = self.latest(self.about(performer, &subject)).records.pop();
        let previous = previous.map(|record| record.receipt.id);
        let link = |record: &Record| {
            let subject = record.subject().or_else(|| self.corrected_by(record)?.subject())?;
            Some(Link { id: record.receipt.id, subject: subject.clone() })
        };
        let unnamed = self.latest(self.by(performer).collect()).records;
        let after: Vec<_> = (unnamed.into_iter().rev().filter_map(link))
            .filter(|link| Some(link.id) != previous)
            .take(MAX_LINKS)
            .collect();
        Order { subject, previous, after, journal: self.digest() }
    }
}
