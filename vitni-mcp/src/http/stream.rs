//! A response that is a stream of messages: server-sent events, or lines.

use std::{mem, time::Duration};

use bytes::Bytes;
use http::{Response, response::Parts};
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::mpsc;
use vitni::{
    content::sse::{Event, Reader},
    json::Document,
};

use super::{
    STALL, body,
    coding::Decoded,
    exchange::{Exchange, NO_REPLY, Respond, TOO_LARGE},
    memory::Share,
    waiting::UNWANTED,
};
use crate::frames::{Frame, Lines, as_line, as_one_line};

const OLD_TRANSPORT: &str =
    "the upstream speaks the older HTTP+SSE transport; give its streamable HTTP URL, often /mcp";

type ToClient = mpsc::Sender<Bytes>;

/// What an event stream has said about being resumed.
#[derive(Default)]
struct Resumption {
    is_possible: bool,
    /// How long the server has asked the client to wait before it does so.
    retry: Duration,
}

/// With room for one message, a slow client slows the server.
fn respond_with_stream(head: Parts, respond: Respond) -> ToClient {
    let (client, mut queue) = mpsc::channel::<Bytes>(1);
    let frame = |bytes| Ok(hyper::body::Frame::data(bytes));
    let frames =
        futures_util::stream::poll_fn(move |it| queue.poll_recv(it).map(|it| it.map(frame)));
    _ = respond.send(Response::from_parts(head, StreamBody::new(frames).boxed()));
    client
}

fn has_whole_message(event: &Event<Frame>, share: &mut Share) -> bool {
    let Some(message @ Frame::Whole(bytes)) = &event.data else { return false };
    share.fit_parsed(message).is_ok() && Document::parse(bytes).is_ok()
}

impl Exchange {
    pub(super) async fn stream_events(&mut self, head: Parts, body: Decoded, respond: Respond) {
        let (client, mut resumption) = (respond_with_stream(head, respond), Resumption::default());
        let ended = self.pass_events(body, &client, &mut resumption).await;
        let is_resumable = ended.is_ok() && resumption.is_possible;
        if !is_resumable {
            self.abandon(ended.as_ref().err().map_or(NO_REPLY, String::as_str)).await;
        }
        for message in self.own.drain(..) {
            let event = Event { fields: String::new(), data: Some(message) };
            _ = client.send(event.to_bytes().into()).await;
        }
        drop(client);
        if is_resumable {
            self.await_elsewhere(STALL + resumption.retry.min(UNWANTED)).await;
        }
    }

    /// Fails, saying why, if it is the proxy that ends the stream.
    async fn pass_events(
        &mut self,
        mut body: Decoded,
        client: &ToClient,
        resumption: &mut Resumption,
    ) -> Result<(), String> {
        let (mut events, mut share) =
            (Reader::<Frame>::default(), self.upstream.memory.for_response());
        let mut is_over = false;
        while !is_over {
            let piece = self.next_piece(&mut body, client).await;
            is_over = piece.is_none();
            let mut bytes = match &piece {
                Some(piece) => &piece[..],
                // A server may end its stream without the blank line that ends its last event.
                None if has_whole_message(events.unfinished(), &mut share) => b"\n\n",
                None => break,
            };
            while let Some(event) = events.next_event(&mut bytes) {
                self.channel.event = event.field("id").map(String::from);
                if self.channel.event.is_some() {
                    resumption.is_possible = self.core.state().relay.note_event(&self.channel);
                }
                let retry = event.field("retry").and_then(|millis| millis.parse().ok());
                resumption.retry = retry.map_or(resumption.retry, Duration::from_millis);
                let event = self.pass_event(event, &mut share).await?;
                let share = mem::replace(&mut share, self.upstream.memory.for_response());
                _ = client.send(share.holding(event)).await;
            }
            let unfinished = events.unfinished();
            let comments = unfinished.take_comments();
            if !comments.is_empty() {
                _ = client.send(comments.into()).await;
            }
            // The event may have no end.
            if unfinished.data.as_ref().is_some_and(Frame::is_too_large) {
                self.pass_event(mem::take(unfinished), &mut share).await?;
            }
            let held = unfinished.data.as_ref().map_or(0, Frame::held);
            share.resize(held).map_err(|full| self.warned(full))?;
        }
        Ok(())
    }

    /// The bytes to send for an event. One that is too large ends the stream.
    async fn pass_event(
        &mut self,
        event: Event<Frame>,
        share: &mut Share,
    ) -> Result<Vec<u8>, String> {
        if event.field("event") == Some("endpoint") {
            self.core.warn(OLD_TRANSPORT);
        }
        let data = match event.data {
            Some(data) => self.pass_streamed(data.without_mark(), share).await?,
            None => None,
        };
        Ok(Event { fields: event.fields, data }.to_bytes())
    }

    pub(super) async fn stream_lines(
        &mut self,
        head: Parts,
        start: Vec<u8>,
        body: Decoded,
        respond: Respond,
    ) {
        let client = respond_with_stream(head, respond);
        let ended = self.pass_lines(start.into(), body, &client).await;
        self.abandon(ended.as_ref().err().map_or(NO_REPLY, String::as_str)).await;
        for message in self.own.drain(..) {
            _ = client.send(as_line(message).into()).await;
        }
    }

    async fn pass_lines(
        &mut self,
        mut piece: Bytes,
        mut body: Decoded,
        client: &ToClient,
    ) -> Result<(), String> {
        let (mut lines, mut share) = (Lines::default(), self.upstream.memory.for_response());
        loop {
            for line in lines.push(&piece) {
                if let Some(line) = self.pass_streamed(line, &mut share).await? {
                    let line =
                        if self.core.is_checker() { as_one_line(line) } else { as_line(line) };
                    _ = client.send(self.upstream.memory.for_response().holding(line)).await;
                }
            }
            share.resize(lines.held()).map_err(|full| self.warned(full))?;
            if piece.is_empty() {
                return Ok(());
            }
            piece = self.next_piece(&mut body, client).await.unwrap_or_default();
        }
    }

    /// The next bytes, which are never empty; or `None` once the body has ended or is unwanted.
    async fn next_piece(&mut self, body: &mut Decoded, client: &ToClient) -> Option<Bytes> {
        loop {
            let piece = tokio::select! {
                piece = body::next_piece(body) => piece.ok()??,
                () = self.unwanted(client.closed()) => return None,
            };
            if !piece.is_empty() {
                return Some(piece);
            }
        }
    }

    async fn pass_streamed(
        &mut self,
        message: Frame,
        share: &mut Share,
    ) -> Result<Option<Vec<u8>>, String> {
        share.fit_parsed(&message).map_err(|full| self.warned(full))?;
        let is_too_large = message.is_too_large();
        let passed = self.pass(message).await;
        if is_too_large {
            self.own.extend(passed);
            return Err(TOO_LARGE.into());
        }
        Ok(passed)
    }

    fn warned(&self, fault: impl ToString) -> String {
        self.core.warn(fault.to_string());
        fault.to_string()
    }
}
