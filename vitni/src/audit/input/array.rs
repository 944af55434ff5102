//! Finds where a long JSON array can be cut into short ones, so that it is never in memory whole.

use super::BYTE_ORDER_MARK;
use crate::encoding::json::Nesting;

/// An array is cut at the first comma between its items after this many bytes.
const PIECE_BYTES: usize = 128 << 10;

/// Follows a stream for as long as the stream holds nothing but arrays.
#[derive(Debug, Default)]
pub(super) struct ArrayCutter {
    nesting: Nesting,
    holds_something_else: bool,
    /// How much of the current piece came before the bytes that are being followed.
    length: usize,
}

impl ArrayCutter {
    /// Follows `bytes` up to the next comma to cut at, and gives its place; or follows them all.
    pub(super) fn next_cut(&mut self, bytes: &[u8]) -> Option<usize> {
        let is_space = |byte: &u8| byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte);
        let mut at = 0;
        while !self.holds_something_else {
            let first = || bytes[at..].iter().find(|byte| !is_space(byte));
            if self.nesting.depth() == 0 && first().is_some_and(|byte| *byte != b'[') {
                self.holds_something_else = true;
                break;
            }
            let Some(mark) = self.nesting.next_mark(&bytes[at..]) else { break };
            at += mark;
            // After a line that was cut short, there is no telling what the next belongs to.
            self.holds_something_else = self.nesting.is_in_string();
            let is_between_items = bytes[at] == b',' && self.nesting.depth() == 1;
            if is_between_items && self.length.saturating_add(at) >= PIECE_BYTES {
                self.length = 0;
                return Some(at);
            }
            at += 1;
        }
        self.length = self.length.saturating_add(bytes.len());
        None
    }
}
