//! Shows the relay a typed request and its reply, as the messages that they are on the wire.

use rmcp::{ErrorData, model::ErrorCode};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use vitni::{
    mcp::{Channel, Forward, RequestId, Side},
    signing::Work,
};

use crate::{
    channels::unique,
    frames::Frame,
    gateway::{Core, Wait},
};

/// A request that the relay has seen. If it is dropped unanswered, it is recorded as undelivered.
pub(super) struct Open<'a> {
    core: &'a Core,
    channel: Channel,
    id: u64,
    /// The tool call, if the request is one.
    pub(super) work: Option<Work>,
    /// The request's new `_meta`, if the relay changed it.
    pub(super) meta: Option<Value>,
}

/// The id is the wrapper's own, since `rmcp` pairs requests and replies by itself.
#[derive(Serialize)]
struct Request<'a, P> {
    id: u64,
    method: &'a str,
    params: P,
}

#[derive(Serialize)]
struct Reply<'a, T> {
    id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a ErrorData>,
}

#[derive(Deserialize)]
struct Refusal {
    error: ErrorData,
}

/// The error in a reply that the relay made.
fn error_in(reply: &str) -> ErrorData {
    serde_json::from_str(reply).map_or_else(internal, |Refusal { error }| error)
}

fn internal(error: serde_json::Error) -> ErrorData {
    ErrorData::new(ErrorCode::INTERNAL_ERROR, error.to_string(), None)
}

impl<'a> Open<'a> {
    pub(super) async fn new(
        core: &'a Core,
        channel: Channel,
        method: &str,
        params: impl Serialize,
    ) -> Result<Self, ErrorData> {
        // Made first, so that the request is given up if this future is dropped while it waits.
        let mut open = Self { core, channel, id: unique(), work: None, meta: None };
        let request =
            serde_json::to_vec(&Request { id: open.id, method, params }).map_err(internal)?;
        let mut step =
            core.client_sent(&Frame::Whole(request), &open.channel, Wait::Elsewhere).await;
        if let Some(refusal) = step.reply.take() {
            return Err(error_in(&refusal));
        }
        open.work = step.calls.pop();
        open.meta = edited(step.finish(&[]))?;
        Ok(open)
    }

    /// Records the reply. Gives the result's new `_meta` or `capabilities`, or the error's new
    /// `data`.
    pub(super) async fn answer<T: Serialize, R: DeserializeOwned>(
        self,
        reply: Result<&T, &ErrorData>,
    ) -> Result<Option<R>, ErrorData> {
        let reply = Reply { id: self.id, result: reply.ok(), error: reply.err() };
        let reply = Frame::Whole(serde_json::to_vec(&reply).map_err(internal)?);
        let step = self.core.show(Side::Server, &reply, &self.channel);
        edited(self.core.settle(step, Wait::Elsewhere).await.finish(&[]))
    }

    /// Records that the client no longer waits for the reply.
    pub(super) async fn abandon(&self) {
        self.core.end(|relay, now| relay.abandon(&self.id.into(), "", &self.channel, now)).await;
    }
}

fn edited<R: DeserializeOwned>(forward: Forward) -> Result<Option<R>, ErrorData> {
    match forward {
        Forward::Edited(edit) => serde_json::from_str(edit.value()).map_err(internal),
        Forward::Rewritten(text) => Err(error_in(&text)),
        Forward::Unchanged | Forward::Dropped => Ok(None),
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let id = RequestId::from(self.id);
        if self.core.state().relay.is_open(&id, &self.channel) {
            self.core.act(|relay, now| relay.abandon(&id, "", &self.channel, now));
        }
    }
}
