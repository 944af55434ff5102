//! Hashes one file, with the line ends that git would give it.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    path::Path,
};

use memchr::{memchr, memchr2, memmem};
use sha2::{Digest, Sha256};
use vitni::Hash;

use super::{
    git::LineEnds,
    walk::{Link, ListedFile},
};
use crate::GateError;

pub(crate) const BUFFER_BYTES: usize = 64 * 1024;

/// `path` is where the file is, with no `..` in it.
pub(super) fn hash_file(
    path: &Path,
    file: &ListedFile,
    buffer: &mut [u8],
) -> Result<Hash, GateError> {
    let path = match &file.link {
        None => path,
        Some(Link { content: Some(target), .. }) => target,
        Some(Link { name, content: None }) => return Ok(Hash::of(name)),
    };
    let read = |buffer: &mut [u8], take: &mut dyn FnMut(&[u8])| {
        let take = |chunk: &[u8]| {
            take(chunk);
            Ok(())
        };
        (File::open(path).and_then(|opened| for_each_chunk(opened, buffer, take)))
            .map_err(GateError::io("read", file.path.as_ref()))
    };
    let (mut hasher, mut has_cr, mut has_nul) = (Sha256::new(), false, false);
    let (mut length, mut reads) = (0, 0);
    read(buffer, &mut |chunk| {
        hasher.update(chunk);
        has_cr = has_cr || (file.checkout.is_some() && memchr(b'\r', chunk).is_some());
        has_nul = has_nul || (has_cr && memchr(0, chunk).is_some());
        (length, reads) = (chunk.len(), reads + 1);
    })?;
    let as_it_is = Hash::from_digest(hasher.finalize().into());
    let Some(checkout) = file.checkout.as_ref().filter(|_| has_cr) else { return Ok(as_it_is) };

    // Looking up a file's attributes takes far longer than hashing a small file twice.
    if reads == 1 && !has_nul {
        let converted = with_lfs(&buffer[..length]);
        if converted.len() < length && checkout.has_converted(path, length, &converted)? {
            return Ok(Hash::of(converted));
        }
    }
    let line_ends = checkout.line_ends(path)?;
    if line_ends == LineEnds::Kept || (line_ends == LineEnds::ConvertedIfText && has_nul) {
        return Ok(as_it_is);
    }
    let mut converter = Converter::default();
    read(buffer, &mut |chunk| converter.push(chunk))?;
    let (converted, is_text) = converter.finish();
    Ok(if is_text || line_ends == LineEnds::Converted { converted } else { as_it_is })
}

/// The bytes, with each CRLF made an LF.
fn with_lfs(bytes: &[u8]) -> Vec<u8> {
    let (mut converted, mut start) = (Vec::with_capacity(bytes.len()), 0);
    for cr in memmem::find_iter(bytes, b"\r\n") {
        converted.extend_from_slice(&bytes[start..cr]);
        start = cr + 1;
    }
    converted.extend_from_slice(&bytes[start..]);
    converted
}

/// Hashes a file with each CRLF made an LF, and counts what git counts to tell text from binary.
#[derive(Default)]
struct Converter {
    hasher: Sha256,
    /// The last byte so far, which is held back since it may be the first half of a CRLF.
    last: Option<u8>,
    has_lone_cr_or_nul: bool,
    printable: usize,
    unprintable: usize,
}

impl Converter {
    fn push(&mut self, chunk: &[u8]) {
        let mut converted = with_lfs(&[self.last.as_slice(), chunk].concat());
        self.last = converted.pop();
        self.add(&converted);
    }

    fn add(&mut self, converted: &[u8]) {
        self.hasher.update(converted);
        self.has_lone_cr_or_nul |= memchr2(b'\r', 0, converted).is_some();
        for byte in converted {
            match byte {
                b'\n' => {}
                // Backspace, tab, form feed and escape are at home in text.
                0x08 | b'\t' | 0x0c | 0x1b | b' '..=b'~' | 0x80.. => self.printable += 1,
                _ => self.unprintable += 1,
            }
        }
    }

    /// The hash, and whether git would take the bytes for text.
    fn finish(mut self) -> (Hash, bool) {
        let last = self.last;
        self.add(last.as_slice());
        // DOS ends a text file with this byte.
        self.unprintable -= usize::from(last == Some(0x1a));
        let is_text = !self.has_lone_cr_or_nul && self.unprintable <= self.printable / 128;
        (Hash::from_digest(self.hasher.finalize().into()), is_text)
    }
}

pub(crate) fn for_each_chunk(
    mut reader: impl Read,
    buffer: &mut [u8],
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    loop {
        match reader.read(buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => take(&buffer[..length])?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
