//! The MCP relay, as a signer and as a checker.

mod checker;
mod freshness;
mod limits;
mod outbox;
mod reports;
mod signer;
mod tasks;
mod through_both;

use std::time::Duration;

use serde_json::Value;
use vitni::{
    Cause, Keyring, Performer, Receipt, SigningKey, Stamp, Status, Timestamp, Verifier,
    mcp::{Channel, Checking, Parcel, Relay, Seal, Signing, Step},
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
    files: Vec<Parcel>,
}

impl Rig {
    fn signer() -> Self {
        let (performer, mut keys) =
            (Performer::new("srv", "k", SigningKey::generate()), Keyring::new());
        keys.trust(&performer).unwrap();
        Self::new(Relay::signing(Signing::new(&keys, Stamp::now().nonce)), performer, keys)
    }

    fn checker(&self, performer_id: &str) -> Self {
        self.checker_with(Checking::new(Verifier::new(self.keys.clone()), performer_id))
    }

    fn checker_with(&self, checking: Checking) -> Self {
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
            files: vec![],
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
        self.files.append(&mut step.files);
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

/// A signer behind a checker.
struct Pair {
    signer: Rig,
    checker: Rig,
}

impl Pair {
    fn new() -> Self {
        let signer = Rig::signer();
        Self { checker: signer.checker("srv"), signer }
    }

    /// Gives the request as the server gets it.
    fn client(&mut self, message: &str) -> String {
        self.signer.client(&self.checker.client(message).unwrap()).unwrap()
    }

    fn server(&mut self, message: &str) -> String {
        self.checker.server(&self.signer.server(message).unwrap()).unwrap()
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
