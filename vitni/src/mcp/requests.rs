//! Follows the client's requests until they are answered.

use alloc::{
    format,
    string::{String, ToString},
    sync::Arc,
};
use core::mem;

use super::{
    Channel, Forward, Relay, RequestId, Step,
    call::{Call, End},
    channel::Key,
    message::{self, INTERNAL_ERROR, INVALID_REQUEST, Message, ambiguity},
    relay::{MAX_OPEN, Role},
    tasks::key_of,
};
use crate::{
    encoding::{Timestamp, json::Node},
    receipt::{Reason, Rejection},
    sign::work::MAX_NAME_BYTES,
};

#[derive(Clone, Debug)]
pub(super) enum Request {
    Call(Arc<Call>),
    /// For the result of this task.
    TaskResult(String),
    /// For the state of this task, which may have its result inside.
    TaskState(String),
    /// For the server's capabilities, which take keys in this group.
    Capabilities(&'static str),
    /// For a stream of notifications, which may end with no reply.
    Listening,
    Other,
}

impl Request {
    /// Whether a reply to either is as good a reply to the other.
    fn repeats(&self, earlier: &Self) -> bool {
        let asked = |call: &Call| {
            (call.work.method().clone(), call.work.inputs(), call.work.known().ext.answers)
        };
        match (self, earlier) {
            (Self::Call(call), Self::Call(earlier)) => asked(call) == asked(earlier),
            (Self::TaskResult(task), Self::TaskResult(earlier))
            | (Self::TaskState(task), Self::TaskState(earlier)) => task == earlier,
            _ => mem::discriminant(self) == mem::discriminant(earlier),
        }
    }
}

impl Relay {
    pub(super) fn client_message(
        &mut self,
        message: &Message,
        channel: &Channel,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        if let Role::Check(checking) = &mut self.role {
            checking.note_time(now);
        }
        if let Some(why) = disguise(message) {
            step.reply = Some(message::error(message.id().as_ref(), INVALID_REQUEST, &why));
            step.warnings.push(format!("dropped a message: {why}"));
            return Forward::Dropped;
        }
        let Some(method) = message.method() else { return Forward::Unchanged };
        let Some(id) = message.id() else {
            if method == "notifications/cancelled"
                && let Some(id) = message.param("requestId").and_then(RequestId::of)
            {
                let key = channel.key(id);
                for key in self.open.keys_from(&key.first_alike(), |other| key.is_alike(other)) {
                    self.cancel(key, now, step);
                }
            } else if method == "tools/call" {
                // A server might carry it out, and nothing would record that.
                step.warnings.push("dropped a tool call that has no id".into());
                return Forward::Dropped;
            }
            return Forward::Unchanged;
        };
        let key = channel.key(id);
        step.is_listening |= method == "subscriptions/listen";
        let request = match self.admit(&method, message, &key, channel, now, step) {
            Ok(request) => request,
            Err(error) => {
                step.reply = Some(error);
                return Forward::Dropped;
            }
        };
        let mut forward = Forward::Unchanged;
        if let Request::Call(call) = &request {
            step.calls.push(call.work.clone());
            // Only the outline of an unreadable message is at hand, so it cannot be edited.
            let params = message.get("params").filter(|_| message.opacity().is_none());
            match &mut self.role {
                Role::Check(checking) => forward = checking.challenge_call(call, params),
                Role::Sign(signing) if signing.starts_every_call => {
                    forward = signing.start_request(call, params, now, step);
                }
                Role::Sign(_) => {}
            }
        }
        if let Some(oldest) = self.open.oldest().filter(|_| self.open.len() == MAX_OPEN).cloned() {
            self.cancel(oldest, now, step);
        }
        step.opened.push(key.id.clone());
        self.open.insert(key, request);
        forward
    }

    /// What a request is for, or the error that refuses it.
    fn admit(
        &mut self,
        method: &str,
        message: &Message,
        key: &Key,
        channel: &Channel,
        now: Timestamp,
        step: &mut Step,
    ) -> Result<Request, String> {
        let refuse = |code, why: &str| Err(message::error(Some(&key.id), code, why));
        let name = |member| message.param(member).and_then(Node::as_str).unwrap_or_default();
        if [key.id.as_json(), &name("taskId")].iter().any(|id| id.len() > MAX_NAME_BYTES) {
            return refuse(INVALID_REQUEST, "the id is too long");
        }
        let request = match method {
            "tools/call" => {
                if let Some(why) = &self.refusal {
                    step.refusals.push("unavailable");
                    return refuse(INTERNAL_ERROR, why);
                } else if name("name").len() > MAX_NAME_BYTES {
                    return refuse(INVALID_REQUEST, "the tool's name is too long");
                }
                self.calls += 1;
                let call = Call::read(message, channel, self.calls, self.is_keeping, now, step);
                if let (Role::Check(checking), Some(why)) = (&self.role, &call.fault)
                    && !checking.only_warns
                {
                    let detail = format_args!("no receipt could match these arguments: {why}");
                    let rejection = Rejection::new(Reason::AmbiguousContent, detail);
                    step.refusals.push(rejection.reason().as_str());
                    return Err(message::rejection(&key.id, &rejection, ""));
                }
                Request::Call(Arc::new(call))
            }
            "tasks/update" => {
                let call = self.task(key_of(&channel.session, &name("taskId")), now, step);
                if let Some((call, answers)) = call.zip(message.param("inputResponses")) {
                    call.add_answers(answers);
                    self.save_task(&call, step);
                }
                Request::Other
            }
            "tasks/result" => Request::TaskResult(name("taskId").to_string()),
            "tasks/get" | "tasks/cancel" => Request::TaskState(name("taskId").to_string()),
            "initialize" => Request::Capabilities("experimental"),
            "server/discover" => Request::Capabilities("extensions"),
            "subscriptions/listen" => Request::Listening,
            _ => Request::Other,
        };
        // With two different requests under one id, a result could be signed for the wrong
        // arguments.
        let is_retry =
            |(other, earlier): (&Key, &Request)| other != key && request.repeats(earlier);
        if !self.alike(key).all(is_retry) {
            return refuse(INVALID_REQUEST, "an earlier request with this id has no reply yet");
        }
        Ok(request)
    }

    /// The unanswered requests that a reply with this key may be for.
    pub(super) fn alike(&self, key: &Key) -> impl Iterator<Item = (&Key, &Request)> {
        let first = key.first_alike();
        let lists = [&self.open, &self.cancelled].map(|requests| requests.entries_from(&first));
        lists.into_iter().flat_map(|list| list.take_while(|(other, _)| key.is_alike(other)))
    }

    /// Ends a request, and remembers it in case the server answers all the same. Says whether the
    /// request was open.
    pub(super) fn cancel(&mut self, key: Key, now: Timestamp, step: &mut Step) -> bool {
        let Some(request) = self.open.remove(&key) else { return false };
        if let Request::Call(call) = &request {
            self.give_up(call, now, step);
        }
        self.cancelled.insert(key, request);
        true
    }

    pub(super) fn give_up(&mut self, call: &Call, now: Timestamp, step: &mut Step) {
        // Only a result can be rejected.
        _ = self.end(call, End::UNDELIVERED, now, step);
    }
}

/// Why a server might find a tool call in a message where we find none, and so run it with no
/// receipt. Some read UTF-16, in which JSON has zero bytes.
fn disguise(message: &Message) -> Option<String> {
    if message.opacity().is_some() {
        return message.bytes.contains(&0).then(|| "the message is not UTF-8".into());
    }
    ambiguity(message.document.root(), &["id", "method", "params"])
}
