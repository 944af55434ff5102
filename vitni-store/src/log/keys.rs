//! The small files that go with a log: private keys, trusted keys and saved checkpoints.

use std::path::Path;

use vitni::log::{self, Checkpoint, Trust};

use super::{LogKey, WitnessKey};
use crate::{KeyPath, StoreError};

/// Reads a log's private key file.
///
/// # Errors
///
/// If the file cannot be read, or is something else.
pub fn read_log_key(path: impl Into<KeyPath>) -> Result<LogKey, StoreError> {
    path.into().parse("read the log's private key", log::MAX_PROOF_BYTES, LogKey::parse)
}

/// Reads a witness's private key file.
///
/// # Errors
///
/// If the file cannot be read, or is something else.
pub fn read_witness_key(path: impl Into<KeyPath>) -> Result<WitnessKey, StoreError> {
    path.into().parse("read the witness's private key", log::MAX_PROOF_BYTES, WitnessKey::parse)
}

/// Writes a witness's private key file that only its owner can read (mode 0600 on Unix).
///
/// # Errors
///
/// If the file exists, since a key is never overwritten, or cannot be written.
pub fn create_witness_key(path: impl Into<KeyPath>, key: &WitnessKey) -> Result<(), StoreError> {
    path.into().create(&key.to_file())
}

/// Reads a trust file, and warns through `tracing` of any line that is skipped or ambiguous.
///
/// # Errors
///
/// If the file cannot be read, or is something else.
pub fn read_trust(path: impl AsRef<Path>) -> Result<Trust, StoreError> {
    read_warning(path.as_ref(), Trust::parse)
}

/// Reads a trust file that need not name a log, for [`submit`](super::submit()).
///
/// # Errors
///
/// If the file cannot be read, or is something else.
pub fn read_witness_trust(path: impl AsRef<Path>) -> Result<Trust, StoreError> {
    read_warning(path.as_ref(), Trust::parse_witnesses)
}

fn read_warning(
    path: &Path,
    parse: fn(&[u8]) -> Result<Trust, log::LogError>,
) -> Result<Trust, StoreError> {
    let trust = read(path, "read the trust file", parse)?;
    trust.warnings().iter().for_each(|warning| tracing::warn!("{}, {warning}", path.display()));
    Ok(trust)
}

/// Reads a checkpoint, without verifying it.
pub(super) fn read_checkpoint(path: impl AsRef<Path>) -> Result<Checkpoint, StoreError> {
    read(path.as_ref(), "read the checkpoint", Checkpoint::parse)
}

fn read<T>(
    path: &Path,
    action: &'static str,
    parse: fn(&[u8]) -> Result<T, log::LogError>,
) -> Result<T, StoreError> {
    let file =
        crate::read_text(path, log::MAX_PROOF_BYTES).map_err(StoreError::io(action, path))?;
    parse(&file).map_err(|cause| StoreError::Refused {
        action,
        path: path.into(),
        cause: cause.to_string(),
    })
}
