//! For the commands that pass receipts on without verifying them.

use vitni::{Rejection, input::Found, log::Entry, text::Printable};

use crate::exit::tell;

/// A receipt's entry, or the line that is no receipt and why.
pub(crate) fn entry_of(found: &Found) -> Result<Entry, (u64, Rejection)> {
    let signed = found.signed.as_ref().map_err(Rejection::clone);
    signed.and_then(|signed| Entry::of(signed)).map_err(|fault| (found.line, fault))
}

pub(crate) fn report_fault(file: &str, (line, fault): &(u64, Rejection)) {
    tell(format_args!("left out {}:{line}  {fault}", Printable(file)));
}
