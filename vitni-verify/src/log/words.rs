//! What several `log` commands print.

use vitni::{Timestamp, text::Printable};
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
pub(crate) fn describe(origin: &str, size: u64, time: Option<Timestamp>) -> String {
    let time =
        time.map_or("with no trusted time".into(), |time| format!("signed {}", time.readable()));
    format!("{} at size {}, {time}", Printable(origin), grouped(size))
}

pub(super) fn print(text: &str) -> anyhow::Result<Exit> {
    output::print(text).map(|()| Exit::Success)
}
