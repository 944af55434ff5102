//! Setting up a signer or a checker.

mod core;
mod disk;
mod errands;
mod key;
mod tasks;

use std::{fmt, marker::PhantomData, sync::Arc};

use vitni::{
    Keyring, Performer, Signature, Signer, SignerError, Stamp, Timestamp, Verifier,
    mcp::{Checking, Relay, Signing},
    members::LogPolicy,
};
use vitni_store::{ContentDir, Journal, LogWriter, StoreError};

pub(crate) use self::core::{Core, Passed, require_recorded};
pub(crate) use errands::{Observer, Shared, Wait};
use key::Key;

/// Signs or verifies the tool results that pass through it. Its clones share everything, so a
/// setting that one is given holds for all.
///
/// A receipt is in the journal before its result is released. If it cannot be signed or written,
/// the result still goes out, since its action has happened. The receipt is then given as a
/// [warning](Self::on_warning) and tried again every second, and meanwhile new calls are refused.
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
    /// Signs as `performer`, and advertises its public key. A private key that is in memory is
    /// [withheld](Self::withholding) from results.
    pub fn signing<S: Signer + Send + Sync + 'static>(performer: Performer<S>) -> Self {
        let performer = Arc::new(performer);
        let gateway = Self::with_key(Key::local(Arc::clone(&performer)));
        gateway.core.state().relay.withhold_key(performer.signer());
        gateway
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
        Self::with_key(Key::remote(performer, sign))
    }

    /// Signs with another key from now on, such as after a rotation. It says no, and changes
    /// nothing, if the key is another performer's.
    #[must_use = "the key may have been refused"]
    pub fn set_key<S: Signer + Send + Sync + 'static>(&self, performer: Performer<S>) -> bool {
        let mut state = self.core.state();
        state.relay.withhold_key(performer.signer());
        let key = Key::local(Arc::new(performer));
        if !state.outbox.set_key(key.performer.clone()) {
            return false;
        } else if !state.has_own_advertisement {
            state.relay.advertise(&keyring_of(&key));
        }
        state.key = Some(Arc::new(key));
        true
    }

    /// Advertises these keys in place of the one that signs, such as during a rotation.
    #[must_use]
    pub fn advertising(self, keys: &Keyring) -> Self {
        self.core.state().has_own_advertisement = true;
        self.core.state().relay.advertise(keys);
        self
    }

    /// From now on, advertises all of this performer's keys in `keys`, with their dates, and refuses
    /// calls while the key that signs is missing, revoked or outside its dates there. An HTTP proxy
    /// also serves those keys at `/.well-known/vitni-keys.json`.
    pub fn publish(&self, keys: &Keyring) {
        let mut state = self.core.state();
        let keys = keys.to_publish(state.key.as_ref().map_or("", |key| key.performer.id()));
        state.relay.advertise(&keys);
        (state.has_own_advertisement, state.published) = (true, Some(keys));
    }

    /// Puts a started receipt on disk before each call runs, so that even a kill leaves evidence of
    /// the call. The request's `_meta["dev.vitni/parent"]` then names that receipt.
    #[must_use]
    pub fn starting_every_call(self) -> Self {
        self.core.state().relay.start_every_call();
        self
    }

    /// Charges this many millionths of a US dollar for each successful call of `tool` that reports
    /// no money of its own.
    #[must_use]
    pub fn price(self, tool: &str, usd_micros: u64) -> Self {
        self.core.state().relay.set_price(tool, usd_micros);
        self
    }

    /// Marks every receipt `logged_required`, appends it to `log` once it is in the journal, and
    /// sends its proof in the result's `_meta`. A failed append is treated as a journal's is. The
    /// log's key is [withheld](Self::withholding).
    ///
    /// Whatever a crash left unlogged in the [`journal`](Self::journal) is logged first.
    ///
    /// # Errors
    ///
    /// If that fails.
    pub fn log(self, log: impl Into<Arc<LogWriter>>) -> Result<Self, StoreError> {
        let (log, mut state) = (log.into(), self.core.state());
        log.key().secrets().for_each(|line| state.relay.withhold(&line));
        state.relay.log_policy(LogPolicy::LoggedRequired);
        state.outbox.set_logging(true);
        Arc::make_mut(&mut state.disk).log = Some(log);
        state.disk.catch_up()?;
        drop(state);
        Ok(self)
    }

    /// Puts an error in place of a tool's call or result, or a resource, that holds all of this
    /// text, such as another private key. A proxy does so for every message.
    #[must_use]
    pub fn withholding(self, secret: &str) -> Self {
        self.core.state().relay.withhold(secret);
        self
    }

    fn with_key(key: Key) -> Self {
        Self::new(Relay::signing(Signing::new(&keyring_of(&key), Stamp::now().nonce)), Some(key))
    }
}

/// A key that a keyring refuses is not advertised; its receipts are rejected anyway.
fn keyring_of(key: &Key) -> Keyring {
    let mut keys = Keyring::new();
    _ = keys.trust(&key.performer);
    keys
}

impl Gateway<Checks> {
    /// Turns each tool result whose receipt is missing, invalid, for another call or already seen
    /// into a JSON-RPC error with the code [`REJECTED_CODE`](vitni::mcp::REJECTED_CODE).
    pub fn checking(checking: Checking) -> Self {
        Self::new(Relay::checking(checking.started_at(Timestamp::now())), None)
    }

    /// Holds back a result that names a key id which the verifier lacks, until the future that `find`
    /// gives for that id has ended. That is the time to fetch keys and call
    /// [`set_verifier`](Self::set_verifier). The gateway is locked while `find` itself runs.
    #[must_use]
    pub fn on_unknown_key<F>(self, find: impl Fn(String) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.core.state().find_key = Some(Box::new(move |kid| Box::pin(find(kid))));
        self
    }

    /// Verifies with this from now on, such as after a key is revoked. The receipts that have been
    /// seen are still remembered.
    pub fn set_verifier(&self, verifier: Verifier) {
        self.core.state().relay.set_verifier(verifier);
    }
}

impl<Role> Gateway<Role> {
    fn new(relay: Relay, key: Option<Key>) -> Self {
        Self { core: Core::new(relay, key), role: PhantomData }
    }

    /// Appends every receipt to `journal`. A signer's receipts then each name the one before, so
    /// that an audit can tell if a line is deleted. Without a journal, a receipt that goes out in
    /// no result, such as that of a call that failed, is given as a [warning](Self::on_warning).
    #[must_use]
    pub fn journal(self, journal: impl Into<Arc<Journal>>) -> Self {
        let (journal, mut state) = (journal.into(), self.core.state());
        let last = journal.last_id().map(|last| state.outbox.continue_from(last));
        state.outbox.set_journalling(true);
        Arc::make_mut(&mut state.disk).journal = Some(journal);
        let outcome = last.and_then(|()| state.disk.catch_up());
        drop(state);
        outcome.unwrap_or_else(|error| self.core.warn(error));
        self
    }

    /// Keeps every call's arguments, answers and result in `content`, under their hashes.
    #[must_use]
    pub fn keep(self, content: ContentDir) -> Self {
        Arc::make_mut(&mut self.core.state().disk).content = Some(content);
        self.core.state().relay.keeping(true);
        self
    }

    /// Gives warnings to `warn`. By default they go to `tracing` or, if nothing listens there, to
    /// stderr.
    #[must_use]
    pub fn on_warning(self, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.core.state().warn = Arc::new(warn);
        self
    }

    /// Records the calls and tasks that are still open as undelivered, waits for the receipts that
    /// are on their way, and tries those that failed once more. New calls are refused meanwhile.
    ///
    /// It gives back the receipts that stayed unrecorded, and forgets them. One that could not be
    /// signed is given as its payload, in JSON. If this future is dropped, the gateway goes on as
    /// before.
    ///
    /// Dropping the last clone closes the gateway too, but then a
    /// [key that is elsewhere](Gateway::signing_with) signs nothing more.
    pub async fn close(&self) -> Vec<String> {
        self.core.close(Wait::Elsewhere).await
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
