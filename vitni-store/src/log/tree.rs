//! Working out the hash of any subtree from the perfect subtrees that tiles store.

use std::ops::Range;

use vitni::{Hash, log::merkle};

/// A store of a Merkle tree's hashes.
pub(super) trait Subtrees {
    /// Why a hash could not be read.
    type Failure;

    /// The hash of the `2^height` leaves from `index * 2^height` on.
    fn perfect_subtree(&mut self, height: u32, index: u64) -> Result<Hash, Self::Failure>;

    /// The hash of a range of leaves that is a node of the tree.
    fn subtree(&mut self, leaves: Range<u64>) -> Result<Hash, Self::Failure> {
        match leaves.end - leaves.start {
            0 => Ok(merkle::empty()),
            count if count.is_power_of_two() => {
                self.perfect_subtree(count.ilog2(), leaves.start / count)
            }
            _ => {
                let (left, right) = merkle::halves(&leaves);
                Ok(merkle::node(&self.subtree(left)?, &self.subtree(right)?))
            }
        }
    }

    /// The path from leaf `index` to the root of the first `size` leaves.
    fn inclusion_proof(&mut self, index: u64, size: u64) -> Result<Vec<Hash>, Self::Failure> {
        merkle::inclusion_subtrees(index, size).into_iter().map(|it| self.subtree(it)).collect()
    }

    /// The proof that the first `new` leaves begin with the first `old`.
    fn consistency_proof(&mut self, old: u64, new: u64) -> Result<Vec<Hash>, Self::Failure> {
        merkle::consistency_subtrees(old, new).into_iter().map(|it| self.subtree(it)).collect()
    }
}
