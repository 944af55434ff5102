//! The journal's file: locking it, mending a line that a crash cut short, and appending.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use vitni::{
    Hash, Receipt,
    input::{self, MAX_RECORD_BYTES},
    json::Document,
};

use crate::files;

/// The length of a JWS's last segment, for either algorithm.
const SIGNATURE_CHARACTERS: usize = 86;

/// How a journal's line begins: as a JWS, or as the envelope of one.
const LINE_STARTS: [&str; 3] = ["eyJ", r#"{"proof""#, r#"{"signed_receipt""#];

/// How much of a file is searched for such a line, since the first few may be damaged.
const SAMPLE_BYTES: u64 = 1 << 16;

/// What becomes of a half-written last line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Torn {
    SetAside,
    Kept,
}

/// The file stays open, so that a process which runs out of descriptors can still write it.
#[derive(Debug)]
pub(super) struct JournalFile {
    path: PathBuf,
    torn: Torn,
    file: File,
}

/// The file while other writers wait. It ends in a whole line.
pub(super) struct Locked<'a> {
    path: &'a Path,
    file: &'a File,
    length: u64,
    /// On Windows a lock would keep readers out too, so this file beside the journal is locked.
    stand_in: Option<File>,
}

impl JournalFile {
    pub(super) fn open(path: &Path, torn: Torn) -> io::Result<Self> {
        let mut opened = Self { path: path.into(), torn, file: open(path)? };
        opened.lock()?;
        Ok(opened)
    }

    pub(super) fn lock(&mut self) -> io::Result<Locked<'_>> {
        if !is_at(&self.file, &self.path) {
            self.file = open(&self.path)?;
        }
        let (path, mut file) = (&*self.path, &self.file);
        let stand_in = cfg!(windows).then(|| files::lock_beside(path)).transpose()?;
        if stand_in.is_none() {
            file.lock()?;
        }
        let mut locked = Locked { path, file, length: 0, stand_in };
        let length = file.seek(SeekFrom::End(0))?;
        let tail = line_before(file, length)?;
        if is_whole(&tail) || (self.torn == Torn::Kept && !tail.is_empty()) {
            file.write_all(b"\n")?;
        } else if !tail.is_empty() {
            set_aside(path, &tail)?;
            file.set_len(length - tail.len() as u64)?;
        }
        locked.length = if tail.is_empty() { length } else { file.seek(SeekFrom::End(0))? };
        Ok(locked)
    }
}

impl Locked<'_> {
    /// Blank and damaged lines are passed over.
    pub(super) fn last_id(&mut self) -> io::Result<Option<Hash>> {
        let mut end = self.length;
        while end > 0 {
            let line = line_before(self.file, end - 1)?;
            let id = input::with_receipts(&input::records(&line), |found| {
                Some(Receipt::read_unverified(found.last()?.signed.as_ref().ok()?).ok()?.id)
            });
            if id.is_some() {
                return Ok(id);
            }
            end -= line.len() as u64 + 1;
        }
        Ok(None)
    }

    /// Lets the next writer in before it waits for the disk.
    pub(super) fn append(self, lines: &str) -> io::Result<()> {
        let Self { path, mut file, length, .. } = self;
        if cfg!(windows) {
            file.seek(SeekFrom::End(0))?;
        }
        if let Err(error) = file.write_all(lines.as_bytes()) {
            // Should this fail too, the next writer finds a torn line.
            _ = file.set_len(length);
            return Err(error);
        }
        drop(self);
        file.sync_data()?;
        if length == 0 { files::sync_folder(files::folder_of(path)) } else { Ok(()) }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        if self.stand_in.is_none() {
            _ = self.file.unlock();
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    // Windows cannot shorten a file that was opened for appending.
    File::options()
        .read(true)
        .write(true)
        .append(cfg!(unix))
        .create(true)
        .truncate(false)
        .open(path)
}

/// Whether `path` still names this file, which it does not after a rotation.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::{fs, os::unix::fs::MetadataExt};
    let identity = |file: fs::Metadata| (file.dev(), file.ino());
    (file.metadata().map(identity))
        .is_ok_and(|open| fs::metadata(path).map(identity).is_ok_and(|named| named == open))
}

/// Other systems have no small limit on descriptors, so there the path is opened for each write.
#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> bool {
    false
}

pub(super) fn is_other_file(path: &Path) -> io::Result<bool> {
    if !path.is_file() {
        return Ok(path.exists());
    }
    let mut sample = Vec::new();
    File::open(path)?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let sample = String::from_utf8_lossy(&sample);
    // A crash may have cut the very first line short, or left zeros in its place.
    let sample = sample.trim_matches(['\u{feff}', '\0']).trim();
    let has_line = |start: &&str| {
        start.starts_with(sample) || sample.lines().any(|line| line.starts_with(start))
    };
    Ok(!LINE_STARTS.iter().any(has_line))
}

/// The bytes between the position `end` and the last line end before it. As for those who read the
/// journal, a carriage return ends a line too.
fn line_before(mut file: &File, end: u64) -> io::Result<Vec<u8>> {
    let mut size = 1;
    while size <= MAX_RECORD_BYTES as u64 {
        let mut tail = vec![0; size.min(end) as usize];
        file.seek(SeekFrom::Start(end.saturating_sub(size)))?;
        file.read_exact(&mut tail)?;
        match tail.iter().rposition(|byte| b"\n\r".contains(byte)) {
            Some(line_end) => return Ok(tail.split_off(line_end + 1)),
            None if size >= end => return Ok(tail),
            None => size *= 16,
        }
    }
    Err(io::Error::new(io::ErrorKind::InvalidData, "its last line is too long for a journal's"))
}

/// Whether a line lacks only its end, as when an editor saved the file.
fn is_whole(line: &[u8]) -> bool {
    let Ok(line) = str::from_utf8(line) else { return false };
    let line = line.trim_start_matches('\u{feff}').trim();
    let has_signature =
        line.rsplit_once('.').is_some_and(|(_, last)| last.len() == SIGNATURE_CHARACTERS);
    (has_signature && Receipt::read_unverified(line).is_ok())
        || Document::parse(line.as_bytes()).is_ok()
}

fn set_aside(journal: &Path, line: &[u8]) -> io::Result<()> {
    let path = crate::SideFile::Torn.beside(journal);
    let mut torn = File::options().append(true).create(true).open(path)?;
    torn.write_all(&[line, b"\n"].concat())?;
    torn.sync_data()?;
    files::sync_folder(files::folder_of(journal))
}
