//! The inputs of a run, and how the inputs of two runs differ.

use std::collections::BTreeMap;

use serde::Serialize;
use vitni::{Hash, json::Node};

use super::{
    Definition,
    json::{as_text, canonical, words},
};

/// The name of the files that decide which others are left out of the inputs.
pub const IGNORE_FILE: &str = ".gitignore";

/// One input file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// The hash of its content.
    pub hash: Hash,
    /// If it is a link, the name of its target.
    pub link: Option<String>,
}

impl Serialize for InputFile {
    /// A plain file is just its hash, which keeps a large manifest short.
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.link {
            None => as_text(&self.hash, out),
            Some(link) => out.collect_map([("hash", &self.hash.to_string()), ("link", link)]),
        }
    }
}

/// Inputs by their relative paths.
pub(super) type Files = BTreeMap<String, InputFile>;

/// A check's definition, and its input files at one moment.
#[derive(Clone, Debug)]
pub struct Manifest<'a> {
    pub(super) definition: &'a Definition,
    pub(super) files: Files,
    pub(super) text: String,
    pub(super) hash: Hash,
}

words! {
    /// What happened to a file.
    pub enum ChangeKind {
        /// The file is new.
        Added = "added",
        /// The file is gone.
        Removed = "removed",
        /// The file has other content, or is a link to another name.
        Changed = "changed",
    }
}

/// A file that is not as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileChange {
    /// Its path, not escaped.
    pub path: String,
    /// What happened to it.
    #[serde(rename = "change")]
    pub kind: ChangeKind,
}

impl<'a> Manifest<'a> {
    /// Paths are relative and use `/`, so that the manifest is the same in any checkout.
    pub fn new(definition: &'a Definition, files: BTreeMap<String, InputFile>) -> Self {
        #[derive(Serialize)]
        struct Document<'a> {
            definition: &'a Definition,
            files: &'a Files,
            vitni_manifest: u8,
        }
        let text = canonical(&Document { definition, files: &files, vitni_manifest: 1 });
        Self { definition, files, hash: Hash::of(&text), text }
    }

    /// The check.
    pub fn definition(&self) -> &'a Definition {
        self.definition
    }

    /// Its input files, by path.
    pub fn files(&self) -> &BTreeMap<String, InputFile> {
        &self.files
    }

    /// Whether an earlier manifest has another definition, and how the files have changed since.
    pub(super) fn since(&self, earlier: Node) -> (bool, Vec<FileChange>) {
        let is_same = earlier.get("definition").map(Node::raw) == Some(&canonical(self.definition));
        (!is_same, changes(earlier.get("files"), &self.files))
    }
}

/// How `now` differs from the files in a kept document, in the order of their paths.
pub(super) fn changes(earlier: Option<Node>, now: &Files) -> Vec<FileChange> {
    let mut earlier: BTreeMap<_, _> = earlier.into_iter().flat_map(Node::members).collect();
    let mut changes = Vec::new();
    for (path, input) in now {
        let kind = match earlier.remove(path.as_str()) {
            None => ChangeKind::Added,
            Some(old) if old.raw() != canonical(input) => ChangeKind::Changed,
            Some(_) => continue,
        };
        changes.push(FileChange { path: path.clone(), kind });
    }
    let kind = ChangeKind::Removed;
    changes.extend(earlier.into_keys().map(|path| FileChange { path: path.into(), kind }));
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes
}
