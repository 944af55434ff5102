//! The selection's totals by one field.

use alloc::{string::String, vec::Vec};

use serde::Serialize;
use vitni::{
    audit::{Field, Totals},
    bindings::to_json,
    members::Amount,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{Result, inquiry::Inquiry};

#[derive(Serialize)]
pub(crate) struct Sums {
    receipts: usize,
    failed: usize,
    tokens: Amount,
    usd_micros: Amount,
}

impl From<Totals> for Sums {
    fn from(Totals { receipts, failed, tokens, usd_micros, .. }: Totals) -> Self {
        Self { receipts, failed, tokens, usd_micros }
    }
}

#[derive(Serialize)]
struct Groups {
    /// Each value of the field, and its totals.
    first: Vec<(Option<String>, Sums)>,
    count: usize,
}

#[wasm_bindgen]
impl Inquiry {
    /// The first `limit` groups. Days are in order, and otherwise the dearest group is first.
    pub fn groups(&self, field: &str, limit: usize) -> Result<String> {
        let fields = [Field::from_word(field).ok_or("There is no such field.")?];
        let mut groups: Vec<_> = self.report.groups(&fields).collect();
        if fields != [Field::Day] {
            groups.sort_by(|a, b| b.totals.usd_micros.cmp(&a.totals.usd_micros));
        }
        let count = groups.len();
        let first = groups.into_iter().take(limit);
        let first = first.map(|mut group| (group.values.pop().flatten(), group.totals.into()));
        Ok(to_json(&Groups { first: first.collect(), count }))
    }
}
