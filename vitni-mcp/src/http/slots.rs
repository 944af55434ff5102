//! Bounds connections, so that they cannot take the descriptors that the journal needs.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

use crate::channels::unique;

/// The most connections on each side, where the system allows that many.
const MAX_CONNECTIONS: u64 = 10_000;

/// The descriptors that are left for files, name lookups and the like.
const RESERVED: u64 = 64;

/// A fixed number of places. When they run out, the one that has been spare for longest is taken
/// back: an idle connection, or a call whose client has gone.
#[derive(Clone)]
pub(super) struct Slots(Arc<Shared>);

struct Shared {
    free: Arc<Semaphore>,
    /// A slot that has been spare for less than this is left alone.
    grace: Duration,
    spare: Mutex<BTreeMap<u64, (Instant, Arc<Notify>)>>,
}

pub(super) struct Slot {
    slots: Slots,
    taken_back: Arc<Notify>,
    /// The slot's key among the spare slots.
    spare: Mutex<Option<u64>>,
    /// None once the slot has been taken back.
    permit: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Slots {
    /// As many as the process has descriptors for, given one such set for each side of a proxy.
    pub(super) fn new(grace: Duration) -> Self {
        #[cfg(unix)]
        let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        #[cfg(not(unix))]
        let descriptors = None::<u64>;
        let count = descriptors.map_or(MAX_CONNECTIONS, |all| all.saturating_sub(RESERVED) / 2);
        let free = Semaphore::new(count.clamp(1, MAX_CONNECTIONS) as usize).into();
        Self(Arc::new(Shared { free, grace, spare: Mutex::default() }))
    }

    pub(super) async fn take(&self) -> Slot {
        let mut permit = Arc::clone(&self.0.free).try_acquire_owned().ok();
        loop {
            if permit.is_some() {
                let (slots, (taken_back, spare)) = (self.clone(), Default::default());
                return Slot { slots, taken_back, spare, permit: permit.into() };
            }
            self.take_back_oldest();
            let freed =
                timeout(Duration::from_millis(50), Arc::clone(&self.0.free).acquire_owned());
            permit = freed.await.ok().and_then(Result::ok);
        }
    }

    pub(super) fn take_back_oldest(&self) {
        let mut spare = self.spare();
        if let Some(oldest) = spare.first_entry().filter(|it| it.get().0.elapsed() >= self.0.grace)
        {
            oldest.remove().1.notify_one();
        }
    }

    fn spare(&self) -> MutexGuard<'_, BTreeMap<u64, (Instant, Arc<Notify>)>> {
        self.0.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    pub(super) fn set_spare(&self, is_spare: bool) {
        let mut place = self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        if is_spare && place.is_none() {
            let entry = (Instant::now(), Arc::clone(&self.taken_back));
            self.slots.spare().insert(*place.insert(unique()), entry);
        } else if let Some(place) = place.take_if(|_| !is_spare) {
            self.slots.spare().remove(&place);
        }
    }

    /// Waits until the slot is taken back. Its holder then has to close the connection.
    ///
    /// The place is free at once. Were it held while the call's receipt is written, a slow disk would
    /// let one new call take back many slots.
    pub(super) async fn taken_back(&self) {
        self.taken_back.notified().await;
        self.permit.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.set_spare(false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_slot_that_is_taken_back_is_free_while_its_holder_is_still_busy() {
        let free = Semaphore::new(1).into();
        let slots =
            Slots(Arc::new(Shared { free, grace: Duration::ZERO, spare: Mutex::default() }));
        let old = slots.take().await;
        old.set_spare(true);
        slots.take_back_oldest();
        old.taken_back().await;
        assert_eq!(slots.0.free.available_permits(), 1);
    }
}
