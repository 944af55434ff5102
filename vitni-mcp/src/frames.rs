//! Cuts bytes into messages, holding no more of one than the limit.

use std::mem;

use vitni::{
    Timestamp,
    content::sse::Sink,
    mcp::{Channel, Forward, MAX_MESSAGE_BYTES, Outline, Relay, Side, Step},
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
    /// A message that is in memory already.
    pub(crate) fn of(message: Vec<u8>) -> Self {
        let mut frame = Self::Whole(message);
        // Adding nothing still turns a message that is over the limit into its outline.
        frame.push(&[]);
        frame
    }

    pub(crate) fn shown_to(
        &self,
        relay: &mut Relay,
        from: Side,
        channel: &Channel,
        now: Timestamp,
    ) -> Step {
        match (self, from) {
            _ if self.is_blank() => Step::default(),
            (Self::TooLarge(outline), _) => relay.too_large(from, outline, channel, now),
            (Self::Whole(bytes), Side::Server) => relay.server_sent(bytes, channel, now),
            (Self::Whole(bytes), Side::Client) => relay.client_sent(bytes, channel, now),
        }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        matches!(self, Self::TooLarge(_))
    }

    /// How many of its bytes are in memory.
    pub(crate) fn held(&self) -> usize {
        if let Self::Whole(bytes) = self { bytes.len() } else { 0 }
    }

    pub(crate) fn is_blank(&self) -> bool {
        matches!(self, Self::Whole(bytes) if bytes.trim_ascii().is_empty())
    }

    /// At most how much memory the message takes while it is parsed: its bytes, and a token for
    /// each value. Every value but the first follows one of these marks.
    pub(crate) fn parsed_size(&self) -> usize {
        const TOKEN_BYTES: usize = 16;
        let Self::Whole(bytes) = self else { return 0 };
        let marks = bytes.iter().filter(|byte| matches!(byte, b',' | b':' | b'[' | b'{')).count();
        bytes.len() + TOKEN_BYTES * marks.min(bytes.len() / 2)
    }

    /// SDKs skip a byte-order mark, so what follows it is a message like any other.
    pub(crate) fn without_mark(mut self) -> Self {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if let Self::Whole(bytes) = &mut self
            && bytes.starts_with(MARK)
        {
            bytes.drain(..MARK.len());
        }
        self
    }

    /// What goes on in this message's place.
    pub(crate) fn forwarded(self, forward: Forward) -> Option<Vec<u8>> {
        match self {
            Self::Whole(bytes) => forward.instead_of(bytes),
            Self::TooLarge(_) => forward.instead_of(Vec::new()),
        }
    }
}

/// How far a line that is too long is read for its id, which some SDKs write last.
const MAX_SEARCHED_BYTES: usize = 1 << 30;

/// Messages that are a line each, and keep their line ends.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    line: Frame,
    length: usize,
    /// Whether the line was given out before its end, for being too long.
    is_refused: bool,
}

impl Lines {
    /// How much to read at a time: what a pipe holds.
    pub(crate) const READ_BYTES: usize = 64 << 10;

    /// The lines that `bytes` complete. No bytes mean the end, which completes the last line.
    pub(crate) fn push(&mut self, mut bytes: &[u8]) -> Vec<Frame> {
        let mut lines = Vec::new();
        if bytes.is_empty() {
            lines.extend(Some(mem::take(self).line.without_mark()).filter(|rest| !rest.is_blank()));
        }
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes);
            let (piece, rest) = bytes.split_at(end.map_or(bytes.len(), |end| end + 1));
            if !self.is_refused {
                self.line.push(piece);
                self.length += piece.len();
                if end.is_some() || self.can_be_refused() {
                    lines.push(mem::take(self).line.without_mark());
                    self.is_refused = true;
                }
            }
            self.is_refused &= end.is_none();
            bytes = rest;
        }
        lines
    }

    /// How much of an unfinished line is in memory.
    pub(crate) fn held(&self) -> usize {
        self.line.held()
    }

    /// A line may have no end, so its refusal waits only for what it has to be answered with.
    fn can_be_refused(&self) -> bool {
        let Frame::TooLarge(outline) = &self.line else { return false };
        outline.is_settled() || self.length > MAX_SEARCHED_BYTES
    }
}

/// Ends a message's line, unless it has kept its own end.
pub(crate) fn as_line(message: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut line = message.into();
    line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
    line
}

/// The same for a message that was checked. In JSON a carriage return is white space, but some
/// clients end a line there, and would find other messages inside this one.
pub(crate) fn as_one_line(message: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut line = as_line(message);
    let inside = line.len().saturating_sub(2);
    let returns: Vec<_> = memchr::memchr_iter(b'\r', &line[..inside]).collect();
    returns.into_iter().for_each(|at| line[at] = b' ');
    line
}
