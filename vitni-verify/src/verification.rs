//! What `check`, `audit` and `list` verify receipts against.

use std::path::PathBuf;

use vitni::{Expect, Verifier};
use vitni_store::ContentDir;

use crate::{
    flags::{KeyringFlag, apply},
    log::{LogFlags, Logs},
};

#[derive(clap::Args)]
pub(crate) struct VerificationFlags {
    #[command(flatten)]
    keys: KeyringFlag,
    /// Also compare the inputs and outputs in this folder, which are named by their hashes
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
    #[command(flatten)]
    logs: LogFlags,
}

/// What the flags name.
pub(crate) struct Verification {
    pub(crate) verifier: Verifier,
    pub(crate) content: Option<ContentDir>,
    pub(crate) logs: Logs,
}

impl VerificationFlags {
    /// The folders that these flags name.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.content.iter().chain(&self.logs.log)
    }

    pub(crate) fn load(&self) -> anyhow::Result<Verification> {
        let (keyring, logs) = (self.keys.read()?, self.logs.load()?);
        Ok(Verification {
            verifier: logs.verifier(Verifier::new(keyring)),
            content: self.content.as_ref().map(ContentDir::open).transpose()?,
            logs,
        })
    }
}

impl Verification {
    /// Adds to `expect` what these flags ask of every receipt.
    pub(crate) fn apply<'a>(&'a self, expect: Expect<'a>) -> Expect<'a> {
        let expect = self.logs.apply(expect);
        apply(expect, self.content.as_ref(), |expect, content| expect.content_in(content))
    }
}
