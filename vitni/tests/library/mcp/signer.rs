//! What a signer makes a receipt of.

use serde_json::json;
use vitni::{
    Cause, Expect, Hash, Parent, Performer, Status, Verifier, keys::ImportedKey,
    members::RECEIPT_MEMBER, signing::Work,
};

use super::{RESULT, Rig, UNDELIVERED, call, cancel, parse, reply, request};

#[test]
fn the_receipt_is_spliced_in_and_every_other_byte_stays() {
    let mut signer = Rig::signer();
    signer.client(&call("1"));
    signer.wait(2);
    let (head, tail) = (r#"{ "id":1, "result":{"n":1.50, "_meta":{"é":1e0"#, r#" }, "x":[] }}"#);
    let signed = signer.server(&format!("{head}{tail}")).unwrap();
    let result = &parse(&signed)["result"];
    assert_eq!(
        signed,
        format!(r#"{head},"{RECEIPT_MEMBER}":{}{tail}"#, result["_meta"][RECEIPT_MEMBER])
    );
    let expect = Expect::mcp("add").inputs(r#"{"a":2}"#);
    let verified = Verifier::new(signer.keys).verify_attached(result, &expect).unwrap();
    assert_eq!(verified.cost.wall_ms.to_u64(), Some(2000));
}

#[test]
fn the_status_follows_the_reply() {
    let mut signer = Rig::signer();
    signer.exchange(&reply("1", r#"{"isError":true}"#));
    for code in [-32602, -32000] {
        let error = format!(r#"{{"id":1,"error":{{"code":{code}}}}}"#);
        assert_eq!(signer.exchange(&error), error);
    }
    signer.client(&call("1"));
    let step = signer.relay.close(None, signer.now);
    signer.take(step, "");
    let wanted = [
        Status::Failed(Cause::UpstreamError),
        Status::Rejected(Cause::InvalidInput),
        Status::Failed(Cause::InternalError),
        UNDELIVERED,
    ];
    assert_eq!(signer.statuses(), wanted);
    assert_eq!(signer.journal[1].outputs_hash, Hash::of(r#"{"code":-32602}"#));
}

#[test]
fn an_error_that_declines_the_call_is_a_rejection() {
    let mut signer = Rig::signer();
    for code in [-32601, -32042, -32021, -32603] {
        signer.exchange(&format!(r#"{{"id":1,"error":{{"code":{code}}}}}"#));
    }
    let words = signer.statuses().into_iter().map(Status::as_str).collect::<Vec<_>>();
    assert_eq!(words, ["REJECTED", "REJECTED", "REJECTED", "FAILED"]);
}

#[test]
fn a_result_that_comes_after_its_session_closed_is_signed_too() {
    let mut signer = Rig::signer();
    signer.channel.session = "s".into();
    signer.client(&call("1"));
    let step = signer.relay.close(Some("s"), signer.now);
    signer.take(step, "");
    assert!(signer.server(&reply("1", RESULT)).unwrap().contains(RECEIPT_MEMBER));
    assert_eq!(signer.statuses(), [UNDELIVERED, Status::Ok]);
}

#[test]
fn a_call_may_be_sent_again_under_its_id_but_no_other_call_may() {
    let mut signer = Rig::signer();
    signer.channel.session = "s".into();
    let mut is_admitted = |exchange, message: &str| {
        signer.channel.exchange = exchange;
        signer.client(message).is_some()
    };
    let other = call("1").replace(":2}", ":3}");
    assert_eq!(
        [is_admitted(1, &call("1")), is_admitted(2, &other), is_admitted(3, &call("1"))],
        [true, false, true]
    );
    // Some servers send both replies on the newer stream.
    for _ in 0..2 {
        assert!(signer.server(&reply("1", RESULT)).unwrap().contains(RECEIPT_MEMBER));
    }
    assert_ne!(signer.journal[0].id, signer.journal[1].id);
}

#[test]
fn a_call_that_only_a_lenient_server_would_find_is_refused() {
    let utf16: String = call("1").chars().flat_map(|letter| [letter, '\0']).collect();
    for disguised in
        [utf16, call("1").replace("method", "Method"), call("1").replace("params", "paramſ")]
    {
        let mut signer = Rig::signer();
        assert_eq!(signer.client(&disguised), None);
        assert_eq!(signer.replies[0]["error"]["code"], -32600);
    }
}

#[test]
fn a_valid_traceparent_is_signed() {
    let trace = |digit: &str| format!("00-{}-{}-01", digit.repeat(32), "b".repeat(16));
    let mut signer = Rig::signer();
    for (header, in_meta, wanted) in [
        (trace("1"), trace("2"), Some(trace("2"))),
        (trace("1"), trace("0"), Some(trace("1"))),
        (trace("A"), trace("1") + "-more", None),
        (trace("1").replacen("00", "ff", 1), String::new(), None),
    ] {
        signer.channel.traceparent = Some(header);
        let params = json!({"name": "add", "_meta": {"traceparent": in_meta}});
        signer.client(&request("1", "tools/call", &params.to_string()));
        signer.server(&reply("1", RESULT));
        assert_eq!(signer.journal.pop().unwrap().ext.traceparent, wanted);
    }
}

#[test]
fn a_result_that_outruns_its_cancellation_is_signed_too() {
    let mut signer = Rig::signer();
    signer.client(&call("1"));
    signer.client(&cancel("1"));
    assert_eq!(signer.client(&call("1")), None, "the id is still taken");
    assert!(signer.server(&reply("1", RESULT)).unwrap().contains(RECEIPT_MEMBER));
    assert_eq!(signer.statuses(), [UNDELIVERED, Status::Ok]);
}

#[test]
fn ids_are_told_apart_by_type_digits_direction_and_channel() {
    let mut signer = Rig::signer();
    let ids = ["1", r#""1""#, "9007199254740992", "9007199254740993"];
    for (n, id) in ids.iter().enumerate() {
        signer.client(&request(id, "tools/call", &format!(r#"{{"name":"t{n}"}}"#)));
    }
    signer.server(&request("1", "sampling/createMessage", "{}"));
    signer.client(&reply("1", RESULT));
    signer.channel.exchange = 7;
    signer.server(&reply("1", RESULT));
    signer.channel.exchange = 0;
    ids.iter().rev().for_each(|id| _ = signer.server(&reply(id, RESULT)));
    let tools: Vec<_> = signer.journal.iter().map(|receipt| receipt.method.name()).collect();
    assert_eq!(tools, ["t3", "t2", "t1", "t0"]);
    assert_eq!(signer.journal[0].inputs_hash, Hash::of("{}"));
}

#[test]
fn a_second_request_under_an_open_id_is_refused() {
    let mut signer = Rig::signer();
    signer.client(&call("1"));
    assert_eq!(signer.client(&request("1", "tools/list", "{}")), None);
    assert_eq!(signer.replies[0]["error"]["code"], -32600);
}

#[test]
fn content_with_no_canonical_form_goes_through_and_is_journalled_as_sent() {
    let deep = format!(r#"{{"x":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let cases = [
        (r#"{"x":"\ud800"}"#, false),
        (r#"{"x":1,"x":2}"#, false),
        (r#"{"x":NaN}"#, true),
        (&deep, true),
    ];
    for (content, is_unreadable) in cases {
        let mut signer = Rig::signer();
        let sent = reply("1", content);
        assert_eq!(signer.exchange(&sent), sent);
        let asked =
            request("2", "tools/call", &format!(r#"{{"arguments":{content},"name":"add"}}"#));
        assert_eq!(signer.client(&asked).unwrap(), asked);
        assert_eq!(signer.server(&reply("2", RESULT)).unwrap(), reply("2", RESULT));

        let hash = |whole: &str| Hash::of(if is_unreadable { whole } else { content });
        assert_eq!(signer.journal[0].outputs_hash, hash(&sent));
        assert_eq!(signer.journal[1].inputs_hash, hash(&asked));
        assert_eq!(signer.journal[1].method.name(), "add");
        assert_eq!(signer.warnings.len(), 2);
    }
}

#[test]
fn arguments_that_a_server_might_read_otherwise_get_no_attached_receipt() {
    for other in ["arguments", "Arguments", "name"] {
        let mut signer = Rig::signer();
        signer.client(&request(
            "1",
            "tools/call",
            &format!(r#"{{"{other}":"x","name":"add","arguments":{{}}}}"#),
        ));
        assert_eq!(signer.server(&reply("1", RESULT)).unwrap(), reply("1", RESULT));
    }
}

#[test]
fn earlier_receipts_move_upstream() {
    let mut text =
        reply("1", r#"{"_meta":{"own":1,"dev.vitni/started":"s"}}"#).replace("own", RECEIPT_MEMBER);
    for _ in 0..2 {
        text = Rig::signer().exchange(&text);
    }
    let meta = &parse(&text)["result"]["_meta"];
    assert_eq!(meta["dev.vitni/upstream.upstream"], 1);
    assert_eq!(meta["dev.vitni/upstream.upstream.started"], "s");
    assert_ne!(
        meta["dev.vitni/upstream"].as_str().unwrap(),
        meta[RECEIPT_MEMBER].as_str().unwrap()
    );
}

#[test]
fn a_parent_is_taken_from_the_request_unless_it_is_malformed() {
    let parent = Parent { receipt_id: Hash::of("cause"), performer_id: Some("boss".into()) };
    let mut signer = Rig::signer();
    for named in [&parent.to_json(), r#"{"receipt_id":"x"}"#] {
        let params = format!(r#"{{"name":"add","_meta":{{"dev.vitni/parent":{named}}}}}"#);
        signer.client(&request("1", "tools/call", &params));
        signer.server(&reply("1", RESULT));
    }
    assert_eq!([&signer.journal[0].parent, &signer.journal[1].parent], [&Some(parent), &None]);
    assert_eq!(signer.warnings.len(), 1);
}

#[test]
fn keys_are_advertised_in_either_revision() {
    for (method, group) in [("initialize", "experimental"), ("server/discover", "extensions")] {
        let mut signer = Rig::signer();
        signer.client(&request("0", method, "{}"));
        let text = signer.server(&reply("0", r#"{"capabilities":{"tools":{}}}"#)).unwrap();
        let capabilities = &parse(&text)["result"]["capabilities"];
        assert_eq!(capabilities["tools"], json!({}));
        assert!(capabilities[group]["dev.vitni/keys"]["vitni_keys"]["srv"].is_object());
        let imported = ImportedKey::read_all(text.as_bytes(), "srv").unwrap();
        assert_eq!(imported[0].public_key, signer.performer.public_key());
    }
}

#[test]
fn closing_a_session_ends_only_its_own_calls_and_tasks() {
    let mut signer = Rig::signer();
    for session in ["a", "b", "bb"] {
        signer.channel.session = session.into();
        for (id, tool) in [("2", "first"), ("1", "second"), ("3", "task")] {
            signer.client(&request(id, "tools/call", &format!(r#"{{"name":"{session} {tool}"}}"#)));
        }
        signer.server(&reply("3", r#"{"task":{"taskId":"t"}}"#));
    }
    let step = signer.relay.close(Some("b"), signer.now);
    signer.take(step, "");
    let tools: Vec<_> = signer.journal.iter().map(|receipt| receipt.method.name()).collect();
    assert_eq!(tools, ["b first", "b second", "b task"]);
}

#[test]
fn a_message_that_holds_a_secret_is_withheld() {
    let mut signer = Rig::signer();
    signer.relay.withhold("hunter2");
    let answer = signer.exchange(&reply("1", r#"{"text":"it is hunter2"}"#));
    assert!(parse(&answer)["error"]["message"].as_str().unwrap().contains("private key"));
    assert_eq!(signer.statuses(), [UNDELIVERED]);
    assert_eq!(signer.server("a log line with hunter2"), None);
    signer.relay.withhold("two \"lines\"\nof it\n");
    assert_eq!(signer.server(&json!({"log": "two \"lines\"\nof it"}).to_string()), None);
    assert_eq!(signer.client(&request("2", "tools/call", r#"{"name":"hunter2"}"#)), None);
    assert!(!format!("{answer} {:?} {:?}", signer.warnings, signer.relay).contains("hunter2"));
}

#[test]
fn a_round_that_asks_for_input_is_journalled_if_it_had_a_cost_or_delegated() {
    let asked = reply("1", r#"{"resultType":"input_required","requestState":"s"}"#);
    let receipts_after = |report: &dyn Fn(&Work, &Performer)| {
        let mut signer = Rig::signer();
        let step = signer.relay.client_sent(call("1").as_bytes(), &signer.channel, signer.now);
        report(&step.calls[0], &signer.performer);
        assert_eq!(signer.server(&asked).unwrap(), asked);
        signer.journal
    };
    assert!(receipts_after(&|_, _| {}).is_empty());
    assert_eq!(receipts_after(&|work, _| _ = work.add_tokens(7))[0].cost.tokens.to_u64(), Some(7));
    let paid = receipts_after(&|work, _| _ = work.add_usd_micros(1));
    assert_eq!(paid[0].status, Status::Partial(Cause::InvalidInput));
    assert_eq!(receipts_after(&|work, _| _ = work.set_rail_ref("card:1")).len(), 1);
    let delegate = |work: &Work, performer: &Performer| {
        work.set_started(performer.sign(work.start()).unwrap());
    };
    assert_eq!(receipts_after(&delegate).len(), 1);
}

#[test]
fn a_task_that_fails_is_journalled_once_without_its_result_being_asked_for() {
    let mut signer = Rig::signer();
    signer.exchange(&reply("1", r#"{"task":{"taskId":"t"}}"#));
    for _ in 0..2 {
        signer.client(&request("2", "tasks/get", r#"{"taskId":"t"}"#));
        signer.server(&reply("2", r#"{"taskId":"t","status":"failed"}"#));
        assert_eq!(signer.statuses(), [Status::Failed(Cause::InternalError)]);
    }
    assert!(signer.relay.close(None, signer.now).drafts.is_empty());
}

#[test]
fn a_result_for_a_call_that_was_never_seen_goes_on_with_a_warning() {
    let mut signer = Rig::signer();
    assert_eq!(signer.server(&reply("1", RESULT)), Some(reply("1", RESULT)));
    assert!(signer.warnings.concat().contains("no receipt"));
}

#[test]
fn closing_an_exchange_leaves_other_exchanges_and_tasks_open() {
    let mut signer = Rig::signer();
    for exchange in [1, 3, 2] {
        signer.channel.exchange = exchange;
        signer.exchange(&reply("1", &format!(r#"{{"task":{{"taskId":"{exchange}"}}}}"#)));
        signer.client(&request("1", "tools/call", &format!(r#"{{"name":"in {exchange}"}}"#)));
    }
    let step = signer.relay.close_exchange(&signer.channel, signer.now);
    signer.take(step, "");
    let tools: Vec<_> = signer.journal.iter().map(|receipt| receipt.method.name()).collect();
    assert_eq!(tools, ["in 2"]);

    signer.client(&request("2", "tasks/result", r#"{"taskId":"1"}"#));
    assert!(signer.server(&reply("2", RESULT)).unwrap().contains(RECEIPT_MEMBER));
}

#[test]
fn cancelling_everything_still_signs_a_result_that_comes_after() {
    let mut signer = Rig::signer();
    signer.exchange(&reply("1", r#"{"task":{"taskId":"t"}}"#));
    signer.client(&call("2"));
    let step = signer.relay.cancel_all(signer.now);
    signer.take(step, "");
    assert!(signer.server(&reply("2", RESULT)).unwrap().contains(RECEIPT_MEMBER));
    signer.client(&request("3", "tasks/result", r#"{"taskId":"t"}"#));
    signer.server(&reply("3", RESULT));
    assert_eq!(signer.statuses(), [UNDELIVERED, UNDELIVERED, Status::Ok, Status::Ok]);
}
