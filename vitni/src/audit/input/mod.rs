//! Finds receipts in files as people keep them.
//!
//! A [`Splitter`] cuts a stream of bytes into [`Record`]s: lines, or JSON documents that span
//! lines. [`with_receipts`] then finds the receipts in them, which a
//! [`Verifier`](crate::Verifier::verify_found) takes as they are.
//!
//! ```
//! use vitni::input;
//!
//! let records = input::records(b"eyJ9.e30.\r\n\r\n[\n  {\"jws\": \"eyJ9.e30.\"}\n]\n");
//! let lines: Vec<_> = input::with_receipts(&records, |found| found.iter().map(|f| f.line).collect());
//! assert_eq!(lines, [1, 4]);
//! ```

mod array;
mod find;
mod split;
mod verify;

use alloc::{borrow::Cow, sync::Arc, vec::Vec};

pub use crate::receipt::carrier::{STARTED_MEMBER, attach, attached_receipt};
use crate::{
    encoding::{Hash, json::Document},
    receipt::{Reason, Rejection, carrier::Carrier},
    verify::Contents,
};
pub use split::Splitter;

/// The longest line or JSON document that is read. In a file that is one array, it is for each item.
pub const MAX_RECORD_BYTES: usize = 256 << 20;

/// The most items in one JSON document: more than there is room for, if they are real receipts.
pub const MAX_RECORD_RECEIPTS: usize = 500_000;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The records of a file that is all in memory.
pub fn records(file: &[u8]) -> Vec<Record> {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    splitter.push(file, &mut records);
    splitter.finish(&mut records);
    records
}

/// Gives `use_found` the receipts in `records`, and whatever stands where one should be.
pub fn with_receipts<T>(records: &[Record], use_found: impl FnOnce(&[Found]) -> T) -> T {
    let parsed: Vec<_> = records.iter().map(Record::parse).collect();
    let mut found = Vec::with_capacity(parsed.len());
    parsed.iter().for_each(|record| record.receipts(&mut found));
    use_found(&found)
}

/// A line, a JSON document that spans lines, or a stretch of a long array.
#[derive(Debug)]
pub struct Record {
    line: u64,
    /// None if there were too many.
    bytes: Option<Vec<u8>>,
}

impl Record {
    fn parse(&self) -> Parsed<'_> {
        let body = match self.bytes.as_deref() {
            Some(bytes @ [b'{' | b'[' | b'"', ..]) => Document::parse(bytes).map_or_else(
                |error| {
                    let line =
                        self.line + u64::from(error.position().map_or(0, |(line, _)| line - 1));
                    let detail = format_args!(
                        "the JSON is damaged or cut short: {}, on line {line}",
                        error.kind()
                    );
                    Body::Faulty(
                        Rejection::new(Reason::Malformed, detail),
                        has_trace_of_receipt(bytes),
                    )
                },
                Body::Json,
            ),
            Some(bytes) => match str::from_utf8(bytes) {
                Ok(text) if looks_like_receipt(text) => Body::Jws(text),
                Ok(_) => Body::Faulty(
                    Rejection::new(Reason::Malformed, "the line is damaged, or is not a receipt"),
                    has_trace_of_receipt(bytes),
                ),
                Err(_) => Body::Faulty(
                    Rejection::new(Reason::Malformed, "the line is not UTF-8 text"),
                    has_trace_of_receipt(bytes),
                ),
            },
            None => {
                let detail =
                    format_args!("a line or JSON document is over {} MiB", MAX_RECORD_BYTES >> 20);
                Body::Faulty(Rejection::new(Reason::TooLarge, detail), true)
            }
        };
        Parsed { line: self.line, body }
    }
}

/// Whether text is worth giving to the verifier: a JWS has two dots, and its header, being JSON,
/// nearly always encodes to something that begins with `ey`.
fn looks_like_receipt(text: &str) -> bool {
    text.starts_with("ey") || (text.matches('.').count() == 2 && !text.contains(' '))
}

fn has_trace_of_receipt(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"eyJ").is_some()
}

/// A [`Record`] that has been read, so that its receipts can borrow from it.
struct Parsed<'a> {
    line: u64,
    body: Body<'a>,
}

enum Body<'a> {
    Jws(&'a str),
    Json(Document<'a>),
    /// Why, and whether it may once have been a receipt.
    Faulty(Rejection, bool),
}

impl Parsed<'_> {
    fn receipts<'a>(&'a self, found: &mut Vec<Found<'a>>) {
        match &self.body {
            Body::Jws(text) => found.push(Found::new(self.line, Ok((*text).into()))),
            Body::Json(document) => find::receipts(document, self.line, found),
            Body::Faulty(fault, was_receipt) => found.push(Found {
                is_foreign: !was_receipt,
                ..Found::new(self.line, Err(fault.clone()))
            }),
        }
    }
}

/// A receipt in a file, not yet verified; or the fault that stands in its place.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found<'a> {
    /// The line that it is on, from 1.
    pub line: u64,
    /// The signed receipt.
    pub signed: Result<Cow<'a, str>, Rejection>,
    /// Whether this is something else altogether, rather than a receipt that is damaged or
    /// missing. A file with nothing but these has no receipts.
    pub is_foreign: bool,
    /// Whether it only came along with another, as a started receipt does with the final one.
    /// What is expected of that one is not expected of this.
    pub is_companion: bool,
    /// The text of the proof that came with it.
    pub proof: Option<Cow<'a, str>>,
    pub(crate) carrier: Option<Carrier<'a>>,
    /// The inputs and outputs in the bundle that it came in.
    pub(crate) contents: Option<Arc<Contents<'a>>>,
    /// What a bundle gives as the hash of the faulty line that this stands for.
    marked_hash: Option<Hash>,
}

impl<'a> Found<'a> {
    fn new(line: u64, signed: Result<Cow<'a, str>, Rejection>) -> Self {
        Self {
            line,
            signed,
            is_foreign: false,
            is_companion: false,
            proof: None,
            carrier: None,
            contents: None,
            marked_hash: None,
        }
    }

    /// The hash of the signed receipt, whole or not. For a fault that a bundle marks, it is only the
    /// bundle's word.
    pub fn text_hash(&self) -> Option<Hash> {
        self.signed.as_ref().ok().map(|signed| Hash::of(signed.as_bytes())).or(self.marked_hash)
    }

    /// What the bundle that it came in holds under this hash. It is compared with the receipt when
    /// that is verified, and not before.
    pub fn unverified_content(&self, hash: &Hash) -> Option<&[u8]> {
        Some(&self.contents.as_ref()?.get(hash)?.bytes)
    }
}
