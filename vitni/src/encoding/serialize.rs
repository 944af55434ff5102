//! `Serialize` for the plain values, and for lists that are too long to collect.

use alloc::{boxed::Box, string::String};
use core::cell::RefCell;
use serde::{Serialize, Serializer};

use super::{Hash, Timestamp};

/// The items of an iterator, as a sequence. Serializing uses them up.
pub(crate) struct Items<'a, T>(RefCell<Box<dyn Iterator<Item = T> + 'a>>);

/// The pairs of an iterator, as a map. Serializing uses them up.
pub(crate) struct Entries<'a, K, V>(Items<'a, (K, V)>);

impl<'a, T> Items<'a, T> {
    pub(crate) fn new(items: impl Iterator<Item = T> + 'a) -> Self {
        Self(RefCell::new(Box::new(items)))
    }
}

impl<'a, K, V> Entries<'a, K, V> {
    pub(crate) fn new(pairs: impl Iterator<Item = (K, V)> + 'a) -> Self {
        Self(Items::new(pairs))
    }
}

impl<T: Serialize> Serialize for Items<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

impl<K: Serialize, V: Serialize> Serialize for Entries<'_, K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(&mut *self.0.0.borrow_mut())
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_text(|text| serializer.serialize_str(text))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_rfc3339())
    }
}

/// The JSON of one of this crate's own values.
pub(crate) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("this crate's maps have only strings as keys")
}
