//! Reading the published part of a log, whoever wrote it.

use std::{
    collections::HashMap,
    fs,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use vitni::{
    Hash,
    log::{Checkpoint, merkle},
};

use super::{
    CHECKPOINT,
    keys::read_checkpoint,
    tile::{self, Hashes, Layer, Tile, WIDTH},
    tree::Subtrees,
};
use crate::{StoreError, files};

/// A tile of the longest entries that the format allows.
pub(super) const MAX_TILE_BYTES: usize = WIDTH * (2 + u16::MAX as usize);

/// How many tiles are kept in memory, which takes about 12 MB.
const CACHED_TILES: usize = 512;

/// The tiles under one checkpoint.
#[derive(Debug)]
pub(super) struct Tiles {
    pub(super) folder: PathBuf,
    pub(super) head: Checkpoint,
    /// Each tile's file, and as much of it as has been hashed.
    cache: HashMap<Tile, (Vec<u8>, Hashes)>,
}

impl Tiles {
    pub(super) fn new(folder: &Path, head: Checkpoint) -> Self {
        Self { folder: folder.into(), head, cache: HashMap::new() }
    }

    pub(super) fn open(folder: &Path) -> Result<Self, StoreError> {
        Ok(Self::new(folder, published(folder)?))
    }

    pub(super) fn size(&self) -> u64 {
        self.head.size()
    }

    pub(super) fn path(&self, tile: Tile) -> PathBuf {
        self.folder.join(tile.path())
    }

    /// A tile's file, whatever is in it, if it is there.
    pub(super) fn file(&self, tile: Tile) -> Result<Option<Vec<u8>>, StoreError> {
        let path = self.path(tile);
        match files::read_limited(&path, MAX_TILE_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(unpacked).map(Some).map_err(StoreError::io("read the tile", &path)),
        }
    }

    /// A tile's file, which has the right number of hashes or entries. A partial tile is cut from
    /// the full one if that has taken its place.
    pub(super) fn read(&self, tile: Tile) -> Result<Vec<u8>, StoreError> {
        if tile.width == 0 {
            return Ok(Vec::new());
        }
        for stored in [tile, tile.full()] {
            let Some(mut file) = self.file(stored)? else { continue };
            let length = (stored.prefix_length(&file, tile.width)).ok_or_else(|| {
                StoreError::bad_log(self.path(stored), "the tile has the wrong length")
            })?;
            file.truncate(length);
            return Ok(file);
        }
        Err(StoreError::bad_log(self.path(tile), "the tile is missing"))
    }

    /// The file that a tile had when the log was smaller, cut from the tile under the head.
    pub(super) fn read_start(&self, tile: Tile) -> Result<Vec<u8>, StoreError> {
        let whole = tile.layer.tile(tile.index, self.size());
        let mut file = self.read(whole)?;
        if tile != whole {
            file.truncate(whole.prefix_length(&file, tile.width).unwrap_or(0));
        }
        Ok(file)
    }

    /// Visits the position and the hash of each leaf in a range.
    pub(super) fn for_each_leaf(
        &self,
        range: Range<u64>,
        mut visit: impl FnMut(u64, &[u8; 32]),
    ) -> Result<(), StoreError> {
        let width = WIDTH as u64;
        for index in (range.start / width..range.end.div_ceil(width)).filter(|_| !range.is_empty())
        {
            let file = self.read(Layer::Hashes(0).tile(index, self.size()))?;
            let leaves = (index * width..).zip(file.as_chunks().0);
            leaves.filter(|(at, _)| range.contains(at)).for_each(|(at, leaf)| visit(at, leaf));
        }
        Ok(())
    }

    /// The partial forms of a tile that have files, the widest first.
    pub(super) fn partials(&self, tile: Tile) -> Result<Vec<Tile>, StoreError> {
        let folder = self.folder.join(tile.partials_path());
        let files = match fs::read_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed.map_err(StoreError::io("list the tiles in", &folder))?,
        };
        let widths = files.flatten().filter_map(|file| file.file_name().to_str()?.parse().ok());
        let mut widths: Vec<_> = widths.filter(|width| (1..WIDTH).contains(width)).collect();
        widths.sort_unstable();
        Ok(widths.into_iter().rev().map(|width| Tile { width, ..tile }).collect())
    }

    /// Whether the tiles prove that the head begins with the tree of `earlier`.
    pub(super) fn extends(&mut self, earlier: &Checkpoint) -> Result<bool, StoreError> {
        let proof = self.consistency_proof(earlier.size(), self.size())?;
        let is_same_log = earlier.origin() == self.head.origin();
        Ok(is_same_log && merkle::extends(self.head.tree(), earlier.tree(), &proof))
    }

    /// The root that the tree had at an earlier size, which the tiles prove to be part of the head.
    pub(super) fn proven_root(&mut self, size: u64) -> Result<Hash, StoreError> {
        let (root, proof) = (self.subtree(0..size)?, self.consistency_proof(size, self.size())?);
        let is_proven = merkle::extends(self.head.tree(), (size, root), &proof);
        if is_proven { Ok(root) } else { Err(self.damaged()) }
    }

    /// [`extends`](Self::extends), as an error that says what became of the log.
    pub(super) fn require_extends(&mut self, earlier: &Checkpoint) -> Result<(), StoreError> {
        if earlier.origin() != self.head.origin() {
            return Err(self.bad_head("the earlier checkpoint is of another log"));
        }
        if self.extends(earlier)? { Ok(()) } else { Err(self.does_not_extend(earlier.size())) }
    }

    /// The error for a head that does not extend the log's earlier checkpoint of size `then`.
    pub(super) fn does_not_extend(&self, then: u64) -> StoreError {
        self.bad_head(match self.size() {
            now if now < then => format!("the log was rolled back, from size {then} to {now}"),
            _ => format!(
                "the log was rewritten or forked: it does not extend its earlier checkpoint of size {then}"
            ),
        })
    }

    pub(super) fn damaged(&self) -> StoreError {
        StoreError::bad_log(&self.folder, "the tiles do not lead to the checkpoint")
    }

    pub(super) fn bad_head(&self, problem: impl ToString) -> StoreError {
        StoreError::bad_log(self.folder.join(CHECKPOINT), problem)
    }
}

/// A tile's file, with gzip undone if the file was stored or served that way. A tile can begin like
/// gzip by chance, but gzip's checksum then fails, and the file is taken as it is.
pub(super) fn unpacked(file: Vec<u8>) -> Vec<u8> {
    if !file.starts_with(&[0x1f, 0x8b]) {
        return file;
    }
    let mut plain = Vec::new();
    let read = flate2::bufread::GzDecoder::new(&file[..])
        .take(MAX_TILE_BYTES as u64 + 1)
        .read_to_end(&mut plain);
    if read.is_ok_and(|length| length <= MAX_TILE_BYTES) { plain } else { file }
}

/// The checkpoint that the folder publishes now.
pub(super) fn published(folder: &Path) -> Result<Checkpoint, StoreError> {
    read_checkpoint(folder.join(CHECKPOINT)).map_err(|error| match error {
        StoreError::Refused { path, cause, .. } => StoreError::bad_log(path, cause),
        error => error,
    })
}

impl Subtrees for Tiles {
    type Failure = StoreError;

    fn perfect_subtree(&mut self, height: u32, index: u64) -> Result<Hash, StoreError> {
        let ((level, tile_index), (height, index)) = tile::locate(height, index);
        let tile = Layer::Hashes(level).tile(tile_index, self.size());
        if self.cache.len() == CACHED_TILES && !self.cache.contains_key(&tile) {
            self.cache.clear();
        }
        let (file, hashes) = match self.cache.get_mut(&tile) {
            Some(cached) => cached,
            None => {
                let file = self.read(tile)?;
                self.cache.entry(tile).or_insert((file, Hashes::default()))
            }
        };
        hashes.read_up_to((index + 1) << height, file);
        hashes.get(height, index).ok_or_else(|| self.bad_head("the log is shorter than it was"))
    }
}
