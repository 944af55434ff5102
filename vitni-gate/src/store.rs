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
const JOURNAL: &str = "journal.jsonl";
const CONTENT: &str = "content";
const LOCK: &str = "lock";

pub(crate) struct Store(PathBuf);

impl Store {
    pub(crate) fn new(root: &Path) -> Self {
        Self(root.join(FOLDER))
    }

    /// A journal that does not exist yet has no records.
    pub(crate) fn records(&self) -> Result<Vec<Record>, GateError> {
        self.refuse_links()?;
        let path = self.0.join(JOURNAL);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(Vec::new());
        }
        read_journal(&path)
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
        Ok(input::with_receipts(&self.records()?, |found| History::of_signer(found, signer)))
    }

    /// Whoever writes the checkout must not steer a signer's writes into a key or the keyring.
    fn refuse_links(&self) -> Result<(), GateError> {
        let names = [JOURNAL, CONTENT, LOCK];
        for path in names.iter().map(|name| self.0.join(name)).chain([self.0.clone()]) {
            if path.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
                return Err(GateError::LinkInStore(path));
            }
        }
        Ok(())
    }
}

pub(crate) fn read_journal(path: &Path) -> Result<Vec<Record>, GateError> {
    vitni_store::read_limited(path, MAX_RECORD_BYTES)
        .and_then(|bytes| vitni_store::split_records(&bytes))
        .map_err(|cause| GateError::Journal { path: path.into(), cause })
}
