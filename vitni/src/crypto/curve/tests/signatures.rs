//! Valid, damaged and odd signatures, and the curve crates' own verdict on them.

use alloc::{vec, vec::Vec};
use curve25519_dalek::{EdwardsPoint, Scalar, constants::EIGHT_TORSION};
use ed25519_dalek::Verifier;
use p256::{
    AffinePoint, ProjectivePoint,
    elliptic_curve::{
        ops::Reduce,
        point::{AffineCoordinates, DecompressPoint},
    },
};
use sha2::{Digest, Sha256, Sha512};

use crate::crypto::{
    Algorithm, PublicKey, SigningKey,
    curve::{Claim, SignatureCheck},
    key::KeyBytes,
};

#[derive(Clone, Debug)]
pub(super) struct Signed {
    pub(super) key: PublicKey,
    message: Vec<u8>,
    signature: [u8; 64],
}

impl Signed {
    pub(super) fn claim(&self) -> Claim<'_> {
        Claim { key: &self.key, message: &self.message, signature: &self.signature }
    }

    /// The bits of the signature come first, then those of the message.
    pub(super) fn with_bit_flipped(mut self, bit: usize) -> Self {
        let byte = bit / 8 % (64 + self.message.len());
        *self.signature.iter_mut().chain(&mut self.message).nth(byte).unwrap() ^= 1 << (bit % 8);
        self
    }

    fn with_r(mut self, r: [u8; 32]) -> Self {
        self.signature[..32].copy_from_slice(&r);
        self
    }

    fn with_s(mut self, s: [u8; 32]) -> Self {
        self.signature[32..].copy_from_slice(&s);
        self
    }

    pub(super) fn curve_crate_outcome(&self) -> SignatureCheck {
        let verdict = match &self.key.0 {
            KeyBytes::Ed25519(bytes) => ed25519_dalek::VerifyingKey::from_bytes(bytes).map(|key| {
                (key.verify(&self.message, &(&self.signature).into()).is_ok(), key.is_weak())
            }),
            KeyBytes::P256([x, y]) => {
                p256::ecdsa::VerifyingKey::from_sec1_bytes(&[&[4], &x[..], y].concat()).map(|key| {
                    let verified = p256::ecdsa::Signature::from_slice(&self.signature)
                        .and_then(|signature| key.verify(&self.message, &signature));
                    (verified.is_ok(), false)
                })
            }
        };
        match verdict {
            Ok((true, false)) => SignatureCheck::Valid,
            Ok((true, true)) => SignatureCheck::ValidForWeakKey,
            Ok((false, _)) => SignatureCheck::Invalid,
            Err(_) => SignatureCheck::KeyNotOnCurve,
        }
    }
}

pub(super) fn ordinary(algorithm: Algorithm, secret: &[u8; 32], message: &[u8]) -> Signed {
    let key = SigningKey::from_secret(algorithm, secret).unwrap();
    Signed { key: key.public_key(), message: message.into(), signature: key.signature(message).0 }
}

/// Signs for `key`, which is `[secret]B` plus a point of small order. That verifies only for the
/// messages whose `k` cancels the point.
fn ed25519(key: [u8; 32], secret: Scalar, nonce: Scalar, r: [u8; 32], message: u8) -> Signed {
    let k = Sha512::new().chain_update(r).chain_update(key).chain_update([message]);
    let s = nonce + Scalar::from_hash(k) * secret;
    Signed { key: PublicKey(KeyBytes::Ed25519(key)), message: vec![message], signature: [0; 64] }
        .with_r(r)
        .with_s(s.to_bytes())
}

/// For each of the eight points of small order, signatures for it added to `[secret]B`.
pub(super) fn ed25519_with_small_order_component(secret: u64) -> [Vec<Signed>; 8] {
    let (secret, nonce) = (Scalar::from(secret), Scalar::from(11_u8));
    EIGHT_TORSION.map(|torsion| {
        let key = (EdwardsPoint::mul_base(&secret) + torsion).compress().0;
        let r = EdwardsPoint::mul_base(&nonce);
        let sign = |r: EdwardsPoint, message| ed25519(key, secret, nonce, r.compress().0, message);
        (0..40).flat_map(|message| [sign(r, message), sign(r + torsion, message)]).collect()
    })
}

/// The identity, written canonically, with the sign bit set, and with `y = p + 1`.
fn identity_encodings() -> [[u8; 32]; 3] {
    let encoding = |first, middle, last| {
        let mut bytes = [middle; 32];
        (bytes[0], bytes[31]) = (first, last);
        bytes
    };
    [encoding(1, 0, 0), encoding(1, 0, 0x80), encoding(0xee, 0xff, 0x7f)]
}

/// For each encoding of the identity as the key, a signature with each encoding as `R`.
pub(super) fn ed25519_oddly_encoded() -> [[Signed; 3]; 3] {
    identity_encodings()
        .map(|key| identity_encodings().map(|r| ed25519(key, Scalar::ZERO, Scalar::ZERO, r, 0)))
}

/// For the identity as the key, `S` as `L − 1`, which is valid, and as `L` in place of a valid 0.
pub(super) fn ed25519_s_around_the_order() -> [Signed; 2] {
    let [identity, ..] = identity_encodings();
    let sign = |s| ed25519(identity, Scalar::ZERO, s, EdwardsPoint::mul_base(&s).compress().0, 0);
    let mut order = (-Scalar::ONE).to_bytes();
    order[0] += 1;
    [sign(-Scalar::ONE), sign(Scalar::ZERO).with_s(order)]
}

fn p256_order() -> [u8; 32] {
    let mut order: [u8; 32] = (-p256::Scalar::ONE).to_bytes().into();
    order[31] += 1;
    order
}

/// A signature, its twin with `n − s`, and then each half as 0, as `n` and as all ones.
pub(super) fn es256_out_of_range(secret: p256::Scalar) -> Vec<Signed> {
    let signed = ordinary(Algorithm::Es256, &secret.to_bytes().into(), b"message");
    let s = p256::ecdsa::Signature::from_slice(&signed.signature).unwrap().s();
    let mut all = vec![signed.clone(), signed.clone().with_s((-*s).to_bytes().into())];
    for value in [[0; 32], p256_order(), [0xff; 32]] {
        all.extend([signed.clone().with_r(value), signed.clone().with_s(value)]);
    }
    all
}

fn empty_message_scalar() -> p256::Scalar {
    p256::Scalar::reduce(&Sha256::digest([]))
}

/// Solves for the key with which `[z]G + [r]Q` comes to `sum`, and signs with `s = 1`.
fn es256_summing_to(sum: ProjectivePoint, r: p256::Scalar) -> Signed {
    let key = (sum - ProjectivePoint::GENERATOR * empty_message_scalar()) * r.invert().unwrap();
    let key = key.to_affine();
    let key = PublicKey::p256(key.x().into(), key.y().into()).unwrap();
    Signed { key, message: vec![], signature: [0; 64] }
        .with_r(r.to_bytes().into())
        .with_s(p256::Scalar::ONE.to_bytes().into())
}

pub(super) fn es256_summing_to_the_identity() -> Signed {
    es256_summing_to(ProjectivePoint::IDENTITY, p256::Scalar::ONE)
}

/// The two products are the same point, which incomplete addition formulas get wrong.
pub(super) fn es256_with_equal_products() -> Signed {
    let sum = ProjectivePoint::GENERATOR * empty_message_scalar().double();
    es256_summing_to(sum, p256::Scalar::reduce(&sum.to_affine().x()))
}

pub(super) fn es256_with_x_above_the_order() -> Signed {
    let point_above = |excess| {
        let mut x = p256_order();
        x[31] += excess;
        AffinePoint::decompress(&x.into(), 0.into()).into_option()
    };
    let sum = (1..20).find_map(point_above).unwrap();
    es256_summing_to(sum.into(), p256::Scalar::reduce(&sum.x()))
}

pub(super) fn keys_off_their_curves() -> [Signed; 2] {
    let mut two = [0; 32];
    two[0] = 2;
    [KeyBytes::Ed25519(two), KeyBytes::P256([two, two])].map(|key| Signed {
        key: PublicKey(key),
        message: vec![],
        signature: [1; 64],
    })
}
