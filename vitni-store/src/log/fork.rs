//! Keeping the evidence that a log signed two histories.

use std::{fs, path::Path};

use vitni::{Hash, log::Checkpoint};

use super::{
    CHECKPOINT, FORKS,
    remote::{self, LogSource},
};
use crate::{StoreError, files};

/// Saves two checkpoints of which neither extends the other, and returns the error that reports
/// them. Each file is named by its content, so a later fork overwrites no evidence.
pub(super) fn record(
    source: &dyn LogSource,
    folder: &Path,
    checkpoints: [&Checkpoint; 2],
) -> StoreError {
    let forks = folder.join(FORKS);
    let save = |checkpoint: &Checkpoint| {
        let id = u64::from_be_bytes(Hash::of(checkpoint.body()).digest().as_chunks().0[0]);
        let path = forks.join(format!("{}-{id:016x}.checkpoint", checkpoint.size()));
        let saved = fs::create_dir_all(&forks)
            .and_then(|()| files::replace(&path, checkpoint.as_str().as_bytes()));
        match saved {
            Ok(()) => path.display().to_string(),
            // A full disk must not turn a fork into an ordinary failure.
            Err(cause) => format!("{} (which could not be written: {cause})", path.display()),
        }
    };
    let [first, second] = checkpoints.map(save);
    let problem = format!(
        "the log was rewritten or forked: it signed two checkpoints that disagree, which are kept as {first} and {second}"
    );
    StoreError::bad_log(remote::address(source, CHECKPOINT), problem)
}
