//! What we are compared with. Each peer is given its keys already imported, where it can take them so.

use std::collections::HashMap;

use aws_lc_rs::signature as aws;
use base64ct::{Base64UrlUnpadded, Encoding};
use ed25519_dalek::Verifier;
use serde_json::Value;
use vitni::{Performer, keys::Algorithm};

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
pub enum CrateKey {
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

/// base64ct, serde_json, serde_jcs and the curve's crate, wired the obvious way.
pub struct PlainStack(HashMap<String, HashMap<String, CrateKey>>);

impl PlainStack {
    pub fn new(performers: &[Performer]) -> Self {
        let keys = |performer: &Performer| {
            HashMap::from([(performer.kid().into(), CrateKey::import(&key_bytes(performer)))])
        };
        Self(performers.iter().map(|performer| (performer.id().into(), keys(performer))).collect())
    }

    pub fn verify(&self, signed: &str) -> Option<Value> {
        let (message, signature) = signed.rsplit_once('.')?;
        let (header, payload) = message.split_once('.')?;
        let header: Value = serde_json::from_slice(&decode(header)?).ok()?;
        let payload = decode(payload)?;
        let receipt: Value = serde_json::from_slice(&payload).ok()?;
        let key = self.0.get(receipt["performer_id"].as_str()?)?.get(header["kid"].as_str()?)?;
        key.verify(message.as_bytes(), &decode(signature)?)?;
        (serde_jcs::to_vec(&receipt).ok()? == payload).then_some(receipt)
    }
}

/// The time of one signature check with no JSON around it: the faster of the curve's crate and
/// aws-lc-rs. The receipts are the performers', in turn.
pub fn bare_signature(
    performers: &[Performer],
    receipts: &[impl AsRef<str>],
) -> std::time::Duration {
    let keys: Vec<_> = (performers.iter())
        .map(|performer| {
            let algorithm: &dyn aws::VerificationAlgorithm =
                match performer.public_key().algorithm() {
                    Algorithm::EdDsa => &aws::ED25519,
                    Algorithm::Es256 => &aws::ECDSA_P256_SHA256_FIXED,
                };
            let bytes = key_bytes(performer);
            (CrateKey::import(&bytes), aws::ParsedPublicKey::new(algorithm, &bytes).unwrap())
        })
        .collect();
    let parts = receipts.iter().take(500).filter_map(|signed| signed.as_ref().rsplit_once('.'));
    let checks: Vec<_> = parts
        .zip(keys.iter().cycle())
        .map(|((message, signature), keys)| (keys, message.as_bytes(), decode(signature).unwrap()))
        .collect();
    let times = crate::race(
        5,
        [
            &mut || {
                checks.iter().for_each(|(keys, message, signature)| {
                    keys.0.verify(message, signature).unwrap()
                })
            },
            &mut || {
                checks.iter().for_each(|(keys, message, signature)| {
                    keys.1.verify_sig(message, signature).unwrap()
                })
            },
        ],
    );
    times[0].min(times[1]) / checks.len() as u32
}
