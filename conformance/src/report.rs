//! Counts verdicts and prints them.

use std::collections::BTreeMap;
use std::fmt;

use crate::excerpt::escape;
use crate::implementation::Implementation;

/// The result of a run. It displays as each failure, a table by command, and the totals.
#[derive(Debug)]
pub struct Scorecard {
    labels: Vec<String>,
    /// For each command, one tally for each implementation.
    rows: BTreeMap<String, Vec<Tally>>,
    failures: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    passed: usize,
    run: usize,
}

impl Scorecard {
    pub(crate) fn new(implementations: &[Implementation]) -> Self {
        Self {
            labels: implementations.iter().map(|i| i.label.clone()).collect(),
            rows: BTreeMap::new(),
            failures: Vec::new(),
        }
    }

    pub(crate) fn record(
        &mut self,
        command: &str,
        vector: &str,
        column: usize,
        verdict: Result<(), String>,
    ) {
        let command = match command {
            "" => "\"\"".to_owned(),
            _ => escape(command.as_bytes()),
        };
        let tally = &mut self
            .rows
            .entry(command.clone())
            .or_insert_with(|| vec![Tally::default(); self.labels.len()])[column];
        tally.run += 1;
        match verdict {
            Ok(()) => tally.passed += 1,
            Err(problem) => self.failures.push(format!(
                "FAIL {} ({command}) on #{}: {problem}",
                escape(vector.as_bytes()),
                column + 1
            )),
        }
    }

    /// How many runs passed. Each implementation counts, and so does each batch of one.
    pub fn passed(&self) -> usize {
        self.rows.values().flatten().map(|tally| tally.passed).sum()
    }

    /// How many runs failed.
    pub fn failed(&self) -> usize {
        self.failures.len()
    }

    /// Whether something ran and nothing failed.
    pub fn is_success(&self) -> bool {
        self.passed() > 0 && self.failed() == 0
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = "command";
        let width = self.rows.keys().map(String::len).fold(heading.len(), usize::max);
        write!(f, "{heading:width$}")?;
        for number in 1..=self.labels.len() {
            write!(f, " {:>10}", format!("#{number}"))?;
        }
        writeln!(f)?;
        for (command, tallies) in &self.rows {
            write!(f, "{command:width$}")?;
            for Tally { passed, run } in tallies {
                write!(f, " {:>10}", format!("{passed}/{run}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Scorecard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for failure in &self.failures {
            writeln!(f, "{failure}\n")?;
        }
        for (number, label) in (1..).zip(&self.labels) {
            writeln!(f, "#{number}: {label}")?;
        }
        writeln!(f)?;
        self.write_table(f)?;
        write!(f, "\n{} passed, {} failed", self.passed(), self.failed())
    }
}
