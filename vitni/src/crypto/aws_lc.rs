//! What the `aws-lc` feature hands to that library: signing, and P-256 checks for keys with no table.
//!
//! Each function returns `None` where aws-lc declines, and the caller then uses the Rust crates.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{
        ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair,
        ParsedPublicKey,
    },
};
use core::sync::atomic::{AtomicUsize, Ordering};
use std::sync::OnceLock;
use zeroize::Zeroizing;

/// The first P-256 signature in a process makes aws-lc gather entropy for tens of milliseconds. A
/// process repays that only after about this many signatures, so a short-lived one never pays.
pub(crate) const P256_SIGNATURES_BEFORE_AWS_LC: usize = 1000;

/// aws-lc's copy of a private key, made when the key first signs. aws-lc wipes it when dropped.
#[derive(Default)]
pub(crate) struct PrivateKey {
    ed25519: OnceLock<Option<Ed25519KeyPair>>,
    p256: OnceLock<Option<EcdsaKeyPair>>,
}

/// A clone makes its own copy when it needs one.
impl Clone for PrivateKey {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PrivateKey {
    pub(crate) fn sign_ed25519(&self, seed: &[u8; 32], message: &[u8]) -> Option<[u8; 64]> {
        let key = self.ed25519.get_or_init(|| Ed25519KeyPair::from_seed_unchecked(seed).ok());
        key.as_ref()?.try_sign(message).ok()?.as_ref().try_into().ok()
    }

    pub(crate) fn sign_p256(
        &self,
        key: &p256::ecdsa::SigningKey,
        message: &[u8],
    ) -> Option<[u8; 64]> {
        static SIGNATURES: AtomicUsize = AtomicUsize::new(0);
        if SIGNATURES.fetch_add(1, Ordering::Relaxed) < P256_SIGNATURES_BEFORE_AWS_LC {
            return None;
        }
        let key = self.p256.get_or_init(|| {
            EcdsaKeyPair::from_private_key_and_public_key(
                &ECDSA_P256_SHA256_FIXED_SIGNING,
                &Zeroizing::new(key.to_bytes()),
                key.verifying_key().to_sec1_point(false).as_bytes(),
            )
            .ok()
        });
        key.as_ref()?.sign(&SystemRandom::new(), message).ok()?.as_ref().try_into().ok()
    }
}

/// A public key that aws-lc has imported.
pub(crate) struct P256Key(ParsedPublicKey);

impl P256Key {
    pub(crate) fn new([x, y]: &[[u8; 32]; 2]) -> Option<Self> {
        let uncompressed_point = [&[4], &x[..], y].concat();
        ParsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, uncompressed_point).ok().map(Self)
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        self.0.verify_sig(message, signature).is_ok()
    }
}
