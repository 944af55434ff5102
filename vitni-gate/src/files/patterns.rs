//! Which paths a check's patterns reach.

use std::{
    collections::BTreeSet,
    path::{self, Path},
};

use globset::{Glob, GlobBuilder, GlobSet};

use crate::GateError;

pub(crate) struct Patterns {
    /// In the order given.
    pub(crate) files: GlobSet,
    /// The folders beneath which a file could match, so that no other is read.
    pub(crate) folders: GlobSet,
}

impl Patterns {
    pub(crate) fn new<'a>(patterns: impl Iterator<Item = &'a String>) -> Result<Self, GateError> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for given in patterns {
            let pattern = given.trim_start_matches("./");
            if pattern.starts_with('/') || pattern.split('/').any(|part| part == "..") {
                let problem = "it has to be relative, and stay inside the project's folder";
                return Err(GateError::pattern(given, problem));
            }
            // The matcher would take any other `**` for `*`, and so leave out the folders beneath.
            if pattern.split(['/', '{', ',', '}']).any(|part| part != "**" && part.contains("**")) {
                return Err(GateError::pattern(
                    given,
                    "** has to be a whole name, as in src/**/*.c",
                ));
            }
            files.push(glob(pattern).map_err(invalid)?);
            folders.extend(folders_of(pattern).map_err(invalid)?);
        }
        Ok(Self {
            files: GlobSet::new(files).map_err(invalid)?,
            folders: GlobSet::new(folders).map_err(invalid)?,
        })
    }
}

fn invalid(error: globset::Error) -> GateError {
    GateError::pattern(error.glob().unwrap_or_default(), error.kind())
}

/// Patterns for the project's files that the command names, such as its script. People forget to
/// list those, and then an edit to one would leave a pass fresh.
pub(crate) fn of_command(root: &Path, command: &[String]) -> Vec<String> {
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
