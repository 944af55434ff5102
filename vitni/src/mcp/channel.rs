//! Where a message travels, and so which request its id names.

use alloc::string::String;

use super::RequestId;
use crate::encoding::Hash;

/// Where a message travels. The default suits a single connection, such as stdio.
#[derive(Clone, Debug, Default)]
pub struct Channel {
    /// The session. Request ids and task ids mean something only within it.
    pub session: String,
    /// Without sessions, a number for each HTTP request, since every client counts ids from 1.
    pub exchange: u64,
    /// The [hash](crate::members::token_hash) of the client's bearer token.
    pub token: Option<Hash>,
    /// The id of the server-sent event that carries the message.
    pub event: Option<String>,
    /// Whether the stream [resumes](super::Relay::resume) an earlier one, so that its events may
    /// have come before.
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
    pub(super) session: String,
    exchange: u64,
    pub(super) id: RequestId,
}

impl Key {
    /// One that sorts before all others of the session.
    pub(super) fn first_of(session: &str) -> Self {
        Self { session: session.into(), exchange: 0, id: RequestId::LEAST }
    }

    pub(super) fn shares_exchange_with(&self, other: &Self) -> bool {
        (&self.session, self.exchange) == (&other.session, other.exchange)
    }
}

impl Channel {
    pub(super) fn key(&self, id: RequestId) -> Key {
        Key { session: self.session.clone(), exchange: self.exchange, id }
    }
}
