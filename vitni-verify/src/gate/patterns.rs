//! Which paths a check's patterns reach.

use std::{
    collections::BTreeSet,
    path::{self, Path},
};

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

/// Patterns for the project's files that the command names, such as its script. People forget to
/// list those, and then an edit to one would leave a pass fresh.
pub(super) fn of_command(root: &Path, command: &[String]) -> Vec<String> {
    let program = command.first().filter(|program| program.contains(path::is_separator));
    let pattern = |word: &str| {
        let file = Some(root.join(".").join(word)).filter(|file| file.is_file())?;
        // The file itself may be a link, which is an input under its own name.
        let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
        let names = file.strip_prefix(root.join(".").canonicalize().ok()?).ok()?.iter();
        let names = names.map(|name| Some(globset::escape(name.to_str()?).replace('\\', "\\\\")));
        Some(names.collect::<Option<Vec<_>>>()?.join("/"))
    };
    let arguments = command.iter().skip(1).flat_map(|argument| possible_paths(argument));
    let paths: BTreeSet<_> = program.map(String::as_str).into_iter().chain(arguments).collect();
    paths.into_iter().filter_map(pattern).collect()
}

/// An argument, and its words in case it is a shell's script or `--flag=FILE`. The word after `>`
/// is left out, since that file is written.
fn possible_paths(argument: &str) -> impl Iterator<Item = &str> {
    let is_gap = |it: char| it.is_whitespace() || "\"'`;&|()<=".contains(it);
    let words = argument.split('>').enumerate().flat_map(move |(index, part)| {
        part.split(is_gap).filter(|word| !word.is_empty()).skip(usize::from(index > 0))
    });
    words.chain([argument])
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
