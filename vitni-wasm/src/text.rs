//! Answers as JSON text.

use alloc::string::{String, ToString};
use core::fmt::Display;

use vitni::{json, unverified::Decoded, verdict::Verdict};

/// `[verdict, receipt]`. The receipt is null unless it is valid.
pub fn with_receipt(verdict: &Verdict, signed: &str, source: &str) -> String {
    let decoded = verdict.result.as_ref().ok().and_then(|_| Decoded::new(signed).ok());
    let receipt = decoded.as_ref().map_or("null", |decoded| decoded.payload().raw());
    ["[", &verdict.to_json(source), ",", receipt, "]"].concat()
}

/// The same, for a receipt that a checker accepted.
#[cfg(feature = "whole")]
pub fn accepted_verdict(accepted: &vitni::mcp::Accepted) -> String {
    let verdict = Verdict { line: 1, result: Ok(accepted.verified.clone()) };
    let own_line = accepted.journal_lines.last().map_or(&[][..], String::as_bytes);
    vitni::input::with_receipts(&vitni::input::records(own_line), |found| {
        let signed = found.first().and_then(|found| found.signed.as_deref().ok());
        with_receipt(&verdict, signed.unwrap_or_default(), "")
    })
}

pub fn array(items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::from("[");
    for item in items {
        text.extend([if text.len() > 1 { "," } else { "" }, &item]);
    }
    text + "]"
}

pub fn string(text: &dyn Display) -> String {
    json::quote(&text.to_string())
}

pub fn string_or_null(text: Option<impl Display>) -> String {
    text.map_or_else(|| "null".into(), |text| string(&text))
}
