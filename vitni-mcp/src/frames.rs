//! Cuts bytes into messages, holding no more of one than the limit.

use std::mem;

use vitni::{
    content::sse::Sink,
    mcp::{Forward, MAX_MESSAGE_BYTES, Outline},
};

/// One message.
#[derive(Debug)]
pub(crate) enum Frame {
    Whole(Vec<u8>),
    TooLarge(Outline),
}

impl Default for Frame {
    fn default() -> Self {
        Self::Whole(Vec::new())
    }
}

impl Sink for Frame {
    fn push(&mut self, bytes: &[u8]) {
        match self {
            // The two more are for a line's end.
            Self::Whole(held) if held.len() + bytes.len() <= MAX_MESSAGE_BYTES + 2 => {
                held.extend_from_slice(bytes);
            }
            Self::Whole(held) => {
                let mut outline = Outline::default();
                outline.push(held);
                outline.push(bytes);
                *self = Self::TooLarge(outline);
            }
            Self::TooLarge(outline) => outline.push(bytes),
        }
    }
}

impl Frame {
    pub(crate) fn is_blank(&self) -> bool {
        matches!(self, Self::Whole(bytes) if bytes.trim_ascii().is_empty())
    }

    /// What goes on in this message's place.
    pub(crate) fn forwarded(self, forward: Forward) -> Option<Vec<u8>> {
        match self {
            Self::Whole(bytes) => forward.instead_of(bytes),
            Self::TooLarge(_) => forward.instead_of(Vec::new()),
        }
    }
}

/// Messages that are a line each, and keep their line ends.
#[derive(Debug, Default)]
pub(crate) struct Lines(Frame);

impl Lines {
    /// How much to read at a time: what a pipe holds.
    pub(crate) const READ_BYTES: usize = 64 << 10;

    /// The lines that `bytes` complete. No bytes mean the end, which completes the last line.
    pub(crate) fn push(&mut self, mut bytes: &[u8]) -> Vec<Frame> {
        if bytes.is_empty() {
            return Some(mem::take(&mut self.0))
                .filter(|rest| !rest.is_blank())
                .into_iter()
                .collect();
        }
        let mut lines = Vec::new();
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.0.push(&bytes[..=end]);
            lines.push(mem::take(&mut self.0));
            bytes = &bytes[end + 1..];
        }
        self.0.push(bytes);
        lines
    }
}

/// Ends a message's line, unless it has kept its own end.
pub(crate) fn as_line(message: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut line = message.into();
    line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
    line
}
