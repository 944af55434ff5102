//! What goes into an outbox, and what it asks of its host.

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::slice;

use crate::{
    encoding::{Hash, Timestamp},
    gateway::Accepted,
    receipt::{Status, content::Kept},
    sign::{Action, Performer, SignError, Stamp, UnsignedReceipt, seal::Seal},
};

/// A receipt to sign.
#[derive(Clone, Debug)]
pub struct Draft {
    pub(crate) action: Action,
    pub(crate) ts: Timestamp,
    pub(crate) nonce: [u8; 32],
    pub(crate) seal: Seal,
    /// Whether the receipt goes out in a result. If not, it is lost unless it is journalled.
    pub(crate) is_attached: bool,
}

impl Draft {
    /// The first of the two steps of signing. Go on with [`Performer::complete`], or with
    /// [`UnsignedReceipt::finish`] for a key that is elsewhere.
    ///
    /// # Errors
    ///
    /// If the receipt would pass a limit.
    pub fn prepare<S>(&self, performer: &Performer<S>) -> Result<UnsignedReceipt, SignError> {
        let unsigned = performer.prepare_text(self.payload(performer.id())?)?;
        self.seal.contents().as_parent = Some(unsigned.as_parent.clone());
        Ok(unsigned)
    }

    /// How the call ended, unless this is its started receipt.
    pub fn outcome(&self) -> Option<Status> {
        self.action.outcome()
    }

    pub(super) fn payload(&self, performer_id: &str) -> Result<String, SignError> {
        self.action.payload(performer_id, &Stamp { ts: self.ts, nonce: self.nonce })
    }
}

/// What an [`Outbox`](super::Outbox) asks its host to do. An `owner` is the number under which the
/// work was posted.
#[derive(Debug)]
pub enum Errand {
    /// Sign a receipt, and report to [`Outbox::signed`](super::Outbox::signed). Several of these
    /// may be under way at once.
    Sign {
        /// Names the errand in the report.
        ticket: u64,
        /// `None` on a further try, for which any holder of the key will do.
        owner: Option<u64>,
        /// What to sign.
        receipt: UnsignedReceipt,
    },
    /// Put parcels on disk, and report to [`Outbox::written`](super::Outbox::written).
    Write {
        /// The owner of the first parcel.
        owner: u64,
        /// Lines for the journal, or entries for the log, or one parcel of another kind.
        parcels: Vec<Arc<Parcel>>,
    },
    /// Show the operator this line at once. It may hold a receipt that is on no disk.
    Warn(String),
}

/// Something to put on disk.
#[derive(Debug)]
pub enum Parcel {
    /// A signed receipt, for the journal.
    Receipt(String),
    /// A receipt that a checker verified, for the journal.
    Accepted(Box<Accepted>),
    /// A signed receipt, for the log.
    LogEntry(String),
    /// A call's arguments, answers or result.
    Content(Kept),
    /// The record of a task, which replaces any earlier one of that name. `None` removes it.
    Task(Hash, Option<String>),
    /// A line of JSON about a reply that a checker refused.
    Refused(String),
}

impl Parcel {
    /// The receipts in it, a line each.
    pub fn lines(&self) -> &[String] {
        match self {
            Self::Receipt(line) | Self::LogEntry(line) => slice::from_ref(line),
            Self::Accepted(accepted) => &accepted.journal_lines,
            Self::Content(_) | Self::Task(..) | Self::Refused(_) => &[],
        }
    }
}
