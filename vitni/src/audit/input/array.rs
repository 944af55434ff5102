//! Finds where a long JSON array can be cut into short ones, so that it is never in memory whole.

/// An array is cut at the first comma between its items after this many bytes.
const PIECE_BYTES: usize = 128 << 10;

/// Follows a stream for as long as it holds nothing but arrays.
#[derive(Debug, Default)]
pub(super) struct ArrayCutter {
    state: State,
    depth: usize,
    /// How much of the current piece came before the bytes that are being followed.
    length: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    OutsideString,
    InString,
    AfterBackslash,
    /// The stream has turned out to hold something else.
    Off,
}

impl ArrayCutter {
    /// Follows `bytes` up to the next comma to cut at, and gives its place; or follows them all.
    pub(super) fn next_cut(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() && self.state != State::Off {
            if self.state == State::InString {
                let Some(plain) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]) else { break };
                at += plain;
            }
            if self.follow(bytes[at]) && self.length.saturating_add(at) >= PIECE_BYTES {
                self.length = 0;
                return Some(at);
            }
            at += 1;
        }
        self.length = self.length.saturating_add(bytes.len());
        None
    }

    /// Says whether the byte is a comma between an outermost array's items.
    fn follow(&mut self, byte: u8) -> bool {
        match (&self.state, byte) {
            (State::InString, b'"') => self.state = State::OutsideString,
            (State::InString, b'\\') => self.state = State::AfterBackslash,
            // The line was cut short, so there is no telling what the next belongs to.
            (State::InString | State::AfterBackslash, b'\n') => self.state = State::Off,
            (State::InString | State::AfterBackslash, _) => self.state = State::InString,
            (_, b'[') => self.depth += 1,
            _ if byte.is_ascii_whitespace() || super::BYTE_ORDER_MARK.contains(&byte) => {}
            _ if self.depth == 0 => self.state = State::Off,
            (_, b'{') => self.depth += 1,
            (_, b']' | b'}') => self.depth -= 1,
            (_, b'"') => self.state = State::InString,
            _ => return byte == b',' && self.depth == 1,
        }
        false
    }
}
