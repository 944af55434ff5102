//! `hook`: signs a receipt for each tool call that a coding agent reports.

mod agents;
mod event;
mod install;
mod settings;

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use vitni::{Timestamp, input::MAX_RECORD_BYTES, members::Binding, text::Printable};
use vitni_store::{Journal, KeyPath, SideFile};

use crate::{
    cli::example,
    exit::{Exit, tell},
    flags::KeyFlag,
    issue::keep_content,
};
use event::ToolCall;

const EXIT_STATUS: &str = "\
The agent's event is read from stdin, and nothing is printed on stdout.
Exit status: 0 it was recorded; 1 it was not, and FILE.errors says why. Never 2, which blocks an agent.";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = format!("{EXIT_STATUS}\n\n{}", example("vitni-verify hook install claude-code")))]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The private key file to sign with
    #[arg(long, value_name = "KEY", env = "VITNI_KEY", hide_env_values = true)]
    key: Option<KeyPath>,
    /// Append the receipt to this file, linked to the last one there
    #[arg(long, value_name = "FILE", required = true)]
    journal: Option<PathBuf>,
    /// Keep what the tool was asked and what it returned in this folder, under their hashes
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a key and a journal, and have an agent report every tool call to them
    Install(install::InstallArgs),
    /// Take the hook out of an agent's settings. The key and the journal stay
    Remove(install::Target),
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    match args.command {
        Some(Command::Install(args)) => install::install(args)?,
        Some(Command::Remove(target)) => install::remove(&target)?,
        None => {
            let journal = args.journal.context("--journal is needed")?;
            record(args.key, &journal, args.keep.as_deref())
                .inspect_err(|error| note_failure(&journal, error))?;
        }
    }
    Ok(Exit::Success)
}

/// Whether these are the arguments with which an agent calls us, even if they are faulty. Agents
/// take exit status 2 for an order to block or to hide the tool's result.
pub(crate) fn is_called_by_agent(arguments: &[String]) -> bool {
    let word = |index: usize| arguments.get(index).map(String::as_str);
    word(0) == Some("hook") && !matches!(word(1), Some("install" | "remove"))
}

fn record(key: Option<KeyPath>, journal: &Path, keep: Option<&Path>) -> anyhow::Result<()> {
    // The event is read first, so that the agent never writes to a closed pipe.
    let mut event = Vec::new();
    (vitni_store::text_stream(io::stdin()).take(MAX_RECORD_BYTES as u64 + 1))
        .read_to_end(&mut event)
        .context("cannot read the event")?;
    ensure!(event.len() <= MAX_RECORD_BYTES, "the event is over {} MiB", MAX_RECORD_BYTES >> 20);
    let call = ToolCall::read(&String::from_utf8_lossy(&event))?;
    let not_recorded = || format!("{call} was not recorded");

    let key = key.context("--key is needed").with_context(not_recorded)?;
    let signer = KeyFlag { key }.read().with_context(not_recorded)?;
    // The content goes first, so that a journalled receipt has it. Losing it must not lose the receipt.
    let kept = keep.map_or(Ok(()), |folder| {
        let holds_key = |text: &String| signer.signer().is_exposed_in(text.as_bytes());
        ensure!(
            ![&call.input, &call.output].into_iter().any(holds_key),
            "it holds the private key"
        );
        keep_content(folder, Binding::Local, call.input.as_bytes(), Some(call.output.as_bytes()))
    });
    let action = call.action().with_context(not_recorded)?;
    (Journal::open(journal).and_then(|journal| journal.sign(&signer, action)))
        .with_context(not_recorded)?;
    kept.with_context(|| format!("{call} was recorded, but its content was not kept"))
}

/// Agents seldom show a hook's stderr, so each failure also gets a line beside the journal.
fn note_failure(journal: &Path, error: &anyhow::Error) {
    let (path, message) = (SideFile::Errors.beside(journal), format!("{error:#}"));
    let cause = Printable(message.lines().next().unwrap_or_default());
    let line = format!("{} {cause}\n", Timestamp::now());
    let file = File::options().append(true).create(true).open(&path);
    if let Err(cause) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        tell(format_args!("error: cannot write {}: {cause}", path.display()));
    }
}
