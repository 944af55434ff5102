//! The report as JSON, written a piece at a time because it can be as long as the input.

use alloc::{
    format,
    string::{String, ToString},
};

use super::{ComparedLog, Finding, Group, Report, Totals, Tree};
use crate::encoding::json::{Canonical, Object, Sparse, if_some, infallible_text};

impl Report {
    /// Gives `write` the report as one JSON object, in pieces.
    ///
    /// # Errors
    ///
    /// Only those of `write`.
    pub fn write_json<E>(&self, mut write: impl FnMut(&str) -> Result<(), E>) -> Result<(), E> {
        let (valid, receipts, left_out) = (self.is_valid(), self.counted(), self.left_out());
        let totals = infallible_text(&Object(&costs(&self.totals())));
        write(&format!(
            r#"{{"valid":{valid},"receipts":{receipts},"left_out":{left_out},"totals":{totals}"#
        ))?;

        let mut list = |name: &str, brackets: &str, items: &mut dyn Iterator<Item = String>| {
            write(&format!(r#","{name}":{}"#, &brackets[..1]))?;
            for (index, item) in items.enumerate() {
                write(if index > 0 { "," } else { "" })?;
                write(&item)?;
            }
            write(&brackets[1..])
        };
        list("findings", "[]", &mut self.findings().map(finding))?;
        list("notes", "[]", &mut self.notes().map(finding))?;
        list("by_performer", "{}", &mut self.by_performer().map(group))?;
        list("by_method", "{}", &mut self.by_method().map(group))?;
        list("by_principal", "{}", &mut self.by_principal().map(group))?;
        list("trees", "[]", &mut self.trees().map(tree))?;
        list("logs", "[]", &mut self.logs().iter().map(log))?;
        list("caveats", "[]", &mut self.caveats().map(|caveat| infallible_text(&caveat)))?;
        write(&format!(r#","proved":{}}}"#, self.proved()))
    }
}

fn tree(tree: Tree) -> String {
    let totals = tree.totals();
    infallible_text(&Object(&[
        ("receipts", &totals.receipts),
        ("root", &tree.root()),
        ("totals", &Object(&costs(&totals))),
    ]))
}

fn log(log: &ComparedLog) -> String {
    infallible_text(&Object(&[
        ("absent", &log.absent),
        ("origin", &log.origin),
        ("size", &log.size),
        ("source", &log.source),
        ("time", &log.time),
    ]))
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
