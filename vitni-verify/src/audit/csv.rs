//! The report as a row for each receipt.

use std::io::{self, Write};

use vitni::audit::{Entry, Report};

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
    writer.write_record(COLUMNS.map(|(name, _)| name)).map_err(io_error)?;
    for entry in report.entries() {
        writer
            .write_record(COLUMNS.iter().map(|(_, cell)| cell(&entry).unwrap_or_default()))
            .map_err(io_error)?;
    }
    writer.flush()
}
