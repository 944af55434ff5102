//! Every path gives the verdict of the curve crate's own `verify`.

use alloc::{vec, vec::Vec};
use proptest::{collection, option, prelude::*};

use super::{
    PATHS, config, earn, has_table,
    signatures::{self, Signed},
    table_bytes,
};
use crate::crypto::{
    Algorithm,
    curve::{
        Cache, Curve, Ed25519, Es256,
        SignatureCheck::{self, *},
        check_on,
    },
};

/// Checks signatures of one key on each path, alone and together, and returns the agreed outcomes.
fn agreed_outcomes<C: Curve>(signatures: &[Signed]) -> Vec<SignatureCheck> {
    let expected: Vec<_> = signatures.iter().map(Signed::curve_crate_outcome).collect();
    let claims: Vec<_> = signatures.iter().map(Signed::claim).collect();
    let key = C::key(&signatures[0].key.0).unwrap();
    let cache = Cache::<C>::new();
    for path in PATHS {
        cache.clear();
        earn(&cache, &key, path);
        for batch_size in [1, 7] {
            for (claims, expected) in claims.chunks(batch_size).zip(expected.chunks(batch_size)) {
                if path.is_none() {
                    // Or the checks themselves would earn the key a table.
                    cache.clear();
                }
                // An outcome that no key here has, so that one left unset cannot pass.
                let mut outcomes = vec![KeyNotOnCurve; claims.len()];
                check_on(&cache, claims, &mut outcomes);
                assert_eq!(outcomes, expected, "on path {path:?}, in batches of {batch_size}");
                assert_eq!(has_table(&cache, &key), path.is_some());
                assert_eq!(cache.table_bytes(), table_bytes::<C>(path));
            }
        }
    }
    expected
}

/// A message, and which bit to flip after signing it, if any.
type Sample = (Vec<u8>, Option<usize>);

fn samples() -> impl Strategy<Value = Vec<Sample>> {
    collection::vec((collection::vec(any::<u8>(), 0..40), option::of(any::<usize>())), 8..24)
}

fn sign(algorithm: Algorithm, secret: &[u8; 32], (message, flip): &Sample) -> Signed {
    flip.iter()
        .copied()
        .fold(signatures::ordinary(algorithm, secret, message), Signed::with_bit_flipped)
}

fn outcome_of((_, flip): &Sample) -> SignatureCheck {
    if flip.is_some() { Invalid } else { Valid }
}

fn only_undamaged_are_valid<C: Curve>(algorithm: Algorithm, secret: [u8; 32], samples: &[Sample]) {
    let signed: Vec<_> = samples.iter().map(|sample| sign(algorithm, &secret, sample)).collect();
    assert_eq!(agreed_outcomes::<C>(&signed), samples.iter().map(outcome_of).collect::<Vec<_>>());
}

/// A cache in which the key of each of the first four secrets is on a different path.
fn cache_with_a_key_on_each_path<C: Curve>(algorithm: Algorithm) -> Cache<C> {
    let cache = Cache::new();
    for (secret, path) in (1..).zip(PATHS) {
        let key = C::key(&signatures::ordinary(algorithm, &[secret; 32], b"").key.0).unwrap();
        earn(&cache, &key, path);
        assert_eq!(has_table(&cache, &key), path.is_some());
    }
    assert_eq!(cache.table_bytes(), PATHS.map(table_bytes::<C>).iter().sum::<usize>());
    cache
}

proptest! {
    #![proptest_config(config(8))]

    #[test]
    fn ed25519_agrees_on_valid_and_damaged_signatures(secret: [u8; 32], samples in samples()) {
        only_undamaged_are_valid::<Ed25519>(Algorithm::EdDsa, secret, &samples);
    }

    #[test]
    fn es256_agrees_on_valid_and_damaged_signatures(secret: [u8; 32], samples in samples()) {
        only_undamaged_are_valid::<Es256>(Algorithm::Es256, secret, &samples);
    }

    #[test]
    fn a_batch_of_mixed_curves_and_paths_judges_each_signature_on_its_own(
        samples in samples(),
        order in Just((0..26).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let keys = Algorithm::ALL.iter().flat_map(|&algorithm| [1, 2, 3, 4].map(|n| (algorithm, n)));
        let signed: Vec<_> = (keys.cycle().zip(&samples))
            .map(|((algorithm, secret), sample)| sign(algorithm, &[secret; 32], sample))
            .chain(signatures::keys_off_their_curves())
            .collect();
        let signed: Vec<_> = order.iter().filter_map(|&index| signed.get(index)).collect();
        let claims: Vec<_> = signed.iter().map(|signed| signed.claim()).collect();

        let mut outcomes = vec![ValidForWeakKey; claims.len()];
        let ed25519 = cache_with_a_key_on_each_path::<Ed25519>(Algorithm::EdDsa);
        check_on(&ed25519, &claims, &mut outcomes);
        let es256 = cache_with_a_key_on_each_path::<Es256>(Algorithm::Es256);
        check_on(&es256, &claims, &mut outcomes);

        let expected: Vec<_> = signed.iter().map(|signed| signed.curve_crate_outcome()).collect();
        assert!(expected.contains(&KeyNotOnCurve));
        assert_eq!(outcomes, expected);
    }
}

/// The identity, which comes first, spoils no signature. Each other point spoils only some.
fn small_order_components_spoil_some_signatures(secret: u64, valid: SignatureCheck) {
    for (index, signed) in signatures::ed25519_with_small_order_component(secret).iter().enumerate()
    {
        let outcomes = agreed_outcomes::<Ed25519>(signed);
        assert!(outcomes.contains(&valid));
        assert_eq!(outcomes.contains(&Invalid), index > 0);
    }
}

#[test]
fn a_key_with_a_small_order_component_is_judged_without_the_cofactor() {
    small_order_components_spoil_some_signatures(7, Valid);
}

#[test]
fn a_key_of_small_order_is_accepted_but_marked_weak() {
    small_order_components_spoil_some_signatures(0, ValidForWeakKey);
}

#[test]
fn an_ed25519_key_may_be_oddly_encoded_but_r_may_not() {
    for signed in signatures::ed25519_oddly_encoded() {
        assert_eq!(agreed_outcomes::<Ed25519>(&signed), [ValidForWeakKey, Invalid, Invalid]);
    }
}

#[test]
fn ed25519_s_must_be_below_the_order() {
    let signed = signatures::ed25519_s_around_the_order();
    assert_eq!(agreed_outcomes::<Ed25519>(&signed), [ValidForWeakKey, Invalid]);
}

#[test]
fn es256_takes_high_and_low_s_and_nothing_out_of_range() {
    // The keys G and −G also make the two tables' entries meet and cancel.
    for secret in [p256::Scalar::ONE, -p256::Scalar::ONE] {
        let outcomes = agreed_outcomes::<Es256>(&signatures::es256_out_of_range(secret));
        assert_eq!(outcomes[..2], [Valid; 2]);
        assert_eq!(outcomes[2..], [Invalid; 6]);
    }
}

#[test]
fn an_es256_sum_at_infinity_is_invalid() {
    let signed = vec![signatures::es256_summing_to_the_identity(); 2];
    assert_eq!(agreed_outcomes::<Es256>(&signed), [Invalid; 2]);
}

#[test]
fn an_es256_sum_of_two_equal_points_is_valid() {
    assert_eq!(agreed_outcomes::<Es256>(&[signatures::es256_with_equal_products()]), [Valid]);
}

#[test]
fn es256_compares_x_modulo_the_order() {
    assert_eq!(agreed_outcomes::<Es256>(&[signatures::es256_with_x_above_the_order()]), [Valid]);
}
