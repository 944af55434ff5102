//! The rows of each list, for the few that are in sight.

use alloc::{string::String, vec::Vec};

use serde::Serialize;
use vitni::{
    audit::{AuditEntry, Report},
    bindings::to_json,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    inquiry::Inquiry,
    layout::{Branch, Layout},
};

/// The selection, in the order of each view.
#[derive(Default)]
pub(crate) struct Views {
    pub(crate) trees: Vec<Branch>,
    pub(crate) by_time: Vec<u32>,
    by_cost: Vec<u32>,
    /// Only the counted receipts.
    pub(crate) timeline: Vec<u32>,
}

#[derive(Serialize)]
struct Row<'a> {
    row: u32,
    entry: AuditEntry<'a>,
    /// The first finding or note about the receipt, and whether it is a note.
    mark: Option<(&'static str, bool)>,
    is_taken_back: bool,
    branch: Option<Branch>,
    span: Option<(i64, i64)>,
}

impl Views {
    pub(crate) fn new(layout: &Layout, report: &Report) -> Self {
        let selected =
            |rows: &[u32]| rows.iter().copied().filter(|&row| report.is_selected(row)).collect();
        let (by_time, by_cost): (Vec<_>, _) =
            (selected(&layout.by_time), selected(&layout.by_cost));
        let timeline = by_time.iter().copied().filter(|&row| layout.spans[row as usize].is_some());
        Self { trees: layout.trees(report), timeline: timeline.collect(), by_time, by_cost }
    }

    fn at(&self, view: &str, place: usize) -> Option<(u32, Option<Branch>)> {
        let row = match view {
            "trees" => return self.trees.get(place).map(|branch| (branch.row, Some(*branch))),
            "earliest" => self.by_time.get(place),
            "latest" => self.by_time.iter().nth_back(place),
            "dearest" => self.by_cost.get(place),
            _ => self.timeline.get(place),
        };
        Some((*row?, None))
    }
}

#[wasm_bindgen]
impl Inquiry {
    pub fn rows(&self, view: &str, from: usize, to: usize) -> String {
        let places = (from..to).map_while(|place| self.views.at(view, place));
        let rows = places.map(|(row, branch)| {
            let entry = self.report.entry(row);
            let mark = self.remarks.about(row).next().map(|first| (first.reason, first.is_note));
            let span = self.layout.spans[row as usize];
            Row { row, entry, mark, is_taken_back: entry.is_taken_back, branch, span }
        });
        to_json(&rows.collect::<Vec<_>>())
    }

    /// Where a receipt is in a view, if it is there.
    pub fn place(&self, view: &str, row: u32) -> Option<usize> {
        (0..).map_while(|place| self.views.at(view, place)).position(|(other, _)| other == row)
    }

    pub fn remarks(&self, from: usize, to: usize) -> String {
        to_json(&self.remarks.all.iter().take(to).skip(from).collect::<Vec<_>>())
    }
}
