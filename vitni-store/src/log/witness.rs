//! Acting as a witness.

use std::{fs, io, path::Path};

use vitni::{
    Timestamp,
    log::{Checkpoint, Trust},
    text::Quoted,
};

use super::{COSIGNED, WitnessKey, durable, read_checkpoint, tiles::Tiles};
use crate::{Error, files};

/// What [`cosign`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cosigned {
    /// The log's checkpoint, with the witness's line.
    pub checkpoint: Checkpoint,
    /// The last checkpoint that the witness had seen, if this is not its first.
    pub extends: Option<Checkpoint>,
}

/// Co-signs a log's checkpoint, in its folder, if that extends the last one that this witness saw.
/// The file `state` remembers that one. It is for one log, and has to be out of that log's reach.
///
/// # Errors
///
/// With [`Error::BadLog`] if the log is not trusted, or was rolled back, rewritten or forked; or if
/// a file cannot be read or written.
pub fn cosign(
    folder: impl AsRef<Path>,
    key: &WitnessKey,
    trust: &Trust,
    state: impl AsRef<Path>,
) -> Result<Cosigned, Error> {
    let (folder, state) = (folder.as_ref(), state.as_ref());
    let refuse =
        |cause: String| Error::Refused { action: "co-sign the log", path: folder.into(), cause };
    // A folder that is no log gets no lock file.
    Tiles::open(folder)?;
    let state = fs::canonicalize(state).unwrap_or_else(|_| state.into());
    if files::is_inside(&state, folder) {
        return Err(refuse(
            "the witness's state is inside it, where a rollback would take it too".into(),
        ));
    }
    // Two runs with one state must not each accept a different fork.
    let _state_lock =
        files::lock_beside(&state).map_err(Error::io("lock the witness's state", &state))?;
    let extends = match read_checkpoint(&state) {
        Err(error) if error.io_kind() == Some(io::ErrorKind::NotFound) => None,
        read => Some(read?),
    };
    let _lock = durable::lock(folder)?;
    let mut tiles = Tiles::open(folder)?;
    trust.clone().witnesses(0).verify(&tiles.head).map_err(|cause| tiles.bad_head(cause))?;
    if let Some(last) = &extends {
        if last.origin() != tiles.head.origin() {
            let other = Quoted(last.origin());
            return Err(refuse(format!(
                "the state is for the log {other}, and each log needs its own"
            )));
        }
        tiles.require_extends(last)?;
    }
    let checkpoint =
        key.cosign(&tiles.head, Timestamp::now()).map_err(|cause| refuse(cause.to_string()))?;
    // The witness remembers a checkpoint before anyone can see its signature on it.
    files::replace(&state, tiles.head.as_str().as_bytes())
        .map_err(Error::io("write the witness's state", &state))?;
    if checkpoint != tiles.head {
        durable::publish(folder, &checkpoint, COSIGNED)?;
    }
    Ok(Cosigned { checkpoint, extends })
}
