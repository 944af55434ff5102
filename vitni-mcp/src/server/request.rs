//! Shows the relay a typed request and its reply, as the messages that they are on the wire.

use std::mem;

use rmcp::{ErrorData, model::ErrorCode};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vitni::{
    Timestamp,
    mcp::{Channel, Forward, RequestId, Side, Step},
    signing::Work,
};

use crate::{
    frames::Frame,
    gateway::{Core, Wait},
};

/// A request that the relay has seen. If it is dropped unanswered, it is recorded as undelivered.
pub(super) struct Open<'a> {
    core: &'a Core,
    channel: Channel,
    id: Option<RequestId>,
    pub(super) work: Option<Work>,
}

/// Each request has an exchange to itself, so one id does for all.
#[derive(Serialize)]
struct Request<'a, P> {
    id: u8,
    method: &'a str,
    params: P,
}

#[derive(Serialize)]
struct Reply<'a, T> {
    id: u8,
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
        let request = serde_json::to_vec(&Request { id: 0, method, params }).map_err(internal)?;
        let mut step =
            core.step(Side::Client, &Frame::Whole(request), &channel, Wait::InPool).await;
        let (refusal, id, work) = (step.reply.take(), step.opened.pop(), step.calls.pop());
        let open = Self { core, channel, id, work };
        core.settle(step, Wait::InPool).await;
        refusal.map_or(Ok(open), |text| Err(error_in(&text)))
    }

    /// Records the reply. Gives the result's new `_meta` or `capabilities`, if it has any.
    pub(super) async fn answer<T: Serialize, R: DeserializeOwned>(
        mut self,
        reply: Result<&T, &ErrorData>,
    ) -> Result<Option<R>, ErrorData> {
        let reply = Reply { id: 0, result: reply.ok(), error: reply.err() };
        let reply = Frame::Whole(serde_json::to_vec(&reply).map_err(internal)?);
        let step = self.core.step(Side::Server, &reply, &self.channel, Wait::InPool).await;
        self.id = None;
        match self.core.settle(step, Wait::InPool).await {
            Forward::Edited(edit) => serde_json::from_str(edit.value()).map_err(internal),
            Forward::Rewritten(text) => Err(error_in(&text)),
            Forward::Unchanged | Forward::Dropped => Ok(None),
        }
    }

    /// Records that the reply will not be sent.
    pub(super) async fn abandon(mut self) {
        let step = self.give_up();
        self.core.settle(step, Wait::InPool).await;
    }

    fn give_up(&mut self) -> Step {
        let channel = mem::take(&mut self.channel);
        let abandon = |id| self.core.relay().abandon(&id, "", &channel, Timestamp::now());
        self.id.take().map(abandon).unwrap_or_default()
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let step = self.give_up();
        settle_now(self.core, step);
    }
}

/// Settles a step where nothing can be awaited. The runtime may be shutting down, so this waits for
/// the disk itself unless the key needs the runtime.
pub(super) fn settle_now(core: &Core, step: Step) {
    if step.drafts.is_empty() {
        return;
    }
    match tokio::runtime::Handle::try_current() {
        Ok(runtime) if core.key.as_ref().is_some_and(|key| key.is_async) => {
            let (core, delay) = (core.clone(), core.delay_close());
            runtime.spawn(async move {
                core.settle(step, Wait::InPool).await;
                drop(delay);
            });
        }
        _ => _ = pollster::block_on(core.settle(step, Wait::Here)),
    }
}
