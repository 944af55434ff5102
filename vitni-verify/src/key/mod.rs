//! `key`: private key files and the keyring.

mod change;
mod import;
mod list;

use std::path::Path;

use vitni::{
    Keyring, Performer, PublicKey,
    keys::TrustedKey,
    text::{Printable, Quoted},
};
use vitni_store::KeyringFile;

use crate::exit::{Exit, advise};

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

/// Writes a private key and then the keyring that lists it: both, or neither.
fn save_with_key(
    file: KeyringFile,
    keys: &Path,
    out: &Path,
    performer: &Performer,
) -> anyhow::Result<()> {
    let keyring_existed = keys.exists();
    vitni_store::create_key(out, performer).map_err(|error| match error.io_kind() {
        Some(std::io::ErrorKind::AlreadyExists) => advise(
            format_args!("{} exists, and a key is never overwritten", out.display()),
            "Give --out another path.",
        ),
        _ => error.into(),
    })?;
    let saved = match !keyring_existed && keys.exists() {
        true => Err(advise(
            "--out and --keys name the same file",
            "The private key and the keyring are two files.",
        )),
        false => file.save().map_err(Into::into),
    };
    // A keyring that failed late may list the key after all, and then it must not be lost.
    let is_listed = || {
        vitni_store::read_keyring(keys)
            .is_ok_and(|keyring| keyring.get(performer.id(), performer.kid()).is_some())
    };
    if saved.is_err() && !is_listed() {
        _ = std::fs::remove_file(out);
    }
    saved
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
