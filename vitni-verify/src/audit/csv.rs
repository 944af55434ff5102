//! The report as a row for each receipt, or for each group.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use vitni::{
    Hash,
    audit::{AuditEntry, Group, Report, Zone},
    members::Amount,
};

use crate::output::escape;

type Cell = fn(&AuditEntry, &Zone) -> Option<String>;

const COLUMNS: [(&str, Cell); 20] = [
    ("receipt_id", |entry, _| Some(entry.id?.to_string())),
    ("counted", |entry, _| Some(entry.is_counted.to_string())),
    ("left_out_reason", |entry, _| match entry.reason {
        _ if entry.is_counted => None,
        _ if entry.is_context => Some("context".into()),
        reason => Some(reason.map_or("ancestor_left_out", |reason| reason.as_str()).into()),
    }),
    ("source", |entry, _| Some(escape::csv(&entry.source.to_string()))),
    ("root", |entry, _| Some(entry.position?.root.to_string())),
    ("depth", |entry, _| Some(entry.position?.depth.to_string())),
    ("principal", |entry, _| Some(entry.position?.principal?.to_string())),
    ("parent_receipt_hash", |entry, _| Some(entry.statement?.parent_id?.to_string())),
    ("parent_performer_id", |entry, _| Some(escape::csv(entry.statement?.parent_performer_id?))),
    ("performer_id", |entry, _| Some(escape::csv(entry.statement?.performer_id))),
    ("method", |entry, _| Some(escape::csv(entry.statement?.method))),
    ("requester_id", |entry, _| Some(escape::csv(entry.statement?.requester_id?))),
    ("action_ref", |entry, _| Some(entry.statement?.action_ref?.to_string())),
    ("status", |entry, _| {
        Some(entry.statement?.status.map_or("started", |status| status.as_str()).into())
    }),
    ("reason", |entry, _| Some(entry.statement?.status?.cause()?.as_str().into())),
    ("ts", |entry, zone| Some(zone.rfc3339(entry.statement?.ts))),
    ("tokens", |entry, _| Some(entry.statement?.tokens.to_string())),
    ("usd_micros", |entry, _| Some(entry.statement?.usd_micros.to_string())),
    ("wall_ms", |entry, _| Some(entry.statement?.wall_ms.to_string())),
    ("rail_ref", |entry, _| Some(escape::csv(entry.statement?.rail_ref?))),
];

/// The columns that follow those.
const LATER_COLUMNS: [&str; 6] =
    ["findings", "notes", "noted_usd_micros", "withdrawn_or_reversed", "root_requester", "trace"];

/// What a report says of one receipt. Even a counted one can have a finding, such as a missing child.
#[derive(Default)]
struct Remarks {
    findings: Vec<&'static str>,
    notes: Vec<&'static str>,
    /// The most money that any of the notes concerns.
    usd_micros: Option<Amount>,
}

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let written = match report.query().grouping() {
        [] => write_receipts(report, &mut writer),
        _ => write_groups(report, &mut writer),
    };
    // Passing the system's own error on lets a closed pipe be told from a full disk.
    written.map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    writer.flush()
}

fn write_receipts(report: &Report, writer: &mut csv::Writer<impl Write>) -> csv::Result<()> {
    writer.write_record(COLUMNS.map(|(name, _)| name).into_iter().chain(LATER_COLUMNS))?;
    let (all_remarks, zone) = (remarks_by_receipt(report), report.query().zone());
    for entry in report.entries() {
        let remarks = entry.id.and_then(|id| all_remarks.get(&id));
        if entry.is_context && remarks.is_none() {
            continue;
        }
        let later = [
            remarks.map(|it| it.findings.join(" ")).or(entry.reason.map(|it| it.as_str().into())),
            remarks.map(|it| it.notes.join(" ")),
            remarks.and_then(|it| Some(it.usd_micros.as_ref()?.to_string())),
            Some(entry.is_taken_back.to_string()),
            entry.statement.and_then(|said| said.root_requester_id).map(escape::csv),
            entry.statement.and_then(|said| said.trace).map(|trace| format!("{trace:032x}")),
        ];
        let cells = COLUMNS.iter().map(|(_, cell)| cell(&entry, zone)).chain(later);
        writer.write_record(cells.map(Option::unwrap_or_default))?;
    }
    Ok(())
}

fn write_groups(report: &Report, writer: &mut csv::Writer<impl Write>) -> csv::Result<()> {
    let fields = report.query().grouping();
    let amounts = ["receipts", "failed", "tokens", "usd_micros", "wall_ms"];
    writer.write_record(fields.iter().map(|field| field.as_str()).chain(amounts))?;
    report.groups(fields).try_for_each(|Group { values, totals }| {
        let values = values.iter().map(|value| escape::csv(value.as_deref().unwrap_or_default()));
        let counts = [totals.receipts, totals.failed].map(|number| number.to_string());
        let amounts = [totals.tokens, totals.usd_micros, totals.wall_ms].map(|it| it.to_string());
        writer.write_record(values.chain(counts).chain(amounts))
    })
}

fn remarks_by_receipt(report: &Report) -> HashMap<Hash, Remarks> {
    let add = |words: &mut Vec<_>, word| words.extend(Some(word).filter(|it| !words.contains(it)));
    let mut all = HashMap::<_, Remarks>::new();
    for (id, reason) in report.findings().filter_map(|it| it.receipt_id.zip(Some(it.reason))) {
        add(&mut all.entry(id).or_default().findings, reason.as_str());
    }
    for (id, note) in report.notes().filter_map(|note| Some((note.receipt_id?, note))) {
        let remarks = all.entry(id).or_default();
        add(&mut remarks.notes, note.reason.as_str());
        remarks.usd_micros = remarks.usd_micros.take().max(note.usd_micros);
    }
    all
}
