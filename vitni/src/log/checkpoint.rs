//! [c2sp.org/tlog-checkpoint](https://c2sp.org/tlog-checkpoint), inside a
//! [c2sp.org/signed-note](https://c2sp.org/signed-note).

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::{Error, syntax};
use crate::encoding::{Hash, base64};

/// The most signature lines that a checkpoint may have.
pub(crate) const MAX_SIGNATURES: usize = 100;

/// A log's statement of its size and root, with signatures that only
/// [`Trust::verify`](super::Trust::verify) checks. It prints as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    text: String,
    body_length: usize,
    size: u64,
    root: Hash,
}

/// One signature line.
pub(super) struct Line<'a> {
    pub(super) name: &'a str,
    pub(super) key_id: [u8; 4],
    pub(super) signature: Vec<u8>,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, encoded) = line.strip_prefix("\u{2014} ")?.split_once(' ')?;
        let bytes = base64::decode_padded(encoded)?;
        let (key_id, signature) = bytes.split_first_chunk()?;
        (syntax::is_name(name) && !signature.is_empty()).then(|| Self {
            name,
            key_id: *key_id,
            signature: signature.into(),
        })
    }
}

impl Checkpoint {
    /// Reads a checkpoint, whatever its line ends have become.
    ///
    /// # Errors
    ///
    /// If it is not one, or is over a limit.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        Self::from_lines(syntax::lines(syntax::text(file)?))
    }

    pub(super) fn from_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Self, Error> {
        // Only a further line of the body can end in a space that was signed.
        let (mut text, mut is_body) = (String::with_capacity(512), true);
        for (number, line) in (1..).zip(lines) {
            let trimmed = line.trim_ascii_end();
            is_body &= !trimmed.is_empty();
            text.extend([if is_body && number > 3 { line } else { trimmed }, "\n"]);
        }
        let refuse = |problem| Error::new(format_args!("the checkpoint {problem}"));
        if text.bytes().any(|byte| byte < b' ' && byte != b'\n') {
            return Err(refuse("has a control character"));
        }
        let (body, signatures) = text
            .split_once("\n\n")
            .ok_or_else(|| refuse("has no signatures after an empty line"))?;
        let mut lines = body.lines();
        // Reading a file drops what pads its start, so an origin that began so would not read back.
        let is_padding = |first: char| first.is_whitespace() || first == '\u{feff}';
        lines
            .next()
            .filter(|origin| origin.starts_with(|first| !is_padding(first)))
            .ok_or_else(|| refuse("has no origin"))?;
        let size = (lines.next().and_then(syntax::decimal))
            .ok_or_else(|| refuse("has no size on its second line"))?;
        let root = (lines.next().and_then(syntax::hash))
            .ok_or_else(|| refuse("has no root hash on its third line"))?;
        if !(1..=MAX_SIGNATURES).contains(&signatures.lines().count()) {
            return Err(refuse("has no signature line, or more than 100"));
        }
        if signatures.lines().any(|line| Line::parse(line).is_none()) {
            return Err(refuse("has a damaged signature line"));
        }
        Ok(Self { body_length: body.len() + 1, text, size, root })
    }

    /// A checkpoint that is still to be signed.
    pub(super) fn unsigned(origin: &str, size: u64, root: Hash) -> Self {
        let text = format!("{origin}\n{size}\n{}\n\n", syntax::hash_text(&root));
        Self { body_length: text.len() - 1, text, size, root }
    }

    pub(super) fn add(&mut self, Line { name, key_id, signature }: Line) {
        let encoded = base64::encode_padded(&[&key_id[..], &signature].concat());
        self.text.extend(["\u{2014} ", name, " ", &encoded, "\n"]);
    }

    /// The name of the log. This is the checkpoint's own text, not escaped.
    pub fn origin(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// How many entries the log had.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The size and the root, as [`merkle`](super::merkle) takes them.
    pub fn tree(&self) -> (u64, Hash) {
        (self.size, self.root)
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// How many others than the log claim to have signed.
    pub fn unverified_witnesses(&self) -> usize {
        let names: Vec<_> = self.lines().map(|line| line.name).collect();
        let is_new =
            |at: &usize| names[*at] != self.origin() && !names[..*at].contains(&names[*at]);
        (0..names.len()).filter(is_new).count()
    }

    /// What the signatures cover.
    pub(super) fn body(&self) -> &str {
        &self.text[..self.body_length]
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.text[self.body_length + 1..].lines().filter_map(Line::parse)
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
