//! One HTTP request on its way to the server, and the response on its way back.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header, response::Parts};
use http_body_util::{BodyExt, Full, StreamBody, combinators::BoxBody};
use hyper::body::Incoming;
use tokio::sync::{mpsc, oneshot};
use vitni::{
    Timestamp,
    content::sse::{Event, Reader, Sink},
    mcp::{Channel, RequestId, Side},
    text::Quoted,
};

use super::upstream::{self, Upstream};
use crate::{
    frames::Frame,
    gateway::{Core, Wait},
    headers,
};

pub(crate) type Body = BoxBody<Bytes, Infallible>;
type Respond = oneshot::Sender<Response<Body>>;

const NO_REPLY: &str = "the server's response ended with no reply to this request";

/// Relays a request whose body has been read.
pub(crate) async fn relay(
    core: Core,
    upstream: Upstream,
    method: Method,
    headers: HeaderMap,
    body: Frame,
) -> Response<Body> {
    let channel = headers::channel(&headers);
    let exchange =
        Exchange { core, upstream, headers, channel, opened: Vec::new(), own: Vec::new() };
    // A task of its own, so that a client that hangs up cannot stop a receipt from being recorded.
    let (respond, response) = oneshot::channel();
    tokio::spawn(exchange.run(method, body, respond));
    response.await.unwrap_or_else(|_| refusal(StatusCode::SERVICE_UNAVAILABLE, "shutting down"))
}

/// A response that says why the request went no further.
pub(super) fn refusal(status: StatusCode, why: &str) -> Response<Body> {
    json(status, Some(vitni::mcp::internal_error(why).into()))
}

fn json(status: StatusCode, body: Option<Vec<u8>>) -> Response<Body> {
    let mut response = Response::new(Full::from(body.unwrap_or_default()).boxed());
    *response.status_mut() = status;
    label_as_json(response.headers_mut());
    response
}

fn label_as_json(headers: &mut HeaderMap) {
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
}

/// Reads a whole body.
pub(super) async fn read(mut body: Incoming) -> Result<Frame, hyper::Error> {
    let mut frame = Frame::default();
    while let Some(piece) = body.frame().await {
        frame.push(piece?.data_ref().map_or(&[], |data| data));
    }
    Ok(frame)
}

/// Messages and batches as one body.
fn joined(mut messages: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    if messages.len() <= 1 {
        return messages.pop();
    }
    let items = messages.iter().map(|message| match message.trim_ascii() {
        [b'[', items @ .., b']'] => items,
        message => message,
    });
    Some([&b"["[..], &items.collect::<Vec<_>>().join(&b','), b"]"].concat())
}

struct Exchange {
    core: Core,
    upstream: Upstream,
    headers: HeaderMap,
    channel: Channel,
    opened: Vec<RequestId>,
    /// Our own replies to the client.
    own: Vec<Vec<u8>>,
}

impl Exchange {
    async fn run(mut self, method: Method, body: Frame, mut respond: Respond) {
        let is_too_large = matches!(body, Frame::TooLarge(_));
        let mut step = self.core.step(Side::Client, &body, &self.channel, Wait::InPool).await;
        self.opened = std::mem::take(&mut step.opened);
        self.own.extend(step.reply.take().map(Vec::from));
        let Some(body) = body.forwarded(self.core.settle(step, Wait::InPool).await) else {
            let status = match self.own.is_empty() {
                false => StatusCode::OK,
                true if is_too_large => StatusCode::PAYLOAD_TOO_LARGE,
                true => StatusCode::BAD_REQUEST,
            };
            _ = respond.send(json(status, joined(self.own)));
            return;
        };

        let sent = self.upstream.send(method.clone(), self.headers.clone(), body);
        let response = tokio::select! {
            response = sent => response,
            () = respond.closed(), if self.ends_with_client() => return self.abandon(NO_REPLY).await,
        };
        let (mut head, body) = match response {
            Ok(response) => response.into_parts(),
            Err(error) => {
                if error.is_connect() {
                    self.forget();
                }
                let why = format!("cannot reach the server: {}", upstream::explain(&error));
                return self.fail(&why, respond).await;
            }
        };
        if let Some(why) = unusable(&head) {
            if head.status.is_redirection() {
                self.forget();
            }
            return self.fail(&why, respond).await;
        }

        upstream::remove_hop(&mut head.headers);
        let is_gone = head.status == StatusCode::NOT_FOUND
            || (method == Method::DELETE && head.status.is_success());
        if upstream::is_event_stream(&head.headers) && head.status.is_success() {
            self.stream(head, body, respond).await;
        } else {
            self.whole(head, body, respond).await;
        }
        if is_gone && !self.channel.session.is_empty() {
            self.core.close(Some(&self.channel.session), Wait::InPool).await;
        }
    }

    /// Without a session, hanging up is how a client cancels. Within one the call goes on.
    fn ends_with_client(&self) -> bool {
        self.channel.session.is_empty() || self.opened.is_empty()
    }

    async fn whole(&mut self, mut head: Parts, body: Incoming, mut respond: Respond) {
        let body = tokio::select! {
            body = read(body) => body,
            () = respond.closed(), if self.ends_with_client() => return self.abandon(NO_REPLY).await,
        };
        let body = match body {
            Ok(body) => body,
            Err(error) => return self.fail(&upstream::explain(&error), respond).await,
        };
        let mut passed = self.pass(body).await.filter(|body| !body.is_empty());
        if head.status.is_client_error() {
            self.forget();
        } else if head.status != StatusCode::ACCEPTED || self.channel.session.is_empty() {
            self.abandon(NO_REPLY).await;
        }
        if !head.status.is_success() && passed.is_some() {
            // The server's own account of its failure is the more useful.
            self.own.clear();
        } else if !self.own.is_empty() {
            passed = passed.filter(|body| matches!(body.trim_ascii().first(), Some(b'{' | b'[')));
            label_as_json(&mut head.headers);
            head.status = if head.status.is_success() { StatusCode::OK } else { head.status };
        }
        let body = joined(passed.into_iter().chain(self.own.drain(..)).collect());
        _ = respond.send(Response::from_parts(head, Full::from(body.unwrap_or_default()).boxed()));
    }

    async fn stream(&mut self, head: Parts, mut body: Incoming, respond: Respond) {
        // With room for one event, a slow client slows the server.
        let (client, mut queue) = mpsc::channel::<Vec<u8>>(1);
        let frame = |event: Vec<u8>| Ok(hyper::body::Frame::data(event.into()));
        let frames =
            stream::poll_fn(move |context| queue.poll_recv(context).map(|it| it.map(frame)));
        _ = respond.send(Response::from_parts(head, StreamBody::new(frames).boxed()));

        let (mut events, mut is_resumable) = (Reader::default(), false);
        loop {
            let piece = tokio::select! {
                piece = body.frame() => piece,
                () = client.closed(), if self.ends_with_client() => None,
            };
            let Some(Ok(piece)) = piece else { break };
            let mut bytes = piece.data_ref().map_or(&[][..], |it| it);
            while let Some(event) = events.next_event(&mut bytes) {
                let id = event.field("id").map(String::from);
                let Event { fields, data } = event;
                is_resumable |= id.is_some() && !self.channel.session.is_empty();
                self.channel.event = id;
                let data = match data {
                    Some(data) => self.pass(data).await,
                    None => None,
                };
                _ = client.send(Event { fields, data }.to_bytes()).await;
            }
        }
        if !is_resumable {
            self.abandon(NO_REPLY).await;
        }
        for message in self.own.drain(..) {
            _ = client.send(Event { fields: String::new(), data: Some(message) }.to_bytes()).await;
        }
    }

    async fn pass(&self, message: Frame) -> Option<Vec<u8>> {
        let passed = self.core.pass(Side::Server, message, &self.channel).await;
        if let Some(reply) = passed.back {
            let mut headers = self.headers.clone();
            label_as_json(&mut headers);
            let both = HeaderValue::from_static("application/json, text/event-stream");
            headers.insert(header::ACCEPT, both);
            tokio::spawn(self.upstream.send(Method::POST, headers, reply.into()));
        }
        passed.onward
    }

    /// Says that the server never took the requests that are still open.
    fn forget(&mut self) {
        let mut relay = self.core.relay();
        self.opened.drain(..).for_each(|id| relay.forget(&id, &self.channel));
    }

    /// Gives up the requests that are still open, and makes an error for each.
    async fn abandon(&mut self, why: &str) {
        for id in std::mem::take(&mut self.opened) {
            let step = self.core.relay().abandon(&id, why, &self.channel, Timestamp::now());
            self.own.extend(Frame::default().forwarded(self.core.settle(step, Wait::InPool).await));
        }
    }

    async fn fail(&mut self, why: &str, respond: Respond) {
        self.core.warn(why);
        self.abandon(why).await;
        _ = respond.send(refusal(StatusCode::BAD_GATEWAY, why));
    }
}

/// Why a response cannot be relayed. A client that followed a redirect would go around the proxy.
fn unusable(head: &Parts) -> Option<String> {
    if head.status.is_redirection() {
        let location = upstream::text(&head.headers, "location").unwrap_or_default();
        let location = Quoted(location.split('?').next().unwrap_or_default());
        return Some(format!("the server redirects to {location}; make that the upstream"));
    }
    upstream::is_compressed(&head.headers)
        .then(|| "the server compressed its response unasked".into())
}
