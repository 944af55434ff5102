use std::{fs, io, path::PathBuf};

use vitni::{
    Hash,
    content::{ContentHash, ContentStore},
    input::MAX_RECORD_BYTES,
};

use crate::{StoreError, files};

/// A folder of inputs and outputs, each in a file named by its hash string, with or without
/// `.json`. Give it to [`Expect::content_in`](vitni::Expect::content_in).
#[derive(Clone, Debug)]
pub struct ContentDir(PathBuf);

impl ContentDir {
    /// Opens a folder that exists.
    ///
    /// # Errors
    ///
    /// If it cannot be read.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, StoreError> {
        let path = path.into();
        fs::read_dir(&path).map_err(StoreError::io("read the content folder", &path))?;
        Ok(Self(path))
    }

    /// Opens a folder to [keep](Self::keep) content in. If it does not exist, it is created so that
    /// only its owner can look inside (mode 0700 on Unix). The folder above it has to exist.
    ///
    /// # Errors
    ///
    /// If it cannot be created or read.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self, StoreError> {
        let path = path.into();
        let builder = &mut fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        let created = match builder.create(&path) {
            Ok(()) if cfg!(windows) => files::restrict_to_owner(&path),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            other => other,
        };
        created.map_err(StoreError::io("create the content folder", &path))?;
        Self::open(path)
    }

    /// Stores `content` under its hash, in a file that only its owner can read, and waits until it
    /// is on disk. A file of that name that holds anything else is replaced.
    ///
    /// # Errors
    ///
    /// If it cannot be written. No part of it is then under that name.
    pub fn keep(&self, hash: impl Into<ContentHash>, content: &[u8]) -> Result<(), StoreError> {
        // Contents that differ only in rounded digits share the plain hash.
        let ContentHash { hash, exact } = hash.into();
        let path = self.0.join(exact.unwrap_or(hash).to_string());
        let is_same = |kept: Vec<u8>| kept == content;
        if path.is_file() && files::read_limited(&path, content.len()).is_ok_and(is_same) {
            return Ok(());
        }
        files::replace_private(&path, content).map_err(StoreError::io("keep the content as", &path))
    }
}

impl ContentStore for ContentDir {
    fn get(
        &self,
        hash: &Hash,
    ) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error + Send + Sync>> {
        for name in [hash.to_string(), format!("{hash}.json")] {
            match files::read_limited(&self.0.join(&name), MAX_RECORD_BYTES) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                read => return read.map(Some).map_err(|error| format!("{name}: {error}").into()),
            }
        }
        Ok(None)
    }
}
