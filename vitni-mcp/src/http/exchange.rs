//! One HTTP request on its way to the server, and the response on its way back.

use std::{mem, time::Duration};

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header, response::Parts};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Incoming;
use tokio::sync::{mpsc, oneshot};
use vitni::{
    Timestamp,
    content::sse::{Event, Reader},
    mcp::{Channel, RequestId, Side},
    text::Quoted,
};

use super::{
    body::{self, Body, joined, json, label_as_json, refusal},
    memory::Share,
    upstream::{self, Upstream},
};
use crate::{
    frames::Frame,
    gateway::{Core, Wait},
    headers::{self, LAST_EVENT},
};

type Respond = oneshot::Sender<Response<Body>>;

const NO_REPLY: &str = "the server's response ended with no reply to this request";
const TOO_LARGE: &str = "a message from the server is over 128 MiB";
const OLD_TRANSPORT: &str =
    "the upstream speaks the older HTTP+SSE transport; give its streamable HTTP URL, often /mcp";

/// How often to see whether a client that has hung up has also cancelled its requests.
const RECHECK: Duration = Duration::from_secs(1);

/// Relays a request whose body has been read, and holds its share of memory until it is over.
pub(crate) async fn relay(
    core: Core,
    upstream: Upstream,
    method: Method,
    headers: HeaderMap,
    (body, share): (Frame, Share),
) -> Response<Body> {
    let mut channel = headers::channel(&headers);
    if let Some(event) = upstream::text(&headers, LAST_EVENT).filter(|_| method == Method::GET) {
        core.relay().resume(&mut channel, event);
    }
    let is_batch =
        matches!(&body, Frame::Whole(bytes) if bytes.trim_ascii_start().starts_with(b"["));
    let (opened, own) = (Vec::new(), Vec::new());
    let exchange =
        Exchange { core, upstream, headers, channel, is_batch, opened, own, _share: share };
    // A task of its own, so that a client that hangs up cannot stop a receipt from being recorded.
    let (respond, response) = oneshot::channel();
    tokio::spawn(exchange.run(method, body, respond));
    response.await.unwrap_or_else(|_| refusal(StatusCode::SERVICE_UNAVAILABLE, "shutting down"))
}

struct Exchange {
    core: Core,
    upstream: Upstream,
    headers: HeaderMap,
    channel: Channel,
    is_batch: bool,
    opened: Vec<RequestId>,
    /// Our own replies to the client.
    own: Vec<Vec<u8>>,
    _share: Share,
}

impl Exchange {
    async fn run(mut self, method: Method, body: Frame, mut respond: Respond) {
        let is_too_large = body.is_too_large();
        let mut step = self.core.step(Side::Client, &body, &self.channel, Wait::InPool).await;
        self.opened = mem::take(&mut step.opened);
        self.own.extend(step.reply.take().map(Vec::from));
        let Some(body) = body.forwarded(self.core.settle(step, Wait::InPool).await) else {
            // The error may lack the request's id, so the status has to fail the request too.
            let status = if is_too_large {
                StatusCode::PAYLOAD_TOO_LARGE
            } else if self.own.is_empty() {
                StatusCode::BAD_REQUEST
            } else {
                StatusCode::OK
            };
            _ = respond.send(json(status, joined(self.own)));
            return;
        };

        let sent = self.upstream.send(method.clone(), self.headers.clone(), body);
        let response = tokio::select! {
            response = sent => response,
            () = self.unwanted(respond.closed()) => return self.abandon(NO_REPLY).await,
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
        if self.core.is_checker() {
            upstream::remove_other_charset(&mut head.headers);
        }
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

    /// Waits until nobody wants the response. Without a session, hanging up is how a client
    /// cancels. Within one, a request goes on until it is answered or cancelled.
    async fn unwanted(&self, hung_up: impl Future<Output = ()>) {
        hung_up.await;
        let is_open = |id| self.core.relay().is_open(id, &self.channel);
        while !self.channel.session.is_empty() && self.opened.iter().any(is_open) {
            tokio::time::sleep(RECHECK).await;
        }
    }

    async fn whole(&mut self, mut head: Parts, mut body: Incoming, mut respond: Respond) {
        let mut share = self.upstream.memory.for_response();
        let message = tokio::select! {
            message = body::read(&mut body, &mut share) => message,
            () = self.unwanted(respond.closed()) => return self.abandon(NO_REPLY).await,
        };
        let message = match message {
            Ok(message) => body::without_byte_order_mark(message),
            Err(error) => return self.fail(&error.to_string(), respond).await,
        };
        let why = if message.is_too_large() { TOO_LARGE } else { NO_REPLY };
        let account = body::account_of_failure(head.status, &message);
        let mut passed = self.pass(message).await.filter(|body| !body.is_empty());
        // A checker drops what is not JSON-RPC, but the client still needs the cause.
        if let Some(account) = account.filter(|_| passed.is_none() && self.core.is_checker()) {
            self.core.warn(&account);
            label_as_json(&mut head.headers);
            passed = Some(vitni::mcp::internal_error(&account).into());
        }
        if head.status.is_client_error() {
            self.forget();
        } else if head.status != StatusCode::ACCEPTED || self.channel.session.is_empty() {
            self.abandon(why).await;
        }
        if !head.status.is_success() && passed.is_some() {
            // The server's own account of its failure is the more useful.
            self.own.clear();
        } else if !self.own.is_empty() {
            passed = passed.filter(|body| matches!(body.trim_ascii().first(), Some(b'{' | b'[')));
            // A lone request gets a lone reply. A signer passes on what it does not understand.
            if !self.is_batch && self.core.is_checker() {
                passed = None;
            } else if !self.is_batch && passed.is_some() {
                self.own.clear();
            }
            label_as_json(&mut head.headers);
            head.status = if head.status.is_success() { StatusCode::OK } else { head.status };
        }
        let body = joined(passed.into_iter().chain(self.own.drain(..)).collect());
        let body = Full::new(share.holding(body.unwrap_or_default()));
        _ = respond.send(Response::from_parts(head, body.boxed()));
    }

    async fn stream(&mut self, head: Parts, body: Incoming, respond: Respond) {
        // With room for one event, a slow client slows the server.
        let (client, mut queue) = mpsc::channel::<Bytes>(1);
        let frame = |event| Ok(hyper::body::Frame::data(event));
        let frames =
            stream::poll_fn(move |context| queue.poll_recv(context).map(|it| it.map(frame)));
        _ = respond.send(Response::from_parts(head, StreamBody::new(frames).boxed()));

        if let Err(why) = self.pass_events(body, &client).await {
            self.abandon(&why).await;
        }
        for message in self.own.drain(..) {
            let event = Event { fields: String::new(), data: Some(message) };
            _ = client.send(event.to_bytes().into()).await;
        }
    }

    /// Fails, saying why, unless the client may resume the stream for the replies that it lacks.
    async fn pass_events(
        &mut self,
        mut body: Incoming,
        client: &mpsc::Sender<Bytes>,
    ) -> Result<(), String> {
        let (mut events, mut is_resumable) = (Reader::<Frame>::default(), false);
        let mut share = self.upstream.memory.for_response();
        loop {
            let piece = tokio::select! {
                piece = body.frame() => piece,
                () = self.unwanted(client.closed()) => return Err(NO_REPLY.into()),
            };
            let Some(Ok(piece)) = piece else {
                return if is_resumable { Ok(()) } else { Err(NO_REPLY.into()) };
            };
            let mut bytes = piece.data_ref().map_or(&[][..], |it| it);
            while let Some(event) = events.next_event(&mut bytes) {
                self.channel.event = event.field("id").map(String::from);
                if self.channel.event.is_some() {
                    is_resumable = self.core.relay().note_event(&self.channel);
                }
                let event = self.pass_event(event).await?;
                let share = mem::replace(&mut share, self.upstream.memory.for_response());
                _ = client.send(share.holding(event)).await;
            }
            // The event may have no end.
            if events.unfinished().data.as_ref().is_some_and(Frame::is_too_large) {
                self.pass_event(mem::take(events.unfinished())).await?;
            }
            let held = events.unfinished().data.as_ref().map_or(0, Frame::held);
            let resized = share.resize(held).inspect_err(|full| self.core.warn(full));
            resized.map_err(|full| full.to_string())?;
        }
    }

    /// The bytes to send for an event. One that is too large ends the stream.
    async fn pass_event(&mut self, event: Event<Frame>) -> Result<Vec<u8>, String> {
        if event.field("event") == Some("endpoint") {
            self.core.warn(OLD_TRANSPORT);
        }
        let is_too_large = event.data.as_ref().is_some_and(Frame::is_too_large);
        let data = match event.data {
            Some(data) => self.pass(data).await,
            None => None,
        };
        if is_too_large {
            self.own.extend(data);
            return Err(TOO_LARGE.into());
        }
        Ok(Event { fields: event.fields, data }.to_bytes())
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
        for id in mem::take(&mut self.opened) {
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
