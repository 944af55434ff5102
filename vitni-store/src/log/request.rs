//! The body of an `add-checkpoint` request: [c2sp.org/tlog-witness](https://c2sp.org/tlog-witness).

use std::fmt;

use vitni::{
    Hash,
    log::{Checkpoint, LogError, syntax},
};

/// The most hashes that the specification lets a consistency proof have.
const MAX_PROOF_LINES: usize = 63;

/// A checkpoint for a witness, with the proof that it extends the last one that the witness saw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddCheckpoint {
    /// The size of the last checkpoint that the witness is believed to have co-signed.
    pub old_size: u64,
    /// The consistency proof from that size.
    pub proof: Vec<Hash>,
    /// The new checkpoint.
    pub checkpoint: Checkpoint,
}

impl AddCheckpoint {
    /// Reads a request's body, and verifies nothing.
    ///
    /// # Errors
    ///
    /// If the body has any other form.
    pub fn parse(body: &[u8]) -> Result<Self, LogError> {
        let refuse = LogError::Malformed;
        let (top, checkpoint) =
            (str::from_utf8(body).ok().and_then(|text| text.split_once("\n\n")))
                .ok_or(refuse("the request has no checkpoint after an empty line"))?;
        let mut lines = top.split('\n');
        let old_size = (lines.next().and_then(|line| syntax::decimal(line.strip_prefix("old ")?)))
            .ok_or(refuse("the request does not begin with `old` and a size"))?;
        let proof = (lines.map(syntax::hash).collect::<Option<Vec<_>>>())
            .filter(|proof| proof.len() <= MAX_PROOF_LINES)
            .ok_or(refuse("the request's proof is not a list of at most 63 hashes"))?;
        Ok(Self { old_size, proof, checkpoint: Checkpoint::parse(checkpoint.as_bytes())? })
    }
}

impl fmt::Display for AddCheckpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "old {}", self.old_size)?;
        self.proof.iter().try_for_each(|hash| writeln!(f, "{}", syntax::hash_text(hash)))?;
        write!(f, "\n{}", self.checkpoint)
    }
}
