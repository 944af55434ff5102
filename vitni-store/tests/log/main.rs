//! The log on disk.

mod appending;
mod crashes;
mod damage;
mod fetching;
mod keys;
mod periods;
mod tiles;
mod witnessing;

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use vitni::{
    Hash,
    log::{Checkpoint, Entry, Proof, Trust},
};
use vitni_store::{Log, LogKey, LogWriter, StoreError};

fn entries(numbers: Range<u64>) -> Vec<Entry> {
    let entry = |number: u64| {
        let receipt_id = Hash::of(number.to_be_bytes());
        Entry { receipt_id, signed_hash: Hash::of(receipt_id.digest()) }
    };
    numbers.map(entry).collect()
}

/// A new log, beside its key.
struct Scratch {
    home: TempDir,
    folder: PathBuf,
    key: LogKey,
    trust: Trust,
}

impl Scratch {
    fn new() -> Self {
        Self::with(tempfile::tempdir().unwrap(), LogKey::generate("example.com/log").unwrap())
    }

    fn with(home: TempDir, key: LogKey) -> Self {
        let folder = home.path().join("log");
        LogWriter::create(&folder, &key, home.path().join("key")).unwrap();
        Self { trust: Trust::parse(key.vkeys().as_bytes()).unwrap(), home, folder, key }
    }

    /// Another empty log with the same key.
    fn twin(&self) -> Self {
        Self::with(tempfile::tempdir().unwrap(), self.key.clone())
    }

    fn writer(&self) -> LogWriter {
        LogWriter::open(&self.folder, self.key.clone()).unwrap()
    }

    /// How many were new.
    fn add(&self, numbers: Range<u64>) -> usize {
        self.writer().submit(entries(numbers)).wait().unwrap()
    }

    fn head(&self) -> Checkpoint {
        Log::open(&self.folder).unwrap().checkpoint().clone()
    }

    /// The entries of a log that passes its check.
    fn check(&self, since: Option<&Checkpoint>) -> Result<Vec<Entry>, StoreError> {
        let mut held = Vec::new();
        Log::open(&self.folder)?.check(&self.trust, since, |_, entry| held.push(entry))?;
        Ok(held)
    }

    /// A proof that verifies, if the log holds the entry.
    fn prove(&self, number: u64, witnesses: usize) -> Option<Proof> {
        let entry = entries(number..number + 1);
        let proof =
            Log::open(&self.folder).unwrap().prove(&entry, witnesses, None).unwrap().remove(0)?;
        proof.verify(&entry[0], &self.trust).unwrap();
        Some(proof)
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The file that an error blames, and why.
fn blamed<T: std::fmt::Debug>(result: Result<T, StoreError>) -> (PathBuf, String) {
    match result {
        Err(StoreError::BadLog { path, problem }) => (path, problem),
        other => panic!("the log was not found at fault: {other:?}"),
    }
}
