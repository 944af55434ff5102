//! What a checker remembers of each task, so that a later turn may repeat an earlier one's artifacts.

use alloc::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    vec::Vec,
};
use spin::Mutex;

use crate::{
    encoding::{Hash, Timestamp},
    receipt::Receipt,
    sign::Work,
};

/// How many tasks are remembered. The one that began first is forgotten first.
const MAX_TASKS: usize = 10_000;

/// One message that the client sent.
#[derive(Clone, Debug)]
pub(super) struct Turn {
    pub(super) work: Work,
    pub(super) sent_at: Timestamp,
    /// Tells this request from the checker's others. An earlier checker's request has none.
    pub(super) serial: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Task {
    pub(super) turns: Vec<Turn>,
    /// For each receipt so far, the turn that it answers and the hash of its artifact's id. A
    /// message has no such id.
    pub(super) receipts: BTreeMap<Hash, (usize, Option<Hash>)>,
}

impl Task {
    /// The turn that a receipt says it answers. Of turns with equal messages, that is the latest up
    /// to `current`, unless the receipt came before.
    pub(super) fn turn_of(&self, receipt: &Receipt, current: usize) -> Option<usize> {
        let is_answered = |Turn { work, .. }: &Turn| {
            (work.method(), work.inputs().hash) == (&receipt.method, receipt.inputs_hash)
        };
        let known = self.receipts.get(&receipt.id).map(|(turn, _)| *turn);
        (known.or_else(|| self.turns[..=current].iter().rposition(is_answered)))
            .or_else(|| self.turns.iter().position(is_answered))
    }
}

/// Tasks by the hash of their id.
#[derive(Debug, Default)]
pub(super) struct Tasks {
    by_id: BTreeMap<Hash, Arc<Mutex<Task>>>,
    oldest_first: VecDeque<Hash>,
}

impl Tasks {
    /// The task with this id, which starts with no turns if it is not known.
    pub(super) fn open(&mut self, id: &str) -> Arc<Mutex<Task>> {
        let task = self.by_id.get(&Hash::of(id)).cloned().unwrap_or_default();
        self.insert(id, task.clone());
        task
    }

    pub(super) fn insert(&mut self, id: &str, task: Arc<Mutex<Task>>) {
        let id = Hash::of(id);
        if self.by_id.insert(id, task).is_none() {
            self.oldest_first.push_back(id);
        }
        if self.oldest_first.len() > MAX_TASKS {
            self.oldest_first.pop_front().and_then(|oldest| self.by_id.remove(&oldest));
        }
    }
}
