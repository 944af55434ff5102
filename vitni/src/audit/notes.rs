//! What is worth a look, but leaves an audit valid. Like findings, notes take no memory.

use alloc::{collections::BTreeSet, format, string::String};
use core::time::Duration;

use super::{ComparedLog, Finding, Report, billing::withdrawal, rows::Relative};
use crate::{
    encoding::{text::Quoted, words::words},
    verify::CLOCK_SKEW,
};

/// How long after its own date a receipt may reach a log without a note.
const LOGGING_DELAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Something worth a look, that leaves an audit valid.
#[doc(hidden)]
pub type Note<'a> = Finding<'a, NoteKind>;

words! {
    /// What a [`Note`] is about.
    #[non_exhaustive]
    pub enum NoteKind {
        /// A receipt charges a `rail_ref` that an earlier one charged.
        RepeatedPayment = "repeated_payment",
        /// A receipt finishes an action that an earlier one finished, and both have a cost.
        FinishedTwice = "finished_twice",
        /// A receipt names a parent whose finished receipt does not list it.
        UnlistedChild = "unlisted_child",
        /// The input was compared with a log, which does not hold this receipt.
        NotLogged = "not_logged",
        /// A receipt's time of record is over a day after its own date.
        LoggedLate = "logged_late",
        /// A receipt is dated over five minutes after its time of record.
        DatedAfterLogging = "dated_after_logging",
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
        /// The input is a share, and lacks a receipt's parent.
        MissingParent = "missing_parent",
        /// The input is a share, and lacks a child that a receipt lists.
        MissingChild = "missing_child",
        /// The input is only part of a log, and lacks so many of its receipts.
        Withheld = "withheld",
    }
}

impl Report {
    /// What is worth a look among the counted receipts. Notes about money come first.
    pub fn notes(&self) -> impl Iterator<Item = Note<'_>> {
        let Self { audit, trees, .. } = self;
        let rooted = || trees.visits.iter().map(|visit| visit.row);
        let counted = || rooted().filter(|&row| self.is_counted(row));
        let charges = counted().flat_map(|row| [self.paid_again(row), self.finished_again(row)]);
        let missing = (self.query.is_share)
            .then(|| self.missing_relatives(NoteKind::MissingParent, NoteKind::MissingChild));
        // The money in a receipt that was withdrawn twice is still only withdrawn once.
        let mut noted = BTreeSet::new();
        let corrections = (audit.corrections.iter())
            .filter_map(|&(row, target)| self.correction(row, target))
            .filter(move |note| noted.insert((note.reason, note.receipt_id)));
        (charges.flatten())
            .chain(rooted().filter_map(|row| self.unlisted(row)))
            .chain(corrections)
            .chain(counted().filter_map(|row| self.logging(row)))
            .chain(counted().flat_map(|row| [self.too_early(row), self.unfinished(row)]).flatten())
            .chain(audit.children.iter().filter_map(|&(row, child)| self.elsewhere(row, child)))
            .chain(missing.into_iter().flatten())
            .chain(self.logs().iter().filter_map(ComparedLog::note))
    }

    /// A note that concerns the receipt's own cost.
    fn costing(&self, row: u32, kind: NoteKind, detail: String) -> Option<Note<'_>> {
        let usd_micros = Some(self.audit.valid(row)?.usd_micros().clone());
        Some(Note { usd_micros, ..self.about(row, kind, detail) })
    }

    fn paid_again(&self, row: u32) -> Option<Note<'_>> {
        let first = self.audit.id(self.billing.of(row).paid_before?);
        let rail_ref = Quoted(self.audit.names.get(self.audit.valid(row)?.rail_ref?));
        let detail = format!("it charges the payment {rail_ref}, which {first} charged already");
        self.costing(row, NoteKind::RepeatedPayment, detail)
    }

    fn finished_again(&self, row: u32) -> Option<Note<'_>> {
        let finish = self.billing.of(row).finishes_again.then(|| self.audit.valid(row))??;
        let started = self.audit.id_of(finish.parent?);
        let detail = format!("an earlier receipt also finishes {started}, and both have a cost");
        self.costing(row, NoteKind::FinishedTwice, detail)
    }

    fn unlisted(&self, row: u32) -> Option<Note<'_>> {
        let child = self.billing.of(row).is_unlisted.then(|| self.audit.valid(row))??;
        let (started, totals) =
            (self.audit.id_of(child.parent?), self.sum(self.unlisted_rows(row)));
        let detail = format!("its parent {started} has finished, and does not list this call");
        let note = self.about(row, NoteKind::UnlistedChild, detail);
        (totals.receipts > 0).then_some(Note { usd_micros: Some(totals.usd_micros), ..note })
    }

    fn logging(&self, row: u32) -> Option<Note<'_>> {
        let Some(time) = self.audit.logs.time_of_record(row) else {
            let has_log = self.logs().iter().any(|log| log.fault.is_none());
            let detail = has_log.then(|| "no log that was given proves that it holds it".into())?;
            return self.costing(row, NoteKind::NotLogged, detail);
        };
        let (ts, time) = (self.audit.valid(row)?.ts, time?);
        let (kind, relation) = if time.since(ts) > LOGGING_DELAY {
            (NoteKind::LoggedLate, "over a day before")
        } else if ts.since(time) > CLOCK_SKEW {
            (NoteKind::DatedAfterLogging, "after")
        } else {
            return None;
        };
        let [ts, time] = [ts, time].map(|moment| self.query.zone.rfc3339(moment));
        let detail = format!("it is dated {ts}, {relation} a log first held it, at {time}");
        self.costing(row, kind, detail)
    }

    fn too_early(&self, row: u32) -> Option<Note<'_>> {
        let (ts, parent_ts) =
            (self.audit.valid(row)?.ts, self.audit.valid(self.trees.parent(row)?)?.ts);
        (ts < parent_ts).then(|| {
            let [ts, parent_ts] = [ts, parent_ts].map(|moment| self.query.zone.rfc3339(moment));
            let detail = format!("it is dated {ts}, before its parent at {parent_ts}");
            self.about(row, NoteKind::ChildBeforeParent, detail)
        })
    }

    fn unfinished(&self, row: u32) -> Option<Note<'_>> {
        let detail = "the action started, and no receipt finishes it";
        self.billing
            .of(row)
            .is_unfinished
            .then(|| self.about(row, NoteKind::Unfinished, detail.into()))
    }

    fn correction(&self, row: u32, target: Relative) -> Option<Note<'_>> {
        self.trees.visit(row)?;
        match withdrawal(&self.audit, row, target) {
            Ok(withdrawn) if self.is_counted(withdrawn) => {
                let id = self.audit.id(row);
                let detail = format!("its performer withdrew it with {id}; its cost still counts");
                self.costing(withdrawn, NoteKind::Corrected, detail)
            }
            Err(why) if self.is_counted(row) => {
                let detail = format!("it withdraws {}, which is {why}", self.audit.id_of(target));
                Some(self.about(row, NoteKind::CorrectionIgnored, detail))
            }
            _ => None,
        }
    }

    /// Only an action with a started receipt gives its children a parent to name.
    fn elsewhere(&self, row: u32, child: Relative) -> Option<Note<'_>> {
        let is_finish = self.is_counted(row) && self.audit.valid(row)?.phase.is_some();
        let (started, child) = (self.trees.parent(row)?, self.audit.resolve(child).ok()?);
        self.trees.visit(child)?;
        (is_finish && !self.trees.is_beneath(child, started)).then(|| {
            let id = self.audit.id(child);
            let detail = format!("it lists the child {id}, which is not beneath this action");
            self.about(row, NoteKind::ChildElsewhere, detail)
        })
    }
}
