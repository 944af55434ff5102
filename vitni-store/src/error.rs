use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

/// Why a file could not be read or written. It never holds a secret, and so names the file
/// unless that was given as a [`KeyPath`](crate::KeyPath).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was being done, such as `read the journal`.
        action: &'static str,
        /// To which file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The operating system refused, on a file of keys.
    #[error("cannot {action}: {cause}; the path is not repeated, in case it is a key itself")]
    KeyIo {
        /// What was being done, such as `read the private key`.
        action: &'static str,
        /// What the system said.
        cause: io::Error,
    },
    /// The file does not hold the kind of key that was needed.
    #[error("cannot {action}: {cause}")]
    Key {
        /// What was being done, such as `read the private key`.
        action: &'static str,
        /// What is wrong with the file.
        cause: String,
    },
    /// The file is not a keyring.
    #[error("{} is not a usable keyring: {cause}", path.display())]
    Keyring {
        /// Which file.
        path: PathBuf,
        /// What is wrong with it.
        cause: vitni::keys::KeyringError,
    },
    /// A file or folder is not fit for what was asked.
    #[error("cannot {action} {}: {cause}", path.display())]
    Refused {
        /// What was being done, such as `read the trust file`.
        action: &'static str,
        /// To which file or folder.
        path: PathBuf,
        /// Why not.
        cause: String,
    },
    /// A log is damaged, is not trusted, or does not extend an earlier checkpoint.
    #[error("{}: {problem}", path.display())]
    BadLog {
        /// The file at fault, or the folder if that is not known.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A receipt for a journal could not be signed.
    #[error(transparent)]
    Sign(#[from] vitni::signing::SignError),
    /// An append failed, and with it all that shared its checkpoint.
    #[error(transparent)]
    Shared(Arc<Self>),
}

impl StoreError {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    pub(crate) fn bad_log(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::BadLog { path: path.into(), problem: problem.to_string() }
    }

    /// The kind of the system's error, if it is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { cause, .. } | Self::KeyIo { cause, .. } => Some(cause.kind()),
            Self::Shared(error) => error.io_kind(),
            _ => None,
        }
    }
}
