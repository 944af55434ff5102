//! The report as Markdown: what the HTML statement says, and then the trees as a Mermaid graph.

use std::io::{self, Write};

use super::sections::{Sections, Shown};
use crate::output::{self, Table, escape::mermaid};

pub(super) fn write(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let (report, summary) = (sections.report, sections.summary);
    writeln!(out, "# Audit: {}\n\n{}.\n", summary.verdict(), summary.headline())?;
    writeln!(out, "- **Total:** {}", summary.total())?;
    let dated = summary.dates(&summary.totals).map(|dates| ("Dated", dates));
    for (label, line) in summary.facts(sections.escape).into_iter().chain(dated) {
        writeln!(out, "- **{label}:** {line}")?;
    }
    write_table(out, "Findings", sections.findings(report.findings()))?;
    let unit = [sections.time_unit()];
    if report.query().grouping() != unit {
        let shown = sections.cost_table(&unit, report.groups(&unit));
        write_table(out, &format!("Spending by {}", unit[0]), Shown { shown, rest: None })?;
    }
    for (names, table) in sections.cost_tables() {
        write_table(out, &format!("By {names} ({})", summary.left_out()), table)?;
    }
    write_table(out, "Failed calls", sections.failures())?;
    write_table(out, "Notes", sections.findings(report.notes()))?;
    write_table(out, "Signing keys", sections.keys())?;
    if summary.totals.receipts > 0 && report.query().grouping().is_empty() {
        write_graph(sections, out)?;
        write_table(out, "Timeline (by each performer's own clock)", sections.timeline())?;
    }
    writeln!(out, "\n## What this does not show\n")?;
    report.caveats().try_for_each(|caveat| writeln!(out, "- {caveat}"))
}

fn write_table(out: &mut impl Write, heading: &str, table: Shown<Table>) -> io::Result<()> {
    if !table.shown.rows.is_empty() {
        writeln!(out, "\n## {heading}\n")?;
        table.shown.write_markdown(out)?;
    }
    write_rest(out, table.rest)
}

fn write_graph(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let Shown { shown, rest } = sections.tree_entries();
    writeln!(out, "\n## Trees\n\n```mermaid\nflowchart LR")?;
    let mut ancestors = Vec::new();
    for (node, (summary, entry, said)) in shown.enumerate() {
        let mut label =
            vec![output::action(said.method, said.performer_id), output::status(said.status)];
        label.extend(said.status.map(|_| output::cost(said.tokens, said.usd_micros, said.wall_ms)));
        label.extend(entry.is_context.then(|| "context, not totalled".into()));
        label.extend(summary.map(|summary| format!("whole tree: {summary}")));
        let label: Vec<_> = label.iter().map(|line| mermaid(line)).collect();
        writeln!(out, "  r{node}[\"{}\"]", label.join("<br>"))?;

        ancestors.truncate(entry.position.map_or(0, |position| position.depth));
        if let Some(parent) = ancestors.last() {
            writeln!(out, "  r{parent} --> r{node}")?;
        }
        ancestors.push(node);
    }
    writeln!(out, "```")?;
    write_rest(out, rest)
}

fn write_rest(out: &mut impl Write, rest: Option<String>) -> io::Result<()> {
    rest.map_or(Ok(()), |rest| writeln!(out, "\n{rest}"))
}
