//! The flags that say who signs: a private key file, or a helper and its public key file.

use std::ffi::OsString;

use anyhow::Context;
use vitni::Performer;
use vitni_store::CommandSigner;

use crate::{exit::advise, flags::KeyFlag};

#[derive(clap::Args)]
pub(crate) struct SignerFlags {
    #[command(flatten)]
    pub(crate) key: KeyFlag,
    /// Sign through this shell command, which answers each line of base64 with its signature. --key
    /// is then a public key file
    #[arg(long, value_name = "COMMAND")]
    signer_command: Option<OsString>,
}

pub(crate) enum Signing {
    InMemory(Box<Performer>),
    ByCommand(Box<Performer<CommandSigner>>),
}

impl Signing {
    pub(crate) fn public(&self) -> Performer<()> {
        match self {
            Self::InMemory(it) => Performer::external(it.id(), it.kid(), it.public_key()),
            Self::ByCommand(it) => Performer::external(it.id(), it.kid(), it.public_key()),
        }
    }
}

impl SignerFlags {
    pub(crate) fn read(&self) -> anyhow::Result<Signing> {
        let Some(command) = &self.signer_command else {
            return Ok(Signing::InMemory(self.key.read()?.into()));
        };
        let public = vitni_store::read_public_key(&self.key.key).map_err(|error| {
            advise(error, "With --signer-command, give --key the file that `vitni-verify key import --public-out` writes.")
        })?;
        let signer = CommandSigner::start(command, public.public_key())
            .context("cannot start --signer-command")?;
        Ok(Signing::ByCommand(Performer::new(public.id(), public.kid(), signer).into()))
    }
}
