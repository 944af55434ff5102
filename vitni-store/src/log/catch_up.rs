//! Logging what a journal holds.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use vitni::{
    Hash,
    input::{Found, Splitter, with_receipts},
    log::Entry,
};

use super::{BOOKMARKS, LogWriter, Pending};
use crate::{Journal, StoreError};

const READ_BYTES: u64 = 1 << 17;

/// How many bytes before a bookmark have to be unchanged for the bookmark to count. So many bytes
/// include a receipt's signature, which no other journal has at that place.
const MARKED_BYTES: u64 = 1 << 10;

impl LogWriter {
    /// Logs every receipt in a journal, such as those that a crash left unlogged, and says how many
    /// were new. Damaged lines are left for an audit to report. Only what has been appended since
    /// the last time is read.
    ///
    /// # Errors
    ///
    /// If the journal cannot be read, or an append fails.
    pub fn catch_up_with(&self, journal: &Journal) -> Result<usize, StoreError> {
        let failed = StoreError::io("read the journal", journal.path());
        let name = Hash::of(journal.path().as_os_str().as_encoded_bytes()).to_string();
        let bookmarks = self.folder.join(BOOKMARKS);
        let mut file = File::open(journal.path()).map_err(&failed)?;
        let start = bookmarked(&mut file, &bookmarks.join(&name)).unwrap_or(0);
        let (pending, end) = self.submit_from(&mut file, start).map_err(&failed)?;
        let new = pending.into_iter().map(Pending::wait).sum::<Result<_, _>>()?;
        if end > start {
            let saved = fs::create_dir_all(&bookmarks)
                .and_then(|()| fs::write(bookmarks.join(name), bookmark(&mut file, end)?));
            if let Err(cause) = saved {
                let bookmarks = bookmarks.display();
                tracing::warn!(
                    "cannot write to {bookmarks}, so the next start will be slow: {cause}"
                );
            }
        }
        Ok(new)
    }

    /// Submits the receipts from `start` on, and returns where the last whole line ends. Another
    /// process may still be writing the line after that.
    fn submit_from(&self, file: &mut File, start: u64) -> io::Result<(Vec<Pending>, u64)> {
        let (mut splitter, mut pending) = (Splitter::default(), Vec::new());
        let (mut position, mut end) = (file.seek(SeekFrom::Start(start))?, start);
        loop {
            let (mut bytes, mut records) = (Vec::new(), Vec::new());
            if file.take(READ_BYTES).read_to_end(&mut bytes)? == 0 {
                return Ok((pending, end));
            }
            if let Some(last) = bytes.iter().rposition(|byte| *byte == b'\n') {
                end = position + last as u64 + 1;
            }
            position += bytes.len() as u64;
            splitter.push(&bytes, &mut records);
            let entry = |found: &Found| Entry::of(found.signed.as_ref().ok()?).ok();
            let entries = with_receipts(&records, |found| found.iter().filter_map(entry).collect());
            pending.push(self.submit(entries));
        }
    }
}

/// A position in a journal, and the hash of what comes just before it.
fn bookmark(journal: &mut File, position: u64) -> io::Result<String> {
    let mut before = vec![0; position.min(MARKED_BYTES) as usize];
    journal.seek(SeekFrom::Start(position.saturating_sub(MARKED_BYTES)))?;
    journal.read_exact(&mut before)?;
    Ok(format!("{position} {}\n", Hash::of(before)))
}

/// The position in a saved bookmark, unless the journal has been rotated or rewritten since.
fn bookmarked(journal: &mut File, saved: &Path) -> Option<u64> {
    let saved = fs::read_to_string(saved).ok()?;
    let position = saved.split_once(' ')?.0.parse().ok()?;
    (bookmark(journal, position).ok()? == saved).then_some(position)
}
