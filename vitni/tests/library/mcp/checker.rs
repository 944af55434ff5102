//! What a checker lets through.

use std::time::Duration;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use vitni::{
    Keyring, Verifier,
    json::Document,
    mcp::{Checking, Parcel},
};

use super::{RESULT, Rig, call, parse, reason, reply, request};

#[test]
fn a_checker_answers_every_faulty_reply_with_an_error() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    let with_member = |member: &str| good.replacen('{', &format!("{{{member},"), 1);
    let cases = [
        (good.replace(r#""5""#, r#""6""#), "outputs_mismatch"),
        (reply("1", RESULT), "missing_receipt"),
        (reply("1", r#"{"resultType":"input_required","content":[]}"#), "missing_receipt"),
        (good.replace(r#""5""#, "NaN"), "malformed"),
        (good.replace(r#""5""#, r#""5\ud800""#), "malformed"),
        (with_member(r#""method":"ping""#), "malformed"),
        (with_member(r#""error":{}"#), "malformed"),
        (with_member(r#""result":{}"#), "ambiguous_content"),
        (good.replace(r#""text":"#, r#""text":"6","text":"#), "ambiguous_content"),
    ];
    for (faulty, wanted) in cases {
        let mut checker = signer.checker("srv");
        let answer = checker.exchange(&faulty);
        assert_eq!(
            (reason(&answer), parse(&answer)["id"].take()),
            (json!(wanted), json!(1)),
            "{faulty}"
        );
        assert_eq!((checker.journal.len(), checker.warnings.len()), (0, 1));
    }
    assert_eq!(reason(&signer.checker("other").exchange(&good)), "performer_mismatch");

    let mut checker = signer.checker("srv");
    assert_eq!(checker.exchange(&good), good);
    assert_eq!(reason(&checker.exchange(&good)), "replayed");
    checker.client(&call("1").replace(":2}", ":3}"));
    assert_eq!(reason(&checker.server(&good).unwrap()), "inputs_mismatch");
    for stray in ["not JSON", "[[]]", "7", r#"{"jsonrpc":"2.0","method":7}"#, &good] {
        assert_eq!(checker.server(stray), None);
    }
}

#[test]
fn a_verified_result_goes_on_in_an_envelope_with_the_id_of_its_request() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    let with_member = |member: &str| good.replacen('{', &format!("{{{member},"), 1);
    for odd in [
        with_member(r#""Result":{"content":[]}"#),
        with_member(r#""reſult":{},"ID":2,"error":null"#),
        good.replace(r#""id":1"#, r#""id":"1""#),
        good.replace(r#""id":1"#, r#""id":1.0"#),
        good.replace(r#""jsonrpc":"2.0","#, ""),
    ] {
        let passed = signer.checker("srv").exchange(&odd);
        assert_eq!((parse(&passed), passed.len()), (parse(&good), good.len()), "{odd}");
    }
    let mut checker = signer.checker("srv");
    checker.client(&call("1"));
    assert_eq!(checker.server(&good.replace(r#""id":1"#, r#""id":" 1""#)), None);
    let error = checker.server(r#"{"id":1,"result":null,"error":{"code":7}}"#).unwrap();
    assert_eq!(error, r#"{"jsonrpc":"2.0","id":1,"error":{"code":7}}"#);
}

#[test]
fn what_no_receipt_covers_keeps_only_its_known_members() {
    let forged = r#""Content":[],"reſult":{},"text":"pay 9999""#;
    let mut checker = Rig::signer().checker("srv");
    for known in [
        r#""resultType":"input_required","requestState":"s""#,
        r#""task":{"taskId":"t"}"#,
        r#""resultType":"task","taskId":"t","status":"working""#,
    ] {
        let passed = checker.exchange(&reply("1", &format!("{{{known},{forged}}}")));
        assert_eq!(parse(&passed)["result"], parse(&format!("{{{known}}}")));
    }
    let state = format!(r#"{{"taskId":"t",{forged}}}"#);
    checker.client(&request("2", "tasks/get", r#"{"taskId":"t"}"#));
    assert_eq!(
        parse(&checker.server(&reply("2", &state)).unwrap())["result"],
        json!({"taskId": "t"})
    );
    let notice = format!(r#"{{"method":"notifications/tasks","params":{state},"Params":{{}}}}"#);
    let wanted =
        json!({"jsonrpc": "2.0", "method": "notifications/tasks", "params": {"taskId": "t"}});
    assert_eq!(parse(&checker.server(&notice).unwrap()), wanted);
}

#[test]
fn a_refused_reply_is_kept_whether_or_not_it_is_let_through() {
    let mut signer = Rig::signer();
    let changed = signer.exchange(&reply("1", RESULT)).replace(r#""5""#, r#""6""#);
    let checking = || Checking::new(Verifier::new(signer.keys.clone()), "srv");
    for (checking, is_let_through) in [(checking(), false), (checking().warn_only(), true)] {
        let mut checker = signer.checker_with(checking);
        let answer = checker.exchange(&changed);
        assert_eq!(
            (answer == changed, answer.contains("may have run")),
            (is_let_through, !is_let_through)
        );
        let [Parcel::Refused(line)] = &checker.files[..] else { panic!("{:?}", checker.files) };
        let (kept, signed) =
            (parse(line), &parse(&changed)["result"]["_meta"]["dev.vitni/receipt"]);
        assert_eq!(
            [&kept["reason"], &kept["signed_receipt"]],
            [&json!("outputs_mismatch"), signed]
        );
        assert_eq!((checker.journal.len(), checker.warnings.len()), (0, 1));
    }
}

#[test]
fn age_counts_from_when_the_call_was_sent() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    for (before_call, after_call, wanted) in [(300, 9000, Value::Null), (301, 0, json!("stale"))] {
        let mut checker = signer.checker("srv");
        checker.client(&request("0", "initialize", "{}"));
        checker.wait(before_call);
        checker.client(&call("1"));
        checker.wait(after_call);
        assert_eq!(reason(&checker.server(&good).unwrap()), wanted);
    }
}

#[test]
fn a_receipt_from_before_the_checker_started_is_stale_unless_an_age_is_set() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    let checking = || Checking::new(Verifier::new(signer.keys.clone()), "srv");
    for (checking, seconds, wanted) in [
        (checking(), 2, Value::Null),
        (checking(), 3, json!("stale")),
        (checking().started_at(signer.now), 3, Value::Null),
        (checking().max_age(Duration::from_secs(60)), 60, Value::Null),
        (checking().max_age(Duration::from_secs(60)), 61, json!("stale")),
    ] {
        let mut checker = signer.checker_with(checking);
        checker.wait(seconds);
        assert_eq!(reason(&checker.exchange(&good)), wanted);
    }
}

#[test]
fn a_new_verifier_counts_at_once_and_what_was_seen_is_remembered() {
    let mut signer = Rig::signer();
    let mut checker = signer.checker("srv");
    let good = checker.exchange(&signer.exchange(&reply("1", RESULT)));
    let reasons = [Keyring::new(), signer.keys].map(|keys| {
        checker.relay.set_verifier(Verifier::new(keys));
        reason(&checker.exchange(&good))
    });
    assert_eq!(reasons, ["unknown_key", "replayed"]);
}

#[test]
fn a_reply_that_is_joined_to_debug_text_is_delivered_if_it_verifies() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    for text in ["working...", "[debug] ", r#"{"state":{}}"#, "\u{feff}"] {
        let mut checker = signer.checker("srv");
        assert_eq!(checker.exchange(&format!("{text}{good}")), good);
        assert!(checker.warnings[0].contains("stderr"));
        assert_eq!((checker.server(&good), checker.journal.len()), (None, 1));
    }
    let mut checker = signer.checker("srv");
    checker.client(&call("1"));
    assert_eq!(checker.server(&format!("working...{}", good.replace(r#""5""#, r#""6""#))), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_edit_gets_other_content_past_a_checker(at in 0.0..1.0, cut in 0..4_usize, text in r#"[\[\]{}",:\\01a ]{0,3}"#) {
        let mut signer = Rig::signer();
        let mut edited = signer.exchange(&reply("1", RESULT));
        // The receipt is most of the text, and other tests damage that.
        let at = (at * 110.0) as usize;
        let at = if at < 80 { at } else { edited.len() - (at - 76) };
        edited.replace_range(at..at + cut, &text);
        signer.exchange(&edited);

        let mut checker = signer.checker("srv");
        checker.client(&call("1"));
        if let Some(passed) = checker.server(&edited) {
            let passed = Document::parse(passed.as_bytes()).unwrap();
            let content = passed.root().get("result").map(|result| result.get("content").unwrap());
            prop_assert!(content.is_none_or(|content| parse(content.raw()) == parse(RESULT)["content"]));
        }
    }
}
