//! Tells connections and HTTP requests apart.

use std::sync::atomic::{AtomicU64, Ordering};

use vitni::{mcp::Channel, members::token_hash};

pub(crate) const SESSION: &str = "mcp-session-id";

/// A number that no other connection or exchange in this process has.
pub(crate) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A channel for a connection of its own. No HTTP header can name its session.
pub(crate) fn connection() -> Channel {
    Channel { session: format!("\n{}", unique()), ..Channel::default() }
}

/// A channel for one HTTP request, whose headers `header` looks up.
pub(crate) fn exchange<'a>(header: impl Fn(&str) -> Option<&'a [u8]>) -> Channel {
    let text = |name| String::from_utf8(header(name)?.into()).ok();
    // A hash of another scheme's credentials, such as a password, would be open to guessing.
    let bearer = header("authorization").filter(|value| {
        value.get(..7).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"Bearer "))
    });
    Channel {
        session: text(SESSION).unwrap_or_default(),
        exchange: unique(),
        traceparent: text("traceparent"),
        token: bearer.map(token_hash),
        ..Channel::default()
    }
}
