//! What several `log` commands print.

use vitni::{Timestamp, audit::ComparedLog, text::Printable};
use vitni_store::StoreError;

use crate::{
    exit::Exit,
    output::{self, bad, grouped},
};

/// A log that is at fault gets a verdict. Any other error is a failure to check the log.
pub(super) fn rejected(error: anyhow::Error) -> anyhow::Result<Exit> {
    let Some(fault @ StoreError::BadLog { .. }) = error.downcast_ref() else { return Err(error) };
    print(&format!("{}  {fault}\n", bad("REJECTED"))).map(|_| Exit::Rejected)
}

/// `example.com/log at size 1,200, signed 2026-05-28 14:30:00 UTC`.
pub(super) fn describe(origin: &str, size: u64, time: Option<Timestamp>) -> String {
    let time =
        time.map_or("with no trusted time".into(), |time| format!("signed {}", time.readable()));
    format!("{} at size {}, {time}", Printable(origin), grouped(size))
}

/// A log's state, and the period of it that an audit compared.
pub(crate) fn describe_compared(log: &ComparedLog) -> String {
    let period = log.period().map(|period| {
        format!(
            "; the entries after size {} until size {}",
            grouped(period.start),
            grouped(period.end)
        )
    });
    describe(&log.origin, log.size, log.time) + &period.unwrap_or_default()
}

pub(super) fn print(text: &str) -> anyhow::Result<Exit> {
    output::print(text).map(|()| Exit::Success)
}
