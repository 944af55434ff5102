//! Puts streamed artifacts together.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};
use core::mem;

use crate::{
    encoding::{
        Hash,
        json::{Canonical, Json, Options, Writer},
        sort,
    },
    receipt::content::ContentError,
};

/// The most that the unfinished artifacts of one request may come to, as JSON.
pub const MAX_STREAMED_BYTES: usize = 128 << 20;

/// The most artifacts of one request that may be unfinished.
const MAX_UNFINISHED: usize = 10_000;

/// The artifacts of one request that are being streamed. Each unfinished artifact's parts so far
/// are kept under its id, as JSON text with commas between the parts.
#[derive(Debug, Default)]
pub(super) struct Chunks {
    unfinished: BTreeMap<String, String>,
    bytes: usize,
    /// The hash of the id of each artifact that has had its last chunk.
    finished: BTreeSet<Hash>,
    /// The id of an artifact whose unsigned parts were replaced by different parts.
    pub(super) redrafted: Option<String>,
}

impl Chunks {
    /// Starts with no chunks, and takes no more for the artifacts whose ids have these hashes.
    pub(super) fn after(finished: impl Iterator<Item = Hash>) -> Self {
        Self { finished: sort::set(finished), ..Self::default() }
    }

    /// Adds a chunk to the artifact `id`, or else starts that artifact again with the chunk.
    pub(super) fn add(&mut self, id: &str, chunk: Json, appends: bool) -> Result<(), ContentError> {
        let new = chunk.get("parts").into_iter().flat_map(Json::items).map(text);
        let new: Vec<_> = new.collect::<Result<_, _>>()?;
        // A client would join the new parts to the signed parts, and no receipt covers the whole.
        if appends && self.is_finished(id) {
            return Err(ContentError::AppendedAfterLast);
        }
        let mut earlier = self.remove(id);
        let mut parts = if appends { mem::take(&mut earlier) } else { String::new() };
        for part in new {
            parts.extend([if parts.is_empty() { "" } else { "," }, &part]);
        }
        if !parts.starts_with(&earlier) {
            self.redrafted.get_or_insert_with(|| id.into());
        }
        let bytes = self.bytes + id.len() + parts.len();
        if bytes > MAX_STREAMED_BYTES || self.unfinished.len() == MAX_UNFINISHED {
            return Err(ContentError::TooLarge);
        }
        self.bytes = bytes;
        self.unfinished.insert(id.into(), parts);
        Ok(())
    }

    /// Ends the artifact `id`, and gives the whole of it as JSON, with its last chunk's metadata.
    pub(super) fn finish(&mut self, id: &str, last: Json) -> Result<String, ContentError> {
        let parts = self.remove(id);
        self.finished.insert(Hash::of(id));
        Ok(format!(r#"{{"metadata":{},"parts":[{parts}]}}"#, text(last.get("metadata"))?))
    }

    /// Whether the artifact `id` has had its last chunk, and has not started again.
    pub(super) fn is_finished(&self, id: &str) -> bool {
        !self.unfinished.contains_key(id) && self.finished.contains(&Hash::of(id))
    }

    fn remove(&mut self, id: &str) -> String {
        let Some((id, parts)) = self.unfinished.remove_entry(id) else {
            return String::new();
        };
        self.bytes -= id.len() + parts.len();
        parts
    }

    /// The id of an artifact that has had no last chunk.
    pub(super) fn unfinished(&self) -> Option<&str> {
        self.unfinished.keys().next().map(String::as_str)
    }
}

/// Writes canonical JSON in which long integers keep their digits, so that a receipt can sign them.
pub(super) fn text(value: impl Canonical) -> Result<String, ContentError> {
    Ok(Writer::text(&value, Options { exact_integers: true, ..Options::STRICT })?)
}
