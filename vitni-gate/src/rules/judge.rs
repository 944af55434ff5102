//! Judges all of a project's checks.

use std::{collections::BTreeSet, fmt::Display};

use vitni::{
    Hash,
    content::ContentStore,
    input::Found,
    json::{Document, Node},
    log::Entry,
    text::Quoted,
};

use super::{
    CheckReport, CheckSet, CheckState, Correction, Decision, GateReport, History, Manifest,
    SetReport, SignedBy, report,
};

/// Judges checks by a [`History`].
///
/// A verdict rests on signed hashes alone. The kept documents only explain it.
#[must_use]
pub struct Gate<'a> {
    pub(super) history: &'a History,
    pub(super) approver: Option<&'a str>,
    store: Option<&'a dyn ContentStore>,
    bundled: &'a [Found<'a>],
    has_log: bool,
    log_faults: Vec<String>,
}

impl<'a> Gate<'a> {
    /// A gate that demands only the acceptances that the definitions do.
    pub fn new(history: &'a History) -> Self {
        let (approver, store, log_faults) = (None, None, Vec::new());
        Self { history, approver, store, bundled: &[], has_log: false, log_faults }
    }

    /// Also demands that this performer has accepted every check, and the set of them.
    pub fn approver(self, id: &'a str) -> Self {
        Self { approver: Some(id), ..self }
    }

    /// Looks here for the documents of earlier receipts, to say what has changed.
    pub fn documents_in(self, store: &'a dyn ContentStore) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Looks for those documents in the bundle that the receipts were found in.
    pub fn documents_with(self, found: &'a [Found<'a>]) -> Self {
        Self { bundled: found, ..self }
    }

    /// Takes a log into account. `check` verifies the log, and passes each entry to its argument.
    ///
    /// The journal must hold the very bytes that were logged, or spoiling a signature would do as
    /// well as deleting its line.
    pub fn compare_log<E: Display>(
        &mut self,
        name: &str,
        check: impl FnOnce(&mut dyn FnMut(&Entry)) -> Result<(), E>,
    ) {
        let (mut first, mut count) = (None, 0_u64);
        let checked = check(&mut |entry| {
            if !self.history.signed.contains(&entry.signed_hash) {
                first.get_or_insert(entry.receipt_id);
                count += 1;
            }
        });
        let name = Quoted(name);
        self.has_log = true;
        self.log_faults.extend(match checked {
            Err(fault) => Some(format!("bad_log: {fault}")),
            Ok(()) => first.map(|id| {
                format!("withheld: the journal lacks {count} of the receipts in the log {name}; the first is {id}")
            }),
        });
    }

    /// Judges the checks, each with its inputs as they are now.
    pub fn judge(&self, checks: &[Manifest]) -> GateReport {
        let set = || CheckSet::new(checks.iter().map(|check| (check.definition, &check.files)));
        let corrections = self.history.records().iter().filter_map(|record| {
            let withdrawn = self.history.corrected_by(record).filter(|it| it.kid.is_some())?;
            let subject = withdrawn.subject().filter(|_| record.kid.is_some())?;
            Some(Correction {
                check: subject.check.clone(),
                kind: subject.kind,
                withdrawn: SignedBy::of(withdrawn),
                by: SignedBy::of(record),
            })
        });
        let set = self.approver.map(|approver| self.judge_set(approver, &set()));
        let checks: Vec<_> = checks.iter().map(|check| self.judge_check(check)).collect();
        GateReport {
            verdict: Decision::of(&checks, set.as_ref(), &self.log_faults),
            caveats: report::caveats(&checks, self.has_log, set.is_some()),
            damaged_documents: self.damaged_documents(&checks, set.as_ref()),
            commit: None,
            checks,
            set,
            corrections: corrections.collect(),
            rejected_lines: self.history.rejected.clone(),
            log_faults: self.log_faults.clone(),
        }
    }

    fn judge_check(&self, manifest: &Manifest) -> CheckReport {
        let mut report = self.judge_runs(manifest);
        let (check, own) = (manifest.definition, manifest.definition.approver.as_deref());
        if check.editable.is_some() && own.or(self.approver).is_none() {
            report.details.push("editable has no effect, since no approver is demanded".into());
        }
        for approver in own.into_iter().chain(self.approver.filter(|id| Some(*id) != own)) {
            let judged = self.judge_acceptance(approver, check, manifest.project.as_ref());
            if judged.acceptance.is_none() && report.state != CheckState::Failed {
                report.state = CheckState::NotAccepted;
            }
            report.acceptances.extend(judged.acceptance);
            report.details.splice(..0, judged.details);
            report.changes_since_acceptance.extend(judged.changes);
        }
        report.changes_since_acceptance.sort();
        report.changes_since_acceptance.dedup();
        report
    }

    /// Reads a kept document, if it is there and is what was signed.
    pub(super) fn read_kept<T>(&self, hash: &Hash, read: impl FnOnce(Node) -> T) -> Option<T> {
        Some(read(Document::parse(&self.kept(hash).ok()??).ok()?.root()))
    }

    fn kept(&self, hash: &Hash) -> Result<Option<Vec<u8>>, Damaged> {
        let bundled = self.bundled.iter().find_map(|found| found.unverified_content(hash));
        let bytes = match (bundled, self.store) {
            (Some(item), _) => Some(item.to_vec()),
            (None, Some(store)) => store.get(hash).map_err(|_| Damaged)?,
            (None, None) => None,
        };
        if bytes.as_ref().is_some_and(|it| Hash::of(it) != *hash) {
            Err(Damaged)
        } else {
            Ok(bytes)
        }
    }

    /// The damaged documents of the receipts that the report shows.
    fn damaged_documents(&self, checks: &[CheckReport], set: Option<&SetReport>) -> Vec<Hash> {
        let shown = checks.iter().flat_map(|check| check.run.iter().chain(&check.acceptances));
        let names: BTreeSet<_> = (shown.chain(set.and_then(|set| set.acceptance.as_ref())))
            .filter_map(|signed| self.history.get(signed.receipt_id))
            .flat_map(|record| [record.receipt.inputs_hash, record.receipt.outputs_hash])
            .collect();
        names.into_iter().filter(|name| self.kept(name).is_err()).collect()
    }
}

/// A document cannot be read, or is not what was signed.
struct Damaged;
