//! Strict JSON and its canonical form, [RFC 8785](https://www.rfc-editor.org/rfc/rfc8785).
//!
//! ```
//! use vitni::json::{self, Document};
//!
//! let document = Document::parse(br#"{ "b": 1.0, "a": [1E3] }"#)?;
//! assert_eq!(json::canonical(&document)?, r#"{"a":[1000],"b":1}"#);
//! # Ok::<(), json::Error>(())
//! ```
//!
//! The parser is this crate's own because the protocol needs what `serde_json` does not keep:
//! repeated names, every digit of a long integer, numbers that overflow, and a 128th level.

mod canonical;
mod document;
mod error;
mod nesting;
mod number;
mod parse;
#[cfg(feature = "serde")]
mod serialize;
mod splice;
mod string;
mod view;
mod write;

use alloc::string::String;

pub(crate) use canonical::{Canonical, Members, Object, Raw, Sparse, if_some};
pub use document::{Document, Node};
pub use error::{Error, ErrorKind};
pub(crate) use nesting::Nesting;
pub use splice::Edit;
pub use view::Json;
pub(crate) use write::{Options, Writer};

/// The most arrays and objects that may be open at once.
pub const MAX_DEPTH: usize = 128;

/// The canonical form of something made of this crate's own strings and numbers.
pub(crate) fn infallible_text(value: &dyn Canonical) -> String {
    Writer::text(value, Options::STRICT)
        .expect("a shallow value with distinct names has a canonical form")
}

/// The canonical form of a string.
pub fn quote(text: &str) -> String {
    infallible_text(&text)
}

/// The canonical form of a value.
///
/// # Errors
///
/// If it has none: an object repeats a name, or it nests deeper than [`MAX_DEPTH`].
pub fn canonical<'a>(value: impl Into<Json<'a>>) -> Result<String, Error> {
    Writer::text(&value.into(), Options::STRICT)
}
