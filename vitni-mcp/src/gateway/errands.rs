//! The outbox's host: signs, writes and reports back.
//!
//! Whoever posts a step runs the errands that follow from it, so a lone call on stdio stays on one
//! thread. A thread of the gateway's own does the rest: retries, and the writes of async callers.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak,
        mpsc::{self, RecvTimeoutError, SyncSender},
    },
    thread::{self, ThreadId},
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use tokio::{runtime::Handle, sync::watch};
use vitni::{
    Keyring, Timestamp,
    mcp::{Errand, Outbox, Parcel, Relay, Step},
    signing::{SignError, SignedReceipt, UnsignedReceipt},
};

use super::{core::Owner, disk::Disk, key::Key};

/// Who waits for the disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    /// The caller's thread.
    Here,
    /// The gateway's thread, so that an async runtime is not blocked.
    Elsewhere,
}

/// Sees what a gateway does, for its metrics.
pub(crate) trait Observer: Send + Sync {
    fn stepped(&self, step: &Step);
    fn signed(&self, time: Duration);
    fn journalled(&self, time: Duration);
}

pub(crate) struct Shared {
    state: Mutex<State>,
    /// Tells those who wait for a step that an errand has ended.
    pub(super) changed: watch::Sender<()>,
    /// Wakes the gateway's thread, once there is one.
    wake: OnceLock<SyncSender<()>>,
    owner: Weak<Owner>,
    pub(crate) observer: OnceLock<Arc<dyn Observer>>,
}

pub(crate) struct State {
    pub(crate) relay: Relay,
    pub(crate) outbox: Outbox,
    pub(super) key: Option<Arc<Key>>,
    pub(super) disk: Arc<Disk>,
    pub(super) warn: Arc<dyn Fn(&str) + Send + Sync>,
    /// The outbox's warnings that have yet to be given, and the thread that is giving them.
    warnings: VecDeque<String>,
    warner: Option<ThreadId>,
    /// Whether the user has said which keys to advertise.
    pub(super) has_own_advertisement: bool,
    /// The keys that a signer publishes, which its own has to be valid among.
    pub(crate) published: Option<Keyring>,
    /// What a checker's result waits for if it names a key that is not known.
    pub(super) find_key: Option<Box<dyn Fn(String) -> BoxFuture<'static, ()> + Send>>,
    /// Whether the server goes on with its tasks when the gateway stops.
    pub(super) tasks_go_on: bool,
    /// Whether a proxy is letting its last calls finish.
    pub(crate) is_stopping: bool,
    /// Where a remote key was last used.
    runtime: Option<Handle>,
    /// When the gateway's thread will next wake.
    alarm: Option<Timestamp>,
}

impl State {
    /// Why new tool calls are refused, if they are.
    pub(crate) fn refusal(&self) -> Option<String> {
        self.outbox.refusal().map(String::from).or_else(|| {
            let (keys, key) = self.published.as_ref().zip(self.key.as_ref())?;
            let objection = keys.objection_to(&key.performer, Timestamp::now())?;
            Some(format!("the signer's key {objection}, so the tool was not called"))
        })
    }

    pub(super) fn is_another_thread_warning(&self) -> bool {
        self.warner.is_some_and(|warner| warner != thread::current().id())
    }
}

impl Shared {
    pub(super) fn new(relay: Relay, key: Option<Key>, owner: Weak<Owner>) -> Self {
        let state = State {
            relay,
            outbox: Outbox::new(key.as_ref().map(|key| key.performer.clone()), usize::MAX),
            key: key.map(Arc::new),
            disk: Arc::default(),
            warn: Arc::new(crate::stderr::warn),
            warnings: VecDeque::new(),
            warner: None,
            has_own_advertisement: false,
            published: None,
            find_key: None,
            tasks_go_on: false,
            is_stopping: false,
            runtime: None,
            alarm: None,
        };
        let (changed, wake, observer) = Default::default();
        Self { state: Mutex::new(state), changed, wake, owner, observer }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn warn(&self, warning: impl std::fmt::Display) {
        let warn = Arc::clone(&self.state().warn);
        warn(&warning.to_string());
    }

    /// Runs the errands that are due, and leaves the rest to the gateway's thread.
    pub(crate) fn run_errands(self: &Arc<Self>, wait: Wait) {
        let (mut state, wake_time) = self.run_due(wait);
        if wake_time.is_none_or(|time| state.alarm.is_some_and(|alarm| alarm <= time)) {
            return;
        }
        state.alarm = wake_time;
        drop(state);
        _ = self.wake.get_or_init(|| self.start_thread()).try_send(());
    }

    /// Also says when there will be more to do.
    fn run_due(self: &Arc<Self>, wait: Wait) -> (MutexGuard<'_, State>, Option<Timestamp>) {
        loop {
            let (mut state, now) = (self.state(), Timestamp::now());
            let Some(errand) = state.outbox.next(now, wait == Wait::Here) else {
                let wake_time = state.outbox.wake_time(now);
                return (state, wake_time);
            };
            match errand {
                Errand::Warn(warning) => self.warn_in_order(state, warning),
                Errand::Sign { ticket, receipt, .. } => {
                    drop(state);
                    self.sign(ticket, receipt);
                }
                Errand::Write { parcels, .. } => {
                    drop(state);
                    self.write(&parcels);
                }
            }
        }
    }

    /// One thread at a time gives the outbox's warnings, and the others leave theirs to it. They
    /// cannot wait on a lock instead, since they may hold one that the user's function needs.
    fn warn_in_order<'a>(&'a self, mut state: MutexGuard<'a, State>, warning: String) {
        /// Ends the turn if the user's function panics.
        struct Turn<'a>(&'a Shared);
        impl Drop for Turn<'_> {
            fn drop(&mut self) {
                self.0.state().warner.take_if(|warner| *warner == thread::current().id());
                self.0.changed.send_replace(());
            }
        }
        state.warnings.push_back(warning);
        if state.warner.is_some() {
            return;
        }
        state.warner = Some(thread::current().id());
        drop(state);
        let _turn = Turn(self);
        while let Some(warning) = self.next_warning() {
            self.warn(warning);
        }
    }

    /// The turn ends under the lock that finds the queue empty, so no warning is left behind.
    fn next_warning(&self) -> Option<String> {
        let mut state = self.state();
        state.warner = state.warner.filter(|_| !state.warnings.is_empty());
        state.warnings.pop_front()
    }

    fn start_thread(self: &Arc<Self>) -> SyncSender<()> {
        let (gateway, (wake, woken)) = (Arc::downgrade(self), mpsc::sync_channel(1));
        thread::spawn(move || {
            let mut rest = Duration::MAX;
            while woken.recv_timeout(rest) != Err(RecvTimeoutError::Disconnected)
                && let Some(gateway) = gateway.upgrade()
            {
                let (mut state, wake_time) = gateway.run_due(Wait::Here);
                state.alarm = wake_time;
                drop(state);
                gateway.changed.send_replace(());
                rest = wake_time.map_or(Duration::MAX, |time| time.since(Timestamp::now()));
            }
        });
        wake
    }

    fn write(&self, parcels: &[Arc<Parcel>]) {
        let (disk, began) = (Arc::clone(&self.state().disk), Instant::now());
        let outcome = disk.write(parcels);
        if let (Some(observer), Parcel::Receipt(_) | Parcel::Accepted(_)) =
            (self.observer.get(), &*parcels[0])
        {
            observer.journalled(began.elapsed());
        }
        self.state().outbox.written(outcome, Timestamp::now());
        self.changed.send_replace(());
    }

    fn sign(self: &Arc<Self>, ticket: u64, receipt: UnsignedReceipt) {
        let mut attempt =
            Attempt { gateway: Arc::clone(self), ticket, began: Instant::now(), outcome: None };
        let Some(key) = self.state().key.clone() else { return };
        if !key.is_remote {
            attempt.outcome = Some(pollster::block_on(key.sign(receipt)));
            return;
        }
        // The last clone of a gateway cannot wait for a remote key, whose runtime it may be
        // blocking. So it is kept until the signature has come, and asks for none once it is being
        // dropped.
        let Some(owner) = self.owner.upgrade() else { return };
        let held = (attempt, owner);
        let signing = Box::pin(async move {
            // A tuple drops its first field first, so the attempt is always reported before a
            // close.
            let mut held = held;
            held.0.outcome = Some(key.sign(receipt).await);
            drop(held.0);
            held.1.0.run_errands(Wait::Elsewhere);
        });
        let mut state = self.state();
        state.runtime = Handle::try_current().ok().or(state.runtime.take());
        let runtime = state.runtime.clone();
        drop(state);
        match runtime {
            Some(runtime) => drop(runtime.spawn(signing)),
            None => drop(thread::Builder::new().spawn(|| pollster::block_on(signing))),
        }
    }
}

/// One try at signing. It is reported when it is dropped, so a runtime that shuts down loses
/// nothing.
struct Attempt {
    gateway: Arc<Shared>,
    ticket: u64,
    began: Instant,
    outcome: Option<Result<SignedReceipt, SignError>>,
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let given_up = || Err(SignError::Signer("its runtime or its gateway has gone".into()));
        let outcome = self.outcome.take().unwrap_or_else(given_up).map(String::from);
        self.gateway.observer.get().inspect(|observer| observer.signed(self.began.elapsed()));
        self.gateway.state().outbox.signed(self.ticket, outcome, Timestamp::now());
        self.gateway.changed.send_replace(());
    }
}
