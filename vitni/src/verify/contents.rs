use alloc::{borrow::Cow, collections::BTreeMap};

use crate::{
    encoding::Hash,
    receipt::content::{Content, ContentError, ContentHash, Form, Hashes},
};

/// The inputs and outputs that came along with receipts, as in a bundle, by their hashes.
#[derive(Debug, Default)]
pub(crate) struct Contents<'a>(pub(crate) BTreeMap<Hash, Item<'a>>);

/// One input or output, and a cache of its hashes.
#[derive(Debug)]
pub(crate) struct Item<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) hashes: Hashes,
}

impl Item<'_> {
    pub(crate) fn hash(&self, form: Form) -> Result<ContentHash, ContentError> {
        self.hashes.get(form, Content::Bytes(&self.bytes))
    }
}

impl<'a> Contents<'a> {
    pub(crate) fn get(&self, name: &Hash) -> Option<&Item<'a>> {
        self.0.get(name)
    }
}
