//! The files that are kept beside a journal.

use std::path::{Path, PathBuf};

/// A file that belongs to a journal and is not part of its record. It is named after the journal,
/// with an ending added. Whoever reads a folder of journals leaves these out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SideFile {
    /// `.torn`: lines that a crash left half written.
    Torn,
    /// `.lock`: an empty file that is locked in place of one that gets replaced.
    Lock,
    /// `.refused`: receipts that a checker refused.
    Refused,
    /// `.tasks`: a proxy's open tasks.
    Tasks,
    /// `.keys`: keys that a checker fetched.
    Keys,
    /// `.errors`: a hook's failures.
    Errors,
}

impl SideFile {
    const ALL: [Self; 6] =
        [Self::Torn, Self::Lock, Self::Refused, Self::Tasks, Self::Keys, Self::Errors];

    fn ending(self) -> &'static str {
        match self {
            Self::Torn => ".torn",
            Self::Lock => ".lock",
            Self::Refused => ".refused",
            Self::Tasks => ".tasks",
            Self::Keys => ".keys",
            Self::Errors => ".errors",
        }
    }

    /// The path of this side file of `journal`.
    pub fn beside(self, journal: &Path) -> PathBuf {
        let mut path = journal.as_os_str().to_owned();
        path.push(self.ending());
        path.into()
    }

    /// The kind of side file that `path` names, if any, also once the file has been rotated or compressed.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
        let name = name.trim_end_matches(|c| matches!(c, '0'..='9' | '.' | '-'));
        Self::ALL.into_iter().find(|side| name.ends_with(side.ending()))
    }
}
