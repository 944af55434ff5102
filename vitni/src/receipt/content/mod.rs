//! What each binding hashes of an action's inputs and outputs.
//!
//! | Binding | Inputs | Outputs |
//! |---|---|---|
//! | `mcp` | the call's arguments | the result, without `_meta` and `resultType` |
//! | `a2a` | the parts of the request message | the parts of the artifact |
//! | `local` | the bytes as read | a JSON object without its receipt; otherwise the bytes |

mod error;
mod kept;
pub(crate) mod parts;
#[doc(hidden)]
pub mod sse;

use alloc::{string::String, vec::Vec};
use spin::Once;

use crate::{
    encoding::{
        Hash,
        json::{self, Canonical, Document, Json, Node, Object, Options, Writer},
        words::words,
    },
    receipt::{Binding, RECEIPT_MEMBER, shapes},
};
pub use error::ContentError;
pub use kept::ContentStore;
#[doc(hidden)]
pub use kept::Kept;

/// An action's inputs or outputs: JSON in memory, or bytes as they were read or sent.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// A JSON value.
    Json(Json<'a>),
    /// Bytes. They are parsed if the binding hashes JSON.
    Bytes(&'a [u8]),
}

/// The hash of some content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContentHash {
    /// The hash that the protocol specifies.
    pub hash: Hash,
    /// If canonical JSON changed the digits of an integer, as it does to 9007199254740993, the
    /// hash of the same text with those integers written in full.
    pub exact: Option<Hash>,
}

impl ContentHash {
    /// Hashes an action's inputs as `binding` does.
    ///
    /// # Errors
    ///
    /// If the content is not of the form that the binding hashes.
    pub fn of_inputs<'a>(
        binding: Binding,
        inputs: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        Form::of_inputs(binding)[0].hash(inputs.into())
    }

    /// Hashes an action's outputs as `binding` does.
    ///
    /// # Errors
    ///
    /// If the content is not of the form that the binding hashes.
    pub fn of_outputs<'a>(
        binding: Binding,
        outputs: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        let outputs = outputs.into();
        match binding {
            Binding::Mcp => Form::McpResult.hash(outputs),
            // The hash would leave out an unknown member, such as a misspelt media type.
            Binding::A2a => outputs.with_json(|artifact| {
                let hash = Form::A2aParts.hash_json(artifact)?;
                shapes::require_known_parts(artifact).map(|()| hash)
            }),
            Binding::Local => Form::LocalJson.hash(outputs).or_else(|_| Form::Bytes.hash(outputs)),
        }
    }

    /// Hashes the canonical form of a whole value, without holding that form in memory.
    ///
    /// # Errors
    ///
    /// If the value has no canonical form.
    pub fn of_json<'a>(value: impl Into<Json<'a>>) -> Result<Self, json::Error> {
        Self::of_canonical(&value.into(), &[])
    }

    fn of_canonical(
        value: &dyn Canonical,
        without: &'static [&'static str],
    ) -> Result<Self, json::Error> {
        let options = Options { without, ..Options::STRICT };
        let (digest, rounded) = Writer::digest(value, options)?;
        let exact =
            rounded.then(|| Writer::digest(value, Options { exact_integers: true, ..options }));
        let exact = exact.transpose()?.map(|(digest, _)| Hash::from_digest(digest));
        Ok(Self { hash: Hash::from_digest(digest), exact })
    }
}

/// The text that is hashed for an A2A message or artifact: `{"parts":[descriptor,…]}`.
///
/// # Errors
///
/// If the message or artifact has no `parts`, or a part that cannot be described.
pub fn describe_parts<'a>(holder: impl Into<Json<'a>>) -> Result<String, ContentError> {
    Ok(Writer::text(&parts::describe_any(holder.into())?, Options::STRICT)?)
}

impl From<Hash> for ContentHash {
    fn from(hash: Hash) -> Self {
        Self { hash, exact: None }
    }
}

words! {
    /// One way of hashing content.
    #[doc(hidden)]
    pub enum Form {
        /// An MCP call's arguments, `{}` if they are null.
        McpArguments = "mcp_arguments",
        /// An MCP result without `_meta` and `resultType`.
        McpResult = "mcp_result",
        /// An MCP result without `_meta`, as other signers hash it.
        McpResultWithType = "mcp_result_with_type",
        /// The parts of an A2A message or artifact, in 0.3 or 1.0 form.
        A2aParts = "a2a_parts",
        /// A JSON object without the member that carries its receipt.
        LocalJson = "canonical_json",
        /// The bytes themselves. For a value in memory, these are the bytes of its canonical form.
        Bytes = "raw_bytes",
    }
}

impl Form {
    /// The forms in use for a binding's inputs. This crate signs with the first form, and verifies
    /// any.
    pub(crate) fn of_inputs(binding: Binding) -> &'static [Self] {
        match binding {
            Binding::Mcp => &[Self::McpArguments],
            Binding::A2a => &[Self::A2aParts],
            Binding::Local => &[Self::Bytes],
        }
    }

    /// The forms in use for a binding's outputs. This crate signs with the first form, and verifies
    /// any.
    pub(crate) fn of_outputs(binding: Binding) -> &'static [Self] {
        match binding {
            Binding::Mcp => &[Self::McpResult, Self::McpResultWithType],
            Binding::A2a => &[Self::A2aParts],
            Binding::Local => &[Self::LocalJson, Self::Bytes],
        }
    }

    pub(crate) fn hash(self, content: Content) -> Result<ContentHash, ContentError> {
        match (self, content) {
            (Self::Bytes, Content::Bytes(bytes)) => Ok(Hash::of(bytes).into()),
            _ => content.with_json(|value| self.hash_json(value)),
        }
    }

    /// The hash to compare with a receipt's. Content is refused if it has more than the hash covers
    /// and its protocol allows.
    pub(crate) fn hash_strictly(self, content: Content) -> Result<ContentHash, ContentError> {
        match self {
            Self::A2aParts => content.with_json(|value| {
                let hash = self.hash_json(value)?;
                shapes::require_known(value).map(|()| hash)
            }),
            _ => self.hash(content),
        }
    }

    fn hash_json(self, value: Json) -> Result<ContentHash, ContentError> {
        let hashed = match self {
            Self::McpArguments if value.is_null() => ContentHash::of_canonical(&Object(&[]), &[]),
            Self::A2aParts => {
                value.refuse_repeats()?;
                ContentHash::of_canonical(&parts::describe_any(value)?, &[])
            }
            Self::LocalJson if !value.is_object() => return Err(ContentError::NotAnObject),
            _ => ContentHash::of_canonical(&value, self.left_out()),
        };
        Ok(hashed?)
    }

    /// The top-level members that are not hashed.
    pub(crate) fn left_out(self) -> &'static [&'static str] {
        match self {
            Self::McpArguments | Self::A2aParts | Self::Bytes => &[],
            Self::McpResult => &["_meta", "resultType"],
            Self::McpResultWithType => &["_meta"],
            Self::LocalJson => &[RECEIPT_MEMBER],
        }
    }
}

/// Caches the hashes of one piece of content, since many receipts may be compared with that
/// content.
#[derive(Debug, Default)]
pub(crate) struct Hashes([Once<Result<ContentHash, ContentError>>; Form::ALL.len()]);

impl Hashes {
    pub(crate) fn get(&self, form: Form, content: Content) -> Result<ContentHash, ContentError> {
        self.0[form as usize].call_once(|| form.hash_strictly(content)).clone()
    }
}

impl Content<'_> {
    pub(crate) fn with_json<T>(
        self,
        read: impl FnOnce(Json) -> Result<T, ContentError>,
    ) -> Result<T, ContentError> {
        match self {
            Self::Json(value) => read(value),
            Self::Bytes(bytes) => read((&Document::parse_file(bytes)?).into()),
        }
    }
}

macro_rules! content_from {
    ($($source:ty => |$value:ident| $content:expr,)+) => {$(
        impl<'a> From<$source> for Content<'a> {
            fn from($value: $source) -> Self {
                $content
            }
        }
    )+};
}

content_from! {
    Json<'a> => |value| Self::Json(value),
    Node<'a> => |node| Self::Json(node.into()),
    &'a Document<'_> => |document| Self::Json(document.into()),
    &'a serde_json::Value => |value| Self::Json(value.into()),
    &'a [u8] => |bytes| Self::Bytes(bytes),
    &'a Vec<u8> => |bytes| Self::Bytes(bytes),
    &'a str => |text| Self::Bytes(text.as_bytes()),
    &'a String => |text| Self::Bytes(text.as_bytes()),
}

impl<'a, const N: usize> From<&'a [u8; N]> for Content<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        Self::Bytes(bytes)
    }
}
