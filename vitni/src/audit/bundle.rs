//! One JSON file with receipts, their proofs, and chosen inputs and outputs, for someone with no
//! network. [`input`](crate::input) finds the receipts in a bundle as in any other file.
//!
//! ```json
//! {"vitni_bundle": 1,
//!  "receipts": [{"signed_receipt": "eyJ…", "proof": "c2sp.org/tlog-proof@v1\n…"}],
//!  "contents": {"uEi…": {"text": "{\"a\":2}"}, "uEi…": {"base64": "/w=="}}}
//! ```
//!
//! A bundle holds no keys, since keys that came with the evidence would prove nothing.

use alloc::{
    borrow::Cow,
    boxed::Box,
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

pub use crate::receipt::carrier::envelope;
use crate::{
    audit::input::{MAX_RECORD_BYTES, MAX_RECORD_RECEIPTS},
    encoding::{
        Hash, base64,
        json::{self, Node, Object},
        text::is_unsafe,
    },
    receipt::{Reason, Receipt, Rejection, content::ContentStore},
    verify::{Contents, contents::Item},
};

/// The member that marks a bundle, and holds its version.
pub(crate) const MEMBER: &str = "vitni_bundle";
/// The only member of an item that stands for a faulty line.
pub(crate) const FAULT_MEMBER: &str = "damaged";
const VERSION: &str = "1";

/// A bundle that is being put together.
#[derive(Debug, Default)]
pub struct Bundle {
    receipts: Vec<String>,
    contents: BTreeMap<Hash, String>,
    bytes: usize,
}

/// Why something cannot go in a bundle.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    /// The bundle would be larger than any verifier reads.
    #[error("the bundle would be over {} MiB, or {MAX_RECORD_RECEIPTS} receipts", MAX_RECORD_BYTES >> 20)]
    TooLarge,
    /// Content is there and cannot be read.
    #[error("cannot read the content {0}")]
    Content(Box<dyn core::error::Error + Send + Sync>),
}

impl Bundle {
    /// A bundle of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a signed receipt, with the text of its proof.
    ///
    /// # Errors
    ///
    /// If the bundle grows too large.
    pub fn add(&mut self, signed: &str, proof: Option<&str>) -> Result<(), BundleError> {
        self.add_line(envelope(signed, proof))
    }

    /// Marks the place of something that was no whole receipt, so that the bundle does not pass
    /// where its source would not. Readers find it `malformed`. It takes the [hash of the
    /// text](crate::input::Found::text_hash), and never the text, which might be a secret.
    ///
    /// # Errors
    ///
    /// If the bundle grows too large.
    pub fn add_fault(&mut self, text_hash: Option<Hash>) -> Result<(), BundleError> {
        self.add_line(json::infallible_text(&Object(&[(FAULT_MEMBER, &text_hash)])))
    }

    fn add_line(&mut self, line: String) -> Result<(), BundleError> {
        if self.receipts.len() == MAX_RECORD_RECEIPTS {
            return Err(BundleError::TooLarge);
        }
        self.make_room(&line)?;
        self.receipts.push(line);
        Ok(())
    }

    /// Adds whatever `store` holds of the inputs and outputs of a receipt that is in the bundle.
    ///
    /// # Errors
    ///
    /// If the store fails, or the bundle grows too large.
    pub fn add_content(
        &mut self,
        receipt: &Receipt,
        store: &dyn ContentStore,
    ) -> Result<(), BundleError> {
        for names in content_names(receipt) {
            for name in names.into_iter().flatten() {
                if self.contents.contains_key(&name) {
                    break;
                }
                let Some(bytes) = store.get(&name).map_err(BundleError::Content)? else { continue };
                if self.bytes + bytes.len() > MAX_RECORD_BYTES {
                    return Err(BundleError::TooLarge);
                }
                // Escapes would make some text six times as long.
                let is_plain =
                    |text: &&str| !text.contains(|c| is_unsafe(c) && !"\t\n\r".contains(c));
                let value = match str::from_utf8(&bytes).ok().filter(is_plain) {
                    Some(text) => json::infallible_text(&Object(&[("text", &text)])),
                    None => format!(r#"{{"base64":"{}"}}"#, base64::encode_padded(&bytes)),
                };
                let line = format!(r#""{name}":{value}"#);
                self.make_room(&line)?;
                self.contents.insert(name, line);
                break;
            }
        }
        Ok(())
    }

    /// How many inputs and outputs the bundle holds.
    pub fn contents(&self) -> usize {
        self.contents.len()
    }

    fn make_room(&mut self, line: &str) -> Result<(), BundleError> {
        const FRAME_BYTES: usize = 100;
        self.bytes += line.len() + ",\n".len();
        if self.bytes + FRAME_BYTES > MAX_RECORD_BYTES {
            Err(BundleError::TooLarge)
        } else {
            Ok(())
        }
    }

    /// The file. Each receipt has a line of its own, so that a verdict can point to it.
    pub fn to_json(&self) -> String {
        self.pieces().collect()
    }

    /// The file in pieces, for writing a large one without a copy of it.
    pub fn pieces(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let start = format!("{{\"{MEMBER}\":{VERSION},\"receipts\":[\n");
        let rest = (listed(self.receipts.iter()).chain(["\n],\"contents\":{\n"]))
            .chain(listed(self.contents.values()))
            .chain(["\n}}\n"]);
        [start.into()].into_iter().chain(rest.map(Cow::Borrowed))
    }
}

fn listed<'a>(lines: impl Iterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    lines.flat_map(|line| [",\n", line]).skip(1)
}

/// For the inputs, and any outputs and answers, the names under which they may be kept, in the
/// order in which a verifier tries them.
#[doc(hidden)]
pub fn content_names(receipt: &Receipt) -> impl Iterator<Item = [Option<Hash>; 2]> {
    let inputs = [receipt.ext.exact_inputs, Some(receipt.inputs_hash)];
    let outputs = [receipt.ext.exact_outputs, Some(receipt.outputs_hash)];
    let answers = [None, receipt.ext.answers];
    [inputs, answers].into_iter().chain((!receipt.is_started()).then_some(outputs))
}

impl Contents<'_> {
    /// Fails if there is content that none of these receipts would be compared with. A reader
    /// might take it for verified.
    pub(crate) fn require_named<'r>(
        &self,
        receipts: impl Iterator<Item = &'r str>,
    ) -> Result<(), Rejection> {
        let mut named = BTreeSet::new();
        for signed in receipts.take_while(|_| !self.0.is_empty()) {
            for names in Receipt::read_unverified(signed).iter().flat_map(content_names) {
                let compared = names.into_iter().flatten().find(|name| self.0.contains_key(name));
                named.extend(compared);
            }
        }
        self.0.keys().find(|name| !named.contains(name)).map_or(Ok(()), |name| {
            Err(malformed(format_args!("holds content, {name}, that none of its receipts names")))
        })
    }
}

/// A bundle's list of envelopes, and its contents.
pub(crate) fn open(bundle: Node<'_>) -> Result<(Node<'_>, Contents<'_>), Rejection> {
    let [version, receipts, contents] = bundle.get_each([MEMBER, "receipts", "contents"]);
    if version.is_none_or(|version| json::canonical(version).as_deref() != Ok(VERSION)) {
        return Err(malformed(format_args!(
            "is not of version {VERSION}; a later release may read it"
        )));
    }
    let receipts = (receipts.filter(|receipts| receipts.items().next().is_some()))
        .ok_or_else(|| malformed("has no receipts"))?;
    if contents.is_some_and(|contents| !contents.is_object()) {
        return Err(malformed("has contents that are not an object"));
    }
    let mut items = BTreeMap::new();
    for (name, value) in contents.iter().flat_map(|contents| contents.members()) {
        let (name, bytes) = (name.parse().ok().zip(content_bytes(value)))
            .ok_or_else(|| malformed("has content that is not a hash with its text or base64"))?;
        items.insert(name, Item { bytes, hashes: Default::default() });
    }
    Ok((receipts, Contents(items)))
}

fn content_bytes(value: Node<'_>) -> Option<Cow<'_, [u8]>> {
    match value.get_each(["text", "base64"]).map(|member| member.map(Node::as_str)) {
        [Some(Some(Cow::Borrowed(text))), None] => Some(text.as_bytes().into()),
        [Some(Some(Cow::Owned(text))), None] => Some(text.into_bytes().into()),
        [None, Some(Some(encoded))] => base64::decode_padded(&encoded).map(Cow::Owned),
        _ => None,
    }
}

pub(crate) fn malformed(problem: impl core::fmt::Display) -> Rejection {
    Rejection::new(Reason::Malformed, format_args!("the bundle {problem}"))
}
