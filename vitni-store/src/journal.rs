//! An append-only file of receipts, one a line.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError},
};

use vitni::{Receipt, input::MAX_RECORD_BYTES, json::Document};

use crate::{Error, files};

/// The length of a JWS's last segment, for either algorithm.
const SIGNATURE_CHARACTERS: usize = 86;

/// How a journal's line begins: as a JWS, or as the envelope of one.
const LINE_STARTS: [&str; 3] = ["eyJ", r#"{"proof""#, r#"{"signed_receipt""#];

/// How much of a file is searched for such a line, since the first few may be damaged.
const SAMPLE_BYTES: u64 = 1 << 16;

/// A file of receipts, one a line, that threads and processes can append to at once.
///
/// A line is on disk when [`append`](Self::append) returns, and threads that append together
/// share one sync. A last line that a crash left half written is moved to a file with `.torn` added
/// to the name. The file is opened afresh for each write, so it can be rotated by renaming it.
///
/// ```
/// # use vitni::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("receipts.jsonl");
/// # let performer = Performer::new("srv", "ed-1", SigningKey::generate());
/// let journal = vitni_store::Journal::open(path)?;
/// journal.append(&performer.sign(Action::local("greet", "Ada", "Hello, Ada")?)?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    torn: Torn,
    queue: Mutex<Queue>,
    written: Condvar,
}

/// What becomes of a half-written last line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Torn {
    SetAside,
    Kept,
}

#[derive(Debug, Default)]
struct Queue {
    /// The lines that wait for the next write.
    lines: String,
    /// How that write went, for all who gave it a line.
    outcome: Arc<OnceLock<io::Result<()>>>,
    is_writing: bool,
}

impl Journal {
    /// Opens a journal, creating it if need be, and sets aside a half-written last line.
    ///
    /// # Errors
    ///
    /// If it cannot be opened for writing; or it is some other file, such as a key, which appending
    /// would ruin.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if is_other_file(path).map_err(Error::io("open the journal", path))? {
            let cause = "it is not a journal; name one, or a file that does not exist yet".into();
            return Err(Error::Refused { action: "append to", path: path.into(), cause });
        }
        Self::open_with(path, Torn::SetAside)
    }

    /// Opens a journal in which damage is evidence, so that a half-written line stays where it is.
    ///
    /// # Errors
    ///
    /// If it cannot be opened for writing.
    pub fn open_keeping_damage(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path.as_ref(), Torn::Kept)
    }

    fn open_with(path: &Path, torn: Torn) -> Result<Self, Error> {
        let opened =
            std::path::absolute(path).and_then(|absolute| lock(&absolute, torn).and(Ok(absolute)));
        let path = opened.map_err(Error::io("open the journal", path))?;
        Ok(Self { path, torn, queue: Mutex::default(), written: Condvar::new() })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends one line, such as a signed receipt, and waits until it is on disk.
    ///
    /// # Errors
    ///
    /// As for [`append_all`](Self::append_all).
    pub fn append(&self, line: &str) -> Result<(), Error> {
        self.append_all(&[line])
    }

    /// Appends lines together, and waits until they are on disk.
    ///
    /// # Errors
    ///
    /// If one holds a line break, or they cannot be written. No part of a line stays behind, and it
    /// is safe to try again: at worst a receipt is there twice, which an audit counts once.
    pub fn append_all(&self, lines: &[impl AsRef<str>]) -> Result<(), Error> {
        let failed = Error::io("write the journal", &self.path);
        if lines.iter().any(|line| line.as_ref().contains(['\n', '\r'])) {
            return Err(failed(io::Error::new(io::ErrorKind::InvalidInput, "a line has a break")));
        }
        let mut queue = self.queue();
        queue.lines.extend(lines.iter().flat_map(|line| [line.as_ref(), "\n"]));
        let outcome = Arc::clone(&queue.outcome);
        let must_wait = |queue: &mut Queue| queue.is_writing && outcome.get().is_none();
        queue = self.written.wait_while(queue, must_wait).unwrap_or_else(PoisonError::into_inner);
        if outcome.get().is_some() {
            drop(queue);
        } else {
            // Nobody has taken our lines, so we write them, with all that gathered meanwhile.
            let batch = mem::replace(&mut *queue, Queue { is_writing: true, ..Queue::default() });
            drop(queue);
            outcome.get_or_init(|| write(&self.path, self.torn, &batch.lines));
            self.queue().is_writing = false;
            self.written.notify_all();
        }
        let outcome = outcome.wait().as_ref().copied();
        outcome.map_err(|cause| failed(io::Error::new(cause.kind(), cause.to_string())))
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_other_file(path: &Path) -> io::Result<bool> {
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

fn write(path: &Path, torn: Torn, lines: &str) -> io::Result<()> {
    let (mut file, length, stand_in) = lock(path, torn)?;
    if let Err(error) = file.write_all(lines.as_bytes()) {
        // Should this fail too, the next writer finds a torn line.
        _ = file.set_len(length);
        return Err(error);
    }
    match stand_in {
        Some(lock) => drop(lock),
        None => file.unlock()?,
    }
    file.sync_data()?;
    if length == 0 { files::sync_folder(files::folder_of(path)) } else { Ok(()) }
}

/// The locked file, ending in a whole line and positioned there, and its length.
///
/// On Windows a lock would keep readers out too, so a file beside it is locked and returned instead.
fn lock(path: &Path, torn: Torn) -> io::Result<(File, u64, Option<File>)> {
    // Windows cannot shorten a file that was opened for appending.
    let mut options = File::options();
    options.read(true).write(true).append(cfg!(unix)).create(true).truncate(false);
    let mut file = options.open(path)?;
    let stand_in = cfg!(windows).then(|| files::lock_beside(path)).transpose()?;
    if stand_in.is_none() {
        file.lock()?;
    }
    let length = file.metadata()?.len();
    let tail = unended_line(&mut file, length)?;
    if is_whole(&tail) || (torn == Torn::Kept && !tail.is_empty()) {
        file.seek(SeekFrom::End(0))?;
        file.write_all(b"\n")?;
    } else if !tail.is_empty() {
        set_aside(path, &tail)?;
        file.set_len(length - tail.len() as u64)?;
    }
    let length = file.seek(SeekFrom::End(0))?;
    Ok((file, length, stand_in))
}

/// What follows the last line feed.
fn unended_line(file: &mut File, length: u64) -> io::Result<Vec<u8>> {
    let mut size = 1;
    while size <= MAX_RECORD_BYTES as u64 {
        let mut tail = vec![0; size.min(length) as usize];
        file.seek(SeekFrom::Start(length.saturating_sub(size)))?;
        file.read_exact(&mut tail)?;
        match tail.iter().rposition(|byte| *byte == b'\n') {
            Some(end) => return Ok(tail.split_off(end + 1)),
            None if size >= length => return Ok(tail),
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
    let mut path = journal.as_os_str().to_owned();
    path.push(".torn");
    let mut torn = File::options().append(true).create(true).open(path)?;
    torn.write_all(&[line, b"\n"].concat())?;
    torn.sync_data()?;
    files::sync_folder(files::folder_of(journal))
}
