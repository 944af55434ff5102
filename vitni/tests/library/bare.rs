//! The protocol's bare steps, through the library. The vectors cover each reason; these cover what
//! a vector cannot: every bit, every batch, and the particulars of a rejection.

use proptest::{collection, prelude::*, sample::select};
use vitni::{
    Hash, Parent, Reason, Rejection,
    bare::{self, ChainRejection, Policy, SignedPayload},
    contract::{self, Command, MAX_QUESTIONS},
    keys::Algorithm,
    signing::SignedReceipt,
};

use crate::support::{action, config, performer, registry, sign_text, stamp};

fn signed(algorithm: Algorithm, number: u32) -> SignedReceipt {
    performer(algorithm).sign_at(action(), stamp(number)).unwrap()
}

fn verify(signed: &str) -> Result<SignedPayload, Rejection> {
    bare::verify(signed, &registry(), &Policy::default())
}

fn sign_payload(payload: &str) -> String {
    sign_text(r#"{"alg":"EdDSA","kid":"EdDSA"}"#, payload)
}

/// Leaves the top bit alone, so that the text stays a `str`.
fn flip(text: &str, bit: usize) -> String {
    let mut bytes = text.as_bytes().to_vec();
    bytes[bit / 7 % text.len()] ^= 1 << (bit % 7);
    String::from_utf8(bytes).unwrap()
}

#[test]
fn changing_any_one_bit_of_a_receipt_fails() {
    let registry = registry();
    for &algorithm in Algorithm::ALL {
        let signed = signed(algorithm, 0);
        let changed: Vec<_> = (0..signed.len() * 7).map(|bit| flip(&signed, bit)).collect();
        let verdicts = bare::verify_all(&changed, &registry, &Policy::default());
        assert_eq!(verdicts.iter().filter(|verdict| verdict.is_err()).count(), changed.len());
        assert!(verify(&signed).is_ok());
    }
}

#[test]
fn a_receipt_cut_short_anywhere_fails() {
    let signed = signed(Algorithm::EdDsa, 0);
    for length in 0..signed.len() {
        assert!(verify(&signed[..length]).is_err(), "cut to {length} bytes");
    }
}

proptest! {
    #![proptest_config(config(8))]

    #[test]
    fn verifying_in_bulk_gives_the_verdicts_of_one_at_a_time(
        samples in collection::vec((select(Algorithm::ALL), any::<Option<usize>>()), 0..200),
    ) {
        let receipts: Vec<String> = (samples.into_iter().zip(0..))
            .map(|((algorithm, damage), number)| match damage {
                Some(bit) => flip(&signed(algorithm, number), bit),
                None => signed(algorithm, number).into(),
            })
            .collect();
        let (registry, policy) = (registry(), Policy::default());
        let id = |verdict: Result<SignedPayload, _>| verdict.map(|payload| payload.id());
        let alone = receipts.iter().map(|signed| id(bare::verify(signed, &registry, &policy)));
        let together = bare::verify_all(&receipts, &registry, &policy).into_iter().map(id);
        assert_eq!(together.collect::<Vec<_>>(), alone.collect::<Vec<_>>());
    }
}

#[test]
fn a_null_member_and_an_absent_one_give_different_ids() {
    let absent = verify(&signed(Algorithm::EdDsa, 0)).unwrap();
    let with_null = (absent.json().raw())
        .replace(r#""parent_receipt_hash""#, r#""parent_performer_id":null,"parent_receipt_hash""#);
    let null = verify(&sign_payload(&with_null)).unwrap().receipt().unwrap();
    assert_eq!(null.id, Hash::of(with_null));
    assert_ne!(null.id, absent.id());
}

#[test]
fn the_bare_steps_pass_a_payload_that_is_no_receipt() {
    let payload = verify(&sign_payload(r#"{"performer_id":"srv"}"#)).unwrap();
    assert_eq!(payload.receipt().unwrap_err().reason(), Reason::InvalidReceipt);
}

#[test]
fn a_good_signature_excuses_no_fault_in_the_header_or_the_payloads_form() {
    let payload = r#"{"performer_id":"srv"}"#;
    for (members, payload, expected) in [
        (r#""alg":"EdDSA","b64":true"#, payload, None),
        (r#""alg":"EdDSA","b64":false"#, payload, Some(Reason::Malformed)),
        (r#""alg":"EdDSA""#, "[]", Some(Reason::Malformed)),
        (r#""alg":"EdDSA","jku":null"#, payload, Some(Reason::HeaderKeyMaterial)),
        (r#""alg":"none""#, payload, Some(Reason::AlgNotAllowed)),
        (r#""alg":"EdDSA""#, r#"{"performer_id": "srv"}"#, Some(Reason::NonCanonicalPayload)),
    ] {
        let verdict = verify(&sign_text(&format!(r#"{{{members},"kid":"EdDSA"}}"#), payload));
        assert_eq!(verdict.err().map(|it| it.reason()), expected, "{members} {payload}");
    }
    let unencoded = verify(&sign_text(r#"{"alg":"EdDSA","b64":false}"#, payload));
    assert_eq!(unencoded.unwrap_err().member(), Some("b64"));
}

#[test]
fn a_mismatch_says_which_member_and_what_was_expected_and_found() {
    let policy = Policy { binding: None, method: Some("mcp:subtract".into()) };
    let rejection = bare::verify(&signed(Algorithm::EdDsa, 0), &registry(), &policy).unwrap_err();
    assert_eq!((rejection.reason(), rejection.member()), (Reason::ContextMismatch, Some("method")));
    assert_eq!((rejection.expected(), rejection.found()), (Some("mcp:subtract"), Some("mcp:add")));
}

#[test]
fn a_rejection_escapes_and_shortens_what_it_quotes() {
    let payload = format!(r#"{{"performer_id":"\u001b[2J\n{}"}}"#, "x".repeat(10_000));
    let message = verify(&sign_payload(&payload)).unwrap_err().to_string();
    assert!(message.starts_with("unknown_key") && message.len() < 300, "{message}");
    assert!(!message.contains(char::is_control), "{message:?}");
}

/// A path, leaf first, that is longer than one batch and uses both algorithms.
fn chain() -> Vec<SignedReceipt> {
    let mut chain = vec![signed(Algorithm::EdDsa, 0)];
    for (number, &algorithm) in (1..100).zip(Algorithm::ALL.iter().cycle()) {
        let action = action().parent(&chain[0]);
        chain.insert(0, performer(algorithm).sign_at(action, stamp(number)).unwrap());
    }
    chain
}

fn verify_chain(chain: &[impl AsRef<str> + Sync]) -> Result<Vec<Hash>, ChainRejection> {
    bare::verify_chain(chain, &registry(), &Policy::default())
}

#[test]
fn a_chain_verifies_to_its_ids_leaf_first() {
    let chain = chain();
    assert_eq!(verify_chain(&chain), Ok(chain.iter().map(SignedReceipt::id).collect()));
}

#[test]
fn a_broken_chain_names_the_hop() {
    let chain = chain();
    assert_eq!(verify_chain(&chain[..80]), Err(ChainRejection::RootHasParent { hop: 79 }));

    let gap = [&chain[..71], &chain[72..]].concat();
    let (expected, found) = (chain[71].id().to_string(), chain[72].id());
    assert_eq!(verify_chain(&gap), Err(ChainRejection::LinkMismatch { hop: 70, expected, found }));

    let mut damaged: Vec<_> = chain.iter().map(SignedReceipt::as_str).collect();
    damaged[70] = "";
    assert!(matches!(verify_chain(&damaged), Err(ChainRejection::ReceiptInvalid { hop: 70, .. })));
}

#[test]
fn a_parent_by_another_performer_than_claimed_is_named() {
    let root = signed(Algorithm::EdDsa, 0);
    let parent = Parent { receipt_id: root.id(), performer_id: Some("other".into()) };
    let leaf = performer(Algorithm::EdDsa).sign_at(action().parent(parent), stamp(1)).unwrap();
    let (expected, found) = ("other".into(), "srv".into());
    let rejection = ChainRejection::ParentIdentityMismatch { hop: 0, expected, found };
    assert_eq!(verify_chain(&[leaf, root]), Err(rejection));
}

#[test]
fn a_batch_of_the_most_questions_is_answered_and_names_its_first_faulty_one() {
    let batch = |count: usize| {
        let questions = format!(r#"{{"questions":[{{}}{}]}}"#, ",0".repeat(count - 1));
        contract::run(Command::VerifyBatch, questions.as_bytes(), || None)
    };
    assert!(batch(MAX_QUESTIONS).cause.unwrap().starts_with("question 1: "));
    assert_eq!(batch(MAX_QUESTIONS + 1).line, r#"{"error":"batch_too_large"}"#);
}
