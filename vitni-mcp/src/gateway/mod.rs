//! Setting up a signer or a checker.

mod steps;

use std::{fmt, marker::PhantomData, sync::Arc};

use vitni::{
    Keyring, Performer, Signature, Signer, SignerError, Stamp, Timestamp, Verifier,
    mcp::{Checking, Relay, Signing},
    signing::{SignError, UnsignedReceipt},
};
use vitni_store::{ContentDir, Journal};

use steps::{Completion, Key};
pub(crate) use steps::{Core, Wait};

/// Signs or verifies the tool results that pass through it. Set it up before it is cloned or used:
/// clones share their calls and receipts, but not a journal that one of them is given later.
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
    /// Signs as `performer`, and advertises its public key. A private key that is in memory is
    /// [withheld](Self::withholding) from results.
    pub fn signing<S: Signer + Send + Sync + 'static>(performer: Performer<S>) -> Self {
        let public = Performer::external(performer.id(), performer.kid(), performer.public_key());
        let performer = Arc::new(performer);
        let own = Arc::clone(&performer);
        let complete =
            move |unsigned| -> Completion { Box::pin(std::future::ready(own.complete(unsigned))) };
        let key = Key { performer: public, complete: Box::new(complete), is_async: false };
        let gateway = Self::with_key(key);
        gateway.core.relay().withhold_key(performer.signer());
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

    /// Puts an error in place of a tool's call or result, or a resource, that holds all of this
    /// text, such as another private key. A proxy does so for every message.
    #[must_use]
    pub fn withholding(self, secret: &str) -> Self {
        self.core.relay().withhold(secret);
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
        Self::new(Relay::checking(checking.started_at(Timestamp::now())), None)
    }

    /// Verifies with this from now on, such as after a key is revoked. The receipts that have been
    /// seen are still remembered.
    pub fn set_verifier(&self, verifier: Verifier) {
        self.core.relay().set_verifier(verifier);
    }
}

impl<Role> Gateway<Role> {
    fn new(relay: Relay, key: Option<Key>) -> Self {
        Self { core: Core::new(relay, key), role: PhantomData }
    }

    /// Appends every receipt to `journal`. Without one, a receipt that goes out in no result, such
    /// as that of a call that failed, is given as a [warning](Self::on_warning).
    #[must_use]
    pub fn journal(mut self, journal: impl Into<Arc<Journal>>) -> Self {
        self.core.records.journal = Some(journal.into());
        if let Err(error) = self.core.records.catch_up() {
            self.core.warn(error);
        }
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

    /// Records the calls and tasks that are still open as undelivered, and waits for the receipts
    /// that are on their way. New calls are refused meanwhile. Dropping the last clone does so
    /// too, unless it signs [with a key that is elsewhere](Gateway::signing_with).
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
