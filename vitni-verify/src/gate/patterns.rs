//! Which paths a check's patterns reach.

use std::path::{self, Component, Path};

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
    pub(super) fn new<'a>(patterns: impl Iterator<Item = &'a String>) -> anyhow::Result<Self> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for given in patterns {
            let pattern = given.trim_start_matches("./");
            ensure!(
                !pattern.starts_with('/') && pattern.split('/').all(|part| part != ".."),
                "the pattern {} has to be relative, and stay inside the project's folder",
                Quoted(given)
            );
            // The matcher would take any other `**` for `*`, and so leave out the folders beneath.
            ensure!(
                pattern
                    .split(['/', '{', ',', '}'])
                    .all(|part| part == "**" || !part.contains("**")),
                "in the pattern {}, ** has to be a whole name, as in src/**/*.c",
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

/// Patterns for the command's own script: the program if it is given as a path, and its first
/// argument that is no flag, if they are files in the project. People forget to list it, and then
/// an edit to it would leave a pass fresh.
pub(super) fn of_script(root: &Path, command: &[String]) -> Vec<String> {
    let program = command.first().filter(|program| program.contains(path::is_separator));
    let argument = command.iter().skip(1).find(|argument| !argument.starts_with('-'));
    let pattern = |word: &String| {
        let parts = Path::new(word).components().filter(|part| *part != Component::CurDir);
        let names = parts.map(|part| match part {
            Component::Normal(name) => Some(globset::escape(name.to_str()?).replace('\\', "\\\\")),
            _ => None,
        });
        Some(names.collect::<Option<Vec<_>>>()?.join("/"))
    };
    let words = program.into_iter().chain(argument);
    words.filter(|word| root.join(word).is_file()).filter_map(pattern).collect()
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
