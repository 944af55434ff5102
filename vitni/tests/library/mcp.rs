//! The MCP relay, as a signer and as a checker.

use std::time::Duration;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use vitni::{
    Action, Cause, Expect, Hash, ImportedKey, Keyring, Parent, Performer, RECEIPT_MEMBER, Receipt,
    SigningKey, Stamp, Status, Timestamp, Verifier,
    json::Document,
    mcp::{Channel, Checking, Outline, Relay, Seal, Side, Signing, Step},
};

/// A relay, with what it has journalled and warned of.
struct Rig {
    relay: Relay,
    performer: Performer,
    keys: Keyring,
    channel: Channel,
    now: Timestamp,
    journal: Vec<Receipt>,
    warnings: Vec<String>,
    replies: Vec<Value>,
}

impl Rig {
    fn signer() -> Self {
        let (performer, mut keys) =
            (Performer::new("srv", "k", SigningKey::generate()), Keyring::new());
        keys.trust(&performer).unwrap();
        Self::new(Relay::signing(Signing::new(&keys, Stamp::now().nonce)), performer, keys)
    }

    fn checker(&self, performer_id: &str) -> Self {
        let checking = Checking::new(Verifier::new(self.keys.clone()), performer_id);
        Self::new(Relay::checking(checking), self.performer.clone(), self.keys.clone())
    }

    fn new(relay: Relay, performer: Performer, keys: Keyring) -> Self {
        let (channel, now) = (Channel::default(), "2026-05-28T14:30:00Z".parse().unwrap());
        Self {
            relay,
            performer,
            keys,
            channel,
            now,
            journal: vec![],
            warnings: vec![],
            replies: vec![],
        }
    }

    fn client(&mut self, message: &str) -> Option<String> {
        let step = self.relay.client_sent(message.as_bytes(), &self.channel, self.now);
        self.take(step, message)
    }

    fn server(&mut self, message: &str) -> Option<String> {
        let step = self.relay.server_sent(message.as_bytes(), &self.channel, self.now);
        self.take(step, message)
    }

    fn take(&mut self, mut step: Step, message: &str) -> Option<String> {
        let performer = &self.performer;
        let signed: Vec<_> = (step.drafts.iter())
            .map(|draft| performer.complete(draft.prepare(performer).unwrap()).unwrap())
            .collect();
        self.journal.extend(signed.iter().map(|it| Receipt::read_unverified(it).unwrap()));
        self.journal.extend(step.accepted.iter().map(|it| Receipt::clone(&it.verified)));
        self.warnings.append(&mut step.warnings);
        self.replies.extend(step.reply.take().as_deref().map(parse));
        let forward = step.finish(&signed.iter().map(|it| Seal::new(it)).collect::<Vec<_>>());
        forward.instead_of(message.into()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    /// What reaches the client when the server gives this reply to call 1.
    fn exchange(&mut self, reply: &str) -> String {
        self.client(&call("1"));
        self.server(reply).unwrap()
    }

    fn statuses(&self) -> Vec<Status> {
        self.journal.iter().map(|receipt| receipt.status).collect()
    }

    fn wait(&mut self, seconds: u64) {
        self.now = self.now.checked_add(Duration::from_secs(seconds)).unwrap();
    }
}

const UNDELIVERED: Status = Status::Failed(Cause::DeliveryFail);
const RESULT: &str = r#"{"content":[{"type":"text","text":"5"}]}"#;

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn request(id: &str, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
}

fn call(id: &str) -> String {
    request(id, "tools/call", r#"{"name":"add","arguments":{"a":2}}"#)
}

fn reply(id: &str, result: &str) -> String {
    format!(r#"{{"result":{result},"jsonrpc":"2.0","id":{id}}}"#)
}

fn cancel(id: &str) -> String {
    format!(r#"{{"method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#)
}

fn reason(reply: &str) -> Value {
    parse(reply)["error"]["data"]["reason"].take()
}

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
    assert_eq!(signer.client(&checker.client(&calls).unwrap()), Some(calls));
    let replies = [reply("1", r#"{"n":"one"}"#), reply("9", RESULT), reply("2", RESULT)];
    let signed = signer.server(&format!("[{}]", replies.join(","))).unwrap();
    let checked = parse(&checker.server(&signed.replace("one", "two")).unwrap());
    assert_eq!(checked[0]["error"]["data"]["reason"], "outputs_mismatch");
    assert_eq!(checked.as_array().unwrap()[1..], [parse(&signed)[2].take()]);
}

#[test]
fn a_checker_answers_every_faulty_reply_with_an_error() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    let with_member = |member: &str| good.replacen('{', &format!("{{{member},"), 1);
    let cases = [
        (good.replace(r#""5""#, r#""6""#), "outputs_mismatch"),
        (reply("1", RESULT), "missing_receipt"),
        (reply("1", r#"{"resultType":"input_required","content":[]}"#), "missing_receipt"),
        (reply("1", r#"{"task":{"taskId":"t"},"Content":[]}"#), "missing_receipt"),
        (good.replace(r#""id":1"#, r#""id":"1""#), "malformed"),
        (good.replace(r#""id":1"#, r#""id":" 1.0""#), "malformed"),
        (good.replace(r#""5""#, "NaN"), "malformed"),
        (good.replace(r#""5""#, r#""5\ud800""#), "malformed"),
        (with_member(r#""method":"ping""#), "malformed"),
        (with_member(r#""result":{}"#), "ambiguous_content"),
        (with_member(r#""Result":{}"#), "ambiguous_content"),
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
    for stray in ["not JSON", "[[]]", "7", &good] {
        assert_eq!(checker.server(stray), None);
    }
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
fn a_batch_past_the_limit_is_refused_whole() {
    let mut signer = Rig::signer();
    assert!(signer.client(&format!("[{}]", ["0"; 10_000].join(","))).is_some());
    assert_eq!(signer.client(&format!("[{}]", ["0"; 10_001].join(","))), None);
    assert_eq!(signer.replies[0]["error"]["code"], -32600);
}

#[test]
fn age_counts_from_when_the_call_was_sent() {
    let mut signer = Rig::signer();
    let good = signer.exchange(&reply("1", RESULT));
    for (before_call, after_call, wanted) in [(300, 9000, Value::Null), (301, 0, json!("stale"))] {
        let mut checker = signer.checker("srv");
        checker.wait(before_call);
        checker.client(&call("1"));
        checker.wait(after_call);
        assert_eq!(reason(&checker.server(&good).unwrap()), wanted);
    }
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
