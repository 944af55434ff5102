//! Flags that several commands share.

use std::{
    fmt::Display,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use vitni::{Keyring, Performer, Status, input::MAX_RECORD_BYTES, keys::KeyringError};
use vitni_store::{KeyPath, KeyringFile, StoreError};

use crate::exit::advise;

#[derive(clap::Args)]
pub(crate) struct KeyringFlag {
    /// The keyring: the public keys that you trust
    #[arg(long = "keys", value_name = "KEYRING", env = "VITNI_KEYS", hide_env_values = true)]
    pub(crate) keys: PathBuf,
}

impl KeyringFlag {
    pub(crate) fn read(&self) -> anyhow::Result<Keyring> {
        vitni_store::read_keyring(&self.keys).map_err(explain_keyring)
    }

    pub(crate) fn lock(&self) -> anyhow::Result<KeyringFile> {
        KeyringFile::lock(&self.keys).map_err(explain_keyring)
    }

    pub(crate) fn lock_or_create(&self) -> anyhow::Result<KeyringFile> {
        KeyringFile::lock_or_create(&self.keys).map_err(explain_keyring)
    }
}

fn explain_keyring(error: StoreError) -> anyhow::Error {
    let advice = match &error {
        StoreError::Keyring { cause: KeyringError::PrivateKey, .. } => {
            "Keep that file secret. Give --keys a keyring; `vitni-verify key import` adds a key's public half to one."
        }
        StoreError::Keyring { .. } => {
            "Correct the file, or build a new keyring with `vitni-verify key import`."
        }
        _ if error.io_kind() == Some(ErrorKind::NotFound) => {
            "Give --keys or VITNI_KEYS the path of its file, or make a keyring with `vitni-verify key new` or `vitni-verify key import`."
        }
        _ => return error.into(),
    };
    advise(error, advice)
}

#[derive(clap::Args)]
pub(crate) struct KeyFlag {
    /// The private key file to sign with
    #[arg(long, value_name = "KEY", env = "VITNI_KEY", hide_env_values = true)]
    pub(crate) key: KeyPath,
}

impl KeyFlag {
    pub(crate) fn read(&self) -> anyhow::Result<Performer> {
        vitni_store::read_key(&self.key).map_err(|error| {
            advise(error, "Give --key or VITNI_KEY the path of its file. Make one with `vitni-verify key new`, or `vitni-verify key import --out`.")
        })
    }
}

/// Calls a builder's method if its flag was given.
pub(crate) fn apply<B, T>(builder: B, flag: Option<T>, method: impl FnOnce(B, T) -> B) -> B {
    match flag {
        Some(value) => method(builder, value),
        None => builder,
    }
}

/// Reads the file that `flag` names.
pub(crate) fn read_file(flag: &str, path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = vitni_store::read_limited(path, MAX_RECORD_BYTES)
        .with_context(|| format!("cannot read {flag} {}", path.display()))?;
    // With `>>` it is whole, and adding a receipt to the file that it is about does no harm.
    if bytes.is_empty() {
        crate::output::refuse_as_input(path)?;
    }
    Ok(bytes)
}

pub(crate) fn read_token(path: &Path) -> anyhow::Result<Vec<u8>> {
    // The path is left out, in case it is the token itself.
    let token = vitni_store::read_text(path, MAX_RECORD_BYTES)
        .context("cannot read the file that --token-file names")?;
    // No token has spaces around it, but editors leave them.
    let token = token.trim_ascii();
    anyhow::ensure!(!token.is_empty(), "--token-file {} is empty", path.display());
    Ok(token.to_vec())
}

/// Takes one of some words, in any letter case with `ignore_case`.
pub(crate) fn one_of<T>(words: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Display + Send + Sync,
{
    PossibleValuesParser::new(words.iter().map(T::to_string)).try_map(|given| {
        let found = words.iter().find(|word| word.to_string().eq_ignore_ascii_case(&given));
        found.copied().ok_or("it is none of the possible values")
    })
}

pub(crate) fn status() -> impl TypedValueParser<Value = String> {
    one_of(&Status::WORDS).map(String::from)
}

/// Where to write a private key.
pub(crate) fn new_key_path() -> impl TypedValueParser<Value = KeyPath> {
    PathBufValueParser::new().try_map(|path| match path == Path::new("-") {
        true => Err("a private key is never printed, so name a file for it"),
        false => Ok(path.into()),
    })
}

/// `90s`, `5m`, `24h`, `7d`; or a bare number of seconds.
pub(crate) fn duration(text: &str) -> anyhow::Result<Duration> {
    // To the parser `5M` is five months, which would let pass what five minutes would not.
    let mut units = text.split(|character: char| !character.is_alphabetic());
    anyhow::ensure!(units.all(|unit| unit != "M"), "write m for minutes, or months in full");
    Ok(text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))?)
}
