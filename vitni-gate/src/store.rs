//! `.vitni`: the journal, and its receipts' documents.

use std::{
    fs,
    path::{Path, PathBuf},
};

use vitni::{
    Hash, Performer,
    input::{self, MAX_RECORD_BYTES, Record},
    signing::SignedReceipt,
};
use vitni_store::{ContentDir, Journal};

use crate::{
    GateError,
    rules::{History, NextReceipt},
};

pub(crate) const FOLDER: &str = ".vitni";
pub(crate) const JOURNAL: &str = "journal.jsonl";
const CONTENT: &str = "content";
pub(crate) const LOCK: &str = "lock";

pub(crate) struct Store(PathBuf);

impl Store {
    pub(crate) fn new(root: &Path) -> Self {
        Self(root.join(FOLDER))
    }

    /// A journal that does not exist yet has no records.
    pub(crate) fn read(&self) -> Result<JournalFile, GateError> {
        self.refuse_links()?;
        let path = self.0.join(JOURNAL);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(JournalFile::default());
        }
        JournalFile::read(&path)
    }

    pub(crate) fn content(&self) -> Option<ContentDir> {
        ContentDir::open(self.0.join(CONTENT)).ok()
    }

    /// Makes the folder ready for writing.
    pub(crate) fn create(&self) -> Result<(Journal, ContentDir), GateError> {
        self.refuse_links()?;
        fs::create_dir_all(&self.0).map_err(GateError::io("create", &self.0))?;
        // A line that was cut short may have been a failure, so it has to go on blocking.
        let journal = Journal::open_keeping_damage(self.0.join(JOURNAL))?;
        Ok((journal, ContentDir::create(self.0.join(CONTENT))?))
    }

    /// Signs and appends what `draft` makes of the journal. Signers take turns, so that each
    /// receipt names the one before.
    pub(crate) fn append(
        &self,
        signer: &Performer,
        draft: impl FnOnce(&History) -> Result<NextReceipt, GateError>,
    ) -> Result<SignedReceipt, GateError> {
        let (journal, content) = self.create()?;
        let path = self.0.join(LOCK);
        let _lock = vitni_store::lock_file(&path).map_err(GateError::io("lock", &path))?;

        let NextReceipt { action, documents: [inputs, outputs], .. } =
            draft(&self.history(signer)?)?;
        let signed = signer.sign(action)?;
        let keep = |document: &str| content.keep(Hash::of(document), document.as_bytes());
        let kept = rayon::join(|| keep(&inputs), || keep(&outputs));
        kept.0.and(kept.1)?;
        journal.append(&signed)?;
        Ok(signed)
    }

    pub(crate) fn history(&self, signer: &Performer) -> Result<History, GateError> {
        Ok(input::with_receipts(&self.read()?.records, |found| History::of_signer(found, signer)))
    }

    /// Whoever writes the checkout must not steer a signer's writes into a key or the keyring.
    pub(crate) fn refuse_links(&self) -> Result<(), GateError> {
        let names = [JOURNAL, CONTENT, LOCK];
        for path in names.iter().map(|name| self.0.join(name)).chain([self.0.clone()]) {
            if path.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
                return Err(GateError::LinkInStore(path));
            }
        }
        Ok(())
    }
}

/// A journal or a bundle, read but not verified.
#[derive(Default)]
pub(crate) struct JournalFile {
    pub(crate) records: Vec<Record>,
    /// The numbers of the lines that git wrote around a conflict.
    pub(crate) conflict_markers: Vec<u64>,
}

impl JournalFile {
    pub(crate) fn read(path: &Path) -> Result<Self, GateError> {
        let failed = |cause| GateError::Journal { path: path.into(), cause };
        let text = vitni_store::read_text(path, MAX_RECORD_BYTES).map_err(failed)?;
        let records = vitni_store::split_records(&text).map_err(failed)?;
        let is_marker = |line: &[u8]| b"<=>|".iter().any(|sign| line.starts_with(&[*sign; 7]));
        let lines = (1..).zip(text.split(|byte| *byte == b'\n'));
        let conflict_markers = lines.filter(|(_, line)| is_marker(line)).map(|it| it.0).collect();
        Ok(Self { records, conflict_markers })
    }
}
