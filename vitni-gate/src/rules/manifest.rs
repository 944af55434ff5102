//! The inputs of a run, and how the inputs of two runs differ.

use std::{collections::BTreeMap, fmt};

use serde::{Serialize, Serializer};
use vitni::{Hash, json::Node};

use super::{Definition, ProjectFiles, json::canonical};

/// The name of the files that decide which others are left out of the inputs.
pub(crate) const IGNORE_FILE: &str = ".gitignore";

/// One input file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// The hash of its content. For a link whose content does not count, the hash of its target's name.
    pub hash: Hash,
    /// If it is a link, the name of its target.
    pub link: Option<String>,
}

impl InputFile {
    fn read(signed: Node) -> Option<Self> {
        let hash = signed.get("hash").unwrap_or(signed).as_str()?.parse().ok()?;
        Some(Self { hash, link: signed.get_str("link").map(Into::into) })
    }
}

impl Serialize for InputFile {
    /// A plain file is just its hash, which keeps a large manifest short.
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.link {
            None => self.hash.serialize(out),
            Some(link) => out.collect_map([("hash", &self.hash.to_string()), ("link", link)]),
        }
    }
}

/// Inputs by their relative paths.
pub(crate) type Files = BTreeMap<String, InputFile>;

/// A check's definition, and its input files at one moment.
#[derive(Clone, Debug)]
pub struct Manifest<'a> {
    pub(super) definition: &'a Definition,
    pub(super) files: Files,
    pub(super) text: String,
    pub(super) hash: Hash,
    pub(super) project: Option<ProjectFiles>,
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// The file is new.
    Added,
    /// The file is gone.
    Removed,
    /// The file has other content, or is a link to another name.
    Changed,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A file that is not as it was.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
        let (check, listed) = (canonical(definition), files_text(&files));
        let text = format!(r#"{{"definition":{check},"files":{listed},"vitni_manifest":1}}"#);
        Self { definition, files, hash: Hash::of(&text), text, project: None }
    }

    /// Adds the project's files, which an acceptance is compared with. Without them, a check that
    /// [fixes files](Definition::fixes_files) is never accepted.
    #[must_use]
    pub fn in_project(self, files: ProjectFiles) -> Self {
        Self { project: Some(files), ..self }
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

/// The canonical JSON of some files, which come in the order of their paths.
pub(super) fn files_text<'a>(
    files: impl IntoIterator<Item = (&'a String, &'a InputFile)> + Clone,
) -> String {
    // ASCII paths are in canonical order already, which saves parsing a long list to sort it.
    if !files.clone().into_iter().all(|(path, _)| path.is_ascii()) {
        return canonical(&files.into_iter().collect::<BTreeMap<_, _>>());
    }
    let mut out = serde_json::Serializer::new(Vec::new());
    (&mut out).collect_map(files).expect("strings can be written to memory");
    String::from_utf8(out.into_inner()).expect("JSON is UTF-8")
}

/// How `now` differs from the files in a kept document, in the order of their paths.
pub(super) fn changes(earlier: Option<Node>, now: &Files) -> Vec<FileChange> {
    let mut earlier: BTreeMap<_, _> = earlier.into_iter().flat_map(Node::members).collect();
    let mut changes = Vec::new();
    for (path, input) in now {
        let kind = match earlier.remove(path.as_str()) {
            None => ChangeKind::Added,
            Some(old) if InputFile::read(old).as_ref() != Some(input) => ChangeKind::Changed,
            Some(_) => continue,
        };
        changes.push(FileChange { path: path.clone(), kind });
    }
    let kind = ChangeKind::Removed;
    changes.extend(earlier.into_keys().map(|path| FileChange { path: path.into(), kind }));
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes
}
