//! Private key files and keyrings.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use vitni::{Keyring, Performer};

use crate::{Error, files};

/// The largest key file or keyring that is read: room for about 400,000 keys.
pub const MAX_KEY_FILE_BYTES: usize = 64 << 20;

/// Reads a private key file.
///
/// # Errors
///
/// If it cannot be read, or is not a JWK with `d`, `kid` and `performer_id`.
pub fn read_key(path: impl AsRef<Path>) -> Result<Performer, Error> {
    let path = path.as_ref();
    let file = files::read_secret(path).map_err(Error::io("read the private key", path))?;
    Performer::from_key_file(&file).map_err(|cause| Error::Key { path: path.into(), cause })
}

/// Writes a private key file that only its owner can read (mode 0600 on Unix).
///
/// # Errors
///
/// If the file exists, since a key is never overwritten, is inside a log's folder, or cannot be
/// written.
pub fn create_key(path: impl AsRef<Path>, performer: &Performer) -> Result<(), Error> {
    let path = path.as_ref();
    files::create_private(path, performer.to_key_file().as_bytes())
        .map_err(Error::io("create the private key", path))
}

/// Reads a keyring. This takes no lock, since a keyring is only ever replaced whole.
///
/// # Errors
///
/// If it cannot be read, or is not a keyring.
pub fn read_keyring(path: impl AsRef<Path>) -> Result<Keyring, Error> {
    let path = path.as_ref();
    let file = files::read_secret(path).map_err(Error::io("read the keyring", path))?;
    Keyring::parse(&file).map_err(|cause| Error::Keyring { path: path.into(), cause })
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
    pub fn lock(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        fs::metadata(path).map_err(Error::io("read the keyring", path))?;
        Self::lock_or_create(path)
    }

    /// Locks a keyring and reads it, or starts an empty one if there is no such file.
    ///
    /// # Errors
    ///
    /// If it cannot be locked or read, or is not a keyring.
    pub fn lock_or_create(path: impl AsRef<Path>) -> Result<Self, Error> {
        // Replacing a link instead of its target would leave the real keyring as it was.
        let path = fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().into());
        let lock = files::lock_beside(&path).map_err(Error::io("lock the keyring", &path))?;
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
    pub fn save(self) -> Result<(), Error> {
        let (text, failed) = (self.keyring.to_json(), Error::io("write the keyring", &self.path));
        if text.len() > MAX_KEY_FILE_BYTES {
            let problem = format!("it would be over {} MiB", MAX_KEY_FILE_BYTES >> 20);
            return Err(failed(io::Error::new(io::ErrorKind::FileTooLarge, problem)));
        }
        files::replace(&self.path, text.as_bytes()).map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use vitni::{Performer, SigningKey};

    #[test]
    fn a_key_given_in_place_of_its_path_stays_out_of_the_error() {
        let file = Performer::new("srv", "k1", SigningKey::generate()).to_key_file();
        let secret = &file.split_once(r#""d":""#).unwrap().1[..43];
        let error = super::read_key(&*file).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(!shown.contains(secret) && shown.contains("in place of a path"), "{shown}");
    }
}
