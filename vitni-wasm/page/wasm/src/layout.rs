//! Puts the receipts in each view's order once, so that a filter only has to pick from them.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use serde::Serialize;
use vitni::audit::Report;

/// Deeper receipts are drawn at this depth. `MAX_DRAWN_DEPTH` in `../../model.ts` is the same.
const MAX_DRAWN_DEPTH: usize = 8;

pub(crate) struct Layout {
    /// Earliest first. A receipt too damaged to have a date comes last.
    pub(crate) by_time: Vec<u32>,
    /// Dearest first. What is not counted comes last, since its cost may be forged.
    pub(crate) by_cost: Vec<u32>,
    /// By row: when the action began and ended, in milliseconds, if the receipt is counted.
    pub(crate) spans: Vec<Option<(i64, i64)>>,
    /// Each row and its depth, before those beneath it. The audit's trees would not do, since here
    /// a receipt that fails keeps the place that it claims.
    walk: Vec<(u32, usize)>,
}

/// A row's place in the drawing of the trees.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Branch {
    #[serde(skip)]
    pub(crate) row: u32,
    depth: usize,
    /// Bit `n` is set if a line at depth `n` goes on below this row.
    lines: u32,
    has_children: bool,
}

impl Layout {
    pub(crate) fn new(report: &Report, rows: usize) -> Self {
        let (mut times, mut costs, mut spans, mut parents) = (vec![], vec![], vec![], vec![]);
        for row in 0..rows as u32 {
            let entry = report.entry(row);
            let counted = entry.statement.filter(|_| entry.is_counted);
            times.push((entry.statement.map_or(i64::MAX, |said| said.ts.unix_millis()), row));
            let cost = counted.map(|said| said.usd_micros);
            // Most amounts are small, and compare faster as numbers than by their digits.
            let cost = cost.map(|cost| cost.to_u64().ok_or(cost));
            costs.push((Reverse(cost), row));
            spans.push(counted.map(|said| {
                let (end, wall_ms) = (said.ts.unix_millis(), said.wall_ms.to_u64());
                // A receipt can claim to have taken longer than there have been calendars.
                (end.saturating_sub_unsigned(wall_ms.unwrap_or(u64::MAX)).max(end.min(0)), end)
            }));
            parents.push(entry.statement.and_then(|said| report.row_of(&said.parent_id?)));
        }
        times.sort_unstable();
        costs.sort_unstable();
        let by_time: Vec<_> = times.into_iter().map(|(_, row)| row).collect();
        let by_cost = costs.into_iter().map(|(_, row)| row).collect();
        Self { walk: walk(&by_time, &parents), by_time, by_cost, spans }
    }

    /// The selected rows and their ancestors, as trees.
    pub(crate) fn trees(&self, report: &Report) -> Vec<Branch> {
        let mut branches: Vec<Branch> = Vec::new();
        // From the bottom up, the row just kept tells which lines pass by the next.
        for &(row, depth) in self.walk.iter().rev() {
            let below = branches.last().map(|below| (below.depth, below.lines));
            let has_children = below.is_some_and(|(below, _)| below > depth);
            if has_children || report.is_selected(row) {
                let lines = below
                    .map_or(0, |(below, lines)| lines | ((1 << below.min(MAX_DRAWN_DEPTH)) >> 1));
                let lines = lines & ((1 << depth.min(MAX_DRAWN_DEPTH)) - 1);
                branches.push(Branch { row, depth, lines, has_children });
            }
        }
        branches.reverse();
        branches
    }
}

/// Uses a stack and no recursion, since a chain can be as long as the input.
fn walk(by_time: &[u32], parents: &[Option<u32>]) -> Vec<(u32, usize)> {
    let (mut children, mut waiting) = (vec![Vec::new(); parents.len()], Vec::new());
    for &row in by_time.iter().rev() {
        match parents[row as usize] {
            Some(parent) => children[parent as usize].push(row),
            None => waiting.push((row, 0)),
        }
    }
    let mut walk = Vec::with_capacity(parents.len());
    while let Some((row, depth)) = waiting.pop() {
        walk.push((row, depth));
        waiting.extend(children[row as usize].iter().map(|&child| (child, depth + 1)));
    }
    walk
}
