//! Receipts and verdicts through serde, and what the bindings read.

use serde_json::{Value, json, to_value};
use vitni::{
    Cause, Cost, Expect, Hash, Keyring, Status, Verifier,
    audit::Zone,
    bindings::{self, Options, Spelling},
    json::Document,
    keys::Algorithm::EdDsa,
    unverified::Decoded,
};

use crate::support::{action, performer, stamp};

#[test]
fn a_receipt_serializes_to_the_members_that_were_signed() {
    let parent = performer(EdDsa).sign(action()).unwrap();
    let full =
        (action().requester("ada").token("t").finishes(&parent, [Hash::of("")]).previous(None))
            .status(Status::Failed(Cause::Timeout))
            .cost(Cost { rail_ref: Some("r".into()), ..Cost::new(1, 2, 3) })
            .ext("com.example/x", &json!([1, -2.5, 1e30, "é\n", null, {"b": true}]))
            .unwrap();
    for action in [action(), full] {
        let decoded = Decoded::new(&performer(EdDsa).sign(action).unwrap()).unwrap();
        let payload: Value = serde_json::from_str(decoded.payload().raw()).unwrap();
        assert_eq!(to_value(decoded.receipt().unwrap()).unwrap(), payload);
    }
}

#[test]
fn a_verdict_serializes_with_its_time_cost_and_requester() {
    let mut keyring = Keyring::new();
    keyring.trust(&performer(EdDsa)).unwrap();
    let verifier = Verifier::new(keyring);
    let signed = performer(EdDsa)
        .sign_at(action().requester("ada").cost(Cost::new(1, 2, 3)), stamp(0))
        .unwrap();
    let valid = to_value(verifier.verify(&signed, &Expect::any()).unwrap()).unwrap();
    let cost = json!({"tokens": "1", "usd_micros": "2", "wall_ms": "3", "rail_ref": null});
    assert_eq!(
        [&valid["ts"], &valid["cost"], &valid["requester_id"]],
        [&json!("2026-05-28T14:30:00Z"), &cost, &json!("ada")]
    );
    let rejected = to_value(verifier.verify(&signed, &Expect::mcp("other")).unwrap_err()).unwrap();
    assert_eq!(
        [&rejected["valid"], &rejected["reason"]],
        [&json!(false), &json!("context_mismatch")]
    );
}

#[test]
fn options_are_read_in_their_language_s_spelling_and_no_other() {
    let read = |text: &str, spelling| {
        let document = Document::parse(text.as_bytes()).unwrap();
        let options = Options::spelled(document.root(), bindings::ACTION_NAMES, spelling);
        let action = options.and_then(|options| bindings::action(options, b"in", b"out"));
        action
            .map(|action| performer(EdDsa).sign_at(action, stamp(0)).unwrap().id())
            .map_err(|it| it.to_string())
    };
    let camel = r#"{"method":"local:x","inputs":"bytes","outputs":"bytes","requesterId":"ada","cost":{"usdMicros":5}}"#;
    let snake = camel.replace("Id", "_id").replace("Micros", "_micros");
    assert_eq!(read(camel, Spelling::Camel).unwrap(), read(&snake, Spelling::Snake).unwrap());
    assert!(read(camel, Spelling::Snake).unwrap_err().contains("requester_id"));
}

#[test]
fn a_query_that_would_select_more_than_was_meant_is_refused() {
    for options in [
        r#"{"where":{"requester":[]}}"#,
        r#"{"where":{"customer":"a"}}"#,
        r#"{"where":"a"}"#,
        r#"{"from":"soon"}"#,
    ] {
        let document = Document::parse(options.as_bytes()).unwrap();
        let options = Options::new(document.root(), bindings::QUERY_NAMES).unwrap();
        assert!(bindings::query(options, Zone::default()).is_err(), "{options:?}");
    }
}
