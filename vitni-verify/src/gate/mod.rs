//! `run`, `accept` and `gate`: receipts for local commands, and whether they still hold.

pub(crate) mod accept;
mod child;
mod find;
mod inputs;
mod markdown;
mod patterns;
mod project;
pub(crate) mod run;
mod sections;
mod signals;
mod snapshot;
mod store;
mod text;

use std::{io::Write, path::PathBuf};

use vitni::{
    Expect, Verifier,
    gate::{Decision, Gate, History},
    input,
};
use vitni_store::ContentDir;

use crate::{
    cli::example,
    exit::Exit,
    flags::{KeyringFlag, apply},
    input::read_whole,
    log::{LogCheck, LogFlags, SinceFlag},
    output::{self, escape},
};
use project::ConfigFlag;
use store::Store;

pub(crate) const EXAMPLE: &str = "vitni-verify gate --keys keys.json --approver lead";

const EXIT_STATUS: &str = "Exit status: 0 READY; 1 REJECTED; 3 BLOCKED; 2 it could not be checked.";

#[derive(clap::Args)]
#[command(after_help = format!("{EXIT_STATUS}\n\n{}", example(EXAMPLE)))]
pub(crate) struct Args {
    /// A journal or a bundle [default: .vitni/journal.jsonl, beside vitni.toml]
    #[arg(value_name = "FILE")]
    journal: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyringFlag,
    /// Demand that this performer has accepted every check, and the set of them
    #[arg(long, value_name = "ID")]
    approver: Option<String>,
    #[command(flatten)]
    config: ConfigFlag,
    /// Where the receipts' documents are kept [default: .vitni/content]
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    logs: LogFlags,
    #[command(flatten)]
    since: SinceFlag,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a person
    #[default]
    Text,
    /// One JSON object
    Json,
    /// For a pull request or a job summary
    Markdown,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let project = args.config.read()?;
    // The logs are opened first: what is logged after the journal was read is not withheld.
    let (keyring, logs) = (args.keys.read()?, args.logs.load()?);
    let log_checks = args.since.load(&logs)?;
    let verifier = logs.verifier(Verifier::new(keyring));
    let store = Store::new(&project.root);
    let records = match &args.journal {
        Some(path) => read_whole("the journal", path)?,
        None => store.records()?,
    };
    let content = args.content.as_ref().map(ContentDir::open).transpose()?.or(store.content());
    let manifests = inputs::manifests(&project.root, &project.checks)?;

    let report = input::with_receipts(&records, |found| {
        let history = History::verify(found, &verifier, &logs.apply(Expect::any()));
        let mut gate = Gate::new(&history).documents_with(found);
        gate = apply(gate, content.as_ref(), |gate, content| gate.documents_in(content));
        gate = apply(gate, args.approver.as_deref(), Gate::approver);
        log_checks.iter().try_for_each(|log| compare(&mut gate, log))?;
        anyhow::Ok(gate.judge(&manifests))
    })?;

    let mut out = output::stdout();
    match args.format {
        Format::Text => text::write(&report, &mut out)?,
        Format::Markdown => markdown::write(&report, &mut out)?,
        Format::Json => writeln!(out, "{}", escape::json(&report.to_json()))?,
    }
    out.flush()?;
    Ok(match report.decision() {
        Decision::Ready => Exit::Success,
        Decision::Rejected => Exit::Rejected,
        Decision::Blocked => Exit::Blocked,
    })
}

fn compare(gate: &mut Gate, check: &LogCheck) -> anyhow::Result<()> {
    let mut unreadable = None;
    gate.compare_log(check.log.checkpoint().origin(), |compare| {
        match check.run(|_, entry| compare(&entry)) {
            Ok(checked) => checked.map(drop),
            Err(error) => Err(unreadable.insert(error).to_string()),
        }
    });
    Ok(unreadable.map_or(Ok(()), Err)?)
}
