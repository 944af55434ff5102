//! Verifies a journal's lines, and indexes the records among them.

use vitni::{Expect, Hash, Keyring, Performer, Reason, Verifier, input::Found, verdict::Verdict};

use super::{History, Record};
use crate::rules::{
    order::Order,
    rejected::{RejectedLine, is_signed},
};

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
}

impl Record {
    fn without_links(self) -> Self {
        let order = self.order.map(|order| Order { previous: None, after: Vec::new(), ..order });
        Self { order, ..self }
    }
}
