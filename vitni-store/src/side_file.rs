//! The files that are kept beside a journal.

use std::path::{Path, PathBuf};

use vitni::input::{SIDE_FILE_ENDINGS, side_file_kind};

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
    /// In the order of [`SIDE_FILE_ENDINGS`].
    const ALL: [Self; SIDE_FILE_ENDINGS.len()] =
        [Self::Torn, Self::Lock, Self::Refused, Self::Tasks, Self::Keys, Self::Errors];

    /// The path of this side file of `journal`.
    pub fn beside(self, journal: &Path) -> PathBuf {
        let mut path = journal.as_os_str().to_owned();
        path.push(SIDE_FILE_ENDINGS[self as usize]);
        path.into()
    }

    /// The kind of side file that `path` names, if any, also once the file has been rotated or compressed.
    pub fn of(path: &Path) -> Option<Self> {
        side_file_kind(&path.file_name()?.to_string_lossy()).map(|kind| Self::ALL[kind])
    }
}
