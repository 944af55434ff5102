//! The commands. Each module declares its own flags.

use clap::{CommandFactory, Parser, Subcommand};
use vitni::contract;

use crate::{
    audit, bundle, check, exit::Exit, gate, issue, key, log, manual, protocol, proxy, show,
};

const EXIT_STATUS: &str = "\
Exit status: 0 everything is valid; 1 something was rejected; 2 it could not be checked;
3 the gate has no fresh evidence.
The commands from jcs on are the protocol's own, and exit 0 whatever their answer.";

/// Sign, verify and audit vitni receipts.
///
/// A receipt is a performer's signed statement of a request, its result and its cost. It proves
/// what the performer said, never that the result was right.
#[derive(Parser)]
#[command(name = "vitni-verify", version, after_help = EXIT_STATUS)]
#[command(after_long_help = format!("{EXIT_STATUS}\n\n{}\n\n{}", everyday_examples(), protocol::examples()))]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make, import, list, rotate and revoke keys
    #[command(subcommand)]
    Key(key::Command),
    /// Sign a receipt for an input and an output
    Issue(issue::Args),
    /// Fully verify each receipt in files or on stdin
    Check(check::Args),
    /// Decode receipts for reading, without verifying them
    Show(show::Args),
    /// Rebuild the trees of receipts, find what is wrong or missing, and add up the costs
    Audit(audit::Args),
    /// Stand beside an MCP server or client, and sign or verify every tool result
    #[command(subcommand)]
    Proxy(proxy::Command),
    /// Keep, check or witness a transparency log of receipts
    #[command(subcommand)]
    Log(log::Command),
    /// Put receipts, their proofs and chosen content in one file, for someone with no network
    Bundle(bundle::Args),
    /// Run a check, and sign a receipt for its input files and its outcome
    Run(gate::run::Args),
    /// Sign that a check's definition is the one you want
    Accept(gate::accept::Args),
    /// Tell whether every check has passed on the files as they are now
    Gate(gate::Args),
    /// Print a completion script for a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for every command
    Man(manual::ManArgs),
    #[command(flatten)]
    Protocol(protocol::Args),
}

impl Cli {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        match self.command {
            Command::Key(command) => key::run(command),
            Command::Issue(args) => issue::run(args),
            Command::Check(args) => check::run(args),
            Command::Show(args) => show::run(args),
            Command::Audit(args) => audit::run(args),
            Command::Log(command) => log::run(command),
            Command::Bundle(args) => bundle::run(args),
            Command::Proxy(command) => proxy::run(command),
            Command::Run(args) => gate::run::run(args),
            Command::Accept(args) => gate::accept::run(args),
            Command::Gate(args) => gate::run(args),
            Command::Completions(args) => manual::completions(args),
            Command::Man(args) => manual::man(args),
            Command::Protocol(protocol::Args { command, exit_code }) => {
                protocol::run(command, exit_code)
            }
        }
    }
}

fn everyday_examples() -> String {
    let examples = [
        key::EXAMPLE,
        issue::EXAMPLE,
        check::EXAMPLE,
        show::EXAMPLE,
        audit::EXAMPLE,
        proxy::EXAMPLE,
        log::EXAMPLE,
        gate::accept::EXAMPLE,
        gate::run::EXAMPLE,
        gate::EXAMPLE,
    ];
    format!("Examples:\n\n  {}", examples.join("\n  "))
}

/// The help that follows a command's flags.
pub(crate) fn example(command_line: &str) -> String {
    format!("Example:\n  {command_line}")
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
