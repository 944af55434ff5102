//! Finding the position in the log of a leaf hash.
//!
//! The file `index` covers the log's first entries, and the remaining entries are read from the
//! tiles into memory. So an append need not write to the file, and a file that is lost, damaged or
//! another log's only covers fewer entries. The tiles confirm every position that is found.

use std::{collections::HashMap, fs::File, io, ops::Range};

use vitni::Hash;

use super::{
    INDEX,
    segment::{self, Segment},
    tiles::Tiles,
    tree::Subtrees,
};
use crate::StoreError;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// The positions of the entries that the file does not cover, by half of each leaf hash.
    tail: HashMap<u128, u64>,
    in_tail: Range<u64>,
    /// Where the segment begins that the last lookup found damaged.
    damaged_from: Option<u64>,
}

impl Index {
    /// The first position of each leaf that the tiles hold.
    pub(super) fn find(
        &mut self,
        tiles: &mut Tiles,
        leaves: &[Hash],
    ) -> Result<Vec<Option<u64>>, StoreError> {
        let mut found = vec![None; leaves.len()];
        let searched = self.search_file(tiles, leaves, &mut found)?;
        if found.iter().all(Option::is_some) {
            return Ok(found);
        }
        if searched != self.in_tail.start || self.in_tail.end > tiles.size() {
            self.start_tail_at(searched);
        }
        tiles.for_each_leaf(self.in_tail.end..tiles.size(), |position, leaf| {
            self.tail.entry(half(leaf)).or_insert(position);
        })?;
        self.in_tail.end = tiles.size();
        for (found, leaf) in found.iter_mut().zip(leaves).filter(|(found, _)| found.is_none()) {
            if let Some(&position) = self.tail.get(&half(leaf.digest())) {
                *found = (tiles.perfect_subtree(0, position)? == *leaf).then_some(position);
            }
        }
        Ok(found)
    }

    /// Fills in the positions that the file knows, and returns how many entries were searched.
    fn search_file(
        &mut self,
        tiles: &mut Tiles,
        leaves: &[Hash],
        found: &mut [Option<u64>],
    ) -> Result<u64, StoreError> {
        let (path, covered) = (tiles.folder.join(INDEX), covered(tiles));
        let Ok(mut file) = segment::Lookup::open(&path) else { return Ok(0) };
        // In order of hash, each part of the file is read at most once.
        let mut wanted: Vec<_> = (0..leaves.len()).collect();
        wanted.sort_unstable_by_key(|&at| half(leaves[at].digest()));
        for entries in segment::ranges(covered) {
            if wanted.is_empty() {
                break;
            }
            let segment = Segment { root: tiles.subtree(entries.clone())?, entries };
            for &at in &wanted {
                let Ok(candidates) = file.candidates(&segment, &leaves[at]) else {
                    // This is no warning, since the answers stay right and the next save mends it.
                    tracing::debug!("{} is damaged or being rewritten", path.display());
                    self.damaged_from = Some(segment.entries.start);
                    return Ok(segment.entries.start);
                };
                for position in candidates {
                    if tiles.perfect_subtree(0, position)? == leaves[at] {
                        found[at] = Some(position);
                        break;
                    }
                }
            }
            wanted.retain(|&at| found[at].is_none());
        }
        Ok(covered)
    }

    fn start_tail_at(&mut self, start: u64) {
        (self.tail, self.in_tail) = (HashMap::new(), start..start);
    }

    /// How many entries the file covers, leaving out any that a lookup found damaged.
    fn sound(&self, tiles: &Tiles) -> u64 {
        covered(tiles).min(self.damaged_from.unwrap_or(u64::MAX))
    }

    /// Whether the file lacks at least `least` of the log's entries.
    pub(super) fn lacks(&self, tiles: &Tiles, least: u64) -> bool {
        tiles.size() >= least && tiles.size() - self.sound(tiles) >= least
    }

    /// [Saves](Self::save) the file for a mirror, where no append's lookup would notice damage.
    pub(super) fn mend(&mut self, tiles: &mut Tiles, least: u64) {
        // Looking for a leaf that no log holds visits every segment. Whatever stops the search
        // also stops the save, which reports it.
        _ = self.search_file(tiles, &[Hash::of(tiles.head.as_str())], &mut [None]);
        self.save(tiles, least);
    }

    /// Brings the file up to date, if it lacks at least `least` entries. The caller holds the log's
    /// lock. A failure only makes lookups slower, and the next call tries again.
    pub(super) fn save(&mut self, tiles: &mut Tiles, least: u64) {
        if !self.lacks(tiles, least) {
            return;
        }
        match write(tiles, self.sound(tiles)) {
            Ok(()) => *self = Self::default(),
            Err(cause) => {
                let path = tiles.folder.join(INDEX);
                tracing::warn!("cannot save {}, so lookups will be slow: {cause}", path.display());
            }
        }
    }
}

/// How many entries the file covers, going by its length. A file that is ahead of the tiles is cut
/// into segments that the tiles cannot confirm, so it counts as covering none.
fn covered(tiles: &Tiles) -> u64 {
    let length = tiles.folder.join(INDEX).metadata().map_or(0, |file| file.len());
    Some(segment::entries_in(length)).filter(|count| *count <= tiles.size()).unwrap_or(0)
}

/// Writes the segments that the file lacks, given that its first `sound` entries are good. The file
/// is not synced, because checksums reveal whatever a crash leaves half written.
fn write(tiles: &mut Tiles, sound: u64) -> io::Result<()> {
    let path = tiles.folder.join(INDEX);
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    for entries in segment::ranges(tiles.size()).skip_while(|entries| entries.end <= sound) {
        let mut records = Vec::with_capacity((entries.end - entries.start) as usize);
        let add =
            |position, leaf: &_| records.push(segment::record(leaf, position - entries.start));
        tiles.for_each_leaf(entries.clone(), add).map_err(io::Error::other)?;
        let root = tiles.subtree(entries.clone()).map_err(io::Error::other)?;
        Segment { entries, root }.write(&mut file, records)?;
    }
    Ok(())
}

fn half(leaf: &[u8; 32]) -> u128 {
    u128::from_be_bytes(leaf.as_chunks().0[0])
}
