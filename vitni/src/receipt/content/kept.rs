//! Content that is stored under its hash.

use alloc::{boxed::Box, vec::Vec};
use core::error::Error;

use super::{ContentError, ContentHash, Form, parts};
use crate::{
    encoding::{
        Hash,
        json::{Document, Object, Options, Writer},
    },
    receipt::Binding,
};

/// Inputs and outputs that were kept under their hashes.
pub trait ContentStore: Sync {
    /// What is kept under `hash`, if anything is.
    ///
    /// # Errors
    ///
    /// With the cause, if the content is there and cannot be read. The receipt is then rejected.
    fn get(&self, hash: &Hash) -> Result<Option<Vec<u8>>, Box<dyn Error + Send + Sync>>;
}

/// An action's inputs or outputs in the form to store, and the hash to store them under.
///
/// One action's outputs may have the hash of another's inputs, and one file then has to do for both.
/// So JSON is stored as the very text that was hashed: canonical, and without the members that the
/// hash leaves out, such as `_meta`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kept {
    /// The hash that the receipt has.
    pub hash: ContentHash,
    /// What to store.
    pub bytes: Vec<u8>,
}

impl Kept {
    /// An action's inputs.
    ///
    /// # Errors
    ///
    /// If they are not of the form that the binding hashes.
    pub fn inputs(binding: Binding, inputs: &[u8]) -> Result<Self, ContentError> {
        let hash = ContentHash::of_inputs(binding, inputs)?;
        Ok(Self::new(hash, inputs, Form::of_inputs(binding)[0]))
    }

    /// An action's outputs.
    ///
    /// # Errors
    ///
    /// If they are not of the form that the binding hashes.
    pub fn outputs(binding: Binding, outputs: &[u8]) -> Result<Self, ContentError> {
        let hash = ContentHash::of_outputs(binding, outputs)?;
        Ok(Self::new(hash, outputs, Form::of_outputs(binding)[0]))
    }

    /// Content that was hashed in this form or, if it has none, as bytes. An A2A message or artifact
    /// is kept whole, since the text that is hashed lacks the bytes of its files.
    pub(crate) fn new(hash: ContentHash, content: &[u8], form: Form) -> Self {
        let bytes = if form == Form::A2aParts { content.into() } else { form.covered(content) };
        Self { hash, bytes }
    }
}

impl Form {
    /// The part of `content` that a hash in this form covers. Nobody vouches for the rest, such as
    /// a result's `_meta` or an artifact's name.
    pub fn covered(self, content: &[u8]) -> Vec<u8> {
        let options = Options { without: self.left_out(), exact_integers: true, ..Options::STRICT };
        let covered_json = || {
            let document = Document::parse_file(content).ok().filter(|it| it.root().is_object())?;
            let parts = (self == Self::A2aParts).then(|| parts::covered(document.root().into()));
            match parts {
                Some(parts) => Writer::text(&Object(&[("parts", &parts)]), options).ok(),
                None => Writer::text(&document.root(), options).ok(),
            }
        };
        let text = if self == Self::Bytes { None } else { covered_json() };
        text.map_or_else(|| content.into(), Vec::from)
    }
}
