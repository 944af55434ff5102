//! The shape of a report in JSON. Its lists can be as long as the input, so they are serialized
//! straight from iterators.

use alloc::{collections::BTreeMap, string::String, vec::Vec};
use serde::{Serialize, Serializer};

use super::{
    AuditEntry, ComparedLog, Continuity, Field, Finding, Group, Note, Report, Source, Totals,
};
use crate::{
    encoding::{
        Hash, Timestamp,
        serialize::{Entries, Items},
    },
    receipt::{Amount, Reason, Status},
};

/// Only selected receipts whose whole path to a root verifies are counted.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct ReportJson<'a> {
    valid: bool,
    /// How many receipts are counted.
    receipts: usize,
    /// How many receipts fail, or are selected and have an ancestor that fails or is missing.
    left_out: usize,
    totals: Amounts,
    /// How much of the total is in receipts that their performer withdrew.
    withdrawn_usd_micros: Amount,
    /// How much more of the total is in payments that were reversed.
    reversed_usd_micros: Amount,
    /// What makes the audit invalid.
    #[cfg_attr(test, ts(type = "Finding[]"))]
    findings: Items<'a, Finding<'a>>,
    /// What is only worth a look.
    #[cfg_attr(test, ts(type = "Finding[]"))]
    notes: Items<'a, Note<'a>>,
    continuity: Continuity,
    /// Whether the input was taken as one party's share, so that missing relatives are notes.
    share: bool,
    /// What was asked for, unless that was everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<Selection<'a>>,
    /// The receipts that verify and are not selected, if there is a selection or there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Context>,
    /// The time zone of the groups' hours, days and months.
    zone: &'a str,
    /// The totals by the fields that were asked for, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Group[]"))]
    groups: Option<Items<'a, GroupJson<'a>>>,
    #[cfg_attr(test, ts(type = "Record<string, Subtotal>"))]
    by_performer: Entries<'a, String, Subtotal>,
    #[cfg_attr(test, ts(type = "Record<string, Subtotal>"))]
    by_method: Entries<'a, String, Subtotal>,
    #[cfg_attr(test, ts(type = "Record<string, Subtotal>"))]
    by_requester: Entries<'a, String, Subtotal>,
    /// By the hash of the authorization token that a tree's root names.
    #[cfg_attr(test, ts(type = "Record<string, Subtotal>"))]
    by_principal: Entries<'a, String, Subtotal>,
    #[cfg_attr(test, ts(as = "Vec<TreeTotals>"))]
    trees: Items<'a, TreeTotals>,
    logs: Vec<LogSummary<'a>>,
    /// What this audit leaves unproved.
    caveats: Vec<&'static str>,
    /// How many receipts reach level L2.
    proved: usize,
}

/// Non-negative integers of any size, as decimal strings.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Amounts {
    tokens: Amount,
    usd_micros: Amount,
    wall_ms: Amount,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Subtotal {
    receipts: usize,
    tokens: Amount,
    usd_micros: Amount,
    wall_ms: Amount,
}

/// The receipts that have the same values in the fields that were asked for.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "GroupTotals"))]
pub(crate) struct GroupJson<'a> {
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    values: Entries<'a, Field, Option<String>>,
    receipts: usize,
    /// How many of the receipts record an outcome other than `OK`.
    failed: usize,
    tokens: Amount,
    usd_micros: Amount,
    wall_ms: Amount,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Selection<'a> {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    r#where: &'a BTreeMap<Field, Vec<String>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Context {
    receipts: usize,
    totals: Amounts,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct TreeTotals {
    receipts: usize,
    root: Hash,
    totals: Amounts,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct LogSummary<'a> {
    /// How many of the log's entries are for no receipt among the input.
    absent: u64,
    /// The size of the checkpoint after which entries were compared, if only a period was.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    after: Option<u64>,
    /// The size of the checkpoint up to which entries were compared, if only a period was.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    until: Option<u64>,
    origin: &'a str,
    size: u64,
    source: &'a str,
    time: Option<Timestamp>,
}

/// A distinct receipt, or a line that is not one.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "AuditEntry"))]
pub(crate) struct EntryJson<'a> {
    #[cfg_attr(test, ts(type = "string"))]
    source: Source<'a>,
    receipt_id: Option<Hash>,
    counted: bool,
    /// Whether the receipt verifies and is not selected.
    context: bool,
    /// Why the receipt is left out, unless that is only for an ancestor's fault.
    #[cfg_attr(test, ts(type = "string | null"))]
    reason: Option<Reason>,
    /// What the receipt says. Anyone may have written one that is left out.
    statement: Option<StatementJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Statement"))]
pub(crate) struct StatementJson<'a> {
    performer_id: &'a str,
    #[cfg_attr(test, ts(type = "Method"))]
    method: &'a str,
    requester_id: Option<&'a str>,
    parent_id: Option<Hash>,
    #[cfg_attr(test, ts(type = r#"Status | "started""#))]
    status: &'static str,
    ts: Timestamp,
    tokens: &'a Amount,
    usd_micros: &'a Amount,
    wall_ms: &'a Amount,
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ReportJson::of(self).serialize(serializer)
    }
}

impl<'a> ReportJson<'a> {
    fn of(report: &'a Report) -> Self {
        let (query, totals, context) = (&report.query, report.totals(), report.context());
        let by = |field| {
            let groups = core::iter::once(field).flat_map(|field| report.groups(field));
            Entries::new(groups.filter_map(subtotal))
        };
        let trees = report.trees().map(|tree| {
            let totals = tree.totals();
            TreeTotals { receipts: totals.receipts, root: tree.root(), totals: amounts(totals) }
        });
        let selection = Selection { from: query.from, to: query.to, r#where: &query.conditions };
        Self {
            valid: report.is_valid(),
            receipts: totals.receipts,
            left_out: report.left_out(),
            totals: amounts(totals),
            withdrawn_usd_micros: report.withdrawn(),
            reversed_usd_micros: report.reversed(),
            findings: Items::new(report.findings()),
            notes: Items::new(report.notes()),
            continuity: report.continuity(),
            share: query.is_share,
            selection: (!query.selects_all()).then_some(selection),
            context: (!query.selects_all() || context.receipts > 0).then(|| Context {
                receipts: context.receipts,
                first: context.dates.map(|(first, _)| first),
                last: context.dates.map(|(_, last)| last),
                totals: amounts(context),
            }),
            zone: query.zone.name(),
            groups: (!query.by.is_empty())
                .then(|| Items::new(report.groups(&query.by).map(|it| group(&query.by, it)))),
            by_performer: by(&[Field::Performer]),
            by_method: by(&[Field::Method]),
            by_requester: by(&[Field::Requester]),
            by_principal: by(&[Field::Principal]),
            trees: Items::new(trees),
            logs: report.logs().iter().map(log).collect(),
            caveats: report.caveats().collect(),
            proved: report.proved(),
        }
    }
}

fn amounts(Totals { tokens, usd_micros, wall_ms, .. }: Totals) -> Amounts {
    Amounts { tokens, usd_micros, wall_ms }
}

fn subtotal(Group { mut values, totals }: Group) -> Option<(String, Subtotal)> {
    let Totals { receipts, tokens, usd_micros, wall_ms, .. } = totals;
    Some((values.pop()??, Subtotal { receipts, tokens, usd_micros, wall_ms }))
}

fn group(fields: &[Field], Group { values, totals }: Group) -> GroupJson<'_> {
    let Totals { receipts, failed, tokens, usd_micros, wall_ms, .. } = totals;
    let values = Entries::new(fields.iter().copied().zip(values));
    GroupJson { values, receipts, failed, tokens, usd_micros, wall_ms }
}

fn log(log: &ComparedLog) -> LogSummary<'_> {
    let ComparedLog { absent, after, until, size, time, .. } = *log;
    LogSummary { absent, after, until, origin: &log.origin, size, source: &log.source, time }
}

impl Serialize for AuditEntry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let statement = self.statement.map(|said| StatementJson {
            performer_id: said.performer_id,
            method: said.method,
            requester_id: said.requester_id,
            parent_id: said.parent_id,
            status: Status::word_for(said.status),
            ts: said.ts,
            tokens: said.tokens,
            usd_micros: said.usd_micros,
            wall_ms: said.wall_ms,
        });
        let Self { source, id, is_counted, is_context, reason, .. } = *self;
        EntryJson {
            source,
            receipt_id: id,
            counted: is_counted,
            context: is_context,
            reason,
            statement,
        }
        .serialize(serializer)
    }
}

impl Serialize for Source<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
