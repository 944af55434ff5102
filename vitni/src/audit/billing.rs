//! Finds what may inflate a bill although every receipt is genuine.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec,
    vec::Vec,
};

use super::{
    Audit, Report,
    rows::{Facts, Relative},
    trees::{Link, Trees},
};
use crate::{
    encoding::sort,
    receipt::{Amount, Cause, Phase, Status},
};

/// What is doubtful about each rooted row, selected or not.
#[derive(Debug)]
pub(super) struct Billing(Vec<Doubts>);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Doubts {
    /// Its own performer withdrew the receipt with a later one.
    pub(super) is_withdrawn: bool,
    pub(super) is_reversed: bool,
    /// An earlier receipt finished the same action, also with a cost.
    pub(super) finishes_again: bool,
    /// The action above has finished, and lists neither this receipt nor any beneath it.
    pub(super) is_unlisted: bool,
    /// The earliest row that charged the same `rail_ref`, if that is another row.
    pub(super) paid_before: Option<u32>,
}

impl Doubts {
    /// A withdrawn receipt is no charge, since the one that replaces it may well repeat its payment.
    fn is_charge(self, facts: &Facts) -> bool {
        !(is_zero(facts.usd_micros()) || self.is_withdrawn || self.is_reversed)
    }

    fn has_cost(self, facts: &Facts) -> bool {
        let [tokens, usd_micros, _] = &facts.cost;
        !(self.is_withdrawn || (is_zero(tokens) && is_zero(usd_micros)))
    }
}

impl Billing {
    pub(super) fn new(audit: &Audit, trees: &Trees) -> Self {
        let mut billing = Self(vec![Doubts::default(); audit.rows.len()]);
        for &(row, target) in &audit.corrections {
            if let (Some(_), Ok(withdrawn)) = (trees.visit(row), withdrawal(audit, row, target)) {
                billing.0[withdrawn as usize].is_withdrawn = true;
            }
        }
        billing.follow_payments(audit, trees);
        billing.follow_delegations(audit, trees);
        billing.follow_detached_finishes(audit, trees);
        billing
    }

    pub(super) fn of(&self, row: u32) -> Doubts {
        self.0[row as usize]
    }

    fn follow_payments(&mut self, audit: &Audit, trees: &Trees) {
        let by_time = || trees.timeline.iter().filter_map(|&row| Some((row, audit.valid(row)?)));
        let is_reversal =
            |facts: &Facts| facts.outcome().and_then(Status::cause) == Some(Cause::PaymentReversed);
        let mut first_charges = vec![None; audit.names.len()];
        for (row, facts) in by_time() {
            let doubts = &mut self.0[row as usize];
            doubts.is_reversed = is_reversal(facts);
            if let Some(rail_ref) = facts.rail_ref
                && doubts.is_charge(facts)
            {
                let first = *first_charges[rail_ref.index()].get_or_insert(row);
                doubts.paid_before = (first != row).then_some(first);
            }
        }
        // Each reversal with no amount of its own takes back one of its performer's charges with
        // the same `rail_ref`, beginning with the latest.
        let payment = |facts: &Facts| Some((facts.performer, facts.rail_ref?));
        let mut reversals = BTreeMap::<_, usize>::new();
        let amountless = by_time().filter(|(_, it)| is_reversal(it) && is_zero(it.usd_micros()));
        for payment in amountless.filter_map(|(_, facts)| payment(facts)) {
            *reversals.entry(payment).or_default() += 1;
        }
        if reversals.is_empty() {
            return;
        }
        for (row, facts) in by_time().rev() {
            if self.0[row as usize].is_charge(facts)
                && let Some(left @ 1..) = payment(facts).and_then(|it| reversals.get_mut(&it))
            {
                *left -= 1;
                self.0[row as usize].is_reversed = true;
            }
        }
    }

    /// In a share, receipts may finish a started receipt that is itself absent.
    fn follow_detached_finishes(&mut self, audit: &Audit, trees: &Trees) {
        let mut charged = BTreeSet::new();
        for &row in trees.timeline.iter().filter(|&&it| trees.links[it as usize] == Link::Detached)
        {
            let doubts = &mut self.0[row as usize];
            if let Some(facts) = audit.valid(row).filter(|it| it.phase == Some(Phase::Finished))
                && doubts.has_cost(facts)
            {
                let started = facts.parent.map(|parent| audit.id_of(parent));
                doubts.finishes_again = !charged.insert((started, facts.performer, facts.method));
            }
        }
    }

    fn follow_delegations(&mut self, audit: &Audit, trees: &Trees) {
        let mut is_finish = vec![false; audit.rows.len()];
        let mut finished = Vec::new();
        for started in audit.all_rows() {
            let mut has_charged = false;
            for (row, facts) in trees.finishes(audit, started) {
                let doubts = &mut self.0[row as usize];
                let charges = doubts.has_cost(facts);
                doubts.finishes_again = charges && has_charged;
                has_charged |= charges;
                is_finish[row as usize] = true;
                finished.push(started);
            }
        }
        finished.dedup();

        // Each started row, with the position of each receipt that a receipt finishing it lists.
        let listing = |&(row, child): &(u32, Relative)| match trees.links[row as usize] {
            Link::Child(started) if is_finish[row as usize] => {
                Some((started, trees.positions[audit.resolve(child).ok()? as usize]?))
            }
            _ => None,
        };
        let mut listed: Vec<_> = audit.children.iter().filter_map(listing).collect();
        sort::unstable(&mut listed, Ord::cmp);
        for started in finished {
            for child in trees.children(started).filter(|child| !is_finish[*child as usize]) {
                // A child that delegates in turn is listed by its finished receipt, beneath it.
                let Some(start) = trees.positions[child as usize] else { continue };
                let end = trees.visits[start as usize].end;
                let next = listed.get(listed.partition_point(|it| *it < (started, start)));
                self.0[child as usize].is_unlisted = next.is_none_or(|it| *it >= (started, end));
            }
        }
    }
}

/// The row that `row` withdraws; or what is wrong with its `target`, so that it withdraws nothing.
pub(super) fn withdrawal(audit: &Audit, row: u32, target: Relative) -> Result<u32, &'static str> {
    let performer = |row| audit.valid(row).map(|facts| facts.performer);
    match audit.resolve(target).ok().filter(|&target| performer(target).is_some()) {
        Some(target) if performer(target) == performer(row) => Ok(target),
        Some(_) => Err("another performer's"),
        None => Err("not among the valid receipts"),
    }
}

fn is_zero(amount: &Amount) -> bool {
    amount.to_u64() == Some(0)
}

impl Report {
    /// How many of the total's millionths of a dollar are in receipts that their performer withdrew.
    pub fn withdrawn(&self) -> Amount {
        self.sum(self.counted_rows().filter(|&row| self.billing.of(row).is_withdrawn)).usd_micros
    }

    /// How many more are in payments that a receipt with the reason `PAYMENT_REVERSED` took back.
    pub fn reversed(&self) -> Amount {
        let is_reversed = |doubts: Doubts| doubts.is_reversed && !doubts.is_withdrawn;
        self.sum(self.counted_rows().filter(|&row| is_reversed(self.billing.of(row)))).usd_micros
    }

    /// The counted rows at and beneath an unlisted one. An unlisted row further down has a note of
    /// its own, so the money beneath it is not named twice.
    pub(super) fn unlisted_rows(&self, row: u32) -> impl Iterator<Item = u32> {
        let visits = &self.trees.visits;
        let end = self.trees.visit(row).map_or(0, |visit| visit.end);
        let positions =
            core::iter::successors(self.trees.positions[row as usize], move |position| {
                let mut next = position + 1;
                while next < end && self.billing.of(visits[next as usize].row).is_unlisted {
                    next = visits[next as usize].end;
                }
                (next < end).then_some(next)
            });
        positions.map(|position| visits[position as usize].row).filter(|&row| self.is_counted(row))
    }
}
