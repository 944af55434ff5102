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
mod extract;
mod find;
mod record;
mod saved;
mod split;
mod verify;

use alloc::{borrow::Cow, sync::Arc, vec::Vec};

pub use crate::receipt::carrier::{STARTED_MEMBER, attach, attached_receipt};
use crate::{
    encoding::{Hash, json::Json},
    log::Trust,
    receipt::{Rejection, carrier::Carrier},
    verify::{Contents, Keyring},
};
use find::Search;
pub use record::Record;
#[doc(hidden)]
pub use saved::{Comparison, Saved};
pub use split::Splitter;

/// The longest line or JSON document that is read. In a file that is one array, it is for each item.
pub const MAX_RECORD_BYTES: usize = 256 << 20;

/// The most items in one JSON document: more than there is room for, if they are real receipts.
pub const MAX_RECORD_RECEIPTS: usize = 500_000;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How the names of the files end that are kept beside a journal and are not part of its record.
#[doc(hidden)]
pub const SIDE_FILE_ENDINGS: [&str; 6] =
    [".torn", ".lock", ".refused", ".tasks", ".keys", ".errors"];

/// The place in [`SIDE_FILE_ENDINGS`] of a name's ending, also once the file has been rotated or
/// compressed.
#[doc(hidden)]
pub fn side_file_kind(name: &str) -> Option<usize> {
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    let name = name.trim_end_matches(|c| matches!(c, '0'..='9' | '.' | '-'));
    SIDE_FILE_ENDINGS.iter().position(|ending| name.ends_with(ending))
}

/// `keyring` or `trust`, if a file that holds no receipts is one of those. Operators put such files
/// among their receipts, where they prove nothing and are left out.
#[doc(hidden)]
pub fn kind_of_key_file(file: &[u8]) -> Option<&'static str> {
    let has_keys = |keyring: Keyring| keyring.iter().any(|(.., key)| key.public_key().is_some());
    match Keyring::parse(file).is_ok_and(has_keys) {
        true => Some("keyring"),
        false => Trust::parse(file).ok().map(|_| "trust"),
    }
}

/// The records of a file that is all in memory.
pub fn records(file: &[u8]) -> Vec<Record> {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    splitter.push(file, &mut records);
    splitter.finish(&mut records);
    records
}

/// Gives `use_found` the receipts in `records`, and whatever stands where one should be.
pub fn with_receipts<T>(records: &[Record], use_found: impl FnOnce(&[Found]) -> T) -> T {
    let bodies: Vec<_> = records.iter().map(Record::parse).collect();
    use_found(&Search::run(records, &bodies, false).found)
}

/// Like [`with_receipts`], but also takes receipts from anywhere in a line of no known form, such as
/// a cell of CSV or a field of a log. Other lines and other JWTs are only counted.
#[doc(hidden)]
pub fn with_extracted<T>(
    records: &[Record],
    use_found: impl FnOnce(&[Found], PassedOver) -> T,
) -> T {
    let bodies: Vec<_> = records.iter().map(Record::parse).collect();
    let Search { found, mut other_lines, other_tokens, .. } = Search::run(records, &bodies, true);
    other_lines.dedup();
    // One line may be several records, as `[INFO] eyJ…` is.
    let mut lines_with_receipts = found.iter().map(|found| found.line).peekable();
    other_lines.retain(|line| {
        while lines_with_receipts.next_if(|other| other < line).is_some() {}
        lines_with_receipts.peek() != Some(line)
    });
    use_found(&found, PassedOver { lines: other_lines.len(), tokens: other_tokens })
}

/// What [`with_extracted`] found besides receipts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct PassedOver {
    /// How many lines or items hold no receipt.
    pub lines: usize,
    /// How many JWTs are not receipts.
    pub tokens: usize,
}

/// A receipt in a file, not yet verified; or the fault that stands in its place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found<'a> {
    /// The line that the receipt is on, from 1.
    pub line: u64,
    /// The signed receipt.
    pub signed: Result<Cow<'a, str>, Rejection>,
    /// Whether this is in no form that we read, rather than a receipt that is damaged or missing. A
    /// file with nothing else is not a file of receipts.
    pub is_foreign: bool,
    /// Whether this receipt only came along with another, as a started receipt does with the final
    /// one. What the caller expects of the final receipt is not expected of its companion.
    pub is_companion: bool,
    /// The text of the proof that came with the receipt.
    pub proof: Option<Cow<'a, str>>,
    pub(crate) carrier: Option<Carrier<'a>>,
    /// The inputs and outputs in the bundle that the receipt came in.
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

    /// The result or artifact that the receipt came in. Only verifying the receipt compares the two.
    #[doc(hidden)]
    pub fn unverified_carrier(&self) -> Option<&'a str> {
        match self.carrier?.content {
            Json::Node(node) => Some(node.raw()),
            Json::Value(_) => None,
        }
    }

    /// What the receipt's bundle holds under this hash. Only verifying the receipt compares the two.
    pub fn unverified_content(&self, hash: &Hash) -> Option<&[u8]> {
        Some(&self.contents.as_ref()?.get(hash)?.bytes)
    }
}
