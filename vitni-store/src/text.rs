//! Text files as editors and shells save them. Windows PowerShell's `>` writes UTF-16.

use std::{
    io::{self, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

use crate::files::read_limited;

/// Reads a whole text file as UTF-8, into memory that is wiped when dropped.
///
/// A file that begins with the byte-order mark of UTF-16 is converted, and any mark is dropped. All
/// other bytes stay as they are. Content that is hashed needs [`read_limited`] instead.
///
/// # Errors
///
/// With [`io::ErrorKind::FileTooLarge`] if the file has more than `limit` bytes, or never ends.
pub fn read_text(path: &Path, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let bytes = Zeroizing::new(read_limited(path, limit)?);
    // Two bytes of UTF-16 become at most three. Growing would leave a copy of a secret behind.
    let mut text = Zeroizing::new(Vec::with_capacity(bytes.len() / 2 * 3 + 64));
    let mut scratch = Zeroizing::new([0; 4096]);
    decoder().build_with_buffer(&bytes[..], &mut scratch[..])?.read_to_end(&mut text)?;
    Ok(text)
}

/// Converts a stream as [`read_text`] converts a file.
pub fn text_stream<R: Read>(stream: R) -> impl Read {
    decoder().build(stream)
}

fn decoder() -> DecodeReaderBytesBuilder {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.utf8_passthru(true).strip_bom(true);
    builder
}
