//! `key`: private key files and the keyring.

mod change;
mod import;
mod list;
mod published;
mod shared;
mod uninterrupted;

use crate::exit::Exit;
pub(crate) use published::Published;
pub(crate) use uninterrupted::uninterrupted;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a private key file, and add its public half to the keyring
    New(change::NewArgs),
    /// Add one performer's keys to the keyring, from a file or a URL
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
