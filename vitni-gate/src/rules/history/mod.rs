//! A journal, and which of its receipts are the latest.
//!
//! Anyone may have written the file, so a line's place in it decides nothing by itself. Receipts
//! are ordered by the ids that they name, and a fault is forgiven only by a receipt that signed
//! the digest of a journal that had it.

mod reading;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use vitni::{Hash, Receipt};

use super::{
    order::{Order, Subject},
    rejected::RejectedLine,
};

/// The runs, acceptances and corrections in a journal or a bundle.
#[derive(Debug, Default)]
pub struct History {
    records: Vec<Record>,
    by_id: BTreeMap<Hash, usize>,
    pub(super) rejected: Vec<RejectedLine>,
    /// The hash of each signed receipt, valid or not.
    pub(super) signed: BTreeSet<Hash>,
    /// The hash of each faulty line that a bundle marks.
    marked: BTreeSet<Hash>,
    /// The digest of all the lines. None if there are none.
    digest: Option<Hash>,
    /// The digest at each line, and the last line that it covers.
    prefixes: BTreeMap<Hash, usize>,
    /// For each withdrawn record, the index of the record that withdraws it.
    withdrawals: BTreeMap<Hash, usize>,
    by_subject: BTreeMap<Subject, Vec<usize>>,
    /// The records that link to a receipt that may have been deleted.
    after_gaps: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Record {
    pub(super) receipt: Receipt,
    pub(super) line: u64,
    /// Its place among the receipts in the file, from 1. A line may hold several.
    place: usize,
    /// How many of the receipts that now begin the journal were there when this record was signed.
    seen: usize,
    /// None for a plain correction.
    pub(super) order: Option<Order>,
    /// The key that the receipt verifies with. A record with no key is evidence of nothing, but
    /// keeps its place in the order, so that it still supersedes earlier records.
    pub(super) kid: Option<String>,
}

/// The latest of some records. There is just one, unless several were made side by side or a line
/// is missing.
pub(super) struct Latest<'a> {
    pub(super) records: Vec<&'a Record>,
    /// How many of the receipts that now begin the journal were there when these were signed.
    seen: usize,
}

impl History {
    pub(super) fn digest(&self) -> Hash {
        self.digest.unwrap_or(Hash::of(""))
    }

    pub(super) fn records(&self) -> &[Record] {
        &self.records
    }

    pub(super) fn by<'a>(&'a self, performer: &str) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter(move |record| record.receipt.performer_id == performer)
    }

    pub(super) fn get(&self, id: Hash) -> Option<&Record> {
        self.by_id.get(&id).map(|index| &self.records[*index])
    }

    /// Anyone's runs or acceptances of one check.
    pub(super) fn all_about(&self, subject: &Subject) -> impl Iterator<Item = &Record> + use<'_> {
        self.by_subject.get(subject).into_iter().flatten().map(|index| &self.records[*index])
    }

    /// One performer's runs or acceptances of one check.
    pub(super) fn about(&self, performer: &str, subject: &Subject) -> Vec<&Record> {
        self.all_about(subject).filter(|record| record.receipt.performer_id == performer).collect()
    }

    /// The record that another names, if one performer signed both.
    fn named_by(&self, record: &Record, id: Hash) -> Option<&Record> {
        self.get(id).filter(|named| named.receipt.performer_id == record.receipt.performer_id)
    }

    /// The records that `record` links to directly.
    fn named<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Record> {
        record.links().filter_map(|(id, _)| self.named_by(record, id))
    }

    fn missing_links<'a>(
        &'a self,
        record: &'a Record,
    ) -> impl Iterator<Item = (Hash, &'a Subject)> {
        record.links().filter(|(id, _)| self.named_by(record, *id).is_none())
    }

    pub(super) fn corrected_by(&self, record: &Record) -> Option<&Record> {
        self.named_by(record, record.receipt.ext.corrects?)
    }

    pub(super) fn withdrawal_of(&self, record: &Record) -> Option<&Record> {
        self.withdrawals.get(&record.receipt.id).map(|index| &self.records[*index])
    }

    /// How many receipts `record` was signed after, if the journal still begins with just those.
    fn seen_by(&self, record: &Record) -> Option<usize> {
        self.prefixes.get(&record.order.as_ref()?.journal).copied()
    }

    /// Those of `records` that none of the others follows, however indirectly.
    pub(super) fn latest<'a>(&'a self, mut records: Vec<&'a Record>) -> Latest<'a> {
        let seen = records.iter().map(|record| record.seen).max().unwrap_or(0);
        let mut latest: BTreeSet<_> = records.iter().map(|record| record.place).collect();
        let (mut earlier, mut pending) = (BTreeSet::new(), VecDeque::from(records.clone()));
        // Stopping at one record keeps the walk short, since nearly every record links to the
        // record before it.
        while latest.len() > 1
            && let Some(record) = pending.pop_front()
        {
            for named in self.named(record).filter(|named| earlier.insert(named.place)) {
                latest.remove(&named.place);
                pending.push_back(named);
            }
        }
        records.retain(|record| latest.contains(&record.place));
        Latest { records, seen }
    }

    /// Finds a line that links to a missing receipt on a subject that matters, and gives the missing
    /// id. A gap that was already there when the latest records were signed does not count.
    pub(super) fn gap(
        &self,
        performer: &str,
        matters: impl Fn(&Subject) -> bool,
        latest: &Latest,
    ) -> Option<(u64, Hash)> {
        let mut suspects =
            (self.after_gaps.iter().map(|index| &self.records[*index])).filter(|record| {
                record.place > latest.seen && record.receipt.performer_id == performer
            });
        suspects.find_map(|record| {
            let (id, _) = self.missing_links(record).find(|(_, about)| matters(about))?;
            Some((record.line, id))
        })
    }

    /// The lines that fail verification, and were not there when the latest records were signed.
    pub(super) fn rejected_since(&self, latest: &Latest) -> &[RejectedLine] {
        &self.rejected[self.rejected.partition_point(|rejected| rejected.place <= latest.seen)..]
    }
}

impl Record {
    pub(super) fn subject(&self) -> Option<&Subject> {
        self.order.as_ref().map(|order| &order.subject)
    }

    fn links(&self) -> impl Iterator<Item = (Hash, &Subject)> {
        self.order.iter().flat_map(Order::links)
    }
}
