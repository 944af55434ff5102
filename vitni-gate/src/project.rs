//! Finds a project and its checks.

use std::path::{self, Path, PathBuf};

use crate::{Definition, GateError, config, store::Store};

/// A folder, and the checks that its `vitni.toml` declares.
///
/// Use it to [`review`](Self::review) and accept checks, to [`run`](Self::run) them, and to
/// [`judge`](Self::judge) the result. Receipts are kept in the folder `.vitni` inside the project.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) root: PathBuf,
    checks: Vec<Definition>,
}

impl Project {
    /// Opens the project whose `vitni.toml` is in `folder`.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn find(folder: impl AsRef<Path>) -> Result<Self, GateError> {
        Self::open(folder.as_ref().join(config::FILE_NAME))
    }

    /// Opens the project that a file of any name declares. The file's folder is the project.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, declares no checks, or declares a check that is not valid.
    pub fn open(config: impl AsRef<Path>) -> Result<Self, GateError> {
        let config = config.as_ref();
        let checks = config::read(config)?;
        let absolute = path::absolute(config).map_err(GateError::io("find", config))?;
        Ok(Self::new(absolute.parent().unwrap_or(&absolute), checks))
    }

    /// A project whose checks are defined by the program, with no file.
    pub fn new(root: impl Into<PathBuf>, checks: Vec<Definition>) -> Self {
        Self { root: root.into(), checks }
    }

    /// The folder in which commands run and patterns start.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every check. Those from a file are in the order of their names.
    pub fn checks(&self) -> &[Definition] {
        &self.checks
    }

    /// The check with this name.
    ///
    /// # Errors
    ///
    /// If there is no such check.
    pub fn check(&self, name: &str) -> Result<&Definition, GateError> {
        self.checks.iter().find(|check| check.name() == name).ok_or_else(|| {
            let known = self.checks.iter().map(|check| check.name().into()).collect();
            GateError::UnknownCheck { name: name.into(), known }
        })
    }

    pub(crate) fn store(&self) -> Store {
        Store::new(&self.root)
    }
}
