//! Follows the client's requests until they are answered.

use alloc::{
    string::{String, ToString},
    sync::Arc,
};

use super::{
    Channel, Forward, Relay, RequestId, Step,
    call::{Call, End},
    channel::Key,
    message::{self, INTERNAL_ERROR, INVALID_REQUEST, Message},
    relay::Role,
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
    Other,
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
    pub(super) fn cancel(&mut self, key: Key, now: Timestamp, step: &mut Step) -> bool {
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
