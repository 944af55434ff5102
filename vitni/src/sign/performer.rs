use alloc::string::String;
use core::{fmt, ops::Deref};

use crate::{
    crypto::{PublicKey, Signature, Signer, SignerError, SigningKey, jws, key::Sealed},
    encoding::{Hash, Timestamp, json, text::Quoted},
    receipt::{MAX_CHILDREN, MAX_RECEIPT_BYTES, Parent},
    sign::Action,
};

/// Whoever carries out actions and signs receipts for them: a name, a key id and a key.
#[derive(Clone)]
pub struct Performer<S = SigningKey> {
    id: String,
    kid: String,
    public_key: PublicKey,
    encoded_header: String,
    signer: S,
}

impl<S: Signer> Performer<S> {
    /// Verifiers will look the key up by the performer's `id` and the key's `kid`.
    pub fn new(id: impl Into<String>, kid: impl Into<String>, signer: S) -> Self {
        Performer::external(id, kid, signer.public_key()).with_signer(signer)
    }

    /// Signs a receipt, dated now.
    ///
    /// # Errors
    ///
    /// If the receipt would pass a limit, or the signer fails.
    #[cfg(feature = "std")]
    pub fn sign(&self, action: Action) -> Result<SignedReceipt, SignError> {
        self.sign_at(action, Stamp::now())
    }

    /// Signs a receipt with the given time and nonce.
    ///
    /// # Errors
    ///
    /// If the receipt would pass a limit, or the signer fails.
    pub fn sign_at(&self, action: Action, stamp: Stamp) -> Result<SignedReceipt, SignError> {
        self.complete(self.prepare(action, stamp)?)
    }

    /// Signs a receipt that this performer [prepared](Self::prepare).
    ///
    /// # Errors
    ///
    /// If the signer fails, or the receipt was prepared for another key.
    pub fn complete(&self, unsigned: UnsignedReceipt) -> Result<SignedReceipt, SignError> {
        let signature = self.signer.sign(unsigned.message()).map_err(SignError::Signer)?;
        if self.signer.needs_checking(Sealed) || unsigned.public_key != self.public_key {
            unsigned.finish(signature)
        } else {
            Ok(unsigned.attach(signature))
        }
    }
}

impl Performer<()> {
    /// A performer whose private key is elsewhere, such as behind an async call. It signs in two
    /// steps.
    ///
    /// ```
    /// # use vitni::*;
    /// # let key = SigningKey::generate();
    /// # let ask_kms = |message: &[u8]| key.sign(message).unwrap().to_bytes();
    /// let performer = Performer::external("srv-demo", "kms-1", key.public_key());
    /// let unsigned = performer.prepare(Action::local("greet", "Ada", "Hello, Ada")?, Stamp::now())?;
    /// let signature = ask_kms(unsigned.message());
    /// let signed = unsigned.finish(Signature::from_raw(&signature)?)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn external(id: impl Into<String>, kid: impl Into<String>, public_key: PublicKey) -> Self {
        let kid = kid.into();
        let encoded_header = jws::encode_header(public_key.algorithm(), &kid);
        Self { id: id.into(), kid, public_key, encoded_header, signer: () }
    }

    fn with_signer<S>(self, signer: S) -> Performer<S> {
        let Self { id, kid, public_key, encoded_header, signer: () } = self;
        Performer { id, kid, public_key, encoded_header, signer }
    }
}

impl<S> Performer<S> {
    /// The `performer_id` of this performer's receipts.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The id of this performer's key.
    pub fn kid(&self) -> &str {
        &self.kid
    }

    /// The key that verifies this performer's receipts.
    pub fn public_key(&self) -> PublicKey {
        self.public_key
    }

    /// The [`Signer`] that holds this performer's private key.
    pub fn signer(&self) -> &S {
        &self.signer
    }

    /// Builds the receipt for an action, which is the first of the two steps of signing. The second
    /// is [`complete`](Self::complete), or [`UnsignedReceipt::finish`] for a key that is elsewhere.
    ///
    /// # Errors
    ///
    /// If the receipt would pass a limit.
    pub fn prepare(&self, action: Action, stamp: Stamp) -> Result<UnsignedReceipt, SignError> {
        self.prepare_text(action.payload(&self.id, &stamp)?)
    }

    /// Prepares a receipt whose members were put together elsewhere. The receipt is made canonical
    /// and is not checked in any other way, so prefer [`prepare`](Self::prepare).
    ///
    /// # Errors
    ///
    /// If the receipt has no canonical form, or would pass a limit.
    pub fn prepare_unchecked<'a>(
        &self,
        receipt: impl Into<json::Json<'a>>,
    ) -> Result<UnsignedReceipt, SignError> {
        self.prepare_text(json::canonical(receipt)?)
    }

    pub(crate) fn prepare_text(&self, payload: String) -> Result<UnsignedReceipt, SignError> {
        let signing_input = jws::signing_input(&self.encoded_header, &payload);
        let length = signing_input.len() + jws::SIGNATURE_LENGTH;
        if length > MAX_RECEIPT_BYTES {
            return Err(SignError::TooLarge(length));
        }
        let as_parent =
            Parent { receipt_id: Hash::of(payload), performer_id: Some(self.id.clone()) };
        Ok(UnsignedReceipt { signing_input, as_parent, public_key: self.public_key })
    }
}

/// A signer's own `Debug` is left out, since that output might show a secret.
impl<S> fmt::Debug for Performer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, kid, public_key, .. } = self;
        f.debug_struct("Performer")
            .field("id", id)
            .field("kid", kid)
            .field("public_key", public_key)
            .finish_non_exhaustive()
    }
}

/// The time and the randomness that go into one receipt. Make a new stamp for each receipt.
#[derive(Debug)]
pub struct Stamp {
    /// When the action ended.
    pub ts: Timestamp,
    /// Fresh random bytes.
    pub nonce: [u8; 32],
}

#[cfg(feature = "std")]
impl Stamp {
    /// The system's time, with a nonce from the system's randomness.
    ///
    /// # Panics
    ///
    /// If the system has no source of randomness.
    pub fn now() -> Self {
        Self { ts: Timestamp::now(), nonce: crate::crypto::random_bytes() }
    }
}

/// A receipt that lacks only its signature.
#[derive(Debug)]
#[must_use]
pub struct UnsignedReceipt {
    signing_input: String,
    pub(crate) as_parent: Parent,
    public_key: PublicKey,
}

impl UnsignedReceipt {
    /// The bytes to sign, not yet hashed.
    pub fn message(&self) -> &[u8] {
        self.signing_input.as_bytes()
    }

    /// Checks and adds the signature, which is the second of the two steps of signing.
    ///
    /// # Errors
    ///
    /// If the signature does not verify with the performer's public key.
    pub fn finish(self, signature: Signature) -> Result<SignedReceipt, SignError> {
        match self.public_key.verifies(self.message(), &signature) {
            true => Ok(self.attach(signature)),
            false => Err(SignError::WrongSignature),
        }
    }

    fn attach(self, signature: Signature) -> SignedReceipt {
        SignedReceipt {
            jws: jws::append_signature(self.signing_input, &signature),
            as_parent: self.as_parent,
        }
    }
}

/// A receipt that was just signed. It derefs to, and prints as, its compact JWS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignedReceipt {
    pub(crate) jws: String,
    pub(crate) as_parent: Parent,
}

impl SignedReceipt {
    /// The receipt's id.
    pub fn id(&self) -> Hash {
        self.as_parent.receipt_id
    }

    /// The compact JWS.
    pub fn as_str(&self) -> &str {
        &self.jws
    }
}

impl Deref for SignedReceipt {
    type Target = str;

    fn deref(&self) -> &str {
        &self.jws
    }
}

impl AsRef<str> for SignedReceipt {
    fn as_ref(&self) -> &str {
        &self.jws
    }
}

impl fmt::Display for SignedReceipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.jws)
    }
}

impl From<SignedReceipt> for String {
    fn from(signed: SignedReceipt) -> Self {
        signed.jws
    }
}

impl From<&SignedReceipt> for Parent {
    fn from(signed: &SignedReceipt) -> Self {
        signed.as_parent.clone()
    }
}

/// Why a receipt was not signed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SignError {
    /// The signed receipt would have this many bytes, more than [`MAX_RECEIPT_BYTES`].
    #[error("the signed receipt would have {0} bytes, and the limit is {MAX_RECEIPT_BYTES}")]
    TooLarge(usize),
    /// The receipt would list this many children, more than [`MAX_CHILDREN`].
    #[error("the receipt would list {0} children, and the limit is {MAX_CHILDREN}")]
    TooManyChildren(usize),
    /// A started action was given a cost or a status.
    #[error("a started receipt has no cost or status; give them to the one that finishes it")]
    StartedWithOutcome,
    /// An extension has a name that one of [`Action`]'s own methods sets.
    #[error("the extension name {} is reserved", Quoted(.0))]
    ReservedExtension(String),
    /// An extension holds an integer that canonical JSON would round.
    #[error("the extension {} holds an integer that JSON would round; write it as a string", Quoted(.0))]
    RoundedExtension(String),
    /// An extension has no canonical form.
    #[error(transparent)]
    Json(#[from] json::Error),
    /// The [`Signer`] failed.
    #[error("the signer failed: {0}")]
    Signer(SignerError),
    /// The signature that was handed back is not the performer's, or not over the receipt.
    #[error("the signature does not verify with the performer's public key")]
    WrongSignature,
}
