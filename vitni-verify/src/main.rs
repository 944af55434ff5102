//! The command line for vitni receipts.

mod cli;
mod exit;
mod protocol;

use std::{env, process::ExitCode};

use clap::Parser;
use vitni::contract::{self, ErrorCode};

use cli::{Cli, Command};
use exit::Exit;

fn main() -> ExitCode {
    let arguments: Vec<_> =
        env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    // The protocol's contract covers no argument and a lone one, and wants an answer on stdout even
    // to a name that is no command. Any other slip is for clap to refuse.
    let result = match &arguments[..] {
        [] => protocol::refuse(ErrorCode::MissingCommand),
        [name] => match contract::Command::from_word(name) {
            Some(command) => protocol::run(command, false),
            None if cli::recognizes(name) => run(Cli::parse()),
            None => protocol::refuse(ErrorCode::UnsupportedCommand),
        },
        _ => run(Cli::parse()),
    };
    exit::report(result).into()
}

fn run(cli: Cli) -> anyhow::Result<Exit> {
    match cli.command {
        Command::Protocol(protocol::Args { command, exit_code }) => {
            protocol::run(command, exit_code)
        }
    }
}
