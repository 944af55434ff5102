//! Full verification: each reason beyond the protocol's steps, and what a valid verdict says.

mod content;
mod members;

use std::time::Duration;

use serde_json::{Value, json};
use vitni::{
    Action, Cause, Expect, Hash, Keyring, Parent, Reason, Status, Timestamp, Verifier,
    bare::{self, ChainRejection},
    content::{ContentStore, Form},
    json::Document,
    keys::{
        Algorithm::{self, EdDsa},
        Validity,
    },
    members::{LogPolicy, MAX_RECEIPT_BYTES, RECEIPT_MEMBER},
    unverified::Decoded,
    verdict::{Caveat, Check},
};

use crate::support::{self, action, encode, key, performer, sign_text, stamp};

const ARGUMENTS: &str = r#"{"a":1,"b":2}"#;
const RESULT: &str = r#"{"content":[]}"#;

fn verifier() -> Verifier {
    let mut keyring = Keyring::new();
    Algorithm::ALL.iter().for_each(|&algorithm| _ = keyring.trust(&performer(algorithm)).unwrap());
    Verifier::new(keyring)
}

fn sign(action: Action) -> String {
    performer(EdDsa).sign_at(action, stamp(0)).unwrap().into()
}

/// A good signature over a header and a payload that `Performer` would never write.
fn sign_edited(edit: impl FnOnce(&mut Value, &mut Value)) -> String {
    let mut header = json!({"alg": "EdDSA", "kid": "EdDSA"});
    let mut payload =
        serde_json::from_str(Decoded::new(&sign(action())).unwrap().payload().raw()).unwrap();
    edit(&mut header, &mut payload);
    let [header, payload] = [header, payload].map(|part| vitni::json::canonical(&part).unwrap());
    sign_text(&header, &payload)
}

fn reason(signed: &str, expect: Expect) -> Option<Reason> {
    verifier().verify(signed, &expect).err().map(|rejection| rejection.reason())
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

#[test]
fn a_verdict_lists_what_was_checked_and_what_was_not() {
    let signed = sign(action().token("secret"));
    let bare = verifier().verify(&signed, &Expect::any()).unwrap();
    assert!(bare.checks_performed().eq([Check::Signature, Check::Schema]));
    assert!(bare.caveats().eq([
        Caveat::PerformerNotCompared,
        Caveat::InputsNotCompared,
        Caveat::OutputsNotCompared
    ]));
    assert!(bare.self_reported_fields().eq(["action_ref", "cost", "status", "ts"]));

    let expect = Expect::mcp("add")
        .performer("srv")
        .inputs(ARGUMENTS)
        .outputs(RESULT)
        .token("secret")
        .status("OK");
    let full = verifier().verify(&signed, &expect.max_age_at(Duration::ZERO, stamp(0).ts)).unwrap();
    assert!(full.checks_performed().eq(Check::ALL.iter().copied().filter(|check| {
        [
            "signature",
            "schema",
            "method",
            "performer",
            "inputs",
            "outputs",
            "token",
            "status",
            "age",
        ]
        .contains(&check.as_str())
    })));
    assert!(full.caveats().eq([Caveat::MetaNotCovered]));
}

#[test]
fn a_caveat_has_a_code_for_programs_and_words_for_people() {
    let caveat = Caveat::UnknownMember("mood");
    assert_eq!(caveat.code(), "unknown_member");
    assert_eq!(caveat.to_string(), r#"the protocol does not define the member "mood""#);
}

#[test]
fn each_unmet_expectation_has_its_own_reason() {
    let signed = sign(action().token("secret"));
    for (expect, expected) in [
        (Expect::mcp("sub"), Reason::ContextMismatch),
        (Expect::local("add"), Reason::ContextMismatch),
        (Expect::any().performer("other"), Reason::PerformerMismatch),
        (Expect::any().inputs(r#"{"a":1,"b":3}"#), Reason::InputsMismatch),
        (Expect::any().inputs("not JSON"), Reason::InputsMismatch),
        (Expect::any().inputs_hash(Hash::of("")), Reason::InputsMismatch),
        (Expect::any().outputs(r#"{"content":[1]}"#), Reason::OutputsMismatch),
        (Expect::any().outputs(r#"{"content":[1],"content":[]}"#), Reason::AmbiguousContent),
        (Expect::any().token("other"), Reason::TokenMismatch),
        (Expect::any().status("FAILED"), Reason::StatusMismatch),
        (Expect::any().require_log(), Reason::ProofRequired),
    ] {
        assert_eq!(reason(&signed, expect), Some(expected));
    }
    assert_eq!(reason(&sign(action()), Expect::any().token("secret")), Some(Reason::TokenMismatch));
    assert_eq!(
        reason(&sign(action().log_policy(LogPolicy::LoggedRequired)), Expect::any()),
        Some(Reason::ProofRequired)
    );
}

#[test]
fn a_rejection_names_the_member_and_both_values() {
    let signed = sign(action());
    let rejection = verifier().verify(&signed, &Expect::any().performer("other")).unwrap_err();
    assert_eq!(
        (rejection.member(), rejection.expected(), rejection.found()),
        (Some("performer_id"), Some("other"), Some("srv"))
    );
    assert_eq!(rejection.receipt_id(), Some(Decoded::new(&signed).unwrap().id()));
}

#[test]
fn a_receipt_whose_signature_is_cut_off_is_still_known_by_its_id() {
    let signed = sign(action());
    let rejection = verifier().verify(signed.rsplit_once('.').unwrap().0, &Expect::any());
    assert_eq!(rejection.unwrap_err().receipt_id(), Some(Decoded::new(&signed).unwrap().id()));
}

#[test]
fn a_token_matches_with_or_without_its_scheme_and_line_end() {
    let signed = sign(action().token("secret"));
    for token in ["Bearer secret", "bearer secret\r\n", "secret\n", "\u{feff}secret"] {
        assert_eq!(reason(&signed, Expect::any().token(token)), None, "{token:?}");
    }
    assert_eq!(reason(&signed, Expect::any().token("secret ")), Some(Reason::TokenMismatch));
}

#[test]
fn a_receipt_is_stale_when_too_old_or_over_five_minutes_ahead() {
    let at =
        |now| reason(&sign(action()), Expect::any().max_age_at(Duration::from_secs(60), time(now)));
    assert_eq!(at("2026-05-28T14:31:00Z"), None);
    assert_eq!(at("2026-05-28T14:31:00.001Z"), Some(Reason::Stale));
    assert_eq!(at("2026-05-28T14:25:00Z"), None);
    assert_eq!(at("2026-05-28T14:24:59.999Z"), Some(Reason::Stale));
}

#[test]
fn what_the_bare_steps_accept_can_still_be_rejected() {
    let crit = sign_edited(|header, _| header["crit"] = json!(["exp"]));
    let hollow = sign_edited(|_, payload| *payload = json!({"performer_id": "srv"}));
    let huge =
        sign_edited(|_, payload| payload["ext"] = json!({"a": "x".repeat(MAX_RECEIPT_BYTES)}));
    for (signed, expected) in [
        (crit, Reason::UnsupportedHeader),
        (hollow, Reason::InvalidReceipt),
        (huge, Reason::TooLarge),
    ] {
        assert!(bare::verify(&signed, &support::registry(), &bare::Policy::default()).is_ok());
        assert_eq!(reason(&signed, Expect::any()), Some(expected));
    }
}

#[test]
fn a_receipt_that_still_has_its_file_s_line_end_is_not_called_damaged() {
    let rejection = verifier().verify(&(sign(action()) + "\r\n"), &Expect::any()).unwrap_err();
    assert_eq!(rejection.reason(), Reason::Malformed);
    assert!(format!("{rejection:?}").ends_with("trim that off)"), "{rejection:?}");
}

#[test]
fn a_key_of_small_order_is_weak() {
    let mut identity = [0; 64];
    identity[0] = 1;
    let jwk = json!({"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "x": encode(&identity[..32])});
    let keyring = Keyring::parse(json!({"srv": {"EdDSA": jwk}}).to_string().as_bytes()).unwrap();
    let forged = format!("{}.{}", sign(action()).rsplit_once('.').unwrap().0, encode(identity));
    assert_eq!(
        Verifier::new(keyring).verify(&forged, &Expect::any()).unwrap_err().reason(),
        Reason::WeakKey
    );
}

#[test]
fn a_valid_receipt_may_record_a_failure_and_a_judgement_is_marked() {
    let status = Status::Rejected(Cause::MandateExceeded);
    let verified = verifier().verify(&sign(action().status(status)), &Expect::any()).unwrap();
    assert_eq!(verified.status, status);
    assert!(verified.caveats().any(|caveat| caveat == Caveat::OwnJudgement));
}

#[test]
fn bulk_verdicts_stay_in_order_around_rejections() {
    let kinds = [
        sign(action()),
        "x".repeat(MAX_RECEIPT_BYTES + 1),
        "a.b".into(),
        sign(action()).replace('A', "B"),
    ];
    let receipts: Vec<_> = (0..300).map(|index| kinds[index * index % 7 % 4].as_str()).collect();
    let verifier = verifier();
    for (signed, verdict) in receipts.iter().zip(verifier.verify_all(&receipts, &Expect::any())) {
        assert_eq!(verdict.err(), verifier.verify(signed, &Expect::any()).err());
    }
}

#[test]
fn a_chain_is_fully_verified_at_every_hop() {
    let srv = performer(EdDsa);
    let chain = |root: Action| {
        let root = srv.sign(root).unwrap();
        [srv.sign(Action::local("leaf", "", "").unwrap().parent(&root)).unwrap(), root]
    };
    let [leaf, root] = chain(action());
    assert_eq!(verifier().verify_chain(&[&leaf, &root], &Expect::local("leaf")).unwrap().len(), 2);
    assert_eq!(
        verifier().verify_chain(&[&leaf], &Expect::any()).unwrap_err(),
        ChainRejection::RootHasParent { hop: 0 }
    );
    let other_root = &chain(action())[1];
    assert_eq!(
        verifier().verify_chain(&[&leaf, other_root], &Expect::any()).unwrap_err().reason(),
        "link_mismatch"
    );
    let unproved = verifier()
        .verify_chain(&chain(action().log_policy(LogPolicy::LoggedRequired)), &Expect::any());
    assert!(matches!(unproved, Err(ChainRejection::ReceiptInvalid { hop: 1, .. })));
}

#[test]
fn either_end_of_a_keys_window_is_listed_as_checked_by_the_performers_own_clock() {
    let (moment, open) = (Some(stamp(0).ts), Validity::default());
    for (validity, has_window) in [
        (open, false),
        (Validity { not_before: moment, ..open }, true),
        (Validity { not_after: moment, ..open }, true),
    ] {
        let mut keyring = Keyring::new();
        keyring.add("srv", "EdDSA", key(EdDsa).public_key(), validity).unwrap();
        let verified = Verifier::new(keyring).verify(&sign(action()), &Expect::any()).unwrap();
        assert_eq!(verified.checks_performed().any(|it| it == Check::KeyWindow), has_window);
        assert_eq!(verified.caveats().any(|it| it == Caveat::WindowByOwnClock), has_window);
    }
}

#[test]
fn a_header_with_two_key_ids_is_held_to_the_window_of_the_key_that_verifies_it() {
    let mut keyring = Keyring::new();
    keyring.trust(&performer(EdDsa)).unwrap();
    keyring.trust(&performer(Algorithm::Es256)).unwrap();
    let payload = Decoded::new(&sign(action())).unwrap();
    let header = r#"{"alg":"EdDSA","kid":"ES256","kid":"EdDSA"}"#;
    let signed = sign_text(header, payload.payload().raw());
    assert_eq!(verifier().verify(&signed, &Expect::any()).unwrap().kid(), "EdDSA");

    keyring.retire("srv", "EdDSA", time("2026-01-01T00:00:00Z")).unwrap();
    let rejection = Verifier::new(keyring).verify(&signed, &Expect::any()).unwrap_err();
    assert_eq!(rejection.reason(), Reason::KeyOutOfWindow);
}

#[test]
fn a_maximum_age_goes_by_the_systems_clock() {
    let recent = || Expect::any().max_age(Duration::from_secs(86_400));
    let old = sign_edited(|_, payload| payload["ts"] = json!("2001-01-01T00:00:00Z"));
    assert_eq!(reason(&performer(EdDsa).sign(action()).unwrap(), recent()), None);
    assert_eq!(reason(&old, recent()), Some(Reason::Stale));
}

#[test]
fn what_is_expected_applies_to_the_leaf_of_a_chain_and_not_to_its_ancestors() {
    let root = performer(EdDsa).sign(action()).unwrap();
    let leaf = performer(EdDsa).sign(Action::local("leaf", "", "").unwrap().parent(&root)).unwrap();
    let verdict = verifier().verify_chain(&[leaf, root], &Expect::mcp("add"));
    assert!(matches!(verdict, Err(ChainRejection::ReceiptInvalid { hop: 0, .. })));
}

#[test]
fn a_fully_verified_chain_has_the_parents_that_its_children_name() {
    let root = performer(EdDsa).sign(action()).unwrap();
    let parent = Parent { receipt_id: root.id(), performer_id: Some("other".into()) };
    let chain = [sign(action().parent(parent)), root.into()];
    let rejection = verifier().verify_chain(&chain, &Expect::any()).unwrap_err();
    assert_eq!(rejection.reason(), "parent_identity_mismatch");
}
