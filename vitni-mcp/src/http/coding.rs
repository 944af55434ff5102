//! Undoes a body's compression as leniently as Node's fetch and Python's httpx do.

use std::{io, pin::Pin};

use async_compression::tokio::bufread::{
    BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use bytes::Bytes;
use futures_util::{TryFutureExt, TryStreamExt};
use http::{HeaderMap, header};
use http_body_util::{BodyExt, StreamBody, combinators::UnsyncBoxBody};
use hyper::body::{Frame, Incoming};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead};
use tokio_util::io::{ReaderStream, StreamReader};

use super::fields;

/// A body that is decompressed as it is read.
pub(super) type Decoded = UnsyncBoxBody<Bytes, io::Error>;

enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// Decodes a body whose coding is known, and takes that coding out of the headers.
pub(super) fn decode(headers: &mut HeaderMap, body: Incoming) -> Decoded {
    let body = body.map_err(io::Error::other);
    // The name of a coding may be in any letter case, and `x-gzip` is `gzip` (RFC 9110, 8.4.1).
    let coding = match fields::text(headers, "content-encoding").map(str::to_lowercase).as_deref() {
        Some("gzip" | "x-gzip") => Coding::Gzip,
        Some("deflate") => Coding::Deflate,
        Some("br") => Coding::Brotli,
        Some("zstd") => Coding::Zstd,
        _ => return body.boxed_unsync(),
    };
    headers.remove(header::CONTENT_ENCODING);
    let decoder = decoder(coding, StreamReader::new(body.into_data_stream()));
    let pieces = decoder.map_ok(ReaderStream::new).try_flatten_stream();
    StreamBody::new(pieces.map_ok(Frame::data)).boxed_unsync()
}

async fn decoder(
    coding: Coding,
    mut bytes: impl AsyncBufRead + Send + Unpin + 'static,
) -> io::Result<Pin<Box<dyn AsyncRead + Send>>> {
    // An empty body may claim any coding.
    let Some(&first_byte) = bytes.fill_buf().await?.first() else { return Ok(Box::pin(bytes)) };
    Ok(match coding {
        Coding::Gzip => {
            let mut decoder = GzipDecoder::new(bytes);
            decoder.multiple_members(true);
            Box::pin(decoder)
        }
        // `deflate` means zlib's format, whose header starts so. Some servers leave the header out.
        Coding::Deflate if first_byte & 0x0f == 8 => Box::pin(ZlibDecoder::new(bytes)),
        Coding::Deflate => Box::pin(DeflateDecoder::new(bytes)),
        Coding::Brotli => Box::pin(BrotliDecoder::new(bytes)),
        Coding::Zstd => {
            let mut decoder = ZstdDecoder::new(bytes);
            decoder.multiple_members(true);
            Box::pin(decoder)
        }
    })
}
