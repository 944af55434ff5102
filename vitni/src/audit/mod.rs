//! Rebuilds the trees of receipts that arrive in any order, finds what is wrong or missing, and
//! adds up the costs.
//!
//! ```
//! # use vitni::{*, audit::Audit, verdict::Verdict};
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
//!
//! To total only some of the receipts, or to group them, give a [`Query`] to [`Audit::answer`].

mod billing;
pub mod bundle;
mod continuity;
mod entry;
mod families;
mod findings;
mod glance;
mod groups;
pub mod input;
#[cfg(feature = "serde")]
pub(crate) mod json;
mod logs;
mod names;
mod notes;
#[cfg(feature = "serde")]
mod outcome;
mod proofs;
mod query;
mod report;
mod rows;
mod scope;
mod survey;
mod table;
mod totals;
mod trees;
mod zone;

use alloc::vec::Vec;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::{
    encoding::Hash,
    receipt::{Reason, Receipt, Rejection},
    verify::Verdict,
};
pub use continuity::Continuity;
pub use findings::{Finding, Source};
pub use groups::Group;
use logs::Proved;
use names::{Name, Names};
pub use notes::{Note, NoteKind};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use outcome::Outcome;
pub use query::{Field, Query};
pub use report::Report;
use rows::{Place, Rejected, Relative, Row};
pub use totals::Totals;
pub use zone::Zone;
// The command line and the bindings draw their reports from these.
#[doc(hidden)]
pub use {
    billing::taking_back,
    entry::{AuditEntry, Position, ReceiptTree, Statement},
    glance::Glance,
    logs::ComparedLog,
    proofs::LooseProof,
    survey::{Survey, Surveyed},
};

/// What an audit with no log leaves unproved. [`Report::caveats`] has those of any audit.
pub const CAVEATS: [&str; 4] = [
    "A receipt shows what its performer said, not that the result or the cost was right.",
    "A receipt's parent and its action_ref are its own word.",
    "Summed wall_ms is not elapsed time: calls overlap, and a parent's time includes its children's.",
    "Without a log, nobody can tell that a leaf which no receipt lists was removed.",
];

/// Collects verdicts, keeping about 200 bytes of each.
#[derive(Debug, Default)]
pub struct Audit {
    rows: IndexMap<Hash, Row, RandomState>,
    names: Names,
    /// The hashes of the authorization tokens that receipts name.
    tokens: IndexSet<Hash, RandomState>,
    /// The ids that receipts named before any receipt with that id had come.
    awaited: Vec<Hash>,
    rejections: Vec<Rejected>,
    /// A row, and a child that it lists.
    children: Vec<(u32, Relative)>,
    /// A row, and the receipt that it withdraws.
    corrections: Vec<(u32, Relative)>,
    /// Each proof that is for none of the receipts, and what is wrong with it.
    unfit_proofs: Vec<(Place, Name)>,
    logs: logs::Logs,
}

impl Audit {
    /// An audit of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the verdict on a receipt in `file`. A receipt that comes twice is counted once.
    pub fn add(&mut self, file: &str, verdict: &Verdict) {
        self.add_verdict(file, verdict, false);
    }

    /// Adds a verdict whose receipt no [`Query`] selects. A rejection is still a finding.
    pub fn add_context(&mut self, file: &str, verdict: &Verdict) {
        self.add_verdict(file, verdict, true);
    }

    fn add_verdict(&mut self, file: &str, verdict: &Verdict, is_context: bool) {
        let place = Place { file: self.names.add(file), line: verdict.line };
        match &verdict.result {
            Ok(verified) => {
                let row = self.add_valid(place, verified, verified.kid(), is_context);
                self.logs.count(row, Proved::of(verified));
            }
            Err(rejection) => self.add_rejected(place, rejection),
        }
    }

    /// Gives the receipt's row.
    fn add_valid(&mut self, place: Place, receipt: &Receipt, kid: &str, is_context: bool) -> u32 {
        if let Some((row, _, copy)) = self.rows.get_full_mut(&receipt.id)
            && copy.rejected.is_none()
        {
            copy.is_context &= is_context;
            return row as u32;
        }
        let facts = Some(self.facts_of(receipt, Some(kid)));
        let row = Row { place, rejected: None, is_context, facts };
        let row = self.rows.insert_full(receipt.id, row).0 as u32;
        for child in &receipt.ext.children {
            let child = self.relative(*child);
            self.children.push((row, child));
        }
        if let Some(withdrawn) = receipt.ext.corrects.map(|id| self.relative(id)) {
            self.corrections.push((row, withdrawn));
        }
        row
    }

    fn add_rejected(&mut self, place: Place, rejection: &Rejection) {
        let reason = reason_in_journal(rejection);
        let row = rejection.receipt_id().map(|id| {
            self.find(&id).unwrap_or_else(|| {
                let facts = rejection.unverified_receipt().map(|it| self.facts_of(it, None));
                let row = Row { place, rejected: Some(reason), is_context: false, facts };
                self.rows.insert_full(id, row).0 as u32
            })
        });
        let detail = self.names.add(rejection.detail());
        self.rejections.push(Rejected { place, reason, detail, row });
    }

    /// Links the receipts, and judges the whole.
    pub fn finish(self) -> Report {
        self.answer(Query::new())
    }

    /// Links the receipts, and judges and totals those that `query` selects.
    pub fn answer(mut self, query: Query) -> Report {
        // A copy that lacks only its proof is no fault if another copy came with one.
        let is_valid = |row: u32| self.rows[row as usize].rejected.is_none();
        self.rejections
            .retain(|it| !(it.reason == Reason::ProofRequired && it.row.is_some_and(is_valid)));
        Report::new(self, query)
    }
}

/// To the protocol, a signature that is cut short is a bad signature. In a journal it is damage.
fn reason_in_journal(rejection: &Rejection) -> Reason {
    if rejection.member() == Some("signature") { Reason::Malformed } else { rejection.reason() }
}
