//! The log's tree, held to a plain reading of RFC 6962.

use std::{collections::HashMap, ops::Range};

use vitni::{Hash, log::merkle};

fn leaves(count: u64) -> Vec<Hash> {
    (0..count).map(|index| Hash::of([&[0], &index.to_be_bytes()[..]].concat())).collect()
}

fn split(count: usize) -> usize {
    count.next_power_of_two() / 2
}

fn rfc_root(leaves: &[Hash]) -> Hash {
    match leaves {
        [] => Hash::of(""),
        [leaf] => *leaf,
        _ => {
            let (left, right) = leaves.split_at(split(leaves.len()));
            Hash::of([&[1], &rfc_root(left).digest()[..], rfc_root(right).digest()].concat())
        }
    }
}

fn rfc_path(index: usize, leaves: &[Hash]) -> Vec<Hash> {
    let (left, right) = leaves.split_at(split(leaves.len()));
    match index.checked_sub(left.len()) {
        _ if leaves.len() == 1 => Vec::new(),
        None => [rfc_path(index, left), vec![rfc_root(right)]].concat(),
        Some(index) => [rfc_path(index, right), vec![rfc_root(left)]].concat(),
    }
}

fn rfc_subproof(old: usize, leaves: &[Hash], is_whole: bool) -> Vec<Hash> {
    let (left, right) = leaves.split_at(split(leaves.len()));
    if old == leaves.len() {
        if is_whole { Vec::new() } else { vec![rfc_root(leaves)] }
    } else if old <= left.len() {
        [rfc_subproof(old, left, is_whole), vec![rfc_root(right)]].concat()
    } else {
        [rfc_subproof(old - left.len(), right, false), vec![rfc_root(left)]].concat()
    }
}

/// The RFC's way of making a proof hashes the whole tree, so it is asked about only these sizes.
fn is_sampled(size: u64) -> bool {
    !(34..127).contains(&size)
}

/// The hashes of the subtrees of one list of leaves.
struct Hashed(Vec<Hash>, HashMap<Range<u64>, Hash>);

impl Hashed {
    fn of(&mut self, subtrees: Vec<Range<u64>>) -> Vec<Hash> {
        let root = |range: &Range<u64>| rfc_root(&self.0[range.start as usize..range.end as usize]);
        subtrees.into_iter().map(|range| *self.1.entry(range).or_insert_with_key(root)).collect()
    }
}

fn tree(size: u64) -> Hashed {
    Hashed(leaves(size), HashMap::new())
}

/// Every proof that differs from this one by a hash changed, added or removed.
fn damaged(proof: &[Hash]) -> Vec<Vec<Hash>> {
    let other = [Hash::of("another")];
    let added = (0..=proof.len()).map(|at| [&proof[..at], &other, &proof[at..]].concat());
    let others = (0..proof.len()).flat_map(|at| {
        let (before, after) = (&proof[..at], &proof[at + 1..]);
        let twice = [proof[at]; 2];
        [&other[..], &[], &twice].map(|middle| [before, middle, after].concat())
    });
    added.chain(others).collect()
}

#[test]
fn every_inclusion_proof_up_to_size_130_verifies_and_no_damaged_one_does() {
    let mut tree = tree(130);
    for size in 1..=130 {
        let leaves = leaves(size);
        let head = (size, rfc_root(&leaves));
        for (index, &leaf) in (0..).zip(&leaves) {
            let path = tree.of(merkle::inclusion_subtrees(index, size));
            if is_sampled(size) {
                assert_eq!(path, rfc_path(index as usize, &leaves));
            }
            assert!(merkle::includes(head, index, leaf, &path));
            assert!(!damaged(&path).iter().any(|path| merkle::includes(head, index, leaf, path)));
            assert!(!merkle::includes(head, index, Hash::of("another"), &path));
            for moved in [index.wrapping_sub(1), index + 1, index + size] {
                assert!(
                    !merkle::includes(head, moved, leaf, &path),
                    "{index} as {moved} of {size}"
                );
            }
        }
    }
}

#[test]
fn every_consistency_proof_up_to_size_130_verifies_and_no_damaged_one_does() {
    let mut tree = tree(130);
    let heads: Vec<_> = (0..=130).map(|size| (size, rfc_root(&leaves(size)))).collect();
    for &new in &heads {
        let leaves = leaves(new.0);
        for &old in &heads[..=new.0 as usize] {
            let proof = tree.of(merkle::consistency_subtrees(old.0, new.0));
            if old.0 > 0 && is_sampled(new.0) {
                assert_eq!(proof, rfc_subproof(old.0 as usize, &leaves, true));
            }
            assert!(old.0 == 0 || !merkle::extends((new.0, Hash::of("another")), old, &proof));
            assert!(merkle::extends(new, old, &proof));
            assert!(!damaged(&proof).iter().any(|proof| merkle::extends(new, old, proof)));
            assert!(!merkle::extends(new, (old.0, Hash::of("another")), &proof));
            assert_eq!(merkle::extends(old, new, &proof), old == new);
        }
    }
}

#[test]
fn a_tree_of_no_entries_has_only_one_root() {
    assert!(!merkle::extends((0, Hash::of("another")), (0, merkle::empty()), &[]));
}

#[test]
fn the_largest_sizes_do_not_overflow() {
    let hash = Hash::of("");
    for size in [u64::MAX, 1 << 63, (1 << 63) + 1] {
        for other in [0, 1, size - 1, size, u64::MAX] {
            assert!(!merkle::includes((size, hash), other, hash, &[hash; 64]));
            assert!(!merkle::extends((size, hash), (other, hash), &[hash; 64]));
        }
    }
}
