//! For the commands that pass receipts on without verifying them.

use vitni::{Rejection, input::Found, log::Entry, text::Printable};

use crate::exit::tell;

/// What `keep` makes of each receipt and its entry, or the line that is no receipt and why.
pub(crate) fn entries_in<T>(
    found: &[Found],
    keep: impl Fn(&Found, Entry) -> T,
) -> Vec<Result<T, (u64, Rejection)>> {
    let read = |found: &Found| {
        let entry =
            found.signed.as_ref().map_err(Rejection::clone).and_then(|signed| Entry::of(signed));
        entry.map(|entry| keep(found, entry)).map_err(|fault| (found.line, fault))
    };
    found.iter().map(read).collect()
}

/// Tells of a line that is no receipt, and counts it.
pub(crate) fn report_fault<T>(
    file: &str,
    read: Result<T, (u64, Rejection)>,
    faults: &mut usize,
) -> Option<T> {
    let report = |(line, fault)| {
        *faults += 1;
        tell(format_args!("left out {}:{line}  {fault}", Printable(file)));
    };
    read.map_err(report).ok()
}
