//! How long an exchange waits for replies once its client has hung up, or its stream has broken.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Duration,
};

use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};

use super::{
    exchange::{Exchange, NO_REPLY},
    fields,
    slots::Slot,
};
use crate::headers::LAST_EVENT;

/// How long a reply is awaited once no client waits for it, so that it still gets its receipt.
pub(super) const UNWANTED: Duration = Duration::from_secs(60 * 60);

/// How long a reply is awaited once the request has been cancelled too. Some servers never end such a response.
const CANCELLED: Duration = Duration::from_secs(10);

/// How often to see whether requests that no client waits for are still open.
const RECHECK: Duration = Duration::from_secs(1);

/// How long the server gets to notice that a stream was closed, before that stream is resumed.
const HANDOVER: Duration = Duration::from_millis(50);

/// The streams that may be resumed, by the number of each stream's first exchange. The first exchange
/// and every exchange that resumes the stream share one `Notify`, so its count says who is there.
#[derive(Default)]
pub(super) struct Streams(Mutex<HashMap<u64, Weak<Notify>>>);

pub(super) struct Waiting {
    /// Whether the exchange's requests go on if the client hangs up.
    pub(super) outlasts_client: bool,
    hung_up_at: Option<Instant>,
    slot: Slot,
    stream: Arc<Notify>,
}

impl Waiting {
    pub(super) fn new(slot: Slot) -> Self {
        Self { outlasts_client: false, hung_up_at: None, slot, stream: Arc::default() }
    }

    /// Whether another exchange carries the same stream.
    fn is_shared(&self) -> bool {
        Arc::strong_count(&self.stream) > 1
    }

    /// When connections run short, the oldest such wait is cut short.
    async fn wait_while(&self, mut goes_on: impl FnMut() -> bool) {
        self.slot.set_spare(true);
        while goes_on() {
            tokio::select! {
                () = self.slot.taken_back() => return,
                () = self.stream.notified() => {}
                () = sleep(RECHECK) => {}
            }
        }
    }
}

impl Exchange {
    fn join_stream(&mut self) {
        let mut streams = self.upstream.streams.0.lock().unwrap_or_else(PoisonError::into_inner);
        streams.retain(|_, stream| stream.strong_count() > 0);
        match streams.get(&self.channel.exchange).and_then(Weak::upgrade) {
            Some(stream) => self.waiting.stream = stream,
            None => _ = streams.insert(self.channel.exchange, Arc::downgrade(&self.waiting.stream)),
        }
    }

    /// Carries on the stream that the request names, if any. Servers refuse to resume a stream whose
    /// first connection is open, so the exchange that has outlasted its client closes that first.
    pub(super) async fn resume(&mut self) {
        let Some(event) = fields::text(&self.headers, LAST_EVENT) else { return };
        self.core.state().relay.resume(&mut self.channel, event);
        self.join_stream();
        if self.waiting.is_shared() {
            self.waiting.stream.notify_one();
            sleep(HANDOVER).await;
        }
    }

    fn has_open_requests(&self) -> bool {
        self.opened.iter().any(|id| self.core.state().relay.is_open(id, &self.channel))
    }

    /// Waits until nobody wants the response: the client has hung up, and no result is awaited here
    /// for the sake of its receipt.
    pub(super) async fn unwanted(&mut self, hung_up: impl Future<Output = ()>) {
        hung_up.await;
        if !self.waiting.outlasts_client || self.opened.is_empty() {
            return;
        } else if self.waiting.hung_up_at.is_none() {
            self.join_stream();
        }
        let hung_up_at = *self.waiting.hung_up_at.get_or_insert_with(Instant::now);
        let limit = || if self.has_open_requests() { UNWANTED } else { CANCELLED };
        let is_wanted = || !self.waiting.is_shared() && hung_up_at.elapsed() < limit();
        self.waiting.wait_while(is_wanted).await;
    }

    /// Waits for replies that may come on another stream, for as long as one that resumes this
    /// exchange is open and for `patience` otherwise. Then it gives up those that have not come.
    pub(super) async fn await_elsewhere(&mut self, patience: Duration) {
        if !self.has_open_requests() {
            return;
        }
        self.join_stream();
        let (began, mut last_resumed) = (Instant::now(), Instant::now());
        let is_awaited = || {
            if self.waiting.is_shared() {
                last_resumed = Instant::now();
            }
            self.has_open_requests()
                && last_resumed.elapsed() < patience
                && began.elapsed() < UNWANTED * 24
        };
        self.waiting.wait_while(is_awaited).await;
        self.give_up(NO_REPLY).await;
    }
}
