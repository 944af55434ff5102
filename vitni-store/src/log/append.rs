//! One append: from the lock to the new checkpoint.
//!
//! Entries go into tiles, the tiles are synced, and only then is a checkpoint signed. Whole entries
//! that a crash left in tiles are kept, in their places, by the next append. So whatever was signed
//! stays a prefix of the log, even if every copy of that signature was lost.
//!
//! Each append starts from the checkpoint on disk, since another process may have made the last one.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    path::Path,
};

use vitni::{
    Hash, Timestamp,
    log::{Checkpoint, Entry, Trust, merkle},
};

use super::{
    HISTORY, LogKey, durable,
    history::History,
    reader::Reader,
    segment,
    tile::{self, Edge, Layer, Tile, WIDTH},
    tiles::{self, Tiles},
};
use crate::StoreError;

type EntryBytes = [u8; Entry::BYTES];

/// How many entries the index's file may lack. Saving the file holds up appends, so a busy log lets
/// more entries gather in memory first, at about 50 bytes each.
const UNINDEXED_WHEN_IDLE: u64 = segment::SMALLEST;
const UNINDEXED_WHEN_BUSY: u64 = 1 << 19;

/// Where an entry is, and whether this append put it there.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub(super) position: u64,
    pub(super) is_new: bool,
}

pub(super) struct Appender {
    key: LogKey,
    /// The public half of `key`.
    own: Trust,
    pub(super) reader: Reader,
    /// The frontier under the reader's checkpoint, unless the last append failed.
    frontier: Option<Frontier>,
    /// Whether the file `checkpoint` has been replaced since it was last synced.
    is_unsynced: bool,
}

/// The right edge of the tree, with the entries of its last tile.
struct Frontier {
    edge: Edge,
    entries: Vec<EntryBytes>,
}

impl Appender {
    pub(super) fn open(folder: &Path, key: LogKey) -> Result<Self, StoreError> {
        let own = Trust::parse(key.vkeys().as_bytes()).expect("a log's key has usable vkeys");
        let (head, _) = latest(folder)?;
        let reader = Reader::new(Tiles::new(folder, head));
        let mut appender = Self { key, own, reader, frontier: None, is_unsynced: false };
        appender.append(&[])?;
        Ok(appender)
    }

    /// Makes sure that the log holds each of the entries, under a checkpoint that is on disk.
    pub(super) fn append(&mut self, entries: &[Entry]) -> Result<Vec<Placed>, StoreError> {
        let _lock = durable::lock(&self.reader.tiles.folder)?;
        let mut frontier = self.recover()?;
        self.reader.index.save(&mut self.reader.tiles, UNINDEXED_WHEN_BUSY);
        let entries: Vec<_> = entries.iter().map(Entry::to_bytes).collect();
        let leaves: Vec<_> = entries.iter().map(|entry| merkle::leaf(entry)).collect();
        let known = self.reader.find(&leaves)?;

        let (mut new, mut positions) = (Vec::new(), HashMap::with_capacity(entries.len()));
        let mut placed = Vec::with_capacity(entries.len());
        for ((entry, leaf), known) in entries.into_iter().zip(leaves).zip(known) {
            let next = frontier.edge.size() + new.len() as u64;
            let position = known.unwrap_or_else(|| *positions.entry(leaf).or_insert(next));
            new.extend((position == next).then_some((entry, leaf)));
            placed.push(Placed { position, is_new: position == next });
        }
        self.commit(&mut frontier, &new)?;
        self.frontier = Some(frontier);
        Ok(placed)
    }

    /// Does what no proof has to wait for. The writer calls this when no append is waiting.
    pub(super) fn tidy(&mut self) -> Result<(), StoreError> {
        if mem::take(&mut self.is_unsynced) {
            durable::sync_checkpoint(&self.reader.tiles.folder)?;
        }
        if self.reader.index.lacks(&self.reader.tiles, UNINDEXED_WHEN_IDLE) {
            let _lock = durable::lock(&self.reader.tiles.folder)?;
            self.frontier = Some(self.recover()?);
            self.reader.index.save(&mut self.reader.tiles, UNINDEXED_WHEN_IDLE);
        }
        Ok(())
    }

    /// Finds the tree that the append will build on, and finishes whatever a crash left undone.
    fn recover(&mut self) -> Result<Frontier, StoreError> {
        let (head, is_in_place) = latest(&self.reader.tiles.folder)?;
        let mut frontier = match self.frontier.take() {
            Some(frontier) if head == self.reader.tiles.head => frontier,
            _ => self.adopt(head)?,
        };
        let tiles = &self.reader.tiles;
        if !is_in_place {
            durable::publish(&tiles.folder, &tiles.head, HISTORY)?;
        }
        let unsigned = unsigned_entries(tiles, &frontier)?.into_iter();
        let unsigned: Vec<_> = unsigned.map(|entry| (entry, merkle::leaf(&entry))).collect();
        self.commit(&mut frontier, &unsigned)?;
        Ok(frontier)
    }

    /// Checks a checkpoint that someone else may have written, and its tiles, and goes on from there.
    fn adopt(&mut self, head: Checkpoint) -> Result<Frontier, StoreError> {
        let tiles = &mut self.reader.tiles;
        self.own.verify(&head).map_err(|cause| StoreError::Refused {
            action: "append to the log",
            path: tiles.folder.clone(),
            cause: format!("the key is not this log's, or the checkpoint was changed: {cause}"),
        })?;
        let mut stored = Tiles::new(&tiles.folder, head);
        let frontier = Frontier::read(&stored)?;
        // If the folder was restored from a backup while this writer ran, appending would sign a fork.
        if stored.head.tree() != tiles.head.tree() {
            stored.require_extends(&tiles.head)?;
        }
        tiles.head = stored.head;
        Ok(frontier)
    }

    fn commit(
        &mut self,
        frontier: &mut Frontier,
        new: &[(EntryBytes, Hash)],
    ) -> Result<(), StoreError> {
        if new.is_empty() {
            return Ok(());
        }
        let (tiles, before) = (&mut self.reader.tiles, frontier.edge.size());
        let changed = frontier.extend(new);
        let mut paths = BTreeSet::new();
        for (tile, file) in &changed {
            let path = tiles.path(*tile);
            durable::write_tile(&path, file)?;
            // The folders above a tile's own can be new only when the tile is.
            let is_first = tile.layer.tile(tile.index, before).width == 0;
            let within = path.ancestors().take_while(|above| above.starts_with(&tiles.folder));
            paths.extend(within.take(if is_first { usize::MAX } else { 2 }).map(Path::to_path_buf));
        }
        durable::sync(&Vec::from_iter(paths))?;
        // Outgrown partial tiles are removed before the checkpoint is signed, so that after a crash
        // the next append repeats the removal.
        for (tile, _) in changed {
            if tile.width == WIDTH && tile.layer.tile(tile.index, before).width > 0 {
                durable::remove_partials(&tiles.folder, tile);
            }
        }

        let head = self.key.sign(frontier.edge.size(), frontier.edge.root(), Timestamp::now());
        durable::publish_unsynced(&tiles.folder, &head, HISTORY)?;
        (tiles.head, self.is_unsynced) = (head, true);
        Ok(())
    }
}

impl Frontier {
    fn read(tiles: &Tiles) -> Result<Self, StoreError> {
        let (size, root) = tiles.head.tree();
        let (edge, last) = (Edge::read(size, |tile| tiles.read(tile))?, Layer::Entries.edge(size));
        let entries = entries_in(last, &tiles.read(last)?).unwrap_or_default();
        let leaves: Vec<_> =
            entries.iter().flat_map(|entry| *merkle::leaf(entry).digest()).collect();
        if edge.root() != root || leaves != tiles.read(Layer::Hashes(0).edge(size))? {
            return Err(StoreError::bad_log(
                &tiles.folder,
                "the last tiles do not lead to the checkpoint",
            ));
        }
        Ok(Self { edge, entries })
    }

    /// Adds entries, and returns the tiles that changed. The tiles of entries come first and in
    /// order, so that after a crash every tile of hashes can be written again from its entries.
    fn extend(&mut self, new: &[(EntryBytes, Hash)]) -> Vec<(Tile, Vec<u8>)> {
        let (before, mut of_hashes) = (self.edge.size(), Vec::new());
        new.iter().for_each(|(_, leaf)| self.edge.push(*leaf, &mut of_hashes));
        of_hashes
            .extend(self.edge.partial_tiles().filter(|(tile, _)| *tile != tile.layer.edge(before)));

        self.entries.extend(new.iter().map(|(entry, _)| entry));
        let tiles = (Layer::Entries.edge(before).index..)
            .map(|at| Layer::Entries.tile(at, self.edge.size()));
        let of_entries = tiles.zip(self.entries.chunks(WIDTH).map(tile::entries_file));
        let changed = of_entries.chain(of_hashes).collect();
        self.entries.drain(..self.entries.len() / WIDTH * WIDTH);
        changed
    }
}

/// The last checkpoint that was signed, and whether both the history and `checkpoint` have it.
fn latest(folder: &Path) -> Result<(Checkpoint, bool), StoreError> {
    let published = tiles::published(folder);
    let from = published.as_ref().map_or(0, Checkpoint::size);
    let recorded =
        History::from_size(&folder.join(HISTORY), from)?.readable().last().transpose()?;
    match (published, recorded) {
        (Ok(published), Some(recorded)) if recorded.size() == from => Ok((published, true)),
        (_, Some(recorded)) => Ok((recorded, false)),
        (published, None) => Ok((published?, false)),
    }
}

/// The entries that are in tiles beyond the checkpoint. Half-written tiles there are removed.
fn unsigned_entries(tiles: &Tiles, frontier: &Frontier) -> Result<Vec<EntryBytes>, StoreError> {
    let (mut tile, mut unsigned) = (Layer::Entries.edge(tiles.size()), Vec::new());
    loop {
        let (signed, mut widest) = (&frontier.entries[..tile.width], None);
        let stored = [tile.full()].into_iter().chain(tiles.partials(tile)?);
        for wider in stored.take_while(|stored| stored.width > tile.width) {
            let Some(file) = tiles.file(wider)? else { continue };
            match entries_in(wider, &file).filter(|entries| entries.starts_with(signed)) {
                Some(entries) => widest = widest.or(Some(entries)),
                None => durable::remove_tile(&tiles.path(wider))?,
            }
        }
        let Some(entries) = widest else { return Ok(unsigned) };
        unsigned.extend(&entries[tile.width..]);
        if entries.len() < WIDTH {
            return Ok(unsigned);
        }
        tile = Tile { index: tile.index + 1, width: 0, ..tile };
    }
}

fn entries_in(tile: Tile, file: &[u8]) -> Option<Vec<EntryBytes>> {
    let entry = |bytes: &[u8]| Entry::from_bytes(bytes).and(bytes.try_into().ok());
    tile.items(file)?.into_iter().map(entry).collect()
}
