use core::{fmt, str::FromStr};
use sha2::{Digest, Sha256};

use crate::encoding::{
    ParseError, base64,
    json::{self, Canonical, Writer},
};

/// The multihash code of SHA-256, and the length of its digest.
const PREFIX: [u8; 2] = [0x12, 0x20];

/// A SHA-256 digest. It prints and parses as the protocol's *hash string*.
///
/// ```
/// let hash = vitni::Hash::of(b"");
/// assert_eq!(hash.to_string(), "uEiDjsMRCmPwcFJr79MiZb7kkJ65B5GSbk0yklZkbeFK4VQ");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Hash([u8; 32]);

impl Hash {
    /// Hashes bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Wraps a digest that was computed elsewhere.
    pub const fn from_digest(digest: [u8; 32]) -> Self {
        Self(digest)
    }

    /// The 32 bytes of the digest, without the hash string's prefix.
    pub const fn digest(&self) -> &[u8; 32] {
        &self.0
    }

    pub(crate) fn with_text<T>(&self, use_text: impl FnOnce(&str) -> T) -> T {
        let mut multihash = [0; 34];
        multihash[..2].copy_from_slice(&PREFIX);
        multihash[2..].copy_from_slice(&self.0);
        let mut text = [b'u'; 47];
        base64::encode_url_into(&multihash, &mut text[1..]);
        use_text(str::from_utf8(&text).expect("base64 is ASCII"))
    }
}

const NOT_A_HASH: ParseError =
    ParseError("expected a hash string: 47 characters of base64url that begin with uEi");

impl FromStr for Hash {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.strip_prefix('u').and_then(base64::decode_url_array::<34>) {
            Some([code, length, digest @ ..]) if [code, length] == PREFIX => Ok(Self(digest)),
            _ => Err(NOT_A_HASH),
        }
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(|text| f.pad(text))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Canonical for Hash {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        self.with_text(|text| text.write(writer))
    }
}
