//! What signs a gateway's receipts.

use std::{panic::AssertUnwindSafe, pin::Pin, sync::Arc, thread};

use futures_util::FutureExt;
use tokio::sync::oneshot;
use vitni::{
    Performer, Signature, Signer, SignerError,
    signing::{SignError, SignedReceipt, UnsignedReceipt},
};

type Signing = Pin<Box<dyn Future<Output = Result<SignedReceipt, SignError>> + Send>>;

#[derive(Clone)]
pub(super) struct Key {
    pub(super) performer: Performer<()>,
    /// Whether signing has to be awaited.
    pub(super) is_remote: bool,
    complete: Arc<dyn Fn(UnsignedReceipt) -> Signing + Send + Sync>,
}

impl Key {
    pub(super) fn local(own: Arc<Performer<impl Signer + Send + Sync + 'static>>) -> Self {
        let performer = Performer::external(own.id(), own.kid(), own.public_key());
        if own.signer().may_block() {
            return Self::remote(performer, move |message| {
                let (own, (reply, replied)) = (Arc::clone(&own), oneshot::channel());
                let sign = move || _ = reply.send(own.signer().sign(&message));
                let started = thread::Builder::new().spawn(sign);
                async { started.map(|_| replied)?.await.map_err(|_| "it panicked")? }
            });
        }
        let complete =
            move |unsigned| -> Signing { Box::pin(std::future::ready(own.complete(unsigned))) };
        Self { performer, is_remote: false, complete: Arc::new(complete) }
    }

    pub(super) fn remote<F>(
        performer: Performer<()>,
        sign: impl Fn(Vec<u8>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Signature, SignerError>> + Send + 'static,
    {
        let complete = move |unsigned: UnsignedReceipt| -> Signing {
            let signature = sign(unsigned.message().into());
            Box::pin(async { unsigned.finish(signature.await.map_err(SignError::Signer)?) })
        };
        Self { performer, is_remote: true, complete: Arc::new(complete) }
    }

    /// A signer that panics has failed like any other, so its receipt can wait for another try.
    pub(super) async fn sign(&self, unsigned: UnsignedReceipt) -> Result<SignedReceipt, SignError> {
        let signing = AssertUnwindSafe(async { (self.complete)(unsigned).await }).catch_unwind();
        signing.await.unwrap_or_else(|_| Err(SignError::Signer("it panicked".into())))
    }
}
