//! What a witness remembers of one log. Every co-signature is made here.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use vitni::{
    Hash, Timestamp,
    log::{Checkpoint, merkle},
};

use super::{WitnessKey, keys::read_checkpoint};
use crate::{StoreError, files};

/// A file that holds the last checkpoint that a witness co-signed. The file stays locked while this
/// value lives, so that two threads or processes cannot each accept a different fork.
pub(super) struct WitnessState {
    path: PathBuf,
    last: Option<Checkpoint>,
    _lock: File,
}

impl WitnessState {
    pub(super) fn lock(path: &Path) -> Result<Self, StoreError> {
        let lock =
            files::lock_beside(path).map_err(StoreError::io("lock the witness's state", path))?;
        Ok(Self { path: path.into(), last: Self::peek(path)?, _lock: lock })
    }

    /// Reads the file without locking it. A damaged file is an error, never a fresh start.
    pub(super) fn peek(path: &Path) -> Result<Option<Checkpoint>, StoreError> {
        match read_checkpoint(path) {
            Err(error) if error.io_kind() == Some(io::ErrorKind::NotFound) => Ok(None),
            read => read.map(Some),
        }
    }

    pub(super) fn last(&self) -> Option<&Checkpoint> {
        self.last.as_ref()
    }

    /// The size of the last checkpoint, or zero if there is none.
    pub(super) fn size(&self) -> u64 {
        self.last().map_or(0, Checkpoint::size)
    }

    /// Co-signs a checkpoint of this log, or returns `None` if `proof` does not show that it extends
    /// the last checkpoint. The new checkpoint is on disk before anyone can see the signature.
    pub(super) fn cosign(
        self,
        key: &WitnessKey,
        checkpoint: &Checkpoint,
        proof: &[Hash],
    ) -> Result<Option<Checkpoint>, StoreError> {
        let last = self.last().map_or((0, merkle::empty()), Checkpoint::tree);
        if !merkle::extends(checkpoint.tree(), last, proof) {
            return Ok(None);
        }
        let cosigned =
            key.cosign(checkpoint, Timestamp::now()).map_err(|cause| StoreError::Refused {
                action: "co-sign the log with the state",
                path: self.path.clone(),
                cause: cause.to_string(),
            })?;
        files::replace(&self.path, cosigned.as_str().as_bytes())
            .map_err(StoreError::io("write the witness's state", &self.path))?;
        Ok(Some(cosigned))
    }
}
