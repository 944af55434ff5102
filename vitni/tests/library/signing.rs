//! Signing, with a key in memory, with a signer of the user's own, and in two steps.

use base64ct::{Base64UrlUnpadded, Encoding};
use proptest::{prelude::*, sample::select};
use serde_json::json;
use vitni::{
    Action, Cause, Cost, Hash, Performer, PublicKey, Receipt, Signature, Signer, SignerError,
    SigningKey, Status,
    bare::{self, Policy, Registry},
    json::MAX_DEPTH,
    keys::{Algorithm, KeyError},
    members::{MAX_CHILDREN, MAX_RECEIPT_BYTES},
    signing::{SignError, UnsignedReceipt},
};

use crate::support::{action, config, key, nested, performer, registry, stamp};

/// A signer from outside the crate. It may sign with another key than it claims, or be offline.
#[derive(Debug)]
struct Remote {
    claimed: PublicKey,
    secret: Option<[u8; 32]>,
}

impl Signer for Remote {
    fn public_key(&self) -> PublicKey {
        self.claimed
    }

    fn sign(&self, message: &[u8]) -> Result<Signature, SignerError> {
        SigningKey::from_secret(self.claimed.algorithm(), &self.secret.ok_or("offline")?)?
            .sign(message)
    }
}

fn remote(algorithm: Algorithm, secret: Option<[u8; 32]>) -> Performer<Remote> {
    let signer = Remote { claimed: key(algorithm).public_key(), secret };
    Performer::new("srv", algorithm.as_str(), signer)
}

fn prepare(algorithm: Algorithm, number: u32) -> (UnsignedReceipt, [u8; 64]) {
    let performer = Performer::external("srv", algorithm.as_str(), key(algorithm).public_key());
    let unsigned = performer.prepare(action(), stamp(number)).unwrap();
    let signature = key(algorithm).sign(unsigned.message()).unwrap().to_bytes();
    (unsigned, signature)
}

fn verify(signed: &str, registry: &Registry) -> Receipt {
    bare::verify(signed, registry, &Policy::default()).unwrap().receipt().unwrap()
}

fn sign(action: Action) -> Result<Receipt, SignError> {
    Ok(verify(&performer(Algorithm::EdDsa).sign_at(action, stamp(0))?, &registry()))
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn what_is_signed_verifies_and_reads_back(
        algorithm in select(Algorithm::ALL),
        secret: [u8; 32],
        [id, kid, tool, requester] in [r"(?s).{0,12}"; 4],
        [input, output]: [Vec<u8>; 2],
        [tokens, usd_micros, wall_ms]: [u64; 3],
        cause in prop::option::of(select(Cause::ALL)),
    ) {
        let key = SigningKey::from_secret(algorithm, &secret).unwrap();
        let mut registry = Registry::default();
        registry.insert(&id, &kid, key.public_key());
        let performer = Performer::new(&id, kid, key);
        let cost = Cost::new(tokens, usd_micros, wall_ms);
        let status = cause.map_or(Status::Ok, Status::Partial);
        let parent = performer.sign_at(action(), stamp(0)).unwrap();
        let action = Action::local(&tool, &input, &output).unwrap();
        let action = action.cost(cost.clone()).status(status).requester(&requester).parent(&parent);
        let signed = performer.sign_at(action, stamp(1)).unwrap();

        let receipt = verify(&signed, &registry);
        assert_eq!((receipt.id, receipt.ts), (signed.id(), stamp(1).ts));
        assert_eq!((receipt.performer_id, receipt.requester_id), (id, Some(requester)));
        assert_eq!(receipt.method.as_str(), format!("local:{tool}"));
        assert_eq!(receipt.inputs_hash, Hash::of(input));
        assert_eq!(receipt.outputs_hash, Hash::of(output));
        assert_eq!((receipt.cost, receipt.status), (cost, status));
        assert_eq!(receipt.parent, Some((&parent).into()));
    }

    #[test]
    fn every_way_of_signing_gives_the_same_receipt(
        algorithm in select(Algorithm::ALL),
        number: u32,
    ) {
        let direct = performer(algorithm).sign_at(action(), stamp(number)).unwrap();
        assert_eq!(verify(&direct, &registry()).id, direct.id());

        let remote = remote(algorithm, Some(*key(algorithm).expose_secret()));
        assert_eq!(remote.sign_at(action(), stamp(number)).unwrap(), direct);

        let (unsigned, raw) = prepare(algorithm, number);
        assert_eq!(unsigned.finish(Signature::from_raw(&raw).unwrap()).unwrap(), direct);
    }

    #[test]
    fn a_damaged_signature_is_refused_in_the_second_step(
        algorithm in select(Algorithm::ALL),
        bit in 0..512_usize,
    ) {
        let (unsigned, mut raw) = prepare(algorithm, 0);
        raw[bit / 8] ^= 1 << (bit % 8);
        let finished = unsigned.finish(Signature::from_raw(&raw).unwrap());
        assert!(matches!(finished, Err(SignError::WrongSignature)));
    }
}

/// Finds an ES256 signature with `value` at `index`, and hands it back both raw and as DER.
fn assert_both_encodings_work_with_byte(index: usize, value: u8) {
    let number = (0..).find(|&number| prepare(Algorithm::Es256, number).1[index] == value).unwrap();
    let raw = prepare(Algorithm::Es256, number).1;
    let der = p256::ecdsa::Signature::from_slice(&raw).unwrap().to_der();
    for signature in [Signature::from_raw(&raw), Signature::from_der(der.as_bytes())] {
        let signed = prepare(Algorithm::Es256, number).0.finish(signature.unwrap()).unwrap();
        assert!(signed.ends_with(&format!(".{}", Base64UrlUnpadded::encode_string(&raw))));
        assert_eq!(verify(&signed, &registry()).id, signed.id());
    }
}

#[test]
fn a_raw_signature_that_begins_like_der_is_not_mistaken_for_it() {
    assert_both_encodings_work_with_byte(0, 0x30);
}

#[test]
fn an_r_or_s_that_begins_with_a_zero_byte_keeps_it() {
    assert_both_encodings_work_with_byte(0, 0);
    assert_both_encodings_work_with_byte(32, 0);
}

#[test]
fn a_coordinate_that_begins_with_a_zero_byte_keeps_it() {
    for coordinate in ["x", "y"] {
        let bytes = |key: &SigningKey| {
            Base64UrlUnpadded::decode_vec(key.public_key().to_jwk()[coordinate].as_str().unwrap())
        };
        let key = (0..5000)
            .map(|number| SigningKey::from_secret(Algorithm::Es256, &stamp(number).nonce).unwrap())
            .find(|key| matches!(bytes(key).unwrap()[..], [0, ref rest @ ..] if rest.len() == 31))
            .expect("one key in 256 has such a coordinate");
        let keys = json!({"srv": {"k": key.public_key().to_jwk()}}).to_string();
        let signed = Performer::new("srv", "k", key).sign_at(action(), stamp(0)).unwrap();
        assert_eq!(verify(&signed, &Registry::parse(keys.as_bytes()).unwrap()).id, signed.id());
    }
}

#[test]
fn a_signature_in_the_other_encoding_is_refused() {
    let raw = prepare(Algorithm::Es256, 0).1;
    let der = p256::ecdsa::Signature::from_slice(&raw).unwrap().to_der();
    assert_eq!(Signature::from_der(&raw), Err(KeyError::SignatureNotDer));
    assert_eq!(Signature::from_raw(der.as_bytes()), Err(KeyError::SignatureLength(der.len())));
}

#[test]
fn a_signer_that_uses_another_key_is_caught() {
    for &algorithm in Algorithm::ALL {
        let signed = remote(algorithm, Some([8; 32])).sign_at(action(), stamp(0));
        assert!(matches!(signed, Err(SignError::WrongSignature)));
    }
}

#[test]
fn a_receipt_prepared_for_another_key_is_not_completed() {
    let completed = performer(Algorithm::EdDsa).complete(prepare(Algorithm::Es256, 0).0);
    assert!(matches!(completed, Err(SignError::WrongSignature)));
}

#[test]
fn a_signer_that_fails_says_why() {
    let error = remote(Algorithm::EdDsa, None).sign_at(action(), stamp(0)).unwrap_err();
    assert_eq!(error.to_string(), "the signer failed: offline");
}

#[test]
fn signing_one_action_twice_uses_two_nonces() {
    let performer = Performer::new("srv", "k", SigningKey::generate());
    let nonce = || Receipt::read_unverified(&performer.sign(action()).unwrap()).unwrap().nonce;
    assert_ne!(nonce(), nonce());
}

#[test]
fn debug_output_holds_no_secret() {
    let secret = [0xab; 32];
    let spellings = ["171, 171", "abab", "ABAB", &Base64UrlUnpadded::encode_string(&secret)[..8]];
    for &algorithm in Algorithm::ALL {
        let key = SigningKey::from_secret(algorithm, &secret).unwrap();
        let in_memory = Performer::new("srv", "k", key.clone());
        let shown = format!("{key:?} {in_memory:?} {:?}", remote(algorithm, Some(secret)));
        assert!(shown.contains(key.public_key().to_jwk()["x"].as_str().unwrap()));
        assert!(!spellings.iter().any(|spelling| shown.contains(spelling)), "{shown}");
    }
}

#[test]
fn a_receipt_may_reach_the_size_limit_but_not_pass_it() {
    let padded = |length| {
        performer(Algorithm::EdDsa).sign_at(action().requester("x".repeat(length)), stamp(0))
    };
    // Three bytes of payload take four of base64.
    let room = (MAX_RECEIPT_BYTES - padded(0).unwrap().len()) / 4 * 3;
    let longest = (room..).take_while(|&length| padded(length).is_ok()).take(9).last().unwrap();
    assert!((MAX_RECEIPT_BYTES - 1..=MAX_RECEIPT_BYTES).contains(&padded(longest).unwrap().len()));
    assert!(matches!(padded(longest + 1), Err(SignError::TooLarge(n)) if n > MAX_RECEIPT_BYTES));
}

#[test]
fn a_receipt_may_list_the_most_children_but_no_more() {
    let started = sign(action()).unwrap();
    let with_children = |count| sign(action().finishes(&started, vec![started.id; count]));
    assert_eq!(with_children(MAX_CHILDREN).unwrap().ext.children.len(), MAX_CHILDREN);
    assert!(matches!(with_children(MAX_CHILDREN + 1), Err(SignError::TooManyChildren(_))));
}

#[test]
fn a_started_receipt_has_no_outcome() {
    let started = Action::started("mcp:plan".parse().unwrap(), Hash::of("{}"));
    assert!(sign(started.clone()).unwrap().is_started());
    for action in
        [started.clone().cost(Cost::new(1, 0, 0)), started.status(Status::Failed(Cause::Timeout))]
    {
        assert!(matches!(sign(action), Err(SignError::StartedWithOutcome)));
    }
}

#[test]
fn an_extension_may_nest_only_as_deep_as_a_verifier_reads() {
    let deepest = nested(MAX_DEPTH - 2);
    let receipt = sign(action().ext("com.example/a", &deepest).unwrap()).unwrap();
    assert_eq!(receipt.ext.other["com.example/a"], deepest.to_string());
    let too_deep = action().ext("com.example/a", &nested(MAX_DEPTH - 1));
    assert!(matches!(too_deep, Err(SignError::Json(_))));
}

#[test]
fn an_extension_may_not_take_a_reserved_name_or_lose_digits() {
    let reserved = action().ext("dev.vitni/phase", &json!("started"));
    assert!(matches!(reserved, Err(SignError::ReservedExtension(_))));
    let rounded = action().ext("com.example/id", &json!(9007199254740993_u64));
    assert!(matches!(rounded, Err(SignError::RoundedExtension(_))));
}

#[test]
fn a_receipt_put_together_elsewhere_is_signed_in_canonical_form() {
    let performer = Performer::new("srv", "k1", SigningKey::generate());
    let unsigned = performer.prepare_unchecked(&json!({"performer_id": "srv", "a": 1.0})).unwrap();
    let signed = performer.complete(unsigned).unwrap();
    assert_eq!(signed.id(), Hash::of(r#"{"a":1,"performer_id":"srv"}"#));

    let jwk = vitni::json::Document::serialize(&performer.public_key().to_jwk()).unwrap();
    let mut registry = Registry::default();
    registry.insert("srv", "k1", PublicKey::from_jwk(jwk.root()).unwrap());
    assert!(bare::verify(&signed, &registry, &Policy::default()).is_ok());
}
