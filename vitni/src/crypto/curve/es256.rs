//! ECDSA on P-256 with SHA-256: `1 ≤ r, s < n`, and `r` is the `x` of `[z/s]G + [r/s]Q` modulo `n`.

use alloc::{vec, vec::Vec};
use p256::{
    AffinePoint, ProjectivePoint, Scalar,
    ecdsa::Signature,
    elliptic_curve::{
        BatchNormalize,
        ff::BatchInverter,
        ops::{MulByGeneratorVartime, Reduce},
        point::AffineCoordinates,
    },
};
use sha2::{Digest, Sha256};

use super::{Cache, Curve, Job, Tier};
#[cfg(feature = "aws-lc")]
use crate::crypto::aws_lc::P256Key;
use crate::crypto::key::KeyBytes;

pub(crate) struct Es256;

impl Curve for Es256 {
    type Key = [[u8; 32]; 2];
    type Scalar = Scalar;
    type Point = ProjectivePoint;
    type Entry = AffinePoint;

    const GENERATOR: ProjectivePoint = ProjectivePoint::GENERATOR;
    const SCALAR_BITS: usize = 256;
    // aws-lc checks a key with no table four times as fast as p256 does. To beat that, a table has
    // to be wider, and it takes longer to repay its cost.
    const TIERS: [Tier; 3] = match cfg!(feature = "aws-lc") {
        true => [
            Tier { after_uses: 512, bits: 7 },
            Tier { after_uses: 1536, bits: 9 },
            Tier { after_uses: 4096, bits: 10 },
        ],
        false => [
            Tier { after_uses: 96, bits: 4 },
            Tier { after_uses: 256, bits: 7 },
            Tier { after_uses: 1536, bits: 10 },
        ],
    };
    const GENERATOR_TIERS: [Tier; 3] = [
        Tier { after_uses: 0, bits: if cfg!(feature = "aws-lc") { 9 } else { 7 } },
        Tier { after_uses: 2048, bits: 11 },
        Tier { after_uses: 32_768, bits: 13 },
    ];
    const TABLE_BYTES: usize = 20 << 20;

    fn cache() -> &'static Cache<Self> {
        static CACHE: Cache<Es256> = Cache::new();
        &CACHE
    }

    fn key(key: &KeyBytes) -> Option<Self::Key> {
        match key {
            KeyBytes::P256(coordinates) => Some(*coordinates),
            KeyBytes::Ed25519(_) => None,
        }
    }

    fn decode([x, y]: &Self::Key) -> Option<ProjectivePoint> {
        AffinePoint::from_coordinates(x.into(), y.into()).into_option().map(Into::into)
    }

    /// The group has prime order, and a JWK cannot express the identity.
    fn is_weak(_: &ProjectivePoint) -> bool {
        false
    }

    #[cfg(feature = "aws-lc")]
    fn import_into_aws_lc(key: &Self::Key) -> Option<P256Key> {
        P256Key::new(key)
    }

    fn little_endian(scalar: &Scalar) -> [u8; 32] {
        let mut bytes: [u8; 32] = scalar.to_bytes().into();
        bytes.reverse();
        bytes
    }

    fn entries(points: Vec<ProjectivePoint>) -> Vec<AffinePoint> {
        ProjectivePoint::batch_normalize(&points[..])
    }

    fn combine(a: &Scalar, b: &Scalar, point: &ProjectivePoint) -> ProjectivePoint {
        ProjectivePoint::mul_by_generator_and_mul_add_vartime(a, b, point)
    }

    fn verify(jobs: &[Job<Self>]) -> Vec<bool> {
        let signatures: Vec<_> =
            jobs.iter().map(|job| Signature::from_slice(job.signature).ok()).collect();
        let mut inverses: Vec<_> = signatures
            .iter()
            .map(|signature| signature.map_or(Scalar::ONE, |signature| *signature.s()))
            .collect();
        match &mut inverses[..] {
            [lone] => *lone = lone.invert_vartime().unwrap_or(Scalar::ZERO),
            many => {
                _ = BatchInverter::invert_with_external_scratch(
                    many,
                    &mut vec![Scalar::ONE; jobs.len()],
                )
            }
        }

        let sums: Vec<_> = (jobs.iter().zip(&signatures).zip(inverses))
            .map(|((job, signature), inverse)| {
                signature.map_or(ProjectivePoint::IDENTITY, |signature| {
                    let z = Scalar::reduce(&Sha256::digest(job.message));
                    job.combine(&(z * inverse), &(*signature.r() * inverse))
                })
            })
            .collect();
        // The identity's `x` reads as zero, which no `r` equals.
        (signatures.iter().zip(Self::entries(sums)))
            .map(|(signature, sum)| {
                signature.is_some_and(|signature| *signature.r() == Scalar::reduce(&sum.x()))
            })
            .collect()
    }
}
