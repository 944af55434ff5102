//! The generator's table. All keys share it, so it widens as the process checks more signatures.

use core::sync::atomic::{AtomicUsize, Ordering};
use spin::once::Once;

use super::{Curve, Tier, Wait, table::Table};

pub(crate) struct Generator<C: Curve> {
    /// One for each of [`Curve::GENERATOR_TIERS`].
    tables: [Once<Table<C>, Wait>; 3],
    uses: AtomicUsize,
}

impl<C: Curve> Generator<C> {
    pub(super) const fn new() -> Self {
        Self { tables: [const { Once::new() }; 3], uses: AtomicUsize::new(0) }
    }

    /// Counts `uses`, and returns the widest table that is ready.
    pub(super) fn table(&self, uses: usize) -> &Table<C> {
        let build = |tier: usize| {
            let Tier { bits, .. } = C::GENERATOR_TIERS[tier];
            self.tables[tier].call_once(|| Table::new(C::GENERATOR, bits))
        };
        // Only the thread that passes a threshold builds, while the others use a narrower table.
        let before = self.uses.fetch_add(uses, Ordering::Relaxed);
        let is_passed = |tier: &Tier| tier.after_uses.wrapping_sub(before) < uses;
        match C::GENERATOR_TIERS.iter().rposition(is_passed) {
            Some(tier) => build(tier),
            None => self.tables.iter().rev().find_map(Once::get).unwrap_or_else(|| build(0)),
        }
    }
}
