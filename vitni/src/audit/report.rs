use alloc::vec::Vec;

use super::{
    Audit, Query, Totals,
    billing::Billing,
    continuity::Chains,
    rows::Facts,
    scope::{self, Scope},
    trees::Trees,
};

/// The outcome of an [`Audit`].
///
/// A receipt is *counted* if the [`Query`] selects it, and it and its whole path to a root verify.
/// A receipt that verifies and is not selected is *context*. All others are *left out*.
///
/// With the `serde` feature a report serializes as `vitni-verify audit --format json` prints it.
#[derive(Debug)]
pub struct Report {
    pub(super) audit: Audit,
    pub(super) query: Query,
    pub(super) trees: Trees,
    /// By row.
    pub(super) scope: Vec<Scope>,
    pub(super) chains: Chains,
    pub(super) billing: Billing,
}

impl Report {
    pub(super) fn new(audit: Audit, query: Query) -> Self {
        let trees = Trees::new(&audit, query.is_share);
        let scope = scope::select(&audit, &trees, &query, &|_| true);
        let (chains, billing) = (Chains::new(&audit, &scope, &query), Billing::new(&audit, &trees));
        Self { audit, query, trees, scope, chains, billing }
    }

    /// Answers another query, and selects only the [rows](Self::entry) that `is_wanted` too. The
    /// trees are not built again, so the input stays one party's share if it was before.
    #[doc(hidden)]
    pub fn select(&mut self, query: Query, is_wanted: &dyn Fn(u32) -> bool) {
        self.query = Query { is_share: self.query.is_share, ..query };
        self.scope = scope::select(&self.audit, &self.trees, &self.query, is_wanted);
        self.chains = Chains::new(&self.audit, &self.scope, &self.query);
    }

    /// Whether a [row](Self::entry) is selected, whether or not its receipt verifies.
    #[doc(hidden)]
    pub fn is_selected(&self, row: u32) -> bool {
        self.scope[row as usize].is_selected
    }

    /// Whether there are no [findings](Self::findings), and either some receipts are counted or a
    /// log shows that there were none.
    pub fn is_valid(&self) -> bool {
        (self.counted_rows().next().is_some() || self.audit.is_empty_by_log())
            && self.findings().next().is_none()
    }

    /// The question that this report answers.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// How many distinct receipts are counted.
    pub fn counted(&self) -> usize {
        self.counted_rows().count()
    }

    /// How many distinct receipts, and lines too damaged to have an id, are left out.
    pub fn left_out(&self) -> usize {
        let without_id = self.audit.rejections.iter().filter(|rejected| rejected.row.is_none());
        let rows = self.audit.all_rows().filter(|&row| !self.is_counted(row));
        rows.filter(|&row| !self.is_context(row)).count() + without_id.count()
    }

    /// The costs of the counted receipts.
    pub fn totals(&self) -> Totals {
        self.sum(self.counted_rows())
    }

    /// The costs of the receipts that verify and are not selected.
    pub fn context(&self) -> Totals {
        self.sum(self.audit.all_rows().filter(|&row| self.is_context(row)))
    }

    /// The performer and key id of each key that signed a counted receipt, in the order of those.
    pub fn keys(&self) -> impl Iterator<Item = (&str, &str)> {
        let facts = self.counted_rows().filter_map(|row| self.audit.valid(row));
        let mut keys = alloc::collections::BTreeSet::new();
        for Facts { performer, kid, .. } in facts {
            keys.extend(
                kid.map(|kid| (self.audit.names.get(*performer), self.audit.names.get(kid))),
            );
        }
        keys.into_iter()
    }

    pub(super) fn is_counted(&self, row: u32) -> bool {
        self.scope[row as usize].is_selected && self.trees.positions[row as usize].is_some()
    }

    pub(super) fn is_context(&self, row: u32) -> bool {
        !self.scope[row as usize].is_selected && self.audit.row(row).rejected.is_none()
    }

    /// In the order in which they were read.
    pub(super) fn counted_rows(&self) -> impl Iterator<Item = u32> {
        self.audit.all_rows().filter(|&row| self.is_counted(row))
    }

    pub(super) fn sum(&self, rows: impl Iterator<Item = u32>) -> Totals {
        Totals::of(&mut rows.filter_map(|row| self.audit.valid(row)))
    }
}
