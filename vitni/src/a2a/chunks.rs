//! Puts streamed artifacts together.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec,
    vec::Vec,
};
use core::mem;

use crate::{
    encoding::{
        Hash,
        json::{Json, Options, Writer},
    },
    receipt::content::{ContentError, PartError},
};

/// The most that the unfinished artifacts of one request may come to, as JSON.
pub const MAX_STREAMED_BYTES: usize = 128 << 20;

/// The most artifacts of one request that may be unfinished.
const MAX_UNFINISHED: usize = 10_000;

/// A reply, and all that it has in JSON-RPC's wrapper and those of A2A 1.0. Clients differ in which
/// of these they read, so none may go unchecked.
pub(super) fn layers(reply: Json) -> Vec<Json> {
    let (mut layers, mut unwrapped) = (vec![reply], 0);
    while let Some(outer) = layers.get(unwrapped).copied() {
        let names = ["result", "task", "artifactUpdate", "artifact_update"];
        layers.extend(names.into_iter().filter_map(|name| outer.present(name)));
        unwrapped += 1;
    }
    layers
}

/// The parts so far of each unfinished artifact, by its id, as JSON with commas between.
#[derive(Debug, Default)]
pub(super) struct Chunks {
    unfinished: BTreeMap<String, String>,
    bytes: usize,
    /// The hash of the id of each artifact that has had its last chunk.
    finished: BTreeSet<Hash>,
    /// An artifact whose parts gave way to others before it was finished.
    pub(super) redrafted: Option<String>,
}

impl Chunks {
    /// Takes an update event. On a last chunk, gives the whole artifact with that chunk's metadata.
    pub(super) fn update(&mut self, update: Json) -> Result<Option<String>, ContentError> {
        let artifact = update.get("artifact").ok_or(PartError::NoParts)?;
        let is_set = |name| update.get(name).is_some_and(Json::is_true);
        let append = update.present("append").map(text).transpose()?;
        if !matches!(append.as_deref(), None | Some("true" | "false")) {
            return Err(PartError::Artifact("`append` is neither true nor false").into());
        }
        self.add(artifact, is_set("append"))?;
        if !is_set("lastChunk") {
            return Ok(None);
        }
        let id = id_of(artifact)?;
        let parts = self.remove(&id);
        self.finished.insert(Hash::of(id));
        let metadata = artifact.get("metadata").map(text).transpose()?;
        let metadata = metadata.as_deref().unwrap_or("null");
        Ok(Some(format!(r#"{{"metadata":{metadata},"parts":[{parts}]}}"#)))
    }

    pub(super) fn add(&mut self, artifact: Json, appends: bool) -> Result<(), ContentError> {
        let id = id_of(artifact)?;
        // A client would join these to the parts that it has, and no receipt covers the two together.
        if appends && !self.unfinished.contains_key(&id) && self.finished.contains(&Hash::of(&id)) {
            return Err(PartError::Artifact("a chunk is appended after its last one").into());
        }
        // Protocol Buffers' JSON leaves out an empty list, as a closing chunk may have.
        let new = artifact.present("parts").map(|parts| parts.as_array().ok_or(PartError::NoParts));
        let new = new.transpose()?.unwrap_or_default().into_iter().map(text);
        let new: Vec<_> = new.collect::<Result<_, _>>()?;
        let mut earlier = self.remove(&id);
        let mut parts = if appends { mem::take(&mut earlier) } else { String::new() };
        for part in new {
            parts.extend([if parts.is_empty() { "" } else { "," }, &part]);
        }
        if !parts.starts_with(&earlier) {
            self.redrafted.get_or_insert_with(|| id.clone());
        }
        let bytes = self.bytes + id.len() + parts.len();
        if bytes > MAX_STREAMED_BYTES || self.unfinished.len() == MAX_UNFINISHED {
            return Err(ContentError::TooLarge);
        }
        self.bytes = bytes;
        self.unfinished.insert(id, parts);
        Ok(())
    }

    /// Takes a whole artifact in place of any chunks of it.
    pub(super) fn finish(&mut self, artifact: Json) -> Result<(), ContentError> {
        let id = id_of(artifact)?;
        if self.unfinished.contains_key(&id) {
            self.add(artifact, false)?;
            self.remove(&id);
        }
        self.finished.insert(Hash::of(id));
        Ok(())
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

/// SDKs read either spelling, and take a number for its digits.
pub(super) fn id_of(artifact: Json) -> Result<String, PartError> {
    match ["artifactId", "artifact_id"].map(|name| artifact.present(name).map(Json::as_str)) {
        [None, None] => Ok(String::new()),
        [Some(Some(id)), None] | [None, Some(Some(id))] => Ok(id.into()),
        _ => Err(PartError::Artifact("its id is not one string")),
    }
}

/// Long integers keep their digits, so that the receipt can pin them.
fn text(value: Json) -> Result<String, ContentError> {
    Ok(Writer::text(&value, Options { exact_integers: true, ..Options::STRICT })?)
}
