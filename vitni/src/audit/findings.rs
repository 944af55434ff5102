//! What is wrong with the receipts as a whole. Findings are worked out as they are read, so a
//! million of them take no memory.

use alloc::{format, string::String};
use core::fmt;

use super::{ComparedLog, Report, rows::Rejected, trees::Link};
use crate::{
    encoding::{Hash, text::Quoted},
    receipt::{Amount, Reason},
};

/// Where a receipt was read. It prints as `file:line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// The name that was given to [`Audit::add`](super::Audit::add).
    pub file: &'a str,
    /// The line, from 1. In a log, the index of the entry.
    pub line: u64,
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Something that makes an audit invalid. A [`Note`](super::Note) has the same fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(R = String)))]
#[non_exhaustive]
pub struct Finding<'a, R = Reason> {
    /// The particulars, for a person. The text is safe to print.
    pub detail: String,
    /// A stable word for what is the matter.
    pub reason: R,
    /// The receipt that this is about, if that could be read.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    #[cfg_attr(test, ts(optional))]
    pub receipt_id: Option<Hash>,
    /// The file and line.
    #[cfg_attr(test, ts(type = "string"))]
    pub source: Source<'a>,
    /// In a note about money: how many of the total's millionths of a dollar it concerns.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    #[cfg_attr(test, ts(optional))]
    pub usd_micros: Option<Amount>,
}

impl Report {
    /// Everything that makes the audit invalid: rejected receipts and proofs, broken links to parents,
    /// missing children, breaks in journals, and what logs show, in that order. A receipt that is left out
    /// only for an ancestor's fault has no finding.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        let rejected = self.audit.rejections.iter().map(|rejected| self.rejected(rejected));
        let disowned = self.audit.all_rows().filter_map(|row| self.disowned(row));
        let missing = (!self.query.is_share)
            .then(|| self.missing_relatives(Reason::MissingParent, Reason::MissingChild));
        let unfit_proofs = self.audit.unfit_proofs.iter().map(|&(place, detail)| Finding {
            reason: Reason::BadProof,
            source: self.audit.source(place),
            receipt_id: None,
            detail: self.audit.names.get(detail).into(),
            usd_micros: None,
        });
        rejected
            .chain(unfit_proofs)
            .chain(disowned)
            .chain(missing.into_iter().flatten())
            .chain(self.breaks())
            .chain(self.logs().iter().flat_map(ComparedLog::findings))
    }

    pub(super) fn about<R>(&self, row: u32, reason: R, detail: String) -> Finding<'_, R> {
        let source = self.audit.source(self.audit.row(row).place);
        Finding { reason, source, receipt_id: Some(self.audit.id(row)), detail, usd_micros: None }
    }

    /// The parents and then the children that families with a selected receipt lack. Any other
    /// family may simply reach past the days that the input covers.
    pub(super) fn missing_relatives<R: Copy>(
        &self,
        of_parent: R,
        of_child: R,
    ) -> impl Iterator<Item = Finding<'_, R>> {
        let audit = &self.audit;
        let matters = |row: u32| self.scope[row as usize].is_near_selection;
        let parents = (0..).zip(&self.trees.links).filter_map(move |(row, link)| {
            let is_missing = matches!(link, Link::Orphan | Link::Detached) && matters(row);
            let id = audit.id_of(is_missing.then(|| audit.valid(row)?.parent)??);
            Some(self.about(row, of_parent, format!("its parent {id} is not among the input")))
        });
        let children = audit.children.iter().filter_map(move |&(row, child)| {
            let id = audit.resolve(child).err().filter(|_| matters(row))?;
            let detail = format!("it lists the child {id}, which is not among the input");
            Some(self.about(row, of_child, detail))
        });
        parents.chain(children)
    }

    fn rejected(&self, &Rejected { place, reason, detail, row }: &Rejected) -> Finding<'_> {
        let audit = &self.audit;
        let mut detail = String::from(audit.names.get(detail));
        if row.is_some_and(|row| audit.valid(row).is_some()) {
            detail += "; another copy of this receipt verifies";
        }
        let receipt_id = row.map(|row| audit.id(row));
        Finding { reason, source: audit.source(place), receipt_id, detail, usd_micros: None }
    }

    fn disowned(&self, row: u32) -> Option<Finding<'_>> {
        let Link::Disowned(parent) = self.trees.links[row as usize] else { return None };
        let audit = &self.audit;
        let expected = Quoted(audit.names.get(audit.valid(row)?.parent_performer?));
        let found = Quoted(audit.names.get(audit.valid(parent)?.performer));
        let id = audit.id(parent);
        let detail =
            format!("it expects its parent {id} to be by {expected}, but that is by {found}");
        Some(self.about(row, Reason::ParentIdentityMismatch, detail))
    }
}
