//! `audit`: the trees, findings and costs of a set of receipts.

mod chart;
mod csv;
mod html;
mod markdown;
mod sections;
mod summary;
mod text;

use std::{
    io::{self, Write},
    mem::ManuallyDrop,
};

use serde::Serialize;
use vitni::{
    Expect, Reason, Verifier,
    audit::{Audit, Field, Report},
};

use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    flags::one_of,
    input::Files,
    log::{Comparison, PeriodFlags, SinceFlag},
    output::{self, count, escape},
    selection::SelectionFlags,
    verification::VerificationFlags,
};
use sections::Sections;
use summary::Summary;

const EXAMPLE: &str = "vitni-verify audit receipts/ --keys keys.json --from 2026-11-01 --to 2026-12-01 --by day,method";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    verification: VerificationFlags,
    /// The input is only part of the log, so count the receipts that it lacks in a note
    #[arg(long, requires = "log", conflicts_with = "after")]
    partial: bool,
    #[command(flatten)]
    since: SinceFlag,
    #[command(flatten)]
    period: PeriodFlags,
    /// Give a table of totals by these fields, separated by commas
    #[arg(long, value_name = "FIELD", value_delimiter = ',', value_parser = one_of(Field::ALL), ignore_case = true)]
    by: Vec<Field>,
    /// The input is one party's share, so count receipts whose parents or children are missing, with a note
    #[arg(long)]
    share: bool,
    /// The input is whole journals, so each gap in them and each receipt with no link is a finding
    #[arg(long)]
    complete: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Do not abridge a large text, Markdown or HTML report
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: SelectionFlags,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a person, with the trees and a timeline
    #[default]
    Text,
    /// One JSON object
    Json,
    /// A statement to hand over, in one file that prints well
    Html,
    /// The statement, and the trees as a Mermaid graph
    Markdown,
    /// A row for each receipt, or with --by each group, for DuckDB, Spark or a spreadsheet
    Csv,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let mut query = args.selection.query()?.by(args.by);
    query = if args.share { query.share() } else { query };
    query = if args.complete { query.complete() } else { query };
    // The logs are opened first: what is logged after the input was read is not withheld.
    let mut verification = args.verification.load()?;
    let proofs = verification.logs.take_proofs();
    let expect = verification.apply(Expect::any());
    let expect = proofs.iter().fold(expect, |expect, proof| expect.proofs_in(proof));
    let checks = args.since.load(&verification.logs)?;
    let logs = Comparison::new(&verification.verifier, checks, &args.period, args.partial)?;
    let (mut audit, mut compared) = (Audit::new(), [0, 0]);
    let open =
        if logs.demands_receipts() { Files::open_perhaps_empty } else { Files::open_journals };
    open(&args.files.without(args.verification.folders()))?.for_each(
        |_, found| logs.verify(found, &expect),
        |file, verdicts| {
            verdicts.iter().for_each(|verdict| logs.add(&mut audit, file, verdict));
            for receipt in verdicts.iter().flat_map(|verdict| &verdict.result) {
                compared[0] += usize::from(receipt.inputs_matched().is_some());
                compared[1] += usize::from(receipt.outputs_matched().is_some());
            }
            Ok(())
        },
    )?;
    logs.finish(&mut audit)?;
    proofs.iter().for_each(|proof| audit.add_proof(proof));
    // The process is about to end, and freeing a million rows one by one would only delay that.
    let report = ManuallyDrop::new(audit.answer(query));
    // A folder that lacks it all would otherwise look like a match.
    if verification.content.is_some() {
        let (inputs, outputs) = (count(compared[0], "input"), count(compared[1], "output"));
        tell(format_args!(
            "Compared {inputs} and {outputs}, counting any that came with a receipt."
        ));
    }

    let summary = Summary::new(&report);
    if !summary.is_valid && summary.findings.is_empty() {
        return Err(nothing_selected(&summary));
    }
    write(&summary, &verification.verifier, args.format, !args.all)?;
    if [Reason::MissingParent, Reason::MissingChild]
        .iter()
        .any(|it| summary.findings.contains_key(it))
    {
        tell(
            "hint: if this is only one party's share of the receipts, such as a customer's journal, add --share.",
        );
    }
    Ok(Exit::of_verdict(summary.is_valid))
}

/// Nobody is accused by that, but nothing has been shown to be valid either.
fn nothing_selected(summary: &Summary) -> anyhow::Error {
    let context = summary.report.context();
    let (receipts, dates) = (count(context.receipts, "receipt"), summary.dates(&context));
    advise(
        "no receipt is selected",
        format_args!(
            "The input has {receipts}, dated {}. --by FIELD shows a field's values.",
            dates.unwrap_or_default()
        ),
    )
}

fn write(
    summary: &Summary,
    verifier: &Verifier,
    format: Format,
    is_abridged: bool,
) -> io::Result<()> {
    let (report, mut out) = (summary.report, output::stdout());
    let sections =
        |escape, money| Sections { summary, report, verifier, is_abridged, escape, money };
    match format {
        Format::Text => text::write(&sections(text::printable, output::dollars), &mut out)?,
        Format::Html => html::write(&sections(escape::html, html::money), &mut out)?,
        Format::Markdown => {
            markdown::write(&sections(escape::markdown, output::dollars), &mut out)?
        }
        Format::Json => write_json(report, &mut out)?,
        Format::Csv => {
            csv::write(report, &mut out)?;
            // Rows have no room for what is said of the whole.
            out.flush()?;
            _ = text::write_summary(summary, &mut io::stderr(), false);
        }
    }
    out.flush()
}

fn write_json(report: &Report, out: &mut impl Write) -> io::Result<()> {
    report
        .serialize(&mut serde_json::Serializer::with_formatter(&mut *out, escape::JsonFormatter))?;
    writeln!(out)
}
