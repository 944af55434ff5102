//! One HTTP request on its way to the server, and what ends the calls in it.
//!
//! A call ends only by its own reply, by being cancelled, or when its own exchange can no longer
//! bring a reply. What happens to another request says nothing about it.

use std::{mem, sync::Arc};

use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, Uri, header, request};
use tokio::{sync::oneshot, time::timeout};
use vitni::{
    Cause, Status,
    mcp::{Channel, RequestId},
    signing::Work,
    text::Quoted,
};

use super::{
    STALL,
    body::{Body, joined, json, label_as_json, refusal},
    fields,
    memory::Share,
    upstream::{self, Upstream},
    waiting::Waiting,
};
use crate::{
    frames::Frame,
    gateway::{Core, Passed, Wait},
    headers,
};

pub(super) type Respond = oneshot::Sender<Response<Body>>;

pub(super) const NO_REPLY: &str = "the server's response ended with no reply to this request";
pub(super) const TOO_LARGE: &str = "a message from the server is over 128 MiB";
pub(super) const UNDELIVERED: Status = Status::Failed(Cause::DeliveryFail);

/// Relays a request whose body has been read, and holds its share of memory until it is over.
pub(crate) async fn relay(
    core: Core,
    upstream: Arc<Upstream>,
    head: request::Parts,
    body: Frame,
    share: Share,
) -> Response<Body> {
    let Ok(slot) = timeout(STALL, upstream.calls.take()).await else {
        let why = "too many calls are open; send the request again later";
        return refusal(StatusCode::SERVICE_UNAVAILABLE, why);
    };
    let exchange = Exchange {
        channel: headers::channel(&head.headers),
        url: upstream.with_query(head.uri.query()),
        is_batch: matches!(&body, Frame::Whole(bytes) if bytes.trim_ascii_start().starts_with(b"[")),
        headers: head.headers,
        opened: Vec::new(),
        own: Vec::new(),
        calls: Vec::new(),
        waiting: Waiting::new(slot),
        share: Some(share),
        core,
        upstream,
    };
    // A task of its own, so that a client that hangs up cannot stop a receipt from being recorded.
    let (respond, response) = oneshot::channel();
    tokio::spawn(exchange.run(head.method, body, respond));
    response.await.unwrap_or_else(|_| refusal(StatusCode::SERVICE_UNAVAILABLE, "shutting down"))
}

pub(super) struct Exchange {
    pub(super) core: Core,
    pub(super) upstream: Arc<Upstream>,
    pub(super) channel: Channel,
    pub(super) is_batch: bool,
    /// Our own replies to the client.
    pub(super) own: Vec<Vec<u8>>,
    pub(super) headers: HeaderMap,
    pub(super) opened: Vec<RequestId>,
    /// The tool calls among the requests that it opened.
    pub(super) calls: Vec<Work>,
    pub(super) waiting: Waiting,
    url: Uri,
    /// The request's memory. A proxy that is stopping waits for it, so a stream with no end gives it up.
    share: Option<Share>,
}

impl Exchange {
    async fn run(mut self, method: Method, body: Frame, mut respond: Respond) {
        if method == Method::GET {
            self.resume().await;
        }
        let is_too_large = body.is_too_large();
        let mut step = self.core.client_sent(&body, &self.channel, Wait::Elsewhere).await;
        (self.opened, self.calls) = (mem::take(&mut step.opened), mem::take(&mut step.calls));
        self.waiting.outlasts_client =
            !step.is_listening && !fields::hanging_up_cancels(&self.headers);
        self.share.take_if(|_| step.is_listening || method == Method::GET);
        let Passed { onward, back } = Passed::new(body, step);
        self.own.extend(back.map(Vec::from));
        let Some(body) = onward else {
            // The error may lack the request's id, so the status has to fail the request too.
            let has_id = |reply: &Vec<u8>| memchr::memmem::find(reply, br#""2.0","id":"#).is_some();
            let status = match self.own.iter().any(has_id) {
                _ if is_too_large => StatusCode::PAYLOAD_TOO_LARGE,
                true => StatusCode::OK,
                false => StatusCode::BAD_REQUEST,
            };
            _ = respond.send(json(status, joined(self.own)));
            return;
        };

        let (upstream, headers) = (self.upstream.clone(), mem::take(&mut self.headers));
        let response = tokio::select! {
            biased;
            response = upstream.send(self.url.clone(), &method, &headers, body.into()) => response,
            () = self.unwanted(respond.closed()) => return self.abandon(NO_REPLY).await,
        };
        self.headers = headers;
        let (mut head, body) = match response {
            Ok(response) => response.into_parts(),
            Err(error) => {
                if error.is_connect() {
                    self.forget(UNDELIVERED).await;
                }
                let why = format!("cannot reach the server: {}", upstream::explain(&error));
                return self.fail(&why, respond).await;
            }
        };
        if head.status.is_redirection() {
            // A client that followed the redirect would go around the proxy.
            self.forget(UNDELIVERED).await;
            let location = fields::text(&head.headers, "location").unwrap_or_default();
            let location = Quoted(location.split('?').next().unwrap_or_default());
            let why = format!("the server redirects to {location}; make that the upstream");
            return self.fail(&why, respond).await;
        }

        // A body in a known coding has been decoded. Clients ignore any other, such as `utf-8`.
        head.headers.remove(header::CONTENT_ENCODING);
        fields::remove_hop(&mut head.headers);
        if self.core.is_checker() {
            fields::remove_other_charset(&mut head.headers);
        }
        if method == Method::DELETE && head.status.is_success() && !self.channel.session.is_empty()
        {
            self.core.end(|relay, now| relay.close(Some(&self.channel.session), now)).await;
        }
        if fields::is_event_stream(&head.headers) && head.status.is_success() {
            self.stream_events(head, body, respond).await;
        } else {
            self.whole(head, body, respond).await;
        }
    }

    /// Shows the relay one message from the server, and gives what goes on to the client.
    pub(super) async fn pass(&self, message: Frame) -> Option<Vec<u8>> {
        let passed =
            self.core.server_sent(vec![message], &self.channel, Wait::Elsewhere).await.pop()?;
        if let Some(reply) = passed.back {
            let (upstream, url, mut headers) =
                (self.upstream.clone(), self.url.clone(), self.headers.clone());
            label_as_json(&mut headers);
            headers.insert(
                header::ACCEPT,
                HeaderValue::from_static("application/json, text/event-stream"),
            );
            tokio::spawn(timeout(STALL, async move {
                upstream.send(url, &Method::POST, &headers, reply.into()).await.is_ok()
            }));
        }
        passed.onward
    }

    /// Says that no reply can come any more, so that the client may use the ids again. The server
    /// never took the requests that are still open, and `status` is for their started receipts.
    pub(super) async fn forget(&mut self, status: Status) {
        for id in mem::take(&mut self.opened) {
            self.core.end(|relay, now| relay.forget(&id, status, &self.channel, now)).await;
        }
    }

    /// Gives up the requests that are still open, and makes an error for each. A result that comes
    /// on another stream after all still gets its receipt.
    pub(super) async fn give_up(&mut self, why: &str) {
        for id in &self.opened {
            if self.core.state().relay.is_open(id, &self.channel) {
                let error =
                    self.core.end(|relay, now| relay.abandon(id, why, &self.channel, now)).await;
                self.own.extend(error.instead_of(Vec::new()));
            }
        }
    }

    /// Gives up the open requests of a response that is over for good, and forgets their ids.
    pub(super) async fn abandon(&mut self, why: &str) {
        self.give_up(why).await;
        self.forget(UNDELIVERED).await;
    }

    pub(super) async fn fail(&mut self, why: &str, respond: Respond) {
        self.core.warn(why);
        self.abandon(why).await;
        _ = respond.send(refusal(StatusCode::BAD_GATEWAY, why));
    }
}
