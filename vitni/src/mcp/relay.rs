//! Follows the client's requests until they are answered.

use alloc::{
    format,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};

use super::{
    Checking, Forward, MAX_MESSAGE_BYTES, Outline, RequestId, Signing, Step,
    call::{Call, End},
    message::{self, INTERNAL_ERROR, INVALID_REQUEST, Message},
    recent::Recent,
};
use crate::{
    Hash, Keyring, Reason, Rejection, Timestamp,
    json::{ErrorKind, Node},
    work::MAX_NAME_BYTES,
};

/// How many open requests, and how many tasks, are followed. Past that the oldest is given up.
const MAX_OPEN: usize = 100_000;
/// How many cancelled requests, and how many replies that may be sent again, are remembered.
const MAX_CLOSED: usize = 10_000;
/// The most messages in a batch. A tiny one can call for a long error or warning.
const MAX_BATCH: usize = 10_000;

/// Stands between MCP clients and one server, and signs or checks the result of every tool call.
#[derive(Debug)]
pub struct Relay {
    pub(super) role: Role,
    pub(super) open: Recent<Key, Request>,
    /// A server may answer these all the same.
    pub(super) cancelled: Recent<Key, Request>,
    /// By the event that carried the reply, which a server sends again when a stream is resumed.
    pub(super) answered: Recent<(Key, String), Request>,
    /// By session and task id.
    pub(super) tasks: Recent<(String, String), Arc<Call>>,
    calls: u64,
    is_keeping: bool,
    refusal: Option<String>,
}

#[derive(Debug)]
pub(super) enum Role {
    Sign(Signing),
    Check(Checking),
}

/// Where a message travels. The default suits a single connection, such as stdio.
#[derive(Clone, Debug, Default)]
pub struct Channel {
    /// The session. Request ids and task ids mean something only within it.
    pub session: String,
    /// Without sessions, a number for each HTTP request, since every client counts ids from 1.
    pub exchange: u64,
    /// The [hash](crate::token_hash) of the client's bearer token.
    pub token: Option<Hash>,
    /// The id of the server-sent event that carries the message.
    pub event: Option<String>,
    /// Whether the stream resumes an earlier one, so that its events may have come before.
    pub is_resumed: bool,
}

/// Who sent a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one that calls tools.
    Client,
    /// The one that has them.
    Server,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    session: String,
    exchange: u64,
    pub(super) id: RequestId,
}

impl Channel {
    pub(super) fn key(&self, id: RequestId) -> Key {
        Key { session: self.session.clone(), exchange: self.exchange, id }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Request {
    Call(Arc<Call>),
    /// For the result of this task.
    TaskResult(String),
    /// For the state of this task, which may have its result inside.
    TaskState(String),
    /// For the server's capabilities, which take keys in this group.
    Capabilities(&'static str),
    Other,
}

impl Relay {
    /// A relay that adds receipts, and passes on whatever it does not understand.
    pub fn signing(signing: Signing) -> Self {
        Self::new(Role::Sign(signing))
    }

    /// A relay that lets no tool result reach the client unless its receipt verifies.
    pub fn checking(checking: Checking) -> Self {
        Self::new(Role::Check(checking))
    }

    fn new(role: Role) -> Self {
        Self {
            role,
            open: Recent::new(MAX_OPEN),
            cancelled: Recent::new(MAX_CLOSED),
            answered: Recent::new(MAX_CLOSED),
            tasks: Recent::new(MAX_OPEN),
            calls: 0,
            is_keeping: false,
            refusal: None,
        }
    }

    /// Whether to hand out each receipt's content in [`Step::kept`].
    pub fn keeping(&mut self, is_keeping: bool) {
        self.is_keeping = is_keeping;
    }

    /// Has a signer advertise these keys from now on.
    pub fn advertise(&mut self, keys: &Keyring) {
        if let Role::Sign(signing) = &mut self.role {
            signing.advertisement = keys.advertisement();
        }
    }

    /// Has a signer give every receipt this policy from now on.
    pub fn log_policy(&mut self, log_policy: crate::LogPolicy) {
        if let Role::Sign(signing) = &mut self.role {
            signing.log_policy = log_policy;
        }
    }

    /// Answers new tool calls with this error, such as while the journal cannot be written; or,
    /// given `None`, lets them through again.
    pub fn refuse_calls(&mut self, why: Option<String>) {
        self.refusal = why;
    }

    /// Takes a message, or a batch of them, from the client.
    pub fn client_sent(&mut self, message: &[u8], channel: &Channel, now: Timestamp) -> Step {
        each_message(message, |message, step| self.client_message(message, channel, now, step))
    }

    /// Takes a message, or a batch of them, from the server.
    pub fn server_sent(&mut self, message: &[u8], channel: &Channel, now: Timestamp) -> Step {
        each_message(message, |message, step| self.server_message(message, channel, now, step))
    }

    /// Takes what is known of a message over [`MAX_MESSAGE_BYTES`]. Whoever waits for it, or for
    /// the reply to it, gets an error.
    pub fn too_large(
        &mut self,
        from: Side,
        outline: &Outline,
        channel: &Channel,
        now: Timestamp,
    ) -> Step {
        let message = Message::outlined(outline, ErrorKind::TooLarge.into());
        let why = format!("the message is over {} MiB", MAX_MESSAGE_BYTES >> 20);
        let mut step = Step { forward: Forward::Dropped, ..Step::default() };
        step.warnings.push(format!("dropped a message: {why}"));
        let id = message.id();
        let error = |code| message::error(id.as_ref(), code, &why);
        match (&id, message.method()) {
            (Some(id), None) => {
                step.forward = Forward::Rewritten(error(INTERNAL_ERROR));
                if from == Side::Server {
                    let request = self.open.remove(&channel.key(id.clone()));
                    self.give_up(request, now, &mut step);
                }
            }
            (Some(_), Some(_)) => step.reply = Some(error(INVALID_REQUEST)),
            (None, None) if from == Side::Client => step.reply = Some(error(INVALID_REQUEST)),
            (None, _) => {}
        }
        step
    }

    /// Says that no reply to this request will come. If it was still open, the step forwards an
    /// error that says `why`.
    pub fn abandon(
        &mut self,
        id: &RequestId,
        why: &str,
        channel: &Channel,
        now: Timestamp,
    ) -> Step {
        let mut step = Step { forward: Forward::Dropped, ..Step::default() };
        if self.cancel(channel.key(id.clone()), now, &mut step) {
            step.forward = Forward::Rewritten(message::error(Some(id), INTERNAL_ERROR, why));
        }
        step
    }

    /// Forgets a request that the server turned away unread, so that it may be sent again.
    pub fn forget(&mut self, id: &RequestId, channel: &Channel) {
        self.open.remove(&channel.key(id.clone()));
    }

    /// Ends the calls and tasks that are open in a session; or, given `None`, in all.
    pub fn close(&mut self, session: Option<&str>, now: Timestamp) -> Step {
        let is_closed = |other: &str| session.is_none_or(|session| session == other);
        let mut step = Step { forward: Forward::Dropped, ..Step::default() };
        let tasks = self.tasks.take_where(|(session, _)| is_closed(session));
        let requests = self.open.take_where(|key| is_closed(&key.session));
        for request in requests.into_iter().chain(tasks.into_iter().map(Request::Call)) {
            self.give_up(Some(request), now, &mut step);
        }
        step
    }

    fn client_message(
        &mut self,
        message: &Message,
        channel: &Channel,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        let Some(method) = message.method() else { return Forward::Unchanged };
        let Some(id) = message.id() else {
            if method == "notifications/cancelled"
                && let Some(id) = message.param("requestId").and_then(RequestId::of)
            {
                self.cancel(channel.key(id), now, step);
            } else if method == "tools/call" {
                // A server might carry it out, and nothing would record that.
                step.warnings.push("dropped a tool call that has no id".into());
                return Forward::Dropped;
            }
            return Forward::Unchanged;
        };
        let key = channel.key(id);
        match self.admit(&method, message, &key, now, step) {
            Ok(request) => {
                if let Request::Call(call) = &request {
                    channel.token.map(|token| call.work.set_action_ref(token));
                    step.calls.push(call.work.clone());
                }
                step.opened.push(key.id.clone());
                let oldest = self.open.insert(key, request);
                self.give_up(oldest, now, step);
                Forward::Unchanged
            }
            Err(error) => {
                step.reply = Some(error);
                Forward::Dropped
            }
        }
    }

    /// What a request is for, or the error that refuses it.
    fn admit(
        &mut self,
        method: &str,
        message: &Message,
        key: &Key,
        now: Timestamp,
        step: &mut Step,
    ) -> Result<Request, String> {
        let refuse = |code, why: &str| Err(message::error(Some(&key.id), code, why));
        // With two requests under one id, a result could be signed for the wrong arguments.
        if self.open.get(key).or(self.cancelled.get(key)).is_some() {
            return refuse(INVALID_REQUEST, "an earlier request with this id has no reply yet");
        }
        let name = |member| message.param(member).and_then(Node::as_str).unwrap_or_default();
        if [key.id.as_json(), &name("taskId")].iter().any(|id| id.len() > MAX_NAME_BYTES) {
            return refuse(INVALID_REQUEST, "the id is too long");
        }
        Ok(match method {
            "tools/call" => {
                if let Some(why) = &self.refusal {
                    return refuse(INTERNAL_ERROR, why);
                } else if name("name").len() > MAX_NAME_BYTES {
                    return refuse(INVALID_REQUEST, "the tool's name is too long");
                }
                self.calls += 1;
                let call = Call::read(message, self.calls, self.is_keeping, now, step);
                if let (Role::Check(_), Some(why)) = (&self.role, &call.fault) {
                    let detail = format_args!("no receipt could match these arguments: {why}");
                    let rejection = Rejection::new(Reason::AmbiguousContent, detail);
                    return Err(message::rejection(&key.id, &rejection));
                }
                Request::Call(Arc::new(call))
            }
            "tasks/result" => Request::TaskResult(name("taskId").to_string()),
            "tasks/get" | "tasks/cancel" => Request::TaskState(name("taskId").to_string()),
            "initialize" => Request::Capabilities("experimental"),
            "server/discover" => Request::Capabilities("extensions"),
            _ => Request::Other,
        })
    }

    /// Says whether the request was open.
    fn cancel(&mut self, key: Key, now: Timestamp, step: &mut Step) -> bool {
        let Some(request) = self.open.remove(&key) else { return false };
        self.cancelled.insert(key, request.clone());
        self.give_up(Some(request), now, step);
        true
    }

    pub(super) fn give_up(&mut self, request: Option<Request>, now: Timestamp, step: &mut Step) {
        if let (Role::Sign(signing), Some(Request::Call(call))) = (&mut self.role, request) {
            signing.end(&call, End::Undelivered, now, step);
        }
    }
}

/// Handles a message, or each in a batch.
fn each_message(bytes: &[u8], mut handle: impl FnMut(&Message, &mut Step) -> Forward) -> Step {
    let (message, mut step) = (Message::read(bytes), Step::default());
    let root = message.document.root();
    if !root.is_array() {
        step.forward = handle(&message, &mut step);
        return step;
    }
    if root.items().nth(MAX_BATCH).is_some() {
        let why = format!("a batch has over {MAX_BATCH} messages");
        step.reply = Some(message::error(None, INVALID_REQUEST, &why));
        step.warnings.push(format!("dropped a message: {why}"));
        return Step { forward: Forward::Dropped, ..step };
    }
    let (mut forwards, mut replies, mut is_changed) = (Vec::new(), Vec::new(), false);
    for item in root.items() {
        let forward = handle(&Message::read(item.raw().as_bytes()), &mut step);
        is_changed |= forward != Forward::Unchanged;
        replies.extend(step.reply.take());
        match forward {
            Forward::Unchanged => forwards.push(item.raw().into()),
            Forward::Edited(edit) => forwards.push(edit.applied_to(item.raw())),
            Forward::Rewritten(text) => forwards.push(text),
            Forward::Dropped => {}
        }
    }
    let batch = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(",")));
    step.reply = batch(replies);
    if is_changed {
        step.forward = batch(forwards).map_or(Forward::Dropped, Forward::Rewritten);
    }
    step
}
