//! Logging each receipt, and sending its proof along with it.

use std::{collections::HashMap, sync::Arc};

use vitni::{
    Hash,
    log::{Entry, PROOF_MEMBER, Proof, STARTED_PROOF_MEMBER},
    mcp::{Draft, Seal},
    members::LogPolicy,
};
use vitni_store::{Error, LogWriter};

use crate::{Gateway, Signs};

impl Gateway<Signs> {
    /// Marks every receipt `logged_required`, appends it to `log` once it is in the journal, and
    /// sends its proof in the result's `_meta`. A failed append is treated as a journal's is. The
    /// log's key is [withheld](Self::withholding).
    ///
    /// Whatever a crash left unlogged in the [`journal`](Self::journal) is logged first.
    ///
    /// # Errors
    ///
    /// If that fails.
    pub fn log(mut self, log: impl Into<Arc<LogWriter>>) -> Result<Self, Error> {
        let log = log.into();
        log.key().secrets().for_each(|line| self.core.relay().withhold(&line));
        self.core.records.log = Some(log);
        self.core.records.catch_up()?;
        self.core.relay().log_policy(LogPolicy::LoggedRequired);
        Ok(self)
    }
}

/// The proofs of the receipts that were recorded together, by the hash of each signed receipt.
#[derive(Debug, Default)]
pub(crate) struct Proofs(HashMap<Hash, Proof>);

impl Proofs {
    /// Logs signed receipts, and waits for the disk.
    pub(crate) fn of(receipts: &[String], log: &LogWriter) -> Result<Self, Error> {
        let entries: Vec<_> = receipts.iter().filter_map(|signed| Entry::of(signed).ok()).collect();
        let hashes = entries.iter().map(|entry| entry.signed_hash);
        Ok(Self(hashes.zip(log.append(&entries)?).collect()))
    }

    /// What goes into the results, for drafts that were signed as `receipts`.
    pub(crate) fn seals(&self, drafts: &[Draft], receipts: &[String]) -> Vec<Seal> {
        let seal = |(draft, signed): (&Draft, &String)| {
            let seal = self.add(Seal::new(signed), PROOF_MEMBER, Some(signed));
            self.add(seal, STARTED_PROOF_MEMBER, draft.started())
        };
        drafts.iter().zip(receipts).map(seal).collect()
    }

    fn add(&self, seal: Seal, member: &str, signed: Option<&str>) -> Seal {
        match signed.filter(|_| !self.0.is_empty()).and_then(|signed| self.0.get(&Hash::of(signed)))
        {
            Some(proof) => seal.with_text(member, &proof.to_string()),
            None => seal,
        }
    }
}
