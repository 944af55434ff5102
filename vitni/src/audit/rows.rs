//! What an audit keeps of each receipt. A million rows have to fit in memory, so they are small.

use core::num::NonZeroU32;

use super::{Audit, Field, Source, names::Name, query::Claims};
use crate::{
    encoding::{Hash, Timestamp},
    receipt::{Amount, Phase, Reason, Receipt, Status, ext::trace_id},
};

/// One receipt id.
#[derive(Debug)]
pub(super) struct Row {
    pub(super) place: Place,
    /// Why the receipt fails, if no copy of it verifies.
    pub(super) rejected: Option<Reason>,
    /// Whether the caller gave every valid copy as context.
    pub(super) is_context: bool,
    /// None if the receipt is rejected and not even well formed.
    pub(super) facts: Option<Facts>,
}

/// The part of a receipt that a report needs.
#[derive(Debug)]
pub(super) struct Facts {
    pub(super) performer: Name,
    /// The id of the key that verified the receipt, if one did.
    pub(super) kid: Option<Name>,
    pub(super) method: Name,
    pub(super) requester: Option<Name>,
    pub(super) rail_ref: Option<Name>,
    pub(super) parent: Option<Relative>,
    pub(super) parent_performer: Option<Name>,
    /// A place in [`Audit::tokens`], counted from 1.
    action_ref: Option<NonZeroU32>,
    /// None if the signer links no receipts, and `Some(None)` in a journal's first.
    pub(super) previous: Option<Option<Relative>>,
    trace: Option<Name>,
    /// Tokens, millionths of a dollar and milliseconds.
    pub(super) cost: [Amount; 3],
    status: Status,
    pub(super) phase: Option<Phase>,
    pub(super) ts: Timestamp,
}

/// A receipt that another names. Most come before whatever names them, and need no copy of the id.
#[derive(Clone, Copy, Debug)]
pub(super) enum Relative {
    Row(u32),
    /// A place in [`Audit::awaited`].
    Awaited(u32),
}

/// One rejected line, or rejected copy of a receipt.
#[derive(Debug)]
pub(super) struct Rejected {
    pub(super) place: Place,
    pub(super) reason: Reason,
    pub(super) detail: Name,
    pub(super) row: Option<u32>,
}

/// Packing saves eight bytes in each row.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(super) struct Place {
    pub(super) file: Name,
    pub(super) line: u64,
}

impl Facts {
    /// The status, unless the receipt only says that an action began.
    pub(super) fn outcome(&self) -> Option<Status> {
        (self.phase != Some(Phase::Started)).then_some(self.status)
    }

    /// What a finished receipt has in common with the started receipt that it finishes.
    pub(super) fn action(&self) -> (Name, Name) {
        (self.performer, self.method)
    }

    pub(super) fn usd_micros(&self) -> &Amount {
        &self.cost[1]
    }
}

impl Audit {
    pub(super) fn facts_of(&mut self, receipt: &Receipt, kid: Option<&str>) -> Facts {
        let Receipt { cost, parent, ext, .. } = receipt;
        let parent_performer = parent.as_ref().and_then(|parent| parent.performer_id.as_ref());
        let trace = ext.traceparent.as_deref().and_then(trace_id);
        let token = receipt.action_ref.map(|hash| self.tokens.insert_full(hash).0);
        Facts {
            performer: self.names.add(&receipt.performer_id),
            kid: kid.map(|kid| self.names.add(kid)),
            method: self.names.add(receipt.method.as_str()),
            requester: receipt.requester_id.as_ref().map(|id| self.names.add(id)),
            rail_ref: cost.rail_ref.iter().find(|it| !it.is_empty()).map(|it| self.names.add(it)),
            parent: parent.as_ref().map(|parent| self.relative(parent.receipt_id)),
            parent_performer: parent_performer.map(|id| self.names.add(id)),
            action_ref: token.map(|place| NonZeroU32::MIN.saturating_add(place as u32)),
            previous: ext.previous.map(|previous| previous.map(|id| self.relative(id))),
            trace: trace.map(|id| self.names.add(id)),
            cost: [cost.tokens.clone(), cost.usd_micros.clone(), cost.wall_ms.clone()],
            status: receipt.status,
            phase: ext.phase,
            ts: receipt.ts,
        }
    }

    pub(super) fn relative(&mut self, id: Hash) -> Relative {
        self.find(&id).map(Relative::Row).unwrap_or_else(|| {
            self.awaited.push(id);
            Relative::Awaited(self.awaited.len() as u32 - 1)
        })
    }

    /// The relative's row; or its id, if it is not among the input.
    pub(super) fn resolve(&self, relative: Relative) -> Result<u32, Hash> {
        match relative {
            Relative::Row(row) => Ok(row),
            Relative::Awaited(place) => {
                let id = self.awaited[place as usize];
                self.find(&id).ok_or(id)
            }
        }
    }

    pub(super) fn id_of(&self, relative: Relative) -> Hash {
        self.resolve(relative).map_or_else(|id| id, |row| self.id(row))
    }

    pub(super) fn all_rows(&self) -> core::ops::Range<u32> {
        0..self.rows.len() as u32
    }

    pub(super) fn id(&self, row: u32) -> Hash {
        self.rows.keys()[row as usize]
    }

    pub(super) fn row(&self, row: u32) -> &Row {
        &self.rows[row as usize]
    }

    pub(super) fn find(&self, id: &Hash) -> Option<u32> {
        self.rows.get_index_of(id).map(|row| row as u32)
    }

    /// What a receipt says, if it verifies.
    pub(super) fn valid(&self, row: u32) -> Option<&Facts> {
        let Row { rejected, facts, .. } = self.row(row);
        facts.as_ref().filter(|_| rejected.is_none())
    }

    pub(super) fn action_ref(&self, facts: &Facts) -> Option<Hash> {
        facts.action_ref.map(|place| self.tokens[place.get() as usize - 1])
    }

    pub(super) fn source(&self, place: Place) -> Source<'_> {
        Source { file: self.names.get(place.file), line: place.line }
    }

    /// The receipt's performer, method, status, requester or trace.
    pub(super) fn text(&self, facts: &Facts, field: Field) -> Option<&str> {
        match field {
            Field::Performer => Some(self.names.get(facts.performer)),
            Field::Method => Some(self.names.get(facts.method)),
            Field::Status => Some(Status::word_for(facts.outcome())),
            Field::Requester => facts.requester.map(|name| self.names.get(name)),
            Field::Trace => facts.trace.map(|name| self.names.get(name)),
            _ => None,
        }
    }
}

impl Claims for (&Audit, u32, &Facts) {
    fn id(&self) -> Hash {
        self.0.id(self.1)
    }

    fn ts(&self) -> Timestamp {
        self.2.ts
    }

    fn text(&self, field: Field) -> Option<&str> {
        self.0.text(self.2, field)
    }
}
