//! What aws-lc signs is what the curve crates would sign, or at least verify.

use ed25519_dalek::Signer;
use proptest::prelude::*;

use super::{config, signatures};
use crate::crypto::{
    Algorithm,
    aws_lc::{P256_SIGNATURES_BEFORE_AWS_LC, PrivateKey},
    curve::{Cache, Curve, Es256, SignatureCheck},
};

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn ed25519_signatures_are_the_same_bytes(seed: [u8; 32], message: alloc::vec::Vec<u8>) {
        let expected = ed25519_dalek::SigningKey::from_bytes(&seed).sign(&message).to_bytes();
        assert_eq!(PrivateKey::default().sign_ed25519(&seed, &message), Some(expected));
    }
}

/// A thousand signatures include some whose `r` or `s` begins with a zero byte.
#[test]
fn p256_signatures_verify_before_and_after_aws_lc_takes_over() {
    for count in 0..2 * P256_SIGNATURES_BEFORE_AWS_LC {
        let secret = [1 + (count % 200) as u8; 32];
        let signed = signatures::ordinary(Algorithm::Es256, &secret, &count.to_le_bytes());
        assert_eq!(signed.curve_crate_outcome(), SignatureCheck::Valid);
    }
    let key = p256::ecdsa::SigningKey::from_slice(&[1; 32]).unwrap();
    assert!(PrivateKey::default().sign_p256(&key, b"message").is_some());
}

#[test]
fn aws_lc_checks_for_a_p256_key_that_has_no_table() {
    let key = Es256::key(&signatures::ordinary(Algorithm::Es256, &[1; 32], b"").key.0).unwrap();
    assert!(Cache::<Es256>::new().prepare(&key, 1).unwrap().in_aws_lc.is_some());
}
