//! Sorting. The standard sorts are compiled afresh for each type and order, at over 10 kB a time. A
//! WebAssembly module has to be downloaded, so in that build every caller shares one sort.

use alloc::{collections::BTreeSet, vec::Vec};
use core::{cmp::Ordering, mem};

const IS_SHARED: bool = cfg!(target_family = "wasm");

#[inline]
pub(crate) fn stable<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if IS_SHARED { shared(items, compare) } else { items.sort_by(compare) }
}

#[inline]
pub(crate) fn unstable<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if IS_SHARED { shared(items, compare) } else { items.sort_unstable_by(compare) }
}

/// Collecting into a set would bring in a standard sort, which adding the items in turn does not.
pub(crate) fn set<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeSet<T> {
    let mut set = BTreeSet::new();
    set.extend(items);
    set
}

fn shared<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.len() < 2 {
        return;
    }
    let mut sources = sorted_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
    // Follows each cycle of the permutation, and marks a place as done by making it its own source.
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}

fn sorted_indexes(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes: Vec<_> = (0..count).collect();
    indexes.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    indexes
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_shared_sort_agrees_with_the_standard_stable_one(items: Vec<(u8, u8)>) {
            let (mut ours, mut standard) = (items.clone(), items);
            shared(&mut ours, |a, b| (a.0 % 16).cmp(&(b.0 % 16)));
            standard.sort_by_key(|item| item.0 % 16);
            assert_eq!(ours, standard);
        }
    }
}
