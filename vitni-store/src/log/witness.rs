//! The witness's side of [c2sp.org/tlog-witness](https://c2sp.org/tlog-witness), apart from HTTP.

use std::{
    fs,
    path::{Path, PathBuf},
};

use vitni::{
    Hash,
    log::{Checkpoint, LogError, Trust},
    text::Quoted,
};

use super::{WitnessKey, durable, memory::WitnessState, request::AddCheckpoint};
use crate::{StoreError, files};

/// A witness for every log in a trust file. Threads may share one, and processes its folder.
#[derive(Debug)]
pub struct Witness {
    key: WitnessKey,
    trust: Trust,
    folder: PathBuf,
}

/// Why a witness did not co-sign.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WitnessRefusal {
    /// The request does not have the protocol's form.
    #[error(transparent)]
    BadRequest(LogError),
    /// The witness has no key of this log.
    #[error("this witness does not know the log")]
    UnknownLog,
    /// The log's signature is missing or bad.
    #[error(transparent)]
    Unsigned(LogError),
    /// The request's old size is not that of the last checkpoint that the witness co-signed.
    #[error("this witness last co-signed size {size}")]
    Conflict {
        /// The size that the request should have named.
        size: u64,
    },
    /// The request does not prove that the checkpoint extends the last one.
    #[error("the checkpoint of {} at size {size} does not extend size {old_size}", Quoted(origin))]
    Inconsistent {
        /// The log's name.
        origin: String,
        /// The size of the last checkpoint that the witness co-signed.
        old_size: u64,
        /// The size of the checkpoint in the request.
        size: u64,
    },
    /// The witness cannot read or write its state.
    #[error(transparent)]
    Failed(#[from] StoreError),
}

impl WitnessRefusal {
    /// The HTTP status that the specification gives this refusal.
    pub fn status(&self) -> u16 {
        match self {
            Self::BadRequest(_) => 400,
            Self::Unsigned(_) => 403,
            Self::UnknownLog => 404,
            Self::Conflict { .. } => 409,
            Self::Inconsistent { .. } => 422,
            Self::Failed(_) => 500,
        }
    }
}

impl Witness {
    /// A witness that remembers each log's last checkpoint in `folder`, which is made if need be.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made, or a trusted log has the witness's name.
    pub fn open(
        folder: impl AsRef<Path>,
        key: WitnessKey,
        trust: &Trust,
    ) -> Result<Self, StoreError> {
        let folder = folder.as_ref();
        if trust.has_log(key.name()) {
            return Err(StoreError::Refused {
                action: "start the witness in",
                path: folder.into(),
                cause: "a trusted log has the witness's name, and a log is not its own witness"
                    .into(),
            });
        }
        let real = fs::create_dir_all(folder).and_then(|()| fs::canonicalize(folder));
        let folder = real.map_err(StoreError::io("make the witness's folder", folder))?;
        durable::sync(&[files::folder_of(&folder).into()])?;
        Ok(Self { key, trust: trust.without_quorum(), folder })
    }

    /// Answers the body of an `add-checkpoint` request with the witness's signature line.
    ///
    /// # Errors
    ///
    /// With the first of the specification's checks that fails.
    pub fn add_checkpoint(&self, body: &[u8]) -> Result<String, WitnessRefusal> {
        let AddCheckpoint { old_size, proof, checkpoint } =
            AddCheckpoint::parse(body).map_err(WitnessRefusal::BadRequest)?;
        let (origin, size) = (checkpoint.origin(), checkpoint.size());
        if !self.trust.has_log(origin) {
            return Err(WitnessRefusal::UnknownLog);
        }
        // Only verified lines are kept, since the witness later serves what it remembers.
        let lines =
            self.trust.verify(&checkpoint).and_then(|_| self.trust.verified_lines(&checkpoint));
        let [own, _] = lines.map_err(WitnessRefusal::Unsigned)?;
        if old_size > size {
            let problem = "the request's old size is greater than its checkpoint's";
            return Err(WitnessRefusal::BadRequest(LogError::Malformed(problem)));
        }
        let memory = WitnessState::lock(&self.folder.join(origin_hash(origin)))?;
        if old_size != memory.size() {
            return Err(WitnessRefusal::Conflict { size: memory.size() });
        }
        let cosigned = memory.cosign(&self.key, &checkpoint.with_lines(&own), &proof)?;
        let cosigned = cosigned.ok_or_else(|| WitnessRefusal::Inconsistent {
            origin: origin.into(),
            old_size,
            size,
        })?;
        Ok(cosigned.lines().skip(own.len()).map(|line| line.to_string()).collect())
    }

    /// The last checkpoint that the witness co-signed for the log whose origin has this SHA-256
    /// hash, in lower-case hex.
    ///
    /// # Errors
    ///
    /// If the witness's state cannot be read.
    pub fn last_cosigned(&self, origin_hash: &str) -> Result<Option<Checkpoint>, StoreError> {
        let is_hex = origin_hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if origin_hash.len() != 64 || !is_hex {
            return Ok(None);
        }
        WitnessState::peek(&self.folder.join(origin_hash))
    }
}

/// The specification's name for a log in URLs, which is also a safe name for a file.
fn origin_hash(origin: &str) -> String {
    Hash::of(origin).digest().iter().map(|byte| format!("{byte:02x}")).collect()
}
