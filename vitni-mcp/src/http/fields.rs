//! What the proxy reads in headers, and which of them it passes on.

use std::{net::IpAddr, time::Duration};

use http::{HeaderMap, HeaderValue, Uri, header};

use crate::frames::Frame;

/// Headers that describe one hop or one encoding of a body, and so are not passed on.
const OF_ONE_HOP: [&str; 12] = [
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The charsets that read ASCII as UTF-8 does, without their punctuation. Some clients name one of
/// these by default.
const ASCII_CHARSETS: [&str; 5] = ["ascii", "usascii", "iso88591", "latin1", "windows1252"];

pub(super) fn is_on_this_machine(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

pub(super) fn remove_hop(headers: &mut HeaderMap) {
    let named = text(headers, "connection").unwrap_or_default().to_owned();
    for name in named.split(',').map(str::trim).chain(OF_ONE_HOP) {
        headers.remove(name);
    }
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) fn is_event_stream(headers: &HeaderMap) -> bool {
    let kind = text(headers, "content-type").and_then(|kind| kind.split(';').next());
    kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("text/event-stream"))
}

pub(super) fn is_compressed(headers: &HeaderMap) -> bool {
    headers.get_all(header::CONTENT_ENCODING).iter().any(|coding| coding != "identity")
}

/// The charsets other than UTF-8 that the body's type names.
fn other_charsets(headers: &HeaderMap) -> impl Iterator<Item = String> {
    let kinds = headers.get_all(header::CONTENT_TYPE).iter();
    kinds.flat_map(|kind| kind.as_bytes().split(|byte| *byte == b';')).filter_map(|parameter| {
        let letters = parameter.iter().filter(|byte| byte.is_ascii_alphanumeric());
        let parameter: String = letters.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
        parameter.strip_prefix("charset").filter(|name| *name != "utf8").map(String::from)
    })
}

/// Whether a server that heeds the body's type finds the same text in it as we do.
pub(super) fn is_utf8(headers: &HeaderMap, body: &Frame) -> bool {
    let is_ascii = || matches!(body, Frame::Whole(bytes) if bytes.is_ascii());
    other_charsets(headers).all(|name| ASCII_CHARSETS.contains(&&*name) && is_ascii())
}

pub(super) fn remove_other_charset(headers: &mut HeaderMap) {
    if other_charsets(headers).next().is_some() {
        let kind = if is_event_stream(headers) { "text/event-stream" } else { "application/json" };
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    }
}

/// How long the server says that it keeps an idle connection.
pub(super) fn keep_alive(headers: &HeaderMap) -> Option<Duration> {
    let mut parameters =
        text(headers, "keep-alive")?.split(',').filter_map(|it| it.split_once('='));
    let (_, seconds) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("timeout"))?;
    seconds.trim().parse().ok().map(Duration::from_secs)
}

/// Whether hanging up cancels a request. It does from revision 2026-07-28 on, and before that the
/// request goes on. A request that names no revision is of 2025-03-26.
pub(super) fn hanging_up_cancels(headers: &HeaderMap) -> bool {
    text(headers, "mcp-protocol-version").is_some_and(|revision| revision >= "2026")
}
