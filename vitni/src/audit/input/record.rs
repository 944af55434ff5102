//! Tells what form a line or document has.

use alloc::vec::Vec;
use memchr::memmem;

use super::{
    MAX_RECORD_BYTES,
    extract::{has_trace_of_receipt, holds_receipt},
};
use crate::{
    audit::bundle,
    crypto::jws::SIGNATURE_LENGTH,
    encoding::json::{self, Document},
    receipt::{RECEIPT_MEMBER, Reason, Rejection},
};

/// A line, a JSON document that spans lines, or a stretch of a long array.
#[doc(hidden)]
#[derive(Debug)]
pub struct Record {
    pub(super) line: u64,
    /// None if there were too many.
    pub(super) bytes: Option<Vec<u8>>,
    /// Whether this is the data of a server-sent event.
    pub(super) is_event: bool,
}

/// A [`Record`] that has been read, so that its receipts can borrow from it.
pub(super) enum Body<'a> {
    Jws(&'a str),
    Json(Document<'a>),
    /// A form that we read, but damaged or too large.
    Damaged(Rejection),
    /// No form that we read.
    Foreign(Rejection),
}

impl Record {
    pub(super) fn parse(&self) -> Body<'_> {
        match self.bytes.as_deref() {
            Some(bytes @ [b'{' | b'[' | b'"', ..]) => Document::parse(bytes)
                .map_or_else(|error| self.damaged_json(bytes, &error), Body::Json),
            Some(bytes) => match (str::from_utf8(bytes), looks_like_receipt(bytes)) {
                (Ok(text), true) => Body::Jws(text),
                (Err(_), true) => Body::Damaged(malformed("the line is not UTF-8 text")),
                (text, false) => Body::Foreign(malformed(if holds_receipt(bytes) {
                    "the line has other text around a receipt"
                } else if bytes.contains(&0) {
                    "the line has NUL bytes, like UTF-16 with no byte-order mark"
                } else if text.is_err() {
                    "the line is not UTF-8 text"
                } else {
                    "the line is damaged, or is not a receipt"
                })),
            },
            None => {
                let limit = MAX_RECORD_BYTES >> 20;
                let detail = format_args!("a line or JSON document is over {limit} MiB");
                Body::Damaged(Rejection::new(Reason::TooLarge, detail))
            }
        }
    }

    /// A log line or a row of CSV may also begin with a bracket or a quote.
    fn damaged_json(&self, bytes: &[u8], error: &json::Error) -> Body<'_> {
        let line = self.line + u64::from(error.position().map_or(0, |(line, _)| line - 1));
        let fault = malformed(format_args!(
            "the JSON is damaged or cut short: {}, on line {line}",
            error.kind()
        ));
        let is_opening = |byte: &&u8| matches!(byte, b'{' | b'[') || byte.is_ascii_whitespace();
        let inside = &bytes[bytes.iter().take_while(is_opening).count()..];
        let is_ours = match bytes[0] {
            b'"' => bytes.starts_with(b"\"eyJ") && !holds_receipt(bytes),
            _ => {
                inside.starts_with(b"\"eyJ")
                    || (inside.starts_with(b"\"") && names_our_members(bytes))
            }
        };
        match is_ours {
            true => Body::Damaged(fault),
            false if holds_receipt(bytes) => {
                Body::Foreign(malformed("the line has other text around a receipt"))
            }
            false => Body::Foreign(fault),
        }
    }
}

/// Whether text is meant as one signed receipt, whole or not, and nothing else.
pub(super) fn looks_like_receipt(text: &[u8]) -> bool {
    let has_two_dots = memchr::memchr_iter(b'.', text).count() == 2;
    let has_signature = text.len().checked_sub(SIGNATURE_LENGTH).is_some_and(|at| text[at] == b'.');
    if has_two_dots && has_signature && text.starts_with(b"eyJ") {
        return true;
    }
    // A header is JSON, so it nearly always encodes to something that begins with `ey`.
    let is_one_word = !text.contains(&b' ');
    let may_be_damaged = text.starts_with(b"eyJ")
        || (is_one_word
            && (text.starts_with(b"ey") || (has_two_dots && has_trace_of_receipt(text))));
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.=+/".contains(byte);
    may_be_damaged && (text.iter().all(is_base64) || !holds_receipt(text))
}

/// Whether JSON text has the name of a member in which our forms hold receipts.
pub(super) fn names_our_members(text: &[u8]) -> bool {
    let names = ["\"signed_receipt\"", "\"jws\"", RECEIPT_MEMBER, bundle::MEMBER];
    names.iter().any(|name| memmem::find(text, name.as_bytes()).is_some())
}

fn malformed(detail: impl core::fmt::Display) -> Rejection {
    Rejection::new(Reason::Malformed, detail)
}
