//! The report as JSON, written a piece at a time because it can be as long as the input.

use alloc::string::{String, ToString};
use core::fmt::{self, Write};

use super::{CAVEATS, Finding, Group, Report, Totals};
use crate::json::{Canonical, Object, Sparse, if_some, infallible_text};

impl Report {
    /// Writes the report as one JSON object.
    ///
    /// # Errors
    ///
    /// Only those of `out`.
    pub fn write_json(&self, out: &mut dyn Write) -> fmt::Result {
        let (valid, receipts, left_out) = (self.is_valid(), self.counted(), self.left_out());
        write!(out, r#"{{"valid":{valid},"receipts":{receipts},"left_out":{left_out}"#)?;
        write!(out, r#","totals":{}"#, infallible_text(&Object(&costs(&self.totals()))))?;
        list(out, "findings", "[]", self.findings().map(finding))?;
        list(out, "notes", "[]", self.notes().map(finding))?;
        list(out, "by_performer", "{}", self.by_performer().map(group))?;
        list(out, "by_method", "{}", self.by_method().map(group))?;
        list(out, "by_principal", "{}", self.by_principal().map(group))?;
        let trees = self.trees().map(|tree| {
            let totals = tree.totals();
            infallible_text(&Object(&[
                ("receipts", &totals.receipts),
                ("root", &tree.root()),
                ("totals", &Object(&costs(&totals))),
            ]))
        });
        list(out, "trees", "[]", trees)?;
        list(out, "caveats", "[]", CAVEATS.iter().map(|caveat| infallible_text(caveat)))?;
        out.write_char('}')
    }
}

fn list(
    out: &mut dyn Write,
    name: &str,
    brackets: &str,
    items: impl Iterator<Item = String>,
) -> fmt::Result {
    write!(out, r#","{name}":{}"#, &brackets[..1])?;
    for (index, item) in items.enumerate() {
        out.write_str(if index > 0 { "," } else { "" })?;
        out.write_str(&item)?;
    }
    out.write_str(&brackets[1..])
}

fn costs(totals: &Totals) -> [(&str, &dyn Canonical); 3] {
    [("tokens", &totals.tokens), ("usd_micros", &totals.usd_micros), ("wall_ms", &totals.wall_ms)]
}

fn group(Group { key, totals }: Group<impl Canonical>) -> String {
    let [tokens, usd_micros, wall_ms] = costs(&totals);
    let value = Object(&[("receipts", &totals.receipts), tokens, usd_micros, wall_ms]);
    infallible_text(&key) + ":" + &infallible_text(&value)
}

fn finding(finding: Finding<impl Canonical>) -> String {
    infallible_text(&Sparse(&[
        ("detail", Some(&finding.detail)),
        ("reason", Some(&finding.reason)),
        ("receipt_id", if_some(&finding.receipt_id)),
        ("source", Some(&finding.source.to_string())),
    ]))
}
