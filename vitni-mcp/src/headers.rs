//! What an HTTP request's headers say of its channel.

use http::{HeaderMap, header};
use vitni::{mcp::Channel, members::token_hash};

use crate::channels::unique;

pub(crate) const SESSION: &str = "mcp-session-id";
pub(crate) const LAST_EVENT: &str = "last-event-id";

pub(crate) fn channel(headers: &HeaderMap) -> Channel {
    let session = headers.get(SESSION).and_then(|id| id.to_str().ok()).unwrap_or_default();
    // A hash of another scheme's credentials, such as a password, would be open to guessing.
    let bearer = headers.get(header::AUTHORIZATION).filter(|value| {
        value.as_bytes().get(..7).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"Bearer "))
    });
    Channel {
        session: session.into(),
        exchange: unique(),
        traceparent: headers.get("traceparent").and_then(|it| it.to_str().ok()).map(String::from),
        token: bearer.map(token_hash),
        ..Channel::default()
    }
}
