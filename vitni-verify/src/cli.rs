//! The commands and their flags.

use clap::{CommandFactory, Parser, Subcommand};
use vitni::contract;

use crate::protocol;

/// Sign and verify vitni receipts: a performer's signed statement of a request, its result and
/// its cost. A receipt proves what the performer said, never that the result was right.
#[derive(Parser)]
#[command(name = "vitni-verify", version, after_long_help = protocol::examples())]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Protocol(protocol::Args),
}

/// Whether a lone argument is one of ours beyond the protocol's commands, or a near miss of one.
pub(crate) fn recognizes(argument: &str) -> bool {
    let cli = Cli::command();
    let commands = cli.get_subcommands().map(clap::Command::get_name);
    let mut ours = commands.filter(|name| contract::Command::from_word(name).is_none()).chain([
        "help",
        "--help",
        "--version",
    ]);
    matches!(argument, "-h" | "-V")
        || ours.any(|name| strsim::osa_distance(name, &argument.to_lowercase()) <= 1)
}
