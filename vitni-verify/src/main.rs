//! The command line for vitni receipts.

mod audit;
mod bundle;
mod check;
mod cli;
mod commands;
mod exit;
mod flags;
mod gate;
mod input;
mod issue;
mod key;
mod log;
mod manual;
mod output;
mod protocol;
mod proxy;
mod secrets;
mod show;
mod verification;
mod whole_message;

use std::{env, process::ExitCode};

use vitni::contract::{self, ErrorCode};

use exit::{Exit, is_closed_pipe, tell};
use secrets::Given;

fn main() -> ExitCode {
    let arguments: Vec<_> =
        env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let given = Given::new(&arguments);
    let run_with_flags = || {
        given.refuse_keys()?;
        log::silence_index_panics();
        let parsed = commands::parser().try_get_matches();
        parsed.map_or_else(|usage| print_usage(&usage, &given), commands::run)
    };
    // The protocol's contract covers no argument and a lone one, and wants an answer on stdout even
    // to a name that is no command. Any other slip is for clap to refuse.
    let result = match &arguments[..] {
        [] => protocol::refuse(ErrorCode::MissingCommand),
        [name] => match contract::Command::from_word(name) {
            Some(command) => protocol::run(command, false),
            None if commands::recognizes(name) => run_with_flags(),
            None => protocol::refuse(ErrorCode::UnsupportedCommand),
        },
        [name, flag] => protocol::with_exit_code(name, flag)
            .map_or_else(run_with_flags, |command| protocol::run(command, true)),
        _ => run_with_flags(),
    };
    report(result, &given).into()
}

/// Prints the error, if there is one.
fn report(result: anyhow::Result<Exit>, given: &Given) -> Exit {
    result.unwrap_or_else(|error| {
        if !error.downcast_ref().is_some_and(is_closed_pipe) {
            tell(given.withhold(format!("error: {error:#}")));
        }
        Exit::Unchecked
    })
}

/// Prints what clap has to say in place of running a command: an error, the help or the version.
fn print_usage(usage: &clap::Error, given: &Given) -> anyhow::Result<Exit> {
    let withheld = given.withhold(usage.to_string());
    if withheld == usage.to_string() {
        usage.exit();
    }
    tell(withheld.trim_end());
    Ok(Exit::Unchecked)
}
