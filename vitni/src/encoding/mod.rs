//! The lowest layer: JSON, base64, hashes, times and text. Nothing here knows about receipts.

pub(crate) mod base64;
mod error;
mod hash;
pub mod json;
#[cfg(feature = "serde")]
pub(crate) mod serialize;
pub(crate) mod sort;
pub mod text;
pub(crate) mod time;
pub(crate) mod words;

pub use error::ParseError;
pub use hash::Hash;
pub use time::Timestamp;
