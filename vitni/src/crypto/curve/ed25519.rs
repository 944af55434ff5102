//! Ed25519 as the protocol fixes it: `S < L`, and `[S]B − [k]A` encodes to `R`, with no cofactor.

use alloc::vec::Vec;
use curve25519_dalek::{
    EdwardsPoint, Scalar, constants::ED25519_BASEPOINT_POINT, edwards::CompressedEdwardsY,
};
use sha2::{Digest, Sha512};

use super::{Cache, Curve, Job, Tier};
use crate::crypto::key::KeyBytes;

pub(crate) struct Ed25519;

impl Curve for Ed25519 {
    type Key = [u8; 32];
    type Scalar = Scalar;
    type Point = EdwardsPoint;
    type Entry = EdwardsPoint;

    const GENERATOR: EdwardsPoint = ED25519_BASEPOINT_POINT;
    const SCALAR_BITS: usize = 253;
    const TIERS: [Tier; 3] = [
        Tier { after_uses: 64, bits: 6 },
        Tier { after_uses: 512, bits: 9 },
        Tier { after_uses: 4096, bits: 10 },
    ];
    const GENERATOR_TIERS: [Tier; 3] = [
        Tier { after_uses: 0, bits: 7 },
        Tier { after_uses: 1024, bits: 11 },
        Tier { after_uses: 32_768, bits: 13 },
    ];
    const TABLE_BYTES: usize = 44 << 20;

    fn cache() -> &'static Cache<Self> {
        static CACHE: Cache<Ed25519> = Cache::new();
        &CACHE
    }

    fn key(key: &KeyBytes) -> Option<[u8; 32]> {
        match key {
            KeyBytes::Ed25519(key) => Some(*key),
            KeyBytes::P256(_) => None,
        }
    }

    /// Negates the point, not the scalar: `[L − k]A` differs if `A` has a small-order component.
    fn decode(key: &[u8; 32]) -> Option<EdwardsPoint> {
        CompressedEdwardsY(*key).decompress().map(|point| -point)
    }

    fn is_weak(point: &EdwardsPoint) -> bool {
        point.is_small_order()
    }

    fn little_endian(scalar: &Scalar) -> [u8; 32] {
        scalar.to_bytes()
    }

    fn entries(points: Vec<EdwardsPoint>) -> Vec<EdwardsPoint> {
        points
    }

    fn combine(a: &Scalar, b: &Scalar, point: &EdwardsPoint) -> EdwardsPoint {
        EdwardsPoint::vartime_double_scalar_mul_basepoint(b, point, a)
    }

    fn verify(jobs: &[Job<Self>]) -> Vec<bool> {
        let (in_range, sums): (Vec<_>, Vec<_>) = jobs
            .iter()
            .map(|job| expected_r(job).map_or((false, EdwardsPoint::default()), |sum| (true, sum)))
            .unzip();
        (jobs.iter().zip(in_range).zip(EdwardsPoint::compress_batch_alloc(&sums)))
            .map(|((job, in_range), r)| in_range && r.0 == job.signature[..32])
            .collect()
    }
}

/// `[S]B − [k]A`, unless `S` is out of range.
fn expected_r(job: &Job<Ed25519>) -> Option<EdwardsPoint> {
    let (r, s) = job.signature.split_last_chunk()?;
    let s = Scalar::from_canonical_bytes(*s).into_option()?;
    let k = Sha512::new().chain_update(r).chain_update(job.key).chain_update(job.message);
    Some(job.combine(&s, &Scalar::from_hash(k)))
}
