use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a file could not be read or written. It names the file, and never holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was being done, such as `read the keyring`.
        action: &'static str,
        /// To which file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is not a private key file.
    #[error("{} is not a private key file: {cause}", path.display())]
    Key {
        /// Which file.
        path: PathBuf,
        /// What is wrong with it.
        cause: vitni::KeyError,
    },
    /// The file is not a keyring.
    #[error("{} is not a usable keyring: {cause}", path.display())]
    Keyring {
        /// Which file.
        path: PathBuf,
        /// What is wrong with it.
        cause: vitni::KeyringError,
    },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    /// The kind of the system's error, if it is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { cause, .. } => Some(cause.kind()),
            _ => None,
        }
    }
}
