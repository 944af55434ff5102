//! `audit`: the trees, findings and costs of a set of receipts.

mod csv;
mod logs;
mod markdown;
mod sections;
mod text;

use std::{
    io::{self, Write},
    mem::ManuallyDrop,
};

use vitni::{
    Expect,
    audit::{Audit, Report},
};

use crate::{
    cli::example,
    exit::Exit,
    flags::TrustFlags,
    input::Files,
    output::{self, escape},
};
use sections::Sections;

pub(crate) const EXAMPLE: &str = "vitni-verify audit journal-*.jsonl --keys keys.json";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    trust: TrustFlags,
    #[command(flatten)]
    logs: logs::Flags,
    /// How to print the report
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Do not abridge a large text or Markdown report
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a person, with the trees and a timeline
    #[default]
    Text,
    /// One JSON object
    Json,
    /// With a Mermaid graph
    Markdown,
    /// A row for each receipt, for DuckDB, Spark or a spreadsheet
    Csv,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let trust = args.trust.load()?;
    let expect = trust.apply(Expect::any());
    let logs = args.logs.load(&trust.logs)?;
    let mut audit = Audit::new();
    args.files.for_each(
        |_, found| trust.verifier.verify_found(found, &expect),
        |file, verdicts| {
            verdicts.iter().for_each(|verdict| audit.add(file, verdict));
            Ok(())
        },
    )?;
    logs.add_to(&mut audit)?;
    let report = audit.finish();

    let (mut out, sections) =
        (output::stdout(), Sections { report: &report, is_abridged: !args.all });
    match args.format {
        Format::Text => text::write(&sections, &mut out)?,
        Format::Markdown => markdown::write(&sections, &mut out)?,
        Format::Json => write_json(&report, &mut out)?,
        Format::Csv => csv::write(&report, &mut out)?,
    }
    out.flush()?;
    // The process is about to end, and freeing a million rows one by one would only delay that.
    Ok(Exit::of_verdict(ManuallyDrop::new(report).is_valid()))
}

fn write_json(report: &Report, out: &mut impl Write) -> io::Result<()> {
    report.write_json(|piece| out.write_all(escape::json(piece).as_bytes()))?;
    writeln!(out)
}
