//! The files that an acceptance signs, and which of them may change afterwards.

use std::{collections::BTreeMap, fmt, sync::Arc};

use vitni::{Hash, json::Node};

use super::{
    FileChange, InputFile,
    manifest::{self, Files, files_text},
};

/// All of a project's files, inputs or not, as one check sees them.
#[derive(Clone)]
pub struct ProjectFiles {
    pub(super) files: Arc<Files>,
    is_editable: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl ProjectFiles {
    /// `is_editable` tells whether the file at a path may be added, changed or removed without a new
    /// acceptance. The others are *fixed*.
    pub fn new(
        files: impl Into<Arc<BTreeMap<String, InputFile>>>,
        is_editable: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { files: files.into(), is_editable: Arc::new(is_editable) }
    }

    /// The path of every file, not escaped.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Whether the file at this path may change without a new acceptance.
    pub fn is_editable(&self, path: &str) -> bool {
        (self.is_editable)(path)
    }

    /// One hash for the paths and contents of all the fixed files.
    pub(super) fn fixed_hash(&self) -> Hash {
        let fixed: Vec<_> = self.files.iter().filter(|(path, _)| !self.is_editable(path)).collect();
        Hash::of(files_text(fixed.iter().copied()))
    }

    /// How the files differ from those in an acceptance's outputs, if it lists any.
    pub(super) fn since(&self, outputs: Node) -> Option<Vec<FileChange>> {
        Some(manifest::changes(Some(outputs.get("files")?), &self.files))
    }
}

impl fmt::Debug for ProjectFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProjectFiles").field("files", &self.files).finish_non_exhaustive()
    }
}
