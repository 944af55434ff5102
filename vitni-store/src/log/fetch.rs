//! Mirroring a published log.
//!
//! A tile is written only once it is verified, and the mirror's checkpoint moves only once every
//! tile under the new checkpoint is on disk. So a fetch may stop anywhere and leave a sound mirror,
//! and the next fetch keeps each tile that still verifies.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

use vitni::{
    Hash,
    log::{Attested, Checkpoint, MAX_PROOF_BYTES, Trust},
    text::Quoted,
};

use super::{
    CHECKPOINT, COSIGNED, HISTORY, durable,
    fetch_history::HistoryFetch,
    fork,
    index::Index,
    parallel::in_parallel,
    remote::{self, LogSource, Remote, VerifiedTile},
    segment,
    tile::{Layer, Tile, WIDTH},
    tiles::{self, Tiles},
    tree::Subtrees,
};
use crate::StoreError;

/// How many tiles are fetched at a time.
const WORKERS: usize = 8;

/// How many tiles are written before they are synced together, which bounds the list of them.
const UNSYNCED_TILES: usize = 1 << 14;

/// What [`fetch`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fetched {
    /// The mirror's checkpoint now.
    pub checkpoint: Checkpoint,
    /// What the checkpoint's signatures show. No witness is demanded.
    pub attested: Attested,
    /// The size that the mirror had, if this was not its first fetch.
    pub old_size: Option<u64>,
    /// Whether the server publishes `history`, without which proofs have later times.
    pub has_history: bool,
}

/// Brings the mirror in `folder` up to date with a published log, and makes the mirror if need be.
/// `progress` is told how many of the new entries have arrived, and how many there are.
///
/// # Errors
///
/// With [`StoreError::BadLog`] if the published log is untrusted or damaged, or does not extend the
/// mirror; a fork leaves both checkpoints in the mirror's folder `forks`. Otherwise, if a file
/// cannot be fetched or written. The mirror's checkpoint is then as it was.
pub fn fetch(
    source: &dyn LogSource,
    folder: impl AsRef<Path>,
    trust: &Trust,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Fetched, StoreError> {
    let (folder, trust) = (folder.as_ref(), trust.without_quorum());
    // The lock comes before the download, or a fetch that waited would see a false rollback.
    let _lock = durable::claim(folder, "fetch into")?;
    let old = match tiles::published(folder) {
        Err(error) if error.io_kind() == Some(io::ErrorKind::NotFound) => None,
        read => Some(read?),
    };
    let (head, attested) = served_checkpoint(source, &trust)?;
    let old_size = old.as_ref().map(Checkpoint::size);
    let mut remote = match &old {
        Some(old) => extending(source, folder, old, &head)?,
        None => Remote::open(source, folder, &head)?,
    };
    let mut mirror = Mirror { tiles: Tiles::new(folder, head), old_size: old_size.unwrap_or(0) };
    mirror.copy_tiles(&mut remote, progress)?;

    let mut tiles = mirror.tiles;
    let mut histories = HistoryFetch { source, tiles: &mut tiles, trust: &trust, old_size };
    let has_history = histories.update(HISTORY)?;
    histories.update(COSIGNED)?;
    // A checkpoint of the same tree is news only if more witnesses have signed it.
    let adds_nothing = |old: &Checkpoint| {
        old.size() == tiles.size()
            && trust.verify(old).is_ok_and(|it| it.witnesses >= attested.witnesses)
    };
    if !old.as_ref().is_some_and(adds_nothing) {
        durable::replace_checkpoint(folder, &tiles.head)?;
    }
    Index::default().mend(&mut tiles, segment::SMALLEST);
    Ok(Fetched { checkpoint: tiles.head, attested, old_size, has_history })
}

fn served_checkpoint(
    source: &dyn LogSource,
    trust: &Trust,
) -> Result<(Checkpoint, Attested), StoreError> {
    let path = remote::address(source, CHECKPOINT);
    let head = Checkpoint::parse(&remote::download(source, CHECKPOINT, MAX_PROOF_BYTES)?);
    let head = head.map_err(|cause| StoreError::Refused {
        action: "read the checkpoint",
        path: path.clone(),
        cause: cause.to_string(),
    })?;
    let attested = trust.verify(&head).map_err(|cause| StoreError::bad_log(path, cause))?;
    Ok((head, attested))
}

/// The published log, once it is known to extend the mirror's checkpoint `old`.
fn extending<'a>(
    source: &'a dyn LogSource,
    folder: &Path,
    old: &Checkpoint,
    head: &Checkpoint,
) -> Result<Remote<'a>, StoreError> {
    if old.origin() != head.origin() {
        let [old, new] = [old, head].map(|it| Quoted(it.origin()));
        let cause = format!("it holds the log {old}, and {new} needs a folder of its own");
        return Err(StoreError::Refused { action: "fetch into", path: folder.into(), cause });
    }
    if head.size() > old.size() || head.tree() == old.tree() {
        let mut remote = Remote::open(source, folder, head)?;
        if remote.subtree(0..old.size())? == old.tree().1 {
            return Ok(remote);
        }
    } else {
        // The mirror's own tiles have to be sound before they can accuse the log.
        let mut local = Tiles::new(folder, old.clone());
        let root = local.proven_root(head.size())?;
        if root == head.tree().1 {
            let (then, now) = (old.size(), head.size());
            let problem =
                format!("the log was rolled back from size {then} to {now}, or a cache is stale");
            return Err(StoreError::bad_log(remote::address(source, CHECKPOINT), problem));
        }
    }
    Err(fork::record(source, folder, [old, head]))
}

struct Mirror {
    /// The mirror's folder, under the new checkpoint.
    tiles: Tiles,
    old_size: u64,
}

impl Mirror {
    /// Writes and syncs every tile that the old checkpoint does not cover.
    fn copy_tiles(
        &mut self,
        remote: &mut Remote,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), StoreError> {
        let (size, width) = (self.tiles.size(), WIDTH as u64);
        let (mut start, end) = (self.old_size / width, size.div_ceil(width));
        let arrived = Mutex::new(0);
        let count = |tile: Tile| {
            let mut arrived = arrived.lock().expect("counting does not panic");
            *arrived += (tile.width - Layer::Entries.tile(tile.index, self.old_size).width) as u64;
            progress(*arrived, size - self.old_size);
        };
        let mut written = Vec::new();
        while start < end && size > self.old_size {
            // One batch is the tiles under one tile of level 1.
            let batch = start..end.min((start / width + 1) * width);
            start = batch.end;
            let with_root = |tile| Ok((tile, remote.root_of(tile)?));
            let wanted = batch.map(|index| Layer::Entries.tile(index, size)).map(with_root);
            let wanted = wanted.collect::<Result<Vec<_>, StoreError>>()?;
            for verified in remote.take_files() {
                written.push(self.write(verified)?);
            }
            let copy = |&(tile, root): &(Tile, Hash)| {
                let [entries, hashes] = remote.leaves(tile, root)?;
                count(tile);
                Ok([self.write(entries)?, self.write(hashes)?])
            };
            written.extend(in_parallel(WORKERS, &wanted, copy)?.into_iter().flatten());
            if start == end || written.len() >= UNSYNCED_TILES {
                self.settle(&std::mem::take(&mut written))?;
            }
        }
        Ok(())
    }

    fn write(
        &self,
        VerifiedTile { tile, file, is_stored }: VerifiedTile,
    ) -> Result<Tile, StoreError> {
        if !is_stored {
            durable::write_tile(&self.tiles.path(tile), &file)?;
        }
        Ok(tile)
    }

    /// Syncs tiles, even those that an interrupted fetch wrote, and removes the forms they replace.
    fn settle(&self, tiles: &[Tile]) -> Result<(), StoreError> {
        let (folder, mut paths) = (&self.tiles.folder, BTreeSet::<PathBuf>::new());
        for path in tiles.iter().map(|tile| self.tiles.path(*tile)) {
            paths.extend(path.ancestors().take_while(|it| it != folder).map(Into::into));
        }
        durable::sync_many(folder, &Vec::from_iter(paths))?;
        for &tile in tiles {
            if tile.width == WIDTH {
                durable::remove_partials(folder, tile);
                continue;
            }
            // An interrupted fetch may have left other widths, of a history that was then dropped.
            let old_width = tile.layer.tile(tile.index, self.old_size).width;
            for stray in self.tiles.partials(tile)?.into_iter().chain([tile.full()]) {
                if stray.width > old_width && stray.width != tile.width {
                    durable::remove_tile(&self.tiles.path(stray))?;
                }
            }
        }
        Ok(())
    }
}
