//! A file of checkpoints in order of size. Each takes one line, with tabs for its own line feeds,
//! so that the file can be searched by halves.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use vitni::log::{Checkpoint, LogError, MAX_PROOF_BYTES};

use crate::{StoreError, files};

/// How many bytes are read at a time, which is a few lines. A search stops halving at this length.
const BLOCK: usize = 1024;

/// Room for a checkpoint with a dozen post-quantum signatures, or with a hundred others.
const LONG_LINE: u64 = 64 << 10;

/// The checkpoints of at least some size, in order. A file that is not there has none.
pub(super) struct History {
    path: PathBuf,
    file: Option<BufReader<File>>,
    least_size: u64,
    /// Where the last whole line that was read ends.
    offset: u64,
}

impl History {
    pub(super) fn from_size(path: &Path, least_size: u64) -> Result<Self, StoreError> {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened.map_err(StoreError::io("read", path))?),
        };
        let mut file = file.map(|file| BufReader::with_capacity(BLOCK, file));
        let offset = file.as_mut().map_or(Ok(0), |file| seek_near(file, least_size));
        let offset = offset.map_err(StoreError::io("read", path))?;
        Ok(Self { path: path.into(), file, least_size, offset })
    }

    /// Skips damaged lines. Only a check of the log reports them.
    pub(super) fn readable(self) -> impl Iterator<Item = Result<Checkpoint, StoreError>> {
        self.filter(|read| !matches!(read, Err(StoreError::BadLog { .. })))
    }

    /// Where in the file the first line of at least `size` begins, or else the whole lines end.
    fn offset_of(path: &Path, size: u64) -> Result<u64, StoreError> {
        let History { file: Some(mut file), mut offset, .. } = Self::from_size(path, size)? else {
            return Ok(0);
        };
        while let Some(line) = whole_line(&mut file).map_err(StoreError::io("read", path))?
            && size_in(&line).is_none_or(|found| found < size)
        {
            offset += line.len() as u64;
        }
        Ok(offset)
    }

    /// The last checkpoint in a file.
    pub(super) fn last(path: &Path) -> Result<Option<Checkpoint>, StoreError> {
        let mut history = Self::from_size(path, u64::MAX)?;
        // The search stops at the end of a line, and that line may be the last one.
        if let Some(file) = &mut history.file {
            let start = history.offset.saturating_sub(LONG_LINE);
            file.seek(SeekFrom::Start(start)).map_err(StoreError::io("read", path))?;
        }
        Self { least_size: 0, ..history }.readable().last().transpose()
    }

    /// Opens a file for adding lines, after cutting off any half-written line and all checkpoints of
    /// at least `size`. The caller holds the log's lock, and syncs the file.
    pub(super) fn cut_from(path: &Path, size: u64) -> Result<File, StoreError> {
        let end = Self::offset_of(path, size)?;
        let open = || {
            let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
            if file.metadata()?.len() > end {
                file.set_len(end)?;
            }
            file.seek(SeekFrom::Start(end)).map(|_| file)
        };
        open().map_err(StoreError::io("write", path))
    }

    /// Adds a checkpoint to a file, and waits until it is on disk. The caller holds the log's lock.
    pub(super) fn append(path: &Path, checkpoint: &Checkpoint) -> Result<(), StoreError> {
        let mut file = Self::cut_from(path, u64::MAX)?;
        let mut write = || {
            let is_new = file.stream_position()? == 0;
            file.write_all(line(checkpoint).as_bytes())?;
            file.sync_data()?;
            if is_new { files::sync_folder(files::folder_of(path)) } else { Ok(()) }
        };
        write().map_err(StoreError::io("write", path))
    }
}

/// A checkpoint's line, with the line feed.
pub(super) fn line(checkpoint: &Checkpoint) -> String {
    checkpoint.as_str().trim_end().replace('\n', "\t") + "\n"
}

pub(super) fn parse_line(mut line: Vec<u8>) -> Result<Checkpoint, LogError> {
    line.iter_mut().filter(|byte| **byte == b'\t').for_each(|byte| *byte = b'\n');
    Checkpoint::parse(&line)
}

impl Iterator for History {
    type Item = Result<Checkpoint, StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let line = match whole_line(self.file.as_mut()?) {
                Ok(line) => line?,
                Err(cause) => {
                    self.file = None;
                    return Some(Err(StoreError::io("read", &self.path)(cause)));
                }
            };
            self.offset += line.len() as u64;
            if size_in(&line).is_none_or(|size| size >= self.least_size) {
                return Some(
                    parse_line(line).map_err(|cause| StoreError::bad_log(&self.path, cause)),
                );
            }
        }
    }
}

/// Moves to the start of a line at most a block before the first checkpoint of `least_size`.
fn seek_near(file: &mut BufReader<File>, least_size: u64) -> io::Result<u64> {
    let (mut low, mut high) = (0, file.get_ref().metadata()?.len());
    // Every append searches for the last lines, so the last block is tried first.
    let mut guess = high.checked_sub(BLOCK as u64);
    while high > low + BLOCK as u64 {
        let middle = file.seek(SeekFrom::Start(guess.take().unwrap_or(low.midpoint(high))))?;
        let skipped = whole_line(file)?.unwrap_or_default();
        match whole_line(file)? {
            Some(line) if size_in(&line).is_some_and(|size| size < least_size) => {
                low = middle + (skipped.len() + line.len()) as u64;
            }
            _ => high = middle,
        }
    }
    file.seek(SeekFrom::Start(low))
}

/// The next line. A last line with no line feed is still being written, or was cut short by a
/// crash, and counts as the end of the file.
pub(super) fn whole_line(file: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if file.take(MAX_PROOF_BYTES as u64 + 1).read_until(b'\n', &mut line)? > MAX_PROOF_BYTES {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "a line is too long for a checkpoint",
        ));
    }
    Ok(line.ends_with(b"\n").then_some(line))
}

fn size_in(line: &[u8]) -> Option<u64> {
    str::from_utf8(line.split(|byte| *byte == b'\t').nth(1)?).ok()?.parse().ok()
}
