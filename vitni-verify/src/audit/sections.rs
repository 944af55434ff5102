//! The tables of the reports for people, and how much of each is shown.

use std::{collections::BTreeMap, fmt::Display};

use vitni::{
    Status, Verifier,
    audit::{AuditEntry, Field, Finding, Group, Report, Statement},
    members::Amount,
};

use super::summary::Summary;
use crate::output::{
    self,
    Align::{self, Left, Right},
    Table, count, grouped,
};

/// How many findings, notes, or rows of a table an abridged report shows.
const ROWS: usize = 20;
/// How many receipts an abridged report draws in trees.
const TREE_RECEIPTS: usize = 60;

/// The tables that a report has unless others are asked for.
const USUAL_FIELDS: [Field; 4] =
    [Field::Performer, Field::Method, Field::Requester, Field::Principal];

pub(super) struct Sections<'a> {
    pub(super) summary: &'a Summary<'a>,
    pub(super) report: &'a Report,
    pub(super) verifier: &'a Verifier,
    pub(super) is_abridged: bool,
    /// Makes a receipt's text safe for the format.
    pub(super) escape: fn(&str) -> String,
    /// Writes millionths of a dollar in a cell.
    pub(super) money: fn(&Amount) -> String,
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

    /// A table of the first of `items`. Only those are made into rows.
    fn table<T, const N: usize>(
        &self,
        columns: [(&'static str, Align); N],
        items: impl Iterator<Item = T>,
        row: impl Fn(T) -> [String; N],
    ) -> Shown<Table> {
        let Shown { shown, rest } = self.abridge(items);
        Shown { shown: Table::new(columns, shown.into_iter().map(row)), rest }
    }

    pub(super) fn findings<R: Display>(
        &self,
        findings: impl Iterator<Item = Finding<'a, R>>,
    ) -> Shown<Table> {
        let columns = [("source", Left), ("reason", Left), ("detail", Left), ("amount", Right)];
        let mut table = self.table(columns, findings, |finding| {
            [
                (self.escape)(&finding.source.to_string()),
                finding.reason.to_string(),
                (self.escape)(&finding.detail),
                finding.usd_micros.as_ref().map(self.money).unwrap_or_default(),
            ]
        });
        table.shown.drop_last_column_if_empty();
        table
    }

    /// The table that `--by` asks for, whole and in order; or else the usual ones, dearest first.
    /// Each comes with the names of its fields.
    pub(super) fn cost_tables(&self) -> Vec<(String, Shown<Table>)> {
        let asked = self.report.query().grouping();
        if !asked.is_empty() {
            let names: Vec<_> =
                asked.iter().map(|field| field.as_str().replace('_', " ")).collect();
            let shown = self.cost_table(asked, self.report.groups(asked));
            return vec![(names.join(" and "), Shown { shown, rest: None })];
        }
        USUAL_FIELDS
            .iter()
            .filter_map(|field| Some((field.to_string(), self.dearest(field)?)))
            .collect()
    }

    /// None if no receipt has the field.
    pub(super) fn dearest(&self, field: &Field) -> Option<Shown<Table>> {
        let (fields, limit) = (std::slice::from_ref(field), self.limit(ROWS));
        let trim = |groups: &mut Vec<Group>| {
            groups.sort_by(|a, b| b.totals.usd_micros.cmp(&a.totals.usd_micros));
            groups.truncate(limit);
        };
        let (mut dearest, mut all, mut has_value) = (Vec::new(), 0, false);
        for group in self.report.groups(fields) {
            all += 1;
            has_value |= group.values[0].is_some();
            dearest.push(group);
            if dearest.len() / 2 > limit {
                trim(&mut dearest);
            }
        }
        trim(&mut dearest);
        let rest = and_more(all - dearest.len());
        has_value.then(|| Shown { shown: self.cost_table(fields, dearest.into_iter()), rest })
    }

    pub(super) fn cost_table(
        &self,
        fields: &[Field],
        groups: impl Iterator<Item = Group>,
    ) -> Table {
        let heading = |field: &Field| match field {
            Field::Principal => ("hash of the root's token", Left),
            field => (field.as_str(), Left),
        };
        let amounts = ["receipts", "failed", "cost", "tokens", "summed time"].map(|it| (it, Right));
        let rows = groups.map(|Group { values, totals }| {
            let values =
                values.into_iter().map(|it| it.map_or("(none)".into(), |it| (self.escape)(&it)));
            values.chain([
                grouped(totals.receipts),
                grouped(totals.failed),
                (self.money)(&totals.usd_micros),
                grouped(&totals.tokens),
                output::duration(&totals.wall_ms),
            ])
        });
        Table::new(fields.iter().map(heading).chain(amounts), rows)
    }

    /// The hour, day or month: whichever cuts the receipts' dates into a readable number of parts.
    pub(super) fn time_unit(&self) -> Field {
        let span = self.summary.totals.dates.map(|(first, last)| last.since(first));
        match span.unwrap_or_default().as_secs() / 3600 {
            ..48 => Field::Hour,
            48..2400 => Field::Day,
            _ => Field::Month,
        }
    }

    /// The calls that did not end well, by tool and outcome, the commonest first.
    pub(super) fn failures(&self) -> Shown<Table> {
        let mut kinds = BTreeMap::<_, Vec<&Amount>>::new();
        for said in self.report.timeline().filter_map(|entry| entry.statement) {
            if let Some(status) = said.status.filter(|status| *status != Status::Ok) {
                let kind = (said.method, said.performer_id, status.to_string());
                kinds.entry(kind).or_default().push(said.usd_micros);
            }
        }
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|(_, costs)| std::cmp::Reverse(costs.len()));
        let columns = [
            ("method", Left),
            ("performer", Left),
            ("outcome", Left),
            ("calls", Right),
            ("charged", Right),
        ];
        self.table(columns, kinds.into_iter(), |((method, performer, outcome), costs)| {
            let (calls, charged) =
                (grouped(costs.len()), (self.money)(&costs.into_iter().cloned().sum()));
            [(self.escape)(method), (self.escape)(performer), outcome, calls, charged]
        })
    }

    /// The keys that signed the counted receipts, so that a reader can compare them with their own.
    pub(super) fn keys(&self) -> Shown<Table> {
        let columns = [("performer", Left), ("key", Left), ("thumbprint", Left)];
        self.table(columns, self.report.keys(), |(performer, kid)| {
            let key = self.verifier.keyring().get(performer, kid).and_then(|key| key.public_key());
            [performer, kid, &key.map(|key| key.thumbprint()).unwrap_or_default()].map(self.escape)
        })
    }

    /// The trees' receipts, each before those beneath it, with the tree's totals on its root.
    pub(super) fn tree_entries(
        &self,
    ) -> Shown<impl Iterator<Item = (Option<String>, AuditEntry<'a>, Statement<'a>)>> {
        let entries = self.report.trees().flat_map(|tree| {
            let totals = tree.totals();
            let cost = output::cost(&totals.tokens, &totals.usd_micros, &totals.wall_ms);
            let mut summary = Some(format!("{}, {cost}", count(totals.receipts, "receipt")));
            tree.entries().filter_map(move |entry| Some((summary.take(), entry, entry.statement?)))
        });
        let (limit, all) =
            (self.limit(TREE_RECEIPTS), self.report.trees().map(|it| it.entries().len()));
        Shown {
            shown: entries.take(limit),
            rest: and_more(all.sum::<usize>().saturating_sub(limit)),
        }
    }

    pub(super) fn timeline(&self) -> Shown<Table> {
        let (limit, zone) = (self.limit(ROWS), self.report.query().zone());
        let rows = self.report.timeline().take(limit).filter_map(|it| it.statement).map(|said| {
            [
                zone.readable(said.ts),
                (self.escape)(said.performer_id),
                (self.escape)(said.method),
                (self.money)(said.usd_micros),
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
        let rest = and_more(self.summary.totals.receipts.saturating_sub(limit));
        Shown { shown: Table::new(columns, rows), rest }
    }
}

fn and_more(number: usize) -> Option<String> {
    (number > 0).then(|| format!("... and {} more (--all shows them)", grouped(number)))
}
