//! What we are compared with. Each peer is given its keys already imported, where it can take them so.

use std::{collections::HashMap, hint::black_box, time::Duration};

use aws_lc_rs::{rand::SystemRandom, signature as aws};
use base64ct::{Base64UrlUnpadded, Encoding};
use ed25519_dalek::{Signer, Verifier};
use serde_json::Value;
use vitni::{Performer, keys::Algorithm};

use crate::race_on_thread;

fn decode(text: &str) -> Option<Vec<u8>> {
    Base64UrlUnpadded::decode_vec(text).ok()
}

/// An Ed25519 key's 32 bytes, or a P-256 key's SEC1 form.
fn key_bytes(performer: &Performer) -> Vec<u8> {
    let jwk = performer.public_key().to_jwk();
    let coordinate = |name: &str| jwk[name].as_str().and_then(decode);
    match (coordinate("x").unwrap(), coordinate("y")) {
        (x, Some(y)) => [vec![4], x, y].concat(),
        (x, None) => x,
    }
}

/// A key in ed25519-dalek or p256.
enum CrateKey {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
}

impl CrateKey {
    fn import(bytes: &[u8]) -> Self {
        match bytes.try_into() {
            Ok(bytes) => Self::Ed25519(ed25519_dalek::VerifyingKey::from_bytes(bytes).unwrap()),
            Err(_) => Self::P256(p256::ecdsa::VerifyingKey::from_sec1_bytes(bytes).unwrap()),
        }
    }

    fn verify(&self, message: &[u8], signature: &[u8]) -> Option<()> {
        match self {
            Self::Ed25519(key) => {
                key.verify(message, &ed25519_dalek::Signature::from_slice(signature).ok()?).ok()
            }
            Self::P256(key) => {
                key.verify(message, &p256::ecdsa::Signature::from_slice(signature).ok()?).ok()
            }
        }
    }
}

/// A receipt that the plain stack has taken apart.
pub struct Opened<'a> {
    pub message: &'a [u8],
    pub signature: Vec<u8>,
    header: Value,
    payload: Vec<u8>,
    receipt: Value,
}

impl<'a> Opened<'a> {
    pub fn new(signed: &'a str) -> Option<Self> {
        let (message, signature) = signed.rsplit_once('.')?;
        let (header, payload) = message.split_once('.')?;
        let header = serde_json::from_slice(&decode(header)?).ok()?;
        let payload = decode(payload)?;
        let receipt = serde_json::from_slice(&payload).ok()?;
        let (message, signature) = (message.as_bytes(), decode(signature)?);
        Some(Self { message, signature, header, payload, receipt })
    }

    /// The receipt, if its payload is canonical.
    pub fn finish(self) -> Option<Value> {
        (serde_jcs::to_vec(&self.receipt).ok()? == self.payload).then_some(self.receipt)
    }
}

/// Keys by performer and then by key id.
pub struct Registry<K>(HashMap<String, HashMap<String, K>>);

impl<K> Registry<K> {
    pub fn new(performers: &[Performer], import: fn(&[u8]) -> K) -> Self {
        let keys = |performer: &Performer| {
            HashMap::from([(performer.kid().into(), import(&key_bytes(performer)))])
        };
        Self(performers.iter().map(|performer| (performer.id().into(), keys(performer))).collect())
    }

    pub fn key_for(&self, opened: &Opened) -> Option<&K> {
        self.0.get(opened.receipt["performer_id"].as_str()?)?.get(opened.header["kid"].as_str()?)
    }
}

/// base64ct, serde_json, serde_jcs and the curve's crate, wired the obvious way.
pub struct PlainStack(Registry<CrateKey>);

impl PlainStack {
    pub fn new(performers: &[Performer]) -> Self {
        Self(Registry::new(performers, CrateKey::import))
    }

    pub fn verify(&self, signed: &str) -> Option<Value> {
        let opened = Opened::new(signed)?;
        self.0.key_for(&opened)?.verify(opened.message, &opened.signature)?;
        opened.finish()
    }
}

fn import_into_aws_lc(key: &[u8]) -> aws::ParsedPublicKey {
    let algorithm: &dyn aws::VerificationAlgorithm =
        if key.len() == 32 { &aws::ED25519 } else { &aws::ECDSA_P256_SHA256_FIXED };
    aws::ParsedPublicKey::new(algorithm, key).unwrap()
}

/// The time of one signature check with no JSON around it: the faster of the curve's crate and
/// aws-lc-rs. The receipts are the performers', in turn.
pub fn bare_signature(performers: &[Performer], receipts: &[impl AsRef<str>]) -> Duration {
    let keys: Vec<_> = (performers.iter().map(key_bytes))
        .map(|key| (CrateKey::import(&key), import_into_aws_lc(&key)))
        .collect();
    faster_check(
        &keys,
        receipts,
        |keys, message, signature| keys.0.verify(message, signature),
        |keys, message, signature| keys.1.verify_sig(message, signature).ok(),
    )
}

/// [`bare_signature`] for keys that have not been imported yet.
pub fn bare_first_use(performers: &[Performer], receipts: &[impl AsRef<str>]) -> Duration {
    faster_check(
        &performers.iter().map(key_bytes).collect::<Vec<_>>(),
        receipts,
        |key, message, signature| CrateKey::import(key).verify(message, signature),
        |key, message, signature| import_into_aws_lc(key).verify_sig(message, signature).ok(),
    )
}

/// Checks a message and its signature with a key.
type Check<K> = fn(&K, &[u8], &[u8]) -> Option<()>;

fn faster_check<K>(keys: &[K], receipts: &[impl AsRef<str>], a: Check<K>, b: Check<K>) -> Duration {
    let opened = receipts.iter().take(500).map(|signed| Opened::new(signed.as_ref()).unwrap());
    let checks: Vec<_> = opened.zip(keys.iter().cycle()).collect();
    let run = |check: Check<K>| {
        checks.iter().for_each(|(it, key)| check(key, it.message, &it.signature).unwrap());
    };
    let [a, b] = race_on_thread(5, [&mut || run(a), &mut || run(b)]);
    a.min(b) / checks.len() as u32
}

/// Signs a message, and throws the signature away.
pub type Sign = Box<dyn Fn(&[u8])>;

/// Signing with no JSON around it, by the curve's crate and by aws-lc-rs.
pub fn bare_signers(algorithm: Algorithm) -> [Sign; 2] {
    fn boxed<T>(sign: impl Fn(&[u8]) -> T + 'static) -> Sign {
        Box::new(move |message| _ = black_box(sign(message)))
    }
    match algorithm {
        Algorithm::EdDsa => {
            let dalek = ed25519_dalek::SigningKey::from_bytes(&[7; 32]);
            let aws = aws::Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
            [boxed(move |message| dalek.sign(message)), boxed(move |message| aws.sign(message))]
        }
        Algorithm::Es256 => {
            let p256 = p256::ecdsa::SigningKey::from_slice(&[7; 32]).unwrap();
            let aws = aws::EcdsaKeyPair::generate(&aws::ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
            [
                boxed::<p256::ecdsa::Signature>(move |message| p256.sign(message)),
                boxed(move |message| aws.sign(&SystemRandom::new(), message).unwrap()),
            ]
        }
    }
}
