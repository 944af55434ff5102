//! Finds a check's input files.
//!
//! The walk is our own because a `.gitignore` has to count even if it ignores itself, and because
//! nothing outside the project, such as a user's own ignore rules, may have a say.

use std::{
    fs::{self, DirEntry},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use vitni::input::MAX_RECORD_BYTES;

use super::patterns::{self, Patterns};
use crate::{
    GateError,
    rules::{Definition, IGNORE_FILE},
    store,
};

/// The walk recurses, and a thread's stack is small.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct File {
    /// Relative, with `/`.
    pub(crate) path: String,
    /// The name of its target, if it is a link.
    pub(crate) link: Option<String>,
}

/// The files that a check's patterns match or its command names, and the `.gitignore` files on the
/// way, sorted.
pub(crate) fn files(root: &Path, check: &Definition) -> Result<Vec<File>, GateError> {
    let named = patterns::of_command(root, check.command());
    let patterns = Patterns::new(check.inputs().iter().chain(&named))?;
    let has_matched = (0..patterns.files.len()).map(|_| AtomicBool::new(false)).collect();
    let walk = Walk { patterns, has_matched };
    let mut files = walk.folder(root, "", &[], 0)?;
    let mut patterns = check.inputs().iter().zip(walk.has_matched);
    if let Some((pattern, _)) = patterns.find(|(_, any)| !any.load(Ordering::Relaxed)) {
        return Err(GateError::NoMatch { check: check.name().into(), pattern: pattern.clone() });
    }
    files.par_sort_unstable();
    Ok(files)
}

struct Walk {
    patterns: Patterns,
    has_matched: Vec<AtomicBool>,
}

enum WalkedItem {
    File(File),
    Folder(String),
    Other,
}

impl Walk {
    /// `prefix` is the folder's relative path with a final `/`, and `rules` are those from above.
    fn folder(
        &self,
        folder: &Path,
        prefix: &str,
        rules: &[&Gitignore],
        depth: usize,
    ) -> Result<Vec<File>, GateError> {
        if depth > MAX_DEPTH {
            return Err(GateError::UnfitFile {
                path: prefix.into(),
                problem: "is over 100 folders deep",
            });
        }
        let entries: Vec<_> = fs::read_dir(folder)
            .and_then(Iterator::collect)
            .map_err(GateError::io("read the folder", folder))?;
        let own = Some(folder.join(IGNORE_FILE)).filter(|path| path.is_file());
        let own = own.map(|path| read_rules(folder, &path)).transpose()?;
        let rules: Vec<_> = rules.iter().copied().chain(&own).collect();

        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in &entries {
            match self.entry(entry, prefix, &rules)? {
                WalkedItem::File(file) => files.push(file),
                WalkedItem::Folder(path) => folders.push((entry.path(), path + "/")),
                WalkedItem::Other => {}
            }
        }
        // Each entry holds its folder open.
        drop(entries);
        let beneath: Vec<_> = (folders.par_iter())
            .map(|(folder, prefix)| self.folder(folder, prefix, &rules, depth + 1))
            .collect::<Result<_, _>>()?;
        files.extend(beneath.into_iter().flatten());
        Ok(files)
    }

    fn entry(
        &self,
        entry: &DirEntry,
        prefix: &str,
        rules: &[&Gitignore],
    ) -> Result<WalkedItem, GateError> {
        let (name, kind) = (
            entry.file_name(),
            entry.file_type().map_err(|cause| GateError::io("read", &entry.path())(cause))?,
        );
        if name == ".git" || name == store::FOLDER {
            return Ok(WalkedItem::Other);
        }
        let path = [prefix, &name.to_string_lossy()].concat();
        let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
        let matches = if kind.is_dir() { Vec::new() } else { self.patterns.files.matches(&path) };
        let is_reached =
            !matches.is_empty() || (is_folder && self.patterns.folders.is_match(&path));
        let is_rules = name == IGNORE_FILE && !is_folder;
        if !is_rules && (!is_reached || is_ignored(entry, kind.is_dir(), rules)) {
            return Ok(WalkedItem::Other);
        }

        let refuse = |problem| Err(GateError::UnfitFile { path: path.clone(), problem });
        let link = match (name.to_str(), kind) {
            (None, _) => return refuse("has a name that is not UTF-8"),
            _ if kind.is_dir() => return Ok(WalkedItem::Folder(path)),
            _ if kind.is_file() => None,
            _ if !kind.is_symlink() => return refuse("is neither a file nor a folder"),
            _ if !entry.path().is_file() => return refuse("is a link, but not to a file"),
            _ => Some(target(&entry.path())?),
        };
        for index in matches {
            // Reading first keeps the cores from fighting over the flag.
            if !self.has_matched[index].load(Ordering::Relaxed) {
                self.has_matched[index].store(true, Ordering::Relaxed);
            }
        }
        Ok(WalkedItem::File(File { path, link }))
    }
}

fn read_rules(folder: &Path, file: &Path) -> Result<Gitignore, GateError> {
    let bytes = vitni_store::read_limited(file, MAX_RECORD_BYTES)
        .map_err(GateError::io("read the ignore file", file))?;
    let mut rules = GitignoreBuilder::new(folder);
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
        // To git, braces are plain characters. The matcher would take them for a choice.
        let line =
            line.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}");
        // As in git, a line that is no pattern ignores nothing.
        _ = rules.add_line(None, &line);
    }
    rules
        .build()
        .map_err(|cause| GateError::io("read the ignore file", file)(std::io::Error::other(cause)))
}

/// The nearest `.gitignore` with anything to say decides.
fn is_ignored(entry: &DirEntry, is_folder: bool, rules: &[&Gitignore]) -> bool {
    let path = entry.path();
    let mut verdicts = rules.iter().rev().map(|rules| rules.matched(&path, is_folder));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

fn target(link: &Path) -> Result<String, GateError> {
    let target = fs::read_link(link).map_err(GateError::io("read the link", link))?;
    let target = target.to_str().ok_or_else(|| GateError::UnfitFile {
        path: link.to_string_lossy().into(),
        problem: "is a link to a name that is not UTF-8",
    })?;
    Ok(target.replace(std::path::MAIN_SEPARATOR, "/"))
}
