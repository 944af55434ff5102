//! Costs, requesters and delegation, for a server that has no vitni library.

use serde_json::{Value, json};
use vitni::{Action, Cause, Hash, Parent, Receipt, Status, mcp::REPORT_MEMBER};

use super::{Pair, RESULT, Rig, UNDELIVERED, call, cancel, parse, reply, request};

fn reporting(report: Value) -> String {
    reply("1", &json!({"content": [], "_meta": {REPORT_MEMBER: report, "own": 1}}).to_string())
}

fn usd_micros(receipts: &[Receipt]) -> Vec<u64> {
    receipts.iter().map(|receipt| receipt.cost.usd_micros.to_u64().unwrap()).collect()
}

#[test]
fn a_report_is_signed_and_taken_out() {
    let mut pair = Pair::new();
    let child = pair.signer.performer.sign(Action::local("child", "", "").unwrap()).unwrap();
    pair.client(&call("1"));
    let answer = pair.server(&reporting(json!({
        "tokens": 1e3, "usd_micros": "9007199254740993", "rail_ref": "ch_1", "requester_id": "acme",
        "status": "PARTIAL", "reason": "TIMEOUT", "children": [child.as_str(), Hash::of("x").to_string()],
    })));
    assert!(!answer.contains("report") && answer.contains(r#""own":1"#));
    let receipt = pair.checker.journal.remove(0);
    assert_eq!(
        [receipt.cost.tokens.to_u64(), receipt.cost.usd_micros.to_u64()],
        [Some(1000), Some(9007199254740993)]
    );
    assert_eq!([receipt.cost.rail_ref.unwrap(), receipt.requester_id.unwrap()], ["ch_1", "acme"]);
    assert_eq!(receipt.status, Status::Partial(Cause::Timeout));
    assert_eq!(receipt.ext.children, [child.id(), Hash::of("x")]);
    assert_eq!(pair.signer.warnings, [""; 0]);
}

#[test]
fn an_error_is_hashed_without_its_report_and_cannot_become_ok() {
    let report = json!({"usd_micros": 7, "status": "OK"});
    for data in [json!({REPORT_MEMBER: report}), json!({"_meta": {REPORT_MEMBER: report}})] {
        let mut signer = Rig::signer();
        let answer =
            signer.exchange(&json!({"id": 1, "error": {"code": 1, "data": data}}).to_string());
        assert!(!answer.contains("report"));
        assert_eq!(signer.journal[0].outputs_hash, Hash::of(parse(&answer)["error"].to_string()));
        assert_eq!(
            (signer.statuses(), usd_micros(&signer.journal)),
            (vec![Status::Failed(Cause::InternalError)], vec![7])
        );
        assert!(signer.warnings[0].contains("status"));
    }
    let mut signer = Rig::signer();
    signer.exchange(&reporting(report).replace(r#""content""#, r#""isError":true,"content""#));
    assert_eq!(signer.statuses(), [Status::Failed(Cause::UpstreamError)]);
}

#[test]
fn an_error_that_follows_the_end_of_its_task_is_charged_once() {
    let mut signer = Rig::signer();
    signer.exchange(&reply("1", r#"{"task":{"taskId":"t"}}"#));
    signer.client(&request("2", "tasks/get", r#"{"taskId":"t"}"#));
    signer.server(&reply("2", r#"{"taskId":"t","status":"failed"}"#));
    let error = json!({"code": 1, "data": {REPORT_MEMBER: {"usd_micros": 7}}});
    for _ in 0..2 {
        signer.client(&request("3", "tasks/result", r#"{"taskId":"t"}"#));
        signer.server(&json!({"id": 3, "error": error}).to_string());
        assert_eq!(usd_micros(&signer.journal), [0, 7]);
    }
}

#[test]
fn a_bad_member_is_named_and_the_rest_is_signed() {
    for (name, value) in [
        ("tokens", json!(-1)),
        ("tokens", json!(1.5)),
        ("tokens", json!("18446744073709551616")),
        ("rail_ref", json!(7)),
        ("requester_id", json!("x".repeat(4097))),
        ("children", json!(["no receipt"])),
        ("children", json!({})),
        ("status", json!("FAILED")),
        ("reason", json!("BORED")),
        ("usd", json!(1)),
    ] {
        let mut signer = Rig::signer();
        assert!(
            signer
                .exchange(&reporting(json!({name: value, "usd_micros": 5})))
                .contains("dev.vitni/receipt")
        );
        assert_eq!((signer.statuses(), usd_micros(&signer.journal)), (vec![Status::Ok], vec![5]));
        assert!(signer.warnings.concat().contains(&format!("{name:?}")), "{:?}", signer.warnings);
    }
}

#[test]
fn only_a_report_that_is_at_fault_is_warned_of() {
    for (report, warning) in [
        (json!({"status": "OK"}), ""),
        (json!(null), ""),
        (json!([]), "it is not an object"),
        (json!({"children": 1}), "it is not an array"),
    ] {
        let mut signer = Rig::signer();
        signer.exchange(&reporting(report));
        assert_eq!(signer.warnings.concat().rsplit(": ").next(), Some(warning));
    }
}

#[test]
fn a_name_that_is_too_long_for_a_receipt_is_signed_as_its_hash() {
    let (mut signer, fits, long) = (Rig::signer(), "x".repeat(4096), "x".repeat(2 << 20));
    let step = signer.relay.client_sent(call("1").as_bytes(), &signer.channel, signer.now);
    step.calls[0].set_requester(&long).set_rail_ref(&fits);
    signer.server(&reply("1", RESULT));
    let receipt = signer.journal.remove(0);
    assert_eq!(receipt.requester_id, Some(Hash::of(long).to_string()));
    assert_eq!(receipt.cost.rail_ref, Some(fits));
}

#[test]
fn work_has_its_started_receipt_lists_ten_thousand_children_and_takes_zero_for_no_cost() {
    let mut signer = Rig::signer();
    signer.relay.start_every_call();
    let step = signer.relay.client_sent(call("1").as_bytes(), &signer.channel, signer.now);
    let work = step.calls[0].clone();
    signer.take(step, &call("1"));
    assert_eq!(work.started().unwrap().id(), signer.journal[0].id);
    assert!(!work.add_usd_micros(0).has_new_cost());
    (0..=10_000_u32).for_each(|child| _ = work.add_child(Hash::of(child.to_le_bytes())));
    signer.server(&reply("1", RESULT));
    assert_eq!(signer.journal[1].ext.children.len(), 10_000);
}

#[test]
fn a_report_beside_another_receipt_is_not_heeded() {
    let mut signer = Rig::signer();
    let answer =
        signer.exchange(&reporting(json!({"usd_micros": 5})).replace("own", "dev.vitni/receipt"));
    assert_eq!((usd_micros(&signer.journal), answer.contains("report")), (vec![0], false));
    assert!(signer.warnings.concat().contains("take that receipt out"));
}

#[test]
fn a_price_is_for_a_successful_call_that_reports_no_money() {
    let mut signer = Rig::signer();
    signer.relay.set_price("add", 30);
    for answer in [
        reply("1", RESULT),
        reporting(json!({"tokens": 4})),
        reporting(json!({"usd_micros": 0})),
        reporting(json!({"status": "FAILED", "reason": "TIMEOUT"})),
        reply("1", r#"{"isError":true}"#),
    ] {
        signer.exchange(&answer);
    }
    assert_eq!(usd_micros(&signer.journal), [30, 30, 0, 0, 0]);
}

#[test]
fn a_task_is_charged_once_however_its_result_changes() {
    let mut signer = Rig::signer();
    let meta = json!({REPORT_MEMBER: {"usd_micros": 2}});
    let handle =
        signer.exchange(&reply("1", &json!({"task": {"taskId": "t"}, "_meta": meta}).to_string()));
    assert!(!handle.contains("report"));
    for n in [1, 1, 2] {
        signer.client(&request("2", "tasks/result", r#"{"taskId":"t"}"#));
        assert!(
            !signer
                .server(&reply("2", &json!({"n": n, "_meta": meta}).to_string()))
                .unwrap()
                .contains("report")
        );
    }
    assert_eq!(usd_micros(&signer.journal), [4, 0]);
}

#[test]
fn a_request_names_its_started_receipt_which_names_the_earlier_parent() {
    let (mut pair, cause) =
        (Pair::new(), Parent { receipt_id: Hash::of("cause"), performer_id: None });
    pair.signer.relay.start_every_call();
    let params = format!(r#"{{"name":"add","_meta":{{"dev.vitni/parent":{}}}}}"#, cause.to_json());
    let asked = parse(&pair.client(&request("1", "tools/call", &params)));
    let started = Parent::from(&pair.signer.journal[0]);
    assert_eq!(asked["params"]["_meta"]["dev.vitni/parent"], parse(&started.to_json()));
    assert!(pair.server(&reply("1", RESULT)).contains("dev.vitni/started"));
    assert_eq!(
        [&pair.signer.journal[0].parent, &pair.checker.journal[0].parent],
        [&Some(cause), &Some(started)]
    );
}

#[test]
fn every_started_receipt_is_finished() {
    let (rejected, mut signer) = (Status::Rejected(Cause::InvalidInput), Rig::signer());
    signer.relay.start_every_call();
    signer.exchange(&reply("1", r#"{"resultType":"input_required"}"#));
    signer.client(&call("2"));
    signer.client(&cancel("2"));
    signer.client(&call("3"));
    let step = signer.relay.forget(&3.into(), rejected, &signer.channel, signer.now);
    signer.take(step, "");
    let outcomes: Vec<_> = signer.journal.iter().map(Receipt::outcome).collect();
    let asked = Status::Partial(Cause::InvalidInput);
    assert_eq!(outcomes, [None, Some(asked), None, Some(UNDELIVERED), None, Some(rejected)]);
    assert!(signer.journal.chunks(2).all(|both| both[1].parent == Some((&both[0]).into())));
}
