//! What is wrong with the receipts as a whole, and what is only worth a look.
//!
//! Both are worked out as they are read, so a million of them take no memory.

use alloc::{format, string::String};
use core::fmt;

use super::{ComparedLog, Rejected, Report, trees::Link};
use crate::{
    encoding::{Hash, text::Quoted, words::words},
    receipt::{Phase, Reason},
};

/// Where a receipt was read. It prints as `file:line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// The name that was given to [`Audit::add`](super::Audit::add).
    pub file: &'a str,
    /// From 1. In a log, the index of the entry.
    pub line: u64,
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Something that makes an audit invalid; or with `R` a [`NoteKind`], something that does not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding<'a, R = Reason> {
    /// What kind of thing.
    pub reason: R,
    /// Where.
    pub source: Source<'a>,
    /// The receipt that it is about, if that could be read.
    pub receipt_id: Option<Hash>,
    /// The particulars, for a person. It is safe to print.
    pub detail: String,
}

/// Something worth a look, that leaves an audit valid.
pub type Note<'a> = Finding<'a, NoteKind>;

words! {
    /// What a [`Note`] is about.
    #[non_exhaustive]
    pub enum NoteKind {
        /// A receipt is dated before its parent.
        ChildBeforeParent = "child_before_parent",
        /// An action started, and no receipt of its performer finishes it.
        Unfinished = "unfinished",
        /// A receipt was withdrawn by a later one. Its cost still counts.
        Corrected = "corrected",
        /// A receipt withdraws one that is absent, or is another performer's.
        CorrectionIgnored = "correction_ignored",
        /// A listed child is among the input, but not beneath the action that lists it.
        ChildElsewhere = "child_elsewhere",
        /// The input is only part of a log, and lacks so many of its receipts.
        Withheld = "withheld",
    }
}

impl Report {
    /// Everything that makes the audit invalid: rejected receipts, then broken links, then
    /// missing children, then what logs show. Receipts that are left out only for an ancestor's fault have none.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        let audit = &self.audit;
        let rejected = audit.rejections.iter().map(|rejected| self.rejected(rejected));
        let unlinked =
            (0..).zip(&self.trees.links).filter_map(|(row, link)| self.unlinked(row, *link));
        let missing = (audit.children.iter().filter(|(_, child)| audit.find(child).is_none())).map(
            |(row, child)| {
                self.about(
                    *row,
                    Reason::MissingChild,
                    format!("it lists the child {child}, which is not among the input"),
                )
            },
        );
        rejected
            .chain(unlinked)
            .chain(missing)
            .chain(self.logs().iter().flat_map(ComparedLog::findings))
    }

    /// What is worth a look among the counted receipts.
    pub fn notes(&self) -> impl Iterator<Item = Note<'_>> {
        let Self { audit, trees, .. } = self;
        let is_counted = |(row, _): &&(u32, Hash)| trees.positions[*row as usize].is_some();
        let of_receipts = trees
            .visits
            .iter()
            .flat_map(|visit| [self.too_early(visit.row), self.unfinished(visit.row)]);
        let corrections = audit
            .corrections
            .iter()
            .filter(is_counted)
            .map(|(row, target)| self.correction(*row, target));
        let elsewhere = audit
            .children
            .iter()
            .filter(is_counted)
            .filter_map(|(row, child)| self.elsewhere(*row, child));
        of_receipts
            .flatten()
            .chain(corrections)
            .chain(elsewhere)
            .chain(self.logs().iter().filter_map(ComparedLog::note))
    }

    fn about<R>(&self, row: u32, reason: R, detail: String) -> Finding<'_, R> {
        let source = self.audit.source(self.audit.row(row).place);
        Finding { reason, source, receipt_id: Some(self.audit.id(row)), detail }
    }

    fn rejected(&self, &Rejected { place, reason, detail, row }: &Rejected) -> Finding<'_> {
        let audit = &self.audit;
        let mut detail = String::from(audit.names.get(detail));
        if row.is_some_and(|row| audit.valid(row).is_some()) {
            detail += "; another copy of this receipt verifies";
        }
        Finding {
            reason,
            source: audit.source(place),
            receipt_id: row.map(|row| audit.id(row)),
            detail,
        }
    }

    fn unlinked(&self, row: u32, link: Link) -> Option<Finding<'_>> {
        let reason = link.fault()?;
        let (audit, child) = (&self.audit, self.audit.valid(row)?);
        let name = |name| Quoted(audit.names.get(name));
        let detail = match link {
            Link::Disowned(parent) => {
                let (expected, found) =
                    (name(child.parent_performer?), name(audit.valid(parent)?.performer));
                format!(
                    "it expects its parent {} to be by {expected}, but that is by {found}",
                    child.parent?
                )
            }
            _ => format!("its parent {} is not among the input", child.parent?),
        };
        Some(self.about(row, reason, detail))
    }

    fn too_early(&self, row: u32) -> Option<Note<'_>> {
        let Link::Child(parent) = self.trees.links[row as usize] else { return None };
        let (ts, parent_ts) = (self.audit.valid(row)?.ts, self.audit.valid(parent)?.ts);
        let detail = || format!("it is dated {ts}, before its parent at {parent_ts}");
        (ts < parent_ts).then(|| self.about(row, NoteKind::ChildBeforeParent, detail()))
    }

    fn unfinished(&self, row: u32) -> Option<Note<'_>> {
        let started = self.audit.valid(row).filter(|facts| facts.phase == Some(Phase::Started))?;
        let mut children = self.trees.children(row).filter_map(|child| self.audit.valid(child));
        let is_finished = children.any(|child| {
            (child.phase, child.performer, child.method)
                == (Some(Phase::Finished), started.performer, started.method)
        });
        (!is_finished).then(|| {
            self.about(
                row,
                NoteKind::Unfinished,
                "the action started, and no receipt finishes it".into(),
            )
        })
    }

    fn correction(&self, row: u32, target: &Hash) -> Note<'_> {
        let performer = |row| self.audit.valid(row).map(|facts| facts.performer);
        let ignored = |why| {
            self.about(
                row,
                NoteKind::CorrectionIgnored,
                format!("it withdraws {target}, which is {why}"),
            )
        };
        match self.audit.find(target).filter(|&corrected| performer(corrected).is_some()) {
            Some(corrected) if performer(corrected) == performer(row) => {
                let detail = format!(
                    "its performer withdrew it with {}; its cost still counts",
                    self.audit.id(row)
                );
                self.about(corrected, NoteKind::Corrected, detail)
            }
            Some(_) => ignored("another performer's"),
            None => ignored("not among the valid receipts"),
        }
    }

    fn elsewhere(&self, row: u32, child: &Hash) -> Option<Note<'_>> {
        let Link::Child(started) = self.trees.links[row as usize] else { return None };
        let child_row = self
            .audit
            .find(child)
            .filter(|&child| self.trees.positions[child as usize].is_some())?;
        let detail = || format!("it lists the child {child}, which is not beneath this action");
        (!self.trees.is_beneath(child_row, started))
            .then(|| self.about(row, NoteKind::ChildElsewhere, detail()))
    }
}
