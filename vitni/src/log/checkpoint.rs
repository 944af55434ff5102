//! [c2sp.org/tlog-checkpoint](https://c2sp.org/tlog-checkpoint), inside a
//! [c2sp.org/signed-note](https://c2sp.org/signed-note).

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use super::{
    LogError,
    syntax::{self, MAX_SIGNATURES, SignatureLine},
};
use crate::encoding::Hash;

/// A log's signed statement of its size and root hash. Parsing a checkpoint checks no signature:
/// [`Trust::verify`](super::Trust::verify) does that. A checkpoint prints as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    text: String,
    body_length: usize,
    size: u64,
    root: Hash,
}

impl Checkpoint {
    /// Reads a checkpoint, with any kind of line end.
    ///
    /// # Errors
    ///
    /// If the file is not a checkpoint, or is over a limit.
    pub fn parse(file: &[u8]) -> Result<Self, LogError> {
        Self::from_lines(syntax::lines(syntax::text(file)?))
    }

    pub(super) fn from_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Self, LogError> {
        // Spaces that an editor left at a line's end are dropped. An extension line, which is any
        // line of the body after the third, keeps them, because the log may have signed them.
        let (mut text, mut is_body) = (String::with_capacity(512), true);
        for (number, line) in (1..).zip(lines) {
            let trimmed = line.trim_ascii_end();
            is_body &= !trimmed.is_empty();
            text.extend([if is_body && number > 3 { line } else { trimmed }, "\n"]);
        }
        let refuse = LogError::Malformed;
        if text.bytes().any(|byte| byte < b' ' && byte != b'\n') {
            return Err(refuse("the checkpoint has a control character"));
        }
        let (body, signatures) = text
            .split_once("\n\n")
            .ok_or(refuse("the checkpoint has no signatures after an empty line"))?;
        let mut lines = body.lines();
        // Reading a file drops white space and a byte-order mark from its start, so an origin that
        // began with either would change when the checkpoint was saved and read again.
        let is_padding = |first: char| first.is_whitespace() || first == '\u{feff}';
        lines
            .next()
            .filter(|origin| origin.starts_with(|first| !is_padding(first)))
            .ok_or(refuse("the checkpoint has no origin"))?;
        let size = (lines.next().and_then(syntax::decimal))
            .ok_or(refuse("the checkpoint has no size on its second line"))?;
        let root = (lines.next().and_then(syntax::hash))
            .ok_or(refuse("the checkpoint has no root hash on its third line"))?;
        if !(1..=MAX_SIGNATURES).contains(&signatures.lines().count()) {
            return Err(refuse("the checkpoint has no signature line, or more than 100"));
        }
        if signatures.lines().any(|line| SignatureLine::parse(line).is_none()) {
            return Err(refuse("the checkpoint has a damaged signature line"));
        }
        Ok(Self { body_length: body.len() + 1, text, size, root })
    }

    /// A checkpoint that has no signature yet.
    #[doc(hidden)]
    pub fn unsigned(origin: &str, size: u64, root: Hash) -> Self {
        let text = format!("{origin}\n{size}\n{}\n\n", syntax::hash_text(&root));
        Self { body_length: text.len() - 1, text, size, root }
    }

    /// Appends a signature line, without verifying it.
    #[doc(hidden)]
    pub fn add(&mut self, line: &SignatureLine) {
        self.text += &line.to_string();
    }

    /// The same statement, with only these signature lines.
    #[doc(hidden)]
    pub fn with_lines(&self, lines: &[SignatureLine]) -> Self {
        let mut checkpoint = Self { text: self.text[..=self.body_length].into(), ..*self };
        lines.iter().for_each(|line| checkpoint.add(line));
        checkpoint
    }

    /// The name of the log. This is the checkpoint's own text, not escaped.
    pub fn origin(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// How many entries the log had.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The size of the log's tree, and its root hash.
    pub fn tree(&self) -> (u64, Hash) {
        (self.size, self.root)
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// How many distinct names, other than the log's, the signature lines have.
    pub fn unverified_witnesses(&self) -> usize {
        let names: Vec<_> = self.lines().map(|line| line.name).collect();
        let is_new =
            |at: &usize| names[*at] != self.origin() && !names[..*at].contains(&names[*at]);
        (0..names.len()).filter(is_new).count()
    }

    /// What the signatures cover.
    #[doc(hidden)]
    pub fn body(&self) -> &str {
        &self.text[..self.body_length]
    }

    /// The signature lines, none of them verified.
    #[doc(hidden)]
    pub fn lines(&self) -> impl Iterator<Item = SignatureLine<'_>> {
        self.text[self.body_length + 1..].lines().filter_map(SignatureLine::parse)
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
