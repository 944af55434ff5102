//! Mirroring `history` and `cosigned`, the files that list a log's earlier checkpoints.

use std::{
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    iter,
    path::Path,
};

use vitni::log::{Checkpoint, Trust};

use super::{
    durable, fork,
    history::{self, History},
    remote::{self, LogSource},
    tiles::Tiles,
};
use crate::StoreError;

/// A file may have this many bytes, and this many more for each entry of the log. That is room for
/// a checkpoint after every entry, each with dozens of signatures.
const MAX_BYTES: u64 = 16 << 20;
const MAX_BYTES_PER_ENTRY: u64 = 16 << 10;

pub(super) struct HistoryFetch<'a> {
    pub(super) source: &'a dyn LogSource,
    /// The mirror's tiles, complete up to the new checkpoint.
    pub(super) tiles: &'a mut Tiles,
    pub(super) trust: &'a Trust,
    /// The size of the mirror's old checkpoint, if it has one.
    pub(super) old_size: Option<u64>,
}

impl<'a> HistoryFetch<'a> {
    /// Appends to the mirror's file `name` each newer checkpoint in the server's file that is
    /// trusted and that the log extends. Returns whether the server has the file.
    pub(super) fn update(&mut self, name: &str) -> Result<bool, StoreError> {
        let (path, address) = (self.tiles.folder.join(name), remote::address(self.source, name));
        // An interrupted fetch may have left checkpoints of a history that was then dropped.
        if path.exists() {
            History::cut_from(&path, self.old_size.map_or(0, |size| size.saturating_add(1)))?;
        }
        let mut last = History::last(&path)?;
        let mut lines = match self.open_after(name, &path, last.as_ref()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            opened => opened.map_err(StoreError::io("fetch", &address))?,
        };
        let (mut file, mut skipped) = (BufWriter::new(History::cut_from(&path, u64::MAX)?), 0_u64);
        while let Some(line) =
            history::whole_line(&mut lines).map_err(StoreError::io("fetch", &address))?
        {
            let Ok(checkpoint) = history::parse_line(line) else {
                skipped += 1;
                continue;
            };
            if checkpoint.size() > self.tiles.size() {
                break;
            }
            // Each witness that signs a checkpoint adds a line, which has one more signature.
            let rank = |it: &Checkpoint| (it.size(), it.lines().count());
            if last.as_ref().is_some_and(|last| rank(last) >= rank(&checkpoint)) {
                continue;
            }
            if checkpoint.origin() != self.tiles.head.origin()
                || self.trust.verify(&checkpoint).is_err()
            {
                skipped += 1;
                continue;
            }
            if self.tiles.proven_root(checkpoint.size())? != checkpoint.tree().1 {
                return Err(fork::record(
                    self.source,
                    &self.tiles.folder,
                    [&checkpoint, &self.tiles.head],
                ));
            }
            file.write_all(history::line(&checkpoint).as_bytes())
                .map_err(StoreError::io("write", &path))?;
            last = Some(checkpoint);
        }
        if lines.get_ref().limit() == 0 {
            let cause =
                io::Error::new(io::ErrorKind::FileTooLarge, "it is too long for the log's size");
            return Err(StoreError::io("fetch", &address)(cause));
        }
        if skipped > 0 {
            let address = address.display();
            tracing::warn!("{address}: damaged or untrusted lines were left out: {skipped}");
        }
        file.flush().map_err(StoreError::io("write", &path))?;
        durable::sync(&[path])?;
        Ok(true)
    }

    /// Opens the server's file. The mirror's file is the start of the server's, less any lines that
    /// were left out, so the mirror's last line is at the same offset on the server or soon after.
    /// If the server's file lacks that line, reading begins at the top.
    fn open_after(
        &self,
        name: &str,
        path: &Path,
        last: Option<&Checkpoint>,
    ) -> io::Result<Lines<'a>> {
        let limit = self.tiles.size().saturating_mul(MAX_BYTES_PER_ENTRY).saturating_add(MAX_BYTES);
        let open = |offset| Ok(BufReader::new(self.source.open(name, offset)?.take(limit)));
        if let Some(known) = last.map(history::line)
            && let Some(offset) = path.metadata()?.len().checked_sub(known.len() as u64)
            && let Ok(mut lines) = open(offset)
            && skip_past(&mut lines, &known)
        {
            return Ok(lines);
        }
        open(0)
    }
}

type Lines<'a> = BufReader<io::Take<Box<dyn Read + 'a>>>;

/// Reads up to and including the line `known`, and says whether that line came.
fn skip_past(lines: &mut impl BufRead, known: &str) -> bool {
    iter::from_fn(|| history::whole_line(lines).ok()?).any(|line| line == known.as_bytes())
}
