//! Keys and signatures, for both algorithms.

mod formats;
mod public;
mod secret;
mod signer;

use crate::encoding::words::words;

pub(crate) use formats::{AnyKey, refuse_other_purpose};
pub use public::PublicKey;
pub(crate) use public::{Jwk, KeyBytes};
pub use secret::SigningKey;
pub(crate) use signer::Sealed;
pub use signer::{Signature, Signer, SignerError};

words! {
    /// A signature algorithm, named as in a JWS header.
    pub enum Algorithm {
        /// Ed25519.
        EdDsa = "EdDSA",
        /// ECDSA on P-256 with SHA-256.
        Es256 = "ES256",
    }
}

impl Algorithm {
    /// The `kty` and `crv` of a JWK for this algorithm.
    pub(crate) const fn key_type(self) -> (&'static str, &'static str) {
        match self {
            Self::EdDsa => ("OKP", "Ed25519"),
            Self::Es256 => ("EC", "P-256"),
        }
    }
}

/// Why bytes are no key or signature. It never holds the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The public key is no point on its curve.
    #[error("the public key is not a point on its curve")]
    NotOnCurve,
    /// The public key is of small order.
    #[error("the public key is of small order, so anyone could sign for it")]
    Weak,
    /// The key is of a kind that cannot sign receipts, which is named.
    #[error("the key is {0}, which is neither Ed25519 nor P-256")]
    OtherKind(&'static str),
    /// The key is declared to be for something else, such as encryption.
    #[error("the key is not for signing receipts: {0}")]
    NotForSigning(&'static str),
    /// The bytes are no key in a form that can be read; the message says why not.
    #[error("{0}")]
    Unreadable(&'static str),
    /// The P-256 secret is zero, or not below the order of the group.
    #[error("the private key is out of range for P-256")]
    SecretOutOfRange,
    /// A raw signature has another length than 64 bytes.
    #[error("a raw signature has 64 bytes, not {0}; if this one is DER, use Signature::from_der")]
    SignatureLength(usize),
    /// The bytes are not a DER-encoded P-256 signature.
    #[error("the signature is not a DER-encoded ECDSA signature for P-256")]
    SignatureNotDer,
}
