//! Signature checking.
//!
//! Both algorithms come down to `[a]G + [b]P` for the curve's generator and the key's point.
//! Receipts come from few keys, so once a key has been seen often enough both points get a table
//! of multiples, and the sum takes about sixty additions and no doublings. It is the same equation
//! either way, so the verdict is the same. All of this is variable-time, and sees only public data.
//!
//! Tables take megabytes, which a small device does not have, so they need the `tables` feature.

mod cache;
mod ed25519;
mod es256;
mod table;
#[cfg(test)]
mod tests;

use alloc::{vec, vec::Vec};
use core::ops::AddAssign;

use crate::crypto::key::{KeyBytes, PublicKey};
use cache::{Cache, Prepared, Tier};

pub(crate) use ed25519::Ed25519;
pub(crate) use es256::Es256;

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

/// Checks signatures, which share their costly inversions. Each is still judged on its own.
pub(crate) fn check(claims: &[Claim]) -> Vec<SignatureCheck> {
    let mut outcomes = vec![SignatureCheck::Invalid; claims.len()];
    check_on::<Ed25519>(Ed25519::cache(), claims, &mut outcomes);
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

    let mut indexes = Vec::with_capacity(by_key.len());
    let mut jobs = Vec::with_capacity(by_key.len());
    for (group, prepared) in groups().zip(&keys) {
        for (key, index) in group {
            let Claim { message, signature, .. } = claims[*index];
            match prepared {
                Some(prepared) => {
                    indexes.push(*index);
                    jobs.push(Job { key, prepared, message, signature });
                }
                None => outcomes[*index] = SignatureCheck::KeyNotOnCurve,
            }
        }
    }
    for ((is_valid, job), index) in C::verify(&jobs).into_iter().zip(&jobs).zip(indexes) {
        outcomes[index] = match (is_valid, job.prepared.is_weak) {
            (false, _) => SignatureCheck::Invalid,
            (true, false) => SignatureCheck::Valid,
            (true, true) => SignatureCheck::ValidForWeakKey,
        };
    }
}

/// A claim whose key is ready to use.
pub(crate) struct Job<'a, C: Curve> {
    key: &'a C::Key,
    prepared: &'a Prepared<C>,
    message: &'a [u8],
    signature: &'a [u8; 64],
}

/// What the tables and the cache need to know of a curve.
pub(crate) trait Curve: Sized + 'static {
    /// A key's bytes, as its JWK gives them.
    type Key: Copy + Ord;
    type Scalar;
    type Point: Copy + Default + for<'a> AddAssign<&'a Self::Point>;
    /// A point in the form that is cheapest to add.
    type Entry: Copy;

    const GENERATOR: Self::Point;
    const SCALAR_BITS: usize;
    /// The tables that a key earns as it is used, narrowest first.
    const TIERS: [Tier; 2];
    /// The most memory that the keys' tables may take together.
    const TABLE_BYTES: usize;

    /// The process's one cache for this curve.
    fn cache() -> &'static Cache<Self>;
    fn key(key: &KeyBytes) -> Option<Self::Key>;
    /// The point that the equation multiplies for this key.
    fn decode(key: &Self::Key) -> Option<Self::Point>;
    fn is_weak(point: &Self::Point) -> bool;

    fn little_endian(scalar: &Self::Scalar) -> [u8; 32];
    fn entries(points: Vec<Self::Point>) -> Vec<Self::Entry>;
    fn add(sum: &mut Self::Point, entry: &Self::Entry, negate: bool);
    /// `[a]G + [b]point` by the curve crate's own method, for a key with no table.
    fn combine(a: &Self::Scalar, b: &Self::Scalar, point: &Self::Point) -> Self::Point;

    /// Whether each signature verifies.
    fn verify(jobs: &[Job<Self>]) -> Vec<bool>;
}
