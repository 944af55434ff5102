//! How a command is declared. Each command's module has its own flags, and `commands.rs` lists them.

use clap::{ArgMatches, Args, Subcommand};

use crate::exit::Exit;

type Run = dyn Fn(&mut ArgMatches) -> anyhow::Result<Exit>;

/// A command: its name, help and flags, and the function that does its work.
pub(crate) struct Command {
    pub(crate) definition: clap::Command,
    pub(crate) run: Box<Run>,
}

/// A command that takes flags. `about` is its line in `--help`.
pub(crate) fn command<A: Args + 'static>(
    name: &'static str,
    about: &'static str,
    run: fn(A) -> anyhow::Result<Exit>,
) -> Command {
    Command {
        // Deriving `Args` turns a struct's doc comment into help, which `about` has to replace.
        definition: A::augment_args(clap::Command::new(name)).about(about).long_about(None),
        run: Box::new(move |matches| run(A::from_arg_matches_mut(matches)?)),
    }
}

/// A command that has commands of its own, as `key` has `key new`.
pub(crate) fn family<S: Subcommand + 'static>(
    name: &'static str,
    about: &'static str,
    run: fn(S) -> anyhow::Result<Exit>,
) -> Command {
    let definition = S::augment_subcommands(clap::Command::new(name)).about(about).long_about(None);
    Command {
        definition: definition.subcommand_required(true).arg_required_else_help(true),
        run: Box::new(move |matches| run(S::from_arg_matches_mut(matches)?)),
    }
}

/// The help that follows a command's flags.
pub(crate) fn example(command_line: &str) -> String {
    format!("Example:\n  {command_line}")
}
