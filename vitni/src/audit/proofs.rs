//! Proofs that are given to an audit apart from their receipts.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{
    error::Error,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{Audit, rows::Place};
use crate::log::{Entry, Proof, ProofStore, Trust};

/// A `.tlog-proof` for any one of an audit's receipts.
///
/// [`Expect::proof`](crate::verify::Expect::proof) demands a good proof of every receipt. Give this
/// to [`Expect::proofs_in`](crate::verify::Expect::proofs_in) instead, and afterwards to
/// [`Audit::add_proof`].
#[derive(Debug)]
pub struct LooseProof {
    file: String,
    /// The proof, or why the file is none.
    proof: Result<Proof, String>,
    has_fitted: AtomicBool,
}

impl LooseProof {
    /// The proof in a file of this name.
    pub fn new(file: &str, text: &[u8]) -> Self {
        let proof = Proof::parse(text).map_err(|error| alloc::format!("{error}"));
        Self { file: file.into(), proof, has_fitted: AtomicBool::new(false) }
    }

    /// Whether the proof was for one of the receipts that were verified with it.
    pub fn has_fitted(&self) -> bool {
        self.has_fitted.load(Relaxed)
    }
}

impl ProofStore for LooseProof {
    fn proofs(
        &self,
        entries: &[Entry],
        _: &Trust,
    ) -> Result<Vec<Option<Proof>>, Box<dyn Error + Send + Sync>> {
        let fitting = |entry| {
            let proof = self.proof.as_ref().ok().filter(|proof| proof.is_for(entry))?;
            self.has_fitted.store(true, Relaxed);
            Some(proof.clone())
        };
        Ok(entries.iter().map(fitting).collect())
    }
}

impl Audit {
    /// Makes a finding of a proof that fitted none of the receipts that were verified with it.
    #[doc(hidden)]
    pub fn add_proof(&mut self, proof: &LooseProof) {
        if !proof.has_fitted() {
            let unfit = "the proof is for none of the receipts, or was changed";
            let detail =
                self.names.add(proof.proof.as_ref().map_or_else(String::as_str, |_| unfit));
            let place = Place { file: self.names.add(&proof.file), line: 1 };
            self.unfit_proofs.push((place, detail));
        }
    }
}
