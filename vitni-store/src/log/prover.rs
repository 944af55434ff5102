//! Choosing the checkpoint of each proof, and making the proof.

use std::ops::Range;

use vitni::log::{Checkpoint, Entry, Proof, Trust};

use super::{COSIGNED, HISTORY, history::History, tiles::Tiles, tree::Subtrees};
use crate::StoreError;

/// The co-signatures that a proof should have.
#[derive(Debug, Default)]
pub(super) struct Demand {
    witnesses: usize,
    trust: Option<Trust>,
    /// Sizes at which no line of `cosigned` meets the demand. While a witness is down such lines
    /// pile up, and without this range every batch of proofs would verify them all again.
    unmet: Range<u64>,
}

impl Demand {
    /// Changes the demand, and keeps what is known of it if it is the same as before.
    pub(super) fn set(&mut self, witnesses: usize, trust: Option<&Trust>) -> &mut Self {
        if (self.witnesses, self.trust.as_ref()) != (witnesses, trust) {
            *self = Self { witnesses, trust: trust.cloned(), unmet: 0..0 };
        }
        self
    }

    fn is_met_by(&self, checkpoint: &Checkpoint) -> bool {
        checkpoint.unverified_witnesses() >= self.witnesses
            && self.trust.as_ref().is_none_or(|trust| trust.verify(checkpoint).is_ok())
    }

    /// The first line of `cosigned` that meets the demand and has at least this size.
    fn first_met(&mut self, tiles: &Tiles, size: u64) -> Result<Option<Checkpoint>, StoreError> {
        let open = |size| History::from_size(&tiles.folder.join(COSIGNED), size);
        let (mut lines, mut unmet, mut found) = (open(size)?.readable(), size..size, None);
        while found.is_none()
            && let Some(checkpoint) = lines.next().transpose()?
        {
            // The last size that was seen stays open, since a witness may yet add a line of that size.
            unmet.end = checkpoint.size();
            if self.unmet.contains(&unmet.end) {
                unmet = self.unmet.start.min(size)..self.unmet.end;
                (lines, self.unmet) = (open(unmet.end)?.readable(), 0..0);
            } else {
                found = Some(checkpoint).filter(|it| self.is_met_by(it));
            }
        }
        if !unmet.is_empty() {
            self.unmet = unmet;
        }
        Ok(found)
    }
}

/// Makes the proofs of one batch.
pub(super) struct Prover<'a> {
    tiles: &'a mut Tiles,
    demand: Option<&'a mut Demand>,
    /// The last checkpoint that was chosen, and the positions for which the choice would be the same.
    chosen: Option<(Range<u64>, Checkpoint)>,
    /// No checkpoint that holds this position, or a later one, meets the demand.
    unwitnessed: u64,
}

impl<'a> Prover<'a> {
    pub(super) fn new(tiles: &'a mut Tiles, demand: Option<&'a mut Demand>) -> Self {
        Self { tiles, demand, chosen: None, unwitnessed: u64::MAX }
    }

    pub(super) fn prove(&mut self, index: u64, entry: &Entry) -> Result<Proof, StoreError> {
        let (positions, checkpoint) = match self.chosen.take() {
            Some(chosen) if chosen.0.contains(&index) => chosen,
            _ => self.choose(index).map(|checkpoint| (index..checkpoint.size(), checkpoint))?,
        };
        self.chosen = Some((positions, checkpoint.clone()));
        let path = self.tiles.inclusion_proof(index, checkpoint.size())?;
        let proof = Proof { index, path, checkpoint };
        if proof.is_for(entry) { Ok(proof) } else { Err(self.tiles.damaged()) }
    }

    /// The earliest checkpoint that holds a position and meets the demand, or else the earliest of all.
    fn choose(&mut self, index: u64) -> Result<Checkpoint, StoreError> {
        let head = &self.tiles.head;
        // Both files can be ahead of the head, if an append has come since the head was read.
        let has_tiles = |checkpoint: &Checkpoint| checkpoint.size() <= head.size();
        if let Some(demand) = self.demand.as_mut().filter(|_| index < self.unwitnessed) {
            let earliest = demand.first_met(self.tiles, index + 1)?.filter(has_tiles);
            match earliest.or_else(|| demand.is_met_by(head).then(|| head.clone())) {
                Some(checkpoint) => return Ok(checkpoint),
                None => self.unwitnessed = index,
            }
        }
        let history = History::from_size(&self.tiles.folder.join(HISTORY), index + 1)?;
        let earliest = history.readable().next().transpose()?.filter(has_tiles);
        Ok(earliest.unwrap_or_else(|| head.clone()))
    }
}
