//! The inputs of a run, and how two of them differ.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::Definition;
use crate::encoding::{
    Hash,
    json::{self, Canonical, Document, Node, Object, Writer},
    words::words,
};

/// The name of the files that decide which others are left out of the inputs.
pub const IGNORE_FILE: &str = ".gitignore";

/// One input file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The hash of its content.
    pub hash: Hash,
    /// If it is a link, the name of its target.
    pub link: Option<String>,
}

impl Canonical for Input {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        match &self.link {
            None => self.hash.write(writer),
            Some(link) => Object(&[("hash", &self.hash), ("link", link)]).write(writer),
        }
    }
}

/// Inputs by their relative paths.
pub(super) type Files = BTreeMap<String, Input>;

impl Canonical for Files {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        writer.object(self.iter().map(|(path, input)| (path.as_str(), input)))
    }
}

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
        /// It is new.
        Added = "added",
        /// It is gone.
        Removed = "removed",
        /// It has other content, or is a link to another name.
        Changed = "changed",
    }
}

/// A file that is not as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Its path, not escaped.
    pub path: String,
    /// What happened to it.
    pub kind: ChangeKind,
}

impl<'a> Manifest<'a> {
    /// Paths are relative and use `/`, so that the manifest is the same in any checkout.
    pub fn new(definition: &'a Definition, files: BTreeMap<String, Input>) -> Self {
        let text = json::infallible_text(&Object(&[
            ("definition", definition),
            ("files", &files),
            ("vitni_manifest", &1_u64),
        ]));
        Self { definition, files, hash: Hash::of(&text), text }
    }

    /// The check.
    pub fn definition(&self) -> &'a Definition {
        self.definition
    }

    /// Its input files, by path.
    pub fn files(&self) -> &BTreeMap<String, Input> {
        &self.files
    }

    /// Whether an earlier manifest has another definition, and how the files have changed since.
    pub(super) fn since(&self, earlier: &Document) -> (bool, Vec<Change>) {
        let [definition, files] = earlier.root().get_each(["definition", "files"]);
        let current = json::infallible_text(self.definition);
        (definition.is_none_or(|old| old.raw() != current), changes(files, &self.files))
    }
}

/// How `now` differs from the files in a kept document, in the order of their paths.
pub(super) fn changes(earlier: Option<Node>, now: &Files) -> Vec<Change> {
    let mut earlier: BTreeMap<_, _> = earlier.into_iter().flat_map(Node::members).collect();
    let mut changes = Vec::new();
    for (path, input) in now {
        let kind = match earlier.remove(path.as_str()) {
            None => ChangeKind::Added,
            Some(old) if old.raw() != json::infallible_text(input) => ChangeKind::Changed,
            Some(_) => continue,
        };
        changes.push(Change { path: path.clone(), kind });
    }
    let kind = ChangeKind::Removed;
    changes.extend(earlier.into_keys().map(|path| Change { path: path.into(), kind }));
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes
}
