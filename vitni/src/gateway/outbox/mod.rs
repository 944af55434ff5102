//! Owns each receipt from when it is drafted until it is durable.
//!
//! ```text
//! a receipt    drafted ──→ signed ──→ journalled ──→ logged
//!                  ╰─ a failure leaves it where it is, and it is tried again
//!
//! the outbox   open ──→ draining (no new calls) ──→ closed (gives back what is unrecorded)
//! ```

mod errand;
mod lane;
mod signing;

use alloc::{collections::VecDeque, format, string::String, vec::Vec};
use core::{fmt::Display, mem, time::Duration};

use super::Accepted;
use crate::{
    encoding::{Hash, Timestamp},
    sign::{
        Performer,
        seal::{Progress, Seal},
    },
};
pub use errand::{Draft, Errand, Parcel};
use lane::{Item, Lane};
use signing::{Drafted, SigningQueue};

/// How long after a failure the signer or the disk is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// For how long after another try began a new call waits to learn whether that try works.
const CALL_WAITS: Duration = Duration::from_secs(2);

/// The lanes. Each is written in order, and a fault in one does not hold up the others.
const FILES: usize = 0;
const JOURNAL: usize = 1;
const LOG: usize = 2;

/// Holds receipts until they are signed and on disk. It has no I/O, clock or private key.
///
/// Its host [posts](crate::mcp::Step::post) each step to it, and then runs one loop: ask for the
/// [`next`](Self::next) errand, do it, and report back. The host holds no receipt of its own, so it
/// can lose none by dropping a future or closing a transport.
#[derive(Debug)]
pub struct Outbox {
    signing: SigningQueue,
    lanes: [Lane; 3],
    /// The lane that the host is writing, and how many of its items. Writes do not overlap.
    writing: Option<(usize, usize)>,
    batch_limit: usize,
    has_journal: bool,
    has_log: bool,
    /// The latest receipt for the journal, which the next one names.
    previous: Option<Hash>,
    /// Counts the items that have entered a lane, so that the oldest is written first.
    arrivals: u64,
    warnings: VecDeque<String>,
    /// Whether the operator has been told that calls are refused.
    is_fault_told: bool,
    /// When the signer or the disk was last given an errand.
    tried_at: Option<Timestamp>,
    calls_wait_until: Option<Timestamp>,
    /// How many closes are under way.
    drains: usize,
}

impl Outbox {
    /// An outbox for the receipts that `performer` signs; or, given none, for a checker's. It gives
    /// its host at most `batch_limit` receipts to write at a time.
    pub fn new(performer: Option<Performer<()>>, batch_limit: usize) -> Self {
        Self {
            signing: SigningQueue::new(performer),
            lanes: Default::default(),
            writing: None,
            batch_limit,
            has_journal: false,
            has_log: false,
            previous: None,
            arrivals: 0,
            warnings: VecDeque::new(),
            is_fault_told: false,
            tried_at: None,
            calls_wait_until: None,
            drains: 0,
        }
    }

    /// Whether the receipts that are posted from now on go to a journal. Each of those names the
    /// one before it.
    pub fn set_journalling(&mut self, has_journal: bool) {
        self.has_journal = has_journal;
    }

    /// Names the journal's last receipt, unless this outbox has drafted a later one.
    pub fn continue_from(&mut self, last: Option<Hash>) {
        self.previous = self.previous.or(last);
    }

    /// Whether receipts go to a log as well.
    pub fn set_logging(&mut self, has_log: bool) {
        self.has_log = has_log;
    }

    /// Has what is still unsigned signed by another key. Says whether that is the same performer's,
    /// since otherwise the receipts' ids, and so their links, would change.
    pub fn set_key(&mut self, performer: Performer<()>) -> bool {
        self.signing.set_key(performer)
    }

    pub(crate) fn post_draft(&mut self, mut draft: Draft, owner: u64) {
        if self.has_journal {
            draft.action = draft.action.previous(self.previous);
        }
        let seal = draft.seal.clone();
        match self.signing.push(draft, owner, self.has_journal) {
            Ok(id) if self.has_journal => self.previous = Some(id),
            Ok(_) => {}
            // Another try would fail in the same way.
            Err(error) => {
                seal.contents().progress = Progress::Delayed;
                self.warnings.push_back(format!("cannot sign a receipt: {error}"));
            }
        }
    }

    pub(crate) fn post_accepted(&mut self, accepted: Accepted, owner: u64) -> Option<Seal> {
        let parcel = self.has_journal.then(|| Parcel::Accepted(accepted.into()))?;
        Some(self.enqueue(JOURNAL, parcel, owner, Seal::default()))
    }

    /// A task's record that `follows` a receipt waits in that receipt's seal, where it replaces any
    /// earlier record.
    pub(crate) fn post_file(
        &mut self,
        parcel: Parcel,
        follows: Option<&Seal>,
        owner: u64,
    ) -> Option<Seal> {
        (self.has_journal || matches!(parcel, Parcel::Content(_))).then_some(())?;
        match (parcel, follows.filter(|receipt| !receipt.contents().is_journalled)) {
            (Parcel::Task(name, record), Some(receipt)) => {
                receipt.contents().task_record = Some((name, record));
                Some(receipt.clone())
            }
            (parcel, _) => Some(self.enqueue(FILES, parcel, owner, Seal::default())),
        }
    }

    fn enqueue(&mut self, lane: usize, parcel: Parcel, owner: u64, seal: Seal) -> Seal {
        self.arrivals += 1;
        let item =
            Item { arrival: self.arrivals, owner, parcel: parcel.into(), seal: seal.clone() };
        self.lanes[lane].push(item);
        seal
    }

    /// What to do now, if anything. A caller that must not block says that it may not write, and
    /// leaves that to whoever wakes at the [`wake_time`](Self::wake_time).
    pub fn next(&mut self, now: Timestamp, may_write: bool) -> Option<Errand> {
        self.calls_wait_until.take_if(|until| *until <= now);
        self.signing.expire(now);
        while let Some((drafted, signed)) = self.signing.take_signed(now) {
            self.record(drafted, signed);
        }
        let delayed = self.signing.delayed.drain(..);
        self.warnings.extend(delayed.map(|payload| format!("not signed: {payload}")));
        self.tell_of_fault();
        if let Some(warning) = self.warnings.pop_front() {
            return Some(Errand::Warn(warning));
        }
        let errand =
            self.signing.next(now).or_else(|| may_write.then(|| self.next_write(now))?)?;
        self.tried_at = Some(now);
        Some(errand)
    }

    fn record(&mut self, Drafted { draft, owner, is_journalled, .. }: Drafted, signed: String) {
        let Draft { seal, is_attached, .. } = draft;
        if is_journalled {
            self.enqueue(JOURNAL, Parcel::Receipt(signed), owner, seal);
            return;
        }
        // A delayed receipt's result went out without it.
        if !is_attached || seal.progress() == Progress::Delayed {
            self.warnings.push_back(format!("there is no journal for this receipt: {signed}"));
        }
        self.log_or_finish(Some(signed), owner, seal);
    }

    /// A receipt is logged only once it is in the journal, or an audit would find it withheld.
    fn log_or_finish(&mut self, signed: Option<String>, owner: u64, seal: Seal) {
        match signed.filter(|_| self.has_log) {
            Some(signed) => _ = self.enqueue(LOG, Parcel::LogEntry(signed), owner, seal),
            None => seal.contents().progress = Progress::Recorded,
        }
    }

    fn next_write(&mut self, now: Timestamp) -> Option<Errand> {
        let due = (0..self.lanes.len())
            .filter(|lane| self.due_time(*lane, now).is_some_and(|it| it <= now));
        let lane = due.min_by_key(|lane| self.lanes[*lane].items[0].arrival)?;
        self.writing.is_none().then_some(())?;
        let (items, limit) =
            (&self.lanes[lane].items, if lane == FILES { 1 } else { self.batch_limit });
        let parcels: Vec<_> = items.iter().take(limit).map(|item| item.parcel.clone()).collect();
        self.writing = Some((lane, parcels.len()));
        Some(Errand::Write { owner: items[0].owner, parcels })
    }

    /// A lane that has failed is not retried during a close, or two that fail slowly could take
    /// turns for ever.
    fn due_time(&self, lane: usize, now: Timestamp) -> Option<Timestamp> {
        let Lane { items, retry_at, .. } = &self.lanes[lane];
        (!items.is_empty() && (self.drains == 0 || retry_at.is_none()))
            .then(|| retry_at.unwrap_or(now))
    }

    /// Reports how an [`Errand::Sign`] ended: with the signed receipt, or why it failed.
    pub fn signed(&mut self, ticket: u64, outcome: Result<String, impl Display>, now: Timestamp) {
        match outcome {
            Ok(signed) => self.signing.succeeded(ticket, signed, now),
            Err(why) => self.signing.failed(ticket, &why, now),
        }
    }

    /// Reports how an [`Errand::Write`] ended: all of it is on disk, or else why none of it counts.
    /// For log entries, give their proofs.
    pub fn written(&mut self, outcome: Result<Vec<String>, impl Display>, now: Timestamp) {
        let Some((lane, count)) = self.writing.take() else { return };
        let mut proofs = match outcome {
            Ok(proofs) => proofs.into_iter(),
            Err(why) => return self.warnings.extend(self.lanes[lane].failed(&why, now)),
        };
        for Item { owner, seal, .. } in self.lanes[lane].succeeded(count) {
            let mut contents = seal.contents();
            (contents.proof, contents.is_journalled) = (proofs.next(), true);
            let record = contents.task_record.take();
            let unlogged = if self.has_log && lane != LOG { contents.signed.clone() } else { None };
            drop(contents);
            match record {
                Some((name, it)) => _ = self.enqueue(FILES, Parcel::Task(name, it), owner, seal),
                None => self.log_or_finish(unlogged, owner, seal),
            }
        }
    }

    /// When to call [`next`](Self::next) again if nothing else happens. It may be in the past.
    pub fn wake_time(&self, now: Timestamp) -> Option<Timestamp> {
        let lanes = (0..self.lanes.len()).filter(|_| self.writing.is_none());
        let writes = lanes.filter_map(|lane| self.due_time(lane, now));
        writes.chain(self.signing.wake_time(now)).chain(self.calls_wait_until).min()
    }

    /// What is failing, if anything is.
    pub fn fault(&self) -> Option<&str> {
        self.lanes
            .iter()
            .map(|lane| &lane.fault)
            .chain([&self.signing.fault])
            .find_map(Option::as_deref)
    }

    fn tell_of_fault(&mut self) {
        let is_failing = self.fault().is_some();
        if mem::replace(&mut self.is_fault_told, is_failing) != is_failing {
            self.warnings.push_front(match self.fault() {
                Some(fault) => format!("{fault}; tool calls are refused until that works again"),
                None => "tool calls are accepted again".into(),
            });
        }
    }

    /// Why new tool calls are refused, if they are. That is what bounds the backlog.
    pub fn refusal(&self) -> Option<&'static str> {
        let is_refusing = self.drains > 0 || self.fault().is_some() || self.signing.is_full();
        is_refusing.then_some(
            "calls are refused while receipts cannot be recorded, so the tool was not called",
        )
    }

    /// How many receipts and files are not on disk yet.
    pub fn backlog(&self) -> usize {
        self.signing.len() + self.lanes.iter().map(|lane| lane.items.len()).sum::<usize>()
    }

    /// Has what is failing tried again at once, since a call has arrived, unless a try is under way.
    /// If this says that something is failing, show the call to the relay when
    /// [`is_retrying`](Self::is_retrying) no longer holds.
    pub fn retry(&mut self, now: Timestamp) -> bool {
        if self.fault().is_some() && self.drains == 0 {
            if !self.is_busy(None) {
                self.signing.retry_at = None;
                self.lanes.iter_mut().for_each(|lane| lane.retry_at = None);
                (self.tried_at, self.calls_wait_until) = (Some(now), None);
            }
            // Later calls do not put the end off, or the first could wait for ever.
            let until = self.tried_at.and_then(|began| began.checked_add(CALL_WAITS));
            self.calls_wait_until = self.calls_wait_until.or(until).filter(|until| *until > now);
        }
        self.fault().is_some()
    }

    /// Whether a call should wait to learn if the fault is over.
    pub fn is_retrying(&self) -> bool {
        self.calls_wait_until.is_some() && self.fault().is_some() && self.is_busy(None)
    }

    /// Refuses new calls until [`reopen`](Self::reopen), so that a close can come to an end.
    pub fn drain(&mut self) {
        self.drains += 1;
    }

    /// Ends one [`drain`](Self::drain), whether the close finished or was given up.
    pub fn reopen(&mut self) {
        self.drains = self.drains.saturating_sub(1);
    }

    /// Gives everything that has failed one more try, ahead of a [`close`](Self::close). A signer
    /// that then gives no signature for ten seconds is waited for no longer.
    pub fn retry_all(&mut self, now: Timestamp) {
        self.signing.retry_all(now);
        self.lanes.iter_mut().for_each(|lane| lane.retry_at = None);
    }

    /// Gives back one owner's receipts that are unrecorded, or everyone's, and forgets them; or
    /// `None` while any is still being tried. A receipt that was never signed is given as its
    /// payload, in JSON, unless it is to wait for another owner's key.
    pub fn close(&mut self, owner: Option<u64>, keeps_unsigned: bool) -> Option<Vec<String>> {
        if self.is_busy(owner) {
            return None;
        }
        let is_taken = |other| owner.is_none_or(|owner| owner == other);
        let unsigned = self.signing.take_back(|other| !keeps_unsigned && is_taken(other));
        let unwritten = self.lanes.iter_mut().flat_map(|lane| lane.take_back(is_taken));
        let unrecorded = unwritten.chain(unsigned).collect();
        self.is_fault_told &= self.fault().is_some();
        Some(unrecorded)
    }

    /// Whether anything of one owner's, or of anyone's, is being tried or is about to be.
    fn is_busy(&self, owner: Option<u64>) -> bool {
        let is_theirs = |other| owner.is_none_or(|owner| owner == other);
        let is_tried = |(index, lane): (usize, &Lane)| {
            let is_written = self.writing.is_some_and(|(writing, _)| writing == index);
            (is_written || lane.retry_at.is_none())
                && lane.items.iter().any(|it| is_theirs(it.owner))
        };
        self.signing.is_busy(is_theirs) || self.lanes.iter().enumerate().any(is_tried)
    }
}
