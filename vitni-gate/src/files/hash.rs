//! Hashes one file, with the line ends that git would give it.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    path::Path,
};

use sha2::{Digest, Sha256};
use vitni::Hash;

use super::{git::LineEnds, walk::ListedFile};
use crate::GateError;

pub(crate) const BUFFER_BYTES: usize = 64 * 1024;

/// `path` is where the file is, with no `..` in it.
pub(super) fn hash_file(
    path: &Path,
    file: &ListedFile,
    buffer: &mut [u8],
) -> Result<Hash, GateError> {
    if let Some(target) = file.link.as_ref().filter(|_| !path.is_file()) {
        return Ok(Hash::of(target));
    }
    let failed = GateError::io("read", file.path.as_ref());
    let mut read = |take: &mut dyn FnMut(&[u8])| {
        let take = |chunk: &[u8]| {
            take(chunk);
            Ok(())
        };
        File::open(path).and_then(|file| for_each_chunk(file, buffer, take)).map_err(&failed)
    };
    let (mut hasher, mut has_cr, mut has_nul) = (Sha256::new(), false, false);
    read(&mut |chunk| {
        hasher.update(chunk);
        has_cr = has_cr || (file.checkout.is_some() && chunk.contains(&b'\r'));
        has_nul = has_nul || (has_cr && chunk.contains(&0));
    })?;
    let as_it_is = Hash::from_digest(hasher.finalize().into());
    let Some(checkout) = file.checkout.as_ref().filter(|_| has_cr) else { return Ok(as_it_is) };

    // A link has the content of its target, so the target's attributes apply.
    let target = file.link.as_ref().map(|_| path.canonicalize()).transpose().map_err(&failed)?;
    let line_ends = checkout.line_ends(target.as_deref().unwrap_or(path))?;
    if line_ends == LineEnds::Kept || (line_ends == LineEnds::ConvertedIfText && has_nul) {
        return Ok(as_it_is);
    }
    let mut converter = Converter::default();
    read(&mut |chunk| converter.push(chunk))?;
    let (converted, is_text) = converter.finish();
    Ok(if is_text || line_ends == LineEnds::Converted { converted } else { as_it_is })
}

/// Hashes bytes with each CRLF made an LF, and counts what git counts to tell text from binary.
#[derive(Default)]
struct Converter {
    hasher: Sha256,
    last: Option<u8>,
    has_lone_cr_or_nul: bool,
    printable: u64,
    unprintable: u64,
}

impl Converter {
    fn push(&mut self, chunk: &[u8]) {
        let mut converted = Vec::with_capacity(chunk.len() + 1);
        for &byte in chunk {
            if self.last == Some(b'\r') && byte != b'\n' {
                self.has_lone_cr_or_nul = true;
                converted.push(b'\r');
            }
            match byte {
                b'\r' | b'\n' => {}
                0 => self.has_lone_cr_or_nul = true,
                // Backspace, tab, form feed and escape are at home in text.
                0x08 | b'\t' | 0x0c | 0x1b | b' '..=b'~' | 0x80.. => self.printable += 1,
                _ => self.unprintable += 1,
            }
            if byte != b'\r' {
                converted.push(byte);
            }
            self.last = Some(byte);
        }
        self.hasher.update(converted);
    }

    /// The hash, and whether git would take the bytes for text.
    fn finish(mut self) -> (Hash, bool) {
        match self.last {
            Some(b'\r') => {
                self.has_lone_cr_or_nul = true;
                self.hasher.update(b"\r");
            }
            // DOS ends a text file with this byte.
            Some(0x1a) => self.unprintable -= 1,
            _ => {}
        }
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
