//! The report as a row for each receipt.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use vitni::{
    Hash,
    audit::{Entry, Report},
};

use crate::output::escape;

type Cell = fn(&Entry) -> Option<String>;

const COLUMNS: [(&str, Cell); 20] = [
    ("receipt_id", |entry| Some(entry.id?.to_string())),
    ("counted", |entry| Some(entry.position.is_some().to_string())),
    ("left_out_reason", |entry| {
        entry
            .position
            .is_none()
            .then(|| entry.reason.map_or("ancestor_left_out", |reason| reason.as_str()).into())
    }),
    ("source", |entry| Some(escape::csv(&entry.source.to_string()))),
    ("root", |entry| Some(entry.position?.root.to_string())),
    ("depth", |entry| Some(entry.position?.depth.to_string())),
    ("principal", |entry| Some(entry.position?.principal?.to_string())),
    ("parent_receipt_hash", |entry| Some(entry.statement?.parent_id?.to_string())),
    ("parent_performer_id", |entry| Some(escape::csv(entry.statement?.parent_performer_id?))),
    ("performer_id", |entry| Some(escape::csv(entry.statement?.performer_id))),
    ("method", |entry| Some(escape::csv(entry.statement?.method))),
    ("requester_id", |entry| Some(escape::csv(entry.statement?.requester_id?))),
    ("action_ref", |entry| Some(entry.statement?.action_ref?.to_string())),
    ("status", |entry| {
        Some(entry.statement?.status.map_or("started", |status| status.as_str()).into())
    }),
    ("reason", |entry| Some(entry.statement?.status?.cause()?.as_str().into())),
    ("ts", |entry| Some(entry.statement?.ts.to_string())),
    ("tokens", |entry| Some(entry.statement?.tokens.to_string())),
    ("usd_micros", |entry| Some(entry.statement?.usd_micros.to_string())),
    ("wall_ms", |entry| Some(entry.statement?.wall_ms.to_string())),
    ("rail_ref", |entry| Some(escape::csv(entry.statement?.rail_ref?))),
];

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    // Passing the system's own error on lets a closed pipe be told from a full disk.
    let io_error = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut writer = csv::Writer::from_writer(out);
    let names = COLUMNS.map(|(name, _)| name);
    writer.write_record(names.into_iter().chain(["findings"])).map_err(io_error)?;
    let findings = findings_by_receipt(report);
    for entry in report.entries() {
        let own = entry.id.and_then(|id| findings.get(&id)).map(|reasons| reasons.join(" "));
        let own = own.or(entry.reason.map(|reason| reason.as_str().into()));
        let cells = COLUMNS.iter().map(|(_, cell)| cell(&entry)).chain([own]);
        writer.write_record(cells.map(Option::unwrap_or_default)).map_err(io_error)?;
    }
    writer.flush()
}

/// A receipt can be counted and still have one, such as a missing child or a copy that fails.
fn findings_by_receipt(report: &Report) -> HashMap<Hash, Vec<&'static str>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for (id, reason) in report.findings().filter_map(|it| it.receipt_id.zip(Some(it.reason))) {
        let reasons = all.entry(id).or_default();
        if !reasons.contains(&reason.as_str()) {
            reasons.push(reason.as_str());
        }
    }
    all
}
