//! Bodies that are read or written whole.

use std::{convert::Infallible, io, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use tokio::time::timeout;
use vitni::{content::sse::Sink, text::Quoted};

use super::{
    STALL,
    coding::Decoded,
    memory::{self, Share},
    upstream,
};
use crate::frames::Frame;

pub(crate) type Body = BoxBody<Bytes, Infallible>;

const LINGER: Duration = Duration::from_secs(10);

/// A response that says why the request went no further.
pub(super) fn refusal(status: StatusCode, why: &str) -> Response<Body> {
    json(status, Some(vitni::mcp::internal_error(why).into()))
}

pub(super) fn json(status: StatusCode, body: Option<Vec<u8>>) -> Response<Body> {
    let mut response = Response::new(Full::from(body.unwrap_or_default()).boxed());
    *response.status_mut() = status;
    label_as_json(response.headers_mut());
    response
}

pub(super) fn label_as_json(headers: &mut HeaderMap) {
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
}

/// Why a body was not read.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unread {
    #[error("the body broke off: {}", upstream::explain(.0))]
    Broken(io::Error),
    #[error("the body stalled for {} seconds", STALL.as_secs())]
    Stalled,
    #[error(transparent)]
    NoRoom(#[from] memory::Full),
}

/// The next bytes of a body, or `None` at its end.
pub(super) async fn next_piece(body: &mut Decoded) -> Result<Option<Bytes>, Unread> {
    let piece = body.frame().await.transpose().map_err(Unread::Broken)?;
    Ok(piece.map(|piece| piece.into_data().unwrap_or_default()))
}

/// Reads a request's body to its end; or, since it may have none, until it is too large.
pub(super) async fn read(body: &mut Decoded, share: &mut Share) -> Result<Frame, Unread> {
    let mut frame = Frame::default();
    share.resize(0)?;
    while !frame.is_too_large()
        && let Some(piece) =
            timeout(STALL, next_piece(body)).await.map_err(|_| Unread::Stalled)??
    {
        frame.push(&piece);
        share.resize(frame.held())?;
    }
    share.fit_parsed(&frame)?;
    Ok(frame)
}

/// The status and the start of the body, if the server failed and said anything.
pub(super) fn account_of_failure(status: StatusCode, body: &Frame) -> Option<String> {
    match body {
        Frame::Whole(bytes) if !status.is_success() && !body.is_blank() => {
            let text = String::from_utf8_lossy(bytes.trim_ascii());
            Some(format!("the server answered {status}: {}", Quoted(&text)))
        }
        _ => None,
    }
}

/// Reads on for a while. Hanging up on a client that is still sending can lose it our response.
pub(super) fn discard(mut body: Decoded) {
    tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = body.frame().await {} }));
}

/// Messages and batches as one body.
pub(super) fn joined(mut messages: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    if messages.len() <= 1 {
        return messages.pop();
    }
    let items = messages.iter().map(|message| match message.trim_ascii() {
        [b'[', items @ .., b']'] => items,
        message => message,
    });
    Some([&b"["[..], &items.collect::<Vec<_>>().join(&b','), b"]"].concat())
}
