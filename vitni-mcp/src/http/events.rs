//! Server-sent events, read as they arrive and written back in one plain form.
//!
//! Nothing of the server's framing is copied, so a client cannot find data that was not checked.

use std::mem;

use crate::frames::Frame;

/// The most that is kept of an event's lines other than its data.
const MAX_FIELD_BYTES: usize = 8 << 10;

#[derive(Debug, Default)]
pub(super) struct Event {
    pub(super) id: Option<String>,
    /// The `id`, `event` and `retry` lines, and comments.
    pub(super) fields: String,
    pub(super) data: Option<Frame>,
}

#[derive(Debug, Default)]
pub(super) struct Events {
    event: Event,
    /// The line so far, until it turns out to be data.
    line: Vec<u8>,
    is_in_data: bool,
    is_after_return: bool,
}

impl Events {
    /// The events that `bytes` complete.
    pub(super) fn push(&mut self, mut bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while !bytes.is_empty() {
            if mem::take(&mut self.is_after_return) {
                bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let Some(end) = memchr::memchr2(b'\r', b'\n', bytes) else {
                self.extend_line(bytes, false);
                break;
            };
            self.extend_line(&bytes[..end], true);
            events.extend(self.end_line());
            self.is_after_return = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        events
    }

    fn extend_line(&mut self, mut bytes: &[u8], is_end: bool) {
        if !self.is_in_data {
            let (head, rest) = bytes.split_at(bytes.len().min(MAX_FIELD_BYTES - self.line.len()));
            self.line.extend_from_slice(head);
            bytes = rest;
            let value = match without_mark(&self.line) {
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

    fn end_line(&mut self) -> Option<Event> {
        let line = mem::take(&mut self.line);
        let line = without_mark(&line);
        if mem::take(&mut self.is_in_data) {
            return None;
        } else if line.is_empty() {
            return Some(mem::take(&mut self.event));
        }
        // Some clients also end a line at characters such as U+2028.
        let line = str::from_utf8(line)
            .ok()
            .filter(|line| line.bytes().all(|b| matches!(b, b' '..=b'~')))?;
        let (name, value) = line.split_once(':').unwrap_or((line, ""));
        if matches!(name, "" | "id" | "event" | "retry")
            && self.event.fields.len() < MAX_FIELD_BYTES
        {
            self.event.fields.extend([line, "\n"]);
            if name == "id" {
                self.event.id = Some(value.strip_prefix(' ').unwrap_or(value).into());
            }
        }
        None
    }
}

fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

/// An event with these other lines and this data.
pub(super) fn encode(fields: &str, data: Option<&[u8]>) -> Vec<u8> {
    let mut event = Vec::with_capacity(fields.len() + data.map_or(0, <[u8]>::len) + 16);
    event.extend_from_slice(fields.as_bytes());
    if let Some(data) = data {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', data).chain([data.len()]) {
            [b"data: ", &data[start..end], b"\n"].iter().for_each(|it| event.extend_from_slice(it));
            start = end + 1;
        }
    }
    event.push(b'\n');
    event
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_however_the_bytes_arrive() {
        let stream = "\u{feff}data:é\r\ndata\rdata:  two\nid: 7\nodd: x\n\r\n: ping\n:\u{2028}data: x\n\ndata: open";
        for size in 1..stream.len() {
            let mut events = Events::default();
            let read = stream.as_bytes().chunks(size).flat_map(|bytes| events.push(bytes));
            let written = read.flat_map(|Event { fields, data, .. }| {
                encode(&fields, data.and_then(|it| it.forwarded(Default::default())).as_deref())
            });
            let written = String::from_utf8(written.collect()).unwrap();
            assert_eq!(written, "id: 7\ndata: é\ndata: \ndata:  two\n\n: ping\n\n");
        }
    }
}
