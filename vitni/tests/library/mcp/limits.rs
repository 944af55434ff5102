//! Input just past each of the relay's limits.

use serde_json::json;
use vitni::{
    mcp::{Outline, Side},
    members::RECEIPT_MEMBER,
};

use super::{Rig, UNDELIVERED, call, cancel, parse, reason, reply, request};

#[test]
fn a_batch_past_the_limit_is_refused_whole() {
    let mut signer = Rig::signer();
    assert!(signer.client(&format!("[{}]", ["0"; 10_000].join(","))).is_some());
    assert_eq!(signer.client(&format!("[{}]", ["0"; 10_001].join(","))), None);
    assert_eq!(signer.replies[0]["error"]["code"], -32600);
}

#[test]
fn an_oversized_message_is_answered_under_its_id() {
    let mut signer = Rig::signer();
    signer.client(&call("1"));
    let mut too_large = |from, text: String| {
        let mut outline = Outline::default();
        text.as_bytes().chunks(7).for_each(|bytes| outline.push(bytes));
        let step = signer.relay.too_large(from, &outline, &signer.channel, signer.now);
        signer.take(step, "")
    };
    let result = format!(r#"{{"id":5,"x":"\"id\":6,{}\\"}}"#, "}".repeat(9000));
    assert_eq!(parse(&too_large(Side::Server, reply("1", &result)).unwrap())["id"], 1);
    assert_eq!(too_large(Side::Client, call("2")), None);
    assert_eq!((signer.replies[0]["id"].take(), signer.statuses()), (json!(2), vec![UNDELIVERED]));
}

#[test]
fn an_id_or_a_name_past_the_limit_is_refused() {
    for (length, is_admitted) in [(4096, true), (4097, false)] {
        let (mut signer, name) = (Rig::signer(), "x".repeat(length));
        for asked in [
            request(&format!(r#""{}""#, &name[2..]), "ping", "{}"),
            request("1", "tools/call", &format!(r#"{{"name":"{name}"}}"#)),
            request("2", "tasks/get", &format!(r#"{{"taskId":"{name}"}}"#)),
        ] {
            assert_eq!(signer.client(&asked).is_some(), is_admitted);
        }
        let errors = signer.replies.iter().map(|it| it["error"]["message"].as_str().unwrap());
        let refusals = errors.filter(|error| error.ends_with("too long")).count();
        assert_eq!(refusals, if is_admitted { 0 } else { 3 });

        signer.client(&call("3"));
        signer.server(&reply("3", &format!(r#"{{"task":{{"taskId":"{name}"}}}}"#)));
        assert_eq!(signer.statuses().contains(&UNDELIVERED), !is_admitted);
    }
}

fn ping(id: u32) -> String {
    request(&id.to_string(), "ping", "{}")
}

#[test]
fn the_oldest_open_request_is_given_up() {
    let mut signer = Rig::signer();
    signer.client(&call("0"));
    (1..100_000).for_each(|id| _ = signer.client(&ping(id)));
    assert_eq!(signer.statuses(), []);
    signer.client(&ping(100_000));
    assert_eq!(signer.statuses(), [UNDELIVERED]);
}

#[test]
fn the_oldest_task_is_given_up() {
    let mut signer = Rig::signer();
    for task in 0..=100_000 {
        assert_eq!(signer.statuses(), []);
        signer.exchange(&reply("1", &format!(r#"{{"task":{{"taskId":"{task}"}}}}"#)));
    }
    assert_eq!(signer.statuses(), [UNDELIVERED]);
}

#[test]
fn the_oldest_cancelled_request_is_forgotten() {
    let mut checker = Rig::signer().checker("srv");
    for id in 0..=10_000 {
        checker.client(&ping(id));
        checker.client(&cancel(&id.to_string()));
    }
    assert_eq!(["0", "1"].map(|id| checker.server(&reply(id, "{}")).is_some()), [false, true]);
}

#[test]
fn the_oldest_reply_cannot_be_repeated() {
    let mut checker = Rig::signer().checker("srv");
    checker.channel.event = Some("event".into());
    for id in 0..=10_000 {
        checker.client(&ping(id));
        checker.server(&reply(&id.to_string(), "{}"));
    }
    checker.channel.is_resumed = true;
    assert_eq!(["0", "1"].map(|id| checker.server(&reply(id, "{}")).is_some()), [false, true]);
}

#[test]
fn the_oldest_event_with_no_session_cannot_be_resumed_from() {
    for (is_open, limit) in [(true, 100_000), (false, 20_000)] {
        let mut signer = Rig::signer();
        signer.channel.exchange = 1;
        is_open.then(|| signer.client(&ping(1)));
        for event in 0..=limit {
            signer.channel.event = Some(event.to_string());
            signer.relay.note_event(&signer.channel);
        }
        let resumed = ["0", "1"].map(|event| {
            signer.channel.exchange = 2;
            signer.relay.resume(&mut signer.channel, event);
            signer.channel.exchange
        });
        assert_eq!(resumed, [2, 1]);
    }
}

#[test]
fn a_wide_meta_is_carried_whole() {
    let mut signer = Rig::signer();
    let members: String = (0..50_000).map(|n| format!(r#""m{n}":0,"#)).collect();
    let wide = reply("1", &format!(r#"{{"_meta":{{{members}"{RECEIPT_MEMBER}":"earlier"}}}}"#));
    let checked = signer.checker("srv").exchange(&signer.exchange(&wide));
    assert_eq!(parse(&checked)["result"]["_meta"].as_object().unwrap().len(), 50_002);
}

#[test]
fn a_checker_refuses_a_reply_that_nests_too_deep() {
    let mut signer = Rig::signer();
    let reasons = [128, 129].map(|depth| {
        let result = format!(r#"{{"x":{}{}}}"#, "[".repeat(depth - 2), "]".repeat(depth - 2));
        let checked = signer.checker("srv").exchange(&signer.exchange(&reply("1", &result)));
        checked.contains(r#""error""#).then(|| reason(&checked))
    });
    assert_eq!(reasons, [None, Some(json!("malformed"))]);
}
