//! Full verification: each reason beyond the protocol's steps, and what a valid verdict says.

use std::time::Duration;

use base64ct::{Base64UrlUnpadded, Encoding};
use serde_json::{Value, json};
use vitni::{
    Action,
    Algorithm::{self, EdDsa},
    Cause, Caveat, Check, ContentStore, Expect, Hash, Keyring, LogPolicy, MAX_RECEIPT_BYTES,
    RECEIPT_MEMBER, Reason, Signer, Status, Timestamp, Verifier,
    bare::{self, ChainRejection},
    content::Form,
    json::Document,
    unverified::Decoded,
};

use crate::support::{self, action, key, performer, stamp};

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

fn encode(bytes: impl AsRef<[u8]>) -> String {
    Base64UrlUnpadded::encode_string(bytes.as_ref())
}

/// A good signature over a header and a payload that `Performer` would never write.
fn sign_edited(edit: impl FnOnce(&mut Value, &mut Value)) -> String {
    let mut header = json!({"alg": "EdDSA", "kid": "EdDSA"});
    let mut payload =
        serde_json::from_str(Decoded::new(&sign(action())).unwrap().payload().raw()).unwrap();
    edit(&mut header, &mut payload);
    let message =
        [header, payload].map(|part| encode(vitni::json::canonical(&part).unwrap())).join(".");
    format!("{message}.{}", encode(key(EdDsa).sign(message.as_bytes()).unwrap().to_bytes()))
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
        (Expect::any().logged(), Reason::ProofRequired),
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
fn a_member_that_breaks_the_table_is_named() {
    for (pointer, value, member) in [
        ("/binding", json!("http"), "binding"),
        ("/method", json!("a2a:add"), "method"),
        ("/method", json!("add"), "method"),
        ("/requester_id", json!(1), "requester_id"),
        ("/action_ref", json!("Bearer abc"), "action_ref"),
        ("/inputs_hash", json!(null), "inputs_hash"),
        ("/outputs_hash", json!("uEiA"), "outputs_hash"),
        ("/cost", json!([]), "cost"),
        ("/cost/tokens", json!(1), "cost.tokens"),
        ("/cost/usd_micros", json!("-1"), "cost.usd_micros"),
        ("/cost/usd_micros", json!("+1"), "cost.usd_micros"),
        ("/cost/wall_ms", json!(""), "cost.wall_ms"),
        ("/cost/rail_ref", json!(true), "cost.rail_ref"),
        ("/status", json!("ok"), "status"),
        ("/status", json!("FAILED"), "reason"),
        ("/reason", json!("TIMEOUT"), "reason"),
        ("/reason", json!("BORED"), "reason"),
        ("/parent_receipt_hash", json!(""), "parent_receipt_hash"),
        ("/log_policy", json!("never"), "log_policy"),
        ("/ts", json!("2026-05-28T14:30:00"), "ts"),
        ("/ts", json!("2026-02-30T14:30:00Z"), "ts"),
        ("/nonce", json!("uAAAA"), "nonce"),
    ] {
        let signed = sign_edited(|_, payload| *payload.pointer_mut(pointer).unwrap() = value);
        let rejection = verifier().verify(&signed, &Expect::any()).unwrap_err();
        assert_eq!(
            (rejection.reason(), rejection.member()),
            (Reason::InvalidReceipt, Some(member))
        );
        assert!(rejection.detail().contains(member), "{rejection}");
    }
    for (name, value) in [
        ("parent_performer_id", json!(5)),
        ("ext", json!([])),
        ("ext", json!({"dev.vitni/exact": {"inputs": 1}})),
        ("ext", json!({"dev.vitni/children": ["x"]})),
        ("ext", json!({"dev.vitni/phase": "paused"})),
    ] {
        assert_eq!(
            reason(&sign_edited(|_, payload| payload[name] = value), Expect::any()),
            Some(Reason::InvalidReceipt)
        );
    }
}

#[test]
fn every_member_but_the_version_is_required() {
    let payload: Value =
        serde_json::from_str(Decoded::new(&sign(action())).unwrap().payload().raw()).unwrap();
    for name in payload.as_object().unwrap().keys() {
        let signed = sign_edited(|_, payload| _ = payload.as_object_mut().unwrap().remove(name));
        assert_eq!(reason(&signed, Expect::any()).is_none(), name == "v", "{name}");
    }
}

#[test]
fn what_other_signers_write_is_accepted() {
    for (name, value) in [
        ("v", json!("veritrail/0.1")),
        ("nonce", json!(format!("u{}", encode([9; 16])))),
        ("ts", json!("2026-05-28t16:30:00.123456789012+02:00")),
        ("ts", json!("2016-12-31T23:59:60Z")),
        ("parent_performer_id", json!(null)),
        ("ext", json!({"com.example/anything": [1]})),
    ] {
        assert_eq!(
            reason(&sign_edited(|_, payload| payload[name] = value), Expect::any()),
            None,
            "{name}"
        );
    }
    let verified = verifier()
        .verify(&sign_edited(|_, payload| payload["mood"] = json!(1)), &Expect::any())
        .unwrap();
    assert!(verified.caveats().any(|caveat| caveat == Caveat::UnknownMember("mood")));
}

#[test]
fn long_integers_are_compared_digit_for_digit() {
    let [odd, even] = [r#"{"id":9007199254740993}"#, r#"{"id":9007199254740992}"#];
    let [for_odd, for_even] =
        [odd, even].map(|content| sign(Action::mcp("get", content, content).unwrap()));
    assert_eq!(reason(&for_odd, Expect::any().inputs(odd).outputs(odd)), None);
    assert_eq!(reason(&for_odd, Expect::any().inputs(even)), Some(Reason::InputsMismatch));
    assert_eq!(reason(&for_odd, Expect::any().outputs(even)), Some(Reason::OutputsMismatch));
    assert_eq!(reason(&for_even, Expect::any().outputs(odd)), Some(Reason::AmbiguousContent));

    let rounded =
        verifier().verify(&for_odd, &Expect::any().outputs(even).already_rounded()).unwrap();
    assert!(rounded.caveats().any(|caveat| caveat == Caveat::ExactIntegersNotCompared));
}

#[test]
fn an_output_matches_in_any_form_that_its_binding_allows() {
    let matched = |method: &str, hashed: &str, output: &str| {
        let signed =
            sign(Action::from_hashes(method.parse().unwrap(), Hash::of(""), Hash::of(hashed)));
        verifier().verify(&signed, &Expect::any().outputs(output)).ok()?.outputs_compared()
    };
    let file = "{ \"b\": 1, \"a\": 2 }\n";
    assert_eq!(matched("local:x", r#"{"a":2,"b":1}"#, file), Some(Form::LocalJson));
    assert_eq!(matched("local:x", file, file), Some(Form::Bytes));
    assert_eq!(matched("mcp:x", file, file), None);
    let typed = r#"{"resultType":"complete"}"#;
    assert_eq!(matched("mcp:x", "{}", typed), Some(Form::McpResult));
    assert_eq!(matched("mcp:x", typed, typed), Some(Form::McpResultWithType));
}

#[test]
fn a_started_receipt_satisfies_no_expected_output_or_status() {
    let signed = sign(Action::started("local:x".parse().unwrap(), Hash::of("in")));
    assert!(
        verifier()
            .verify(&signed, &Expect::any().inputs("in"))
            .unwrap()
            .caveats()
            .any(|caveat| caveat == Caveat::Started)
    );
    assert_eq!(reason(&signed, Expect::any().outputs("")), Some(Reason::OutputsMismatch));
    assert_eq!(reason(&signed, Expect::any().status("OK")), Some(Reason::StatusMismatch));
}

#[test]
fn a_valid_receipt_may_record_a_failure_and_a_judgement_is_marked() {
    let status = Status::Rejected(Cause::MandateExceeded);
    let verified = verifier().verify(&sign(action().status(status)), &Expect::any()).unwrap();
    assert_eq!(verified.status, status);
    assert!(verified.caveats().any(|caveat| caveat == Caveat::OwnJudgement));
}

#[test]
fn an_attached_receipt_is_compared_with_what_it_came_in() {
    let signed = sign(action());
    let judge = |text: String| {
        let document = Document::parse(text.as_bytes()).unwrap();
        verifier()
            .verify_attached(&document, &Expect::any())
            .err()
            .map(|rejection| rejection.reason())
    };
    let meta = json!({RECEIPT_MEMBER: signed, "other": 1});
    assert_eq!(judge(json!({"content": [], "_meta": meta}).to_string()), None);
    assert_eq!(
        judge(json!({"content": [1], "_meta": meta}).to_string()),
        Some(Reason::OutputsMismatch)
    );
    assert_eq!(judge(json!({"content": []}).to_string()), Some(Reason::MissingReceipt));
    assert_eq!(
        judge(json!({"content": [], "metadata": meta}).to_string()),
        Some(Reason::ContextMismatch)
    );
    assert_eq!(
        judge(format!(r#"{{"content":[],"_meta":{{}},"_meta":{meta}}}"#)),
        Some(Reason::AmbiguousContent)
    );
}

#[test]
fn kept_content_is_compared_when_it_is_there() {
    struct Kept(Result<Option<&'static str>, String>);
    impl ContentStore for Kept {
        fn get(&self, hash: &Hash) -> Result<Option<Vec<u8>>, String> {
            Ok(self.0.clone()?.filter(|_| *hash == Hash::of(RESULT)).map(Vec::from))
        }
    }
    let judge = |kept| {
        let verdict = verifier().verify(&sign(action()), &Expect::any().content_in(&Kept(kept)));
        verdict
            .map(|verified| verified.outputs_compared().is_some())
            .map_err(|rejection| rejection.reason())
    };
    assert_eq!(judge(Ok(Some(RESULT))), Ok(true));
    assert_eq!(judge(Ok(None)), Ok(false));
    assert_eq!(judge(Ok(Some("{}"))), Err(Reason::OutputsMismatch));
    assert_eq!(judge(Err("unreadable".into())), Err(Reason::InputsMismatch));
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
