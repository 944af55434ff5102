//! The command line for vitni receipts.

mod audit;
mod bundle;
mod check;
mod cli;
mod exit;
mod flags;
mod gate;
mod input;
mod issue;
mod key;
mod log;
mod manual;
mod output;
mod program;
mod protocol;
mod proxy;
mod secrets;
mod show;
mod verification;
mod whole_message;

use std::{env, process::ExitCode};

use clap::Parser;
use vitni::contract::{self, ErrorCode};

use cli::Cli;

fn main() -> ExitCode {
    let arguments: Vec<_> =
        env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let given = secrets::Given::new(&arguments);
    let run_with_flags = || {
        given.refuse_keys()?;
        log::silence_index_panics();
        Cli::try_parse().map_or_else(|error| exit::of_usage(&error, &given), Cli::run)
    };
    // The protocol's contract covers no argument and a lone one, and wants an answer on stdout even
    // to a name that is no command. Any other slip is for clap to refuse.
    let result = match &arguments[..] {
        [] => protocol::refuse(ErrorCode::MissingCommand),
        [name] => match contract::Command::from_word(name) {
            Some(command) => protocol::run(command, false),
            None if cli::recognizes(name) => run_with_flags(),
            None => protocol::refuse(ErrorCode::UnsupportedCommand),
        },
        [name, flag] => protocol::with_exit_code(name, flag)
            .map_or_else(run_with_flags, |command| protocol::run(command, true)),
        _ => run_with_flags(),
    };
    exit::report(result, &given).into()
}
