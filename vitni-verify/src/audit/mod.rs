//! `audit`: the trees, findings and costs of a set of receipts.

mod csv;
mod markdown;
mod sections;
mod text;

use std::{
    io::{self, Write},
    mem::ManuallyDrop,
};

use vitni::{
    Expect,
    audit::{Audit, ComparedLog, Report},
};

use crate::{
    cli::example,
    exit::{Exit, tell},
    input::Files,
    log::{LogCheck, SinceFlag},
    output::{self, count, escape},
    verification::VerificationFlags,
};
use sections::Sections;

pub(crate) const EXAMPLE: &str = "vitni-verify audit journal-*.jsonl --keys keys.json";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    verification: VerificationFlags,
    /// The input is only part of the log, so count the receipts that it lacks in a note
    #[arg(long, requires = "log")]
    partial: bool,
    #[command(flatten)]
    since: SinceFlag,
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
    // The logs are opened first: what is logged after the input was read is not withheld.
    let verification = args.verification.load()?;
    let expect = verification.apply(Expect::any());
    let logs = args.since.load(&verification.logs)?;
    let (mut audit, mut compared) = (Audit::new(), [0, 0]);
    args.files.without_empty()?.for_each(
        |_, found| verification.verifier.verify_found(found, &expect),
        |file, verdicts| {
            verdicts.iter().for_each(|verdict| audit.add(file, verdict));
            for receipt in verdicts.iter().flat_map(|verdict| &verdict.result) {
                compared[0] += usize::from(receipt.inputs_matched().is_some());
                compared[1] += usize::from(receipt.outputs_matched().is_some());
            }
            Ok(())
        },
    )?;
    logs.iter().try_for_each(|log| compare(&mut audit, log, args.partial))?;
    let report = audit.finish();
    // A folder that lacks it all would otherwise look like a match.
    if verification.content.is_some() {
        let (inputs, outputs) = (count(compared[0], "input"), count(compared[1], "output"));
        tell(format_args!(
            "Compared {inputs} and {outputs}, counting any that came with a receipt."
        ));
    }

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

/// For an audit that has all its input.
fn compare(audit: &mut Audit, check: &LogCheck, is_partial: bool) -> anyhow::Result<()> {
    let source = check.log.folder().display().to_string();
    let mut compared = ComparedLog::new(&source, check.log.checkpoint(), is_partial);
    match check.run(|index, entry| compared.compare(audit, index, &entry))? {
        Ok(attested) => compared.time = attested.time,
        Err(fault) => compared.fault = Some(fault),
    }
    audit.add_log(compared);
    Ok(())
}

fn write_json(report: &Report, out: &mut impl Write) -> io::Result<()> {
    report.write_json(|piece| out.write_all(escape::json(piece).as_bytes()))?;
    writeln!(out)
}
