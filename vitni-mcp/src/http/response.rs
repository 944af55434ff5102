//! A response that is one body, and not a stream.

use http::{StatusCode, response::Parts};
use http_body_util::{BodyExt, Full};
use vitni::{Cause, Status, content::sse::Sink, json::Document};

use super::{
    body::{self, Unread, joined, label_as_json},
    coding::Decoded,
    exchange::{Exchange, NO_REPLY, Respond, TOO_LARGE},
    memory::Share,
    waiting::UNWANTED,
};
use crate::frames::Frame;

/// How much of a body is searched for a first line that shows it to be a stream of lines.
const MAX_FIRST_LINE: usize = 64 << 10;

enum Read {
    Whole(Frame),
    /// The start of a body that has a message on each line, and may have no end.
    Lines(Vec<u8>),
}

impl Exchange {
    pub(super) async fn whole(&mut self, mut head: Parts, mut body: Decoded, mut respond: Respond) {
        let mut share = self.upstream.memory.for_response();
        let may_be_lines =
            head.status.is_success() && hyper::body::Body::size_hint(&body).exact().is_none();
        let read = tokio::select! {
            biased;
            read = read(&mut body, &mut share, may_be_lines) => read,
            () = self.unwanted(respond.closed()) => {
                drop(body);
                return self.abandon(NO_REPLY).await;
            }
        };
        let message = match read {
            Ok(Read::Whole(message)) => message.without_mark(),
            Ok(Read::Lines(start)) => return self.stream_lines(head, start, body, respond).await,
            Err(error) => return self.fail(&error.to_string(), respond).await,
        };
        drop(body);
        let why = if message.is_too_large() { TOO_LARGE } else { NO_REPLY };
        let account = body::account_of_failure(head.status, &message);
        let rejected = rejection(head.status);
        // The status says that the call was turned away, whatever code its JSON-RPC error has.
        if let Some(status) = rejected {
            self.calls.iter().for_each(|call| _ = call.set_status(status));
        }
        let mut passed = self.pass(message).await.filter(|body| !body.is_empty());
        // A checker drops what is not JSON-RPC, but the client still needs the cause.
        if let Some(account) = account.filter(|_| passed.is_none() && self.core.is_checker()) {
            self.core.warn(&account);
            label_as_json(&mut head.headers);
            passed = Some(vitni::mcp::internal_error(&account).into());
        }
        // Within a session, the reply to a request that was accepted may come on another stream.
        let is_deferred = head.status == StatusCode::ACCEPTED && !self.channel.session.is_empty();
        match rejected {
            Some(status) => self.forget(status).await,
            None if is_deferred => {}
            None => self.abandon(why).await,
        }
        let body = Full::new(share.holding(self.with_own_replies(&mut head, passed)));
        _ = respond.send(http::Response::from_parts(head, body.boxed()));
        if is_deferred {
            self.await_elsewhere(UNWANTED).await;
        }
    }

    /// The body for the client: what the server sent, and our errors for what it left unanswered.
    fn with_own_replies(&mut self, head: &mut Parts, mut passed: Option<Vec<u8>>) -> Vec<u8> {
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
        joined(passed.into_iter().chain(self.own.drain(..)).collect()).unwrap_or_default()
    }
}

/// How a call ended that the server turned away with this status.
fn rejection(status: StatusCode) -> Option<Status> {
    let is_limited = status == StatusCode::TOO_MANY_REQUESTS;
    let cause = if is_limited { Cause::RateLimited } else { Cause::InvalidInput };
    status.is_client_error().then_some(Status::Rejected(cause))
}

/// A body is read whole, unless it has no stated length and its first line is a request or a
/// notification. Such a body is a stream, although it is not labelled as one.
async fn read(
    body: &mut Decoded,
    share: &mut Share,
    mut may_be_lines: bool,
) -> Result<Read, Unread> {
    let mut frame = Frame::default();
    while !frame.is_too_large()
        && let Some(piece) = body::next_piece(body).await?
    {
        frame.push(&piece);
        share.resize(frame.held())?;
        may_be_lines &= frame.held() <= MAX_FIRST_LINE;
        if let Frame::Whole(bytes) = &mut frame
            && may_be_lines
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            if Document::parse(&bytes[..end]).is_ok_and(|line| line.root().get("method").is_some())
            {
                return Ok(Read::Lines(std::mem::take(bytes)));
            }
            may_be_lines = false;
        }
    }
    share.fit_parsed(&frame)?;
    Ok(Read::Whole(frame))
}
