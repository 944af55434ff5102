//! Finding the entries of a log.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use vitni::{
    Hash,
    log::{Checkpoint, Entry, Proof, ProofStore, Trust},
};

use super::{
    COSIGNED, HISTORY,
    index::Index,
    prover::{Demand, Prover},
    tiles::{self, Tiles},
};
use crate::StoreError;

/// A log's folder, open for reading. It needs only `checkpoint` and `tile/`, so another program may
/// have written it. Give it to [`Expect::proofs_in`](vitni::Expect::proofs_in).
#[derive(Debug)]
pub struct Log {
    pub(super) folder: PathBuf,
    opened_at: Checkpoint,
    reader: Mutex<(Reader, Demand)>,
}

impl Log {
    /// Opens a log. Reading it changes nothing in the folder, and holds up no append.
    ///
    /// # Errors
    ///
    /// If it has no readable checkpoint.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, StoreError> {
        let tiles = Tiles::open(folder.as_ref())?;
        let (folder, opened_at) = (tiles.folder.clone(), tiles.head.clone());
        Ok(Self { folder, opened_at, reader: Mutex::new((Reader::new(tiles), Demand::default())) })
    }

    /// The log's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The checkpoint that the log had when it was opened, not verified.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.opened_at
    }

    /// For each entry that the log holds now, its proof under the earliest checkpoint with this many
    /// co-signatures or, if there is none such, under the earliest of all. With `trust`, only those
    /// checkpoints count as co-signed that it accepts.
    ///
    /// # Errors
    ///
    /// If the log cannot be read, or its tiles do not lead to the checkpoint.
    pub fn prove(
        &self,
        entries: &[Entry],
        witnesses: usize,
        trust: Option<&Trust>,
    ) -> Result<Vec<Option<Proof>>, StoreError> {
        let leaves: Vec<_> = entries.iter().map(Entry::leaf_hash).collect();
        let (reader, demand) = &mut *self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        reader.tiles.head = tiles::published(&self.folder)?;
        let positions = reader.find(&leaves)?;
        let demand = (witnesses > 0).then(|| demand.set(witnesses, trust));
        let mut prover = Prover::new(&mut reader.tiles, demand);
        let prove = |(position, entry): (Option<u64>, _)| {
            position.map(|position| prover.prove(position, entry)).transpose()
        };
        positions.into_iter().zip(entries).map(prove).collect()
    }
}

impl ProofStore for Log {
    fn proofs(
        &self,
        entries: &[Entry],
        trust: &Trust,
    ) -> Result<Vec<Option<Proof>>, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.prove(entries, trust.quorum(), Some(trust))?)
    }

    fn shortfall(&self, trust: &Trust) -> Option<&'static str> {
        let (file, clause) = match trust.quorum() {
            0 => {
                (HISTORY, "the log's folder has no `history` file, which would give earlier proofs")
            }
            _ => (
                COSIGNED,
                "the log's folder has no `cosigned` file, the history of its witnessed checkpoints",
            ),
        };
        (!self.folder.join(file).exists()).then_some(clause)
    }
}

#[derive(Debug)]
pub(super) struct Reader {
    pub(super) tiles: Tiles,
    pub(super) index: Index,
}

impl Reader {
    pub(super) fn new(tiles: Tiles) -> Self {
        Self { tiles, index: Index::default() }
    }

    pub(super) fn find(&mut self, leaves: &[Hash]) -> Result<Vec<Option<u64>>, StoreError> {
        self.index.find(&mut self.tiles, leaves)
    }
}
