//! Answers as JSON text.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::Display;

use vitni::{json, unverified::Decoded, verdict::Verdict};

/// `[verdict, receipt]`. The receipt is null unless it is valid.
pub fn with_receipt(verdict: &Verdict, signed: &str, source: &str) -> String {
    let decoded = verdict.result.as_ref().ok().and_then(|_| Decoded::new(signed).ok());
    let receipt = decoded.as_ref().map_or("null", |decoded| decoded.payload().raw());
    ["[", &verdict.to_json(source), ",", receipt, "]"].concat()
}

pub fn array(items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::from("[");
    for item in items {
        text.extend([if text.len() > 1 { "," } else { "" }, &item]);
    }
    text + "]"
}

/// The names need no escapes.
pub fn object(members: &[(&str, String)]) -> String {
    let members: Vec<_> =
        members.iter().map(|(name, value)| ["\"", name, "\":", value].concat()).collect();
    ["{", &members.join(","), "}"].concat()
}

pub fn string(text: &dyn Display) -> String {
    json::quote(&text.to_string())
}

pub fn string_or_null(text: Option<impl Display>) -> String {
    text.map_or_else(|| "null".into(), |text| string(&text))
}

pub fn strings(texts: &[String]) -> String {
    array(texts.iter().map(|text| string(text)))
}
