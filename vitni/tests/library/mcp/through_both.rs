//! A signer and a checker in a row: tasks, streams, batches and delegation.

use vitni::{Action, Hash, Status, mcp::Channel, members::RECEIPT_MEMBER};

use super::{RESULT, Rig, call, parse, reason, reply, request};

#[test]
fn a_task_has_one_receipt_however_often_its_result_is_sent() {
    let state = format!(r#"{{"taskId":"t","status":"completed","result":{RESULT}}}"#);
    let revisions = [
        (r#"{"task":{"taskId":"t"}}"#, "tasks/result", RESULT),
        (r#"{"resultType":"task","taskId":"t"}"#, "tasks/get", &state),
    ];
    for (handle, method, answer) in revisions {
        let mut signer = Rig::signer();
        let mut checker = signer.checker("srv");
        let mut both = |request: &str, reply: &str| {
            signer.client(&checker.client(request).unwrap());
            signer.wait(1);
            checker.server(&signer.server(reply).unwrap()).unwrap()
        };
        assert_eq!(both(&call("1"), &reply("1", handle)), reply("1", handle));
        let ask = request("2", method, r#"{"taskId":"t"}"#);
        let first = both(&ask, &reply("2", answer));
        assert!(first.contains(RECEIPT_MEMBER));
        assert_eq!(both(&ask, &reply("2", answer)), first);
        let notice = format!(r#"{{"method":"notifications/tasks","params":{state}}}"#);
        assert!(both("{}", &notice).contains(RECEIPT_MEMBER));
        let unknown = request("2", method, r#"{"taskId":"other"}"#);
        assert!(reason(&both(&unknown, &reply("2", answer))).is_string());

        assert_eq!(signer.journal, checker.journal);
        assert_eq!(signer.journal.len(), 1);
        assert_eq!(signer.journal[0].inputs_hash, Hash::of(r#"{"a":2}"#));
    }
}

#[test]
fn a_resumed_stream_repeats_the_same_receipt() {
    let mut signer = Rig::signer();
    let mut checker = signer.checker("srv");
    (signer.channel.event, checker.channel.event) = (Some("7".into()), Some("7".into()));
    let first = checker.exchange(&signer.exchange(&reply("1", RESULT)));
    assert_eq!(checker.server(&first), None);
    (signer.channel.is_resumed, checker.channel.is_resumed) = (true, true);
    assert_eq!(checker.server(&signer.server(&reply("1", RESULT)).unwrap()), Some(first));
    assert_eq!([signer.journal.len(), checker.journal.len()], [1, 1]);
}

#[test]
fn a_batch_is_handled_element_by_element() {
    let mut signer = Rig::signer();
    let mut checker = signer.checker("srv");
    let calls = format!("[{},{}]", call("1"), call("2"));
    let challenged = checker.client(&calls).unwrap();
    assert_eq!(signer.client(&challenged), Some(challenged));
    let replies = [reply("1", r#"{"n":"one"}"#), reply("9", RESULT), reply("2", RESULT)];
    let signed = signer.server(&format!("[{}]", replies.join(","))).unwrap();
    let checked = parse(&checker.server(&signed.replace("one", "two")).unwrap());
    assert_eq!(checked[0]["error"]["data"]["reason"], "outputs_mismatch");
    assert_eq!(checked.as_array().unwrap()[1..], [parse(&signed)[2].take()]);
}

#[test]
fn a_line_of_the_servers_log_does_not_end_a_call() {
    let mut signer = Rig::signer();
    let mut checker = signer.checker("srv");
    signer.client(&checker.client(&call("1")).unwrap());
    for noise in [&format!("sending {}", reply("1", RESULT)), r#"{"id":1}"#, r#"{"id":1,"x":NaN}"#]
    {
        assert_eq!(signer.server(noise).unwrap(), noise);
        assert_eq!(checker.server(noise), None);
    }
    checker.server(&signer.server(&reply("1", RESULT)).unwrap());
    assert_eq!([signer.statuses(), checker.statuses()], [[Status::Ok]; 2]);
}

#[test]
fn a_delegating_call_carries_its_started_receipt_and_its_costs() {
    let mut signer = Rig::signer();
    let work =
        signer.relay.client_sent(call("1").as_bytes(), &signer.channel, signer.now).calls.remove(0);
    let started = signer.performer.sign(work.start()).unwrap();
    work.set_started(started.clone()).add_child(Hash::of("child")).add_tokens(3).add_tokens(4);
    let text = signer.server(&reply("1", RESULT)).unwrap();
    let mut checker = signer.checker("srv");
    assert_eq!(checker.exchange(&text), text);
    let receipt = &checker.journal[0];
    assert_eq!(receipt.parent, Some((&started).into()));
    assert_eq!(
        (receipt.cost.tokens.to_u64(), &receipt.ext.children[..]),
        (Some(7), &[Hash::of("child")][..])
    );

    let other = signer.performer.sign(Action::mcp("add", r#"{"a":2}"#, "{}").unwrap()).unwrap();
    let swapped = text.replace(started.as_str(), &other);
    assert_eq!(reason(&signer.checker("srv").exchange(&swapped)), "missing_parent");
}

/// A new HTTP request, with no session.
fn exchange(exchange: u64, event: &str) -> Channel {
    Channel { exchange, event: Some(event.into()), ..Channel::default() }
}

#[test]
fn a_stream_with_no_session_is_resumed_by_its_event_id() {
    let mut signer = Rig::signer();
    let mut checker = signer.checker("srv");
    for rig in [&mut signer, &mut checker] {
        rig.channel = exchange(1, "first");
        rig.client(&call("1"));
        assert!(rig.relay.note_event(&rig.channel));
        rig.channel = exchange(2, "second");
        rig.relay.resume(&mut rig.channel, "first");
    }
    checker.server(&signer.server(&reply("1", RESULT)).unwrap());
    assert_eq!(checker.statuses(), [Status::Ok]);
}

#[test]
fn an_event_id_that_two_streams_used_resumes_neither() {
    let mut signer = Rig::signer();
    let is_resumable = [1, 2].map(|number| {
        signer.channel = exchange(number, "same");
        signer.client(&call("1"));
        signer.relay.note_event(&signer.channel)
    });
    assert_eq!(is_resumable, [true, false]);
    signer.channel = exchange(3, "next");
    signer.relay.resume(&mut signer.channel, "same");
    assert_eq!(signer.server(&reply("1", RESULT)).unwrap(), reply("1", RESULT));
}

#[test]
fn a_request_of_the_server_with_a_null_result_answers_no_call() {
    let mut pair = super::Pair::new();
    pair.client(&call("1"));
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping","result":null,"error":null}"#;
    assert_eq!(pair.server(ping), r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#);
    pair.server(&reply("1", RESULT));
    assert_eq!([pair.signer.journal.len(), pair.checker.journal.len()], [1, 1]);
}
