//! A finished audit, and the part of it that the user has selected.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::convert::Infallible;

use memchr::memmem::Finder;
use serde::Serialize;
use vitni::{
    audit::{Query, Report, Zone},
    bindings::{self, Options, to_json},
    json::Document,
    members::Amount,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    Result,
    intake::{Evidence, FileCount},
    layout::Layout,
    remarks::{Hint, Remarks},
    rows::Views,
    totals::Sums,
};

#[wasm_bindgen]
pub struct Inquiry {
    pub(crate) report: Report,
    pub(crate) evidence: Evidence,
    pub(crate) remarks: Remarks,
    pub(crate) layout: Layout,
    pub(crate) views: Views,
    /// By row and whether it is the outputs: content from a file that was compared and matched.
    pub(crate) given: BTreeMap<(u32, bool), Vec<u8>>,
    is_complete: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    valid: bool,
    totals: Sums,
    left_out: usize,
    findings: usize,
    remarks: usize,
    gaps: usize,
    trees: usize,
    outputs_compared: usize,
    proved: usize,
    unchecked_proofs: usize,
    withdrawn_usd_micros: Amount,
    reversed_usd_micros: Amount,
    hints: BTreeSet<Hint>,
    warnings: &'a [String],
    caveats: Vec<&'static str>,
    files: &'a [FileCount],
    keys: usize,
    log_keys: usize,
}

#[derive(Serialize)]
struct Selection {
    totals: Sums,
    trees: usize,
    calls: usize,
    timeline: usize,
    /// From when the first counted action began to when the last ended, in milliseconds.
    period: Option<(i64, i64)>,
}

impl Inquiry {
    pub(crate) fn new(report: Report, evidence: Evidence, is_complete: bool) -> Self {
        let remarks = Remarks::new(&report, &evidence, is_complete);
        let layout = Layout::new(&report, evidence.kept.len());
        let (views, given) = Default::default();
        let mut inquiry = Self { report, evidence, remarks, layout, views, given, is_complete };
        inquiry.apply(Query::new(), "");
        inquiry
    }

    fn apply(&mut self, query: Query, search: &str) {
        let search = search.to_lowercase();
        let terms: Vec<_> = search.split_whitespace().map(Finder::new).collect();
        let kept = &self.evidence.kept;
        self.report.select(if self.is_complete { query.complete() } else { query }, &|row| {
            terms.iter().all(|term| term.find(kept[row as usize].words.as_bytes()).is_some())
        });
        self.views = Views::new(&self.layout, &self.report);
    }
}

#[wasm_bindgen]
impl Inquiry {
    /// The verdict on the whole input. Ask for it before selecting.
    pub fn summary(&self) -> String {
        let Self { report, remarks, evidence: Evidence { kept, setup, files, .. }, .. } = self;
        let counted = kept.iter().zip(&self.layout.spans).filter(|(_, span)| span.is_some());
        let unchecked = kept.iter().filter(|kept| kept.proof.is_some() && setup.log_keys.is_none());
        to_json(&Summary {
            valid: report.is_valid(),
            totals: report.totals().into(),
            left_out: report.left_out(),
            findings: remarks.findings(),
            remarks: remarks.all.len(),
            gaps: report.continuity().gaps,
            trees: report.trees().count(),
            outputs_compared: counted.clone().filter(|(kept, _)| kept.has_compared_outputs).count(),
            proved: counted.filter(|(kept, _)| kept.is_proved).count(),
            unchecked_proofs: unchecked.count() + setup.unchecked_proofs,
            withdrawn_usd_micros: report.withdrawn(),
            reversed_usd_micros: report.reversed(),
            hints: remarks.hints(),
            warnings: &setup.warnings,
            caveats: report.caveats().collect(),
            files,
            keys: setup.verifier.keyring().iter().count(),
            log_keys: setup.log_keys.unwrap_or(0),
        })
    }

    /// Selects the receipts that meet `query` and have every word of `search`.
    pub fn select(&mut self, query: &str, search: &str) -> Result<String> {
        let query = Document::parse(query.as_bytes()).map_err(|error| error.to_string())?;
        let query = Options::new(query.root(), bindings::QUERY_NAMES)
            .and_then(|options| bindings::query(options, Zone::default()));
        self.apply(query.map_err(|error| error.to_string())?, search);
        let Views { trees, by_time, timeline, .. } = &self.views;
        let spans = timeline.iter().filter_map(|&row| self.layout.spans[row as usize]);
        Ok(to_json(&Selection {
            totals: self.report.totals().into(),
            trees: trees.len(),
            calls: by_time.len(),
            timeline: timeline.len(),
            period: spans.reduce(|all, span| (all.0.min(span.0), all.1.max(span.1))),
        }))
    }

    /// The selection, as `vitni-verify audit --format csv` gives it.
    pub fn csv(&self) -> Vec<u8> {
        let quoted = |cell: String| match cell.contains([',', '"']) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell,
        };
        let mut csv = String::new();
        let Ok(()) = self.report.write_table::<Infallible>(|cells| {
            csv.extend([&cells.map(quoted).collect::<Vec<_>>().join(","), "\n"]);
            Ok(())
        });
        csv.into_bytes()
    }
}
