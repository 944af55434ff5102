//! Receipts that wait for the signer. They are signed several at a time, and leave in the order in
//! which they were drafted, since each names the one before it.

use alloc::{
    collections::{BTreeMap, VecDeque},
    format,
    string::String,
    vec::Vec,
};
use core::{fmt::Display, mem, time::Duration};

use super::{Draft, Errand, RETRY_AFTER};
use crate::{
    encoding::{Hash, Timestamp},
    sign::{Performer, SignError, UnsignedReceipt, seal::Progress},
};

/// How many signatures are asked for at once.
const MAX_UNDER_WAY: usize = 256;
/// With this many receipts unsigned, new calls are refused.
const MAX_UNSIGNED: usize = 100_000;
/// How long the signer has to answer.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How long a close waits for the signer with no signature coming.
const CLOSE_WAITS: Duration = Duration::from_secs(10);
/// How long a signed receipt waits for an earlier one, before it is journalled out of order.
const PATIENCE: Duration = Duration::from_secs(5);
/// How often a receipt is tried that the signer refuses although it signs others.
const RETRY_REFUSED_AFTER: Duration = Duration::from_secs(60);

/// The ticket for signing `{}`, which is no receipt. That tells a signer that is down from one that
/// refuses a single receipt, as some do a long one, without running a tool to find out.
const PROBE: u64 = 0;

#[derive(Debug)]
pub(super) struct Drafted {
    pub(super) draft: Draft,
    pub(super) owner: u64,
    pub(super) is_journalled: bool,
    /// Saves preparing the receipt again for its first try.
    prepared: Option<UnsignedReceipt>,
    has_failed: bool,
    /// Set if a close began during its try, which therefore does not count as the last.
    has_spare_try: bool,
}

/// Each ticket of an unsigned receipt is in one of `ready`, `under_way` and `resting`.
#[derive(Debug, Default)]
pub(super) struct SigningQueue {
    performer: Option<Performer<()>>,
    last_ticket: u64,
    unsigned: BTreeMap<u64, Drafted>,
    ready: VecDeque<u64>,
    /// With the time at which each counts as failed.
    under_way: BTreeMap<u64, Timestamp>,
    /// Those that failed. One at a time is tried, from `retry_at` on.
    resting: VecDeque<u64>,
    pub(super) retry_at: Option<Timestamp>,
    /// With the time until which each waits for earlier receipts.
    signed: BTreeMap<u64, (Drafted, String, Timestamp)>,
    /// No receipt waits for those before this ticket.
    passed_over: u64,
    /// Set during a close: when everything that is still being tried counts as failed.
    closing_at: Option<Timestamp>,
    /// Set when a receipt first fails, and cleared by any signature.
    pub(super) fault: Option<String>,
    /// Each receipt that has just failed for the first time, as its payload.
    pub(super) delayed: Vec<String>,
}

impl SigningQueue {
    pub(super) fn new(performer: Option<Performer<()>>) -> Self {
        Self { performer, ..Self::default() }
    }

    pub(super) fn set_key(&mut self, performer: Performer<()>) -> bool {
        let is_same = self.performer.as_ref().is_some_and(|own| own.id() == performer.id());
        if is_same {
            self.performer = Some(performer);
            self.unsigned.values_mut().for_each(|drafted| drafted.prepared = None);
        }
        is_same
    }

    /// Gives the id that the receipt will have.
    pub(super) fn push(
        &mut self,
        draft: Draft,
        owner: u64,
        is_journalled: bool,
    ) -> Result<Hash, SignError> {
        let no_key = || SignError::Signer("a checker has no key".into());
        let prepared = draft.prepare(self.performer.as_ref().ok_or_else(no_key)?)?;
        let id = prepared.as_parent.receipt_id;
        self.last_ticket += 1;
        let prepared = Some(prepared);
        let drafted = Drafted {
            draft,
            owner,
            is_journalled,
            prepared,
            has_failed: false,
            has_spare_try: false,
        };
        self.unsigned.insert(self.last_ticket, drafted);
        self.ready.push_back(self.last_ticket);
        Ok(id)
    }

    pub(super) fn next(&mut self, now: Timestamp) -> Option<Errand> {
        if self.retry_time(now).is_some_and(|time| time <= now) {
            self.ready.extend(self.resting.pop_front());
        }
        (self.under_way.len() < MAX_UNDER_WAY).then_some(())?;
        let (ticket, performer) = (self.ready.pop_front()?, self.performer.as_ref()?);
        let (owner, receipt) = match self.unsigned.get_mut(&ticket) {
            Some(Drafted { draft, owner, prepared, has_failed, .. }) => {
                let receipt = prepared.take().map_or_else(|| draft.prepare(performer), Ok);
                ((!*has_failed).then_some(*owner), receipt)
            }
            None => (None, performer.prepare_text("{}".into())),
        };
        self.under_way.insert(ticket, now.checked_add(TIMEOUT).unwrap_or(now));
        // A new key's longer id can put a receipt past the limit.
        let receipt = receipt.map_err(|error| self.failed(ticket, &error, now)).ok()?;
        Some(Errand::Sign { ticket, owner, receipt })
    }

    /// A signature that comes after its time is up still counts.
    pub(super) fn succeeded(&mut self, ticket: u64, signed: String, now: Timestamp) {
        self.fault = None;
        self.closing_at = self.closing_at.and(now.checked_add(CLOSE_WAITS));
        self.under_way.remove(&ticket);
        let Some(drafted) = self.unsigned.remove(&ticket) else { return };
        if drafted.has_failed {
            self.retry_at = None;
            self.ready.retain(|other| *other != ticket);
            self.resting.retain(|other| *other != ticket);
        }
        drafted.draft.seal.contents().signed = Some(signed.clone());
        self.signed.insert(ticket, (drafted, signed, now.checked_add(PATIENCE).unwrap_or(now)));
    }

    pub(super) fn failed(&mut self, ticket: u64, why: &dyn Display, now: Timestamp) {
        if self.under_way.remove(&ticket).is_some() {
            self.rest(ticket, why, now);
        }
    }

    /// Has a receipt that failed wait for its next try.
    fn rest(&mut self, ticket: u64, why: &dyn Display, now: Timestamp) {
        let needs_probe = self.fault.is_some() && self.closing_at.is_none() && self.is_idle();
        if let Some(drafted) = self.unsigned.get_mut(&ticket) {
            drafted.draft.seal.contents().progress = Progress::Delayed;
            if !mem::replace(&mut drafted.has_failed, true) {
                self.fault = Some(format!("cannot sign a receipt: {why}"));
                let performer_id = self.performer.as_ref().map_or("", Performer::id);
                self.delayed.extend(drafted.draft.payload(performer_id));
            } else if needs_probe {
                self.ready.push_back(PROBE);
            }
            let has_spare_try = mem::take(&mut drafted.has_spare_try);
            if has_spare_try { &mut self.ready } else { &mut self.resting }.push_back(ticket);
        }
        let rest = if self.fault.is_some() { RETRY_AFTER } else { RETRY_REFUSED_AFTER };
        self.retry_at = now.checked_add(rest);
    }

    /// Fails the signatures whose time is up.
    pub(super) fn expire(&mut self, now: Timestamp) {
        let is_close_over = self.closing_at.is_some_and(|time| time <= now);
        let late = self.under_way.iter().filter(|(_, deadline)| is_close_over || **deadline <= now);
        let why = "the signer did not answer in time";
        for ticket in late.map(|(ticket, _)| *ticket).collect::<Vec<_>>() {
            self.failed(ticket, &why, now);
        }
        while is_close_over && let Some(ticket) = self.ready.pop_front() {
            self.rest(ticket, &why, now);
        }
        if self.is_idle() {
            self.closing_at = None;
        }
    }

    fn is_idle(&self) -> bool {
        self.ready.is_empty() && self.under_way.is_empty()
    }

    /// The next signed receipt whose turn has come.
    pub(super) fn take_signed(&mut self, now: Timestamp) -> Option<(Drafted, String)> {
        let first = self.signed.first_entry()?;
        let ticket = *first.key();
        let is_behind = self.unsigned.range(self.passed_over.min(ticket)..ticket).next().is_some();
        (!is_behind || first.get().2 <= now).then(|| {
            self.passed_over = self.passed_over.max(ticket);
            let (drafted, signed, _) = first.remove();
            (drafted, signed)
        })
    }

    fn retry_time(&self, now: Timestamp) -> Option<Timestamp> {
        (self.is_idle() && !self.resting.is_empty()).then(|| self.retry_at.unwrap_or(now))
    }

    pub(super) fn wake_time(&self, now: Timestamp) -> Option<Timestamp> {
        let held = self.signed.values().next().map(|(.., until)| *until);
        let ready = (!self.ready.is_empty() && self.under_way.len() < MAX_UNDER_WAY).then_some(now);
        let others = [held, ready, self.retry_time(now), self.closing_at];
        self.under_way.values().copied().chain(others.into_iter().flatten()).min()
    }

    pub(super) fn retry_all(&mut self, now: Timestamp) {
        self.closing_at = self.closing_at.or(now.checked_add(CLOSE_WAITS));
        for ticket in self.under_way.keys() {
            self.unsigned.entry(*ticket).and_modify(|drafted| drafted.has_spare_try = true);
        }
        self.ready.append(&mut self.resting);
    }

    pub(super) fn is_busy(&self, is_theirs: impl Fn(u64) -> bool) -> bool {
        let due = self.resting.iter().filter(|_| self.retry_at.is_none());
        // A probe is on behalf of all.
        let is_tried = |ticket| self.unsigned.get(ticket).is_none_or(|it| is_theirs(it.owner));
        self.ready.iter().chain(self.under_way.keys()).chain(due).any(is_tried)
            || self.signed.values().any(|(drafted, ..)| is_theirs(drafted.owner))
    }

    /// Removes the receipts of some owners, and gives their payloads.
    pub(super) fn take_back(&mut self, is_taken: impl Fn(u64) -> bool) -> Vec<String> {
        let performer_id = self.performer.as_ref().map_or("", Performer::id);
        let taken = self.unsigned.values().filter(|drafted| is_taken(drafted.owner));
        let payloads = taken.filter_map(|it| it.draft.payload(performer_id).ok()).collect();
        self.unsigned.retain(|_, drafted| !is_taken(drafted.owner));
        self.resting.retain(|ticket| self.unsigned.contains_key(ticket));
        self.fault.take_if(|_| self.unsigned.is_empty());
        payloads
    }

    pub(super) fn len(&self) -> usize {
        self.unsigned.len() + self.signed.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.unsigned.len() >= MAX_UNSIGNED
    }
}
