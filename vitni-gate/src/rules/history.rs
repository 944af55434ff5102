//! A journal, and which of its receipts are the latest.
//!
//! Anyone may have written the file, so a line's place in it decides nothing by itself. Receipts
//! are ordered by the ids that they name, and a fault is forgiven only by a receipt that signed
//! the digest of a journal that had it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use vitni::{
    Expect, Hash, Keyring, Performer, Reason, Receipt, Verifier, input::Found, verdict::Verdict,
};

use super::{
    order::{Order, Subject},
    rejected::{RejectedLine, is_signed},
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
    /// Verifies what was found in a journal.
    pub fn verify(found: &[Found], verifier: &Verifier, expect: &Expect) -> Self {
        Self::read(found, verifier.verify_found(found, expect), None)
    }

    /// A journal as a signer with no keyring sees it. A receipt that another key signed is
    /// neither a fault nor evidence.
    pub fn of_signer<S>(found: &[Found], signer: &Performer<S>) -> Self {
        let mut keyring = Keyring::new();
        // If a keyring refuses this key, the gate will not verify its receipts either.
        _ = keyring.trust(signer);
        let verdicts = Verifier::new(keyring).verify_found(found, &Expect::any());
        Self::read(found, verdicts, Some(signer.id()))
    }

    /// Has the report say that these lines, given in rising order, are git's conflict markers.
    pub(crate) fn name_conflict_markers(&mut self, lines: &[u64]) {
        let markers = self.rejected.iter_mut().filter(|it| lines.binary_search(&it.line).is_ok());
        markers.for_each(RejectedLine::name_as_conflict_marker);
    }

    fn read(found: &[Found], verdicts: Vec<Verdict>, signer: Option<&str>) -> Self {
        let mut history = Self::default();
        for (place, (found, Verdict { line, result })) in (1..).zip(found.iter().zip(verdicts)) {
            history.add_to_digest(found, place);
            let record = |receipt, kid| Record {
                order: Order::read(&receipt),
                receipt,
                line,
                place,
                seen: 0,
                kid,
            };
            match result {
                Ok(verified) => {
                    let kid = verified.kid().into();
                    history.add(record(verified.into_receipt(), Some(kid)));
                }
                Err(rejection) => {
                    let is_other_key = signer.is_some() && rejection.reason() == Reason::UnknownKey;
                    match rejection.unverified_receipt().cloned() {
                        Some(receipt) if is_signed(&rejection) => {
                            history.add(record(receipt, None))
                        }
                        // This may be the signer's own receipt from before a key rotation, so the
                        // next receipt links to it. It may be forged, so its links are dropped.
                        Some(receipt) if is_other_key && signer == Some(&receipt.performer_id) => {
                            history.add(record(receipt, None).without_links());
                        }
                        _ => {}
                    }
                    if !is_other_key {
                        history.rejected.push(RejectedLine::new(line, place, rejection));
                    }
                }
            }
        }
        history.index();
        history.inherit_seen();
        history
    }

    /// Works out once what each check would otherwise search the whole journal for.
    fn index(&mut self) {
        for (index, record) in self.records.iter().enumerate() {
            if let Some(withdrawn) = self.corrected_by(record) {
                self.withdrawals.insert(withdrawn.receipt.id, index);
            }
            if let Some(subject) = record.subject() {
                self.by_subject.entry(subject.clone()).or_default().push(index);
            }
            // If the journal up to a record is as its signer found it, then nothing was taken out:
            // what it names is there, and fails verification.
            if self.seen_by(record).is_none() && self.missing_links(record).next().is_some() {
                self.after_gaps.push(index);
            }
        }
    }

    /// A record inherits `seen` from the records that it links to, since the same signer saw those
    /// lines earlier. Ids are hashes, so the links form no circle.
    fn inherit_seen(&mut self) {
        let mut is_done = vec![false; self.records.len()];
        let mut pending: Vec<_> = (0..self.records.len()).rev().collect();
        while let Some(index) = pending.pop() {
            if is_done[index] {
                continue;
            }
            let record = &self.records[index];
            let named: Vec<_> = self.named(record).map(|it| self.by_id[&it.receipt.id]).collect();
            if named.iter().all(|named| is_done[*named]) {
                let inherited = named.iter().map(|named| self.records[*named].seen).max();
                self.records[index].seen = inherited.max(self.seen_by(record)).unwrap_or(0);
                is_done[index] = true;
            } else {
                pending.push(index);
                pending.extend(named);
            }
        }
    }

    /// A repeated receipt is left out, as a bundle leaves it out.
    fn add_to_digest(&mut self, found: &Found, place: usize) {
        let hash = found.text_hash();
        // A bundle's mark in place of a line must not pass for the bytes that a log holds.
        let known = if found.signed.is_ok() { &mut self.signed } else { &mut self.marked };
        if hash.is_none_or(|hash| known.insert(hash)) {
            let line = hash.unwrap_or(Hash::of(""));
            self.digest = Some(Hash::of([*self.digest().digest(), *line.digest()].as_flattened()));
        }
        self.prefixes.insert(self.digest(), place);
    }

    fn add(&mut self, record: Record) {
        if record.order.is_none() && record.receipt.ext.corrects.is_none() {
            return;
        }
        let index = *self.by_id.entry(record.receipt.id).or_insert(self.records.len());
        match self.records.get_mut(index) {
            Some(copy) if copy.kid.is_none() && record.kid.is_some() => *copy = record,
            Some(_) => {}
            None => self.records.push(record),
        }
    }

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

    fn without_links(self) -> Self {
        let order = self.order.map(|order| Order { previous: None, after: Vec::new(), ..order });
        Self { order, ..self }
    }

    fn links(&self) -> impl Iterator<Item = (Hash, &Subject)> {
        self.order.iter().flat_map(Order::links)
    }
}
