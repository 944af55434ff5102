//! What a signer that publishes its keys needs of a keyring.

use alloc::collections::BTreeMap;

use super::{Keyring, TrustedKey};
use crate::{encoding::Timestamp, sign::Performer};

impl Keyring {
    /// One performer's keys, with their dates and revocations. Any other member of an entry is left
    /// out, since it may be a private note.
    #[doc(hidden)]
    #[must_use]
    pub fn to_publish(&self, performer_id: &str) -> Self {
        let keys = self.0.get(performer_id).into_iter().flatten().filter_map(|(kid, key)| {
            let counts = key.algorithm().is_some() || key.validity.revocation.is_some();
            Some((kid.clone(), TrustedKey::new(key.public_key().filter(|_| counts)?, key.validity)))
        });
        Self(BTreeMap::from([(performer_id.into(), keys.collect())]))
    }

    /// Whether this has the performer's key under its id, whatever its validity.
    #[doc(hidden)]
    pub fn lists<S>(&self, performer: &Performer<S>) -> bool {
        let key = self.get(performer.id(), performer.kid()).filter(|key| key.algorithm().is_some());
        key.and_then(TrustedKey::public_key) == Some(performer.public_key())
    }

    /// Why this keyring would reject a receipt that `performer` signed at `now`, if it would.
    #[doc(hidden)]
    pub fn objection_to<S>(
        &self,
        performer: &Performer<S>,
        now: Timestamp,
    ) -> Option<&'static str> {
        let key = self.get(performer.id(), performer.kid()).filter(|_| self.lists(performer));
        match key.map(TrustedKey::validity) {
            None => Some("is not in its keyring"),
            Some(it) if it.revocation.is_some() => Some("is revoked"),
            Some(it) if it.not_after.is_some_and(|end| end < now) => Some("has expired"),
            Some(it) if it.not_before.is_some_and(|start| now < start) => Some("is not valid yet"),
            Some(_) => None,
        }
    }
}
