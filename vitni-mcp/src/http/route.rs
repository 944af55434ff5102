//! Reads a request, and decides where it goes.

use std::sync::Arc;

use http::{Method, Request, Response, StatusCode, header, request::Parts};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};

use super::{
    Proxy,
    body::{self, Body, Unread, refusal},
    coding, exchange, fields,
    memory::Full,
    passing,
    slots::Slot,
};
use crate::frames::Frame;

const KEYS_PATH: &str = "/.well-known/vitni-keys.json";

type Objection = (StatusCode, &'static str);

/// Leaves a connection spare again once its response has been sent.
struct InUse(Arc<Slot>);

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.set_spare(true);
    }
}

impl Proxy {
    pub(super) async fn handle(
        &self,
        request: Request<Incoming>,
        connection: Arc<Slot>,
    ) -> Response<Body> {
        let (mut head, body) = request.into_parts();
        let mut body = coding::decode(&mut head.headers, body);
        if let Some(keys) = self.published_keys(&head) {
            return keys;
        }
        let is_mcp = ["/", "/mcp", self.upstream.path()].contains(&head.uri.path());
        let objection = if is_mcp {
            self.mcp_objection(&head)
        } else {
            passing::objection(&head, &self.prefixes)
        };
        let mut share = self.upstream.memory.for_request();
        let message = match objection {
            Some((status, why)) => Err(refusal(status, why)),
            None => {
                (body::read(&mut body, &mut share).await).map_err(|unread| self.unread(&unread))
            }
        };
        if !body.is_end_stream() && message.as_ref().map_or(true, Frame::is_too_large) {
            body::discard(body);
        }
        let message = match message {
            Ok(message) => message,
            Err(refusal) => return refusal,
        };

        connection.set_spare(false);
        let in_use = InUse(connection);
        let response = if !is_mcp {
            passing::relay(&self.upstream, head, message, share).await
        } else if !fields::is_utf8(&head.headers, &message) {
            refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the request as UTF-8")
        } else {
            let message =
                if head.method == Method::POST { message.without_mark() } else { Frame::default() };
            exchange::relay(self.core.clone(), self.upstream.clone(), head, message, share).await
        };
        // The closure is never called. It only keeps `in_use` for as long as the body lives.
        response.map(|body| body.map_err(move |never| (&in_use, never).1).boxed())
    }

    /// The answer to a request for the keys, if this is a signer that publishes them.
    fn published_keys(&self, head: &Parts) -> Option<Response<Body>> {
        if head.uri.path() != KEYS_PATH || !matches!(head.method, Method::GET | Method::HEAD) {
            return None;
        }
        let keys = self.core.state().published.as_ref()?.to_json();
        let mut response = body::json(StatusCode::OK, Some(keys.into()));
        // A cached copy would hide a revocation. The keys are public, so any page may read them.
        let fields =
            [(header::CACHE_CONTROL, "no-cache"), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
        let fields = fields.map(|(name, value)| (name, header::HeaderValue::from_static(value)));
        response.headers_mut().extend(fields);
        Some(response)
    }

    fn unread(&self, unread: &Unread) -> Response<Body> {
        let status = match unread {
            Unread::Broken(_) => StatusCode::BAD_REQUEST,
            Unread::Stalled => StatusCode::REQUEST_TIMEOUT,
            Unread::NoRoom(Full::Always(_)) => StatusCode::PAYLOAD_TOO_LARGE,
            Unread::NoRoom(Full::AtPresent(_)) => {
                // This makes room for the next request.
                self.upstream.calls.take_back_oldest();
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        refusal(status, &unread.to_string())
    }

    /// Why a request to the MCP endpoint goes no further than its head.
    fn mcp_objection(&self, head: &Parts) -> Option<Objection> {
        let mut origins = head.headers.get_all(header::ORIGIN).iter();
        let methods = [Method::POST, Method::GET, Method::DELETE, Method::OPTIONS];
        if !origins.all(|origin| origin.to_str().is_ok_and(|origin| self.allows(origin))) {
            Some((StatusCode::FORBIDDEN, "pages from this origin are not served"))
        } else if fields::is_compressed(&head.headers) {
            Some((
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "the request is compressed in an unknown way",
            ))
        } else if !methods.contains(&head.method) {
            Some((StatusCode::METHOD_NOT_ALLOWED, "use POST, GET or DELETE"))
        } else {
            None
        }
    }

    fn allows(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
            || origin.parse().is_ok_and(|origin| fields::is_on_this_machine(&origin))
    }
}
