//! `init`, `run`, `accept` and `gate`: receipts for local commands, and whether they still hold.

pub(crate) mod accept;
pub(crate) mod init;
mod markdown;
mod project;
pub(crate) mod run;
mod sections;
mod text;

use std::{io::Write, path::PathBuf};

use vitni::{Expect, Verifier};
use vitni_gate::{Decision, JudgeOptions, TrustedLog};

use crate::{
    cli::example,
    exit::Exit,
    flags::KeyringFlag,
    log::{LogCheck, LogFlags, SinceFlag},
    output::{self, escape},
};
use project::{ConfigFlag, explain};

const EXAMPLE: &str = "vitni-verify gate --keys keys.json --approver lead";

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
    args.journal.as_deref().map(output::refuse_as_input).transpose()?;
    let options = JudgeOptions {
        approver: args.approver.as_deref(),
        journal: args.journal.as_deref(),
        content: args.content.as_deref(),
        expect: logs.apply(Expect::any()),
        logs: log_checks.iter().map(trusted_log).collect(),
    };
    let report = project.judge(&verifier, &options).map_err(explain)?;

    let mut out = output::stdout();
    match args.format {
        Format::Text => text::write(&report, &mut out)?,
        Format::Markdown => markdown::write(&report, &mut out)?,
        Format::Json => writeln!(out, "{}", escape::json(&serde_json::to_string(&report)?))?,
    }
    out.flush()?;
    Ok(match report.verdict {
        Decision::Ready => Exit::Success,
        Decision::Rejected => Exit::Rejected,
        Decision::Blocked => Exit::Blocked,
    })
}

fn trusted_log<'a>(check: &'a LogCheck) -> TrustedLog<'a> {
    TrustedLog { log: check.log, trust: check.trust, since: check.since.as_ref() }
}
