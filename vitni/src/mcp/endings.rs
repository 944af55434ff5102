//! What a host tells a relay besides messages: that a stream broke or was resumed, that a request
//! was turned away, or that a connection closed.

use alloc::{format, vec::Vec};

use super::{
    Channel, Forward, Relay, RequestId, Seal, Step,
    call::End,
    channel::Key,
    message::{self, INTERNAL_ERROR},
    relay::Role,
    requests::Request,
};
use crate::{
    encoding::{Hash, Timestamp},
    receipt::{Cause, Status},
    sign::{Action, Work},
};

/// How many event ids are remembered although their requests have all been answered.
const RECENT_EVENTS: usize = 20_000;

impl Relay {
    /// Notes the channel's [event](Channel::event), and says whether a stream can be resumed there.
    pub fn note_event(&mut self, channel: &Channel) -> bool {
        let Some(event) = channel.event.as_ref().filter(|id| !id.is_empty()) else { return false };
        // Taking one exchange for another would pair a result with the wrong arguments.
        let (event, own) = (event_name(channel, event), Some(channel.exchange));
        let is_own = self.events.get(&event).is_none_or(|exchange| *exchange == own);
        self.events.insert(event, own.filter(|_| is_own));
        self.forget_old_events();
        is_own || !channel.session.is_empty()
    }

    /// Keeps the recent events, and those of any exchange that may still have an open request.
    fn forget_old_events(&mut self) {
        let first_open = self.open.oldest().map_or(u64::MAX, |key| key.exchange);
        while self.events.len() > RECENT_EVENTS
            && let Some(&event) = self.events.oldest()
            && matches!(self.events.get(&event), Some(Some(exchange)) if *exchange < first_open)
        {
            self.events.remove(&event);
        }
    }

    /// Has `channel` go on from the stream that carried the event with this id.
    pub fn resume(&self, channel: &mut Channel, last_event: &str) {
        channel.is_resumed = true;
        if let Some(Some(exchange)) = self.events.get(&event_name(channel, last_event)) {
            channel.exchange = *exchange;
        }
    }

    /// Whether this request still awaits its reply.
    #[doc(hidden)]
    pub fn is_open(&self, id: &RequestId, channel: &Channel) -> bool {
        self.open.get(&channel.key(id.clone())).is_some()
    }

    /// Stops waiting for the reply to this request. If it was still open, the step forwards an
    /// error that says `why`. A result that comes after all gets a receipt too.
    pub fn abandon(
        &mut self,
        id: &RequestId,
        why: &str,
        channel: &Channel,
        now: Timestamp,
    ) -> Step {
        let mut step = Step::dropping();
        let key = channel.key(id.clone());
        // An error would tell the client that the server ended its subscription on purpose.
        let is_listening = matches!(self.open.get(&key), Some(Request::Listening));
        if self.cancel(key, now, &mut step) && !is_listening {
            step.forward = Forward::Rewritten(message::error(Some(id), INTERNAL_ERROR, why));
        }
        step
    }

    /// Forgets a request that no reply can come for, so that its id may be used again. If it is
    /// still open, the server never took it, so it gets a receipt only if it has a started one to
    /// finish. That receipt has `status`.
    pub fn forget(
        &mut self,
        id: &RequestId,
        status: Status,
        channel: &Channel,
        now: Timestamp,
    ) -> Step {
        let (key, mut step) = (channel.key(id.clone()), Step::dropping());
        self.cancelled.remove(&key);
        if let Some(Request::Call(call)) = self.open.remove(&key)
            && call.work.has_spent()
        {
            _ = self.end(&call, End::Unanswered(status), now, &mut step);
        }
        step
    }

    /// Has a signer make the started receipt of a call that is about to delegate, unless it has
    /// one. Once the step [has started](Step::has_started), that is [`Work::started`].
    pub fn start(&mut self, work: &Work, now: Timestamp) -> Step {
        let mut step = Step::dropping();
        if let Role::Sign(signing) = &mut self.role {
            signing.start(work, now, &mut step);
        }
        step
    }

    /// Has a signer make the receipt for an action that is no MCP call, and put it in `seal`.
    /// `is_attached` says whether the caller passes the receipt on.
    #[doc(hidden)]
    pub fn sign(&mut self, action: Action, seal: &Seal, is_attached: bool, now: Timestamp) -> Step {
        let mut step = Step::dropping();
        if let Role::Sign(signing) = &mut self.role {
            signing.draft(action, is_attached, now, &mut step);
            step.drafts[0].seal = seal.clone();
        }
        step
    }

    /// Takes a client's step that [has not started](Step::has_started), and gives one that answers
    /// its requests with errors.
    pub fn refuse_unstarted(&mut self, unstarted: Step, channel: &Channel, now: Timestamp) -> Step {
        let why = "the started receipt cannot be recorded, so the tool was not called";
        let (mut step, mut errors) = (Step::dropping(), Vec::new());
        for id in &unstarted.opened {
            let mut ended = self.forget(id, Status::Rejected(Cause::InternalError), channel, now);
            step.drafts.append(&mut ended.drafts);
            step.files.append(&mut ended.files);
            step.refusals.push("unavailable");
            errors.push(message::error(Some(id), INTERNAL_ERROR, why));
        }
        let earlier = unstarted.reply.as_deref().map(|batch| batch.trim_matches(['[', ']']).into());
        errors.extend(earlier);
        step.reply =
            if errors.len() > 1 { Some(format!("[{}]", errors.join(","))) } else { errors.pop() };
        step
    }

    /// Ends the calls and tasks that are open in a session; or, given `None`, in all. A call's
    /// result that comes after all gets a receipt too.
    pub fn close(&mut self, session: Option<&str>, now: Timestamp) -> Step {
        let is_closed = |key: &Key| session.is_none_or(|session| session == key.session);
        let mut step =
            self.cancel_from(&Key::first_of(session.unwrap_or_default()), is_closed, now);
        self.drop_tasks_of(session, now, &mut step);
        step
    }

    /// Ends the calls that are open in one [exchange](Channel::exchange). Its tasks go on.
    pub fn close_exchange(&mut self, channel: &Channel, now: Timestamp) -> Step {
        let first = Key::first_of(&channel.session);
        let session =
            self.open.entries_from(&first).take_while(|(key, _)| key.session == first.session);
        let own = session.map(|(key, _)| key).filter(|key| key.exchange == channel.exchange);
        let mut step = Step::dropping();
        for key in own.cloned().collect::<Vec<_>>() {
            self.cancel(key, now, &mut step);
        }
        step
    }

    /// Ends the calls that are open, for a relay that is stopping while its server goes on with the
    /// [tasks that are kept](Self::keep_tasks).
    pub fn cancel_calls(&mut self, now: Timestamp) -> Step {
        self.cancel_from(&Key::first_of(""), |_| true, now)
    }

    /// Ends the calls and tasks that are open. A result that comes after all gets a receipt too.
    pub fn cancel_all(&mut self, now: Timestamp) -> Step {
        let mut step = self.cancel_calls(now);
        for call in self.tasks.calls.values().cloned().collect::<Vec<_>>() {
            self.give_up(&call, now, &mut step);
        }
        step
    }

    fn cancel_from(
        &mut self,
        first: &Key,
        is_wanted: impl Fn(&Key) -> bool,
        now: Timestamp,
    ) -> Step {
        let mut step = Step::dropping();
        for key in self.open.keys_from(first, is_wanted) {
            self.cancel(key, now, &mut step);
        }
        step
    }
}

fn event_name(channel: &Channel, id: &str) -> Hash {
    Hash::of([&channel.session, "\n", id].concat())
}
