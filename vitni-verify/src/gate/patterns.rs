//! Which paths a check's patterns reach.

use anyhow::{Context, ensure};
use globset::{Glob, GlobBuilder, GlobSet};
use vitni::text::Quoted;

pub(super) struct Patterns {
    /// In the order given.
    pub(super) files: GlobSet,
    /// The folders beneath which a file could match, so that no other is read.
    pub(super) folders: GlobSet,
}

impl Patterns {
    pub(super) fn new(patterns: &[String]) -> anyhow::Result<Self> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for given in patterns {
            let pattern = given.trim_start_matches("./");
            ensure!(
                !pattern.starts_with('/') && pattern.split('/').all(|part| part != ".."),
                "the pattern {} has to be relative, and stay inside the project's folder",
                Quoted(given)
            );
            let invalid = || format!("the pattern {} is not valid", Quoted(given));
            files.push(
                glob(pattern)
                    .map_err(|error| error.kind().to_string())
                    .map_err(anyhow::Error::msg)
                    .with_context(invalid)?,
            );
            folders.extend(folders_of(pattern)?);
        }
        Ok(Self { files: GlobSet::new(files)?, folders: GlobSet::new(folders)? })
    }
}

/// The same on every system: `*` stops at `/`, and `\` escapes.
fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).build()
}

fn folders_of(pattern: &str) -> Result<Vec<Glob>, globset::Error> {
    let (mut folders, mut start) = (Vec::new(), 0);
    for (end, _) in pattern.match_indices('/') {
        // A `/` inside braces leaves a start that is no pattern.
        let Ok(folder) = glob(&pattern[..end]) else { break };
        folders.push(folder);
        start = end + 1;
    }
    let (known, rest) = pattern.split_at(start);
    if rest.contains('/') || rest.contains("**") {
        folders.push(glob(&format!("{known}**"))?);
    }
    Ok(folders)
}
