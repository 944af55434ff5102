//! The place of one receipt in a message, from when it is drafted until it is recorded.

use alloc::{string::String, sync::Arc};
use spin::{Mutex, MutexGuard};

use super::SignedReceipt;
use crate::{encoding::Hash, receipt::Parent};

/// What a message carries for one receipt: the signed receipt, and perhaps a log's proof of it.
///
/// Clones share their contents. A message that waits for a receipt holds an empty seal, which
/// whoever signs and records the receipt fills in.
#[derive(Clone, Debug, Default)]
pub struct Seal(Arc<Mutex<Contents>>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    /// The receipt's id and performer, which are known before it is signed.
    pub(crate) as_parent: Option<Parent>,
    pub(crate) signed: Option<String>,
    pub(crate) proof: Option<String>,
    pub(crate) progress: Progress,
    pub(crate) is_journalled: bool,
    /// The name and record of a task, to be stored once the receipt that ends the task is journalled.
    pub(crate) task_record: Option<(Hash, Option<String>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Progress {
    #[default]
    UnderWay,
    /// Signing or writing failed and will be tried again. Messages do not wait for that.
    Delayed,
    Recorded,
}

impl Seal {
    /// The seal of a receipt that you have signed and recorded yourself.
    pub fn new(signed: &str) -> Self {
        let seal = Self::default();
        seal.contents().signed = Some(signed.into());
        seal.contents().progress = Progress::Recorded;
        seal
    }

    /// Adds a log's proof of the receipt.
    #[must_use]
    pub fn with_proof(self, proof: &str) -> Self {
        self.contents().proof = Some(proof.into());
        self
    }

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock()
    }

    pub(crate) fn progress(&self) -> Progress {
        self.contents().progress
    }

    #[doc(hidden)]
    pub fn receipt(&self) -> Option<SignedReceipt> {
        let Contents { as_parent, signed, .. } = self.contents().clone();
        Some(SignedReceipt { jws: signed?, as_parent: as_parent? })
    }
}

impl From<SignedReceipt> for Seal {
    fn from(receipt: SignedReceipt) -> Self {
        let seal = Self::new(&receipt);
        seal.contents().as_parent = Some(receipt.as_parent);
        seal
    }
}
