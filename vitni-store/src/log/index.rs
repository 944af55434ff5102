//! Where in the log each leaf hash is.
//!
//! The file covers the first so many entries, and the rest are read from the tiles into memory. So
//! an append need not write to it, and a file that is lost, damaged or of another tree is just one
//! that covers none. It is open only during a lookup, since a writer needs it to itself.

use std::{
    collections::BTreeMap,
    fs, mem,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
    time::Duration,
};

use redb::{
    Database, DatabaseError, ReadOnlyDatabase, ReadTransaction, ReadableDatabase, ReadableTable,
    TableDefinition,
};
use vitni::{
    Hash,
    log::{
        merkle::Tree,
        tile::{Layer, WIDTH},
    },
};

use super::{INDEX, tiles::Tiles};
use crate::Error;

/// Half of a leaf hash.
type Key = u128;

const POSITIONS: TableDefinition<Key, u64> = TableDefinition::new("positions");
/// The size and root of the tree that the file covers, in one row. The types are primitive because
/// redb 4.1 cannot read a tuple or an array that a later version wrote.
const COVERED: TableDefinition<u64, &[u8]> = TableDefinition::new("covered");

const CACHE_BYTES: usize = 32 << 20;
/// How many entries are sorted and saved at a time.
const CHUNK: u64 = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// The entries after those in the file.
    tail: BTreeMap<Key, u64>,
    in_tail: Range<u64>,
    /// Whether the file opened, and then failed the last lookup.
    is_file_damaged: bool,
}

/// The file, open for reading.
pub(super) struct Stored {
    transaction: ReadTransaction,
    covered: (u64, Hash),
    _database: ReadOnlyDatabase,
}

impl Stored {
    pub(super) fn open(tiles: &Tiles) -> Option<Self> {
        let path = tiles.folder.join(INDEX);
        attempt(|| {
            let mut builder = Database::builder();
            let database = when_free(|| builder.set_cache_size(CACHE_BYTES).open_read_only(&path))?;
            let transaction = database.begin_read()?;
            Ok(Self { covered: covered(&transaction)?, transaction, _database: database })
        })
        .ok()
    }

    /// How many of these tiles' entries it covers.
    fn size(&self, tiles: &mut Tiles) -> Result<u64, Error> {
        size_if_prefix(self.covered, tiles)
    }

    fn find(&self, leaves: &[Hash]) -> Result<Vec<Option<u64>>, redb::Error> {
        let table = self.transaction.open_table(POSITIONS)?;
        // In order of key, so that no page is read twice.
        let mut keys: Vec<_> = leaves.iter().map(|leaf| key(leaf.digest())).zip(0..).collect();
        keys.sort_unstable();
        let mut found = vec![None; leaves.len()];
        for (key, at) in keys {
            found[at] = table.get(key)?.map(|position| position.value());
        }
        Ok(found)
    }
}

impl Index {
    /// The position of each leaf that the tiles hold.
    pub(super) fn find(
        &mut self,
        stored: Option<Stored>,
        tiles: &mut Tiles,
        leaves: &[Hash],
    ) -> Result<Vec<Option<u64>>, Error> {
        let covered = stored.as_ref().map(|stored| stored.covered);
        let mut found = stored.and_then(|it| attempt(move || it.find(leaves)).ok());
        // What the tiles confirm is so, whichever tree the file is of.
        if let Some(found) = &mut found {
            for (found, leaf) in found.iter_mut().zip(leaves) {
                *found = confirmed(*found, leaf, tiles)?;
            }
            if found.iter().all(Option::is_some) {
                return Ok(mem::take(found));
            }
        }

        let size = covered.map_or(Ok(0), |covered| size_if_prefix(covered, tiles))?;
        self.start_tail_at(if found.is_some() { size } else { 0 }, tiles);
        self.is_file_damaged = size > 0 && found.is_none();
        for_each_leaf(tiles, self.in_tail.end..tiles.size(), |key, position| {
            self.tail.entry(key).or_insert(position);
        })?;
        self.in_tail.end = tiles.size();

        let mut found = found.unwrap_or_else(|| vec![None; leaves.len()]);
        let missing = found.iter_mut().zip(leaves).filter(|(found, _)| found.is_none());
        for (found, leaf) in missing {
            *found = confirmed(self.tail.get(&key(leaf.digest())).copied(), leaf, tiles)?;
        }
        Ok(found)
    }

    fn start_tail_at(&mut self, start: u64, tiles: &Tiles) {
        if start != self.in_tail.start || self.in_tail.end > tiles.size() {
            *self = Self { in_tail: start..start, ..Self::default() };
        }
    }

    /// Whether, at the last look, the file lacked at least so many entries.
    pub(super) fn may_lack(&self, tiles: &Tiles, least: u64) -> bool {
        tiles.size().saturating_sub(self.in_tail.start) >= least
    }

    /// Brings the file up to date, if it lacks at least `least` entries. The caller holds the lock.
    /// A failure only leaves more for the tiles to answer, and the next call tries again.
    pub(super) fn save(&mut self, tiles: &mut Tiles, least: u64) {
        if !self.may_lack(tiles, least) {
            return;
        }
        let path = tiles.folder.join(INDEX);
        if self.is_file_damaged {
            _ = fs::remove_file(&path);
        }
        let stored = Stored::open(tiles).and_then(|stored| stored.size(tiles).ok()).unwrap_or(0);
        if tiles.size() - stored < least {
            return self.start_tail_at(stored, tiles);
        }
        let mut written = attempt(|| write(tiles));
        if written.as_ref().is_err_and(|error| !matches!(error, redb::Error::DatabaseAlreadyOpen)) {
            _ = fs::remove_file(&path);
            written = attempt(|| write(tiles));
        }
        if written.is_ok() {
            self.start_tail_at(tiles.size(), tiles);
        }
    }
}

/// The position, if the tiles have the leaf there.
fn confirmed(position: Option<u64>, leaf: &Hash, tiles: &mut Tiles) -> Result<Option<u64>, Error> {
    let Some(position) = position.filter(|position| *position < tiles.size()) else {
        return Ok(None);
    };
    Ok((tiles.perfect_subtree(0, position)? == *leaf).then_some(position))
}

fn write(tiles: &mut Tiles) -> Result<(), redb::Error> {
    let (path, size) = (tiles.folder.join(INDEX), tiles.size());
    let other = |error| redb::Error::Io(std::io::Error::other(error));
    let database = when_free(|| Database::builder().set_cache_size(CACHE_BYTES).create(&path))?;
    let covered = covered(&database.begin_read()?);
    let start = covered.map_or(Ok(0), |covered| size_if_prefix(covered, tiles)).map_err(other)?;
    for from in (start..size).step_by(CHUNK as usize) {
        let (end, mut leaves) = (size.min(from + CHUNK), Vec::new());
        for_each_leaf(tiles, from..end, |key, position| leaves.push((key, position)))
            .map_err(other)?;
        leaves.sort_unstable();
        let transaction = database.begin_write()?;
        if from == 0 {
            transaction.delete_table(POSITIONS)?;
        }
        let mut positions = transaction.open_table(POSITIONS)?;
        for (key, position) in leaves {
            positions.insert(key, position)?;
        }
        drop(positions);
        let root = *tiles.root(end).map_err(other)?.digest();
        transaction.delete_table(COVERED)?;
        transaction.open_table(COVERED)?.insert(end, &root[..])?;
        transaction.commit()?;
    }
    Ok(())
}

fn covered(transaction: &ReadTransaction) -> Result<(u64, Hash), redb::Error> {
    let table = transaction.open_table(COVERED)?;
    let row =
        table.first()?.and_then(|(size, root)| Some((size.value(), root.value().try_into().ok()?)));
    let (size, root) = row.unwrap_or_default();
    Ok((size, Hash::from_digest(root)))
}

/// The size of a tree if the tiles begin with it, and otherwise zero.
fn size_if_prefix((size, root): (u64, Hash), tiles: &mut Tiles) -> Result<u64, Error> {
    Ok(if size <= tiles.size() && tiles.root(size)? == root { size } else { 0 })
}

fn key(digest: &[u8; 32]) -> Key {
    Key::from_be_bytes(digest.as_chunks().0[0])
}

fn for_each_leaf(
    tiles: &Tiles,
    range: Range<u64>,
    mut visit: impl FnMut(Key, u64),
) -> Result<(), Error> {
    let width = WIDTH as u64;
    for index in (range.start / width..range.end.div_ceil(width)).filter(|_| !range.is_empty()) {
        let file = tiles.read(Layer::Hashes(0).tile(index, tiles.size()))?;
        let leaves = (index * width..).zip(file.as_chunks().0);
        leaves.filter(|(at, _)| range.contains(at)).for_each(|(at, leaf)| visit(key(leaf), at));
    }
    Ok(())
}

/// Waits for up to two seconds while another process has the file.
fn when_free<T>(mut open: impl FnMut() -> Result<T, DatabaseError>) -> Result<T, DatabaseError> {
    for _ in 0..1000 {
        match open() {
            Err(DatabaseError::DatabaseAlreadyOpen) => thread::sleep(Duration::from_millis(2)),
            opened => return opened,
        }
    }
    open()
}

/// redb may panic on a damaged file, and for us that is only a lost index.
fn attempt<T>(work: impl FnOnce() -> Result<T, redb::Error>) -> Result<T, redb::Error> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(redb::Error::Corrupted(String::new())))
}
