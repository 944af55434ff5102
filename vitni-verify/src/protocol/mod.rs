//! Connects the protocol's commands to stdin and stdout.

mod args;

use std::io::{self, IsTerminal, Read, Write};

use anyhow::Context;
use vitni::contract::{self, Answer, Command, ErrorCode, MAX_INPUT_BYTES, Outcome};

use crate::exit::{Exit, is_closed_pipe, tell};
pub(crate) use args::{definitions, summary, with_exit_code};

/// Runs the command that clap found among the [`definitions`].
pub(crate) fn run_parsed(name: &str, flags: &clap::ArgMatches) -> anyhow::Result<Exit> {
    let command = Command::from_word(name).context("the protocol has no such command")?;
    run(command, args::has_exit_code(command, flags))
}

/// The exit status is 0 whatever the answer, unless `exit_code` asks for more.
pub(crate) fn run(command: Command, exit_code: bool) -> anyhow::Result<Exit> {
    let answer = match read_input(command) {
        Ok(input) => contract::run(command, &input, random),
        Err(error) => Answer::error(ErrorCode::StdinReadError, error),
    };
    let exit = match answer.outcome {
        Outcome::Rejected if exit_code => Exit::Rejected,
        Outcome::Unchecked if exit_code => Exit::Unchecked,
        _ => Exit::Success,
    };
    if let Some(cause) = &answer.cause
        && (exit_code || answer.outcome == Outcome::Unchecked)
    {
        tell(format_args!("vitni-verify {command}: {cause}"));
    }
    print(answer.line).map(|()| exit)
}

/// Answers a command line that names no command.
pub(crate) fn refuse(code: ErrorCode) -> anyhow::Result<Exit> {
    tell("vitni-verify: for a list of the commands, run vitni-verify --help");
    print(Answer::error(code, "").line).map(|()| Exit::Success)
}

fn read_input(command: Command) -> io::Result<Vec<u8>> {
    let mut input = Vec::new();
    if command != Command::Profiles {
        if io::stdin().is_terminal() {
            tell(args::waiting_message(command));
        }
        // One byte more than the limit is enough for the command to refuse it.
        io::stdin().take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut input)?;
    }
    Ok(input)
}

fn random() -> Option<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).ok().map(|()| bytes)
}

fn print(mut line: String) -> anyhow::Result<()> {
    line.push('\n');
    match io::stdout().write_all(line.as_bytes()) {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}
