//! A table must never change a verdict. These tests sit inside the crate so that they can choose
//! which table a key has.

mod agreement;
mod cache;
mod signatures;
#[cfg(feature = "aws-lc")]
mod signing;
mod vectors;
mod windows;

use proptest::test_runner::{Config, RngSeed};

use super::{Cache, Curve, table::Table};

/// No table, and each width of table, as indexes into [`Curve::TIERS`].
const PATHS: [Option<usize>; 4] = [None, NARROW, WIDE, WIDEST];
const NARROW: Option<usize> = Some(0);
const WIDE: Option<usize> = Some(1);
const WIDEST: Option<usize> = Some(2);

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Counts just enough uses of a new key to put it on `path`.
fn earn<C: Curve>(cache: &Cache<C>, key: &C::Key, path: Option<usize>) {
    cache.prepare(key, path.map_or(0, |tier| C::TIERS[tier].after_uses));
}

fn has_table<C: Curve>(cache: &Cache<C>, key: &C::Key) -> bool {
    cache.prepare(key, 0).is_some_and(|prepared| prepared.table.is_some())
}

/// The memory of one key's table, which tells the paths apart.
fn table_bytes<C: Curve>(path: Option<usize>) -> usize {
    path.map_or(0, |tier| Table::<C>::bytes(C::TIERS[tier].bits))
}
