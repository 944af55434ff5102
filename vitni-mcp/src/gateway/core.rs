//! Shows messages to the relay, posts each step to the outbox, and waits until it may go on.

use std::{fmt, io, ops::Deref, sync::Arc};

use futures_util::future::BoxFuture;
use vitni::{
    Timestamp,
    mcp::{Channel, Forward, Relay, Side, Step},
};

use super::{
    errands::{Shared, State, Wait},
    key::Key,
};
use crate::frames::Frame;

/// What became of one message.
#[derive(Debug, Default)]
pub(crate) struct Passed {
    pub(crate) onward: Option<Vec<u8>>,
    pub(crate) back: Option<String>,
}

/// A gateway of either role. Clones share everything.
#[derive(Clone)]
pub(crate) struct Core(Arc<Owner>);

/// Closes the gateway when its last clone goes, for a program that exits without doing so.
pub(super) struct Owner(pub(super) Arc<Shared>);

impl Drop for Owner {
    fn drop(&mut self) {
        pollster::block_on(self.0.close(Wait::Here));
    }
}

impl Deref for Core {
    type Target = Arc<Shared>;

    fn deref(&self) -> &Arc<Shared> {
        &self.0.0
    }
}

impl fmt::Debug for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.state().key.clone();
        let performer = key.as_ref().map(|key| &key.performer);
        f.debug_struct("Gateway").field("signs_as", &performer).finish_non_exhaustive()
    }
}

impl Core {
    pub(super) fn new(relay: Relay, key: Option<Key>) -> Self {
        Self(Arc::new_cyclic(|owner| Owner(Arc::new(Shared::new(relay, key, owner.clone())))))
    }

    pub(crate) fn is_checker(&self) -> bool {
        self.state().key.is_none()
    }
}

impl Shared {
    /// Has the relay take a step, and gives the outbox what that holds. Go on with
    /// [`settle`](Self::settle), before anything else is awaited.
    pub(crate) fn post(&self, take_step: impl FnOnce(&mut Relay, Timestamp) -> Step) -> Step {
        let mut state = self.state();
        let refusal = state.refusal();
        let State { relay, outbox, .. } = &mut *state;
        relay.refuse_calls(refusal);
        let step = take_step(relay, Timestamp::now());
        self.observer.get().inspect(|observer| observer.stepped(&step));
        let step = step.post(outbox, 0);
        drop(state);
        step.warnings.iter().for_each(|warning| self.warn(warning));
        step
    }

    /// Takes a step that nobody waits for.
    pub(crate) fn act(self: &Arc<Self>, take_step: impl FnOnce(&mut Relay, Timestamp) -> Step) {
        _ = self.post(take_step);
        self.run_errands(Wait::Here);
    }

    /// Waits until what was posted for a step is recorded, or has failed.
    pub(crate) async fn settle(self: &Arc<Self>, step: Step, wait: Wait) -> Step {
        self.until(wait, |_| step.is_ready().then_some(())).await;
        step
    }

    async fn until<T>(
        self: &Arc<Self>,
        wait: Wait,
        mut check: impl FnMut(&mut State) -> Option<T>,
    ) -> T {
        // A warning may hold the only copy of a receipt, so one that was left to another thread is
        // waited for.
        let mut check =
            |state: &mut State| if state.is_another_thread_warning() { None } else { check(state) };
        let mut changes = self.changed.subscribe();
        loop {
            self.run_errands(wait);
            if let Some(done) = check(&mut self.state()) {
                return done;
            }
            // `Drop` blocks on this, and so could not yield if its task's budget ran out.
            _ = tokio::task::unconstrained(changes.changed()).await;
        }
    }

    /// Shows the relay a message from the client, and waits until it may go on.
    pub(crate) async fn client_sent(
        self: &Arc<Self>,
        frame: &Frame,
        channel: &Channel,
        wait: Wait,
    ) -> Step {
        self.retry_failed(wait).await;
        self.settle_client(self.show(Side::Client, frame, channel), channel, wait).await
    }

    /// Tries again whatever is failing, so that a call is not refused for a fault that is over.
    pub(crate) async fn retry_failed(self: &Arc<Self>, wait: Wait) {
        if self.state().outbox.retry(Timestamp::now()) {
            self.until(wait, |state| (!state.outbox.is_retrying()).then_some(())).await;
        }
    }

    /// Settles a client's step, and refuses its calls if their started receipts are not recorded.
    pub(crate) async fn settle_client(
        self: &Arc<Self>,
        step: Step,
        channel: &Channel,
        wait: Wait,
    ) -> Step {
        let step = self.settle(step, wait).await;
        if step.has_started() {
            return step;
        }
        self.settle(self.post(|relay, now| relay.refuse_unstarted(step, channel, now)), wait).await
    }

    /// Deals with messages that a server sent together. Their receipts share one sync.
    pub(crate) async fn server_sent(
        self: &Arc<Self>,
        frames: Vec<Frame>,
        channel: &Channel,
        wait: Wait,
    ) -> Vec<Passed> {
        for search in self.searches_for_keys(&frames) {
            search.await;
        }
        let steps: Vec<_> = frames.iter().map(|it| self.show(Side::Server, it, channel)).collect();
        self.until(wait, |_| steps.iter().rev().all(Step::is_ready).then_some(())).await;
        frames.into_iter().zip(steps).map(|(frame, step)| Passed::new(frame, step)).collect()
    }

    /// Starts a search for each key that these messages name and that a checker lacks.
    fn searches_for_keys(&self, frames: &[Frame]) -> Vec<BoxFuture<'static, ()>> {
        let state = self.state();
        let Some(find_key) = &state.find_key else { return Vec::new() };
        let unknown_kid = |frame: &Frame| match frame {
            Frame::Whole(bytes) => state.relay.unknown_kid(bytes),
            Frame::TooLarge(_) => None,
        };
        frames.iter().filter_map(unknown_kid).map(find_key).collect()
    }

    pub(crate) fn show(&self, from: Side, frame: &Frame, channel: &Channel) -> Step {
        self.post(|relay, now| frame.shown_to(relay, from, channel, now))
    }

    /// Takes a step, and gives what it passes on once its receipts are recorded.
    pub(crate) async fn end(
        self: &Arc<Self>,
        take_step: impl FnOnce(&mut Relay, Timestamp) -> Step,
    ) -> Forward {
        self.settle(self.post(take_step), Wait::Elsewhere).await.finish(&[])
    }

    /// Ends what is open, and gives the receipts that could not be recorded.
    pub(crate) async fn close(self: &Arc<Self>, wait: Wait) -> Vec<String> {
        /// A close that is given up must not leave calls refused.
        struct Draining<'a>(&'a Arc<Shared>);
        impl Drop for Draining<'_> {
            fn drop(&mut self) {
                self.0.state().outbox.reopen();
                self.0.run_errands(Wait::Elsewhere);
            }
        }
        self.state().outbox.drain();
        let (_draining, tasks_go_on) = (Draining(self), self.state().tasks_go_on);
        _ = self.post(if tasks_go_on { Relay::cancel_calls } else { Relay::cancel_all });
        self.state().outbox.retry_all(Timestamp::now());
        self.until(wait, |state| state.outbox.close(None, false)).await
    }
}

/// What a proxy makes of the receipts that its last close gave back.
pub(crate) fn require_recorded(unrecorded: &[String]) -> io::Result<()> {
    let why = "the only copy of each is in an earlier warning";
    match unrecorded.len() {
        0 => Ok(()),
        count => Err(io::Error::other(format!("receipts left unrecorded: {count}; {why}"))),
    }
}

impl Passed {
    pub(crate) fn new(frame: Frame, mut step: Step) -> Self {
        Self { back: step.reply.take(), onward: frame.forwarded(step.finish(&[])) }
    }
}
