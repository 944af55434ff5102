//! Finds where JSON values end without parsing them.

/// Follows the strings and brackets of JSON as its bytes arrive, in constant memory.
///
/// It checks no grammar, so it also serves for text that is damaged or too long to hold.
#[derive(Debug, Default)]
pub(crate) struct Nesting {
    depth: usize,
    state: State,
}

#[derive(Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    OutsideString,
    InString,
    AfterBackslash,
}

impl Nesting {
    /// How many arrays and objects are open.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    pub(crate) fn is_in_string(&self) -> bool {
        self.state != State::OutsideString
    }

    /// Follows `bytes` through the next *mark* and gives its place, or follows them all.
    ///
    /// A mark is a bracket or a comma outside a string. A line feed inside a string is one too,
    /// since it shows that a line was cut short.
    #[inline]
    pub(crate) fn next_mark(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.state == State::InString {
                at += memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..])?;
            }
            match (&self.state, *bytes.get(at)?) {
                (State::InString | State::AfterBackslash, b'\n') => {
                    self.state = State::InString;
                    return Some(at);
                }
                (State::InString, b'"') => self.state = State::OutsideString,
                (State::InString, _) => self.state = State::AfterBackslash,
                (State::AfterBackslash, _) | (_, b'"') => self.state = State::InString,
                (_, b'[' | b'{') => {
                    self.depth += 1;
                    return Some(at);
                }
                (_, b']' | b'}') => {
                    self.depth = self.depth.saturating_sub(1);
                    return Some(at);
                }
                (_, b',') => return Some(at),
                _ => {}
            }
            at += 1;
        }
    }

    /// Follows `bytes` through the first mark after which `is_reached` holds of the depth, and
    /// gives the number of bytes followed; or follows them all.
    #[inline]
    pub(crate) fn until(&mut self, bytes: &[u8], is_reached: fn(usize) -> bool) -> Option<usize> {
        let mut length = 0;
        loop {
            length += self.next_mark(&bytes[length..])? + 1;
            if is_reached(self.depth) {
                return Some(length);
            }
        }
    }
}
