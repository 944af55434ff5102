//! The settings and refusals that the MCP and A2A checkers share, tried through A2A.

use std::time::Duration;

use serde_json::{Value, json};
use vitni::{
    Action, Keyring, Reason, Verifier, a2a::Checker, json::Document, keys::Algorithm::EdDsa,
    mcp::Checking, members::RECEIPT_MEMBER,
};

use crate::support::{nested, performer, stamp};

const MESSAGE: &str = r#"{"parts":[]}"#;

fn checking() -> Checking {
    let mut keyring = Keyring::new();
    keyring.trust(&performer(EdDsa)).unwrap();
    Checking::new(Verifier::new(keyring), "srv")
}

/// A task whose one artifact holds `data`, and has a receipt for that.
fn task(data: Value) -> String {
    let mut artifact = json!({"artifactId": "a", "parts": [{"kind": "data", "data": data}]});
    let action = Action::a2a("write", MESSAGE, &artifact).unwrap();
    let signed = performer(EdDsa).sign_at(action, stamp(0)).unwrap();
    artifact["metadata"] = json!({RECEIPT_MEMBER: signed.as_str()});
    json!({"artifacts": [artifact]}).to_string()
}

/// Why the task is refused, if it is asked for so many seconds after its receipt's date.
fn reason(checking: Checking, task: &str, seconds: u64) -> Option<Reason> {
    let now = stamp(0).ts.checked_add(Duration::from_secs(seconds)).unwrap();
    let (mut checker, task) = (Checker::new(checking), Document::parse(task.as_bytes()).unwrap());
    let sent = checker.sent("write", MESSAGE, now).unwrap();
    checker.reply(sent, &task, now).err().map(|rejection| rejection.reason())
}

#[test]
fn a_checker_can_be_given_another_maximum_age() {
    let after =
        |seconds| reason(checking().max_age(Duration::from_secs(9)), &task(json!(1)), seconds);
    assert_eq!([9, 10].map(after), [None, Some(Reason::Stale)]);
}

#[test]
fn by_default_a_receipt_may_be_five_minutes_old_but_only_two_seconds_older_than_the_checker() {
    let new = |seconds| reason(checking(), &task(json!(1)), seconds);
    assert_eq!([2, 3].map(new), [None, Some(Reason::Stale)]);
    let running = |seconds| reason(checking().started_at(stamp(0).ts), &task(json!(1)), seconds);
    assert_eq!([300, 301].map(running), [None, Some(Reason::Stale)]);
}

#[test]
fn a_checker_can_demand_proof_of_a_log() {
    assert_eq!(reason(checking().require_log(), &task(json!(1)), 0), Some(Reason::ProofRequired));
}

#[test]
fn a_checker_takes_rounded_integers_only_if_it_is_told_to() {
    let rounded = task(json!(9007199254740993_u64)).replace("740993", "740992");
    assert_eq!(reason(checking(), &rounded, 0), Some(Reason::OutputsMismatch));
    assert_eq!(reason(checking().already_rounded(), &rounded, 0), None);
}

#[test]
fn a_reply_that_repeats_a_name_is_ambiguous_and_one_with_faulty_parts_is_malformed() {
    let repeated = task(json!(1)).replacen('{', r#"{"artifacts":[],"#, 1);
    assert_eq!(reason(checking(), &repeated, 0), Some(Reason::AmbiguousContent));
    let faulty = r#"{"artifact":{"artifactId":"a","parts":7},"lastChunk":true}"#;
    assert_eq!(reason(checking(), faulty, 0), Some(Reason::Malformed));
}

#[test]
fn a_reply_that_nests_too_deep_is_malformed() {
    let artifact = json!({"artifactId": "a", "parts": [{"kind": "data", "data": nested(130)}]});
    let (mut checker, now) = (Checker::new(checking()), stamp(0).ts);
    let sent = checker.sent("write", MESSAGE, now).unwrap();
    let verdict = checker.reply(sent, &json!({"artifact": artifact, "lastChunk": true}), now);
    assert_eq!(verdict.unwrap_err().reason(), Reason::Malformed);
}
