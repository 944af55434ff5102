//! Signed windows carry from one to the next, so the scalars that matter are runs of edge digits.

use alloc::{sync::Arc, vec, vec::Vec};
use core::{
    fmt::Debug,
    iter,
    ops::{Add, Mul, Neg},
};

use super::{NARROW, earn};
use crate::crypto::{
    Algorithm, SigningKey,
    curve::{
        Cache, Curve, Ed25519, Es256, Job,
        generator::Generator,
        table::{self, Table},
    },
};

/// Each edge digit repeated in the lowest 1, 2, 3… windows; each power of two; and their negations.
fn edge_scalars<S>(bits: usize) -> Vec<S>
where
    S: Copy + From<u64> + Add<Output = S> + Mul<Output = S> + Neg<Output = S>,
{
    let (half, radix) = (1 << (bits - 1), 1 << bits);
    let mut scalars = vec![S::from(0)];
    for digit in [1, half - 1, half, half + 1, radix - 1] {
        let mut run = S::from(0);
        for _ in 0..256_usize.div_ceil(bits) {
            run = run * S::from(radix) + S::from(digit);
            scalars.push(run);
        }
    }
    scalars.extend(iter::successors(Some(S::from(1)), |&power| Some(power + power)).take(256));
    scalars.into_iter().flat_map(|scalar| [scalar, -scalar]).collect()
}

fn assert_tables_multiply<C: Curve>(scalars: fn(usize) -> Vec<C::Scalar>)
where
    C::Scalar: Copy + Debug,
    C::Point: Mul<C::Scalar, Output = C::Point> + PartialEq + Debug,
{
    for bits in C::TIERS.iter().chain(&C::GENERATOR_TIERS).map(|tier| tier.bits) {
        let table = Table::<C>::new(C::GENERATOR, bits);
        let zero = scalars(bits)[0];
        for scalar in scalars(bits) {
            let sum = table::sum([(&table, &zero), (&table, &scalar)]);
            assert_eq!(sum, C::GENERATOR * scalar, "{bits} bits, {scalar:?}");
        }
    }
}

#[test]
fn ed25519_tables_multiply_edge_scalars() {
    assert_tables_multiply::<Ed25519>(edge_scalars);
}

#[test]
fn es256_tables_multiply_edge_scalars() {
    assert_tables_multiply::<Es256>(edge_scalars);
}

/// Without this, a table that was built and then ignored would pass every other test.
#[test]
fn a_key_that_has_a_table_is_multiplied_by_it() {
    let key = SigningKey::from_secret(Algorithm::Es256, &[1; 32]).unwrap().public_key();
    let key = Es256::key(&key.0).unwrap();
    let cache = Cache::<Es256>::new();
    earn(&cache, &key, NARROW);
    let prepared = cache.prepare(&key, 0).unwrap();
    drop(cache);

    let mut prepared = Arc::into_inner(prepared).unwrap();
    #[cfg(feature = "aws-lc")]
    assert!(prepared.in_aws_lc.is_none());
    prepared.table = Some(Table::new(Es256::GENERATOR, 4));
    let generator = prepared.table.as_ref();
    let job = Job { key: &key, prepared: &prepared, generator, message: &[], signature: &[0; 64] };
    assert_eq!(job.combine(&p256::Scalar::ZERO, &p256::Scalar::ONE), Es256::GENERATOR);
}

#[test]
fn the_generators_table_widens_at_each_threshold_and_not_before() {
    let [narrow, middle, wide] = Ed25519::GENERATOR_TIERS;
    let generator = Generator::<Ed25519>::new();
    let steps = [middle.after_uses, 1, wide.after_uses - middle.after_uses - 1, 1, 1];
    let widths = steps.map(|uses| generator.table(uses).bits);
    assert_eq!(widths, [narrow, middle, middle, wide, wide].map(|tier| tier.bits));
}
