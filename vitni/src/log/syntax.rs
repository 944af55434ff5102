//! The pieces of text that the log's formats share.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::{LogError, MAX_PROOF_BYTES};
use crate::encoding::{Hash, base64};

/// The most signature lines that a checkpoint may have.
pub const MAX_SIGNATURES: usize = 100;

/// How each private key in a key file begins.
pub const PRIVATE_PREFIX: &str = "PRIVATE+KEY+";

/// One signature of c2sp.org/signed-note. It prints as its line, with the line feed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SignatureLine<'a> {
    /// The name of the key that is said to have signed.
    pub name: &'a str,
    /// That key's id.
    pub key_id: [u8; 4],
    /// The bytes after the id, whose meaning depends on the key's type.
    pub signature: Vec<u8>,
}

impl<'a> SignatureLine<'a> {
    /// Reads a line that has no line feed at its end.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (name, encoded) = line.strip_prefix("\u{2014} ")?.split_once(' ')?;
        let bytes = base64::decode_padded(encoded)?;
        let (key_id, signature) = bytes.split_first_chunk()?;
        (is_name(name) && !signature.is_empty()).then(|| Self {
            name,
            key_id: *key_id,
            signature: signature.into(),
        })
    }
}

impl fmt::Display for SignatureLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let encoded = base64::encode_padded(&[&self.key_id[..], &self.signature].concat());
        writeln!(f, "\u{2014} {} {encoded}", self.name)
    }
}

/// A file's text, without the byte-order mark and white space that an editor may have added.
pub(super) fn text(file: &[u8]) -> Result<&str, LogError> {
    if file.len() > MAX_PROOF_BYTES {
        return Err(LogError::TooLarge);
    }
    let text = str::from_utf8(file).map_err(|_| LogError::Malformed("it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').trim_ascii())
}

/// Splits at LF, CRLF or CR. That is safe because none of the log's formats allows a carriage
/// return inside a line.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The lines of a key file or trust file that are neither empty nor comments, with their numbers.
pub fn key_lines(file: &[u8]) -> Result<impl Iterator<Item = (usize, &str)>, LogError> {
    let skipped = file.len() - file.trim_ascii_start().len();
    let first = 1 + memchr::memchr_iter(b'\n', &file[..skipped]).count();
    let lines = lines(text(file)?).map(|line| line.trim_start_matches('\u{feff}').trim_ascii());
    Ok((first..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')))
}

/// Reads a number that has no sign and no leading zero.
pub fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| itoa::Buffer::new().format(*number) == text)
}

/// Reads a hash in base64.
pub fn hash(text: &str) -> Option<Hash> {
    Some(Hash::from_digest(base64::decode_padded(text)?.try_into().ok()?))
}

/// Writes a hash in base64.
pub fn hash_text(hash: &Hash) -> String {
    base64::encode_padded(hash.digest())
}

/// Whether c2sp.org/signed-note allows a key to have this name.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c == '+' || c.is_whitespace() || c.is_control())
}
