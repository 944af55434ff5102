//! What the text and Markdown reports say, and how much of it.

use std::fmt::Display;

use vitni::audit::{Entry, Group, Report, Statement};

use crate::output::{
    self,
    Align::{Left, Right},
    Table, count, grouped,
};

/// How many findings, notes, or rows of a table an abridged report shows.
const ROWS: usize = 20;
/// How many receipts an abridged report draws in trees.
const TREE_RECEIPTS: usize = 60;

/// Makes a receipt's text safe for one format.
pub(super) type Escape = fn(&str) -> String;

pub(super) struct Sections<'a> {
    pub(super) report: &'a Report,
    pub(super) is_abridged: bool,
}

/// The part of a list that is shown, and the line that stands for the rest.
pub(super) struct Shown<T> {
    pub(super) shown: T,
    pub(super) rest: Option<String>,
}

impl<'a> Sections<'a> {
    fn limit(&self, most: usize) -> usize {
        if self.is_abridged { most } else { usize::MAX }
    }

    pub(super) fn abridge<T>(&self, mut items: impl Iterator<Item = T>) -> Shown<Vec<T>> {
        Shown {
            shown: items.by_ref().take(self.limit(ROWS)).collect(),
            rest: and_more(items.count()),
        }
    }

    /// `9 receipts counted in 2 trees; 0 left out`, and how many findings there are of each kind.
    pub(super) fn summary(&self) -> String {
        let report = self.report;
        let (counted, trees) =
            (count(report.counted(), "receipt"), count(report.trees().count(), "tree"));
        let mut by_reason = std::collections::BTreeMap::<_, usize>::new();
        report.findings().for_each(|finding| *by_reason.entry(finding.reason).or_default() += 1);
        let kinds: Vec<_> = by_reason
            .iter()
            .map(|(reason, number)| format!("{} {reason}", grouped(number)))
            .collect();
        let findings = if kinds.is_empty() {
            "no findings".into()
        } else {
            format!("findings: {}", kinds.join(", "))
        };
        format!("{counted} counted in {trees}, {} left out; {findings}", grouped(report.left_out()))
    }

    pub(super) fn total(&self) -> String {
        let totals = self.report.totals();
        format!(
            "{} ({})",
            output::cost(&totals.tokens, &totals.usd_micros, &totals.wall_ms),
            self.left_out()
        )
    }

    /// A line for each log that the input was compared with, and one for the proofs.
    pub(super) fn logs(&self) -> impl Iterator<Item = String> {
        let (logs, proved) = (self.report.logs(), self.report.proved());
        let proofs = format!("{} verified with a proof", count(proved, "receipt"));
        let logs = logs.iter().map(|log| crate::log::describe(&log.origin, log.size, log.time));
        logs.chain((proved > 0).then_some(proofs))
    }

    pub(super) fn left_out(&self) -> String {
        format!("{} left out", count(self.report.left_out(), "receipt"))
    }

    /// A table of costs for each way of grouping that has any, dearest first.
    pub(super) fn cost_tables(
        &self,
        escape: Escape,
    ) -> impl Iterator<Item = (&'static str, Shown<Table<5>>)> {
        let tables = [
            ("performer", self.cost_table("performer", self.report.by_performer(), escape)),
            ("method", self.cost_table("method", self.report.by_method(), escape)),
            (
                "principal",
                self.cost_table("hash of the root's token", self.report.by_principal(), escape),
            ),
        ];
        tables.into_iter().filter(|(_, table)| !table.shown.rows.is_empty())
    }

    fn cost_table(
        &self,
        heading: &'static str,
        groups: impl Iterator<Item = Group<impl Display>>,
        escape: Escape,
    ) -> Shown<Table<5>> {
        let (limit, mut dearest, mut all) = (self.limit(ROWS), Vec::new(), 0);
        let trim = |groups: &mut Vec<Group<_>>| {
            groups.sort_by(|a, b| b.totals.usd_micros.cmp(&a.totals.usd_micros));
            groups.truncate(limit);
        };
        for group in groups {
            all += 1;
            dearest.push(group);
            if dearest.len() / 2 > limit {
                trim(&mut dearest);
            }
        }
        trim(&mut dearest);
        let rows = dearest.iter().map(|Group { key, totals }| {
            let (dollars, time) =
                (output::dollars(&totals.usd_micros), output::duration(&totals.wall_ms));
            [
                escape(&key.to_string()),
                grouped(totals.receipts),
                dollars,
                grouped(&totals.tokens),
                time,
            ]
        });
        let columns = [
            (heading, Left),
            ("receipts", Right),
            ("cost", Right),
            ("tokens", Right),
            ("summed time", Right),
        ];
        Shown {
            shown: Table { columns, rows: rows.collect() },
            rest: and_more(all - dearest.len()),
        }
    }

    /// The trees' receipts, each before those beneath it, with the tree's totals on its root.
    pub(super) fn tree_entries(
        &self,
    ) -> Shown<impl Iterator<Item = (Option<String>, Entry<'a>, Statement<'a>)>> {
        let entries = self.report.trees().flat_map(|tree| {
            let totals = tree.totals();
            let cost = output::cost(&totals.tokens, &totals.usd_micros, &totals.wall_ms);
            let mut summary = Some(format!("{}, {cost}", count(totals.receipts, "receipt")));
            tree.entries().filter_map(move |entry| Some((summary.take(), entry, entry.statement?)))
        });
        let limit = self.limit(TREE_RECEIPTS);
        Shown {
            shown: entries.take(limit),
            rest: and_more(self.report.counted().saturating_sub(limit)),
        }
    }

    pub(super) fn timeline(&self, escape: Escape) -> Shown<Table<5>> {
        let limit = self.limit(ROWS);
        let rows =
            self.report.timeline().take(limit).filter_map(|entry| entry.statement).map(|said| {
                [
                    said.ts.readable(),
                    escape(said.performer_id),
                    escape(said.method),
                    output::dollars(said.usd_micros),
                    output::status(said.status),
                ]
            });
        let columns = [
            ("time", Left),
            ("performer", Left),
            ("method", Left),
            ("cost", Right),
            ("status", Left),
        ];
        Shown {
            shown: Table { columns, rows: rows.collect() },
            rest: and_more(self.report.counted().saturating_sub(limit)),
        }
    }
}

fn and_more(number: usize) -> Option<String> {
    (number > 0).then(|| format!("... and {} more (--all shows them)", grouped(number)))
}
