//! Which receipts belong together, whether or not they verify and their root is there.

use alloc::{collections::BTreeMap, vec, vec::Vec};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::encoding::Hash;

/// A row's parent: none, a row, or the id of a receipt that is not among the input.
pub(super) type Parent = Option<Result<u32, Hash>>;

/// Receipts with a common ancestor are one *family*, even if that ancestor is missing. A family
/// whose receipts all verify and whose root is there is a tree.
pub(super) struct Families {
    /// By row: its highest ancestor among the input, or else itself.
    tops: Vec<u32>,
    /// By top: the row that stands for its family. That is the root, if the root is there.
    heads: Vec<u32>,
    /// The ancestors that are missing, each with the head of the family beneath it.
    missing: IndexMap<Hash, u32, RandomState>,
}

impl Families {
    /// A receipt's id is a hash over its parent's, so `parent` cannot lead in a circle.
    pub(super) fn new(rows: usize, parent: &dyn Fn(u32) -> Parent) -> Self {
        const UNKNOWN: u32 = u32::MAX;
        let (mut tops, mut missing) = (vec![UNKNOWN; rows], IndexMap::default());
        let (mut heads, mut path) = ((0..rows as u32).collect::<Vec<_>>(), Vec::new());
        for mut row in 0..rows as u32 {
            let top = loop {
                if tops[row as usize] != UNKNOWN {
                    break tops[row as usize];
                }
                path.push(row);
                match parent(row) {
                    Some(Ok(parent)) => row = parent,
                    Some(Err(id)) => {
                        heads[row as usize] = *missing.entry(id).or_insert(row);
                        break row;
                    }
                    None => break row,
                }
            };
            path.drain(..).for_each(|row| tops[row as usize] = top);
        }
        Self { tops, heads, missing }
    }

    pub(super) fn top(&self, row: u32) -> usize {
        self.tops[row as usize] as usize
    }

    pub(super) fn head(&self, row: u32) -> usize {
        self.heads[self.top(row)] as usize
    }

    /// By row: who asked at the root of its tree, as `requester` gives that for one row. `finishes`
    /// are the rows that finish a started action, with that action's row unless it is missing.
    ///
    /// A server often learns who asked only while it works, so the first finish to name anyone knows
    /// better than the root, and also stands in for a missing root. Failing that, the top of what is
    /// there stands as the root, or a caller could leave a bill by naming a parent of its own.
    pub(super) fn root_requesters<T: Copy>(
        &self,
        finishes: impl Iterator<Item = (u32, Option<u32>)>,
        requester: impl Fn(u32) -> Option<T>,
    ) -> impl Fn(u32) -> Option<T> {
        let (mut by_top, mut by_head) = (vec![None; self.tops.len()], BTreeMap::new());
        for (finish, started) in finishes {
            let (top, Some(named)) = (self.top(finish), requester(finish)) else { continue };
            match started {
                None => _ = by_head.entry(self.head(finish)).or_insert(named),
                Some(started) if started as usize == top => _ = by_top[top].get_or_insert(named),
                Some(_) => {}
            }
        }
        move |row| {
            let (top, stand_in) = (self.top(row), by_head.get(&self.head(row)).copied());
            stand_in.or(by_top[top]).or_else(|| requester(top as u32))
        }
    }

    /// The head of the family of each receipt, present or missing, whose id begins with `prefix`.
    pub(super) fn named<'a>(
        &'a self,
        ids: impl Iterator<Item = &'a Hash>,
        prefix: &'a str,
    ) -> impl Iterator<Item = usize> {
        let all = ids.zip(&self.tops).chain(&self.missing);
        all.filter(move |(id, _)| id.with_text(|id| id.starts_with(prefix)))
            .map(|(_, row)| self.head(*row))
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
