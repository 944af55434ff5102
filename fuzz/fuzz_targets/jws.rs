//! The bare steps give the reason that a plain reading of the protocol gives.
//!
//! The input is tried as a JWS. Then its first line is signed as a header and the rest as a
//! payload, since no mutation would get past the signature. What is signed also goes through
//! full verification, an audit and the gate.
#![no_main]

use std::sync::LazyLock;

use base64ct::{Base64UrlUnpadded, Encoding};
use ed25519_dalek::{Signature, Signer, SigningKey, Verifier};
use serde_json::json;
use vitni::{
    Expect, Hash, Keyring, PublicKey, Receipt,
    audit::Audit,
    bare::{self, Policy, Registry},
    input,
};
use vitni_fuzz::{Parsed, base64url, jcs, parse, split_first_line};
use vitni_gate::rules::{Definition, Gate, History, Manifest};

// The names that the vectors use, so that the seeds reach the last step.
const PERFORMER: &str = "tide-tables";
const ACTIVE_KID: &str = "key-1";
const REVOKED_KID: &str = "key-2";

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::from_bytes(&[7; 32]));
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let jwk = PublicKey::ed25519(KEY.verifying_key().to_bytes()).unwrap().to_jwk();
    let keys = json!({PERFORMER: {ACTIVE_KID: jwk, REVOKED_KID: {"status": "revoked"}}});
    Registry::parse(keys.to_string().as_bytes()).unwrap()
});
static VERIFIER: LazyLock<vitni::Verifier> = LazyLock::new(|| {
    let key =
        vitni::SigningKey::from_secret(vitni::keys::Algorithm::EdDsa, KEY.as_bytes()).unwrap();
    let mut keyring = Keyring::new();
    keyring.trust(&vitni::Performer::new(PERFORMER, ACTIVE_KID, key)).unwrap();
    vitni::Verifier::new(keyring)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(&String::from_utf8_lossy(input));

    let (header, payload) = split_first_line(input);
    let message = format!("{}.{}", base64url(header), base64url(payload));
    let signed = format!("{message}.{}", base64url(KEY.sign(message.as_bytes()).to_bytes()));
    check(&signed);
    if Receipt::read_unverified(&signed).is_ok() {
        check_in_full(&signed);
    }
});

/// Nothing passes in full that fails the bare steps, and each report is JSON.
fn check_in_full(signed: &str) {
    let is_json = |text: &str| !matches!(parse(text.as_bytes()), Parsed::NotJson);
    input::with_receipts(&input::records(signed.as_bytes()), |found| {
        let mut audit = Audit::new();
        for verdict in VERIFIER.verify_found(found, &Expect::any()) {
            let is_bare_valid = || bare::verify(signed, &REGISTRY, &Policy::default()).is_ok();
            assert!(verdict.result.is_err() || is_bare_valid());
            assert!(is_json(&verdict.to_json("file")));
            audit.add("file", &verdict);
        }
        assert!(is_json(&serde_json::to_string(&audit.finish()).unwrap()));

        let check = Definition::new("unit", vec!["make".into()], vec!["*".into()], PERFORMER);
        let history = History::verify(found, &VERIFIER, &Expect::any());
        let report = Gate::new(&history).judge(&[Manifest::new(&check.unwrap(), [].into())]);
        assert!(is_json(&serde_json::to_string(&report).unwrap()));
    });
}

fn check(jws: &str) {
    let policy = Policy { binding: Some("mcp".into()), method: None };
    let verdict = bare::verify(jws, &REGISTRY, &policy);
    if let Some(expected) = expected_reason(jws) {
        let found = verdict.as_ref().map_or_else(|rejection| rejection.reason().as_str(), |_| "ok");
        assert_eq!(found, expected);
    }
    if let Ok(payload) = &verdict {
        assert_eq!(payload.id(), Hash::of(payload.json().raw()));
    }
    for rejection in [verdict.err(), Receipt::read_unverified(jws).err()].into_iter().flatten() {
        assert!(!rejection.to_string().contains(char::is_control), "unsafe to print");
    }
}

/// None if serde_json cannot judge the header or the payload.
fn expected_reason(jws: &str) -> Option<&'static str> {
    let segments: Result<Vec<_>, _> = jws.split('.').map(Base64UrlUnpadded::decode_vec).collect();
    let Ok([header, payload_text, signature]) = segments.as_deref() else {
        return Some("malformed");
    };
    let (header, payload) = match (parse(header), parse(payload_text)) {
        (Parsed::NotJson, _) | (_, Parsed::NotJson) => return Some("malformed"),
        (Parsed::Json(header), Parsed::Json(payload)) => (header, payload),
        _ => return None,
    };
    let message = jws.rsplit_once('.')?.0.as_bytes();
    let verifies = || {
        Signature::from_slice(signature)
            .is_ok_and(|signature| KEY.verifying_key().verify(message, &signature).is_ok())
    };
    let key_members = ["jwk", "jku", "x5u", "x5c", "x5t", "x5t#S256"];
    let is_unencoded = header.get("b64").is_some_and(|b64| b64 != true);

    Some(if !header.is_object() || !payload.is_object() || is_unencoded {
        "malformed"
    } else if key_members.iter().any(|name| header.get(name).is_some()) {
        "header_key_material"
    } else if payload["performer_id"] != PERFORMER
        || (header["kid"] != ACTIVE_KID && header["kid"] != REVOKED_KID)
    {
        "unknown_key"
    } else if header["kid"] == REVOKED_KID {
        "revoked_key"
    } else if header["alg"] != "EdDSA" {
        "alg_not_allowed"
    } else if !verifies() {
        "bad_signature"
    } else if jcs(&payload).as_bytes() != payload_text {
        "non_canonical_payload"
    } else if payload["binding"] != "mcp" {
        "context_mismatch"
    } else {
        "ok"
    })
}
