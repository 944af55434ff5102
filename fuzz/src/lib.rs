//! What the fuzz targets share.

pub mod log;

use base64ct::{Base64UrlUnpadded, Encoding};
use serde_json::Value;

/// What serde_json makes of some text.
pub enum Parsed {
    Json(Value),
    NotJson,
    /// A number overflows, which the protocol allows in some places and not in others.
    Overflowing,
    /// serde_json stops one level short of the protocol's limit, so it cannot judge this text.
    Deep,
}

pub fn parse(text: &[u8]) -> Parsed {
    match serde_json::from_slice(text).map_err(|error| error.to_string()) {
        Ok(value) => Parsed::Json(value),
        Err(error) if error.starts_with("recursion limit") => Parsed::Deep,
        Err(error) if error.starts_with("number out of range") => Parsed::Overflowing,
        Err(_) => Parsed::NotJson,
    }
}

pub fn jcs(value: &Value) -> String {
    serde_jcs::to_string(value).unwrap()
}

pub fn base64url(bytes: impl AsRef<[u8]>) -> String {
    Base64UrlUnpadded::encode_string(bytes.as_ref())
}

/// The bytes before the first line feed, and those after it.
pub fn split_first_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}
