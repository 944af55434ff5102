//! The command line for vitni receipts.

mod audit;
mod bundle;
mod check;
mod cli;
mod commands;
mod exit;
mod flags;
mod gate;
mod hook;
mod http;
mod input;
mod issue;
mod key;
mod list;
mod listen;
mod log;
mod manual;
mod output;
mod protocol;
mod proxy;
mod selection;
mod show;
mod signer;
mod verification;
mod warnings;
mod whole_message;

use std::{env, process::ExitCode};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use vitni::contract::{self, ErrorCode};

use exit::{Exit, is_closed_pipe, tell};

fn main() -> ExitCode {
    let arguments: Vec<_> =
        env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let run_with_flags = || {
        warnings::print_to_stderr();
        let parsed = commands::parser().try_get_matches();
        parsed.map_or_else(|usage| Ok(print_usage(usage)), commands::run)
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
    match report(result) {
        Exit::Unchecked if hook::is_called_by_agent(&arguments) => Exit::Rejected.into(),
        exit => exit.into(),
    }
}

/// Prints the error, if there is one.
fn report(result: anyhow::Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        if !error.downcast_ref().is_some_and(is_closed_pipe) {
            tell(format_args!("error: {error:#}"));
        }
        Exit::Unchecked
    })
}

/// Prints what clap has to say in place of running a command: an error, the help or the version.
///
/// A key's path, or the key itself, becomes an unexpected argument when its flag is forgotten or is
/// joined to it by a space. So of such an argument only the name of a flag is repeated.
fn print_usage(mut usage: clap::Error) -> Exit {
    if usage.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(argument)) = usage.get(ContextKind::InvalidArg)
    {
        let is_flag = |word: &&str| {
            let is_name = |name: &str| name.bytes().all(|it| it.is_ascii_lowercase() || it == b'-');
            word.strip_prefix('-').is_some_and(|name| name.len() == 1 || is_name(name))
        };
        let flag = argument.split(' ').next().filter(is_flag);
        if flag != Some(argument) {
            let shown = flag.map_or("...".into(), |flag| format!("{flag} ..."));
            let tip = "the argument is not repeated, in case it is a key; each flag and each value \
                is an argument of its own";
            usage.insert(ContextKind::InvalidArg, ContextValue::String(shown));
            usage.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
    }
    _ = usage.print();
    if usage.use_stderr() { Exit::Unchecked } else { Exit::Success }
}
