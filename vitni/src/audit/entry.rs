//! One receipt, as a report shows it.

use super::{
    Facts, Place, Report, Source,
    trees::{Link, Visit},
};
use crate::{
    encoding::{Hash, Timestamp},
    receipt::{Amount, Phase, Reason, Status},
};

/// A receipt in a report, or a line that could not be read as one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// Where it was read.
    pub source: Source<'a>,
    /// Its id, if it has a payload.
    pub id: Option<Hash>,
    /// Where it stands in its tree, if it is counted.
    pub position: Option<Position>,
    /// Why it is left out, unless that is only for an ancestor's fault.
    pub reason: Option<Reason>,
    /// What it says, if it is well formed. Unless it is counted, anyone may have written this.
    pub statement: Option<Statement<'a>>,
}

/// Where a counted receipt stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Position {
    /// The id of its tree's root.
    pub root: Hash,
    /// The `action_ref` of that root.
    pub principal: Option<Hash>,
    /// How many ancestors it has.
    pub depth: usize,
    /// Whether it is the last child of its parent.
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
    /// The parent's id.
    pub parent_id: Option<Hash>,
    /// Who it says signed that parent.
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
    /// How it ended. A started receipt has no outcome.
    pub status: Option<Status>,
    /// When.
    pub ts: Timestamp,
}

impl Report {
    pub(super) fn bare_entry(&self, place: Place, reason: Option<Reason>) -> Entry<'_> {
        Entry {
            source: self.audit.source(place),
            id: None,
            position: None,
            reason,
            statement: None,
        }
    }

    pub(super) fn entry(&self, row: u32) -> Entry<'_> {
        let (stored, link) = (self.audit.row(row), self.trees.links[row as usize]);
        let visit = |row: u32| {
            self.trees.positions[row as usize].map(|position| self.trees.visits[position as usize])
        };
        let position = visit(row).map(|Visit { depth, root, end, .. }| {
            let root = self.trees.visits[root as usize].row;
            Position {
                root: self.audit.id(root),
                principal: self.audit.valid(root).and_then(|root| root.action_ref),
                depth: depth as usize,
                is_last: !matches!(link, Link::Child(parent) if visit(parent).is_some_and(|parent| parent.end > end)),
            }
        });
        let statement = stored.facts.as_ref().map(|facts| self.statement(facts));
        Entry {
            id: Some(self.audit.id(row)),
            position,
            statement,
            ..self.bare_entry(stored.place, stored.rejected.or(link.fault()))
        }
    }

    fn statement<'a>(&'a self, facts: &'a Facts) -> Statement<'a> {
        let name = |name| self.audit.names.get(name);
        let [tokens, usd_micros, wall_ms] = &facts.cost;
        Statement {
            performer_id: name(facts.performer),
            method: name(facts.method),
            requester_id: facts.requester.map(name),
            parent_id: facts.parent,
            parent_performer_id: facts.parent_performer.map(name),
            action_ref: facts.action_ref,
            tokens,
            usd_micros,
            wall_ms,
            rail_ref: facts.rail_ref.map(name),
            status: (facts.phase != Some(Phase::Started)).then_some(facts.status),
            ts: facts.ts,
        }
    }
}
