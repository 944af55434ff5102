//! Which receipts belong together, whether or not they verify and their root is there.

use alloc::{vec, vec::Vec};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::encoding::Hash;

/// A row's parent: none, a row, or the id of a receipt that is not among the input.
pub(super) type Parent = Option<Result<u32, Hash>>;

/// Receipts with a common ancestor are one *family*, even if that ancestor is missing. A family
/// whose receipts all verify and whose root is there is a tree.
pub(super) struct Families {
    /// By row: the row that stands for its family. That is the root, if the root is there.
    heads: Vec<u32>,
    /// The ancestors that are missing, each with the head of the family beneath it.
    missing: IndexMap<Hash, u32, RandomState>,
}

impl Families {
    /// A receipt's id is a hash over its parent's, so `parent` cannot lead in a circle.
    pub(super) fn new(rows: usize, parent: &dyn Fn(u32) -> Parent) -> Self {
        const UNKNOWN: u32 = u32::MAX;
        let (mut heads, mut missing) = (vec![UNKNOWN; rows], IndexMap::default());
        let mut path = Vec::new();
        for mut row in 0..rows as u32 {
            let head = loop {
                if heads[row as usize] != UNKNOWN {
                    break heads[row as usize];
                }
                path.push(row);
                match parent(row) {
                    Some(Ok(parent)) => row = parent,
                    Some(Err(id)) => break *missing.entry(id).or_insert(row),
                    None => break row,
                }
            };
            path.drain(..).for_each(|row| heads[row as usize] = head);
        }
        Self { heads, missing }
    }

    pub(super) fn head(&self, row: u32) -> usize {
        self.heads[row as usize] as usize
    }

    /// The head of the family of each receipt, present or missing, whose id begins with `prefix`.
    pub(super) fn named<'a>(
        &'a self,
        ids: impl Iterator<Item = &'a Hash>,
        prefix: &'a str,
    ) -> impl Iterator<Item = usize> {
        let all = ids.zip(&self.heads).chain(&self.missing);
        all.filter(move |(id, _)| id.with_text(|id| id.starts_with(prefix)))
            .map(|(_, head)| *head as usize)
    }

    /// By head: whether one of `prefixes` names a receipt of its family. With none, all are wanted.
    pub(super) fn wanted<'a>(
        &'a self,
        ids: impl Iterator<Item = &'a Hash> + Clone,
        prefixes: Option<&'a Vec<alloc::string::String>>,
    ) -> Vec<bool> {
        let mut wanted = vec![prefixes.is_none(); self.heads.len()];
        for prefix in prefixes.into_iter().flatten() {
            self.named(ids.clone(), prefix).for_each(|head| wanted[head] = true);
        }
        wanted
    }
}
