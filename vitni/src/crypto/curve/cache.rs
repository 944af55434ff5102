//! Decides which keys get a table, and bounds the memory that they take.
//!
//! Keys are found by their bytes, so it makes no difference which registry they came in.

use alloc::{collections::BTreeMap, sync::Arc};
use spin::mutex::SpinMutex;

use super::{Curve, Wait, generator::Generator, table::Table};
#[cfg(feature = "aws-lc")]
use crate::crypto::aws_lc::P256Key;

/// A key that goes unused for this many checks is forgotten, along with its table.
pub(super) const IDLE_CHECKS: usize = 1 << 14;

/// A decoded key, with its table if it has earned one.
pub(crate) struct Prepared<C: Curve> {
    pub(super) point: C::Point,
    pub(super) is_weak: bool,
    pub(super) table: Option<Table<C>>,
    /// What checks the signatures of a P-256 key that has no table.
    #[cfg(feature = "aws-lc")]
    pub(super) in_aws_lc: Option<P256Key>,
}

impl<C: Curve> Prepared<C> {
    #[cfg_attr(not(feature = "aws-lc"), expect(unused_variables))]
    fn new(key: &C::Key, point: C::Point, table: Option<Table<C>>) -> Arc<Self> {
        Arc::new(Self {
            point,
            is_weak: C::is_weak(&point),
            #[cfg(feature = "aws-lc")]
            in_aws_lc: table.is_none().then(|| C::import_into_aws_lc(key)).flatten(),
            table,
        })
    }
}

pub(crate) struct Cache<C: Curve> {
    state: SpinMutex<State<C>, Wait>,
    pub(super) generator: Generator<C>,
}

struct State<C: Curve> {
    slots: BTreeMap<C::Key, Slot<C>>,
    checks_since_sweep: usize,
    table_bytes: usize,
}

struct Slot<C: Curve> {
    prepared: Option<Arc<Prepared<C>>>,
    uses: usize,
    used_since_sweep: bool,
    /// The tier whose table the key has, or that some thread is building.
    tier: Option<usize>,
}

impl<C: Curve> Cache<C> {
    pub(super) const fn new() -> Self {
        let state = State { slots: BTreeMap::new(), checks_since_sweep: 0, table_bytes: 0 };
        Self { state: SpinMutex::new(state), generator: Generator::new() }
    }

    /// Counts `uses` of a key and readies it, unless it is no point on the curve.
    pub(super) fn prepare(&self, key: &C::Key, uses: usize) -> Option<Arc<Prepared<C>>> {
        if !cfg!(feature = "tables") {
            return C::decode(key).map(|point| Prepared::new(key, point, None));
        }
        let (known, earned) = self.state.lock().count(key, uses);
        let point = match (known, earned) {
            (Some(known), None) => return Some(known),
            (Some(known), Some(_)) => Some(known.point),
            (None, _) => C::decode(key),
        };
        let Some(point) = point else {
            self.state.lock().forget(key);
            return None;
        };
        // The slow part runs with the lock released, while other threads use what the key had.
        let table = earned.map(|tier| Table::new(point, C::TIERS[tier].bits));
        let prepared = Prepared::new(key, point, table);
        if let Some(slot) = self.state.lock().slots.get_mut(key)
            && slot.tier == earned
        {
            slot.prepared = Some(prepared.clone());
        }
        Some(prepared)
    }

    #[cfg(test)]
    pub(super) fn table_bytes(&self) -> usize {
        self.state.lock().table_bytes
    }

    #[cfg(test)]
    pub(super) fn clear(&self) {
        *self.state.lock() = Self::new().state.into_inner();
    }
}

impl<C: Curve> State<C> {
    /// What is known of the key, and the tier that the caller should now build for it, if any.
    fn count(&mut self, key: &C::Key, uses: usize) -> (Option<Arc<Prepared<C>>>, Option<usize>) {
        if self.checks_since_sweep >= IDLE_CHECKS {
            self.sweep();
        }
        self.checks_since_sweep += uses;
        let new = Slot { prepared: None, uses: 0, used_since_sweep: true, tier: None };
        let slot = self.slots.entry(*key).or_insert(new);
        slot.uses = slot.uses.saturating_add(uses);
        slot.used_since_sweep = true;

        let others = self.table_bytes - Self::bytes(slot.tier);
        // Widening leaves some room free, because a first table gains far more than a wider one.
        let room = C::TABLE_BYTES - if slot.tier.is_some() { C::TABLE_BYTES / 16 } else { 0 };
        let earned = (0..C::TIERS.len()).rfind(|&tier| {
            Some(tier) > slot.tier
                && slot.uses >= C::TIERS[tier].after_uses
                && others + Self::bytes(Some(tier)) <= room
        });
        if earned.is_some() {
            slot.tier = earned;
            self.table_bytes = others + Self::bytes(earned);
        }
        (slot.prepared.clone(), earned)
    }

    /// Also gives back any room that was set aside for the key's table.
    fn forget(&mut self, key: &C::Key) {
        self.table_bytes -= Self::bytes(self.slots.remove(key).and_then(|slot| slot.tier));
    }

    fn sweep(&mut self) {
        self.slots.retain(|_, slot| core::mem::take(&mut slot.used_since_sweep));
        self.table_bytes = self.slots.values().map(|slot| Self::bytes(slot.tier)).sum();
        self.checks_since_sweep = 0;
    }

    fn bytes(tier: Option<usize>) -> usize {
        tier.map_or(0, |tier| Table::<C>::bytes(C::TIERS[tier].bits))
    }
}
