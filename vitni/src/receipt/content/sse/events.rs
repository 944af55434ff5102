//! Reads events as their bytes arrive, by the WHATWG rules, and writes them in one plain form.

use alloc::{string::String, vec::Vec};
use core::mem;

/// The most that is kept of an event's lines other than its data.
const MAX_FIELD_BYTES: usize = 8 << 10;

/// Gathers an event's data. A sink for a network stream should limit how much it keeps.
pub trait Sink: Default {
    /// Takes the next bytes.
    fn push(&mut self, bytes: &[u8]);
}

impl Sink for Vec<u8> {
    fn push(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// One event of a stream: the lines before a blank line.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Event<S> {
    /// The event's `id`, `event` and `retry` lines, and its comments. A line is left out if it is
    /// not printable ASCII, or would bring this text past 8 KiB.
    pub fields: String,
    /// The event's `data` lines, joined with line feeds.
    pub data: Option<S>,
}

impl<S> Event<S> {
    /// The value of the last of its [`fields`](Self::fields) that has this name.
    pub fn field(&self, name: &str) -> Option<&str> {
        let value =
            self.fields.lines().rev().find_map(|line| match line.strip_prefix(name)? {
                "" => Some(""),
                rest => rest.strip_prefix(':'),
            })?;
        Some(value.strip_prefix(' ').unwrap_or(value))
    }

    /// Removes its comment lines, and gives them. Servers send those to keep a stream alive, some
    /// with no blank line after them.
    pub fn take_comments(&mut self) -> String {
        let lines = self.fields.split_inclusive('\n');
        let (comments, fields) = lines.partition(|line| line.starts_with(':'));
        self.fields = fields;
        comments
    }
}

impl Event<Vec<u8>> {
    /// Writes the event afresh in one plain form, so that no client can find data in the original
    /// bytes that a [`Reader`] did not find.
    pub fn to_bytes(&self) -> Vec<u8> {
        let length = self.fields.len() + self.data.as_ref().map_or(0, Vec::len);
        let mut bytes = Vec::with_capacity(length + "data: \n\n".len());
        bytes.extend_from_slice(self.fields.as_bytes());
        if let Some(data) = &self.data {
            let mut start = 0;
            for end in memchr::memchr2_iter(b'\r', b'\n', data).chain([data.len()]) {
                for piece in [b"data: ", &data[start..end], b"\n"] {
                    bytes.extend_from_slice(piece);
                }
                start = end + 1;
            }
        }
        bytes.push(b'\n');
        bytes
    }
}

/// Finds the events in a stream, however its bytes are cut up.
#[derive(Debug, Default)]
pub struct Reader<S> {
    event: Event<S>,
    /// The line so far. Once a line turns out to be data, the rest goes straight to the sink.
    line: Vec<u8>,
    is_in_data: bool,
    is_after_return: bool,
    is_past_first_line: bool,
}

impl<S: Sink> Reader<S> {
    /// Consumes `bytes` up to the end of the next event, or all of `bytes` if no event ends there.
    pub fn next_event(&mut self, bytes: &mut &[u8]) -> Option<Event<S>> {
        while !bytes.is_empty() {
            if mem::take(&mut self.is_after_return) {
                *bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let Some(end) = memchr::memchr2(b'\r', b'\n', bytes) else {
                self.extend_line(mem::take(bytes), false);
                break;
            };
            self.extend_line(&bytes[..end], true);
            self.is_after_return = bytes[end] == b'\r';
            *bytes = &bytes[end + 1..];
            if self.end_line() {
                return Some(mem::take(&mut self.event));
            }
        }
        None
    }

    /// The event that has not ended yet.
    pub fn unfinished(&mut self) -> &mut Event<S> {
        &mut self.event
    }

    fn extend_line(&mut self, mut bytes: &[u8], is_end: bool) {
        if !self.is_in_data {
            // This is enough room to tell that a line is too long, even after a byte-order mark.
            let room = MAX_FIELD_BYTES + 3 - self.line.len();
            let (head, rest) = bytes.split_at(bytes.len().min(room));
            self.line.extend_from_slice(head);
            bytes = rest;
            let value = match without_mark(&self.line, self.is_past_first_line) {
                b"data" | b"data:" if is_end => &[][..],
                [b'd', b'a', b't', b'a', b':', value @ ..] if !value.is_empty() => value,
                _ => return,
            };
            if let Some(earlier) = &mut self.event.data {
                earlier.push(b"\n");
            }
            self.event.data.get_or_insert_default().push(value.strip_prefix(b" ").unwrap_or(value));
            self.is_in_data = true;
        }
        self.event.data.get_or_insert_default().push(bytes);
    }

    /// Says whether the line was blank.
    fn end_line(&mut self) -> bool {
        let line = without_mark(&self.line, mem::replace(&mut self.is_past_first_line, true));
        let name = line.split(|byte| *byte == b':').next().unwrap_or_default();
        let is_blank = line.is_empty();
        if !is_blank
            && matches!(name, b"" | b"id" | b"event" | b"retry")
            && self.event.fields.len() + line.len() < MAX_FIELD_BYTES
            // Some clients also end a line at characters such as U+2028.
            && line.iter().all(|byte| matches!(byte, b' '..=b'~'))
        {
            self.event.fields.extend(line.iter().chain(b"\n").copied().map(char::from));
        }
        self.line.clear();
        self.is_in_data = false;
        is_blank
    }
}

fn without_mark(line: &[u8], is_past_first_line: bool) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).filter(|_| !is_past_first_line).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use alloc::format;
    use core::iter;

    use super::*;

    fn rewritten(stream: &str, size: usize) -> String {
        let (mut reader, mut written) = (Reader::<Vec<u8>>::default(), Vec::new());
        for mut bytes in stream.as_bytes().chunks(size) {
            let events = iter::from_fn(|| reader.next_event(&mut bytes));
            written.extend(events.flat_map(|event| event.to_bytes()));
        }
        String::from_utf8(written).unwrap()
    }

    #[test]
    fn events_are_the_same_however_the_bytes_arrive() {
        let stream = "\u{feff}data:é\r\ndata\rdata:  two\nid: 7\nodd: x\n\r\n: ping\n:\u{2028}data: x\n\ndata: open";
        for size in 1..stream.len() {
            assert_eq!(rewritten(stream, size), "id: 7\ndata: é\ndata: \ndata:  two\n\n: ping\n\n");
        }
    }

    #[test]
    fn a_field_past_the_limit_is_left_out_and_never_cut_short() {
        let event =
            |length: usize| format!("id:{}\ndata: x\n\n", "7".repeat(length - "id:\n".len()));
        assert_eq!(rewritten(&event(8192), 100), event(8192));
        for length in [8193, 20_000] {
            assert_eq!(rewritten(&format!("\u{feff}{}", event(length)), 100), "data: x\n\n");
        }
    }

    #[test]
    fn comments_can_be_taken_out_of_an_event() {
        let mut event = Event::<()> { fields: ": a\nid: 1\n:\n".into(), data: None };
        assert_eq!([event.take_comments(), event.fields], [": a\n:\n", "id: 1\n"]);
    }

    #[test]
    fn the_last_field_of_a_name_counts() {
        let event = Event::<()> { fields: "id: 1\nid:2\n: id: 3\nevent\n".into(), data: None };
        assert_eq!(["id", "event", "retry"].map(|it| event.field(it)), [Some("2"), Some(""), None]);
    }
}
