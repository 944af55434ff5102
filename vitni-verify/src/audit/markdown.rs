//! The report as Markdown, with the trees as a Mermaid graph.

use std::{
    fmt::Display,
    io::{self, Write},
};

use vitni::audit::Finding;

use super::sections::{Sections, Shown};
use crate::output::{
    self,
    Align::Left,
    Table,
    escape::{markdown, mermaid},
};

pub(super) fn write(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let report = sections.report;
    writeln!(out, "# Audit: {}\n", if report.is_valid() { "VALID" } else { "REJECTED" })?;
    writeln!(out, "{}.\n\n**Total:** {}", sections.summary(), sections.total())?;
    sections.logs().try_for_each(|line| writeln!(out, "\n**Log:** {}", markdown(&line)))?;
    write_table(out, "Findings", findings_table(sections.abridge(report.findings())))?;
    write_table(out, "Notes", findings_table(sections.abridge(report.notes())))?;
    if report.counted() > 0 {
        write_graph(sections, out)?;
    }
    for (name, table) in sections.cost_tables(markdown) {
        write_table(out, &format!("By {name} ({})", sections.left_out()), table)?;
    }
    write_table(out, "Timeline (by each performer's own clock)", sections.timeline(markdown))?;
    writeln!(out, "\n## What this does not show\n")?;
    report.caveats().try_for_each(|caveat| writeln!(out, "- {caveat}"))
}

fn findings_table(findings: Shown<Vec<Finding<impl Display>>>) -> Shown<Table<3>> {
    let rows = (findings.shown.iter()).map(|finding| {
        [
            markdown(&finding.source.to_string()),
            finding.reason.to_string(),
            markdown(&finding.detail),
        ]
    });
    let columns = [("source", Left), ("reason", Left), ("detail", Left)];
    Shown { shown: Table { columns, rows: rows.collect() }, rest: findings.rest }
}

fn write_table<const N: usize>(
    out: &mut impl Write,
    heading: &str,
    table: Shown<Table<N>>,
) -> io::Result<()> {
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
