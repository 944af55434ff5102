//! Which paths a check's patterns reach.

use std::{
    collections::BTreeSet,
    path,
    sync::atomic::{AtomicBool, Ordering},
};

use globset::{Glob, GlobBuilder, GlobSet};

use crate::GateError;

const MUST_STAY_INSIDE: &str = "it has to be relative, and stay inside the git repository, or the project's folder if there is none";

/// Patterns, compiled to match paths that start at the top of the checkout.
pub(super) struct Patterns {
    /// In the order given.
    files: GlobSet,
    /// The folders beneath which a file could match, so that no other is read.
    folders: GlobSet,
    is_used: Vec<AtomicBool>,
}

impl Patterns {
    /// `prefix` leads from the top of the checkout to the project, where the patterns start.
    pub(super) fn new<'a>(
        prefix: &str,
        patterns: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self, GateError> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for given in patterns {
            let refuse = |problem| GateError::pattern(given, problem);
            let (start, rest) = split_start(prefix, given)
                .filter(|(_, rest)| !rest.starts_with('/') && rest.split('/').all(|it| it != ".."))
                .ok_or_else(|| refuse(MUST_STAY_INSIDE))?;
            // The matcher would take any other `**` for `*`, and so leave out the folders beneath.
            if rest.split(['/', '{', ',', '}']).any(|part| part != "**" && part.contains("**")) {
                return Err(refuse("** has to be a whole name, as in src/**/*.c"));
            }
            let pattern = escape(start) + rest;
            files.push(glob(&pattern).map_err(|error| GateError::pattern(given, error.kind()))?);
            folders.extend(folders_of(&pattern).map_err(invalid)?);
        }
        let is_used = files.iter().map(|_| AtomicBool::new(false)).collect();
        let [files, folders] = [files, folders].map(|globs| GlobSet::new(globs).map_err(invalid));
        Ok(Self { files: files?, folders: folders?, is_used })
    }

    pub(super) fn is_match(&self, path: &str) -> bool {
        self.files.is_match(path)
    }

    /// The index of each pattern that matches.
    pub(super) fn matches(&self, path: &str) -> Vec<usize> {
        self.files.matches(path)
    }

    pub(super) fn may_match_in(&self, folder: &str) -> bool {
        self.folders.is_match(folder)
    }

    pub(super) fn note_used(&self, matches: &[usize]) {
        // Reading first keeps the cores from fighting over the flag.
        for index in matches.iter().filter(|index| !self.is_used(**index)) {
            self.is_used[*index].store(true, Ordering::Relaxed);
        }
    }

    /// Whether a file that this pattern matches has been listed.
    pub(super) fn is_used(&self, index: usize) -> bool {
        self.is_used[index].load(Ordering::Relaxed)
    }
}

/// Follows the leading `./` and `../` of a path or pattern up from `prefix`. Gives the folder where
/// the rest starts, and the rest; or None if that is above the top.
pub(super) fn split_start<'a>(mut prefix: &'a str, path: &'a str) -> Option<(&'a str, &'a str)> {
    let mut rest = path.trim_start_matches("./");
    while let Some(after) = rest.strip_prefix("../") {
        prefix = prefix.strip_suffix('/')?.trim_end_matches(|character| character != '/');
        rest = after;
    }
    Some((prefix, rest))
}

/// A pattern that matches just this path.
pub(super) fn escape(path: &str) -> String {
    globset::escape(path).replace('\\', "\\\\")
}

fn invalid(error: globset::Error) -> GateError {
    GateError::pattern(error.glob().unwrap_or_default(), error.kind())
}

/// The words of a command that may be paths of files, such as its script. People forget to list
/// those as inputs, and then an edit to one would leave a pass fresh.
pub(super) fn paths_in(command: &[String]) -> BTreeSet<&str> {
    let program = command.first().filter(|program| program.contains(path::is_separator));
    let arguments = command.iter().skip(1).flat_map(|argument| possible_paths(argument));
    program.map(String::as_str).into_iter().chain(arguments).collect()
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
