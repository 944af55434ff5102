//! The state machine that a proxy or a wrapper drives.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use super::{
    Channel, Checking, Forward, MAX_MESSAGE_BYTES, Outline, RequestId, Side, Signing, Step,
    batch::each_message,
    call::Call,
    channel::Key,
    message::{self, INTERNAL_ERROR, INVALID_REQUEST, Message},
    recent::Recent,
    requests::Request,
    secrets::Secrets,
};
use crate::{
    crypto::{Signer, key::Sealed},
    encoding::{Hash, Timestamp, json::ErrorKind},
    receipt::LogPolicy,
    verify::{Keyring, Verifier},
};

/// How many open requests, tasks and event ids are followed. Past that the oldest is given up.
const MAX_OPEN: usize = 100_000;
/// How many cancelled requests, and how many replies that may be sent again, are remembered.
const MAX_CLOSED: usize = 10_000;
const HOLDS_SECRET: &str = "the message holds the signer's private key or another secret; keep that file where the server's tools cannot read it";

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
    /// The exchange of each event that came with no session; none if two exchanges used its id.
    events: Recent<Hash, Option<u64>>,
    secrets: Secrets,
    pub(super) calls: u64,
    pub(super) is_keeping: bool,
    pub(super) refusal: Option<String>,
}

#[derive(Debug)]
pub(super) enum Role {
    Sign(Signing),
    Check(Checking),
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
            events: Recent::new(MAX_OPEN),
            secrets: Secrets::default(),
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
    pub fn log_policy(&mut self, log_policy: LogPolicy) {
        if let Role::Sign(signing) = &mut self.role {
            signing.log_policy = log_policy;
        }
    }

    /// Has a checker verify with this from now on, such as after a key is revoked.
    pub fn set_verifier(&mut self, verifier: Verifier) {
        if let Role::Check(checking) = &mut self.role {
            checking.verifier = verifier;
        }
    }

    /// Puts an error in place of any message that holds this text. That stops a tool from showing a
    /// private key file by accident, though not a server that disguises it.
    pub fn withhold(&mut self, secret: &str) {
        self.secrets.add(secret);
    }

    /// [Withholds](Self::withhold) a [`SigningKey`](crate::SigningKey) as its key file has it. Any
    /// other signer has nothing to withhold.
    pub fn withhold_key(&mut self, signer: &impl Signer) {
        self.withhold(&signer.secret_text(Sealed));
    }

    /// Answers new tool calls with this error, such as while the journal cannot be written; or,
    /// given `None`, lets them through again.
    pub fn refuse_calls(&mut self, why: Option<String>) {
        self.refusal = why;
    }

    /// Takes a message, or a batch of them, from the client.
    pub fn client_sent(&mut self, message: &[u8], channel: &Channel, now: Timestamp) -> Step {
        each_message(message, |message, step| match self.secrets.any_in(message.bytes) {
            true => self.refuse(Side::Client, message, HOLDS_SECRET, channel, now, step),
            false => self.client_message(message, channel, now, step),
        })
    }

    /// Takes a message, or a batch of them, from the server.
    pub fn server_sent(&mut self, message: &[u8], channel: &Channel, now: Timestamp) -> Step {
        each_message(message, |message, step| match self.secrets.any_in(message.bytes) {
            true => self.refuse(Side::Server, message, HOLDS_SECRET, channel, now, step),
            false => self.server_message(message, channel, now, step),
        })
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
        let mut step = Step::default();
        step.forward = self.refuse(from, &message, &why, channel, now, &mut step);
        step
    }

    /// Drops a message, and sends an error to whoever would otherwise wait.
    fn refuse(
        &mut self,
        from: Side,
        message: &Message,
        why: &str,
        channel: &Channel,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        step.warnings.push(format!("dropped a message: {why}"));
        let id = message.id();
        let error = |code| message::error(id.as_ref(), code, why);
        match (&id, message.method()) {
            (Some(id), None) => {
                if from == Side::Server {
                    let request = self.open.remove(&channel.key(id.clone()));
                    self.give_up(request, now, step);
                }
                return Forward::Rewritten(error(INTERNAL_ERROR));
            }
            (Some(_), Some(_)) => step.reply = Some(error(INVALID_REQUEST)),
            (None, None) if from == Side::Client => step.reply = Some(error(INVALID_REQUEST)),
            (None, _) => {}
        }
        Forward::Dropped
    }

    /// Notes the channel's [event](Channel::event), and says whether a stream can be resumed there.
    pub fn note_event(&mut self, channel: &Channel) -> bool {
        let Some(event) = channel.event.as_ref().filter(|id| !id.is_empty()) else { return false };
        if !channel.session.is_empty() {
            return true;
        }
        // Taking one exchange for another would pair a result with the wrong arguments.
        let (event, own) = (Hash::of(event), Some(channel.exchange));
        let is_own = self.events.get(&event).is_none_or(|exchange| *exchange == own);
        self.events.insert(event, own.filter(|_| is_own));
        is_own
    }

    /// Has `channel` go on from the stream that carried the event with this id.
    pub fn resume(&self, channel: &mut Channel, last_event: &str) {
        channel.is_resumed = true;
        if channel.session.is_empty()
            && let Some(Some(exchange)) = self.events.get(&Hash::of(last_event))
        {
            channel.exchange = *exchange;
        }
    }

    /// Whether this request still awaits its reply.
    pub fn is_open(&self, id: &RequestId, channel: &Channel) -> bool {
        self.open.get(&channel.key(id.clone())).is_some()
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
        let first = session.unwrap_or_default();
        let tasks = self.tasks.take_from(&(first.into(), String::new()), |key| is_closed(&key.0));
        let requests = self.open.take_from(&Key::first_of(first), |key| is_closed(&key.session));
        self.give_up_all(requests.into_iter().chain(tasks.into_iter().map(Request::Call)), now)
    }

    /// Ends the calls that are open in one [exchange](Channel::exchange). Its tasks go on.
    pub fn close_exchange(&mut self, channel: &Channel, now: Timestamp) -> Step {
        let first = channel.key(RequestId::LEAST);
        let requests = self.open.take_from(&first, |key| key.shares_exchange_with(&first));
        self.give_up_all(requests, now)
    }

    /// Ends the calls and tasks that are open. A result that comes after all gets a receipt too.
    pub fn cancel_all(&mut self, now: Timestamp) -> Step {
        let tasks: Vec<_> = self.tasks.values().cloned().map(Request::Call).collect();
        let mut step = self.give_up_all(tasks, now);
        for key in self.open.keys().cloned().collect::<Vec<_>>() {
            self.cancel(key, now, &mut step);
        }
        step
    }

    fn give_up_all(&mut self, requests: impl IntoIterator<Item = Request>, now: Timestamp) -> Step {
        let mut step = Step { forward: Forward::Dropped, ..Step::default() };
        requests.into_iter().for_each(|request| self.give_up(Some(request), now, &mut step));
        step
    }
}
