use alloc::string::String;
use core::fmt;

use crate::encoding::text::Quoted;

/// Why text is not strict JSON, or why a value has no canonical form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    kind: ErrorKind,
    position: Option<(u32, u32)>,
}

/// The rule that was broken.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not UTF-8.
    #[error("the text is not valid UTF-8")]
    InvalidUtf8,
    /// The grammar calls for something else, which is named.
    #[error("expected {0}")]
    Expected(&'static str),
    /// The text stops inside a value, or before any.
    #[error("the JSON ends too early")]
    UnexpectedEnd,
    /// Containers nest deeper than [`MAX_DEPTH`](super::MAX_DEPTH).
    #[error("arrays and objects nest more than 128 deep")]
    TooDeep,
    /// The text is 4 GiB or more.
    #[error("the JSON is 4 GiB or more")]
    TooLarge,
    /// A `\u` escape is half of a surrogate pair.
    #[error("a \\u escape is an unpaired surrogate")]
    UnpairedSurrogate,
    /// A number, such as `1e400`, does not fit a double.
    #[error("a number is too large for a double")]
    NumberOverflow,
    /// An object has two members of this name.
    #[error("the member name {} is repeated", Quoted(.0))]
    RepeatedName(String),
    /// A Rust value could not be written as JSON.
    #[error("the value is not JSON: {0}")]
    NotSerializable(String),
}

impl Error {
    /// An error at byte `offset` of `text`.
    #[cold]
    pub(super) fn at(kind: ErrorKind, text: &[u8], offset: usize) -> Self {
        let before = &text[..offset.min(text.len())];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |end| end + 1) + 1;
        Self { kind, position: Some((line as u32, column as u32)) }
    }

    /// The rule that was broken.
    #[doc(hidden)]
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The line and the byte within it, both from 1, if the fault was found while parsing.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.position
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, position: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some((1, column)) => write!(f, "{} at column {column}", self.kind),
            Some((line, column)) => write!(f, "{} at line {line}, column {column}", self.kind),
            None => self.kind.fmt(f),
        }
    }
}
