//! The Merkle tree of RFC 6962, section 2.1, apart from any storage.
//!
//! A proof is the hashes of a list of subtrees. Which subtrees depends on the sizes alone, so
//! proving and verifying share that list.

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

/// Wherever a tree's hashes are kept.
pub trait Tree {
    /// Why a hash could not be had.
    type Error;

    /// The hash of the `2^height` leaves from `index * 2^height` on.
    ///
    /// # Errors
    ///
    /// If the storage fails.
    fn perfect_subtree(&mut self, height: u32, index: u64) -> Result<Hash, Self::Error>;

    /// The root that the tree had with `size` leaves.
    ///
    /// # Errors
    ///
    /// If the storage fails.
    fn root(&mut self, size: u64) -> Result<Hash, Self::Error> {
        if size == 0 { Ok(empty()) } else { subtree(self, 0..size) }
    }

    /// The path from leaf `index` to the root of the first `size` leaves.
    ///
    /// # Errors
    ///
    /// If the storage fails.
    fn inclusion_proof(&mut self, index: u64, size: u64) -> Result<Vec<Hash>, Self::Error> {
        inclusion_subtrees(index, size).into_iter().map(|leaves| subtree(self, leaves)).collect()
    }

    /// The proof that the first `new` leaves begin with the first `old`.
    ///
    /// # Errors
    ///
    /// If the storage fails.
    fn consistency_proof(&mut self, old: u64, new: u64) -> Result<Vec<Hash>, Self::Error> {
        consistency_subtrees(old, new).into_iter().map(|leaves| subtree(self, leaves)).collect()
    }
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
fn halves(leaves: &Range<u64>) -> (Range<u64>, Range<u64>) {
    let middle = leaves.start + (1 << (leaves.end - leaves.start - 1).ilog2());
    (leaves.start..middle, middle..leaves.end)
}

fn subtree<T: Tree + ?Sized>(tree: &mut T, leaves: Range<u64>) -> Result<Hash, T::Error> {
    let count = leaves.end - leaves.start;
    if count.is_power_of_two() {
        return tree.perfect_subtree(count.ilog2(), leaves.start / count);
    }
    let (left, right) = halves(&leaves);
    Ok(node(&subtree(tree, left)?, &subtree(tree, right)?))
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

fn inclusion_subtrees(index: u64, size: u64) -> Vec<Range<u64>> {
    let (mut subtrees, _) = descend(index, size, |_| false);
    subtrees.reverse();
    subtrees
}

fn consistency_subtrees(old: u64, new: u64) -> Vec<Range<u64>> {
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
