//! Where a message travels, and so which request its id names.

use alloc::string::String;

use super::RequestId;
use crate::encoding::Hash;

/// Where a message travels. The default suits a single connection, such as stdio.
#[derive(Clone, Debug, Default)]
pub struct Channel {
    /// The session. Request ids and task ids mean something only within it.
    pub session: String,
    /// A rising number for each HTTP request. Without sessions every client counts ids from 1, and within
    /// one a client may send a request again under the same id.
    pub exchange: u64,
    /// The [hash](crate::members::token_hash) of the client's bearer token.
    pub token: Option<Hash>,
    /// The request's `traceparent` header.
    pub traceparent: Option<String>,
    /// The id of the server-sent event that carries the message.
    pub event: Option<String>,
    /// Whether the stream [resumes](super::Relay::resume) an earlier one, so that its events may
    /// have come before.
    pub is_resumed: bool,
}

/// Who sent a message.
#[doc(hidden)]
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
    pub(super) id: RequestId,
    pub(super) exchange: u64,
}

impl Key {
    /// One that sorts before all others of the session.
    pub(super) fn first_of(session: &str) -> Self {
        Self { session: session.into(), id: RequestId::LEAST, exchange: 0 }
    }

    /// The first key that a message with this one may be about. Within a session, a request can be
    /// cancelled or answered in another exchange than its own.
    pub(super) fn first_alike(&self) -> Self {
        Self { exchange: if self.session.is_empty() { self.exchange } else { 0 }, ..self.clone() }
    }

    pub(super) fn is_alike(&self, other: &Self) -> bool {
        (&self.session, &self.id) == (&other.session, &other.id)
            && (!self.session.is_empty() || self.exchange == other.exchange)
    }
}

impl Channel {
    pub(super) fn key(&self, id: RequestId) -> Key {
        Key { session: self.session.clone(), id, exchange: self.exchange }
    }
}
