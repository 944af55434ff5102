//! The pieces of text that the log's formats share.

use alloc::string::String;

use super::{Error, MAX_PROOF_BYTES};
use crate::encoding::{Hash, base64};

/// A file's text, less what an editor or a shell may have added at its ends.
pub(super) fn text(file: &[u8]) -> Result<&str, Error> {
    if file.len() > MAX_PROOF_BYTES {
        return Err(Error::new(format_args!("it is over {} MiB", MAX_PROOF_BYTES >> 20)));
    }
    let text = str::from_utf8(file).map_err(|_| Error::new("it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').trim_ascii())
}

/// Lines, whichever way they end. No format here allows a carriage return of its own.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The lines of a key file that hold keys, with their numbers.
pub(super) fn key_lines(file: &[u8]) -> Result<impl Iterator<Item = (usize, &str)>, Error> {
    let skipped = file.len() - file.trim_ascii_start().len();
    let first = 1 + memchr::memchr_iter(b'\n', &file[..skipped]).count();
    let lines = lines(text(file)?).map(|line| line.trim_start_matches('\u{feff}').trim_ascii());
    Ok((first..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')))
}

/// A number with no sign and no leading zero.
pub(super) fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| itoa::Buffer::new().format(*number) == text)
}

pub(super) fn hash(text: &str) -> Option<Hash> {
    Some(Hash::from_digest(base64::decode_padded(text)?.try_into().ok()?))
}

pub(super) fn hash_text(hash: &Hash) -> String {
    base64::encode_padded(hash.digest())
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c == '+' || c.is_whitespace() || c.is_control())
}
