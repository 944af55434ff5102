//! Undoes how a file was saved: its compression, and then its encoding.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use infer::MatcherType;

type Stream = Box<dyn Read + Send>;

/// The UTF-8 text in a stream, which may be compressed with gzip or zstd and may be UTF-16.
///
/// # Errors
///
/// If the stream cannot be read, or is an archive or a document.
pub fn decompressed_text(stream: Stream) -> io::Result<Stream> {
    let (kind, stream) = match kind_of(stream)? {
        (Some("gz"), stream) => kind_of(Box::new(MultiGzDecoder::new(stream)))?,
        (Some("zst"), stream) => kind_of(Box::new(zstd::Decoder::new(stream)?))?,
        other => other,
    };
    match kind {
        None => Ok(Box::new(crate::text_stream(stream))),
        // An archive stores lines whole between its own bytes, which would read as damage.
        Some(kind) => Err(io::Error::other(format!(
            "it holds a .{kind} file, and only text is read, plain or in one layer of gzip or zstd\n  \
             Unpack it, or save it as text."
        ))),
    }
}

/// The usual ending of the stream's name, if it is an archive or a document; and the whole stream.
fn kind_of(mut stream: Stream) -> io::Result<(Option<&'static str>, Stream)> {
    // Waiting for more than the shortest mark would hold up the first line of a pipe.
    const MARK_BYTES: usize = 4;
    let (mut start, mut length) = (vec![0; 1024], 0);
    while length < MARK_BYTES {
        match stream.read(&mut start[length..])? {
            0 => break,
            more => length += more,
        }
    }
    start.truncate(length);
    let kind = infer::get(&start)
        .filter(|kind| matches!(kind.matcher_type(), MatcherType::Archive | MatcherType::Doc));
    Ok((kind.map(|kind| kind.extension()), Box::new(Cursor::new(start).chain(stream))))
}
