//! The gate's report for a terminal.

use std::io::{self, Write};

use vitni::text::Printable;
use vitni_gate::{CheckState, Decision, GateReport};

use super::sections::{self, Row, Section};
use crate::output::{bad, faint, good, notable, strong};

pub(super) fn write(report: &GateReport, out: &mut impl Write) -> io::Result<()> {
    let decision = report.verdict;
    let like = match decision {
        Decision::Ready => CheckState::Passed,
        Decision::Rejected => CheckState::Failed,
        Decision::Blocked => CheckState::Missing,
    };
    writeln!(out, "{}: {}", painted(decision.to_string(), like), sections::summary(report))?;
    sections::commit(report).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    for Section { title, state, rows } in sections::of(report) {
        let state = state.map(|(word, state)| format!(": {}", painted(word, state)));
        writeln!(out, "\n{}{}", strong(title), state.unwrap_or_default())?;
        write_rows(&rows, out)?;
    }
    writeln!(out)?;
    report.caveats.iter().try_for_each(|caveat| writeln!(out, "{}", faint(caveat)))
}

pub(super) fn write_rows(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    rows.iter().try_for_each(|(label, text)| {
        writeln!(out, "  {} {}", faint(format_args!("{label:12}")), Printable(text))
    })
}

fn painted(word: String, state: CheckState) -> String {
    match state {
        CheckState::Passed => good(word).to_string(),
        CheckState::Failed => bad(word).to_string(),
        _ => notable(word).to_string(),
    }
}
