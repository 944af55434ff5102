//! Puts receipts and content on disk, and holds on to what could not be put there.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use vitni::{
    mcp::{Draft, Kept},
    members::LogPolicy,
};
use vitni_store::{ContentDir, Error, Journal, LogWriter};

use crate::logging::Proofs;

/// What has yet to be signed or written.
#[derive(Debug, Default)]
pub(crate) struct Unrecorded {
    pub(crate) drafts: Vec<Draft>,
    pub(crate) lines: Vec<String>,
    pub(crate) kept: Vec<Kept>,
    /// Receipts that are in the journal already, and need only their proofs.
    pub(crate) unlogged: Vec<String>,
}

#[derive(Debug, Default)]
struct Backlog {
    unrecorded: Unrecorded,
    /// Why the last attempt failed. New calls are refused while this is set, which bounds the rest.
    fault: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Records {
    pub(crate) journal: Option<Arc<Journal>>,
    pub(crate) log: Option<Arc<LogWriter>>,
    pub(crate) content: Option<Arc<ContentDir>>,
    pub(crate) warn: Arc<dyn Fn(&str) + Send + Sync>,
    backlog: Arc<Mutex<Backlog>>,
}

impl Records {
    pub(crate) fn new() -> Self {
        // Unlike `eprintln!`, this does not panic if stderr is closed.
        let warn = |warning: &str| {
            _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("vitni: {warning}\n").as_bytes(),
            );
        };
        Self {
            journal: None,
            log: None,
            content: None,
            warn: Arc::new(warn),
            backlog: Arc::default(),
        }
    }

    pub(crate) fn has_work(&self, batch: &Unrecorded) -> bool {
        let has_receipts = !batch.lines.is_empty() || !batch.unlogged.is_empty();
        ((self.journal.is_some() || self.log.is_some()) && has_receipts) || !batch.kept.is_empty()
    }

    /// Logs what the journal has and the log lacks, if there are both.
    pub(crate) fn catch_up(&self) -> Result<(), Error> {
        match (&self.log, &self.journal) {
            (Some(log), Some(journal)) => log.catch_up_with(journal).map(drop),
            _ => Ok(()),
        }
    }

    pub(crate) fn log_policy(&self) -> LogPolicy {
        if self.log.is_some() { LogPolicy::LoggedRequired } else { LogPolicy::BestEffort }
    }

    /// Writes the lines and the content, and waits for the disk. What fails goes to the backlog.
    pub(crate) fn write(
        &self,
        Unrecorded { mut kept, mut lines, mut unlogged, .. }: Unrecorded,
    ) -> Proofs {
        let mut fault = None;
        kept.retain(|Kept { hash, bytes }| {
            let failure =
                self.content.as_ref().and_then(|content| content.keep(*hash, bytes).err());
            failure.map(|error| fault = Some(error)).is_some()
        });
        if let Some(error) = fault {
            self.hold(Unrecorded { kept, ..Unrecorded::default() }, error.to_string());
        }
        if let Some(journal) = self.journal.as_ref().filter(|_| !lines.is_empty())
            && let Err(error) = journal.append_all(&lines)
        {
            // They wait for the log too, or an audit of the journal would find them withheld.
            let lines = mem::take(&mut lines);
            self.hold(Unrecorded { lines, ..Unrecorded::default() }, error.to_string());
        }
        unlogged.append(&mut lines);
        let log = self.log.as_ref().filter(|_| !unlogged.is_empty());
        log.map_or(Ok(Proofs::default()), |log| Proofs::of(&unlogged, log)).unwrap_or_else(
            |error| {
                self.hold(Unrecorded { unlogged, ..Unrecorded::default() }, error.to_string());
                Proofs::default()
            },
        )
    }

    pub(crate) fn hold(&self, more: Unrecorded, fault: String) {
        let mut backlog = self.backlog();
        backlog.unrecorded.drafts.extend(more.drafts);
        backlog.unrecorded.lines.extend(more.lines);
        backlog.unrecorded.kept.extend(more.kept);
        backlog.unrecorded.unlogged.extend(more.unlogged);
        if backlog.fault.replace(fault.clone()).is_none() {
            (self.warn)(&format!("{fault}; tool calls are refused until that works again"));
        }
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.backlog().fault.is_some()
    }

    /// What to try again. Call [`retried`](Self::retried) afterwards.
    pub(crate) fn take_backlog(&self) -> Option<Unrecorded> {
        let unrecorded = mem::take(&mut self.backlog().unrecorded);
        (!unrecorded.is_empty()).then_some(unrecorded)
    }

    pub(crate) fn retried(&self) {
        let mut backlog = self.backlog();
        if backlog.unrecorded.is_empty() && backlog.fault.take().is_some() {
            (self.warn)("receipts are being recorded again, those that had to wait included");
        }
    }

    /// Tells the receipts that never reached the journal, so that they are not lost with us; and
    /// how many were never signed, counting `unsigned` that are not in the backlog.
    pub(crate) fn give_up(&self, unsigned: usize) {
        let Unrecorded { drafts, lines, unlogged, .. } = self.take_backlog().unwrap_or_default();
        lines.iter().for_each(|line| (self.warn)(&format!("not in the journal: {line}")));
        unlogged.iter().for_each(|line| (self.warn)(&format!("not in the log: {line}")));
        let unsigned = unsigned + drafts.len();
        if unsigned > 0 {
            (self.warn)(&format!("{unsigned} receipts could not be signed"));
        }
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Unrecorded {
    fn is_empty(&self) -> bool {
        self.drafts.is_empty()
            && self.lines.is_empty()
            && self.kept.is_empty()
            && self.unlogged.is_empty()
    }
}
