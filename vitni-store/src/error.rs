use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use vitni::text::looks_secret;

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
        cause: vitni::keys::KeyError,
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

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| {
            let is_key = path.to_str().is_some_and(looks_secret) && !path.exists();
            let path = if is_key { Path::new("(a key, given in place of a path)") } else { path };
            Self::Io { action, path: path.into(), cause }
        }
    }

    pub(crate) fn bad_log(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::BadLog { path: path.into(), problem: problem.to_string() }
    }

    /// The kind of the system's error, if it is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { cause, .. } => Some(cause.kind()),
            Self::Shared(error) => error.io_kind(),
            _ => None,
        }
    }
}
