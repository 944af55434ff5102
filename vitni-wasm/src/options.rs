//! Reads what only JavaScript passes. The core reads the options themselves.

use alloc::vec::Vec;
use core::hint::black_box;

use vitni::Timestamp;
pub use vitni::bindings::{Options, items, parse_value, string};

use crate::fault::{Fault, Result};

/// A reading of `Date.now()`.
pub fn timestamp(millis: f64) -> Result<Timestamp> {
    Timestamp::from_unix_millis(millis as i64)
        .ok_or_else(|| Fault::invalid("the clock is not between the years 0 and 9999"))
}

pub fn random(bytes: &[u8]) -> Result<[u8; 32]> {
    bytes.try_into().map_err(|_| Fault::invalid("expected 32 random bytes"))
}

/// Takes the memory for a file of keys at once. They are many small objects, for which memory would
/// grow a page at a time, and each time JavaScript may stop to collect garbage.
pub fn make_room_for_keys(file: &[u8]) {
    if file.len() > 1 << 20 {
        let mut room = Vec::<u8>::new();
        // If there is not that much, the keys may still fit.
        _ = room.try_reserve_exact(file.len().saturating_mul(17));
        black_box(room);
    }
}
