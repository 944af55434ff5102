//! The keys that a verifier trusts, and how they change.

mod file;
mod import;
mod publishing;

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::{
    crypto::{Algorithm, KeyError, PublicKey},
    encoding::{Timestamp, text::Quoted},
    sign::Performer,
    verify::bare::registry::{Keys, RegisteredKey},
};
pub use import::ImportedKey;

/// Trusted public keys, by performer and key id, each with its period of validity.
///
/// Its file is the protocol's registry, so other implementations can read it.
#[derive(Clone, Debug, Default)]
pub struct Keyring(BTreeMap<String, BTreeMap<String, TrustedKey>>);

/// One key in a [`Keyring`].
#[derive(Clone, Debug)]
pub struct TrustedKey {
    entry: RegisteredKey,
    validity: Validity,
    /// The JWK as it was read, so that saving loses no member.
    jwk: String,
}

/// Which of a key's receipts count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Validity {
    /// Receipts dated before this fail.
    pub not_before: Option<Timestamp>,
    /// Receipts dated after this fail.
    pub not_after: Option<Timestamp>,
    /// If the key is revoked, its receipts fail whatever their date.
    pub revocation: Option<Revocation>,
}

/// How far back a revocation reaches. Of two, the lesser reaches further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revocation {
    /// To all of the key's receipts.
    Total,
    /// To all but those that a log proves it held before this, the last moment known to be safe.
    Since(Timestamp),
}

impl Validity {
    /// What both allow.
    fn and(self, other: Self) -> Self {
        Self {
            not_before: self.not_before.max(other.not_before),
            not_after: self.not_after.into_iter().chain(other.not_after).min(),
            revocation: self.revocation.into_iter().chain(other.revocation).min(),
        }
    }

    fn end_by(&mut self, not_after: Timestamp) {
        *self = self.and(Self { not_after: Some(not_after), ..Self::default() });
    }
}

impl TrustedKey {
    fn new(key: PublicKey, validity: Validity) -> Self {
        Self { entry: key.into(), validity, jwk: key.to_jwk_text() }
    }

    /// The key, unless it is of an unsupported kind or badly written.
    pub fn public_key(&self) -> Option<PublicKey> {
        self.entry.key
    }

    /// Its algorithm, unless its `alg` is missing or does not fit it.
    pub fn algorithm(&self) -> Option<Algorithm> {
        self.entry.algorithm
    }

    /// Which of its receipts count.
    pub fn validity(&self) -> Validity {
        self.validity
    }
}

/// What [`Keyring::add`] did.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    /// The key is new.
    New,
    /// The key was there, and is now revoked or valid for a shorter time.
    Restricted,
    /// The key was there, and nothing changed.
    Unchanged,
}

/// Why a keyring could not be read or changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyringError {
    /// The text is not a keyring, or holds no key to import.
    #[error("{0}")]
    Unreadable(String),
    /// There is a private key where only public ones belong.
    #[error("it holds a private key, and a keyring is for public keys only")]
    PrivateKey,
    /// A key is unusable.
    #[error(transparent)]
    Key(#[from] KeyError),
    /// The performer has another key under this key id.
    #[error("the performer {} already has another key called {}, and a key is never replaced", Quoted(.performer_id), Quoted(.kid))]
    KidTaken {
        /// The performer.
        performer_id: String,
        /// The key id.
        kid: String,
    },
    /// The performer has no key under this key id.
    #[error("the performer {} has no key called {}", Quoted(.performer_id), Quoted(.kid))]
    NoSuchKey {
        /// The performer.
        performer_id: String,
        /// The key id.
        kid: String,
    },
}

impl Keyring {
    /// A keyring that trusts nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts a performer's key.
    ///
    /// # Errors
    ///
    /// As for [`add`](Self::add).
    pub fn trust<S>(&mut self, performer: &Performer<S>) -> Result<Added, KeyringError> {
        self.add(performer.id(), performer.kid(), performer.public_key(), Validity::default())
    }

    /// Adds a key. This never replaces one, undoes a revocation or lengthens a period of validity,
    /// not even by giving a key that is already there a second id.
    ///
    /// # Errors
    ///
    /// If the key id is taken by another key, or the key is weak.
    pub fn add(
        &mut self,
        performer_id: &str,
        kid: &str,
        key: PublicKey,
        validity: Validity,
    ) -> Result<Added, KeyringError> {
        Ok(self.add_all(performer_id, &[(kid, key, validity)])?[0])
    }

    /// [Adds](Self::add) several of a performer's keys, each with its id: all of them, or none.
    ///
    /// # Errors
    ///
    /// If a key id is taken by another key, or a key is weak.
    pub fn add_all(
        &mut self,
        performer_id: &str,
        new: &[(&str, PublicKey, Validity)],
    ) -> Result<Vec<Added>, KeyringError> {
        let mut keys = self.0.get(performer_id).cloned().unwrap_or_default();
        let mut allowed = BTreeMap::<PublicKey, Validity>::new();
        let old = keys.values().filter_map(|old| Some((old.entry.key?, old.validity)));
        for (key, validity) in old.chain(new.iter().map(|&(_, key, validity)| (key, validity))) {
            allowed.entry(key).and_modify(|both| *both = both.and(validity)).or_insert(validity);
        }
        let added = new.iter().map(|&(kid, key, _)| {
            let validity = allowed[&key.validated()?];
            let Some(old) = keys.get_mut(kid) else {
                keys.insert(kid.into(), TrustedKey::new(key, validity));
                return Ok(Added::New);
            };
            if old.entry.key != Some(key) {
                return Err(KeyringError::KidTaken {
                    performer_id: performer_id.into(),
                    kid: kid.into(),
                });
            }
            let before = core::mem::replace(&mut old.validity, validity);
            Ok(if before == validity { Added::Unchanged } else { Added::Restricted })
        });
        let added = added.collect::<Result<_, _>>()?;
        share_revocations(&mut keys);
        self.0.insert(performer_id.into(), keys);
        Ok(added)
    }

    /// Ends a key's period of validity, unless it ends earlier already. Receipts dated up to then
    /// stay valid. To rotate keys, add the new one and retire the old.
    ///
    /// # Errors
    ///
    /// If there is no such key.
    pub fn retire(
        &mut self,
        performer_id: &str,
        kid: &str,
        not_after: Timestamp,
    ) -> Result<(), KeyringError> {
        self.change(performer_id, kid, |validity| validity.end_by(not_after))
    }

    /// [Retires](Self::retire) all of a performer's keys, if it has any.
    pub fn retire_all(&mut self, performer_id: &str, not_after: Timestamp) {
        let keys = self.0.get_mut(performer_id).into_iter().flat_map(BTreeMap::values_mut);
        keys.for_each(|key| key.validity.end_by(not_after));
    }

    /// Revokes a key, under every id that the performer has for it.
    ///
    /// A total revocation can be narrowed once the time of the theft is known, but that time can
    /// then only be moved earlier.
    ///
    /// # Errors
    ///
    /// If there is no such key.
    pub fn revoke(
        &mut self,
        performer_id: &str,
        kid: &str,
        revocation: Revocation,
    ) -> Result<(), KeyringError> {
        self.change(performer_id, kid, |validity| {
            validity.revocation = Some(match validity.revocation {
                Some(earlier @ Revocation::Since(_)) => earlier.min(revocation),
                _ => revocation,
            });
        })
    }

    /// Changes a key's validity under each of its ids.
    fn change(
        &mut self,
        performer_id: &str,
        kid: &str,
        change: impl Fn(&mut Validity),
    ) -> Result<(), KeyringError> {
        let no_such_key =
            || KeyringError::NoSuchKey { performer_id: performer_id.into(), kid: kid.into() };
        let key = self.get(performer_id, kid).ok_or_else(no_such_key)?.entry.key;
        for (other_kid, other) in self.0.get_mut(performer_id).into_iter().flatten() {
            if other_kid == kid || (key.is_some() && other.entry.key == key) {
                change(&mut other.validity);
            }
        }
        Ok(())
    }

    /// One key.
    pub fn get(&self, performer_id: &str, kid: &str) -> Option<&TrustedKey> {
        self.0.get(performer_id)?.get(kid)
    }

    /// Every key, after its performer and its key id, in the order of those.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &TrustedKey)> {
        self.0.iter().flat_map(|(performer_id, keys)| {
            keys.iter().map(move |(kid, key)| (&**performer_id, &**kid, key))
        })
    }
}

/// Revoking a key under one id revokes it under all of the performer's.
fn share_revocations(keys: &mut BTreeMap<String, TrustedKey>) {
    let mut revoked: Vec<_> =
        keys.values().filter_map(|key| key.entry.key.zip(key.validity.revocation)).collect();
    crate::encoding::sort::unstable(&mut revoked, Ord::cmp);
    for key in keys.values_mut() {
        let furthest =
            revoked.get(revoked.partition_point(|(other, _)| Some(*other) < key.entry.key));
        if let Some((_, revocation)) = furthest.filter(|(other, _)| Some(*other) == key.entry.key) {
            key.validity.revocation = Some(*revocation);
        }
    }
}

impl Keys for Keyring {
    fn entry(&self, performer_id: &str, kid: &str) -> Option<RegisteredKey> {
        let key = self.get(performer_id, kid)?;
        Some(RegisteredKey { is_revoked: key.validity.revocation.is_some(), ..key.entry })
    }
}
