//! Single receipts and trees, as a report shows them.

use super::{
    ComparedLog, Field, Report, Source, Totals,
    rows::Facts,
    trees::{Link, Visit},
};
use crate::{
    encoding::{Hash, Timestamp},
    receipt::{Amount, Reason, Status},
};

/// A receipt in a report, or a line that could not be read as one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AuditEntry<'a> {
    /// Where the receipt was read.
    pub source: Source<'a>,
    /// The receipt's id, if it has a payload.
    pub id: Option<Hash>,
    /// Whether the receipt is in the totals.
    pub is_counted: bool,
    /// Whether the receipt verifies and is not selected.
    pub is_context: bool,
    /// Whether its performer withdrew the receipt, or reversed its payment.
    pub is_taken_back: bool,
    /// Where the receipt stands in its tree, if its whole path to a root verifies.
    pub position: Option<Position>,
    /// Why the receipt is left out, unless that is only for an ancestor's fault.
    pub reason: Option<Reason>,
    /// What the receipt says, if it is well formed. Anyone may have written one that is left out.
    pub statement: Option<Statement<'a>>,
}

/// Where a receipt stands in its tree.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Position {
    /// The id of the tree's root.
    pub root: Hash,
    /// The `action_ref` of that root.
    pub principal: Option<Hash>,
    /// How many ancestors the receipt has.
    pub depth: usize,
    /// Whether the receipt is the last child of its parent.
    pub is_last: bool,
}

/// What an audit keeps of a [`Receipt`](crate::Receipt). The fields mean what they do there.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Statement<'a> {
    /// Who signed.
    pub performer_id: &'a str,
    /// The binding, and the tool or skill.
    pub method: &'a str,
    /// Who asked.
    pub requester_id: Option<&'a str>,
    /// Who asked for the call at the root of the tree.
    pub root_requester_id: Option<&'a str>,
    /// The W3C trace id.
    pub trace: Option<&'a str>,
    /// The parent's id.
    pub parent_id: Option<Hash>,
    /// Who signed that parent, by this receipt's account.
    pub parent_performer_id: Option<&'a str>,
    /// The hash of the authorization token.
    pub action_ref: Option<Hash>,
    /// Model tokens.
    pub tokens: &'a Amount,
    /// Millionths of a US dollar.
    pub usd_micros: &'a Amount,
    /// Milliseconds.
    pub wall_ms: &'a Amount,
    /// A reference to a payment.
    pub rail_ref: Option<&'a str>,
    /// How the action ended. A started receipt has no outcome.
    pub status: Option<Status>,
    /// When, by the performer's own clock.
    pub ts: Timestamp,
}

/// A root and all that verifies beneath it.
#[derive(Clone, Copy, Debug)]
pub struct ReceiptTree<'a> {
    report: &'a Report,
    visits: &'a [Visit],
}

impl<'a> ReceiptTree<'a> {
    /// The id of the root.
    pub fn root(self) -> Hash {
        self.report.audit.id(self.visits[0].row)
    }

    /// The costs of the tree's counted receipts.
    pub fn totals(self) -> Totals {
        self.report.sum(self.counted_rows())
    }

    /// The receipts, context included, each before those beneath it and children in order of time.
    pub fn entries(self) -> impl ExactSizeIterator<Item = AuditEntry<'a>> {
        self.visits.iter().map(move |visit| self.report.entry(visit.row))
    }

    fn counted_rows(self) -> impl Iterator<Item = u32> {
        self.visits.iter().map(|visit| visit.row).filter(move |&row| self.report.is_counted(row))
    }
}

#[doc(hidden)]
impl Report {
    /// The trees that hold a counted receipt, in order of their roots' times.
    pub fn trees(&self) -> impl Iterator<Item = ReceiptTree<'_>> {
        let visits = &self.trees.visits;
        let trees = self.trees.siblings(0, visits.len() as u32).map(|root| ReceiptTree {
            report: self,
            visits: &visits[root as usize..visits[root as usize].end as usize],
        });
        trees.filter(|tree| tree.counted_rows().next().is_some())
    }

    /// The counted receipts, in order of their own times.
    pub fn timeline(&self) -> impl DoubleEndedIterator<Item = AuditEntry<'_>> {
        let rows = self.trees.timeline.iter().filter(|&&row| self.is_counted(row));
        rows.map(|&row| self.entry(row))
    }

    /// Every distinct receipt in the order read, then each line without an id, and then what is
    /// wrong with proofs and logs.
    pub fn entries(&self) -> impl Iterator<Item = AuditEntry<'_>> {
        let without_id = self.audit.rejections.iter().filter(|rejected| rejected.row.is_none());
        let without_id = without_id.map(|it| fault(self.audit.source(it.place), None, it.reason));
        let proofs = self.audit.unfit_proofs.iter();
        let proofs =
            proofs.map(|(place, _)| fault(self.audit.source(*place), None, Reason::BadProof));
        let of_logs = self.logs().iter().flat_map(ComparedLog::findings);
        (self.audit.all_rows().map(|row| self.entry(row)))
            .chain(without_id)
            .chain(proofs)
            .chain(of_logs.map(|it| fault(it.source, it.receipt_id, it.reason)))
    }
}

fn fault(source: Source, id: Option<Hash>, reason: Reason) -> AuditEntry {
    AuditEntry {
        source,
        id,
        is_counted: false,
        is_context: false,
        is_taken_back: false,
        position: None,
        reason: Some(reason),
        statement: None,
    }
}

impl Report {
    /// The distinct receipt with this number, from 0, in the order read.
    #[doc(hidden)]
    pub fn entry(&self, row: u32) -> AuditEntry<'_> {
        let (stored, link) = (self.audit.row(row), self.trees.links[row as usize]);
        let position = self.trees.visit(row).map(|Visit { depth, root, end, .. }| {
            let root = self.trees.visits[root as usize].row;
            let goes_on = |parent| self.trees.visit(parent).is_some_and(|parent| parent.end > end);
            Position {
                root: self.audit.id(root),
                principal: self.audit.valid(root).and_then(|root| self.audit.action_ref(root)),
                depth: depth as usize,
                is_last: !matches!(link, Link::Child(parent) if goes_on(parent)),
            }
        });
        let doubts = self.billing.of(row);
        AuditEntry {
            source: self.audit.source(stored.place),
            id: Some(self.audit.id(row)),
            is_counted: self.is_counted(row),
            is_context: self.is_context(row),
            is_taken_back: doubts.is_withdrawn || doubts.is_reversed,
            position,
            reason: stored.rejected.or(link.fault()),
            statement: stored.facts.as_ref().map(|facts| self.statement(row, facts)),
        }
    }

    fn statement<'a>(&'a self, row: u32, facts: &'a Facts) -> Statement<'a> {
        let name = |name| self.audit.names.get(name);
        let [tokens, usd_micros, wall_ms] = &facts.cost;
        Statement {
            performer_id: name(facts.performer),
            method: name(facts.method),
            requester_id: facts.requester.map(name),
            root_requester_id: self.scope[row as usize].root_requester.map(name),
            trace: self.audit.text(facts, Field::Trace),
            parent_id: facts.parent.map(|parent| self.audit.id_of(parent)),
            parent_performer_id: facts.parent_performer.map(name),
            action_ref: self.audit.action_ref(facts),
            tokens,
            usd_micros,
            wall_ms,
            rail_ref: facts.rail_ref.map(name),
            status: facts.outcome(),
            ts: facts.ts,
        }
    }
}
