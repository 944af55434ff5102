//! Cuts a stream into lines, keeping together the lines of a JSON document.

use alloc::vec::Vec;
use core::mem;

use super::{
    BYTE_ORDER_MARK, MAX_RECORD_BYTES, Record, array::ArrayCutter, extract::has_trace_of_receipt,
};
use crate::{encoding::json::Nesting, receipt::MAX_RECEIPT_BYTES};

/// A line or document is given up on once this much of it has been dropped.
const MAX_DROPPED_BYTES: usize = 1 << 30;

/// Cuts a stream into [`Record`]s as its bytes arrive.
///
/// A line that was cut short does not take the following ones with it.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Splitter {
    arrays: ArrayCutter,
    /// The part of the current line that has arrived.
    partial: Vec<u8>,
    /// How much of the current line has been dropped, if the line is too long.
    dropped: Option<usize>,
    after_carriage_return: bool,
    lines: u64,
    /// Whether the current line is the `data` of a server-sent event.
    is_event: bool,
    open: Option<OpenDocument>,
}

/// A JSON document whose closing bracket is still to come.
#[derive(Debug)]
struct OpenDocument {
    record: Record,
    /// How long the document is so far, whether or not its bytes were kept.
    length: usize,
    nesting: Nesting,
    last_byte: u8,
    /// The place and number of the document's latest line, if the line could stand alone.
    whole_line: Option<(usize, u64)>,
}

impl Splitter {
    /// Takes more of the stream, and appends to `records` those that it completes.
    pub fn push(&mut self, mut bytes: &[u8], records: &mut Vec<Record>) {
        while let Some(comma) = self.arrays.next_cut(bytes) {
            self.push_lines(&bytes[..comma], records);
            self.push_lines(b"]\n[", records);
            // That line end is not in the file.
            self.lines -= 1;
            bytes = &bytes[comma + 1..];
        }
        self.push_lines(bytes, records);
    }

    fn push_lines(&mut self, mut bytes: &[u8], records: &mut Vec<Record>) {
        while let Some(&first) = bytes.first() {
            if mem::take(&mut self.after_carriage_return) && first == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) else {
                return self.buffer(bytes, records);
            };
            if self.partial.is_empty() && self.dropped.is_none() && end <= MAX_RECORD_BYTES {
                self.line(&bytes[..end], records);
            } else {
                self.buffer(&bytes[..end], records);
                self.end_line(records);
            }
            self.after_carriage_return = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
    }

    /// Whether the current line or document is 1 GiB past the limit, so that it may never end.
    pub fn is_endless(&self) -> bool {
        let of_document =
            self.open.as_ref().map(|open| open.length.saturating_sub(MAX_RECORD_BYTES));
        self.dropped.max(of_document) > Some(MAX_DROPPED_BYTES)
    }

    /// Ends the stream, and appends what was left.
    pub fn finish(mut self, records: &mut Vec<Record>) {
        self.end_line(records);
        self.abandon_document(records);
    }

    /// An overlong line is reported at once, since it may never end.
    fn buffer(&mut self, bytes: &[u8], records: &mut Vec<Record>) {
        if let Some(dropped) = &mut self.dropped {
            *dropped = dropped.saturating_add(bytes.len());
            return;
        }
        self.partial.extend_from_slice(bytes);
        let is_bare_receipt = self.partial.starts_with(b"ey");
        if self.partial.len()
            > if is_bare_receipt { 2 * MAX_RECEIPT_BYTES } else { MAX_RECORD_BYTES }
        {
            self.abandon_document(records);
            let beginning = mem::take(&mut self.partial);
            let bytes = is_bare_receipt.then_some(beginning);
            records.push(Record { line: self.lines + 1, bytes, is_event: false });
            self.dropped = Some(0);
        }
    }

    fn end_line(&mut self, records: &mut Vec<Record>) {
        self.dropped = None;
        let line = mem::take(&mut self.partial);
        self.line(&line, records);
    }

    fn line(&mut self, line: &[u8], records: &mut Vec<Record>) {
        self.lines += 1;
        // Files that were joined together can have a mark on any line.
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let line = self.without_event_framing(line);
        let mut rest = line.trim_ascii();
        if let Some(open) = &mut self.open {
            open.append(b"\n");
            if rest.first().is_some_and(|&first| !open.can_continue_with(first)) {
                self.abandon_document(records);
            }
        }
        let is_indented = line.first().is_some_and(u8::is_ascii_whitespace);
        while let Some(&first) = rest.first() {
            if self.open.is_none() && !matches!(first, b'{' | b'[') {
                return records.push(self.record(rest.into()));
            }
            rest = self.document_part(rest, is_indented, records).trim_ascii_start();
        }
    }

    /// What is left of a line of a saved event stream, or any other line as it is. The `data` lines
    /// of one event then join up as any JSON that spans lines does.
    fn without_event_framing<'a>(&mut self, line: &'a [u8]) -> &'a [u8] {
        let data = line.strip_prefix(b"data:").map(|data| data.strip_prefix(b" ").unwrap_or(data));
        self.is_event = data.is_some();
        let is_framing = match data {
            // Such as `[DONE]`, or the address that an old MCP server announces.
            Some(data) => self.open.is_none() && !data.trim_ascii_start().starts_with(b"{"),
            None if line.starts_with(b":") => {
                self.open.as_ref().is_none_or(|it| it.record.is_event)
            }
            None => {
                ["event:", "id:", "retry:"].iter().any(|name| line.starts_with(name.as_bytes()))
            }
        };
        if is_framing && !has_trace_of_receipt(line) { &[] } else { data.unwrap_or(line) }
    }

    fn record(&self, bytes: Vec<u8>) -> Record {
        Record { line: self.lines, bytes: Some(bytes), is_event: self.is_event }
    }

    /// Adds the start of `text` to the open document, or to a new one, and returns what follows
    /// the document's end.
    fn document_part<'a>(
        &mut self,
        text: &'a [u8],
        is_indented: bool,
        records: &mut Vec<Record>,
    ) -> &'a [u8] {
        let record = self.record(Vec::new());
        let mut open = self.open.take().unwrap_or(OpenDocument {
            record,
            length: 0,
            nesting: Nesting::default(),
            last_byte: 0,
            whole_line: None,
        });
        let (depth_before, start) =
            (open.nesting.depth(), open.record.bytes.as_ref().map_or(0, Vec::len));
        let end = open.nesting.until(text, |depth| depth == 0);
        let (part, rest) = text.split_at(end.unwrap_or(text.len()));
        open.append(part);
        open.last_byte = part[part.len() - 1];
        let is_whole_value = open.nesting.depth() == depth_before
            && matches!((part[0], open.last_byte), (b'{', b'}') | (b'[', b']') | (b'"', b'"'));
        open.whole_line = (is_whole_value && !is_indented).then_some((start, self.lines));
        // No string goes on past the end of a line, so such a line was cut short.
        if end.is_some() || open.nesting.is_in_string() {
            records.push(open.record);
        } else {
            self.open = Some(open);
        }
        rest
    }

    /// Gives up on a document that will not close. If it stopped where a value could follow, it
    /// has swallowed the next line, which may be a record of its own.
    fn abandon_document(&mut self, records: &mut Vec<Record>) {
        let Some(OpenDocument { mut record, whole_line, .. }) = self.open.take() else { return };
        let is_event = record.is_event;
        let swallowed = whole_line.zip(record.bytes.as_mut());
        let swallowed = swallowed.map(|((start, line), bytes)| Record {
            line,
            bytes: Some(bytes.split_off(start)),
            is_event,
        });
        if let Some(bytes) = &mut record.bytes {
            bytes.truncate(bytes.trim_ascii_end().len());
        }
        records.push(record);
        records.extend(swallowed);
    }
}

impl OpenDocument {
    fn append(&mut self, part: &[u8]) {
        self.length = self.length.saturating_add(part.len());
        self.record.bytes.take_if(|_| self.length > MAX_RECORD_BYTES);
        if let Some(bytes) = &mut self.record.bytes {
            bytes.extend_from_slice(part);
        }
    }

    /// Whether JSON allows a line that begins with `first` to come next.
    fn can_continue_with(&self, first: u8) -> bool {
        match first {
            b'}' | b']' | b',' | b':' => true,
            b'{' | b'[' | b'"' | b'-' | b'0'..=b'9' | b't' | b'f' | b'n' => {
                matches!(self.last_byte, b'{' | b'[' | b',' | b':')
            }
            _ => false,
        }
    }
}
