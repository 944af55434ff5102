//! Finding entries, and proving them.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use vitni::{
    Hash,
    log::{Checkpoint, Entry, Proof, ProofStore, Trust},
};

use super::{
    COSIGNED, HISTORY,
    history::History,
    index::Index,
    tiles::{self, Tiles},
    tree::Subtrees,
};
use crate::StoreError;

/// A log's folder, open for reading. It needs only `checkpoint` and `tile/`, so another program may
/// have written it. Give it to [`Expect::proofs_in`](vitni::Expect::proofs_in).
#[derive(Debug)]
pub struct Log {
    pub(super) folder: PathBuf,
    opened_at: Checkpoint,
    reader: Mutex<Reader>,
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
        Ok(Self { folder, opened_at, reader: Mutex::new(Reader::new(tiles)) })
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
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        reader.tiles.head = tiles::published(&self.folder)?;
        let positions = reader.find(&leaves)?;
        let mut prover = Prover::new(&mut reader.tiles, witnesses, trust);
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

/// Makes the proofs of one batch.
pub(super) struct Prover<'a> {
    tiles: &'a mut Tiles,
    witnesses: usize,
    trust: Option<&'a Trust>,
    /// The last checkpoint that was chosen, and the positions for which the choice would be the same.
    chosen: Option<(Range<u64>, Checkpoint)>,
    /// No checkpoint that holds this position, or a later one, has enough co-signatures.
    unwitnessed: u64,
}

impl<'a> Prover<'a> {
    pub(super) fn new(tiles: &'a mut Tiles, witnesses: usize, trust: Option<&'a Trust>) -> Self {
        let unwitnessed = if witnesses == 0 { 0 } else { u64::MAX };
        Self { tiles, witnesses, trust, chosen: None, unwitnessed }
    }

    pub(super) fn prove(&mut self, index: u64, entry: &Entry) -> Result<Proof, StoreError> {
        let (positions, checkpoint) = match self.chosen.take() {
            Some(chosen) if chosen.0.contains(&index) => chosen,
            _ => self.choose(index).map(|checkpoint| (index..checkpoint.size(), checkpoint))?,
        };
        self.chosen = Some((positions, checkpoint.clone()));
        let path = self.tiles.inclusion_proof(index, checkpoint.size())?;
        let proof = Proof { index, path, checkpoint };
        let damaged =
            || StoreError::bad_log(&self.tiles.folder, "the tiles do not lead to the checkpoint");
        if proof.is_for(entry) { Ok(proof) } else { Err(damaged()) }
    }

    fn choose(&mut self, index: u64) -> Result<Checkpoint, StoreError> {
        let head = &self.tiles.head;
        if index < self.unwitnessed {
            let is_witnessed = |checkpoint: &Checkpoint| {
                checkpoint.unverified_witnesses() >= self.witnesses
                    && self.trust.is_none_or(|trust| trust.verify(checkpoint).is_ok())
            };
            let earliest = self.earliest(COSIGNED, index, is_witnessed)?;
            match earliest.or_else(|| is_witnessed(head).then(|| head.clone())) {
                Some(checkpoint) => return Ok(checkpoint),
                None => self.unwitnessed = index,
            }
        }
        Ok(self.earliest(HISTORY, index, |_| true)?.unwrap_or_else(|| head.clone()))
    }

    /// The first suitable checkpoint in a file that holds the entry, and is not ahead of the tiles.
    fn earliest(
        &self,
        file: &str,
        index: u64,
        is_suitable: impl Fn(&Checkpoint) -> bool,
    ) -> Result<Option<Checkpoint>, StoreError> {
        let mut history = History::from_size(&self.tiles.folder.join(file), index + 1)?.readable();
        let found = history.find(|read| read.as_ref().map_or(true, &is_suitable)).transpose()?;
        Ok(found.filter(|checkpoint| checkpoint.size() <= self.tiles.size()))
    }
}
