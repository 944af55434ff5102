//! The report for a terminal.

use std::{
    fmt::Display,
    io::{self, Write},
};

use vitni::{audit::Finding, text::Printable};

use super::{
    sections::{Sections, Shown},
    summary::Summary,
};
use crate::output::{self, bad, faint, good, notable, strong};

/// Deeper receipts are drawn at this depth, with their real depth as a number.
const MAX_INDENT: usize = 16;

pub(super) fn write(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let (report, summary) = (sections.report, sections.summary);
    write_summary(summary, out, true)?;
    write_findings(out, "Findings", sections.abridge(report.findings()), |reason| {
        bad(reason).to_string()
    })?;
    write_findings(out, "Notes", sections.abridge(report.notes()), |kind| {
        notable(kind).to_string()
    })?;

    // Whoever asks for a table does not want it among trees and a timeline.
    let is_overview = summary.totals.receipts > 0 && report.query().grouping().is_empty();
    if is_overview {
        write_trees(sections, out)?;
    }
    for (names, Shown { shown, rest }) in sections.cost_tables() {
        writeln!(out, "\n{} ({})", strong(format_args!("By {names}")), summary.left_out())?;
        shown.write_text(out, "  ")?;
        write_rest(out, rest)?;
    }
    if is_overview {
        let Shown { shown, rest } = sections.timeline();
        writeln!(out, "\n{} (by each performer's own clock)", strong("Timeline"))?;
        shown.write_text(out, "  ")?;
        write_rest(out, rest)?;
    }
    writeln!(out)?;
    report.caveats().try_for_each(|caveat| writeln!(out, "{}", faint(caveat)))
}

/// The lines that a report leads with.
pub(super) fn write_summary(
    summary: &Summary,
    out: &mut impl Write,
    has_colour: bool,
) -> io::Result<()> {
    let verdict = match (has_colour, summary.verdict()) {
        (true, verdict) if summary.is_valid => good(verdict).to_string(),
        (true, verdict) => bad(verdict).to_string(),
        (false, verdict) => verdict.into(),
    };
    writeln!(out, "{verdict}  {}\nTotal  {}", summary.headline(), summary.total())?;
    summary.facts(printable).iter().try_for_each(|(label, line)| writeln!(out, "{label:<6} {line}"))
}

pub(super) fn printable(text: &str) -> String {
    Printable(text).to_string()
}

fn write_findings<R: Display>(
    out: &mut impl Write,
    heading: &str,
    findings: Shown<Vec<Finding<R>>>,
    paint: impl Fn(R) -> String,
) -> io::Result<()> {
    if !findings.shown.is_empty() {
        writeln!(out, "\n{}", strong(heading))?;
    }
    for Finding { reason, source, detail, usd_micros, .. } in findings.shown {
        let money = usd_micros.map(|money| format!(" ({})", output::dollars(&money)));
        let (source, money) = (source.to_string(), money.unwrap_or_default());
        writeln!(out, "  {}  {}{money}: {detail}", Printable(&source), paint(reason))?;
    }
    write_rest(out, findings.rest)
}

fn write_trees(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let Shown { shown, rest } = sections.tree_entries();
    // For each ancestor below the root, whether its line goes on down to a later sibling.
    let mut continues = Vec::new();
    for (summary, entry, said) in shown {
        let Some(position) = entry.position else { continue };
        if let Some(summary) = summary {
            writeln!(out, "\n{} {}: {summary}", strong("Tree"), position.root)?;
        }
        let mut lines = String::new();
        if position.depth > 0 {
            continues.truncate(position.depth.min(MAX_INDENT) - 1);
            lines.extend(continues.iter().map(|&goes_on| if goes_on { "│  " } else { "   " }));
            lines += if position.is_last { "└─ " } else { "├─ " };
            continues.push(!position.is_last);
        }
        if position.depth > MAX_INDENT {
            lines += &format!("[depth {}] ", position.depth);
        }
        write!(
            out,
            "  {}{}  {}",
            faint(lines),
            output::action(said.method, said.performer_id),
            output::painted_status(said.status)
        )?;
        match said.status {
            _ if entry.is_context => writeln!(out, "  {}", faint("(context)"))?,
            Some(_) => {
                writeln!(out, "  {}", output::cost(said.tokens, said.usd_micros, said.wall_ms))?
            }
            None => writeln!(out)?,
        }
    }
    write_rest(out, rest)
}

fn write_rest(out: &mut impl Write, rest: Option<String>) -> io::Result<()> {
    rest.map_or(Ok(()), |rest| writeln!(out, "  {}", faint(rest)))
}
