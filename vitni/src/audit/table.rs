//! A report as a table for a spreadsheet, with a row for each receipt or for each group.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::{AuditEntry, Group, Report, Zone};
use crate::{
    encoding::{Hash, text::Printable},
    receipt::{Amount, Status},
};

type Cell = fn(&AuditEntry, &Zone) -> Option<String>;

const COLUMNS: [(&str, Cell); 20] = [
    ("receipt_id", |entry, _| Some(entry.id?.to_string())),
    ("counted", |entry, _| Some(entry.is_counted.to_string())),
    ("left_out_reason", |entry, _| match entry.reason {
        _ if entry.is_counted => None,
        _ if entry.is_context => Some("context".into()),
        reason => Some(reason.map_or("ancestor_left_out", |reason| reason.as_str()).into()),
    }),
    ("source", |entry, _| Some(cell_text(&entry.source.to_string()))),
    ("root", |entry, _| Some(entry.position?.root.to_string())),
    ("depth", |entry, _| Some(entry.position?.depth.to_string())),
    ("principal", |entry, _| Some(entry.position?.principal?.to_string())),
    ("parent_receipt_hash", |entry, _| Some(entry.statement?.parent_id?.to_string())),
    ("parent_performer_id", |entry, _| Some(cell_text(entry.statement?.parent_performer_id?))),
    ("performer_id", |entry, _| Some(cell_text(entry.statement?.performer_id))),
    ("method", |entry, _| Some(cell_text(entry.statement?.method))),
    ("requester_id", |entry, _| Some(cell_text(entry.statement?.requester_id?))),
    ("action_ref", |entry, _| Some(entry.statement?.action_ref?.to_string())),
    ("status", |entry, _| Some(Status::word_for(entry.statement?.status).into())),
    ("reason", |entry, _| Some(entry.statement?.status?.cause()?.as_str().into())),
    ("ts", |entry, zone| Some(zone.rfc3339(entry.statement?.ts))),
    ("tokens", |entry, _| Some(entry.statement?.tokens.to_string())),
    ("usd_micros", |entry, _| Some(entry.statement?.usd_micros.to_string())),
    ("wall_ms", |entry, _| Some(entry.statement?.wall_ms.to_string())),
    ("rail_ref", |entry, _| Some(cell_text(entry.statement?.rail_ref?))),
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

type Cells<'a> = &'a mut dyn Iterator<Item = String>;

impl Report {
    /// Gives `write` the names of the columns, and then the cells of each row.
    #[doc(hidden)]
    pub fn write_table<E>(&self, write: impl FnMut(Cells) -> Result<(), E>) -> Result<(), E> {
        match self.query.grouping() {
            [] => write_receipts(self, write),
            _ => write_groups(self, write),
        }
    }
}

fn write_receipts<E>(
    report: &Report,
    mut write: impl FnMut(Cells) -> Result<(), E>,
) -> Result<(), E> {
    write(&mut COLUMNS.map(|(name, _)| name).into_iter().chain(LATER_COLUMNS).map(String::from))?;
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
            entry.statement.and_then(|said| said.root_requester_id).map(cell_text),
            entry.statement.and_then(|said| said.trace).map(String::from),
        ];
        let cells = COLUMNS.iter().map(|(_, cell)| cell(&entry, zone)).chain(later);
        write(&mut cells.map(Option::unwrap_or_default))?;
    }
    Ok(())
}

fn write_groups<E>(
    report: &Report,
    mut write: impl FnMut(Cells) -> Result<(), E>,
) -> Result<(), E> {
    let fields = report.query().grouping();
    let amounts = ["receipts", "failed", "tokens", "usd_micros", "wall_ms"];
    write(&mut fields.iter().map(|field| field.as_str()).chain(amounts).map(String::from))?;
    report.groups(fields).try_for_each(|Group { values, totals }| {
        let values = values.iter().map(|value| cell_text(value.as_deref().unwrap_or_default()));
        let counts = [totals.receipts, totals.failed].map(|number| number.to_string());
        let amounts = [totals.tokens, totals.usd_micros, totals.wall_ms].map(|it| it.to_string());
        write(&mut values.chain(counts).chain(amounts))
    })
}

fn remarks_by_receipt(report: &Report) -> BTreeMap<Hash, Remarks> {
    let add = |words: &mut Vec<_>, word| words.extend(Some(word).filter(|it| !words.contains(it)));
    let mut all = BTreeMap::<_, Remarks>::new();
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

/// Other people's text as a cell that no spreadsheet takes for a formula.
fn cell_text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", Printable(text))
}
