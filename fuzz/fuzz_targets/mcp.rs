//! Whatever the two sides say, a signer's output is JSON if its input was, no report hides an error,
//! a checker with no keys lets no tool's content through, and no receipt serves two calls.
#![no_main]

use serde_json::Value;
use vitni::{
    Keyring, Performer, SigningKey, Status, Timestamp, Verifier,
    a2a::Checker,
    json::Document,
    mcp::{Channel, Checking, Forward, Outline, Parcel, Relay, Seal, Side, Signing},
};

const CALL: &[u8] = br#"{"id":1,"method":"tools/call","params":{"name":"add"}}"#;
const RESULT: &[u8] = br#"{"id":1,"result":{"content":[]}}"#;
const HANDLE: &[u8] = br#"{"id":1,"result":{"task":{"taskId":"t"}}}"#;
const FETCH: &[u8] = br#"{"id":1,"method":"tasks/result","params":{"taskId":"t"}}"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let messages: Vec<_> = input.split(|byte| *byte == b'\n').collect();
    sign(&messages);
    for message in &messages {
        check_with_no_keys(message);
        is_a_record(&record_with(message).unwrap_or(message.to_vec()));
        if let Ok(value) = Document::parse(message) {
            report(value.text());
        }
    }
    challenge(messages[0]);
    check_a2a(&messages);
});

fn now() -> Timestamp {
    Timestamp::from_unix_millis(0).unwrap()
}

fn signer() -> Relay {
    Relay::signing(Signing::new(&Keyring::new(), [0; 32]))
}

fn checking(keys: Keyring) -> Checking {
    Checking::new(Verifier::new(keys), "srv").challenge_seed([1; 32])
}

fn sign(messages: &[&[u8]]) {
    let (channel, mut signer) = (Channel::default(), signer());
    signer.keep_tasks(|_| None);
    _ = signer.client_sent(CALL, &channel, now());
    for message in messages {
        _ = signer.client_sent(message, &channel, now());
        let step = signer.server_sent(message, &channel, now());
        for file in &step.files {
            if let Parcel::Task(_, Some(record)) = file {
                assert!(is_a_record(record.as_bytes()));
            }
        }
        let forward = step.finish(&[]);
        if forward != Forward::Unchanged
            && let Some(text) = forward.instead_of(message.to_vec())
        {
            assert!(!text.contains(&0));
            assert!(Document::parse(message).is_err() || Document::parse(&text).is_ok());
        }
        let mut outline = Outline::default();
        outline.push(message);
        _ = signer.too_large(Side::Client, &outline, &channel, now());
    }
}

/// A real record of a task, in which the members of the object `changes` replace those of that name.
fn record_with(changes: &[u8]) -> Option<Vec<u8>> {
    let changes: serde_json::Map<_, _> = serde_json::from_slice(changes).ok()?;
    let (channel, mut signer) = (Channel::default(), signer());
    signer.keep_tasks(|_| None);
    _ = signer.client_sent(CALL, &channel, now());
    let files = signer.server_sent(HANDLE, &channel, now()).files;
    let [Parcel::Task(_, Some(record))] = &files[..] else { panic!("no record: {files:?}") };
    let mut record: Value = serde_json::from_str(record).unwrap();
    for (name, value) in changes {
        let is_own = record.get(&name).is_some();
        let holder = if is_own { Some(&mut record) } else { record.get_mut("call") };
        holder?.as_object_mut()?.insert(name, value);
    }
    Some(record.to_string().into())
}

/// Has a signer take `record` for that of a task, fetch the task's result, and end the task.
fn is_a_record(record: &[u8]) -> bool {
    let (channel, mut signer, stored) = (Channel::default(), signer(), record.to_vec());
    signer.keep_tasks(move |_| Some(stored.clone()));
    for (request, reply) in [(FETCH, RESULT), (CALL, HANDLE)] {
        _ = signer.client_sent(request, &channel, now());
        _ = signer.server_sent(reply, &channel, now());
    }
    !signer.expire_task(record, "9999-12-31T23:59:59.999Z".parse().unwrap()).files.is_empty()
}

/// Puts a value where a server's report goes, in each kind of failure.
fn report(value: &str) {
    let report = format!(r#"{{"dev.vitni/report":{value}}}"#);
    for outcome in [
        format!(r#""result":{{"isError":true,"_meta":{report}}}"#),
        format!(r#""error":{{"code":1,"data":{report}}}"#),
    ] {
        let (channel, mut signer) = (Channel::default(), signer());
        _ = signer.client_sent(CALL, &channel, now());
        let reply = format!(r#"{{"id":1,{outcome}}}"#);
        let step = signer.server_sent(reply.as_bytes(), &channel, now());
        // A value that nests nearly as deep as the limit makes the whole reply unreadable.
        if Document::parse(reply.as_bytes()).is_ok() {
            assert!(matches!(&step.drafts[..], [draft] if draft.outcome() != Some(Status::Ok)));
            let passed = step.finish(&[]).instead_of(reply.into()).unwrap();
            assert!(!String::from_utf8(passed).unwrap().contains("dev.vitni/report"));
        }
    }
}

/// Makes a call twice with this `_meta`, and answers both with the signer's reply to the first.
fn challenge(meta: &[u8]) {
    let Ok(meta) = Document::parse(meta) else { return };
    let params = format!(r#"{{"name":"add","_meta":{}}}"#, meta.text());
    let call = format!(r#"{{"id":1,"method":"tools/call","params":{params}}}"#).into_bytes();
    let performer = Performer::new("srv", "k", SigningKey::generate());
    let (channel, mut signer, mut keys) = (Channel::default(), signer(), Keyring::new());
    keys.trust(&performer).unwrap();
    let mut checker = Relay::checking(checking(keys));

    let forward = checker.client_sent(&call, &channel, now()).finish(&[]);
    let Some(asked) = forward.instead_of(call.clone()) else { return };
    _ = signer.client_sent(&asked, &channel, now());
    let step = signer.server_sent(RESULT, &channel, now());
    let signed = performer.complete(step.drafts[0].prepare(&performer).unwrap()).unwrap();
    let reply = step.finish(&[Seal::new(&signed)]).instead_of(RESULT.into()).unwrap();
    assert_eq!(checker.server_sent(&reply, &channel, now()).accepted.len(), 1);
    _ = checker.client_sent(&call, &channel, now());
    assert_eq!(checker.server_sent(&reply, &channel, now()).refusals, ["replayed"]);
}

fn check_with_no_keys(message: &[u8]) {
    let (channel, mut checker) = (Channel::default(), Relay::checking(checking(Keyring::new())));
    _ = checker.client_sent(CALL, &channel, now());
    let forward = checker.server_sent(message, &channel, now()).finish(&[]);
    let passed = forward.instead_of(message.into()).unwrap_or_default();
    let passed = serde_json::from_slice(&passed).unwrap_or(Value::Null);
    for reply in passed.as_array().map_or(std::slice::from_ref(&passed), Vec::as_slice) {
        assert!(reply["result"].get("content").is_none());
    }
}

fn check_a2a(messages: &[&[u8]]) {
    let mut checker = Checker::new(checking(Keyring::new()));
    let mut sent = checker.sent("write", r#"{"parts":[]}"#, now()).unwrap();
    for event in messages.iter().filter_map(|message| Document::parse(message).ok()) {
        assert!(checker.event(&mut sent, &event, now()).unwrap_or_default().is_empty());
    }
    assert!(sent.finish().is_err());
}
