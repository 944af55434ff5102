//! Follows `ext["dev.vitni/previous"]`, by which each receipt in a journal names the one before.

use alloc::{format, vec, vec::Vec};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Audit, Field, Finding, Query, Report, scope::Scope};
use crate::{
    encoding::{Hash, Timestamp},
    receipt::Reason,
};

/// What the links between the receipts of journals show.
///
/// A journal is unbroken only if it has no gaps **and** no unlinked receipts. Even then, nothing
/// shows that the last receipts of a chain were removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Continuity {
    /// How many receipts are named as the one before, are missing, and might have been selected.
    pub gaps: usize,
    /// How many chains the whole input has, counted by their ends: the linked receipts that no
    /// other names. A gap or a fork therefore adds one.
    pub chains: usize,
    /// How many selected receipts have no link, so that removing their neighbours leaves no trace.
    pub unlinked: usize,
}

#[derive(Debug)]
pub(super) struct Chains {
    /// Each missing receipt, and the first row that names it.
    gaps: IndexMap<Hash, u32, RandomState>,
    ends: usize,
}

/// Where one performer's linked receipts stand to the end of the query's period.
#[derive(Clone, Copy, Default)]
struct Earlier {
    has_receipts: bool,
    has_chain_end: bool,
}

impl Chains {
    pub(super) fn new(audit: &Audit, scope: &[Scope], query: &Query) -> Self {
        let linked = || {
            let rows = audit.all_rows().filter_map(|row| Some((row, audit.valid(row)?)));
            rows.filter_map(|(row, facts)| Some((row, facts, facts.previous?)))
        };
        let (mut is_named, mut missing) = (vec![false; scope.len()], Vec::new());
        for (row, facts, previous) in linked() {
            match previous.map(|previous| audit.resolve(previous)) {
                Some(Ok(previous)) => is_named[previous as usize] = true,
                Some(Err(id)) => missing.push((row, facts, id)),
                None => {}
            }
        }

        let is_before_end = |ts: Timestamp| query.to.is_none_or(|to| ts < to);
        let (mut ends, mut earlier) = (0, vec![Earlier::default(); audit.names.len()]);
        for (row, facts, _) in linked() {
            let (is_end, earlier) =
                (!is_named[row as usize], &mut earlier[facts.performer.index()]);
            ends += usize::from(is_end);
            earlier.has_receipts |= is_before_end(facts.ts);
            earlier.has_chain_end |= is_before_end(facts.ts) && is_end;
        }

        // All that is known of a missing receipt is that it came before the one that names it. So
        // a gap is passed over only if it lies before the period, if the performer's chains run
        // unbroken past the period's end, or if it is in another performer's journal.
        // A period of a log accounts for its own gaps, by naming each receipt that is withheld.
        let mut gaps = IndexMap::default();
        for (row, facts, id) in missing {
            let Earlier { has_receipts, has_chain_end } = earlier[facts.performer.index()];
            if !audit.row(row).is_context
                && query.from.is_none_or(|from| from <= facts.ts)
                && (is_before_end(facts.ts) || has_chain_end || !has_receipts)
                && (query.is_complete || !audit.logs.may_precede_period(&id))
                && query.allows(Field::Performer, audit.text(facts, Field::Performer))
            {
                gaps.entry(id).or_insert(row);
            }
        }
        Self { gaps, ends }
    }
}

impl Report {
    /// What the links between the receipts of journals show.
    pub fn continuity(&self) -> Continuity {
        let Chains { gaps, ends } = &self.chains;
        Continuity { gaps: gaps.len(), chains: *ends, unlinked: self.unlinked_rows().count() }
    }

    fn unlinked_rows(&self) -> impl Iterator<Item = u32> {
        self.audit.all_rows().filter(|&row| {
            self.scope[row as usize].is_selected
                && self.audit.valid(row).is_some_and(|facts| facts.previous.is_none())
        })
    }

    /// Each gap and each unlinked receipt, if the input is meant to be complete.
    pub(super) fn breaks(&self) -> impl Iterator<Item = Finding<'_>> {
        let gaps = self.chains.gaps.iter().map(|(id, row)| {
            let detail = format!("the receipt journalled before it, {id}, is not among the input");
            self.about(*row, Reason::Gap, detail)
        });
        let unlinked = self.unlinked_rows().map(|row| {
            self.about(row, Reason::Unlinked, "it names no receipt as the one before it".into())
        });
        self.query.is_complete.then(|| gaps.chain(unlinked)).into_iter().flatten()
    }
}
