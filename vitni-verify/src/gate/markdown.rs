//! The gate's report for a pull request or a job summary.

use std::io::{self, Write};

use vitni_gate::rules::GateReport;

use super::sections::{self, Section};
use crate::output::escape;

pub(super) fn write(report: &GateReport, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "# {}: {}", report.verdict, sections::summary(report))?;
    sections::commit(report).iter().try_for_each(|line| writeln!(out, "\n{line}"))?;
    for (index, Section { title, state, rows }) in sections::of(report).enumerate() {
        let title = if index < report.checks.len() { escape::markdown(&title) } else { title };
        let state = state.map(|(word, _)| format!(": {word}"));
        writeln!(out, "\n## {title}{}\n", state.unwrap_or_default())?;
        for (label, text) in rows {
            writeln!(out, "- {label}: {}", escape::markdown(&text))?;
        }
    }
    writeln!(out, "\n## What this does not show\n")?;
    report.caveats.iter().try_for_each(|caveat| writeln!(out, "- {caveat}"))
}
