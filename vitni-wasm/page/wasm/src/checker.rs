//! Verifies one worker's share of the input.
//!
//! Workers share no memory, and a bundle is one document. So every worker reads every file and cuts
//! it into the same batches, and the workers take turns at verifying those, which is the slow part.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};
use core::mem;

use serde::{Deserialize, Serialize};
use vitni::{
    Hash,
    audit::Outcome,
    bindings::to_json,
    input::{self, Found, Splitter},
    verdict::Verdict,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    kept::{self, Bytes, Kept},
    setup::Setup,
};

const BATCH_RECEIPTS: usize = 128;

#[wasm_bindgen]
extern "C" {
    /// Where a checker's batches go.
    pub type Sink;

    /// `done` is how much of the current piece has been verified, from 0 to 1.
    #[wasm_bindgen(method)]
    fn send(this: &Sink, number: usize, batch: Vec<u8>, done: f64);
}

/// The verdicts on some receipts that follow each other in one file.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) file: usize,
    pub(crate) copies: Vec<(Outcome, Kept)>,
    /// What bundles hold for the valid receipts, by the digest that names it.
    pub(crate) contents: Vec<([u8; 32], Bytes)>,
    /// What is wrong with the first line, if no line is in a form that holds receipts.
    pub(crate) foreign: Option<String>,
}

#[wasm_bindgen]
pub struct Checker {
    setup: Setup,
    splitter: Splitter,
    turn: usize,
    workers: usize,
    /// How many batches the input has had so far, other workers' included.
    batches: usize,
    /// How much has been read since the last whole line or document.
    unparsed_bytes: usize,
    sent_contents: BTreeSet<Hash>,
}

#[wasm_bindgen]
impl Checker {
    #[wasm_bindgen(constructor)]
    pub fn new(setup: Setup, turn: usize, workers: usize) -> Self {
        let (splitter, sent_contents) = Default::default();
        Self { setup, splitter, turn, workers, batches: 0, unparsed_bytes: 0, sent_contents }
    }

    /// Takes the next piece of a file. An empty piece ends the file.
    pub fn push(&mut self, file: usize, piece: &[u8], sink: &Sink) {
        let mut records = Vec::new();
        match piece {
            [] => mem::take(&mut self.splitter).finish(&mut records),
            _ => self.splitter.push(piece, &mut records),
        }
        self.unparsed_bytes += piece.len();
        if !records.is_empty() {
            crate::make_room(mem::take(&mut self.unparsed_bytes));
        }
        input::with_receipts(&records, |found| {
            for (index, receipts) in found.chunks(BATCH_RECEIPTS).enumerate() {
                if self.batches % self.workers == self.turn {
                    let done =
                        (index * BATCH_RECEIPTS + receipts.len()) as f64 / found.len() as f64;
                    let batch = to_json(&self.verify(file, receipts));
                    sink.send(self.batches, batch.into_bytes(), done);
                }
                self.batches += 1;
            }
        });
    }

    /// How many batches all the workers have to have sent.
    pub fn batches(&self) -> usize {
        self.batches
    }

    /// The places of the proof files that were for a receipt in this worker's share.
    pub fn fitted_proofs(&self) -> Vec<usize> {
        (0..self.setup.proofs.len()).filter(|&at| self.setup.proofs[at].has_fitted()).collect()
    }
}

impl Checker {
    fn verify(&mut self, file: usize, found: &[Found]) -> Batch {
        let verdicts = self.setup.verifier.verify_found(found, &self.setup.expect());
        let mut batch = Batch { file, ..Batch::default() };
        for (found, verdict) in found.iter().zip(&verdicts) {
            batch.copies.push((Outcome::of(verdict), Kept::new(found, verdict)));
            for (name, bytes) in kept::bundled(found, verdict) {
                if self.sent_contents.insert(name) {
                    batch.contents.push((*name.digest(), Bytes::new(bytes)));
                }
            }
        }
        if let [Verdict { line, result: Err(fault) }, ..] = &verdicts[..]
            && found.iter().all(|found| found.is_foreign)
        {
            batch.foreign = Some(format!("on line {line}, {}", fault.detail()));
        }
        batch
    }
}
