//! Carries out the steps that a relay asks for: sign, record, and only then release.

use std::{
    fmt, mem,
    panic::AssertUnwindSafe,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures_util::FutureExt;
use tokio::sync::watch;
use vitni::{
    Performer, Timestamp,
    mcp::{Channel, Draft, Forward, Relay, Side, Step},
    signing::{SignError, SignedReceipt, UnsignedReceipt},
};

use crate::{
    frames::Frame,
    logging::Proofs,
    records::{Records, Unrecorded},
};

const REFUSAL: &str = "receipts cannot be recorded at present, so the tool was not called";

pub(super) type Completion = Pin<Box<dyn Future<Output = Result<SignedReceipt, SignError>> + Send>>;

pub(crate) struct Key {
    pub(crate) performer: Performer<()>,
    pub(crate) complete: Box<dyn Fn(UnsignedReceipt) -> Completion + Send + Sync>,
    pub(crate) is_async: bool,
}

impl Key {
    /// A signer that panics has failed like any other, so its receipt can wait for another try.
    pub(crate) async fn sign(&self, unsigned: UnsignedReceipt) -> Result<SignedReceipt, SignError> {
        let signing = AssertUnwindSafe(async { (self.complete)(unsigned).await });
        signing
            .catch_unwind()
            .await
            .unwrap_or_else(|_| Err(SignError::Signer("it panicked".into())))
    }
}

/// Where to wait for the disk.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    Here,
    /// On one of tokio's blocking threads, so that concurrent calls share a sync.
    InPool,
}

/// What became of one message.
#[derive(Debug, Default)]
pub(crate) struct Passed {
    pub(crate) onward: Option<Vec<u8>>,
    pub(crate) back: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Core {
    relay: Arc<Mutex<Relay>>,
    pub(crate) key: Option<Arc<Key>>,
    pub(crate) records: Records,
    /// Has a receiver for each batch of receipts that is being signed or written.
    under_way: watch::Sender<()>,
    /// Has a receiver while the gateway closes. New calls are then refused, or it might never end.
    closing: watch::Sender<()>,
}

impl fmt::Debug for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let performer = self.key.as_ref().map(|key| &key.performer);
        f.debug_struct("Gateway").field("signs_as", &performer).finish_non_exhaustive()
    }
}

/// The last clone closes the gateway, for a program that exits without doing so.
impl Drop for Core {
    fn drop(&mut self) {
        if Arc::strong_count(&self.relay) > 1 {
            return;
        } else if !self.key.as_ref().is_some_and(|key| key.is_async) {
            return pollster::block_on(self.close(None, Wait::Here));
        }
        // Such a key needs the runtime, which may have gone.
        let drafts = self.relay().close(None, Timestamp::now()).drafts;
        self.records.give_up(drafts.len());
    }
}

impl Core {
    pub(super) fn new(relay: Relay, key: Option<Key>) -> Self {
        let (relay, key) = (Arc::new(Mutex::new(relay)), key.map(Arc::new));
        let (under_way, closing) = Default::default();
        Self { relay, key, records: Records::new(), under_way, closing }
    }

    /// Closing waits until this is dropped.
    pub(crate) fn delay_close(&self) -> watch::Receiver<()> {
        self.under_way.subscribe()
    }

    pub(crate) fn is_checker(&self) -> bool {
        self.key.is_none()
    }

    pub(crate) fn relay(&self) -> MutexGuard<'_, Relay> {
        self.relay.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn warn(&self, warning: impl fmt::Display) {
        (self.records.warn)(&warning.to_string());
    }

    /// Shows the relay one message.
    pub(crate) async fn step(
        &self,
        from: Side,
        frame: &Frame,
        channel: &Channel,
        wait: Wait,
    ) -> Step {
        if frame.is_blank() {
            return Step::default();
        } else if from == Side::Client {
            self.retry(wait).await;
        }
        let (mut relay, now) = (self.relay(), Timestamp::now());
        match (frame, from) {
            (Frame::TooLarge(outline), _) => relay.too_large(from, outline, channel, now),
            (Frame::Whole(bytes), Side::Server) => relay.server_sent(bytes, channel, now),
            (Frame::Whole(bytes), Side::Client) => {
                let is_refusing = self.records.is_failing() || !self.closing.is_closed();
                relay.refuse_calls(is_refusing.then(|| REFUSAL.into()));
                relay.client_sent(bytes, channel, now)
            }
        }
    }

    /// Deals with messages that arrived together. Their receipts share one sync.
    pub(crate) async fn pass_all(
        &self,
        from: Side,
        frames: Vec<Frame>,
        channel: &Channel,
        wait: Wait,
    ) -> Vec<Passed> {
        let _delay = self.delay_close();
        let (mut batch, mut sealed) = (Unrecorded::default(), Vec::with_capacity(frames.len()));
        for frame in frames {
            let mut step = self.step(from, &frame, channel, wait).await;
            let signed = self.seal(&mut step, &mut batch).await;
            sealed.push((frame, step, signed));
        }
        let proofs = self.record(batch, wait).await;
        let finish = |(frame, mut step, signed): (Frame, Step, Vec<String>)| {
            let seals = proofs.seals(&step.drafts, &signed);
            Passed { back: step.reply.take(), onward: frame.forwarded(step.finish(&seals)) }
        };
        sealed.into_iter().map(finish).collect()
    }

    pub(crate) async fn pass(&self, from: Side, frame: Frame, channel: &Channel) -> Passed {
        self.pass_all(from, vec![frame], channel, Wait::InPool).await.swap_remove(0)
    }

    /// Signs and records what a step holds, and gives what to pass on.
    pub(crate) async fn settle(&self, mut step: Step, wait: Wait) -> Forward {
        let (mut batch, _delay) = (Unrecorded::default(), self.delay_close());
        let signed = self.seal(&mut step, &mut batch).await;
        let seals = self.record(batch, wait).await.seals(&step.drafts, &signed);
        step.finish(&seals)
    }

    /// Ends what is open in one session; or, given `None`, everything.
    pub(crate) async fn close(&self, session: Option<&str>, wait: Wait) {
        let _closing = session.is_none().then(|| self.closing.subscribe());
        let step = match session {
            Some(_) => self.relay().close(session, Timestamp::now()),
            None => self.relay().cancel_all(Timestamp::now()),
        };
        self.settle(step, wait).await;
        if session.is_none() {
            // `Drop` blocks on this, and so could not yield if the task's budget ran out.
            tokio::task::unconstrained(self.under_way.closed()).await;
            self.retry(wait).await;
            self.records.give_up(0);
        }
    }

    async fn seal(&self, step: &mut Step, batch: &mut Unrecorded) -> Vec<String> {
        step.warnings.iter().for_each(|warning| self.warn(warning));
        batch.kept.append(&mut step.kept);
        batch.lines.extend(step.accepted.drain(..).flat_map(|accepted| accepted.journal_lines));
        if self.records.log.is_some() {
            batch.unlogged.extend(step.drafts.iter().filter_map(Draft::started).map(String::from));
        }
        let signed = self.sign(&step.drafts, &mut batch.lines).await;
        for (_, signed) in step.drafts.iter().zip(&signed).filter(|(it, _)| !it.is_attached()) {
            self.warn_if_unjournalled(signed);
        }
        signed
    }

    fn warn_if_unjournalled(&self, signed: &str) {
        if self.records.journal.is_none() {
            self.warn(format_args!("there is no journal for this receipt: {signed}"));
        }
    }

    /// Signs drafts until one fails. The rest then wait in the backlog.
    async fn sign(&self, drafts: &[Draft], lines: &mut Vec<String>) -> Vec<String> {
        let Some(key) = &self.key else { return Vec::new() };
        let mut receipts = Vec::with_capacity(drafts.len());
        for (index, draft) in drafts.iter().enumerate() {
            // A receipt that cannot be prepared would fail again, so it does not wait.
            let (signed, first_to_hold) = match draft.prepare(&key.performer) {
                Ok(unsigned) => (key.sign(unsigned).await, index),
                Err(error) => (Err(error), index + 1),
            };
            match signed {
                Ok(signed) => {
                    receipts.push(signed.as_str().into());
                    lines.push(signed.into());
                }
                Err(error) => {
                    let drafts = drafts[first_to_hold..].to_vec();
                    let fault = format!("cannot sign a receipt: {error}");
                    if drafts.is_empty() {
                        self.warn(fault);
                    } else {
                        self.records.hold(Unrecorded { drafts, ..Unrecorded::default() }, fault);
                    }
                    break;
                }
            }
        }
        receipts
    }

    pub(crate) async fn record(&self, batch: Unrecorded, wait: Wait) -> Proofs {
        match wait {
            _ if !self.records.has_work(&batch) => Proofs::default(),
            Wait::Here => self.records.write(batch),
            Wait::InPool => {
                let records = self.records.clone();
                // This fails only when the runtime is shutting down, and then nothing is released.
                tokio::task::spawn_blocking(move || records.write(batch)).await.unwrap_or_default()
            }
        }
    }

    async fn retry(&self, wait: Wait) {
        if let Some(mut batch) = self.records.take_backlog() {
            let (drafts, _delay) = (mem::take(&mut batch.drafts), self.delay_close());
            let signed = self.sign(&drafts, &mut batch.lines).await;
            // Their results went out without them.
            signed.iter().for_each(|signed| self.warn_if_unjournalled(signed));
            self.record(batch, wait).await;
            self.records.retried();
        }
    }
}
