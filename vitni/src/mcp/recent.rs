use alloc::{collections::BTreeMap, vec::Vec};

/// A map that forgets its oldest entry when it is full, so that no peer can make it grow forever.
#[derive(Debug)]
pub(super) struct Recent<K, V> {
    capacity: usize,
    entries: BTreeMap<K, (u64, V)>,
    by_age: BTreeMap<u64, K>,
}

impl<K: Ord + Clone, V> Recent<K, V> {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, entries: BTreeMap::new(), by_age: BTreeMap::new() }
    }

    /// Returns the value that had to make room, if any did.
    pub(super) fn insert(&mut self, key: K, value: V) -> Option<V> {
        let mut displaced = self.remove(&key);
        if self.entries.len() == self.capacity {
            displaced = self.by_age.pop_first().and_then(|(_, oldest)| self.remove(&oldest));
        }
        let age = self.by_age.last_key_value().map_or(0, |(age, _)| age + 1);
        self.by_age.insert(age, key.clone());
        self.entries.insert(key, (age, value));
        displaced
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn oldest(&self) -> Option<&K> {
        self.by_age.values().next()
    }

    pub(super) fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(_, value)| value)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &V> {
        self.by_age.values().filter_map(|key| self.get(key))
    }

    pub(super) fn remove(&mut self, key: &K) -> Option<V> {
        let (age, value) = self.entries.remove(key)?;
        self.by_age.remove(&age);
        Some(value)
    }

    /// The entries from `first` on, in the order of their keys.
    pub(super) fn entries_from(&self, first: &K) -> impl Iterator<Item = (&K, &V)> + use<'_, K, V> {
        self.entries.range(first..).map(|(key, (_, value))| (key, value))
    }

    /// The keys from `first` on for as long as they are `wanted`, the oldest first.
    pub(super) fn keys_from(&self, first: &K, wanted: impl Fn(&K) -> bool) -> Vec<K> {
        let found = self.entries.range(first..).take_while(|(key, _)| wanted(key));
        let mut found: Vec<_> = found.map(|(key, (age, _))| (*age, key.clone())).collect();
        crate::encoding::sort::unstable(&mut found, |a, b| a.0.cmp(&b.0));
        found.into_iter().map(|(_, key)| key).collect()
    }
}
