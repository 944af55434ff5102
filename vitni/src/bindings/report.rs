//! Reads what a tool reports of its own call.

use alloc::borrow::Cow;

use super::{Options, Result, action, invalid};
use crate::{
    receipt::Amount,
    sign::{Work, work::MAX_NAME_BYTES},
};

/// The options that [`report`] reads.
pub const REPORT_NAMES: &[&str] =
    &["tokens", "usdMicros", "railRef", "requesterId", "status", "reason", "children"];

/// Adds to a call's receipt all of a report or, if any of the report is faulty, none.
pub fn report(work: &Work, report: Options) -> Result<()> {
    let (tokens, usd_micros) = (amount(report, "tokens")?, amount(report, "usdMicros")?);
    let (rail_ref, requester) = (name(report, "railRef")?, name(report, "requesterId")?);
    let (status, children) = (action::status(report)?, action::children(report)?);

    tokens.map(|tokens| work.add_tokens(tokens));
    usd_micros.map(|usd_micros| work.add_usd_micros(usd_micros));
    rail_ref.map(|reference| work.set_rail_ref(reference));
    requester.map(|id| work.set_requester(id));
    status.map(|status| work.set_status(status));
    for id in children {
        work.add_child(id);
    }
    Ok(())
}

fn amount(report: Options, option: &str) -> Result<Option<u64>> {
    let too_large = || invalid(format_args!("{} is over 2^64 - 1", report.spell(option)));
    let amount = report.parsed::<Amount>(option)?;
    amount.map(|amount| amount.to_u64().ok_or_else(too_large)).transpose()
}

/// A name often comes from the request, and a very long one would make the receipt too large to sign.
fn name<'a>(report: Options<'a>, option: &str) -> Result<Option<Cow<'a, str>>> {
    match report.string(option)? {
        Some(text) if text.len() > MAX_NAME_BYTES => {
            Err(invalid(format_args!("{} is over {MAX_NAME_BYTES} bytes", report.spell(option))))
        }
        text => Ok(text),
    }
}
