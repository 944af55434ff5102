//! Witnessing a log whose folder is at hand.

use std::{fs, path::Path};

use vitni::{
    log::{Checkpoint, Trust},
    text::Quoted,
};

use super::{COSIGNED, WitnessKey, durable, memory::WitnessState, tiles::Tiles, tree::Subtrees};
use crate::{StoreError, files};

/// What [`cosign`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cosigned {
    /// The log's checkpoint, with the witness's line.
    pub checkpoint: Checkpoint,
    /// The last checkpoint that the witness had seen, if this is not its first.
    pub extends: Option<Checkpoint>,
}

/// Co-signs a log's checkpoint, in the log's folder, if it extends the last checkpoint that this
/// witness saw. The file `state` remembers that checkpoint. Each log needs its own such file, which
/// has to be out of the reach of whoever runs the log.
///
/// # Errors
///
/// With [`StoreError::BadLog`] if the log is not trusted, or was rolled back, rewritten or forked; or if
/// a file cannot be read or written.
pub fn cosign(
    folder: impl AsRef<Path>,
    key: &WitnessKey,
    trust: &Trust,
    state: impl AsRef<Path>,
) -> Result<Cosigned, StoreError> {
    let (folder, state) = (folder.as_ref(), state.as_ref());
    let refuse = |cause: String| StoreError::Refused {
        action: "co-sign the log",
        path: folder.into(),
        cause,
    };
    // Opening the log first means that a folder that is no log gets no lock file.
    Tiles::open(folder)?;
    let state = fs::canonicalize(state).unwrap_or_else(|_| state.into());
    if files::is_inside(&state, folder) {
        return Err(refuse(
            "the witness's state is inside it, where a rollback would take it too".into(),
        ));
    }
    let memory = WitnessState::lock(&state)?;
    let _locks = (durable::lock_cosigned(folder)?, durable::lock(folder)?);
    let mut tiles = Tiles::open(folder)?;
    trust.without_quorum().verify(&tiles.head).map_err(|cause| tiles.bad_head(cause))?;
    let extends = memory.last().cloned();
    if let Some(last) = extends.as_ref().filter(|last| last.origin() != tiles.head.origin()) {
        let other = Quoted(last.origin());
        return Err(refuse(format!(
            "the state is for the log {other}, and each log needs its own"
        )));
    }
    let old_size = memory.size();
    let proof = tiles.consistency_proof(old_size, tiles.size())?;
    let checkpoint = memory.cosign(key, &tiles.head, &proof)?;
    let checkpoint = checkpoint.ok_or_else(|| tiles.does_not_extend(old_size))?;
    if checkpoint != tiles.head {
        durable::publish(folder, &checkpoint, COSIGNED)?;
    }
    Ok(Cosigned { checkpoint, extends })
}
