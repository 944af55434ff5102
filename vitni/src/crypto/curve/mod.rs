//! Signature checking.
//!
//! Both algorithms come down to `[a]G + [b]P` for the curve's generator and the key's point.
//! Receipts come from few keys, so once a key has been seen often enough both points get a table
//! of multiples, and the sum takes about fifty additions and no doublings. It is the same equation
//! either way, so the verdict is the same. All of this is variable-time, and sees only public data.
//!
//! Tables take megabytes, which a small device does not have, so they need the `tables` feature.

mod cache;
mod ed25519;
mod es256;
mod generator;
#[cfg(feature = "host-p256")]
pub(crate) mod host;
mod table;
#[cfg(test)]
mod tests;

use alloc::{vec, vec::Vec};
use core::ops::{AddAssign, Sub};

use crate::crypto::key::{KeyBytes, PublicKey};
use cache::{Cache, Prepared};
use table::Table;

pub(crate) use ed25519::Ed25519;
pub(crate) use es256::Es256;

/// How a thread waits for a lock, or for a table that another thread is building.
#[cfg(feature = "std")]
type Wait = spin::relax::Yield;
#[cfg(not(feature = "std"))]
type Wait = spin::relax::Spin;

/// One signature to check.
#[derive(Clone, Copy)]
pub(crate) struct Claim<'a> {
    pub(crate) key: &'a PublicKey,
    pub(crate) message: &'a [u8],
    pub(crate) signature: &'a [u8; 64],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SignatureCheck {
    Valid,
    /// Valid, but for a key of small order, for which anyone can sign.
    ValidForWeakKey,
    Invalid,
    KeyNotOnCurve,
}

impl SignatureCheck {
    fn of(is_valid: bool, is_key_weak: bool) -> Self {
        match (is_valid, is_key_weak) {
            (false, _) => Self::Invalid,
            (true, false) => Self::Valid,
            (true, true) => Self::ValidForWeakKey,
        }
    }
}

/// Checks signatures, which share their costly inversions. Each is still judged on its own.
pub(crate) fn check(claims: &[Claim]) -> Vec<SignatureCheck> {
    let mut outcomes = vec![SignatureCheck::Invalid; claims.len()];
    check_on::<Ed25519>(Ed25519::cache(), claims, &mut outcomes);
    #[cfg(feature = "host-p256")]
    if host::check(claims, &mut outcomes) {
        return outcomes;
    }
    check_on::<Es256>(Es256::cache(), claims, &mut outcomes);
    outcomes
}

/// Fills in the outcomes of those claims whose keys are on curve `C`.
fn check_on<C: Curve>(cache: &Cache<C>, claims: &[Claim], outcomes: &mut [SignatureCheck]) {
    let on_curve = |(index, claim): (usize, &Claim)| Some((C::key(&claim.key.0)?, index));
    let mut by_key: Vec<_> = claims.iter().enumerate().filter_map(on_curve).collect();
    if by_key.is_empty() {
        return;
    }
    crate::encoding::sort::unstable(&mut by_key, Ord::cmp);
    let groups = || by_key.chunk_by(|a, b| a.0 == b.0);
    let keys: Vec<_> = groups().map(|group| cache.prepare(&group[0].0, group.len())).collect();

    let with_tables = (groups().zip(&keys))
        .filter(|(_, prepared)| prepared.as_ref().is_some_and(|it| it.table.is_some()))
        .fold(0, |count, (group, _)| count + group.len());
    let generator =
        (cfg!(feature = "tables") && with_tables > 0).then(|| cache.generator.table(with_tables));

    let mut indexes = Vec::with_capacity(by_key.len());
    let mut jobs = Vec::with_capacity(by_key.len());
    for (group, prepared) in groups().zip(&keys) {
        for (key, index) in group {
            let Claim { message, signature, .. } = claims[*index];
            let Some(prepared) = prepared else {
                outcomes[*index] = SignatureCheck::KeyNotOnCurve;
                continue;
            };
            #[cfg(feature = "aws-lc")]
            if let Some(key) = &prepared.in_aws_lc {
                outcomes[*index] =
                    SignatureCheck::of(key.verifies(message, signature), prepared.is_weak);
                continue;
            }
            indexes.push(*index);
            jobs.push(Job { key, prepared, generator, message, signature });
        }
    }
    // Even an empty batch would pay for its inversions.
    if jobs.is_empty() {
        return;
    }
    for ((is_valid, job), index) in C::verify(&jobs).into_iter().zip(&jobs).zip(indexes) {
        outcomes[index] = SignatureCheck::of(is_valid, job.prepared.is_weak);
    }
}

/// A claim whose key is ready to use.
pub(crate) struct Job<'a, C: Curve> {
    key: &'a C::Key,
    prepared: &'a Prepared<C>,
    generator: Option<&'a Table<C>>,
    message: &'a [u8],
    signature: &'a [u8; 64],
}

impl<C: Curve> Job<'_, C> {
    /// `[a]G + [b]P`.
    fn combine(&self, a: &C::Scalar, b: &C::Scalar) -> C::Point {
        match self.generator.zip(self.prepared.table.as_ref()) {
            Some((generator, key)) if cfg!(feature = "tables") => {
                table::sum([(generator, a), (key, b)])
            }
            _ => C::combine(a, b, &self.prepared.point),
        }
    }
}

/// A width of table, and how many uses repay building it.
#[derive(Clone, Copy)]
pub(crate) struct Tier {
    after_uses: usize,
    bits: usize,
}

/// What the tables and the cache need to know of a curve.
pub(crate) trait Curve: Sized + 'static {
    /// A key's bytes, as its JWK gives them.
    type Key: Copy + Ord;
    type Scalar;
    type Point: Copy
        + Default
        + From<Self::Entry>
        + for<'a> AddAssign<&'a Self::Point>
        + for<'a> AddAssign<&'a Self::Entry>
        + Sub<Output = Self::Point>;
    /// A point in the form that is cheapest to add.
    type Entry: Copy;

    const GENERATOR: Self::Point;
    const SCALAR_BITS: usize;
    /// The tables that a key earns as it is used, narrowest first.
    const TIERS: [Tier; 3];
    /// The same for the generator, which counts the uses of every key that has a table.
    const GENERATOR_TIERS: [Tier; 3];
    /// The most memory that the keys' tables may take together.
    const TABLE_BYTES: usize;

    /// The process's one cache for this curve.
    fn cache() -> &'static Cache<Self>;
    fn key(key: &KeyBytes) -> Option<Self::Key>;
    /// The point that the equation multiplies for this key.
    fn decode(key: &Self::Key) -> Option<Self::Point>;
    fn is_weak(point: &Self::Point) -> bool;
    /// The key in aws-lc, if that library is to check its signatures until it has a table.
    #[cfg(feature = "aws-lc")]
    fn import_into_aws_lc(_: &Self::Key) -> Option<super::aws_lc::P256Key> {
        None
    }

    fn little_endian(scalar: &Self::Scalar) -> [u8; 32];
    fn entries(points: Vec<Self::Point>) -> Vec<Self::Entry>;
    /// `[a]G + [b]point` by the curve crate's own method, for a key with no table.
    fn combine(a: &Self::Scalar, b: &Self::Scalar, point: &Self::Point) -> Self::Point;

    /// Whether each signature verifies.
    fn verify(jobs: &[Job<Self>]) -> Vec<bool>;
}
