//! Verdicts as JSON text.

use serde_json::Value;
use vitni::{Verdict, json, unverified::Decoded};

/// `[verdict, receipt]`. The receipt is null unless it is valid.
pub fn with_receipt(verdict: &Verdict, signed: &str, source: &str) -> String {
    let decoded = verdict.result.as_ref().ok().and_then(|_| Decoded::new(signed).ok());
    let receipt = decoded.as_ref().map_or("null", |decoded| decoded.payload().raw());
    ["[", &verdict.to_json(source), ",", receipt, "]"].concat()
}

pub fn array(items: impl IntoIterator<Item = String>) -> String {
    ["[", &items.into_iter().collect::<Vec<_>>().join(","), "]"].concat()
}

pub fn text(value: &Value) -> String {
    json::canonical(value).expect("a shallow value has a canonical form")
}
