//! `.vitni`: the journal, and its receipts' documents.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use vitni::{
    Hash, Performer, SignedReceipt,
    gate::{Draft, History},
    input::{self, Record},
};
use vitni_store::{ContentDir, Journal};

use crate::{exit::advise, input::read_whole};

pub(super) const FOLDER: &str = ".vitni";
const JOURNAL: &str = "journal.jsonl";
const CONTENT: &str = "content";
const LOCK: &str = "lock";

pub(super) struct Store(PathBuf);

impl Store {
    pub(super) fn new(root: &Path) -> Self {
        Self(root.join(FOLDER))
    }

    /// No journal is an empty one.
    pub(super) fn records(&self) -> anyhow::Result<Vec<Record>> {
        self.refuse_links()?;
        let path = self.0.join(JOURNAL);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(Vec::new());
        }
        read_whole("the journal", &path).map_err(|error| {
            let advice = "If it has grown too long, move it away, then accept and run again.";
            advise(format_args!("{error:#}"), advice)
        })
    }

    pub(super) fn content(&self) -> Option<ContentDir> {
        ContentDir::open(self.0.join(CONTENT)).ok()
    }

    /// Makes the folder ready for writing.
    pub(super) fn create(&self) -> anyhow::Result<(Journal, ContentDir)> {
        self.refuse_links()?;
        fs::create_dir_all(&self.0)
            .with_context(|| format!("cannot create {}", self.0.display()))?;
        // A line that was cut short may have been a failure, so it has to go on blocking.
        let journal = Journal::open_keeping_damage(self.0.join(JOURNAL))?;
        Ok((journal, ContentDir::create(self.0.join(CONTENT))?))
    }

    /// Signs and appends what `draft` makes of the journal. Signers take turns, so that each
    /// receipt names the one before.
    pub(super) fn append(
        &self,
        signer: &Performer,
        draft: impl FnOnce(&History) -> anyhow::Result<Draft>,
    ) -> anyhow::Result<SignedReceipt> {
        let (journal, content) = self.create()?;
        let path = self.0.join(LOCK);
        let _lock = vitni_store::lock_file(&path)
            .with_context(|| format!("cannot lock {}", path.display()))?;

        let Draft { action, documents: [inputs, outputs], .. } = draft(&self.history(signer)?)?;
        let signed = signer.sign(action)?;
        let keep = |document: &str| content.keep(Hash::of(document), document.as_bytes());
        let kept = rayon::join(|| keep(&inputs), || keep(&outputs));
        kept.0.and(kept.1)?;
        journal.append(&signed)?;
        Ok(signed)
    }

    pub(super) fn history(&self, signer: &Performer) -> anyhow::Result<History> {
        Ok(input::with_receipts(&self.records()?, |found| History::of_signer(found, signer)))
    }

    /// Whoever writes the checkout must not steer a signer's writes into a key or the keyring.
    fn refuse_links(&self) -> anyhow::Result<()> {
        let names = [JOURNAL, CONTENT, LOCK];
        for path in names.iter().map(|name| self.0.join(name)).chain([self.0.clone()]) {
            if path.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
                let error = format!("{} is a link or a special file", path.display());
                return Err(advise(error, "Remove it, or put the real thing in its place."));
            }
        }
        Ok(())
    }
}
