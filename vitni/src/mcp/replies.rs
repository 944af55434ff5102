//! Matches the server's messages with the calls that they end.

use alloc::{format, string::String, sync::Arc};

use super::{
    Channel, Forward, Relay, RequestId, Step,
    call::{Call, End, State},
    channel::Key,
    check,
    envelope::{self, Envelope},
    message::{self, Message},
    relay::Role,
    report::Reported,
    requests::Request,
    tasks,
};
use crate::{
    encoding::{Timestamp, json::Node, text::Quoted},
    receipt::{Reason, Rejection, Status},
};

/// An agent that is told only of an error tries again, and may then pay twice.
const MAY_HAVE_RUN: &str = ". The tool may have run, so check before you call it again";

/// One message from the server, and what has to be at hand to deal with it.
struct Reply<'a> {
    relay: &'a mut Relay,
    message: &'a Message<'a>,
    channel: &'a Channel,
    now: Timestamp,
    step: &'a mut Step,
    /// What a checker will pass on.
    envelope: Option<Envelope<'a>>,
    /// The call that the message is about, and the result that it gives for it.
    call: Option<Arc<Call>>,
    result: Option<Node<'a>>,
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
        let is_reply = message.result().or(message.get("error")).is_some()
            || (message.get("method").is_none() && message.get("jsonrpc").is_some());
        let answered = message.id().filter(|_| is_reply).and_then(|id| {
            self.answer(&id, channel)
                .map(|request| (id.clone(), request))
                .or_else(|| Some((id.retyped(), self.answer(&id.retyped(), channel)?)))
        });
        let (id, request) = answered.unzip();
        let call = if let Some(Request::Call(call)) = &request { Some(call.clone()) } else { None };
        let mut reply =
            Reply { relay: self, message, channel, now, step, envelope: None, call, result: None };
        match (reply.handle(request.as_ref()), &reply.envelope) {
            (Ok(_), Some(envelope)) => envelope.close(id.as_ref()),
            (Ok(forward), None) => forward,
            (Err(rejection), _) => reply.refuse(id.as_ref(), &rejection),
        }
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
        let envelope = Envelope::read(&reply).ok()?;
        checking.result(call, &reply, result, now, step).ok()?;
        self.open.remove(&key);
        Some(match envelope.close(Some(&key.id)) {
            Forward::Unchanged => Forward::Rewritten(reply.document.text().into()),
            rewritten => rewritten,
        })
    }

    /// Closes the request with this id.
    fn answer(&mut self, id: &RequestId, channel: &Channel) -> Option<Request> {
        let key = channel.key(id.clone());
        let event = channel.event.clone().map(|event| (key.first_alike(), event));
        if channel.is_resumed
            && let Some(request) = event.as_ref().and_then(|event| self.answered.get(event))
        {
            return Some(request.clone());
        }
        let request = self.take_request(&key)?;
        if let Some(event) = event {
            self.answered.insert(event, request.clone());
        }
        Some(request)
    }

    /// The request with this key or, failing that, one that is alike.
    pub(super) fn take_request(&mut self, key: &Key) -> Option<Request> {
        self.open.remove(key).or_else(|| self.cancelled.remove(key)).or_else(|| {
            let other = self.alike(key).next()?.0.clone();
            self.open.remove(&other).or_else(|| self.cancelled.remove(&other))
        })
    }

    /// Has a signer draft the receipt for a call's end, or a checker verify it.
    pub(super) fn end(
        &mut self,
        call: &Call,
        end: End,
        now: Timestamp,
        step: &mut Step,
    ) -> Result<Forward, Rejection> {
        let progress = |state: &State| (state.has_ended, state.has_result);
        let (before, drafted) = (progress(&call.state()), step.drafts.len());
        let forward = match (&mut self.role, end) {
            (Role::Sign(signing), _) => signing.end(call, end, now, step),
            (Role::Check(checking), End::Result(message, result)) => {
                checking.result(call, message, result, now, step)?;
                Forward::Unchanged
            }
            // A checker gives up nothing, since a result that comes after all is still verified.
            (Role::Check(_), _) => return Ok(Forward::Unchanged),
        };
        let mut state = call.state();
        if let Some(draft) = step.drafts.get(drafted)
            && let Some(earlier) = state.last_receipt.replace(draft.seal.clone())
        {
            // Two receipts may be journalled in either order, so only one may have a record.
            let record = earlier.contents().task_record.take();
            draft.seal.contents().task_record = record;
        }
        state.has_ended = true;
        state.has_result |= matches!(end, End::Result(..));
        if progress(&state) != before {
            drop(state);
            self.save_task(call, step);
        }
        Ok(forward)
    }
}

impl<'a> Reply<'a> {
    /// Only a checker rejects.
    fn handle(&mut self, request: Option<&Request>) -> Result<Forward, Rejection> {
        let message = self.message;
        let result = message.result();
        self.result = result;
        if matches!(self.relay.role, Role::Check(_)) {
            self.envelope = Some(Envelope::read(message)?);
        }
        let end = match (message.get("error"), result) {
            (Some(error), _) => End::Error(message, error),
            (None, Some(result)) => End::Result(message, result),
            (None, None) if request.is_some() => End::UNDELIVERED,
            (None, None) => return self.notification(),
        };
        match (request, end, &self.relay.role) {
            (Some(Request::Call(call)), End::Result(_, result), _) => {
                self.call_result(call, result)
            }
            (Some(Request::Call(call)), ..) => self.relay.end(call, end, self.now, self.step),
            (Some(Request::TaskResult(task)), ..) => self.end_task(task, end),
            (Some(Request::TaskState(task)), End::Result(_, state), _) => {
                self.restrict(envelope::TASK);
                self.task_state(task, state)
            }
            (Some(Request::Capabilities(group)), End::Result(_, result), Role::Sign(signing))
                if message.opacity().is_none() =>
            {
                Ok(signing.advertise(result, group))
            }
            // An error with no id is the server's word on a request that it could not read.
            (None, End::Error(_, error), _) if error.is_object() && message.get("id").is_none() => {
                Ok(Forward::Unchanged)
            }
            (None, _, Role::Check(_)) => {
                let id = Quoted(message.get("id").map_or("null", Node::raw));
                let detail = format_args!("no open request has the id {id}");
                Err(Rejection::new(Reason::Malformed, detail))
            }
            (None, ..) if result.is_some_and(|result| result.get("content").is_some()) => {
                let warning = "a result has no receipt: the call that it answers is not known";
                self.step.warnings.push(warning.into());
                Ok(Forward::Unchanged)
            }
            _ => Ok(Forward::Unchanged),
        }
    }

    /// Gives whoever waits for a rejected message an error in its place.
    fn refuse(self, id: Option<&RequestId>, rejection: &Rejection) -> Forward {
        let only_warns = matches!(&self.relay.role, Role::Check(checking) if checking.only_warns);
        let verb = if only_warns { "let through" } else { "refused" };
        let mut what = String::from("a message from the server");
        if let Some(call) = &self.call {
            what = format!("the reply to {}", call.tool());
            self.step.refusals.push(rejection.reason().as_str());
            self.step.files.push(check::refusal(call, self.result, rejection, self.now));
        }
        self.step.warnings.push(format!("{verb} {what}: {rejection}"));
        let consequence = if self.call.is_some() { MAY_HAVE_RUN } else { "" };
        match id {
            _ if only_warns => Forward::Unchanged,
            Some(id) => Forward::Rewritten(message::rejection(id, rejection, consequence)),
            None => Forward::Dropped,
        }
    }

    fn restrict(&mut self, allowed: &[&str]) {
        self.envelope.iter_mut().for_each(|envelope| envelope.restrict(allowed));
    }

    fn notification(&mut self) -> Result<Forward, Rejection> {
        let message = self.message;
        match (message.method().as_deref(), message.get("params")) {
            (Some("notifications/tasks" | "notifications/tasks/status"), Some(state)) => {
                self.restrict(envelope::TASK);
                self.task_state(&state.get_str("taskId").unwrap_or_default(), state)
            }
            _ => Ok(Forward::Unchanged),
        }
    }

    /// A result ends its call, unless it only hands over a task or asks for input.
    fn call_result(&mut self, call: &Arc<Call>, result: Node<'a>) -> Result<Forward, Rejection> {
        let task = tasks::handed_over(result);
        let asks = result.get_str("resultType").is_some_and(|kind| kind == "input_required");
        // Clients show these members whatever else the result says.
        let shown = result.get_each(["content", "structuredContent", "isError"]);
        let goes_on = (task.is_some() || asks) && shown.iter().all(Option::is_none);

        let is_signer = self.envelope.is_none();
        let reported = Reported::in_result(result).filter(|_| goes_on && is_signer);
        // A resumed stream may repeat a handle.
        if let Some(reported) = reported.as_ref().filter(|_| call.state().task.is_none()) {
            reported.apply(call, Status::Ok, self.step);
        }
        if let Some((id, state)) = &task {
            self.relay.begin_task(call, (&self.channel.session, id), *state, self.now, self.step);
        }
        let forward = match task {
            _ if !goes_on => {
                self.relay.end(call, End::Result(self.message, result), self.now, self.step)?
            }
            Some((id, state)) => {
                let is_flat = state.span() == result.span();
                self.restrict(if is_flat { envelope::TASK } else { envelope::HANDLE });
                self.task_state(&id, state)?
            }
            None => {
                self.restrict(envelope::ASKING);
                let end = call.work.has_spent().then_some(End::Asked(self.message, result));
                end.map_or(Ok(Forward::Unchanged), |it| {
                    self.relay.end(call, it, self.now, self.step)
                })?
            }
        };
        Ok(match forward {
            Forward::Unchanged => reported.and_then(|reported| reported.removal()).into(),
            edited => edited,
        })
    }

    fn task_state(&mut self, task: &str, state: Node<'a>) -> Result<Forward, Rejection> {
        if self.envelope.is_some() && state.get_str("taskId").is_some_and(|other| other != task) {
            return Err(Rejection::new(Reason::Malformed, "the reply is about another task"));
        }
        self.result = state.present("result");
        let end = match (self.result, state.present("error")) {
            (Some(result), _) => End::Result(self.message, result),
            (None, Some(error)) => End::Error(self.message, error),
            _ => match state.get_str("status").as_deref() {
                Some("cancelled") => End::UNDELIVERED,
                // A client that learns this need not ask for the result.
                Some("failed") => End::Error(self.message, state),
                _ => return Ok(Forward::Unchanged),
            },
        };
        self.end_task(task, end)
    }

    fn end_task(&mut self, task: &str, end: End) -> Result<Forward, Rejection> {
        self.call =
            self.relay.task(tasks::key_of(&self.channel.session, task), self.now, self.step);
        match (&self.call, end) {
            (Some(call), _) => self.relay.end(call, end, self.now, self.step),
            (None, End::Result(..)) => {
                let why = format!("the call that began the task {} is not known", Quoted(task));
                if self.envelope.is_some() {
                    return Err(Rejection::new(Reason::InputsMismatch, why));
                }
                self.step.warnings.push(format!("a result has no receipt: {why}"));
                Ok(Forward::Unchanged)
            }
            (None, _) => Ok(Forward::Unchanged),
        }
    }
}
