use alloc::string::String;

use crate::{
    encoding::{
        json::{self, ErrorKind},
        text::Quoted,
    },
    receipt::{Reason, Rejection},
};

/// Why content cannot be read or hashed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ContentError {
    /// The content is not strict JSON, or has no canonical form.
    #[error(transparent)]
    Json(#[from] json::Error),
    /// An A2A message or artifact has no `parts` array.
    #[error("an A2A message or artifact is an object with a `parts` array")]
    NoParts,
    /// An A2A part, or one of its members, has the wrong type.
    #[error("part {index}: {problem}")]
    InvalidPart {
        /// Which part, counted from 0.
        index: usize,
        /// What is wrong with the part.
        problem: &'static str,
    },
    /// An A2A part has no content, or more than one.
    #[error("part {index} is not exactly one of text, data, a file's bytes and a file's address")]
    UnsupportedPart {
        /// Which part, counted from 0.
        index: usize,
    },
    /// An object has a member of this name that its protocol does not allow there. No receipt covers
    /// the member, and some readers might show it.
    #[error("the member {} does not belong where it is, and no receipt covers it", Quoted(.0))]
    UnknownMember(String),
    /// The member of this name has another type than its protocol gives it.
    #[error("the member {} has the wrong type or value", Quoted(.0))]
    WrongType(String),
    /// A chunk is appended to a streamed artifact that has its receipt already.
    #[error("a chunk is appended to an artifact after its last one")]
    AppendedAfterLast,
    /// The content has to be a JSON object, and is not.
    #[error("it is not a JSON object")]
    NotAnObject,
    /// Streamed artifacts pass [`MAX_STREAMED_BYTES`](crate::a2a::MAX_STREAMED_BYTES), or are too many.
    #[error("the unfinished artifacts are over 128 MiB, or over 10,000")]
    TooLarge,
}

impl ContentError {
    /// Whether readers might disagree on what the content says.
    pub(crate) fn is_ambiguous(&self) -> bool {
        match self {
            Self::Json(error) => matches!(error.kind(), ErrorKind::RepeatedName(_)),
            other => matches!(other, Self::UnknownMember(_)),
        }
    }

    /// The rejection of a reply that cannot be read.
    pub(crate) fn into_rejection(self) -> Rejection {
        let reason = match self {
            Self::TooLarge => Reason::TooLarge,
            _ if self.is_ambiguous() => Reason::AmbiguousContent,
            _ => Reason::Malformed,
        };
        Rejection::new(reason, self)
    }
}
