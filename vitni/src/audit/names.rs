//! Each distinct string of an audit, stored once.

use alloc::{string::String, vec::Vec};
use core::{hash::BuildHasher, num::NonZeroU32};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The strings lie end to end in one allocation, since every receipt may bring a new `rail_ref`.
#[derive(Debug, Default)]
pub(super) struct Names {
    text: String,
    /// Where each string ends in `text`.
    ends: Vec<usize>,
    by_hash: HashTable<Name>,
    hasher: RandomState,
}

/// A place in [`Names`]. It counts from 1, so that an `Option<Name>` takes no more room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Name(NonZeroU32);

impl Names {
    pub(super) fn add(&mut self, new: &str) -> Name {
        let Self { text, ends, by_hash, hasher } = self;
        let is_same = |name: &Name| name.text(text, ends) == new;
        let hash_again = |name: &Name| hasher.hash_one(name.text(text, ends));
        let entry = by_hash.entry(hasher.hash_one(new), is_same, hash_again).or_insert_with(|| {
            text.push_str(new);
            ends.push(text.len());
            Name(NonZeroU32::MIN.saturating_add(ends.len() as u32 - 1))
        });
        *entry.get()
    }

    pub(super) fn get(&self, name: Name) -> &str {
        name.text(&self.text, &self.ends)
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }
}

impl Name {
    pub(super) fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    fn text<'a>(self, text: &'a str, ends: &[usize]) -> &'a str {
        let start = ends[..self.index()].last().copied().unwrap_or(0);
        &text[start..ends[self.index()]]
    }
}
