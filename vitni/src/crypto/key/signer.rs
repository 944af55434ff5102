use alloc::{boxed::Box, string::String};
use zeroize::Zeroizing;

use super::{KeyError, PublicKey};

/// Whatever went wrong in a [`Signer`].
pub type SignerError = Box<dyn core::error::Error + Send + Sync>;

/// Something that holds a private key: a [`SigningKey`](crate::SigningKey), a KMS, an HSM.
///
/// A signature from your own implementation is verified before it is used. For a signer that
/// cannot block, sign in two steps with [`Performer::external`](crate::Performer::external).
pub trait Signer {
    /// The key that the signatures verify with.
    fn public_key(&self) -> PublicKey;

    /// Signs the whole message: with pure Ed25519, or with ECDSA over its SHA-256.
    ///
    /// # Errors
    ///
    /// If the key cannot be reached or refuses.
    fn sign(&self, message: &[u8]) -> Result<Signature, SignerError>;

    /// Whether signing waits for something else, such as a network. An MCP gateway then signs on
    /// other threads, so that messages keep flowing meanwhile.
    fn may_block(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn needs_checking(&self, _: Sealed) -> bool {
        true
    }

    #[doc(hidden)]
    fn secret_text(&self, _: Sealed) -> Zeroizing<String> {
        Zeroizing::default()
    }
}

/// Other crates cannot name this type, so they cannot call or override the methods that take it.
#[allow(unreachable_pub)]
pub struct Sealed;

/// A signature of either algorithm.
///
/// The caller says which encoding it has, since a raw signature can look like DER.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature(pub(crate) [u8; 64]);

impl Signature {
    /// An Ed25519 signature, or an ECDSA one as `r` then `s`, which is what WebCrypto returns.
    ///
    /// # Errors
    ///
    /// If it is not 64 bytes.
    pub fn from_raw(bytes: &[u8]) -> Result<Self, KeyError> {
        bytes.try_into().map(Self).map_err(|_| KeyError::SignatureLength(bytes.len()))
    }

    /// An ECDSA signature in DER, which is what OpenSSL and most key services return.
    ///
    /// # Errors
    ///
    /// If it is not DER, or its numbers are out of range.
    pub fn from_der(der: &[u8]) -> Result<Self, KeyError> {
        let signature =
            p256::ecdsa::Signature::from_der(der).map_err(|_| KeyError::SignatureNotDer)?;
        Ok(Self(signature.to_bytes().into()))
    }

    /// The raw form.
    pub fn to_bytes(self) -> [u8; 64] {
        self.0
    }
}
