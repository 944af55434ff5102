//! How a log is cut into static files: [c2sp.org/tlog-tiles](https://c2sp.org/tlog-tiles).

use std::{convert::Infallible, mem};

use vitni::{
    Hash,
    log::{Entry, merkle},
};

use super::tree::Subtrees;

/// How many levels of the tree one tile spans.
pub const HEIGHT: u32 = 8;

/// How many hashes or entries a full tile has.
pub const WIDTH: usize = 1 << HEIGHT;

/// What a tile holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layer {
    /// The entries themselves.
    Entries,
    /// At level 0 their hashes, and at each level above the roots of the full tiles below.
    Hashes(u32),
}

impl Layer {
    /// The layers of hashes that a tree of this size has, from the bottom.
    pub fn of_hashes(size: u64) -> impl Iterator<Item = Self> {
        (0..(u64::BITS - size.leading_zeros()).div_ceil(HEIGHT)).map(Self::Hashes)
    }

    fn length(self, size: u64) -> u64 {
        match self {
            Self::Entries => size,
            Self::Hashes(level) => size.checked_shr(level.saturating_mul(HEIGHT)).unwrap_or(0),
        }
    }

    /// The layer's tile `index`, as wide as it is in a tree of this size.
    pub fn tile(self, index: u64, size: u64) -> Tile {
        let rest = self.length(size).saturating_sub(index.saturating_mul(WIDTH as u64));
        Tile { layer: self, index, width: rest.min(WIDTH as u64) as usize }
    }

    /// The layer's first tile that is not full in a tree of this size. It may be empty.
    pub fn edge(self, size: u64) -> Tile {
        self.tile(self.length(size) >> HEIGHT, size)
    }
}

/// One file of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// What the tile holds.
    pub layer: Layer,
    /// The tile's place in its layer, from 0.
    pub index: u64,
    /// How many hashes or entries the tile has. An empty tile has no file.
    pub width: usize,
}

impl Tile {
    /// The tile that this one grows into.
    pub fn full(self) -> Self {
        Self { width: WIDTH, ..self }
    }

    /// The path of the tile's file, such as `tile/0/x001/x234/067.p/8`.
    pub fn path(self) -> String {
        if self.width < WIDTH {
            return format!("{}/{}", self.partials_path(), self.width);
        }
        let (mut number, mut rest) = (format!("{:03}", self.index % 1000), self.index / 1000);
        while rest > 0 {
            (number, rest) = (format!("x{:03}/{number}", rest % 1000), rest / 1000);
        }
        match self.layer {
            Layer::Entries => format!("tile/entries/{number}"),
            Layer::Hashes(level) => format!("tile/{level}/{number}"),
        }
    }

    /// The folder that holds the tile's partial forms, with one file for each width.
    pub fn partials_path(self) -> String {
        self.full().path() + ".p"
    }

    /// The hashes or entries in the tile's file, or `None` if their number is not the tile's width.
    pub fn items(self, mut file: &[u8]) -> Option<Vec<&[u8]>> {
        let mut items = Vec::with_capacity(self.width);
        while items.len() < self.width {
            let length = match self.layer {
                Layer::Hashes(_) => 32,
                Layer::Entries => u16::from_be_bytes(file.split_off(..2)?.try_into().ok()?),
            };
            items.push(file.split_off(..usize::from(length))?);
        }
        file.is_empty().then_some(items)
    }

    /// How many bytes of the tile's file hold its first `width` hashes or entries, or `None` if the
    /// file does not fit the tile.
    pub fn prefix_length(self, file: &[u8], width: usize) -> Option<usize> {
        let framing = if self.layer == Layer::Entries { 2 } else { 0 };
        Some(self.items(file)?.iter().take(width).map(|item| framing + item.len()).sum())
    }
}

/// The file of a tile of entries.
pub fn entries_file(entries: &[[u8; Entry::BYTES]]) -> Vec<u8> {
    let length = (Entry::BYTES as u16).to_be_bytes();
    entries.iter().flat_map(|entry| [&length[..], entry]).collect::<Vec<_>>().concat()
}

/// A tile of hashes, with the perfect subtrees above them worked out.
#[derive(Clone, Debug, Default)]
pub struct Hashes {
    /// The tile's own hashes, then those of their pairs, and so on up.
    rows: Vec<Vec<Hash>>,
}

impl Hashes {
    /// Reads the file of a tile of hashes.
    pub fn from_file(file: &[u8]) -> Self {
        let mut hashes = Self::default();
        hashes.read_up_to(usize::MAX, file);
        hashes
    }

    /// Continues to read the same file, until the first `count` hashes have been read.
    pub fn read_up_to(&mut self, count: usize, file: &[u8]) {
        let digests = file.as_chunks().0.iter().take(count);
        for digest in digests.skip(self.rows.first().map_or(0, Vec::len)) {
            self.push(Hash::from_digest(*digest));
        }
    }

    /// The bytes of the tile's file.
    pub fn to_file(&self) -> Vec<u8> {
        let hashes = self.rows.iter().take(1).flatten();
        hashes.map(|hash| *hash.digest()).collect::<Vec<_>>().into_flattened()
    }

    /// The hash of the `2^height` hashes from `index * 2^height` on, if it has them all.
    pub fn get(&self, height: u32, index: usize) -> Option<Hash> {
        self.rows.get(height as usize)?.get(index).copied()
    }

    /// The root of the tree that has these hashes as its leaves.
    pub fn root(&self) -> Hash {
        // A row of odd length ends in a subtree that has no sibling yet.
        let unpaired =
            self.rows.iter().filter(|row| row.len() % 2 == 1).filter_map(|row| row.last());
        unpaired
            .copied()
            .reduce(|right, left| merkle::node(&left, &right))
            .unwrap_or_else(merkle::empty)
    }

    fn push(&mut self, mut hash: Hash) {
        for row in &mut self.rows {
            row.push(hash);
            match row[..] {
                [.., left, right] if row.len().is_multiple_of(2) => {
                    hash = merkle::node(&left, &right);
                }
                _ => return,
            }
        }
        self.rows.push(vec![hash]);
    }
}

/// Where a perfect subtree is found: the level and index of its tile, and its height and index
/// [within that](Hashes::get).
pub fn locate(height: u32, index: u64) -> ((u32, u64), (u32, usize)) {
    let (level, height) = (height / HEIGHT, height % HEIGHT);
    let per_tile = (WIDTH >> height) as u64;
    ((level, index / per_tile), (height, (index % per_tile) as usize))
}

/// The tiles of hashes that are not yet full, which is all that adding leaves to a tree needs.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    size: u64,
    levels: Vec<Hashes>,
}

impl Edge {
    /// The edge of a tree of this size. `read` gives the file of a tile.
    ///
    /// # Errors
    ///
    /// If `read` fails.
    pub fn read<E>(size: u64, mut read: impl FnMut(Tile) -> Result<Vec<u8>, E>) -> Result<Self, E> {
        let level = |layer: Layer| read(layer.edge(size)).map(|file| Hashes::from_file(&file));
        Ok(Self { size, levels: Layer::of_hashes(size).map(level).collect::<Result<_, _>>()? })
    }

    /// How many leaves the tree has.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Adds a leaf to the tree. Each tile that the leaf completes goes into `filled`, with its file.
    pub fn push(&mut self, leaf: Hash, filled: &mut Vec<(Tile, Vec<u8>)>) {
        let (before, mut hash) = (self.size, leaf);
        self.size += 1;
        for (level, hashes) in (0..).zip(&mut self.levels) {
            hashes.push(hash);
            let Some(root) = hashes.get(HEIGHT, 0) else { return };
            let tile = Layer::Hashes(level).edge(before).full();
            filled.push((tile, mem::take(hashes).to_file()));
            hash = root;
        }
        self.levels.push(Hashes { rows: vec![vec![hash]] });
    }

    /// The tiles that are neither full nor empty, with their files.
    pub fn partial_tiles(&self) -> impl Iterator<Item = (Tile, Vec<u8>)> {
        let tiles = Layer::of_hashes(self.size).map(|layer| layer.edge(self.size));
        tiles.zip(self.levels.iter().map(Hashes::to_file)).filter(|(tile, _)| tile.width > 0)
    }

    /// The root of the tree.
    pub fn root(&self) -> Hash {
        let Ok(root) = RootSubtrees(self).subtree(0..self.size);
        root
    }
}

/// An edge holds exactly the subtrees that its own root is made of.
struct RootSubtrees<'a>(&'a Edge);

impl Subtrees for RootSubtrees<'_> {
    type Failure = Infallible;

    fn perfect_subtree(&mut self, height: u32, index: u64) -> Result<Hash, Infallible> {
        let ((level, _), (height, index)) = locate(height, index);
        // A tile that was read short gives a wrong root, which no checkpoint has.
        Ok(self.0.levels[level as usize].get(height, index).unwrap_or_else(merkle::empty))
    }
}
