//! What several test files need.

use base64ct::{Base64UrlUnpadded, Encoding};
use proptest::test_runner::{Config, RngSeed};
use vitni::{Action, Performer, Signer, SigningKey, bare::Registry, keys::Algorithm};

/// The same cases on every run, and no file written when one fails.
pub(crate) fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn key(algorithm: Algorithm) -> SigningKey {
    SigningKey::from_secret(algorithm, &[7; 32]).unwrap()
}

/// The performer `srv`, whose key id is the algorithm's name.
pub(crate) fn performer(algorithm: Algorithm) -> Performer {
    Performer::new("srv", algorithm.as_str(), key(algorithm))
}

/// The keys of both [`performer`]s.
pub(crate) fn registry() -> Registry {
    let mut registry = Registry::default();
    for &algorithm in Algorithm::ALL {
        registry.insert("srv", algorithm.as_str(), key(algorithm).public_key());
    }
    registry
}

pub(crate) fn action() -> Action {
    Action::mcp("add", r#"{"a":1,"b":2}"#, r#"{"content":[]}"#).unwrap()
}

/// A fixed time, and a nonce that differs with `number`.
pub(crate) fn stamp(number: u32) -> vitni::Stamp {
    let nonce = *vitni::Hash::of(number.to_le_bytes()).digest();
    vitni::Stamp { ts: "2026-05-28T14:30:00Z".parse().unwrap(), nonce }
}

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    Base64UrlUnpadded::encode_string(bytes.as_ref())
}

/// A good Ed25519 signature over text that the typed API would not write.
pub(crate) fn sign_text(header: &str, payload: &str) -> String {
    let message = [header, payload].map(encode).join(".");
    let signature = key(Algorithm::EdDsa).sign(message.as_bytes()).unwrap();
    format!("{message}.{}", encode(signature.to_bytes()))
}

/// The canonical form of JSON text.
pub(crate) fn canonical(text: &str) -> Result<String, vitni::json::Error> {
    vitni::json::canonical(&vitni::json::Document::parse(text.as_bytes())?)
}

/// Arrays nested `depth` deep.
pub(crate) fn nested(depth: usize) -> serde_json::Value {
    (1..depth).fold(serde_json::json!([]), |inner, _| vec![inner].into())
}
