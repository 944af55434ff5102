//! Carries out the steps that a relay asks for: sign, record, and only then release.

use std::{
    fmt,
    marker::PhantomData,
    mem,
    pin::Pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use vitni::{
    Keyring, Performer, SignError, Signature, SignedReceipt, Signer, SignerError, Stamp, Timestamp,
    UnsignedReceipt,
    mcp::{Channel, Checking, Draft, Forward, Relay, Side, Signing, Step},
};
use vitni_store::{ContentDir, Journal};

use crate::{
    frames::Frame,
    logging::Proofs,
    records::{Records, Unrecorded},
};

const REFUSAL: &str = "receipts cannot be recorded at present, so the tool was not called";

/// Signs or verifies the tool results that pass through it. Clones share their state.
///
/// A receipt is in the journal before its result is released. If it cannot be signed or written,
/// the result still goes out, since its action has happened, and new calls are refused until the
/// receipt is recorded.
pub struct Gateway<Role> {
    pub(crate) core: Core,
    role: PhantomData<fn() -> Role>,
}

/// Marks a [`Gateway`] that signs.
#[derive(Debug)]
pub enum Signs {}

/// Marks a [`Gateway`] that verifies.
#[derive(Debug)]
pub enum Checks {}

impl Gateway<Signs> {
    /// Signs as `performer`, and advertises its key.
    pub fn signing<S: Signer + Send + Sync + 'static>(performer: Performer<S>) -> Self {
        let public = Performer::external(performer.id(), performer.kid(), performer.public_key());
        let complete = move |unsigned| -> Completion {
            Box::pin(std::future::ready(performer.complete(unsigned)))
        };
        Self::with_key(Key { performer: public, complete: Box::new(complete), is_async: false })
    }

    /// Signs with a key that is elsewhere, such as in a key service. `sign` is given the bytes to
    /// sign, and what it returns is verified before it is used.
    pub fn signing_with<F>(
        performer: Performer<()>,
        sign: impl Fn(Vec<u8>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Signature, SignerError>> + Send + 'static,
    {
        let complete = move |unsigned: UnsignedReceipt| -> Completion {
            let signature = sign(unsigned.message().into());
            Box::pin(async { unsigned.finish(signature.await.map_err(SignError::Signer)?) })
        };
        Self::with_key(Key { performer, complete: Box::new(complete), is_async: true })
    }

    /// Advertises these keys in place of the one that signs, such as during a rotation.
    #[must_use]
    pub fn advertising(self, keys: &Keyring) -> Self {
        self.core.relay().advertise(keys);
        self
    }

    fn with_key(key: Key) -> Self {
        let mut keys = Keyring::new();
        // A key that a keyring refuses is not advertised; its receipts are rejected anyway.
        _ = keys.trust(&key.performer);
        Self::new(Relay::signing(Signing::new(&keys, Stamp::now().nonce)), Some(key))
    }
}

impl Gateway<Checks> {
    /// Turns each tool result whose receipt is missing, invalid, for another call or already seen
    /// into a JSON-RPC error with the code [`REJECTED_CODE`](vitni::mcp::REJECTED_CODE).
    pub fn checking(checking: Checking) -> Self {
        Self::new(Relay::checking(checking), None)
    }
}

impl<Role> Gateway<Role> {
    fn new(relay: Relay, key: Option<Key>) -> Self {
        let relay = Arc::new(Mutex::new(relay));
        Self {
            core: Core { relay, key: key.map(Arc::new), records: Records::new() },
            role: PhantomData,
        }
    }

    /// Appends every receipt to `journal`.
    #[must_use]
    pub fn journal(mut self, journal: impl Into<Arc<Journal>>) -> Self {
        self.core.records.journal = Some(journal.into());
        self
    }

    /// Keeps every call's arguments and result in `content`, under their hashes.
    #[must_use]
    pub fn keep(mut self, content: ContentDir) -> Self {
        self.core.relay().keeping(true);
        self.core.records.content = Some(Arc::new(content));
        self
    }

    /// Gives warnings to `warn`, in place of stderr.
    #[must_use]
    pub fn on_warning(mut self, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.core.records.warn = Arc::new(warn);
        self
    }

    /// Records the calls and tasks that are still open as undelivered. Call it before exiting.
    pub async fn close(&self) {
        self.core.close(None, Wait::InPool).await;
    }
}

impl<Role> Clone for Gateway<Role> {
    fn clone(&self) -> Self {
        Self { core: self.core.clone(), role: PhantomData }
    }
}

impl<Role> fmt::Debug for Gateway<Role> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core.fmt(f)
    }
}

type Completion = Pin<Box<dyn Future<Output = Result<SignedReceipt, SignError>> + Send>>;

pub(crate) struct Key {
    pub(crate) performer: Performer<()>,
    pub(crate) complete: Box<dyn Fn(UnsignedReceipt) -> Completion + Send + Sync>,
    pub(crate) is_async: bool,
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
}

impl fmt::Debug for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let performer = self.key.as_ref().map(|key| &key.performer);
        f.debug_struct("Gateway").field("signs_as", &performer).finish_non_exhaustive()
    }
}

/// A number that no other connection or exchange in this process has.
pub(crate) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A channel for a connection of its own. No HTTP header can name its session.
pub(crate) fn connection() -> Channel {
    Channel { session: format!("\n{}", unique()), ..Channel::default() }
}

impl Core {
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
                relay.refuse_calls(self.records.is_failing().then(|| REFUSAL.into()));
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
        let mut batch = Unrecorded::default();
        let signed = self.seal(&mut step, &mut batch).await;
        let seals = self.record(batch, wait).await.seals(&step.drafts, &signed);
        step.finish(&seals)
    }

    /// Ends what is open in one session; or, given `None`, everything.
    pub(crate) async fn close(&self, session: Option<&str>, wait: Wait) {
        let step = self.relay().close(session, Timestamp::now());
        self.settle(step, wait).await;
        if session.is_none() {
            self.retry(wait).await;
            self.records.give_up();
        }
    }

    async fn seal(&self, step: &mut Step, batch: &mut Unrecorded) -> Vec<String> {
        step.warnings.iter().for_each(|warning| self.warn(warning));
        batch.kept.append(&mut step.kept);
        batch.lines.extend(step.accepted.drain(..).flat_map(|accepted| accepted.journal_lines));
        if self.records.log.is_some() {
            batch.unlogged.extend(step.drafts.iter().filter_map(Draft::started).map(String::from));
        }
        self.sign(&step.drafts, &mut batch.lines).await
    }

    /// Signs drafts until one fails. The rest then wait in the backlog.
    async fn sign(&self, drafts: &[Draft], lines: &mut Vec<String>) -> Vec<String> {
        let Some(key) = &self.key else { return Vec::new() };
        let mut receipts = Vec::with_capacity(drafts.len());
        for (index, draft) in drafts.iter().enumerate() {
            // A receipt that cannot be prepared would fail again, so it does not wait.
            let (signed, first_to_hold) = match draft.prepare(&key.performer) {
                Ok(unsigned) => ((key.complete)(unsigned).await, index),
                Err(error) => (Err(error), index + 1),
            };
            match signed {
                Ok(signed) => {
                    receipts.push(signed.as_str().into());
                    lines.push(signed.into());
                }
                Err(error) => {
                    let (drafts, fault) = (
                        drafts[first_to_hold..].to_vec(),
                        format!("cannot sign a receipt: {error}"),
                    );
                    match drafts.is_empty() {
                        true => self.warn(fault),
                        false => {
                            self.records.hold(Unrecorded { drafts, ..Unrecorded::default() }, fault)
                        }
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
            self.sign(&mem::take(&mut batch.drafts), &mut batch.lines).await;
            self.record(batch, wait).await;
            self.records.retried();
        }
    }
}
