//! Comparing the input with everything that a log holds, or that it gained in one period.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::{Audit, CAVEATS, Continuity, Finding, Note, NoteKind, Report, Source};
use crate::{
    encoding::{Hash, Timestamp},
    log::Entry,
    receipt::Reason,
    verify::{Caveat, Verified},
};

/// A log that an audit's input is compared with.
#[derive(Debug)]
#[non_exhaustive]
pub struct ComparedLog {
    /// Where the log was read.
    pub source: String,
    /// The log's name. This is the checkpoint's own text, not escaped.
    pub origin: String,
    /// How many entries its checkpoint has.
    pub size: u64,
    /// That checkpoint's time of record.
    pub time: Option<Timestamp>,
    /// The size of the checkpoint after which entries are compared, if only a period is.
    pub after: Option<u64>,
    /// The size of the checkpoint up to which entries are compared, if only a period is.
    pub until: Option<u64>,
    /// How many of the compared entries are for no receipt among the input.
    pub absent: u64,
    /// Whether the input is only meant to be part of the log, so that absent receipts are no findings.
    pub is_partial: bool,
    /// What is wrong with the log itself. Set it if the log fails its check.
    pub fault: Option<String>,
    /// The absent ids, each with its first index.
    withheld: IndexMap<Hash, u64, RandomState>,
}

impl ComparedLog {
    /// A log under the checkpoint that was verified, with no entries compared yet.
    pub fn new(source: &str, checkpoint: &crate::log::Checkpoint, is_partial: bool) -> Self {
        Self {
            source: source.into(),
            origin: checkpoint.origin().into(),
            size: checkpoint.size(),
            time: None,
            after: None,
            until: None,
            absent: 0,
            is_partial,
            fault: None,
            withheld: IndexMap::default(),
        }
    }

    /// The indexes of the entries that are compared, if they are only a period of the log.
    pub fn period(&self) -> Option<Range<u64>> {
        let indexes = self.after.unwrap_or(0)..self.until.unwrap_or(self.size);
        self.after.or(self.until).map(|_| indexes)
    }

    /// Whether to add a receipt [as context](Audit::add_context), which it stays unless
    /// [`compare`](Self::compare) finds it in the period. So the log's own entries decide which
    /// period a receipt belongs to, whatever index its proof claims.
    pub fn defers(&self, receipt: &Verified) -> bool {
        self.period().is_some()
            && receipt.logged().is_some_and(|logged| logged.origin == self.origin)
    }

    /// Whether only a period is compared, and a receipt's proof puts the receipt after that period.
    pub fn ends_before(&self, receipt: &Verified) -> bool {
        let logged = receipt.logged().filter(|logged| logged.origin == self.origin);
        logged.zip(self.period()).is_some_and(|(logged, period)| logged.index >= period.end)
    }

    /// Looks for the receipt of the log's entry `index` in an audit that has all its input.
    pub fn compare(&mut self, audit: &mut Audit, index: u64, entry: &Entry) {
        let id = &entry.receipt_id;
        match audit.rows.get_mut(id).filter(|_| !audit.logs.unwitnessed.contains(id)) {
            Some(row) => row.is_context = false,
            None => {
                self.absent += 1;
                if !self.is_partial {
                    self.withheld.entry(*id).or_insert(index);
                }
            }
        }
    }

    /// In a log, the place of a line is taken by an entry's index, or by the size for the whole.
    fn finding<R>(&self, index: u64, reason: R, detail: String) -> Finding<'_, R> {
        Finding {
            reason,
            source: Source { file: &self.source, line: index },
            receipt_id: None,
            usd_micros: None,
            detail,
        }
    }

    pub(super) fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        let fault =
            self.fault.iter().map(|fault| self.finding(self.size, Reason::BadLog, fault.clone()));
        // The entries of a log that fails are not evidence of anything.
        let withheld = self.withheld.iter().filter(|_| self.fault.is_none()).map(|(id, index)| {
            let detail = format!("the log holds the receipt {id}, which is not among the input");
            Finding { receipt_id: Some(*id), ..self.finding(*index, Reason::Withheld, detail) }
        });
        fault.chain(withheld)
    }

    pub(super) fn note(&self) -> Option<Note<'_>> {
        let Self { absent, size, .. } = *self;
        let (whose, count) =
            self.period().map_or(("log", size), |it| ("period", it.end.saturating_sub(it.start)));
        let detail =
            format!("the input lacks the receipts of {absent} of the {whose}'s {count} entries");
        (self.is_partial && absent > 0).then(|| self.finding(size, NoteKind::Withheld, detail))
    }
}

/// What an audit keeps of logs and proofs.
#[derive(Debug, Default)]
pub(super) struct Logs {
    pub(super) compared: Vec<ComparedLog>,
    /// By row: whether some copy came with a good proof, and the earliest time of record of any.
    proofs: Vec<Option<Option<Timestamp>>>,
    /// The receipts that were excused the demanded witnesses, and so belong to no period.
    unwitnessed: IndexSet<Hash, RandomState>,
    rests_on_log_clock: bool,
    has_late_receipt: bool,
}

impl Logs {
    /// Whether some log's receipts are demanded, and not only noted.
    fn has_whole(&self) -> bool {
        self.compared.iter().any(|log| !log.is_partial)
    }

    /// Whether a receipt that the input lacks may well have been logged before the period began.
    pub(super) fn may_precede_period(&self, id: &Hash) -> bool {
        let has_earlier = |log: &ComparedLog| log.after > Some(0) && !log.is_partial;
        self.compared.iter().any(has_earlier)
            && !self.compared.iter().any(|log| log.withheld.contains_key(id))
    }

    /// None if the row has no good proof, and `Some(None)` if no proof of it has a trusted time.
    pub(super) fn time_of_record(&self, row: u32) -> Option<Option<Timestamp>> {
        self.proofs.get(row as usize).copied().flatten()
    }

    pub(super) fn count(&mut self, row: u32, proved: Option<Proved>) {
        let Some(proved) = proved else { return };
        let logged_at = proved.unix_millis.and_then(Timestamp::from_unix_millis);
        self.proofs.resize(self.proofs.len().max(row as usize + 1), None);
        let time = self.proofs[row as usize].get_or_insert(logged_at);
        *time = time.iter().copied().chain(logged_at).min();
        self.rests_on_log_clock |= proved.rests_on_log_clock;
        self.has_late_receipt |= proved.is_late;
    }
}

/// What an audit needs to know of a receipt's good proof.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Proved {
    /// The time of record, which logs give in whole seconds.
    unix_millis: Option<i64>,
    rests_on_log_clock: bool,
    is_late: bool,
}

impl Proved {
    pub(super) fn of(verified: &Verified) -> Option<Self> {
        let has = |wanted| verified.caveats().any(|caveat| caveat == wanted);
        Some(Self {
            unix_millis: verified.logged()?.time.map(Timestamp::unix_millis),
            rests_on_log_clock: has(Caveat::SavedByLogClock),
            is_late: has(Caveat::LoggedAfterWindow),
        })
    }
}

impl Audit {
    /// Keeps every log's period from claiming a receipt whose proof has no witnesses. Otherwise a log
    /// could evade its witnesses with a false proof that puts the receipt after the period.
    #[doc(hidden)]
    pub fn keep_out_unless_witnessed(&mut self, receipt: &Verified) {
        if !receipt.logged().is_some_and(|logged| logged.is_witnessed) {
            self.logs.unwitnessed.insert(receipt.id);
        }
    }

    /// Whether a log was compared in full, or for a period, and left no receipt to count.
    pub(super) fn is_empty_by_log(&self) -> bool {
        self.logs.has_whole() && self.rows.values().all(|row| row.is_context)
    }

    /// Adds the outcome of comparing the input with a log.
    #[doc(hidden)]
    pub fn add_log(&mut self, log: ComparedLog) {
        self.logs.compared.push(log);
    }
}

impl Report {
    /// The logs that the input was compared with.
    #[doc(hidden)]
    pub fn logs(&self) -> &[ComparedLog] {
        &self.audit.logs.compared
    }

    /// How many distinct receipts verified with a proof, not counting context.
    pub fn proved(&self) -> usize {
        let proofs = self.audit.logs.proofs.iter().zip(&self.scope);
        proofs.filter(|(proof, scope)| proof.is_some() && scope.is_selected).count()
    }

    /// What this audit leaves unproved.
    pub fn caveats(&self) -> impl Iterator<Item = &'static str> + use<> {
        let logs = &self.audit.logs;
        let [always @ .., without_log] = CAVEATS;
        let is_whole = logs.has_whole();
        let Continuity { chains, gaps, unlinked } = self.continuity();
        let of_input = [
            (
                self.query.is_share,
                "The input is one party's share. Receipts whose parents are missing are counted, though nothing shows what caused them.",
            ),
            (logs.compared.is_empty() && (gaps > 0 || unlinked > 0 || chains == 0), without_log),
            (
                chains > 0,
                "Links between receipts cannot show that the end of a chain was removed, or that a signer left a call out.",
            ),
            (
                is_whole,
                "A log shows nothing of receipts that were never logged, or logged after its checkpoint.",
            ),
            (
                logs.compared.iter().any(|log| log.period().is_some()),
                "Only one period of the log was compared. Receipts that were logged outside it are not demanded or counted.",
            ),
            (
                !is_whole && !logs.compared.is_empty(),
                "The input is only part of the log, so nobody can tell that a leaf which no receipt lists was removed.",
            ),
            (
                logs.rests_on_log_clock,
                "Receipts of a revoked key count by the log's own timestamp, which whoever holds the log's key can backdate.",
            ),
            (logs.has_late_receipt, "Some receipts' proofs date from after their key's not_after."),
        ];
        always
            .into_iter()
            .chain(of_input.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text))
    }
}
