//! The state machine that a proxy or a wrapper drives.

use alloc::{format, string::String};

use super::{
    Channel, Checking, Forward, MAX_MESSAGE_BYTES, Outline, Side, Signing, Step,
    batch::each_message,
    channel::Key,
    message::{self, INTERNAL_ERROR, INVALID_REQUEST, Message},
    recent::Recent,
    requests::Request,
    secrets::Secrets,
    tasks::Tasks,
};
use crate::{
    crypto::{Signer, key::Sealed},
    encoding::{Hash, Timestamp, json::ErrorKind},
    receipt::LogPolicy,
    verify::{Keyring, Verifier},
};

/// How many open requests and event ids are followed. Past that the oldest is given up.
pub(super) const MAX_OPEN: usize = 100_000;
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
    pub(super) tasks: Tasks,
    /// The exchange of each event, by its session and id; none if two exchanges used that id.
    pub(super) events: Recent<Hash, Option<u64>>,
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
            tasks: Tasks::default(),
            events: Recent::new(MAX_OPEN),
            secrets: Secrets::default(),
            calls: 0,
            is_keeping: false,
            refusal: None,
        }
    }

    /// Whether to hand out each receipt's content in [`Step::files`].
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

    /// Has a signer make a started receipt for every call before the server sees it. The request's
    /// [parent](crate::members::PARENT_MEMBER) then names that receipt.
    pub fn start_every_call(&mut self) {
        if let Role::Sign(signing) = &mut self.role {
            signing.starts_every_call = true;
        }
    }

    /// Has a signer charge this much for each successful call of `tool` that reports no money.
    pub fn set_price(&mut self, tool: &str, usd_micros: u64) {
        if let Role::Sign(signing) = &mut self.role {
            signing.prices.insert(tool.into(), usd_micros);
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
    #[doc(hidden)]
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
                let request = || self.take_request(&channel.key(id.clone()));
                if let Some(Some(Request::Call(call))) = (from == Side::Server).then(request) {
                    self.give_up(&call, now, step);
                }
                return Forward::Rewritten(error(INTERNAL_ERROR));
            }
            (Some(_), Some(_)) => step.reply = Some(error(INVALID_REQUEST)),
            (None, None) if from == Side::Client => step.reply = Some(error(INVALID_REQUEST)),
            (None, _) => {}
        }
        Forward::Dropped
    }
}
