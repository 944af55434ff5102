//! What git knows of a checkout: which paths it tracks, and how it treats line ends.

use std::{
    env,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use git2::{
    AttrCheckFlags, AttrValue, ConfigLevel, ErrorCode, ObjectType, Oid, Repository,
    RepositoryOpenFlags,
};

use crate::GateError;

/// A git checkout.
pub(crate) struct Checkout {
    /// The checkout's top folder, with no links in its path.
    pub(super) top: PathBuf,
    /// The user's own ignore file, and then the repository's `info/exclude`, which outranks it.
    pub(super) exclude_files: Vec<PathBuf>,
    pub(super) ignores_case: bool,
    has_autocrlf: bool,
    repository: Mutex<Repository>,
}

/// What `git add` does to the CRLFs in a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineEnds {
    Kept,
    Converted,
    ConvertedIfText,
}

impl Checkout {
    /// The checkout that `folder` is in, if any. `folder` must have no links in its path.
    pub(super) fn around(folder: &Path) -> Result<Option<Self>, GateError> {
        // Most of the cost is in starting libgit2, which a project outside git can do without.
        if !folder.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        let open = || {
            let no_limits: [&str; 0] = [];
            match Repository::open_ext(folder, RepositoryOpenFlags::CROSS_FS, no_limits) {
                Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
                opened => Self::new(opened?),
            }
        };
        let checkout = open().map_err(GateError::git(folder))?;
        Ok(checkout.filter(|checkout| folder.starts_with(&checkout.top)))
    }

    fn new(repository: Repository) -> Result<Option<Self>, git2::Error> {
        let Some(top) = repository.workdir().and_then(|top| top.canonicalize().ok()) else {
            return Ok(None);
        };
        let mut config = repository.config()?;
        if let Some(path) = env::var_os("GIT_CONFIG_GLOBAL") {
            config.add_file(path.as_ref(), ConfigLevel::Global, true)?;
        }
        let settings = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
        let settings = settings.map(PathBuf::from).or(env::home_dir().map(|it| it.join(".config")));
        let own = config.get_path("core.excludesFile").ok().map(|path| top.join(path));
        let own = own.or(settings.map(|folder| folder.join("git/ignore")));
        let shared = repository.commondir().join("info/exclude");
        Ok(Some(Self {
            exclude_files: own.into_iter().chain([shared]).filter(|it| it.is_file()).collect(),
            ignores_case: config.get_bool("core.ignoreCase") == Ok(true),
            has_autocrlf: config.get_bool("core.autocrlf") == Ok(true)
                || config
                    .get_string("core.autocrlf")
                    .is_ok_and(|it| it.eq_ignore_ascii_case("input")),
            repository: Mutex::new(repository),
            top,
        }))
    }

    /// The id of the commit that is checked out. None before the first commit.
    pub(super) fn commit(&self) -> Option<String> {
        Some(self.repository().head().ok()?.target()?.to_string())
    }

    /// Whether the index has this file, or anything beneath this folder.
    pub(super) fn tracks(&self, path: &Path) -> Result<bool, GateError> {
        let (repository, relative) = (self.repository(), self.relative(path));
        let index = repository.index().map_err(GateError::git(&self.top))?;
        // A file that is being merged is in stages 1 to 3.
        Ok((0..=3).any(|stage| index.get_path(relative, stage).is_some())
            || index.find_prefix(relative.join("")).is_ok())
    }

    /// Whether git leaves out this file, or all of this folder.
    pub(super) fn leaves_out(&self, path: &Path) -> Result<bool, GateError> {
        if path == self.top || !path.starts_with(&self.top) {
            return Ok(false);
        }
        let is_ignored = self.repository().is_path_ignored(self.relative(path));
        Ok(is_ignored.map_err(GateError::git(&self.top))? && !self.tracks(path)?)
    }

    /// Whether the index shows that git last saw `file` with this `length`, and stored `converted`.
    pub(super) fn has_converted(
        &self,
        file: &Path,
        length: usize,
        converted: &[u8],
    ) -> Result<bool, GateError> {
        let Ok(path) = file.strip_prefix(&self.top) else { return Ok(false) };
        let entry = self.repository().index().map(|index| index.get_path(path, 0));
        Ok(entry.map_err(GateError::git(&self.top))?.is_some_and(|entry| {
            entry.file_size as usize == length
                && Oid::hash_object(ObjectType::Blob, converted) == Ok(entry.id)
        }))
    }

    /// Follows the `text` and `eol` attributes and `core.autocrlf`, as gitattributes(5) sets out.
    pub(super) fn line_ends(&self, file: &Path) -> Result<LineEnds, GateError> {
        if !file.starts_with(&self.top) {
            return Ok(LineEnds::Kept);
        }
        let (repository, path) = (self.repository(), self.relative(file));
        let attribute = |name| {
            let value = repository.get_attr_bytes(path, name, AttrCheckFlags::FILE_THEN_INDEX);
            value.map(AttrValue::from_bytes)
        };
        // Unless a file is declared to be text, CRLFs that were committed are meant to stay.
        let if_text = || {
            let entry = repository.index()?.get_path(path, 0);
            let blob = entry.and_then(|entry| repository.find_blob(entry.id).ok());
            let has_crlf = |bytes: &[u8]| memchr::memmem::find(bytes, b"\r\n").is_some();
            let is_kept = blob.is_some_and(|blob| has_crlf(blob.content()) && !blob.is_binary());
            Ok(if is_kept { LineEnds::Kept } else { LineEnds::ConvertedIfText })
        };
        let decide = || match attribute("text")? {
            AttrValue::False => Ok(LineEnds::Kept),
            AttrValue::True => Ok(LineEnds::Converted),
            AttrValue::String("auto") => if_text(),
            _ => match attribute("eol")? {
                AttrValue::String("lf" | "crlf") => Ok(LineEnds::Converted),
                _ if self.has_autocrlf => if_text(),
                _ => Ok(LineEnds::Kept),
            },
        };
        decide().map_err(GateError::git(&self.top))
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.top).unwrap_or(path)
    }

    fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
