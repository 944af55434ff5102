//! An append-only file of receipts, one a line.

mod file;

use std::{
    io, mem,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError},
};

use vitni::{Action, Hash, Performer, Signer, signing::SignedReceipt};

use crate::StoreError;
use file::{JournalFile, Torn, is_other_file};

/// A file of receipts, one a line, that threads and processes can append to at once.
///
/// A line is on disk when [`append`](Self::append) returns, and threads that append together
/// share one sync. A last line that a crash left half written is moved to a file with `.torn` added
/// to the name. Each write looks the path up again, so the file can be rotated by renaming it.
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
    file: Mutex<JournalFile>,
    queue: Mutex<Queue>,
    written: Condvar,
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
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = path.as_ref();
        if is_other_file(path).map_err(StoreError::io("open the journal", path))? {
            let cause = "it is not a journal; name one, or a file that does not exist yet".into();
            return Err(StoreError::Refused { action: "append to", path: path.into(), cause });
        }
        Self::open_with(path, Torn::SetAside)
    }

    /// Opens a journal in which damage is evidence, so that a half-written line stays where it is.
    ///
    /// # Errors
    ///
    /// If it cannot be opened for writing.
    pub fn open_keeping_damage(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::open_with(path.as_ref(), Torn::Kept)
    }

    fn open_with(path: &Path, torn: Torn) -> Result<Self, StoreError> {
        let failed = StoreError::io("open the journal", path);
        let path = std::path::absolute(path).map_err(&failed)?;
        let file = Mutex::new(JournalFile::open(&path, torn).map_err(&failed)?);
        Ok(Self { path, file, queue: Mutex::default(), written: Condvar::new() })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The id of the last receipt in it, which a signer's next one names as
    /// [previous](Action::previous).
    ///
    /// # Errors
    ///
    /// If it cannot be read.
    pub fn last_id(&self) -> Result<Option<Hash>, StoreError> {
        let last = self.file().lock().and_then(|mut locked| locked.last_id());
        last.map_err(StoreError::io("read the journal", &self.path))
    }

    /// Signs a receipt that names the journal's last one as [previous](Action::previous), appends
    /// it, and waits until it is on disk. Processes that do so at once make one chain.
    ///
    /// # Errors
    ///
    /// If it cannot be signed or written.
    pub fn sign(
        &self,
        performer: &Performer<impl Signer>,
        action: Action,
    ) -> Result<SignedReceipt, StoreError> {
        let (failed, mut file) = (StoreError::io("write the journal", &self.path), self.file());
        let mut locked = file.lock().map_err(&failed)?;
        let signed = performer.sign(action.previous(locked.last_id().map_err(&failed)?))?;
        locked.append(&format!("{signed}\n")).map_err(&failed)?;
        Ok(signed)
    }

    /// Appends one line, such as a signed receipt, and waits until it is on disk.
    ///
    /// # Errors
    ///
    /// As for [`append_all`](Self::append_all).
    pub fn append(&self, line: &str) -> Result<(), StoreError> {
        self.append_all(&[line])
    }

    /// Appends lines together, and waits until they are on disk.
    ///
    /// # Errors
    ///
    /// If one holds a line break, or they cannot be written. No part of a line stays behind, and it
    /// is safe to try again: at worst a receipt is there twice, which an audit counts once.
    pub fn append_all(&self, lines: &[impl AsRef<str>]) -> Result<(), StoreError> {
        let failed = StoreError::io("write the journal", &self.path);
        // Two searches for one character each are faster than one search for either.
        if lines.iter().any(|line| line.as_ref().contains('\n') || line.as_ref().contains('\r')) {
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
            outcome.get_or_init(|| self.file().lock()?.append(&batch.lines));
            self.queue().is_writing = false;
            self.written.notify_all();
        }
        let outcome = outcome.wait().as_ref().copied();
        outcome.map_err(|cause| failed(io::Error::new(cause.kind(), cause.to_string())))
    }

    fn file(&self) -> MutexGuard<'_, JournalFile> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
