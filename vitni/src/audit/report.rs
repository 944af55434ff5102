use alloc::vec::Vec;

use super::{
    Audit, ComparedLog, Entry, Facts, Name, Totals,
    trees::{Trees, Visit},
};
use crate::encoding::Hash;

/// The outcome of an [`Audit`].
///
/// A receipt is *counted* if it and its whole path to a root verify. All others are *left out* of
/// every total.
#[derive(Debug)]
pub struct Report {
    pub(super) audit: Audit,
    pub(super) trees: Trees,
}

/// A root and all that is counted beneath it.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    report: &'a Report,
    visits: &'a [Visit],
}

/// The totals of the counted receipts that share a performer, a method or a principal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group<K> {
    /// What they share.
    pub key: K,
    /// Their costs.
    pub totals: Totals,
}

impl Report {
    pub(super) fn new(audit: Audit) -> Self {
        Self { trees: Trees::new(&audit), audit }
    }

    /// Whether there are receipts, and no [findings](Self::findings).
    pub fn is_valid(&self) -> bool {
        self.counted() > 0 && self.findings().next().is_none()
    }

    /// How many distinct receipts are counted.
    pub fn counted(&self) -> usize {
        self.trees.visits.len()
    }

    /// How many distinct receipts, and lines too damaged to have an id, are left out.
    pub fn left_out(&self) -> usize {
        let without_id = self.audit.rejections.iter().filter(|rejected| rejected.row.is_none());
        self.audit.rows.len() - self.counted() + without_id.count()
    }

    /// The costs of all counted receipts.
    pub fn totals(&self) -> Totals {
        self.counted_facts().map(|facts| &facts.cost).collect()
    }

    /// The costs of each performer, in order of name.
    pub fn by_performer(&self) -> impl Iterator<Item = Group<&str>> {
        self.by_name(|facts| facts.performer)
    }

    /// The costs of each method, in order of name.
    pub fn by_method(&self) -> impl Iterator<Item = Group<&str>> {
        self.by_name(|facts| facts.method)
    }

    /// The costs of the trees whose roots name the same authorization token, by its hash.
    pub fn by_principal(&self) -> impl Iterator<Item = Group<Hash>> {
        let mut trees: Vec<_> =
            self.trees().filter_map(|tree| Some((tree.principal()?, tree.visits))).collect();
        crate::encoding::sort::unstable(&mut trees, |a, b| a.0.cmp(b.0));
        let mut trees = trees.into_iter().peekable();
        core::iter::from_fn(move || {
            let key = *trees.peek()?.0;
            let same = core::iter::from_fn(|| trees.next_if(|(principal, _)| **principal == key));
            Some(Group {
                key,
                totals: self.sum(same.flat_map(|(_, visits)| visits).map(|visit| visit.row)),
            })
        })
    }

    /// The trees, in order of their roots' times.
    pub fn trees(&self) -> impl Iterator<Item = Tree<'_>> {
        let visits = &self.trees.visits;
        (self.trees.siblings(0, visits.len() as u32)).map(|root| Tree {
            report: self,
            visits: &visits[root as usize..visits[root as usize].end as usize],
        })
    }

    /// The counted receipts, in order of their own times.
    pub fn timeline(&self) -> impl DoubleEndedIterator<Item = Entry<'_>> + ExactSizeIterator {
        self.trees.timeline.iter().map(|&row| self.entry(row))
    }

    /// Every distinct receipt in the order read, counted or not, then each line without an id, and
    /// then what logs show to be wrong.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let without_id = self.audit.rejections.iter().filter(|rejected| rejected.row.is_none());
        let without_id =
            without_id.map(|rejected| self.bare_entry(rejected.place, Some(rejected.reason)));
        let of_logs = self.logs().iter().flat_map(ComparedLog::findings).map(|finding| Entry {
            source: finding.source,
            id: finding.receipt_id,
            position: None,
            reason: Some(finding.reason),
            statement: None,
        });
        (0..self.audit.rows.len() as u32)
            .map(|row| self.entry(row))
            .chain(without_id)
            .chain(of_logs)
    }

    fn counted_facts(&self) -> impl Iterator<Item = &Facts> {
        let counted = (0..).zip(&self.trees.positions).filter(|(_, position)| position.is_some());
        counted.filter_map(|(row, _)| self.audit.valid(row))
    }

    fn sum(&self, rows: impl Iterator<Item = u32>) -> Totals {
        rows.filter_map(|row| self.audit.valid(row)).map(|facts| &facts.cost).collect()
    }

    fn by_name(&self, name: fn(&Facts) -> Name) -> impl Iterator<Item = Group<&str>> {
        let mut costs: Vec<_> =
            self.counted_facts().map(|facts| (name(facts), &facts.cost)).collect();
        crate::encoding::sort::unstable(&mut costs, |a, b| a.0.cmp(&b.0));
        let mut groups: Vec<_> = (costs.chunk_by(|a, b| a.0 == b.0))
            .map(|same| Group {
                key: self.audit.names.get(same[0].0),
                totals: same.iter().map(|(_, cost)| *cost).collect(),
            })
            .collect();
        crate::encoding::sort::unstable(&mut groups, |a, b| a.key.cmp(b.key));
        groups.into_iter()
    }
}

impl<'a> Tree<'a> {
    /// The id of its root.
    pub fn root(self) -> Hash {
        self.report.audit.id(self.visits[0].row)
    }

    /// Its costs.
    pub fn totals(self) -> Totals {
        self.report.sum(self.visits.iter().map(|visit| visit.row))
    }

    /// Its receipts, each before those beneath it, and children in order of time.
    pub fn entries(self) -> impl ExactSizeIterator<Item = Entry<'a>> {
        self.visits.iter().map(move |visit| self.report.entry(visit.row))
    }

    fn principal(self) -> Option<&'a Hash> {
        self.report.audit.valid(self.visits[0].row)?.action_ref.as_ref()
    }
}
