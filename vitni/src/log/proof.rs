//! [c2sp.org/tlog-proof](https://c2sp.org/tlog-proof).

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{error::Error, fmt, ops::Deref, time::Duration};

use super::{Attested, Checkpoint, Entry, LogError, Trust, merkle, syntax};
use crate::encoding::{Hash, Timestamp, base64};

const FIRST_LINE: &str = "c2sp.org/tlog-proof@v1";

/// A path from one entry to a checkpoint, not yet verified. It prints as a `.tlog-proof` file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// The entry's place in the log, from 0.
    pub index: u64,
    /// The hashes from the leaf's sibling up.
    pub path: Vec<Hash>,
    /// The checkpoint whose root the path leads to.
    pub checkpoint: Checkpoint,
}

/// What a good proof shows. It derefs to what the checkpoint's signatures show.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Logged {
    /// The name of the log.
    pub origin: String,
    /// The entry's place in the log, from 0.
    pub index: u64,
    attested: Attested,
}

/// Somewhere to look for proofs, such as a log's folder. The verifier checks each proof that a
/// store gives it, so the store need not be trusted.
#[doc(hidden)]
pub trait ProofStore: Sync {
    /// For each entry the proof, if there is one, that is likeliest to satisfy `trust`.
    ///
    /// # Errors
    ///
    /// If the store cannot be read. Receipts with no other proof are then rejected.
    fn proofs(
        &self,
        entries: &[Entry],
        trust: &Trust,
    ) -> Result<Vec<Option<Proof>>, Box<dyn Error + Send + Sync>>;

    /// What the store lacks that would give earlier or better witnessed proofs, as a clause. The
    /// verifier adds the clause to a rejection that such a proof might have prevented.
    fn shortfall(&self, _trust: &Trust) -> Option<&'static str> {
        None
    }
}

impl Proof {
    /// Reads a proof, with any kind of line end.
    ///
    /// # Errors
    ///
    /// If the file is not a proof, or is over a limit.
    pub fn parse(file: &[u8]) -> Result<Self, LogError> {
        let mut rest = syntax::lines(syntax::text(file)?);
        let lines = rest.by_ref().map(str::trim_ascii_end).take_while(|line| !line.is_empty());
        let mut lines = lines.peekable();
        if lines.next() != Some(FIRST_LINE) {
            return Err(LogError::Malformed(
                "the proof does not begin with c2sp.org/tlog-proof@v1",
            ));
        }
        lines.next_if(|line| line.strip_prefix("extra ").and_then(base64::decode_padded).is_some());
        let index = (lines.next().and_then(|line| syntax::decimal(line.strip_prefix("index ")?)))
            .ok_or(LogError::Malformed("the proof has no index where one belongs"))?;
        let path = (lines.map(syntax::hash).collect::<Option<_>>())
            .ok_or(LogError::Malformed("a line of the proof's path is not a hash"))?;
        Ok(Self { index, path, checkpoint: Checkpoint::from_lines(rest)? })
    }

    /// Whether the path leads from this entry to the checkpoint's root. No signature is checked.
    pub fn is_for(&self, entry: &Entry) -> bool {
        merkle::includes(self.checkpoint.tree(), self.index, entry.leaf_hash(), &self.path)
    }

    /// Verifies that a trusted log holds the entry.
    ///
    /// # Errors
    ///
    /// If the path does not lead from the entry to the checkpoint, or `trust` refuses the checkpoint.
    pub fn verify(&self, entry: &Entry, trust: &Trust) -> Result<Logged, LogError> {
        if !self.is_for(entry) {
            return Err(LogError::NotIncluded);
        }
        let attested = trust.verify(&self.checkpoint)?;
        Ok(Logged { origin: self.checkpoint.origin().into(), index: self.index, attested })
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{FIRST_LINE}\nindex {}", self.index)?;
        self.path.iter().try_for_each(|hash| writeln!(f, "{}", syntax::hash_text(hash)))?;
        write!(f, "\n{}", self.checkpoint)
    }
}

impl Logged {
    /// Whether the time of record is before `moment`. A log's timestamp is cut to the second, so the
    /// whole of that second has to be before `moment`.
    pub(crate) fn is_before(&self, moment: Timestamp) -> bool {
        self.time.is_some_and(|time| moment.since(time) >= Duration::from_secs(1))
    }
}

impl Deref for Logged {
    type Target = Attested;

    fn deref(&self) -> &Attested {
        &self.attested
    }
}
