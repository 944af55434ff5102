//! The list of commands, from which come the parser, `--help`, the completions and the man pages.

use std::fmt::Write;

use clap::{ArgMatches, builder::Styles};

use crate::{
    audit, bundle, check,
    cli::{Command, command, family},
    exit::Exit,
    gate, hook, issue, key, list, log, manual, protocol, proxy, show,
};

/// The commands under each heading of `--help`. To add a command, add its line here.
#[rustfmt::skip]
fn groups() -> Vec<(&'static str, Vec<Command>)> {
    vec![
        ("Sign and verify", vec![
            family("key", "Make, import, list, rotate and revoke keys", key::run),
            command("issue", "Sign a receipt for an input and an output", issue::run),
            command("check", "Fully verify each receipt in files or on stdin", check::run),
            command("show", "Decode receipts for reading, without verifying them", show::run),
            family("proxy", "Stand beside an MCP server or client, and sign or verify every tool result", proxy::run),
        ]),
        ("Audit", vec![
            command("audit", "Rebuild the trees of receipts, find what is wrong or missing, and add up the costs", audit::run),
            command("list", "Print the verified receipts that you select, a row each", list::run),
            command("bundle", "Put receipts, their proofs and chosen content in one file, for someone with no network", bundle::run),
            family("log", "Keep, check or witness a transparency log of receipts", log::run),
        ]),
        ("Record and gate a coding agent's work", vec![
            command("hook", "Sign a receipt for each tool call of a coding agent", hook::run),
            command("init", "Declare a project's first check in a new vitni.toml", gate::init::run),
            command("accept", "Sign that a check's definition and the project's files are the ones you want", gate::accept::run),
            command("run", "Run a check, and sign a receipt for its input files and its outcome", gate::run::run),
            command("gate", "Tell whether every check has passed on the files as they are now", gate::run),
        ]),
        ("Set up your shell", vec![
            command("completions", "Print a completion script for a shell", |args| manual::completions(args, parser())),
            command("man", "Print the man page, or write one for every command", |args| manual::man(args, parser())),
        ]),
    ]
}

const ABOUT: &str = "\
Sign, verify and audit vitni receipts.

A receipt is a performer's signed statement of a request, its result and its cost. It proves
what the performer said, never that the result was right.";

const AFTER_HELP: &str = "\
For a command's flags and an example, run: vitni-verify COMMAND --help

Exit status: 0 everything is valid; 1 something was rejected; 2 it could not be checked;
3 the gate has no fresh evidence.";

/// The whole command line, with the protocol's commands.
pub(crate) fn parser() -> clap::Command {
    let groups = groups();
    let parser = clap::Command::new("vitni-verify")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT.lines().next())
        .long_about(ABOUT)
        .after_help(AFTER_HELP)
        .help_template(help_template(&groups))
        .subcommand_required(true)
        .arg_required_else_help(true);
    let commands = groups.into_iter().flat_map(|(_, commands)| commands);
    parser.subcommands(commands.map(|command| command.definition).chain(protocol::definitions()))
}

/// Runs the command that [`parser`] found.
pub(crate) fn run(mut matches: ArgMatches) -> anyhow::Result<Exit> {
    let (name, mut flags) = matches.remove_subcommand().expect("the parser requires a command");
    match everyday().find(|command| command.definition.get_name() == name) {
        Some(command) => (command.run)(&mut flags),
        None => protocol::run_parsed(&name, &flags),
    }
}

/// Whether a lone argument is one of ours beyond the protocol's commands, or a near miss of one.
pub(crate) fn recognizes(argument: &str) -> bool {
    let is_near = |name: &str| strsim::osa_distance(name, &argument.to_lowercase()) <= 1;
    matches!(argument, "-h" | "-V")
        || ["help", "--help", "--version"].into_iter().any(is_near)
        || everyday().any(|command| is_near(command.definition.get_name()))
}

/// Every command but the protocol's own.
fn everyday() -> impl Iterator<Item = Command> {
    groups().into_iter().flat_map(|(_, commands)| commands)
}

/// clap lists all commands under one heading, so this layout lists them in its place.
fn help_template(groups: &[(&str, Vec<Command>)]) -> String {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, commands) in groups {
        _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for Command { definition, .. } in commands {
            let (name, about) = (definition.get_name(), definition.get_about().cloned());
            _ = writeln!(
                template,
                "  {literal}{name:11}{literal:#}  {}",
                about.unwrap_or_default()
            );
        }
    }
    let summary = protocol::summary();
    _ = writeln!(template, "\n{header}The protocol's own commands:{header:#}\n{summary}");
    template + &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}")
}
