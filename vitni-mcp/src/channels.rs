//! Tells connections and HTTP requests apart.

use std::sync::atomic::{AtomicU64, Ordering};

use vitni::mcp::Channel;

/// A number that no other connection or exchange in this process has.
pub(crate) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A channel for a connection of its own. No HTTP header can name its session.
pub(crate) fn connection() -> Channel {
    Channel { session: format!("\n{}", unique()), ..Channel::default() }
}
