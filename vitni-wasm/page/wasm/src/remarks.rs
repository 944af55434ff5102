//! The findings, notes and gaps of the whole input, which no filter hides.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    string::{String, ToString},
    vec::Vec,
};

use serde::Serialize;
use vitni::{
    Reason,
    audit::{Finding, Report},
    members::Amount,
};

use crate::intake::Evidence;

#[derive(Serialize)]
pub(crate) struct Remark {
    /// The receipt's row, if the remark is about a receipt that could be read.
    pub(crate) row: Option<u32>,
    pub(crate) is_note: bool,
    pub(crate) reason: &'static str,
    detail: String,
    source: String,
    usd_micros: Option<Amount>,
    /// An innocent cause that the user should rule out.
    hint: Option<Hint>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hint {
    /// Nothing verifies with the key, so the keyring may have another key of the same name.
    OtherKey,
    /// A proof that was not checked might show that the receipt counts.
    UncheckedProof,
}

#[derive(Default)]
pub(crate) struct Remarks {
    /// The findings, and then the notes.
    pub(crate) all: Vec<Remark>,
    by_row: BTreeMap<u32, Vec<usize>>,
}

impl Remarks {
    /// `report` takes the journals for whole ones. Unless `is_complete`, its gaps are only notes.
    pub(crate) fn new(report: &Report, evidence: &Evidence, is_complete: bool) -> Self {
        let (mut all, mut gaps) = (Vec::new(), Vec::new());
        for finding in report.findings() {
            let reason = finding.reason;
            match reason {
                Reason::Unlinked if !is_complete => {}
                Reason::Gap if !is_complete => gaps.push(note(report, reason.as_str(), finding)),
                _ => {
                    let remark = note(report, reason.as_str(), finding);
                    let hint = remark.row.and_then(|row| hint(reason, row, evidence));
                    all.push(Remark { is_note: false, hint, ..remark });
                }
            }
        }
        all.extend(report.notes().map(|it| note(report, it.reason.as_str(), it)).chain(gaps));
        let mut by_row = BTreeMap::<_, Vec<_>>::new();
        for (place, row) in all.iter().enumerate().filter_map(|(at, it)| Some((at, it.row?))) {
            by_row.entry(row).or_default().push(place);
        }
        Self { all, by_row }
    }

    pub(crate) fn about(&self, row: u32) -> impl Iterator<Item = &Remark> {
        self.by_row.get(&row).into_iter().flatten().map(|&place| &self.all[place])
    }

    pub(crate) fn findings(&self) -> usize {
        self.all.partition_point(|remark| !remark.is_note)
    }

    pub(crate) fn hints(&self) -> BTreeSet<Hint> {
        let mut hints = BTreeSet::new();
        hints.extend(self.all.iter().filter_map(|remark| remark.hint));
        hints
    }
}

fn note<R>(report: &Report, reason: &'static str, finding: Finding<R>) -> Remark {
    Remark {
        row: finding.receipt_id.and_then(|id| report.row_of(&id)),
        is_note: true,
        reason,
        source: finding.source.to_string(),
        detail: finding.detail,
        usd_micros: finding.usd_micros,
        hint: None,
    }
}

fn hint(
    reason: Reason,
    row: u32,
    Evidence { kept, setup, good_keys, .. }: &Evidence,
) -> Option<Hint> {
    let kept = &kept[row as usize];
    let has_proof = kept.proof.is_some() || setup.unchecked_proofs > 0;
    match reason {
        Reason::BadSignature if !good_keys.contains(kept.key.as_ref()?) => Some(Hint::OtherKey),
        Reason::RevokedKey | Reason::ProofRequired if has_proof && setup.log_keys.is_none() => {
            Some(Hint::UncheckedProof)
        }
        _ => None,
    }
}
