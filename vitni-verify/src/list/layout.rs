//! What one row of a list says.

use std::{collections::BTreeMap, fmt::Write};

use serde::Serialize;
use vitni::{
    Hash, Receipt, Status, Verified,
    audit::Zone,
    bundle::content_names,
    content::{ContentStore, Form},
    input::Found,
    text::Printable,
};
use vitni_store::ContentDir;

use crate::output::{self, escape, faint, notable};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    /// For a person
    #[default]
    Text,
    /// A line of JSON for each receipt, with its id and its members
    Json,
}

pub(super) struct Layout<'a> {
    pub(super) format: Format,
    pub(super) zone: &'a Zone,
    pub(super) store: Option<&'a ContentDir>,
}

#[derive(Serialize)]
struct Line<'a> {
    receipt_id: Hash,
    source: String,
    #[serde(flatten)]
    receipt: &'a Receipt,
    /// The text of the `inputs`, `answers` and `outputs` that were compared.
    #[serde(flatten)]
    content: BTreeMap<&'static str, String>,
}

impl Layout<'_> {
    pub(super) fn heading(&self) -> Option<String> {
        let time = format!("time ({})", self.zone.name());
        let cells = [&*time, "id", "cost", "status", "tool", "performer", "requester"];
        (self.format == Format::Text).then(|| self.columns(cells, false))
    }

    pub(super) fn row(&self, file: &str, found: &Found, receipt: &Verified) -> String {
        let content = self.content(found, receipt);
        if self.format == Format::Json {
            let source = format!("{file}:{}", found.line);
            let content = content.map(|(name, _, text)| (name, text)).collect();
            let line = Line { receipt_id: receipt.id, source, receipt, content };
            let line = serde_json::to_string(&line).expect("a receipt's members have names");
            return escape::json(&line).into_owned();
        }
        let [method, performer, requester] = [
            receipt.method.as_str(),
            &receipt.performer_id,
            receipt.requester_id.as_deref().unwrap_or("-"),
        ]
        .map(|text| Printable(text).to_string());
        let mut text = self.columns(
            [
                &self.zone.readable(receipt.ts),
                &output::short_id(receipt.id),
                &output::dollars(&receipt.cost.usd_micros),
                Status::word_for(receipt.outcome()),
                &method,
                &performer,
                &requester,
            ],
            receipt.status.cause().is_some(),
        );
        if let Some(cause) = receipt.status.cause() {
            let judged =
                if cause.is_judgement() { ", in the performer's own judgement" } else { "" };
            _ = write!(text, "  ({cause}{judged})");
        }
        for (_, label, content) in content {
            _ = write!(
                text,
                "\n  {} {}",
                faint(format_args!("{label:<9}")),
                Printable(content.trim())
            );
        }
        text
    }

    /// Rows are printed as they come, so the widths cannot depend on what the cells hold.
    fn columns(&self, cells: [&str; 7], is_failure: bool) -> String {
        let [time, id, cost, status, method, performer, requester] = cells;
        let width = if self.zone.name() == "UTC" { 23 } else { 26 };
        let status = format!("{status:<8}");
        let status = if is_failure { notable(status).to_string() } else { status };
        format!(
            "{time:<width$}  {id:<12}  {cost:>10}  {status}  {method:<20}  {performer:<12}  {requester}"
        )
    }

    /// The content that verifying the receipt compared: its name in JSON, its label and its text.
    fn content(
        &self,
        found: &Found,
        receipt: &Verified,
    ) -> impl Iterator<Item = (&'static str, &'static str, String)> {
        let fetch = move |names: [Option<Hash>; 2]| {
            let names = names.iter().flatten();
            let bundled = names.clone().find_map(|name| found.unverified_content(name));
            bundled
                .map(Vec::from)
                .or_else(|| names.clone().find_map(|name| self.store?.get(name).ok()?))
        };
        let kinds = [
            ("inputs", "asked", receipt.inputs_matched()),
            ("answers", "answered", Some(Form::Bytes)),
            ("outputs", "returned", receipt.outputs_matched()),
        ];
        kinds.into_iter().zip(content_names(receipt)).filter_map(
            move |((name, label, form), names)| {
                let covered = form?.covered(&fetch(names)?);
                Some((name, label, String::from_utf8_lossy(&covered).into_owned()))
            },
        )
    }
}
