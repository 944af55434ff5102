//! Finds what may inflate a bill although every receipt is genuine.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec,
    vec::Vec,
};

use super::{
    Audit, Report,
    rows::{Facts, Place, Relative},
    trees::{Link, Trees},
};
use crate::{
    encoding::{Hash, sort},
    receipt::{Amount, Cause, Phase, Receipt, Status},
};

#[derive(Debug)]
pub(super) struct Billing {
    /// By row.
    doubts: Vec<Doubts>,
    /// Each row that is withdrawn, or that a reversal takes back, with the row that does so.
    taken_back: Vec<(u32, u32)>,
}

/// What is doubtful about a rooted row, selected or not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Doubts {
    /// Its own performer withdrew the receipt with a later one.
    pub(super) is_withdrawn: bool,
    pub(super) is_reversed: bool,
    /// The receipt says that an action started, and no receipt finishes the action.
    pub(super) is_unfinished: bool,
    /// An earlier receipt finished the same action, also with a cost.
    pub(super) finishes_again: bool,
    /// The action above has finished, and lists neither this receipt nor any beneath it.
    pub(super) is_unlisted: bool,
    /// The earliest row that charged the same `rail_ref`, if that is another row.
    pub(super) paid_before: Option<u32>,
}

/// What the receipts that finish one started action say.
#[derive(Clone, Copy, Default)]
struct Ending {
    has_cost: bool,
    lists_missing_child: bool,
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
        let doubts = vec![Doubts::default(); audit.rows.len()];
        let mut billing = Self { doubts, taken_back: Vec::new() };
        for &(row, target) in &audit.corrections {
            if let (Some(_), Ok(withdrawn)) = (trees.visit(row), withdrawal(audit, row, target)) {
                billing.doubts[withdrawn as usize].is_withdrawn = true;
                billing.taken_back.push((withdrawn, row));
            }
        }
        billing.follow_payments(audit, trees);
        billing.follow_delegations(audit, trees);
        billing
    }

    pub(super) fn of(&self, row: u32) -> Doubts {
        self.doubts[row as usize]
    }

    fn follow_payments(&mut self, audit: &Audit, trees: &Trees) {
        let by_time = || trees.timeline.iter().filter_map(|&row| Some((row, audit.valid(row)?)));
        let payment = |facts: &Facts| Some((facts.performer, facts.rail_ref?));
        let mut first_charges = vec![None; audit.names.len()];
        let mut reversals = BTreeMap::<_, Vec<u32>>::new();
        for (row, facts) in by_time() {
            let doubts = &mut self.doubts[row as usize];
            doubts.is_reversed =
                facts.outcome().and_then(Status::cause) == Some(Cause::PaymentReversed);
            let Some(payment @ (_, rail_ref)) = payment(facts) else { continue };
            if doubts.is_charge(facts) {
                let first = *first_charges[rail_ref.index()].get_or_insert(row);
                doubts.paid_before = (first != row).then_some(first);
            } else if doubts.is_reversed && is_zero(facts.usd_micros()) {
                reversals.entry(payment).or_default().push(row);
            }
        }
        if reversals.is_empty() {
            return;
        }
        // Each reversal with no amount of its own takes back one of its performer's charges with
        // the same `rail_ref`, beginning with the latest.
        for (row, facts) in by_time().rev() {
            if self.of(row).is_charge(facts)
                && let Some(reversal) = payment(facts).and_then(|it| reversals.get_mut(&it)?.pop())
            {
                self.doubts[row as usize].is_reversed = true;
                self.taken_back.push((row, reversal));
            }
        }
    }

    fn follow_delegations(&mut self, audit: &Audit, trees: &Trees) {
        // Receipts with the same parent have the same number. The parents that a share lacks are
        // numbered after the rows.
        let mut missing = BTreeMap::new();
        let number_of_parent = |row: u32| match trees.links[row as usize] {
            Link::Detached => {
                let next = (audit.rows.len() + missing.len()) as u32;
                Some(*missing.entry(audit.id_of(audit.valid(row)?.parent?)).or_insert(next))
            }
            _ => trees.parent(row),
        };
        let parents: Vec<_> = audit.all_rows().map(number_of_parent).collect();

        let mut endings = vec![None::<Ending>; audit.rows.len() + missing.len()];
        let mut is_finish = vec![false; audit.rows.len()];
        for &row in &trees.finishes {
            let Some((started, facts)) = parents[row as usize].zip(audit.valid(row)) else {
                continue;
            };
            let ending = endings[started as usize].get_or_insert_default();
            let has_cost = self.of(row).has_cost(facts);
            self.doubts[row as usize].finishes_again = has_cost && ending.has_cost;
            ending.has_cost |= has_cost;
            is_finish[row as usize] = true;
        }

        // Each started action, with the position of each receipt that a receipt finishing it lists.
        let mut listed = Vec::new();
        for &(row, child) in audit.children.iter().filter(|(row, _)| is_finish[*row as usize]) {
            let Some(started) = parents[row as usize] else { continue };
            match audit.resolve(child) {
                Ok(child) => listed.extend(trees.positions[child as usize].map(|it| (started, it))),
                Err(_) => {
                    endings[started as usize].get_or_insert_default().lists_missing_child = true
                }
            }
        }
        sort::unstable(&mut listed, Ord::cmp);

        for (position, visit) in (0..).zip(&trees.visits) {
            let (row, facts) = (visit.row as usize, audit.valid(visit.row));
            let doubts = &mut self.doubts[row];
            doubts.is_unfinished =
                facts.is_some_and(|it| it.phase == Some(Phase::Started)) && endings[row].is_none();
            let Some(started) = parents[row].filter(|_| !is_finish[row]) else { continue };
            let Some(ending) = endings[started as usize] else { continue };
            // A child that delegates in turn is listed by its finished receipt. That receipt is
            // beneath the child, or else it may be the one that is missing.
            let next = listed.get(listed.partition_point(|it| *it < (started, position)));
            doubts.is_unlisted = next.is_none_or(|it| *it >= (started, visit.end))
                && !(doubts.is_unfinished && ending.lists_missing_child);
        }
    }
}

/// The ids of the receipts that withdraw or reverse one of those that are selected. Each signed
/// receipt comes with whether it is selected, and is **not verified**.
pub fn taking_back<'a>(receipts: impl Iterator<Item = (&'a str, bool)>) -> BTreeSet<Hash> {
    let mut audit = Audit::new();
    let place = Place { file: audit.names.add(""), line: 0 };
    for (signed, is_selected) in receipts {
        if let Ok(receipt) = Receipt::read_unverified(signed) {
            audit.add_valid(place, &receipt, "", !is_selected);
        }
    }
    let Billing { taken_back, .. } = Billing::new(&audit, &Trees::new(&audit, true));
    let of_selected = taken_back.into_iter().filter(|&(row, _)| !audit.row(row).is_context);
    of_selected.map(|(_, by)| audit.id(by)).collect()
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
