//! The path of a file that holds keys.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use zeroize::Zeroizing;

use crate::{StoreError, files};

/// The largest key file or keyring that is read: room for about 400,000 keys.
pub const MAX_KEY_FILE_BYTES: usize = 64 << 20;

/// The path of a key's file. Any path converts into it.
///
/// People give the key itself where its path belongs, and errors end up in logs. So this type
/// cannot be displayed, and no error about it repeats it.
///
/// ```
/// let error = vitni_store::read_key("the secret itself").unwrap_err();
/// assert!(!format!("{error} {error:?}").contains("the secret itself"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct KeyPath(PathBuf);

impl KeyPath {
    /// The path, which is safe to show once a file has been found or made there.
    pub fn expose(&self) -> &Path {
        &self.0
    }

    /// [Reads](crate::read_text) the file into memory that is wiped when dropped. An error says that it could not do
    /// `action`, such as `read the private key`.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or is over [`MAX_KEY_FILE_BYTES`].
    pub fn read(&self, action: &'static str) -> Result<Zeroizing<Vec<u8>>, StoreError> {
        self.read_up_to(MAX_KEY_FILE_BYTES, action)
    }

    fn read_up_to(
        &self,
        limit: usize,
        action: &'static str,
    ) -> Result<Zeroizing<Vec<u8>>, StoreError> {
        crate::read_text(&self.0, limit).map_err(failed(action))
    }

    /// Reads the file and gives it to `parse`, whose error must hold nothing of it.
    pub(crate) fn parse<T, E: fmt::Display>(
        &self,
        action: &'static str,
        limit: usize,
        parse: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<T, StoreError> {
        let file = self.read_up_to(limit, action)?;
        parse(&file).map_err(|cause| StoreError::Key { action, cause: cause.to_string() })
    }

    /// Creates the file, so that only its owner can read it, and waits until it is on disk.
    pub(crate) fn create(&self, key: &str) -> Result<(), StoreError> {
        self.create_unsynced(key).and_then(|()| self.sync_name())
    }

    /// Creates the file, whose name a power cut may still undo until [`Self::sync_name`].
    pub(crate) fn create_unsynced(&self, key: &str) -> Result<(), StoreError> {
        let folder = files::folder_of(&self.0).canonicalize().map_err(failed(CREATE))?;
        let created = match folder.ancestors().any(crate::log::is_log) {
            true => {
                Err(io::Error::other("it would be inside a log's folder, which gets published"))
            }
            false => files::create_private(&self.0, key.as_bytes()),
        };
        created.map_err(failed(CREATE))
    }

    pub(crate) fn sync_name(&self) -> Result<(), StoreError> {
        files::sync_folder(files::folder_of(&self.0)).map_err(failed(CREATE))
    }
}

const CREATE: &str = "create the private key";

/// For `map_err`. The system's own errors name no path.
pub(crate) fn failed(action: &'static str) -> impl Fn(io::Error) -> StoreError {
    move |cause| StoreError::KeyIo { action, cause }
}

impl<P: AsRef<Path>> From<P> for KeyPath {
    fn from(path: P) -> Self {
        Self(path.as_ref().into())
    }
}

impl From<&KeyPath> for KeyPath {
    fn from(path: &KeyPath) -> Self {
        path.clone()
    }
}

impl fmt::Debug for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyPath").finish_non_exhaustive()
    }
}
