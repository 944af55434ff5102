//! Relays a server's OAuth endpoints. Many servers answer MCP on any path, so nothing that could be
//! an MCP message, or could lead to another path, is let through here.

use http::{Response, StatusCode, header, request::Parts};
use http_body_util::{BodyExt, Full, Limited};
use vitni::json::Document;

use super::{
    STALL,
    body::{Body, refusal},
    fields,
    memory::Share,
    upstream::{self, Upstream},
};
use crate::{
    frames::Frame,
    headers::{LAST_EVENT, SESSION},
};

/// The paths that MCP clients use when a server names no others.
pub(super) const OAUTH_ENDPOINTS: [&str; 8] = [
    "/.well-known/oauth-authorization-server",
    "/.well-known/oauth-protected-resource",
    "/.well-known/openid-configuration",
    "/.well-known/jwks.json",
    "/authorize",
    "/token",
    "/register",
    "/revoke",
];

/// The longest body that is relayed, either way.
const MAX_BYTES: usize = 16 << 20;

/// Why a request for a path other than the MCP endpoint goes no further than its head.
pub(super) fn objection(head: &Parts, prefixes: &[String]) -> Option<(StatusCode, &'static str)> {
    let path = head.uri.path();
    let is_beneath = |prefix: &String| {
        path.strip_prefix(prefix.as_str())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if !prefixes.iter().any(is_beneath) {
        Some((StatusCode::NOT_FOUND, "nothing is served at this path"))
    } else if !path.split('/').all(is_plain_segment) {
        Some((StatusCode::BAD_REQUEST, "the path has a dot segment or an encoded separator"))
    } else if fields::is_compressed(&head.headers) || head.headers.contains_key(header::UPGRADE) {
        Some((StatusCode::BAD_REQUEST, "only plain requests are relayed to this path"))
    } else {
        None
    }
}

/// Whether every server takes a segment for a name, however it decodes and normalizes paths.
fn is_plain_segment(segment: &str) -> bool {
    let decoded = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-._~!$&'()*+,=:@".contains(it);
    decoded.chars().all(is_plain) && !matches!(&*decoded, "." | "..")
}

/// Whether a body is a form, or a JSON object, that has nothing of a JSON-RPC message.
fn is_not_rpc(body: &[u8]) -> bool {
    let is_other = |name: &str, rpc_names: &[&str]| {
        name.is_ascii() && !rpc_names.iter().any(|rpc| rpc.eq_ignore_ascii_case(name))
    };
    match Document::parse(body) {
        Ok(document) => {
            let mut names = document.root().members().map(|(name, _)| name);
            document.root().is_object() && names.all(|name| is_other(&name, &["jsonrpc", "method"]))
        }
        // A lenient parser may find JSON where ours does not, but only after an opening brace.
        Err(_) => {
            !body.contains(&b'{')
                && form_urlencoded::parse(body).all(|(name, _)| is_other(&name, &["jsonrpc"]))
        }
    }
}

/// Redirects go back unfollowed, and documents are not rewritten.
pub(super) async fn relay(
    upstream: &Upstream,
    mut head: Parts,
    body: Frame,
    share: Share,
) -> Response<Body> {
    let is_utf8 = fields::is_utf8(&head.headers, &body);
    let body = match body {
        Frame::Whole(body) if body.len() <= MAX_BYTES => body,
        _ => return refusal(StatusCode::PAYLOAD_TOO_LARGE, "the request is over 16 MiB"),
    };
    if !is_utf8 || !is_not_rpc(&body) {
        return refusal(StatusCode::BAD_REQUEST, "send MCP messages to the MCP endpoint");
    }
    // With these, a GET would open a stream of results that nothing signs or checks.
    for name in [SESSION, LAST_EVENT] {
        head.headers.remove(name);
    }
    if let Some(host) = head.headers.get(header::HOST).cloned() {
        head.headers.entry("x-forwarded-host").or_insert(host);
    }
    let relayed = async {
        let _slot = upstream.calls.take().await;
        let url = upstream.at(&head.uri);
        let sent = upstream.send_to(url, head.method, head.headers, body.into());
        let (mut head, body) = sent.await.map_err(|error| upstream::explain(&error))?.into_parts();
        let body = Limited::new(body, MAX_BYTES).collect().await.map_err(|it| it.to_string())?;
        fields::remove_hop(&mut head.headers);
        Ok::<_, String>(Response::from_parts(
            head,
            Full::new(share.holding(body.to_bytes().into())).boxed(),
        ))
    };
    match tokio::time::timeout(STALL, relayed).await {
        Ok(Ok(response)) => response,
        Ok(Err(why)) => {
            refusal(StatusCode::BAD_GATEWAY, &format!("cannot reach the server: {why}"))
        }
        Err(_) => refusal(StatusCode::GATEWAY_TIMEOUT, "the server did not answer in time"),
    }
}
