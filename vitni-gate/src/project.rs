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
    /// The file that declares the checks, if one does.
    config: Option<PathBuf>,
    checks: Vec<Definition>,
}

impl Project {
    /// Opens the project whose `vitni.toml` is in `folder`, or else in the nearest folder above.
    ///
    /// The search does not leave a git checkout, or go into a folder that has another owner.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn find(folder: impl AsRef<Path>) -> Result<Self, GateError> {
        let start = folder.as_ref();
        let start = start.canonicalize().map_err(GateError::io("find", start))?;
        for folder in start.ancestors().take_while(|folder| owner(folder) == owner(&start)) {
            let config = folder.join(config::FILE_NAME);
            if config.symlink_metadata().is_ok() {
                return Self::open(config);
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Err(GateError::NoConfig(config::FILE_NAME.into()))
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
        let root = absolute.parent().unwrap_or(&absolute).into();
        Ok(Self { root, config: Some(absolute), checks })
    }

    /// A project whose checks are defined by the program, with no file.
    pub fn new(root: impl Into<PathBuf>, checks: Vec<Definition>) -> Self {
        Self { root: root.into(), config: None, checks }
    }

    /// The folder in which commands run and patterns start.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every check. Checks from a file are in the order of their names.
    pub fn checks(&self) -> &[Definition] {
        &self.checks
    }

    /// The check with this name.
    ///
    /// # Errors
    ///
    /// If there is no such check.
    pub fn check(&self, name: &str) -> Result<&Definition, GateError> {
        Ok(&self.checks[self.position(name)?])
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize, GateError> {
        self.checks.iter().position(|check| check.name() == name).ok_or_else(|| {
            let known = self.checks.iter().map(|check| check.name().into()).collect();
            GateError::UnknownCheck { name: name.into(), known }
        })
    }

    /// The name of the file that declares the checks, if one does.
    pub fn config_name(&self) -> Option<String> {
        Some(self.config.as_ref()?.file_name()?.to_str()?.into())
    }

    pub(crate) fn store(&self) -> Store {
        Store::new(&self.root)
    }
}

/// Anyone may write to a folder such as `/tmp`, and a `vitni.toml` says which commands to run.
#[cfg(unix)]
fn owner(folder: &Path) -> Option<u32> {
    folder.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata))
}

#[cfg(not(unix))]
fn owner(_: &Path) -> Option<u32> {
    None
}
