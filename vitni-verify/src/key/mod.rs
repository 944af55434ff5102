//! `key`: private key files and the keyring.

mod change;
mod import;
mod list;
mod uninterrupted;

use std::io::ErrorKind;

use vitni::{
    Keyring, Performer, PublicKey,
    keys::TrustedKey,
    text::{Printable, Quoted},
};
use vitni_store::{KeyPath, KeyringFile};

use crate::exit::{Exit, advise};
pub(crate) use uninterrupted::uninterrupted;

pub(crate) const EXAMPLE: &str =
    "vitni-verify key new --performer srv --out srv.key --keys keys.json";

const LIST_ADVICE: &str = "See the performers and their keys with `vitni-verify key list`.";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a private key file, and add its public half to the keyring
    New(change::NewArgs),
    /// Add one performer's keys to the keyring, from a file
    Import(import::Args),
    /// List the keys in the keyring, with their thumbprints
    List(list::Args),
    /// Make a new key, and end the validity of the old; its earlier receipts stay valid
    Rotate(change::RotateArgs),
    /// Revoke a key, so that all its receipts fail
    Revoke(change::RevokeArgs),
}

pub(crate) fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::New(args) => change::new(args),
        Command::Import(args) => import::run(args),
        Command::List(args) => list::run(args),
        Command::Rotate(args) => change::rotate(args),
        Command::Revoke(args) => change::revoke(args),
    }
    .map(|()| Exit::Success)
}

/// A performer's keys, as [`Keyring::iter`] gives them. It is an error if there are none.
fn keys_of<'a>(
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
fn save_with_key(file: KeyringFile, out: &KeyPath, performer: &Performer) -> anyhow::Result<()> {
    uninterrupted(|| file.save_with_key(out, performer))?.map_err(|error| match error.io_kind() {
        Some(ErrorKind::AlreadyExists) => advise(
            "--out names a file that exists, and a key is never overwritten",
            "Give --out another path.",
        ),
        _ => error.into(),
    })
}

/// `the key ed-1 of srv (EdDSA, thumbprint …)`.
fn describe(performer_id: &str, kid: &str, key: PublicKey) -> String {
    format!(
        "the key {} of {} ({}, thumbprint {})",
        Printable(kid),
        Printable(performer_id),
        key.algorithm(),
        key.thumbprint()
    )
}
