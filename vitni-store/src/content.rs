use std::{fs, io, path::PathBuf};

use vitni::{ContentStore, Hash, input::MAX_RECORD_BYTES};

use crate::{Error, files};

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
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, Error> {
        let path = path.into();
        fs::read_dir(&path).map_err(Error::io("read the content folder", &path))?;
        Ok(Self(path))
    }
}

impl ContentStore for ContentDir {
    fn get(&self, hash: &Hash) -> Result<Option<Vec<u8>>, String> {
        for name in [hash.to_string(), format!("{hash}.json")] {
            match files::read_limited(&self.0.join(&name), MAX_RECORD_BYTES) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                read => return read.map(Some).map_err(|error| format!("{name}: {error}")),
            }
        }
        Ok(None)
    }
}
