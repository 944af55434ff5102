//! Private key files and keyrings.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use tempfile::NamedTempFile;
use vitni::{Keyring, Performer};

use crate::{KeyPath, MAX_KEY_FILE_BYTES, StoreError, files, key_path::failed};

const READ_KEYRING: &str = "read the keyring";
const WRITE_KEYRING: &str = "write the keyring";

/// Reads a private key file.
///
/// # Errors
///
/// If it cannot be read, or is not a JWK with `d`, `kid` and `performer_id`.
pub fn read_key(path: impl Into<KeyPath>) -> Result<Performer, StoreError> {
    path.into().parse("read the private key", MAX_KEY_FILE_BYTES, Performer::from_key_file)
}

/// Reads a public key file, for a performer whose private key is elsewhere.
///
/// # Errors
///
/// If it cannot be read, or is not a JWK with `kid` and `performer_id` and without `d`.
pub fn read_public_key(path: impl Into<KeyPath>) -> Result<Performer<()>, StoreError> {
    path.into().parse("read the public key", MAX_KEY_FILE_BYTES, Performer::from_public_key_file)
}

/// Writes a private key file that only its owner can read (mode 0600 on Unix). The key is never
/// under any other name, so a process that is killed leaves no copy of it.
///
/// # Errors
///
/// If the file exists, since a key is never overwritten, is inside a log's folder, or cannot be
/// written.
pub fn create_key(path: impl Into<KeyPath>, performer: &Performer) -> Result<(), StoreError> {
    path.into().create(&performer.to_key_file())
}

/// Reads a keyring. This takes no lock, since a keyring is only ever replaced whole.
///
/// # Errors
///
/// If it cannot be read, or is not a keyring.
pub fn read_keyring(path: impl Into<KeyPath>) -> Result<Keyring, StoreError> {
    let path = path.into();
    let file = path.read(READ_KEYRING)?;
    Keyring::parse(&file).map_err(|cause| StoreError::Keyring { path: path.expose().into(), cause })
}

/// A keyring that is being changed. Others who would change it wait until this is dropped.
///
/// The lock is on an empty file beside the keyring, with `.lock` added to its name.
#[derive(Debug)]
pub struct KeyringFile {
    /// The keys. Changes are lost unless they are [saved](Self::save).
    pub keyring: Keyring,
    path: PathBuf,
    _lock: File,
}

impl KeyringFile {
    /// Locks a keyring and reads it.
    ///
    /// # Errors
    ///
    /// If it cannot be locked or read, or is not a keyring.
    pub fn lock(path: impl Into<KeyPath>) -> Result<Self, StoreError> {
        let path = path.into();
        fs::metadata(path.expose()).map_err(failed(READ_KEYRING))?;
        Self::lock_or_create(path)
    }

    /// Locks a keyring and reads it, or starts an empty one if there is no such file.
    ///
    /// # Errors
    ///
    /// If it cannot be locked or read, or is not a keyring.
    pub fn lock_or_create(path: impl Into<KeyPath>) -> Result<Self, StoreError> {
        // Replacing a link instead of its target would leave the real keyring as it was.
        let path = path.into();
        let path = fs::canonicalize(path.expose()).unwrap_or_else(|_| path.expose().into());
        let lock = files::lock_beside(&path).map_err(failed("lock the keyring"))?;
        let keyring = match read_keyring(&path) {
            Err(error) if error.io_kind() == Some(io::ErrorKind::NotFound) => Keyring::new(),
            read => read?,
        };
        Ok(Self { keyring, path, _lock: lock })
    }

    /// Replaces the file in one step, and releases the lock.
    ///
    /// # Errors
    ///
    /// If it cannot be written, or would be too large to read. The old keyring is then intact.
    pub fn save(self) -> Result<(), StoreError> {
        self.replace_with(self.stage()?)?;
        self.sync_name()
    }

    /// [Creates a private key file](create_key) and [saves](Self::save) the keyring: both, or
    /// neither. All that takes time is done before either gets its name.
    ///
    /// # Errors
    ///
    /// As for those two, and if both have the same path.
    pub fn save_with_key(
        self,
        path: impl Into<KeyPath>,
        performer: &Performer,
    ) -> Result<(), StoreError> {
        let (path, staged, existed) = (path.into(), self.stage()?, self.path.exists());
        // The key goes first, so that the keyring never lists a key that nobody has.
        path.create_unsynced(&performer.to_key_file())?;
        let replaced = match !existed && self.path.exists() {
            true => Err(failed(WRITE_KEYRING)(io::Error::other(
                "it and the private key would be the same file",
            ))),
            false => self.replace_with(staged),
        };
        replaced.inspect_err(|_| _ = fs::remove_file(path.expose()))?;
        path.sync_name().and_then(|()| self.sync_name())
    }

    fn stage(&self) -> Result<NamedTempFile, StoreError> {
        let text = self.keyring.to_json();
        if text.len() > MAX_KEY_FILE_BYTES {
            let problem = format!("it would be over {} MiB", MAX_KEY_FILE_BYTES >> 20);
            return Err(failed(WRITE_KEYRING)(io::Error::new(
                io::ErrorKind::FileTooLarge,
                problem,
            )));
        }
        files::stage(&self.path, text.as_bytes()).map_err(failed(WRITE_KEYRING))
    }

    fn replace_with(&self, staged: NamedTempFile) -> Result<(), StoreError> {
        staged.persist(&self.path).map(drop).map_err(|error| failed(WRITE_KEYRING)(error.into()))
    }

    fn sync_name(&self) -> Result<(), StoreError> {
        files::sync_folder(files::folder_of(&self.path)).map_err(failed(WRITE_KEYRING))
    }
}
