//! What the MCP and A2A checkers share.

use alloc::string::String;
use core::time::Duration;

use vitni::{
    input,
    mcp::{Accepted, Checking},
    verdict::Verdict,
};

use crate::{
    fault::{Fault, Result},
    options::Options,
    text::with_receipt,
    verifier::Verifier,
};

/// Reads the options `performerId`, `maxAgeMs` and `requireLog`.
pub fn from_options(verifier: &Verifier, options: Options) -> Result<Checking> {
    let id = options.string("performerId")?.ok_or_else(|| {
        Fault::invalid("performerId is missing: name the server that you expect to answer")
    })?;
    let mut checking = Checking::new(verifier.0.clone(), id).already_rounded();
    if let Some(millis) = options.parsed("maxAgeMs")? {
        checking = checking.max_age(Duration::from_millis(millis));
    }
    Ok(if options.flag("requireLog")? { checking.require_log() } else { checking })
}

/// `[verdict, receipt]`.
pub fn verdict(Accepted { verified, journal_lines, .. }: &Accepted) -> String {
    let verdict = Verdict { line: 1, result: Ok(verified.clone()) };
    let own_line = input::records(journal_lines.last().map_or(&[], |line| line.as_bytes()));
    input::with_receipts(&own_line, |found| {
        let signed = found.first().and_then(|found| found.signed.as_deref().ok());
        with_receipt(&verdict, signed.unwrap_or_default(), "")
    })
}
