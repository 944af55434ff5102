//! Content that is stored under its hash.

use alloc::{boxed::Box, vec::Vec};
use core::error::Error;

use super::{ContentError, ContentHash, Form};
use crate::{
    encoding::{
        Hash,
        json::{Document, Options, Writer},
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

    /// Content that was hashed in this form or, if it has none, as bytes.
    pub(crate) fn new(hash: ContentHash, content: &[u8], form: Form) -> Self {
        let hashed_text = || {
            let (without, exact_integers) = (form.left_out(), hash.exact.is_some());
            let document = Document::parse_file(content).ok().filter(|it| it.root().is_object())?;
            Writer::text(&document.root(), Options { without, exact_integers, ..Options::STRICT })
                .ok()
        };
        let text = if matches!(form, Form::Bytes | Form::A2aParts) { None } else { hashed_text() };
        Self { hash, bytes: text.map_or_else(|| content.into(), Vec::from) }
    }
}
