//! Keys, signature checking and the JWS envelope.

#[cfg(feature = "aws-lc")]
mod aws_lc;
pub(crate) mod curve;
pub(crate) mod jws;
pub(crate) mod key;

pub use key::{Algorithm, KeyError, PublicKey, Signature, Signer, SignerError, SigningKey};

#[cfg(feature = "std")]
pub(crate) fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
