//! Rebuilds the trees of receipts that arrive in any order, finds what is wrong or missing, and
//! adds up the costs.
//!
//! ```
//! # use vitni::{*, audit::Audit};
//! # let performer = Performer::new("srv", "k1", SigningKey::generate());
//! # let mut keyring = Keyring::new();
//! # keyring.trust(&performer)?;
//! # let verifier = Verifier::new(keyring);
//! let root = performer.sign(Action::local("plan", "in", "out")?.cost(Cost::new(5, 100, 2)))?;
//! let leaf = performer.sign(Action::local("do", "in", "out")?.cost(Cost::new(7, 50, 1)).parent(&root))?;
//!
//! let mut audit = Audit::new();
//! for (line, result) in (1..).zip(verifier.verify_all(&[leaf, root], &Expect::any())) {
//!     audit.add("journal", &Verdict { line, result });
//! }
//! let report = audit.finish();
//! assert!(report.is_valid());
//! assert_eq!(report.totals().tokens.to_string(), "12");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bundle;
mod entry;
mod findings;
pub mod input;
mod json;
mod logs;
mod report;
mod totals;
mod trees;

use alloc::{boxed::Box, vec::Vec};
use core::num::NonZeroU32;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet, map};

use crate::{
    encoding::{Hash, Timestamp},
    receipt::{Amount, Phase, Reason, Receipt, Status},
    verify::{Verdict, Verified},
};
pub use entry::{Entry, Position, Statement};
pub use findings::{Finding, Note, NoteKind, Source};
pub use logs::ComparedLog;
pub use report::{Group, Report, Tree};
pub use totals::Totals;

/// What an audit with no log leaves unproved. [`Report::caveats`] has those of any audit.
pub const CAVEATS: [&str; 4] = [
    "A receipt shows what its performer said, not that the result or the cost was right.",
    "A receipt's parent and its action_ref are its own word.",
    "Summed wall_ms is not elapsed time: calls overlap, and a parent's time includes its children's.",
    "Without a log, nobody can tell that a leaf which no receipt lists was removed.",
];

/// Collects verdicts, keeping about 250 bytes of each.
#[derive(Debug, Default)]
pub struct Audit {
    rows: IndexMap<Hash, Row, RandomState>,
    names: Names,
    rejections: Vec<Rejected>,
    /// A row, and a child that it lists.
    children: Vec<(u32, Hash)>,
    /// A row, and the receipt that it withdraws.
    corrections: Vec<(u32, Hash)>,
    logs: logs::Logs,
}

/// Each distinct string, stored once.
#[derive(Debug, Default)]
struct Names(IndexSet<Box<str>, RandomState>);

/// Counted from 1, so that an `Option<Name>` takes no more room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Name(NonZeroU32);

impl Names {
    fn add(&mut self, text: &str) -> Name {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Name(NonZeroU32::MIN.saturating_add(index as u32))
    }

    fn get(&self, name: Name) -> &str {
        &self.0[name.0.get() as usize - 1]
    }
}

#[derive(Clone, Copy, Debug)]
struct Place {
    file: Name,
    line: u64,
}

/// One receipt id.
#[derive(Debug)]
struct Row {
    place: Place,
    /// Why it fails, if no copy of it verifies.
    rejected: Option<Reason>,
    /// None if it is rejected and not even well formed.
    facts: Option<Facts>,
}

/// The part of a receipt that a report needs.
#[derive(Debug)]
struct Facts {
    performer: Name,
    method: Name,
    requester: Option<Name>,
    rail_ref: Option<Name>,
    parent: Option<Hash>,
    parent_performer: Option<Name>,
    action_ref: Option<Hash>,
    /// Tokens, micro-dollars and milliseconds.
    cost: [Amount; 3],
    status: Status,
    phase: Option<Phase>,
    ts: Timestamp,
}

/// One rejected line, or rejected copy of a receipt.
#[derive(Debug)]
struct Rejected {
    place: Place,
    reason: Reason,
    detail: Name,
    row: Option<u32>,
}

impl Audit {
    /// An audit of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the verdict on a receipt in `file`. A receipt that comes twice is counted once.
    pub fn add(&mut self, file: &str, verdict: &Verdict) {
        let place = Place { file: self.names.add(file), line: verdict.line };
        match &verdict.result {
            Ok(verified) => self.add_valid(place, verified),
            Err(rejection) => {
                // To the protocol a signature that is cut short is a bad one. In a journal it is damage.
                let is_cut_short = rejection.member() == Some("signature");
                let reason = if is_cut_short { Reason::Malformed } else { rejection.reason() };
                let detail = self.names.add(rejection.detail());
                let row = rejection.receipt_id().map(|id| {
                    let entry = self.rows.entry(id);
                    let index = entry.index() as u32;
                    let mut facts = || {
                        rejection
                            .unverified_receipt()
                            .map(|receipt| Facts::of(receipt, &mut self.names))
                    };
                    entry.or_insert_with(|| Row { place, rejected: Some(reason), facts: facts() });
                    index
                });
                self.rejections.push(Rejected { place, reason, detail, row });
            }
        }
    }

    fn add_valid(&mut self, place: Place, receipt: &Verified) {
        let entry = self.rows.entry(receipt.id);
        let index = entry.index() as u32;
        self.logs.count(index, receipt);
        if matches!(&entry, map::Entry::Occupied(copy) if copy.get().rejected.is_none()) {
            return;
        }
        entry.insert_entry(Row {
            place,
            rejected: None,
            facts: Some(Facts::of(receipt, &mut self.names)),
        });
        self.children.extend(receipt.ext.children.iter().map(|child| (index, *child)));
        self.corrections.extend(receipt.ext.corrects.map(|corrected| (index, corrected)));
    }

    /// Links the receipts, and judges the whole.
    pub fn finish(mut self) -> Report {
        // A copy that lacks only its proof is no fault if another copy came with one.
        let is_valid = |row: u32| self.rows[row as usize].rejected.is_none();
        self.rejections
            .retain(|it| !(it.reason == Reason::ProofRequired && it.row.is_some_and(is_valid)));
        Report::new(self)
    }

    fn id(&self, row: u32) -> Hash {
        self.rows.keys()[row as usize]
    }

    fn row(&self, row: u32) -> &Row {
        &self.rows[row as usize]
    }

    fn find(&self, id: &Hash) -> Option<u32> {
        self.rows.get_index_of(id).map(|row| row as u32)
    }

    /// What a receipt says, if it verifies.
    fn valid(&self, row: u32) -> Option<&Facts> {
        let Row { rejected, facts, .. } = self.row(row);
        facts.as_ref().filter(|_| rejected.is_none())
    }

    fn source(&self, place: Place) -> Source<'_> {
        Source { file: self.names.get(place.file), line: place.line }
    }
}

impl Facts {
    fn of(receipt: &Receipt, names: &mut Names) -> Self {
        let Receipt { cost, parent, .. } = receipt;
        Self {
            performer: names.add(&receipt.performer_id),
            method: names.add(receipt.method.as_str()),
            requester: receipt.requester_id.as_ref().map(|id| names.add(id)),
            rail_ref: cost.rail_ref.as_ref().map(|rail_ref| names.add(rail_ref)),
            parent: parent.as_ref().map(|parent| parent.receipt_id),
            parent_performer: parent
                .as_ref()
                .and_then(|parent| parent.performer_id.as_ref())
                .map(|id| names.add(id)),
            action_ref: receipt.action_ref,
            cost: [cost.tokens.clone(), cost.usd_micros.clone(), cost.wall_ms.clone()],
            status: receipt.status,
            phase: receipt.ext.phase,
            ts: receipt.ts,
        }
    }
}
