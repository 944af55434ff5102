//! Appending, from any number of threads and processes.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{self, Receiver, SyncSender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use vitni::{
    Timestamp,
    log::{Entry, Proof, merkle},
};

use super::{
    CHECKPOINT, HISTORY, LogKey,
    append::{Appender, Placed},
    durable,
    prover::Prover,
};
use crate::{KeyPath, StoreError, files};

/// How many requests may wait, and so share a checkpoint, before callers are held up.
const QUEUE: usize = 1024;

/// How long without an append counts as idle.
const IDLE: Duration = Duration::from_millis(500);

/// Appends to a log. Share it: appends that arrive together get one checkpoint and share its syncs.
/// Other processes may append to the same folder, and take turns with this one.
///
/// ```
/// # use vitni::{*, log::*};
/// # use vitni_store::*;
/// # let scratch = tempfile::tempdir()?;
/// # let (folder, key_path) = (scratch.path().join("log"), scratch.path().join("log.key"));
/// # let performer = Performer::new("srv", "ed-1", SigningKey::generate());
/// # let signed = performer.sign(Action::local("greet", "Ada", "Hello, Ada")?)?;
/// LogWriter::create(&folder, &LogKey::generate("example.com/log")?, &key_path)?;
///
/// let log = LogWriter::open(&folder, read_log_key(&key_path)?)?;
/// let proofs = log.append(&[Entry::of(&signed)?])?;
/// assert_eq!(proofs[0].index, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct LogWriter {
    pub(super) folder: PathBuf,
    key: LogKey,
    /// Fields are dropped in order: closing the queue is what ends the thread.
    queue: SyncSender<Request>,
    _thread: Joined,
}

#[derive(Debug)]
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

struct Request {
    entries: Vec<Entry>,
    wants_proofs: bool,
    reply: SyncSender<Reply>,
}

/// How many of the entries were new, and their proofs if they were wanted.
type Reply = Result<(usize, Vec<Proof>), StoreError>;

/// Entries that are on their way into the log.
#[derive(Debug)]
#[must_use = "entries are not known to be in the log until this is waited for"]
pub struct Pending(Receiver<Reply>);

impl Pending {
    /// Waits until the entries are on disk, and says how many the log did not hold before.
    ///
    /// # Errors
    ///
    /// As for [`LogWriter::append`].
    pub fn wait(self) -> Result<usize, StoreError> {
        self.reply().map(|(new, _)| new)
    }

    /// The result of [`wait`](Self::wait), if that is ready now. Only one call gets the result.
    pub fn try_wait(&self) -> Option<Result<usize, StoreError>> {
        Some(self.0.try_recv().ok()?.map(|(new, _)| new))
    }

    fn reply(self) -> Reply {
        self.0.recv().expect("the log's thread answers every request")
    }
}

impl LogWriter {
    /// Makes an empty log, and its private key file, which only its owner can read.
    ///
    /// # Errors
    ///
    /// If the folder has a log, the key file exists or would be published with the folder, or
    /// either cannot be written.
    pub fn create(
        folder: impl AsRef<Path>,
        key: &LogKey,
        key_path: impl Into<KeyPath>,
    ) -> Result<(), StoreError> {
        let (folder, key_path, action) = (folder.as_ref(), key_path.into(), "make a log in");
        let refuse = |cause: &str| {
            Err(StoreError::Refused { action, path: folder.into(), cause: cause.into() })
        };
        let _lock = durable::claim(folder, action)?;
        if files::is_inside(key_path.expose(), folder) {
            return refuse("its private key would be inside it, and be published with it");
        }
        if [CHECKPOINT, HISTORY, "tile"].iter().any(|name| folder.join(name).exists()) {
            return refuse("it has a log already");
        }
        key_path.create(&key.to_file())?;
        let first = key.sign(0, merkle::empty(), Timestamp::now());
        // A key whose log was never made is of no use, and would be in the way of another try.
        let published = durable::publish(folder, &first, HISTORY);
        if published.is_err() && !folder.join(HISTORY).exists() {
            _ = fs::remove_file(key_path.expose());
        }
        published?;
        durable::sync(&[folder.join("..")])
    }

    /// Opens a log for appending, and finishes whatever a crash left undone.
    ///
    /// # Errors
    ///
    /// If the folder is no log, is another key's, is damaged, or cannot be written.
    pub fn open(folder: impl AsRef<Path>, key: LogKey) -> Result<Self, StoreError> {
        let folder = folder.as_ref();
        let failed = StoreError::io("open the log", folder);
        let folder = std::path::absolute(folder).map_err(&failed)?;
        let appender = Appender::open(&folder, key.clone())?;
        let (queue, requests) = mpsc::sync_channel(QUEUE);
        let thread = thread::Builder::new().name("vitni log".into());
        let thread = thread.spawn(move || serve(appender, &requests)).map_err(failed)?;
        Ok(Self { folder, key, queue, _thread: Joined(Some(thread)) })
    }

    /// The private key that it was opened with.
    pub fn key(&self) -> &LogKey {
        &self.key
    }

    /// Appends entries, waits until they are on disk, and gives the proof of each. An entry that the
    /// log holds already keeps its place and its first proof.
    ///
    /// # Errors
    ///
    /// If the log is damaged or cannot be written. It is safe to try again.
    pub fn append(&self, entries: &[Entry]) -> Result<Vec<Proof>, StoreError> {
        self.request(entries.into(), true).reply().map(|(_, proofs)| proofs)
    }

    /// Starts to append entries, after those given earlier, and makes no proofs.
    pub fn submit(&self, entries: Vec<Entry>) -> Pending {
        self.request(entries, false)
    }

    fn request(&self, entries: Vec<Entry>, wants_proofs: bool) -> Pending {
        let (reply, pending) = mpsc::sync_channel(1);
        _ = self.queue.send(Request { entries, wants_proofs, reply });
        Pending(pending)
    }
}

fn serve(mut appender: Appender, requests: &Receiver<Request>) {
    while let Ok(first) = requests.recv() {
        let mut next = Ok(first);
        while let Ok(first) = next {
            answer(
                &mut appender,
                [first].into_iter().chain(requests.try_iter().take(QUEUE)).collect(),
            );
            next = requests.recv_timeout(IDLE);
        }
        // The entries are on disk whatever happens here, and the next append reports a lasting fault.
        if let Err(cause) = appender.tidy() {
            tracing::debug!("{cause}");
        }
    }
}

fn answer(appender: &mut Appender, requests: Vec<Request>) {
    let entries: Vec<_> = requests.iter().flat_map(|request| &request.entries).copied().collect();
    let mut placed = appender.append(&entries).map(Vec::into_iter).map_err(Arc::new);
    let mut prover = Prover::new(&mut appender.reader.tiles, None);
    let mut reply = |request: &Request| -> Reply {
        let placed = placed.as_mut().map_err(|error| StoreError::Shared(error.clone()))?;
        let placed: Vec<Placed> = placed.take(request.entries.len()).collect();
        let wanted = placed.iter().zip(&request.entries).filter(|_| request.wants_proofs);
        let proofs = wanted.map(|(placed, entry)| prover.prove(placed.position, entry));
        Ok((
            placed.iter().filter(|placed| placed.is_new).count(),
            proofs.collect::<Result<_, _>>()?,
        ))
    };
    for request in requests {
        _ = request.reply.send(reply(&request));
    }
}
