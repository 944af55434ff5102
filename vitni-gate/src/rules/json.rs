//! The JSON that the gate signs.

use serde::Serialize;
use vitni::json::{self, Document};

/// The canonical JSON of one of this crate's documents, which is what gets hashed.
pub(super) fn canonical(document: &impl Serialize) -> String {
    Document::serialize(document)
        .and_then(|document| json::canonical(&document))
        .expect("a shallow document of strings and small numbers has a canonical form")
}
