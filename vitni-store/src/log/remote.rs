//! Reading a log's tiles from a server, each one verified against a checkpoint.
//!
//! The checkpoint's root vouches for the partial tiles at the right edge of the tree. Every other
//! tile is full, and one hash in the tile above vouches for it.

use std::{
    collections::HashMap,
    fmt::Display,
    io::{self, Read},
    path::{Path, PathBuf},
};

use vitni::{
    Hash,
    log::{Checkpoint, merkle},
};

use super::{
    tile::{self, Edge, Hashes, Layer, Tile, WIDTH},
    tiles::{self, Tiles},
    tree::Subtrees,
};
use crate::StoreError;

/// Where a log is published. It prints as its address, with no secret.
pub trait LogSource: Display + Sync {
    /// Opens the published file with this path, such as `tile/0/000`, `offset` bytes from its start.
    /// The reader need not limit the file's size.
    ///
    /// # Errors
    ///
    /// With [`io::ErrorKind::NotFound`] if the file is not published.
    fn open(&self, path: &str, offset: u64) -> io::Result<Box<dyn Read + '_>>;
}

/// The address of a published file, for an error to name.
pub(super) fn address(source: &dyn LogSource, path: &str) -> PathBuf {
    format!("{source}/{path}").into()
}

/// A whole published file, unless it is longer than `limit`.
pub(super) fn download(
    source: &dyn LogSource,
    path: &str,
    limit: usize,
) -> Result<Vec<u8>, StoreError> {
    let mut file = Vec::with_capacity(limit.min(1 << 15) + 1);
    let read = source.open(path, 0).and_then(|it| it.take(limit as u64 + 1).read_to_end(&mut file));
    let within = |length| match length > limit {
        true => {
            Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {limit} bytes")))
        }
        false => Ok(file),
    };
    read.and_then(within).map_err(StoreError::io("fetch", &address(source, path)))
}

/// A tile's file that has been verified.
pub(super) struct VerifiedTile {
    pub(super) tile: Tile,
    pub(super) file: Vec<u8>,
    /// Whether the mirror has this very file already.
    pub(super) is_stored: bool,
}

pub(super) struct Remote<'a> {
    source: &'a dyn LogSource,
    /// The mirror's folder, under the server's checkpoint.
    local: Tiles,
    /// The verified tiles of hashes that may vouch for others.
    trusted: HashMap<Tile, Hashes>,
    /// The files of the tiles in `trusted` that the caller has not taken yet.
    files: Vec<VerifiedTile>,
}

impl<'a> Remote<'a> {
    /// Gets the tiles at the right edge of the checkpoint's tree, which must lead to its root.
    pub(super) fn open(
        source: &'a dyn LogSource,
        folder: &Path,
        head: &Checkpoint,
    ) -> Result<Self, StoreError> {
        let local = Tiles::new(folder, head.clone());
        let mut remote = Self { source, local, trusted: HashMap::new(), files: Vec::new() };
        // Only the root can confirm these tiles, and only all together, so none is taken from disk.
        let mut files = Vec::new();
        let edge = Edge::read(head.size(), |tile| {
            if tile.width == 0 {
                return Ok(Vec::new());
            }
            let file = remote.download(tile)?;
            let is_stored = remote.stored(tile).as_ref() == Some(&file);
            files.push(VerifiedTile { tile, file: file.clone(), is_stored });
            Ok::<_, StoreError>(file)
        })?;
        if edge.root() != head.tree().1 {
            let problem = "the last tiles do not lead to the checkpoint";
            return Err(StoreError::bad_log(address(source, "tile"), problem));
        }
        files.into_iter().for_each(|verified| remote.trust(verified));
        Ok(remote)
    }

    fn trust(&mut self, verified: VerifiedTile) {
        self.trusted.insert(verified.tile, Hashes::from_file(&verified.file));
        self.files.push(verified);
    }

    /// Takes the files that have been verified so far, and forgets the full tiles at the two lowest
    /// levels, so that memory does not grow with the log.
    pub(super) fn take_files(&mut self) -> Vec<VerifiedTile> {
        let is_low = |tile: &Tile| matches!(tile.layer, Layer::Hashes(0 | 1));
        self.trusted.retain(|tile, _| tile.width < WIDTH || !is_low(tile));
        std::mem::take(&mut self.files)
    }

    /// The hash of all the leaves that a tile of entries holds.
    pub(super) fn root_of(&mut self, tile: Tile) -> Result<Hash, StoreError> {
        let start = tile.index * WIDTH as u64;
        self.subtree(start..start + tile.width as u64)
    }

    /// Gets a tile of entries and the tile of their hashes, given [the root](Self::root_of) of both.
    pub(super) fn leaves(&self, tile: Tile, root: Hash) -> Result<[VerifiedTile; 2], StoreError> {
        let hashes = Tile { layer: Layer::Hashes(0), ..tile };
        let hashes = self.get(hashes, |file| Hashes::from_file(file).root() == root)?;
        let entries = self.get(tile, |file| {
            let leaves = tile.items(file).unwrap_or_default().into_iter().map(merkle::leaf);
            leaves.map(|leaf| *leaf.digest()).eq(hashes.file.as_chunks().0.iter().copied())
        })?;
        Ok([entries, hashes])
    }

    /// A tile that `is_right` accepts: the copy that an earlier fetch left, or else the server's.
    fn get(
        &self,
        tile: Tile,
        is_right: impl Fn(&[u8]) -> bool,
    ) -> Result<VerifiedTile, StoreError> {
        if let Some(file) = self.stored(tile).filter(|file| is_right(file)) {
            return Ok(VerifiedTile { tile, file, is_stored: true });
        }
        let file = self.download(tile)?;
        if !is_right(&file) {
            let problem = "the tile differs from what the checkpoint covers";
            return Err(StoreError::bad_log(address(self.source, &tile.path()), problem));
        }
        Ok(VerifiedTile { tile, file, is_stored: false })
    }

    fn stored(&self, tile: Tile) -> Option<Vec<u8>> {
        self.local.file(tile).ok()?.filter(|file| tile.items(file).is_some())
    }

    /// A tile's file, with the right number of hashes or entries. A server may delete a partial tile
    /// once the full tile exists, so the partial tile is then cut from the full one.
    fn download(&self, tile: Tile) -> Result<Vec<u8>, StoreError> {
        let get = |tile: Tile| {
            let file = download(self.source, &tile.path(), tiles::MAX_TILE_BYTES)?;
            Ok::<_, StoreError>((tile, tiles::unpacked(file)))
        };
        let (served, mut file) = match get(tile) {
            Err(error)
                if tile.width < WIDTH && error.io_kind() == Some(io::ErrorKind::NotFound) =>
            {
                get(tile.full()).map_err(|_| error)?
            }
            got => got?,
        };
        let length = served.prefix_length(&file, tile.width).ok_or_else(|| {
            StoreError::bad_log(
                address(self.source, &served.path()),
                "the tile has the wrong length",
            )
        })?;
        file.truncate(length);
        Ok(file)
    }
}

impl Subtrees for Remote<'_> {
    type Failure = StoreError;

    fn perfect_subtree(&mut self, height: u32, index: u64) -> Result<Hash, StoreError> {
        let ((level, tile_index), (height, index)) = tile::locate(height, index);
        let tile = Layer::Hashes(level).tile(tile_index, self.local.size());
        if tile.width == WIDTH && !self.trusted.contains_key(&tile) {
            let root = self.perfect_subtree((level + 1) * tile::HEIGHT, tile_index)?;
            let verified = self.get(tile, |file| Hashes::from_file(file).root() == root)?;
            self.trust(verified);
        }
        let hash = self.trusted.get(&tile).and_then(|hashes| hashes.get(height, index));
        Ok(hash.expect("callers ask only for subtrees that the checkpoint covers"))
    }
}
