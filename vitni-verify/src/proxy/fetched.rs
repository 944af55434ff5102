//! Keeps a checker's keys up to date from the URL at which its performer publishes them.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use anyhow::Context;
use tokio::sync::oneshot;
use vitni::{Keyring, keys::Added};
use vitni_mcp::{Checks, Gateway};
use vitni_store::KeyringFile;

use crate::key::Published;

/// How often the keys are fetched anyway, which is how late a revocation can arrive.
const TIMER: Duration = Duration::from_secs(30);

/// The least time between two fetches, so that made-up key ids cannot flood the publisher.
const GAP: Duration = Duration::from_secs(1);

/// One replica may sign with a new key this much sooner than another publishes it.
const REPLICA_LAG: Duration = Duration::from_millis(500);

pub(super) struct Fetched {
    source: Published,
    performer_id: String,
    /// Where the keys are kept. That file then counts, so that its owner can revoke a key there.
    file: Option<PathBuf>,
    keyring: Keyring,
}

/// A result that waits for a key. The result goes on when this value is dropped.
struct Wanted {
    kid: String,
    since: Instant,
    _waiter: oneshot::Sender<()>,
}

impl Fetched {
    pub(super) fn new(source: Published, performer_id: &str, file: Option<PathBuf>) -> Self {
        Self { source, performer_id: performer_id.into(), file, keyring: Keyring::new() }
    }

    /// Fetches the keys, adds them to those that are known, and gives all of them to `trust`.
    pub(super) fn refresh(&mut self, trust: impl FnOnce(Keyring)) -> anyhow::Result<()> {
        let (keys, left_out) = self.source.fetch(&self.performer_id)?;
        let mut file = self.file.as_ref().map(KeyringFile::lock_or_create).transpose()?;
        let keyring = file.as_mut().map_or(&mut self.keyring, |file| &mut file.keyring);
        let added = (keyring.import(&self.performer_id, &keys, &left_out))
            .with_context(|| format!("nothing was taken from {}", self.source))?;
        self.keyring = keyring.clone();
        // A revocation counts even if it cannot be saved.
        trust(self.keyring.clone());
        let changed = file.filter(|_| added.iter().any(|it| *it != Added::Unchanged));
        Ok(changed.map_or(Ok(()), KeyringFile::save)?)
    }

    /// Refreshes on a timer, and whenever a result at `gateway` names a key that it does not have.
    pub(super) fn follow(
        mut self,
        gateway: Gateway<Checks>,
        trust: impl Fn(Keyring) + Send + 'static,
    ) -> Gateway<Checks> {
        let (queue, wanted) = mpsc::channel();
        let mut last_fault = None;
        let refresh = move |fetched: &mut Self| {
            let fault = fetched.refresh(&trust).err().map(|error| format!("{error:#}"));
            match &fault {
                _ if fault == last_fault => {}
                Some(fault) => tracing::warn!("{fault}; the known keys still count"),
                None => tracing::info!("fetched keys from {} again", fetched.source),
            }
            last_fault = fault;
        };
        thread::spawn(move || self.serve(&wanted, refresh));
        gateway.on_unknown_key(move |kid| {
            let (waiter, released) = oneshot::channel();
            _ = queue.send(Wanted { kid, since: Instant::now(), _waiter: waiter });
            async { _ = released.await }
        })
    }

    fn serve(&mut self, queue: &Receiver<Wanted>, mut refresh: impl FnMut(&mut Self)) {
        let (mut last_fetch, mut waiting) = (Instant::now(), Vec::<Wanted>::new());
        // The key ids that the last fetch was made for in vain.
        let mut missing = HashSet::new();
        loop {
            let due = last_fetch + if waiting.is_empty() { TIMER } else { GAP };
            let rest = due.saturating_duration_since(Instant::now());
            if !rest.is_zero() {
                match queue.recv_timeout(rest) {
                    Ok(it) if missing.contains(&it.kid) && last_fetch.elapsed() < GAP => {}
                    Ok(it) => waiting.extend(Some(it).filter(|it| self.lacks(&it.kid))),
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                }
                continue;
            }
            waiting.extend(queue.try_iter());
            last_fetch = Instant::now();
            refresh(self);
            waiting.retain(|it| self.lacks(&it.kid));
            let is_early =
                |it: &Wanted| it.since.elapsed() < REPLICA_LAG && !missing.contains(&it.kid);
            let given_up: Vec<_>;
            (waiting, given_up) = waiting.into_iter().partition(is_early);
            missing = given_up.into_iter().map(|it| it.kid).collect();
        }
    }

    fn lacks(&self, kid: &str) -> bool {
        self.keyring.get(&self.performer_id, kid).is_none()
    }
}
