//! Which paths ignore rules leave out, and whether a reviewer can see those rules.

use std::{
    io,
    path::{Path, PathBuf},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use vitni::input::MAX_RECORD_BYTES;

use super::git::Checkout;
use crate::GateError;

/// The rules in one file.
pub(super) struct IgnoreFile {
    rules: Gitignore,
    /// The file's path, if it is a `.gitignore` that an acceptance of this project could sign.
    in_project: Option<PathBuf>,
}

/// What the rules say of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    Shown,
    /// Ignored, but only by rules that are not in the project's tracked files.
    Hidden,
    Ignored,
}

impl IgnoreFile {
    /// Reads rules that apply beneath `folder`.
    pub(super) fn read(
        folder: &Path,
        file: &Path,
        is_in_project: bool,
        checkout: Option<&Checkout>,
    ) -> Result<Self, GateError> {
        let failed = GateError::io("read the ignore file", file);
        let bytes = vitni_store::read_limited(file, MAX_RECORD_BYTES).map_err(&failed)?;
        let mut rules = GitignoreBuilder::new(folder);
        rules.allow_unclosed_class(false);
        _ = rules.case_insensitive(checkout.is_some_and(|checkout| checkout.ignores_case));
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            // To git, braces are plain characters. The matcher would take them for a choice.
            let line = line
                .replace("\\{", "{")
                .replace("\\}", "}")
                .replace('{', "\\{")
                .replace('}', "\\}");
            // As in git, a line that is no pattern ignores nothing.
            _ = rules.add_line(None, &line);
        }
        let rules = rules.build().map_err(|cause| failed(io::Error::other(cause)))?;
        Ok(Self { rules, in_project: is_in_project.then(|| file.into()) })
    }
}

/// What `files`, outermost first, say of a path in a folder whose visibility is `inherited`.
pub(super) fn visibility(
    path: &Path,
    is_folder: bool,
    files: &[&IgnoreFile],
    inherited: Visibility,
    checkout: Option<&Checkout>,
) -> Result<Visibility, GateError> {
    // The nearest file with anything to say decides.
    let mut verdicts = files.iter().rev().filter_map(|file| {
        let verdict = file.rules.matched(path, is_folder);
        (!verdict.is_none()).then(|| (file, verdict.is_ignore()))
    });
    let nearest = verdicts.next();
    let is_shown = inherited == Visibility::Shown && !nearest.is_some_and(|(_, ignores)| ignores);
    if is_shown {
        return Ok(Visibility::Shown);
    }
    let Some(checkout) = checkout.filter(|_| inherited != Visibility::Ignored) else {
        return Ok(Visibility::Ignored);
    };
    for (file, ignores) in nearest.into_iter().chain(verdicts) {
        if file.in_project.as_ref().map_or(Ok(false), |path| checkout.tracks(path))? {
            return Ok(if ignores { Visibility::Ignored } else { Visibility::Hidden });
        }
    }
    Ok(Visibility::Hidden)
}
