//! Hands the P-256 equation to the runtime around a WebAssembly build.
//!
//! Node's OpenSSL solves the equation twice as fast as WebAssembly does with its widest table. This
//! crate still decides whether the key is on the curve and whether the signature is in range.

use p256::ecdsa::Signature;
use spin::Once;

use super::{Claim, Curve, Es256, SignatureCheck};

/// Whether a signature, `r` and then `s`, is right for a key's `x` and `y` and a message.
type Equation = fn(key: &[[u8; 32]; 2], message: &[u8], signature: &[u8; 64]) -> bool;

static EQUATION: Once<Equation> = Once::new();

/// From now on `equation` judges each well-formed ES256 signature. Only the first call counts.
pub fn delegate_p256(equation: Equation) {
    EQUATION.call_once(|| equation);
}

/// Fills in the outcomes of the P-256 claims, and returns true, if the host has taken them on.
pub(super) fn check(claims: &[Claim], outcomes: &mut [SignatureCheck]) -> bool {
    let Some(equation) = EQUATION.get() else { return false };
    for (Claim { key, message, signature }, outcome) in claims.iter().zip(outcomes) {
        let Some(key) = Es256::key(&key.0) else { continue };
        *outcome = match Es256::decode(&key) {
            None => SignatureCheck::KeyNotOnCurve,
            Some(point) => {
                let is_in_range = Signature::from_slice(*signature).is_ok();
                let is_valid = is_in_range && equation(&key, message, signature);
                SignatureCheck::of(is_valid, Es256::is_weak(&point))
            }
        };
    }
    true
}
