//! Collects the checkers' batches into one audit, in the order of the input.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};
use core::mem;

use serde::Serialize;
use vitni::{
    Hash,
    audit::{Audit, Outcome, Query},
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    Result,
    checker::Batch,
    inquiry::Inquiry,
    kept::{Contents, Kept},
    setup::Setup,
};

const SPARE_BYTES: usize = 32 << 20;

/// What one file held.
#[derive(Default, Serialize)]
pub(crate) struct FileCount {
    name: String,
    receipts: usize,
    /// How many of those receipts, and other lines, do not verify.
    rejected: usize,
    /// What is wrong with the first line, if no line is in a form that holds receipts.
    foreign: Option<String>,
}

/// All that was read, apart from the audit.
pub(crate) struct Evidence {
    pub(crate) setup: Setup,
    pub(crate) files: Vec<FileCount>,
    /// By the audit's row.
    pub(crate) kept: Vec<Kept>,
    pub(crate) contents: Contents,
    /// The performer and key id of each key that some receipt verifies with.
    pub(crate) good_keys: BTreeSet<(String, String)>,
}

#[wasm_bindgen]
pub struct Intake {
    evidence: Evidence,
    audit: Audit,
    /// The batches that came before their turn.
    early: BTreeMap<usize, Batch>,
    next_batch: usize,
    /// Rejecting a line accuses someone, so lines wait here until their file shows a receipt.
    foreign_lines: Vec<(Outcome, Kept)>,
}

#[wasm_bindgen]
impl Intake {
    #[wasm_bindgen(constructor)]
    pub fn new(setup: Setup, names: Vec<String>) -> Self {
        let files =
            names.into_iter().map(|name| FileCount { name, ..FileCount::default() }).collect();
        let (kept, contents, good_keys, audit, early, foreign_lines) = Default::default();
        let evidence = Evidence { setup, files, kept, contents, good_keys };
        Self { evidence, audit, early, next_batch: 0, foreign_lines }
    }

    pub fn add(&mut self, number: usize, batch: &[u8]) -> Result<()> {
        crate::make_room(SPARE_BYTES);
        let batch = serde_json::from_slice(batch).map_err(|error| format!("{error}"))?;
        self.early.insert(number, batch);
        while let Some(batch) = self.early.remove(&self.next_batch) {
            self.take(batch);
            self.next_batch += 1;
        }
        Ok(())
    }

    /// `batches` and `fitted_proofs` are what the checkers report.
    pub fn finish(
        mut self,
        batches: usize,
        fitted_proofs: &[usize],
        is_share: bool,
        is_complete: bool,
    ) -> Result<Inquiry> {
        if self.next_batch != batches {
            return Err("Some of the receipts were not verified. Load them again.".into());
        }
        let proofs = self.evidence.setup.proofs.iter().enumerate();
        for (_, proof) in proofs.filter(|(at, _)| !fitted_proofs.contains(at)) {
            self.audit.add_proof(proof);
        }
        let query = if is_share { Query::new().share() } else { Query::new() };
        // Only an audit that demands whole journals says where the gaps are.
        Ok(Inquiry::new(self.audit.answer(query.complete()), self.evidence, is_complete))
    }
}

impl Intake {
    fn take(&mut self, Batch { file, copies, contents, foreign }: Batch) {
        let Evidence { files, kept, good_keys, .. } = &mut self.evidence;
        let file = &mut files[file];
        if file.foreign.is_none() {
            self.foreign_lines.clear();
        }
        self.foreign_lines.extend(copies);
        if foreign.is_some() && file.receipts + file.rejected == 0 {
            file.foreign = file.foreign.take().or(foreign);
            return;
        }
        file.foreign = None;
        for (outcome, mut copy) in mem::take(&mut self.foreign_lines) {
            file.receipts += usize::from(copy.signed.is_some());
            file.rejected += usize::from(!copy.is_valid);
            good_keys.extend(copy.key.take_if(|_| copy.is_valid));
            let row = self.audit.add_outcome(&file.name, copy.signed.as_deref(), &outcome);
            match row.map(|row| kept.get_mut(row as usize)) {
                Some(Some(earlier)) => earlier.merge(copy),
                Some(None) => kept.push(copy),
                None => {}
            }
        }
        let named = contents.into_iter().map(|(name, bytes)| (Hash::from_digest(name), bytes));
        self.evidence.contents.extend(named);
    }
}
