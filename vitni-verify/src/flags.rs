//! Flags that several commands share.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use vitni::{Expect, Keyring, KeyringError, Performer, Status, Verifier, input::MAX_RECORD_BYTES};
use vitni_store::{ContentDir, Error, KeyringFile};

use crate::{
    exit::advise,
    log::{LogFlags, Logs},
};

#[derive(clap::Args)]
pub(crate) struct KeyringFlag {
    /// The keyring: the public keys that you trust
    #[arg(long = "keys", value_name = "KEYRING", env = "VITNI_KEYS")]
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

fn explain_keyring(error: Error) -> anyhow::Error {
    let advice = match &error {
        Error::Keyring { cause: KeyringError::PrivateKey, .. } => {
            "Keep that file secret. Give --keys a keyring; `vitni-verify key import` adds a key's public half to one."
        }
        Error::Keyring { .. } => {
            "Correct the file, or build a new keyring with `vitni-verify key import`."
        }
        _ if error.io_kind() == Some(ErrorKind::NotFound) => {
            "Check the path, or make a keyring with `vitni-verify key new` or `vitni-verify key import`."
        }
        _ => return error.into(),
    };
    advise(error, advice)
}

#[derive(clap::Args)]
pub(crate) struct KeyFlag {
    /// The private key file to sign with
    #[arg(long, value_name = "KEY", env = "VITNI_KEY", hide_env_values = true)]
    pub(crate) key: PathBuf,
}

impl KeyFlag {
    pub(crate) fn read(&self) -> anyhow::Result<Performer> {
        vitni_store::read_key(&self.key).map_err(|error| {
            advise(error, "Make a private key file with `vitni-verify key new`, or `vitni-verify key import --out`.")
        })
    }
}

/// What `check` and `audit` verify receipts against.
#[derive(clap::Args)]
pub(crate) struct TrustFlags {
    #[command(flatten)]
    keys: KeyringFlag,
    /// Also compare the inputs and outputs in this folder, which are named by their hashes
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
    #[command(flatten)]
    logs: LogFlags,
}

pub(crate) struct Trust {
    pub(crate) verifier: Verifier,
    content: Option<ContentDir>,
    pub(crate) logs: Logs,
}

impl TrustFlags {
    pub(crate) fn load(&self) -> anyhow::Result<Trust> {
        let (keyring, logs) = (self.keys.read()?, self.logs.load()?);
        Ok(Trust {
            verifier: logs.verifier(Verifier::new(keyring)),
            content: self.content.as_ref().map(ContentDir::open).transpose()?,
            logs,
        })
    }
}

impl Trust {
    /// Adds to `expect` what these flags ask of every receipt.
    pub(crate) fn apply<'a>(&'a self, expect: Expect<'a>) -> Expect<'a> {
        let expect = self.logs.apply(expect);
        apply(expect, self.content.as_ref(), |expect, content| expect.content_in(content))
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
    vitni_store::read_limited(path, MAX_RECORD_BYTES)
        .with_context(|| format!("cannot read {flag} {}", path.display()))
}

pub(crate) fn read_token(path: &Path) -> anyhow::Result<Vec<u8>> {
    // The path is left out, in case it is the token itself.
    let token = vitni_store::read_limited(path, MAX_RECORD_BYTES)
        .context("cannot read the file that --token-file names")?;
    anyhow::ensure!(!token.trim_ascii().is_empty(), "--token-file {} is empty", path.display());
    Ok(token)
}

/// Takes a status in any letter case, with `ignore_case`, and gives the protocol's spelling.
pub(crate) fn status() -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(Status::WORDS).map(|word| word.to_uppercase())
}

/// `90s`, `5m`, `24h`, `7d`; or a bare number of seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}
