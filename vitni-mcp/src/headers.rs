//! What an HTTP request's headers say of its channel.

use http::{HeaderMap, HeaderValue};
use vitni::mcp::Channel;

#[cfg(feature = "http-proxy")]
pub(crate) use crate::channels::SESSION;

pub(crate) const LAST_EVENT: &str = "last-event-id";

pub(crate) fn channel(headers: &HeaderMap) -> Channel {
    crate::channels::exchange(|name| headers.get(name).map(HeaderValue::as_bytes))
}
