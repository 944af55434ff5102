//! What several of the `key` commands do.

use std::io::ErrorKind;

use vitni::{
    Keyring, Performer, PublicKey,
    keys::TrustedKey,
    text::{Printable, Quoted},
};
use vitni_store::{KeyPath, KeyringFile};

use super::uninterrupted::uninterrupted;
use crate::exit::advise;

pub(super) const LIST_ADVICE: &str =
    "See the performers and their keys with `vitni-verify key list`.";

/// A performer's keys, as [`Keyring::iter`] gives them. It is an error if there are none.
pub(super) fn keys_of<'a>(
    keyring: &'a Keyring,
    performer_id: &str,
) -> anyhow::Result<Vec<(&'a str, &'a str, &'a TrustedKey)>> {
    let keys: Vec<_> = keyring.iter().filter(|(id, ..)| *id == performer_id).collect();
    if keys.is_empty() {
        let error = format!("the keyring has no key for the performer {}", Quoted(performer_id));
        return Err(advise(error, LIST_ADVICE));
    }
    Ok(keys)
}

/// Writes a private key and the keyring that lists it: both, or neither.
pub(super) fn save_with_key(
    file: KeyringFile,
    out: &KeyPath,
    performer: &Performer,
) -> anyhow::Result<()> {
    uninterrupted(|| file.save_with_key(out, performer))?.map_err(|error| match error.io_kind() {
        Some(ErrorKind::AlreadyExists) => advise(
            "--out names a file that exists, and a key is never overwritten",
            "Give --out another path.",
        ),
        _ => error.into(),
    })
}

/// `the key ed-1 of srv (EdDSA, thumbprint …)`.
pub(super) fn describe(performer_id: &str, kid: &str, key: PublicKey) -> String {
    format!(
        "the key {} of {} ({}, thumbprint {})",
        Printable(kid),
        Printable(performer_id),
        key.algorithm(),
        key.thumbprint()
    )
}
