//! The Merkle tree of RFC 6962, section 2.1, apart from any storage.
//!
//! A proof is the hashes of a list of subtrees. The list depends only on sizes and positions, so
//! the code that makes a proof and the code that verifies it share the list.

use alloc::vec::Vec;
use core::ops::Range;
use sha2::{Digest, Sha256};

use crate::encoding::Hash;

/// The hash of an entry.
pub fn leaf(entry: &[u8]) -> Hash {
    Hash::from_digest(Sha256::new().chain_update([0]).chain_update(entry).finalize().into())
}

/// The hash of two subtrees.
pub fn node(left: &Hash, right: &Hash) -> Hash {
    let mut bytes = [1; 65];
    bytes[1..33].copy_from_slice(left.digest());
    bytes[33..].copy_from_slice(right.digest());
    Hash::of(bytes)
}

/// The root of a tree with no entries.
pub fn empty() -> Hash {
    Hash::of([])
}

/// Whether `path` leads from `leaf`, at `index`, to the root of a tree of this size.
pub fn includes((size, root): (u64, Hash), index: u64, leaf: Hash, path: &[Hash]) -> bool {
    let siblings = inclusion_subtrees(index, size);
    let reached = siblings.iter().zip(path).fold(leaf, |hash, (leaves, sibling)| {
        if leaves.start > index { node(&hash, sibling) } else { node(sibling, &hash) }
    });
    index < size && siblings.len() == path.len() && reached == root
}

/// Whether `proof` shows that the tree `new` begins with the tree `old`. Each is a size and a root.
pub fn extends(new: (u64, Hash), old: (u64, Hash), proof: &[Hash]) -> bool {
    let subtrees = consistency_subtrees(old.0, new.0);
    if old.0 > new.0 || subtrees.len() != proof.len() {
        return false;
    }
    if old.0 == 0 {
        return old.1 == empty() && (new.0 > 0 || new == old);
    }
    // A proof starts with the old tree's last subtree, unless that is the whole old tree.
    let mut steps = subtrees.iter().zip(proof).peekable();
    let start = steps.next_if(|(leaves, _)| leaves.end == old.0).map_or(old.1, |(_, hash)| *hash);
    let roots = steps.fold((start, start), |(in_old, in_new), (leaves, sibling)| {
        match leaves.start < old.0 {
            true => (node(sibling, &in_old), node(sibling, &in_new)),
            false => (in_old, node(&in_new, sibling)),
        }
    });
    roots == (old.1, new.1)
}

/// Splits two or more leaves so that the left has the largest power of two below their number.
pub fn halves(leaves: &Range<u64>) -> (Range<u64>, Range<u64>) {
    let middle = leaves.start + (1 << (leaves.end - leaves.start - 1).ilog2());
    (leaves.start..middle, middle..leaves.end)
}

/// Walks from the root towards leaf `index` until `is_there`. Returns the siblings that it passed,
/// the highest first, and where it stopped.
fn descend(
    index: u64,
    size: u64,
    is_there: impl Fn(&Range<u64>) -> bool,
) -> (Vec<Range<u64>>, Range<u64>) {
    let (mut siblings, mut here) = (Vec::with_capacity(32), 0..size);
    while here.end - here.start > 1 && !is_there(&here) {
        let (left, right) = halves(&here);
        let (next, sibling) = if index < left.end { (left, right) } else { (right, left) };
        siblings.push(sibling);
        here = next;
    }
    (siblings, here)
}

/// The subtrees whose hashes prove that leaf `index` is in a tree of this size, lowest first.
pub fn inclusion_subtrees(index: u64, size: u64) -> Vec<Range<u64>> {
    let (mut subtrees, _) = descend(index, size, |_| false);
    subtrees.reverse();
    subtrees
}

/// The subtrees whose hashes prove that a tree of size `new` begins with one of size `old`.
pub fn consistency_subtrees(old: u64, new: u64) -> Vec<Range<u64>> {
    if old == 0 || old >= new {
        return Vec::new();
    }
    let (mut subtrees, last) = descend(old - 1, new, |leaves| leaves.end == old);
    if last.start > 0 {
        subtrees.push(last);
    }
    subtrees.reverse();
    subtrees
}
