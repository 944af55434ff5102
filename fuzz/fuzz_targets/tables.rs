//! Whatever table a key has, alone or in a batch, the verdict is the curve crate's own.
#![no_main]

use arbitrary::Arbitrary;
use curve25519_dalek::{EdwardsPoint, Scalar, constants::EIGHT_TORSION};
use ed25519_dalek::{Signer, Verifier};
use sha2::{Digest, Sha512};
use vitni::{
    PublicKey, SigningKey,
    bare::{self, Policy, Registry},
    keys::Algorithm,
};
use vitni_fuzz::base64url;

/// Enough uses to earn the narrow table, and the wide one, with room for retuning.
const SOME_USES: usize = 128;
const MANY_USES: usize = 4096;

#[derive(Arbitrary, Debug)]
struct Case {
    key: Key,
    /// Lets a key that is new to the process be checked with a table.
    used_before: bool,
    message: u32,
    /// With the secret 0 this is also `S`, so the fuzzer picks the digits that a table looks up.
    nonce: [u8; 32],
    damage: Damage,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Key {
    /// `[secret]B` plus a point of small order.
    Ed25519 {
        secret: u8,
        torsion: u8,
    },
    P256 {
        secret: u8,
    },
}

#[derive(Arbitrary, Debug)]
enum Damage {
    None,
    FlipBit(u16),
    ReplaceR([u8; 32]),
    ReplaceS([u8; 32]),
}

libfuzzer_sys::fuzz_target!(init: give_the_first_keys_wide_tables(), |cases: Vec<Case>| {
    let mut registry = Registry::default();
    let (mut receipts, mut expected) = (Vec::new(), Vec::new());
    for case in cases.iter().take(6) {
        if case.used_before {
            case.key.use_times(SOME_USES);
        }
        let message = case.key.signing_input(case.message);
        let mut signature = case.key.sign(message.as_bytes(), case.nonce);
        match case.damage {
            Damage::None => {}
            Damage::FlipBit(bit) => signature[usize::from(bit / 8) % 64] ^= 1 << (bit % 8),
            Damage::ReplaceR(r) => signature[..32].copy_from_slice(&r),
            Damage::ReplaceS(s) => signature[32..].copy_from_slice(&s),
        }
        case.key.add_to(&mut registry);
        expected.push(case.key.curve_crate_accepts(message.as_bytes(), &signature));
        receipts.push(format!("{message}.{}", base64url(signature)));
    }
    let verdicts = bare::verify_all(&receipts, &registry, &Policy::default());
    assert_eq!(verdicts.iter().map(Result::is_ok).collect::<Vec<_>>(), expected);
});

fn give_the_first_keys_wide_tables() {
    for secret in 0..2 {
        Key::P256 { secret }.use_times(MANY_USES);
        for torsion in 0..8 {
            Key::Ed25519 { secret, torsion }.use_times(MANY_USES);
        }
    }
}

impl Key {
    fn public(self) -> PublicKey {
        match self {
            Self::Ed25519 { secret, torsion } => {
                PublicKey::ed25519(ed25519_key(secret, torsion)).unwrap()
            }
            Self::P256 { secret } => {
                let secret = p256_key(secret).to_bytes().into();
                SigningKey::from_secret(Algorithm::Es256, &secret).unwrap().public_key()
            }
        }
    }

    fn add_to(self, registry: &mut Registry) {
        registry.insert("p", &format!("{self:?}"), self.public());
    }

    fn signing_input(self, message: u32) -> String {
        let alg = if matches!(self, Self::P256 { .. }) { "ES256" } else { "EdDSA" };
        let header = format!(r#"{{"alg":"{alg}","kid":"{self:?}"}}"#);
        let payload = format!(r#"{{"n":{message},"performer_id":"p"}}"#);
        format!("{}.{}", base64url(header), base64url(payload))
    }

    /// A signature that is out of range counts as a use, and costs no arithmetic.
    fn use_times(self, uses: usize) {
        let mut registry = Registry::default();
        self.add_to(&mut registry);
        let receipt = format!("{}.{}", self.signing_input(0), base64url([0xff; 64]));
        let verdicts = bare::verify_all(&vec![receipt; uses], &registry, &Policy::default());
        assert!(verdicts.iter().all(Result::is_err));
    }

    /// For a key with a small-order component, this verifies only if `k` cancels that component.
    fn sign(self, message: &[u8], nonce: [u8; 32]) -> [u8; 64] {
        match self {
            Self::Ed25519 { secret, torsion } => {
                let nonce = Scalar::from_bytes_mod_order(nonce);
                let r = EdwardsPoint::mul_base(&nonce).compress().0;
                let k = Sha512::new().chain_update(r).chain_update(ed25519_key(secret, torsion));
                let s = nonce + Scalar::from_hash(k.chain_update(message)) * Scalar::from(secret);
                ed25519_dalek::Signature::from_components(r, s.to_bytes()).to_bytes()
            }
            Self::P256 { secret } => {
                let signature: p256::ecdsa::Signature = p256_key(secret).sign(message);
                signature.to_bytes().into()
            }
        }
    }

    fn curve_crate_accepts(self, message: &[u8], signature: &[u8; 64]) -> bool {
        match self {
            Self::Ed25519 { secret, torsion } => {
                let key = ed25519_dalek::VerifyingKey::from_bytes(&ed25519_key(secret, torsion));
                key.unwrap().verify(message, &signature.into()).is_ok()
            }
            Self::P256 { secret } => p256::ecdsa::Signature::from_slice(signature)
                .and_then(|signature| p256_key(secret).verifying_key().verify(message, &signature))
                .is_ok(),
        }
    }
}

fn ed25519_key(secret: u8, torsion: u8) -> [u8; 32] {
    (EdwardsPoint::mul_base(&secret.into()) + EIGHT_TORSION[usize::from(torsion % 8)]).compress().0
}

/// Adds 1, since 0 is no P-256 key.
fn p256_key(secret: u8) -> p256::ecdsa::SigningKey {
    let scalar = p256::Scalar::from(u64::from(secret) + 1);
    p256::ecdsa::SigningKey::from_bytes(&scalar.to_bytes()).unwrap()
}
