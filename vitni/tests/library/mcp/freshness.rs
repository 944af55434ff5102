//! Challenges, which tie a receipt to one call; and what a person answered.

use serde_json::{Value, json};
use vitni::{
    Action, Hash, Stamp, Verifier,
    mcp::{Checking, Parcel},
};

use super::{Pair, RESULT, Rig, call, parse, reason, reply, request};

const CHALLENGE: &str = "dev.vitni/challenge";

fn call_with(params: Value) -> String {
    request("1", "tools/call", &params.to_string())
}

#[test]
fn each_call_gets_its_own_challenge_which_the_signer_repeats() {
    let mut pair = Pair::new();
    let sent = [(); 2].map(|()| {
        let mut asked = parse(&pair.client(&call_with(json!({"name": "t", "_meta": {"own": 1}}))));
        pair.server(&reply("1", RESULT));
        assert_eq!(asked["params"]["_meta"]["own"], 1);
        asked["params"]["_meta"][CHALLENGE].take()
    });
    assert_ne!(sent[0], sent[1]);
    assert!(pair.checker.journal.iter().map(|it| json!(it.ext.challenge)).eq(sent));
}

#[test]
fn a_challenge_that_the_client_chose_stays_and_is_signed_if_it_is_short_base64url() {
    for (challenge, is_signed) in
        [("a-_9".repeat(16), true), ("a".repeat(65), false), ("a b".into(), false)]
    {
        let (mut pair, asked) =
            (Pair::new(), call_with(json!({"name": "t", "_meta": {CHALLENGE: challenge}})));
        assert_eq!(pair.client(&asked), asked);
        pair.server(&reply("1", RESULT));
        assert_eq!(pair.checker.journal[0].ext.challenge, is_signed.then_some(challenge));
    }
}

#[test]
fn a_reply_for_one_checker_is_replayed_to_another() {
    let mut pair = Pair::new();
    pair.client(&call("1"));
    let good = pair.server(&reply("1", RESULT));
    assert_eq!(reason(&pair.signer.checker("srv").exchange(&good)), "replayed");
}

#[test]
fn a_reply_is_replayed_to_no_later_call_whatever_its_challenge() {
    let with = |challenge| call_with(json!({"name": "t", "_meta": {CHALLENGE: challenge}}));
    let (added, chosen, unsignable) = (with(json!(null)), with(json!("mine")), with(json!("a b")));
    for (first, later) in [(&added, &added), (&added, &unsignable), (&chosen, &chosen)] {
        let mut pair = Pair::new();
        pair.client(first);
        let good = pair.server(&reply("1", RESULT));
        pair.checker.client(later);
        assert_eq!(reason(&pair.checker.server(&good).unwrap()), "replayed");
    }
}

#[test]
fn a_matching_challenge_excuses_a_slow_clock_but_not_an_old_receipt() {
    for (seconds, wanted) in [(3, Value::Null), (300, Value::Null), (301, json!("stale"))] {
        let mut pair = Pair::new();
        pair.checker.wait(seconds);
        pair.client(&call("1"));
        assert_eq!(reason(&pair.server(&reply("1", RESULT))), wanted);
    }
}

fn answering(to: &str) -> String {
    call_with(json!({"name": "send", "inputResponses": {"q": {"to": to}}}))
}

#[test]
fn answers_are_hashed_and_kept() {
    let mut pair = Pair::new();
    pair.checker.relay.keeping(true);
    pair.client(&answering("alice"));
    pair.server(&reply("1", RESULT));
    let text = r#"{"q":{"to":"alice"}}"#;
    assert_eq!(pair.checker.journal[0].ext.answers, Some(Hash::of(text)));
    let is_kept =
        |file: &Parcel| matches!(file, Parcel::Content(it) if it.bytes == text.as_bytes());
    assert!(pair.checker.files.iter().any(is_kept));
}

#[test]
fn answers_that_are_changed_removed_or_added_on_the_way_are_noticed() {
    let unanswered = call_with(json!({"name": "send"}));
    for (asked, from, to) in [
        (answering("alice"), "alice", "mallory"),
        (answering("alice"), "inputResponses", "ignored"),
        (unanswered, r#""name""#, r#""inputResponses":{},"name""#),
    ] {
        let mut pair = Pair::new();
        pair.signer.client(&pair.checker.client(&asked).unwrap().replace(from, to));
        assert_eq!(reason(&pair.server(&reply("1", RESULT))), "inputs_mismatch");
    }
}

#[test]
fn a_receipt_with_no_challenge_need_not_cover_answers() {
    let signer = Rig::signer();
    let stamp = Stamp { ts: signer.now, nonce: [1; 32] };
    let signed = signer.performer.sign_at(Action::mcp("send", "{}", "{}").unwrap(), stamp).unwrap();
    let mut checker = signer.checker("srv");
    checker.client(&answering("alice"));
    checker
        .server(&reply("1", &json!({"_meta": {"dev.vitni/receipt": signed.as_str()}}).to_string()));
    assert_eq!(checker.journal.len(), 1);
}

#[test]
fn every_answer_to_a_task_is_covered_and_a_repeated_one_counts_once() {
    let answers_after = |names: &[&str]| {
        let mut pair = Pair::new();
        pair.client(&call("1"));
        pair.server(&reply("1", r#"{"resultType":"task","taskId":"t"}"#));
        for name in names {
            let params = json!({"taskId": "t", "inputResponses": {"q": name}});
            pair.client(&request("2", "tasks/update", &params.to_string()));
            pair.server(&reply("2", "{}"));
        }
        pair.client(&request("3", "tasks/get", r#"{"taskId":"t"}"#));
        pair.server(&reply("3", &format!(r#"{{"taskId":"t","result":{RESULT}}}"#)));
        pair.checker.journal[0].ext.answers.unwrap()
    };
    let first = Hash::of(r#"{"q":"a"}"#);
    assert_eq!([answers_after(&["a"]), answers_after(&["a", "a"])], [first; 2]);
    let both = format!(r#"{{"earlier":"{first}","inputResponses":{{"q":"b"}}}}"#);
    assert_eq!(answers_after(&["a", "b"]), Hash::of(both));
}

#[test]
fn challenges_follow_from_a_seed_that_is_given() {
    let signer = Rig::signer();
    let asked = [1, 1, 2].map(|seed| {
        let checking = Checking::new(Verifier::new(signer.keys.clone()), "srv");
        signer.checker_with(checking.challenge_seed([seed; 32])).client(&call("1"))
    });
    assert!(asked[0] == asked[1] && asked[1] != asked[2]);
}
