//! Matches the server's messages with the calls that they end.

use alloc::{format, sync::Arc};

use super::{
    Channel, Forward, Relay, RequestId, Step,
    call::{self, Call, End},
    check,
    message::{self, Message},
    relay::Role,
    requests::Request,
};
use crate::{
    encoding::{Timestamp, json::Node, text::Quoted},
    receipt::{Reason, Rejection},
    sign::work::MAX_NAME_BYTES,
};

/// One message from the server, and what has to be at hand to deal with it.
struct Reply<'a> {
    relay: &'a mut Relay,
    message: &'a Message<'a>,
    channel: &'a Channel,
    now: Timestamp,
    step: &'a mut Step,
}

impl Relay {
    pub(super) fn server_message(
        &mut self,
        message: &Message,
        channel: &Channel,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        if let Some(forward) = self.reply_behind_text(message, channel, now, step) {
            return forward;
        }
        // The server's own requests have ids too, which have nothing to do with the client's.
        let root = message.document.root();
        let is_reply = root.get("result").or(message.get("error")).is_some()
            || (message.get("method").is_none() && message.get("jsonrpc").is_some());
        let id = message.id().filter(|_| is_reply);
        let request = id.as_ref().and_then(|id| self.answer(id, channel));
        let reply = Reply { relay: self, message, channel, now, step };
        reply.handle(id.as_ref(), request.as_ref()).unwrap_or_else(|rejection| {
            let waiting = match request {
                Some(_) => id,
                None => id
                    .map(|id| id.look_alike())
                    .filter(|id| self.open.remove(&channel.key(id.clone())).is_some()),
            };
            let what = match &request {
                Some(Request::Call(call)) => format!("the reply to {}", call.tool()),
                _ => "a message from the server".into(),
            };
            step.warnings.push(format!("refused {what}: {rejection}"));
            waiting.map_or(Forward::Dropped, |id| {
                Forward::Rewritten(message::rejection(&id, &rejection))
            })
        })
    }

    /// A server that prints text with no line end joins it to its next reply. But a line of a log
    /// that quotes some reply looks the same, so only a receipt that verifies can end the call.
    fn reply_behind_text(
        &mut self,
        line: &Message,
        channel: &Channel,
        now: Timestamp,
        step: &mut Step,
    ) -> Option<Forward> {
        let reply = line.behind_text()?;
        let (key, result) = (channel.key(reply.id()?), reply.get("result")?);
        let Request::Call(call) = self.open.get(&key)? else { return None };
        step.warnings.push(format!(
            "the server put other text before a reply to {}; it has to log to stderr, not stdout",
            call.tool()
        ));
        let Role::Check(checking) = &mut self.role else { return None };
        check::well_formed(&reply).ok()?;
        checking.result(call, &reply, result, now, step).ok()?;
        self.open.remove(&key);
        Some(Forward::Rewritten(reply.document.text().into()))
    }

    /// Closes the request with this id.
    fn answer(&mut self, id: &RequestId, channel: &Channel) -> Option<Request> {
        let key = channel.key(id.clone());
        let event = channel.event.clone().map(|event| (key.clone(), event));
        if channel.is_resumed
            && let Some(request) = event.as_ref().and_then(|event| self.answered.get(event))
        {
            return Some(request.clone());
        }
        let request = self.open.remove(&key).or_else(|| self.cancelled.remove(&key))?;
        if let Some(event) = event {
            self.answered.insert(event, request.clone());
        }
        Some(request)
    }
}

impl<'a> Reply<'a> {
    /// Only a checker rejects.
    fn handle(
        mut self,
        id: Option<&RequestId>,
        request: Option<&Request>,
    ) -> Result<Forward, Rejection> {
        let message = self.message;
        if self.is_checker() {
            check::well_formed(message)?;
        }
        let result = message.document.root().get("result");
        let end = match (message.get("error"), result) {
            (Some(error), _) => End::Error(message, error),
            (None, Some(result)) => End::Result(message, result),
            (None, None) if request.is_some() => End::Undelivered,
            (None, None) => return self.notification(),
        };
        match (request, end) {
            (Some(Request::Call(call)), End::Result(_, result)) => self.call_result(call, result),
            (Some(Request::Call(call)), _) => self.end(call, end),
            (Some(Request::TaskResult(task)), _) => self.end_task(task, end),
            (Some(Request::TaskState(task)), End::Result(_, state)) => self.task_state(task, state),
            (Some(Request::Capabilities(group)), End::Result(_, result)) => {
                match &self.relay.role {
                    Role::Sign(signing) => Ok(signing.advertise(message, result, group)),
                    Role::Check(_) => Ok(Forward::Unchanged),
                }
            }
            // An error with no id is the server's word on a request that it could not read.
            (None, End::Error(..)) if message.get("id").is_none() => Ok(Forward::Unchanged),
            (None, _) if self.is_checker() => {
                let id = Quoted(id.map_or("null", RequestId::as_json));
                let detail = format_args!("no open request has exactly the id {id}");
                Err(Rejection::new(Reason::Malformed, detail))
            }
            (None, _) => {
                let meant = id.map(RequestId::look_alike);
                if let Some(meant) = meant.filter(|id| self.relay.is_open(id, self.channel)) {
                    let meant = Quoted(meant.as_json());
                    let warning = format!("a reply has no receipt: its id only looks like {meant}");
                    self.step.warnings.push(warning);
                } else if result.is_some_and(|result| result.get("content").is_some()) {
                    let warning = "a result has no receipt: the call that it answers is not known";
                    self.step.warnings.push(warning.into());
                }
                Ok(Forward::Unchanged)
            }
            _ => Ok(Forward::Unchanged),
        }
    }

    fn is_checker(&self) -> bool {
        matches!(self.relay.role, Role::Check(_))
    }

    fn notification(&mut self) -> Result<Forward, Rejection> {
        let message = self.message;
        match (message.method().as_deref(), message.get("params")) {
            (Some("notifications/tasks" | "notifications/tasks/status"), Some(state)) => {
                self.task_state(&state.get_str("taskId").unwrap_or_default(), state)
            }
            _ => Ok(Forward::Unchanged),
        }
    }

    fn call_result(&mut self, call: &Arc<Call>, result: Node<'a>) -> Result<Forward, Rejection> {
        let handle = call::task_handle(result);
        if let Some((task, _)) = &handle
            && task.len() > MAX_NAME_BYTES
        {
            // No request for its result would be let through.
            self.step.warnings.push(format!("the task of {} has too long an id", call.tool()));
            self.relay.give_up(Some(Request::Call(Arc::clone(call))), self.now, self.step);
        } else if let Some((task, _)) = &handle {
            let key = (self.channel.session.clone(), task.as_ref().into());
            let displaced = self.relay.tasks.insert(key, Arc::clone(call));
            let displaced = displaced.filter(|other| other.serial != call.serial);
            self.relay.give_up(displaced.map(Request::Call), self.now, self.step);
        }
        match handle {
            _ if !call::is_interim(result) => self.end(call, End::Result(self.message, result)),
            Some((task, state)) => self.task_state(&task, state),
            None if call.work.has_spent() => self.end(call, End::Asked(self.message, result)),
            None => Ok(Forward::Unchanged),
        }
    }

    fn task_state(&mut self, task: &str, state: Node<'a>) -> Result<Forward, Rejection> {
        if self.is_checker() && state.get_str("taskId").is_some_and(|other| other != task) {
            return Err(Rejection::new(Reason::Malformed, "the reply is about another task"));
        }
        let end = match (state.present("result"), state.present("error")) {
            (Some(result), _) => End::Result(self.message, result),
            (None, Some(error)) => End::Error(self.message, error),
            _ => match state.get_str("status").as_deref() {
                Some("cancelled") => End::Undelivered,
                // A client that learns this need not ask for the result.
                Some("failed") => End::Error(self.message, state),
                _ => return Ok(Forward::Unchanged),
            },
        };
        self.end_task(task, end)
    }

    fn end_task(&mut self, task: &str, end: End) -> Result<Forward, Rejection> {
        let call = self.relay.tasks.get(&(self.channel.session.clone(), task.into())).cloned();
        match (call, end) {
            (Some(call), _) => self.end(&call, end),
            (None, End::Result(..)) => {
                let why = format!("the call that began the task {} is not known", Quoted(task));
                if self.is_checker() {
                    return Err(Rejection::new(Reason::InputsMismatch, why));
                }
                self.step.warnings.push(format!("a result has no receipt: {why}"));
                Ok(Forward::Unchanged)
            }
            (None, _) => Ok(Forward::Unchanged),
        }
    }

    fn end(&mut self, call: &Call, end: End) -> Result<Forward, Rejection> {
        match (&mut self.relay.role, end) {
            (Role::Sign(signing), _) => Ok(signing.end(call, end, self.now, self.step)),
            (Role::Check(checking), End::Result(message, result)) => checking
                .result(call, message, result, self.now, self.step)
                .map(|()| Forward::Unchanged),
            (Role::Check(_), _) => Ok(Forward::Unchanged),
        }
    }
}
