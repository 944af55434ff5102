//! What waits to be written to one place, in order.

use alloc::{
    collections::VecDeque,
    format,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};
use core::fmt::Display;

use super::{Parcel, RETRY_AFTER};
use crate::{
    encoding::Timestamp,
    sign::seal::{Progress, Seal},
};

#[derive(Debug)]
pub(super) struct Item {
    pub(super) arrival: u64,
    pub(super) owner: u64,
    pub(super) parcel: Arc<Parcel>,
    pub(super) seal: Seal,
}

#[derive(Debug, Default)]
pub(super) struct Lane {
    pub(super) items: VecDeque<Item>,
    /// Why the last write failed, if it did.
    pub(super) fault: Option<String>,
    /// Set while the lane rests after a failure.
    pub(super) retry_at: Option<Timestamp>,
    /// The items that arrived up to here have been shown to the operator.
    shown_until: u64,
}

impl Lane {
    /// A result waits for each new item, so the lane is tried at once even after a failure.
    pub(super) fn push(&mut self, item: Item) {
        self.items.push_back(item);
        self.retry_at = None;
    }

    pub(super) fn succeeded(&mut self, count: usize) -> Vec<Item> {
        (self.fault, self.retry_at) = (None, None);
        self.items.drain(..count).collect()
    }

    /// Releases the results that wait, since their actions have happened. Gives a warning with each
    /// receipt, so that it is not lost if the process is killed before the next try.
    pub(super) fn failed(&mut self, why: &dyn Display, now: Timestamp) -> Vec<String> {
        (self.fault, self.retry_at) = (Some(why.to_string()), now.checked_add(RETRY_AFTER));
        let first_new = self.items.partition_point(|item| item.arrival <= self.shown_until);
        let mut warnings = Vec::new();
        for Item { arrival, parcel, seal, .. } in self.items.range(first_new..) {
            self.shown_until = *arrival;
            seal.contents().progress = Progress::Delayed;
            let place = if matches!(**parcel, Parcel::LogEntry(_)) { "log" } else { "journal" };
            warnings
                .extend(parcel.lines().iter().map(|line| format!("not in the {place}: {line}")));
        }
        warnings
    }

    /// Removes the items of some owners, and gives the receipts among them.
    pub(super) fn take_back(&mut self, is_taken: impl Fn(u64) -> bool) -> Vec<String> {
        let taken = self.items.iter().filter(|item| is_taken(item.owner));
        let lines = taken.flat_map(|item| item.parcel.lines()).cloned().collect();
        self.items.retain(|item| !is_taken(item.owner));
        self.fault.take_if(|_| self.items.is_empty());
        lines
    }
}
