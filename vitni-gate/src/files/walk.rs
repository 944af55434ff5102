//! Lists the files that some patterns match.
//!
//! In a git checkout these are the files that `git add -A` would leave in the index. Elsewhere only
//! the project's own `.gitignore` files apply, and each of those is listed even if it ignores itself.
//! The walk is our own, since it has to say which rule left a path out.

use std::{
    fs::{self, DirEntry, FileType},
    path::{MAIN_SEPARATOR, Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;

use super::{
    Worktree, above,
    git::Checkout,
    ignore_rules::{IgnoreFile, Visibility, visibility},
    patterns::Patterns,
};
use crate::{GateError, rules::IGNORE_FILE, store};

/// The walk recurses, and a thread's stack is small.
const MAX_DEPTH: usize = 100;

/// A file that was found, and not yet read.
pub(crate) struct ListedFile {
    /// Relative to the project, with `/`.
    pub(crate) path: String,
    pub(crate) link: Option<Link>,
    /// The checkout whose settings apply, which is the submodule's for a file in a submodule.
    pub(super) checkout: Option<Arc<Checkout>>,
}

pub(crate) struct Link {
    /// The name of the target, as the link has it.
    pub(super) name: String,
    /// The file whose content counts as the link's. A file that git ignores does not, since a fresh
    /// clone lacks it.
    pub(crate) content: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<ListedFile>,
    /// The paths that are [hidden](Visibility::Hidden). A folder's ends in `/`.
    pub(crate) hidden: Vec<String>,
    /// Why some paths could not be listed. That matters only if a verdict rests on them.
    pub(super) faults: Vec<GateError>,
}

pub(super) struct Walk<'a> {
    pub(super) tree: &'a Worktree,
    pub(super) patterns: &'a Patterns,
    /// Whether to list the [settings above the project](super::above) too.
    pub(super) takes_settings_above: bool,
    /// Whether a special file, or a link to anything but a file, is a fault.
    pub(super) takes_only_files: bool,
}

/// A folder to read, and what applies to it from above.
struct Folder<'a> {
    path: PathBuf,
    /// Relative to the top of the walk, with a final `/`.
    prefix: String,
    depth: usize,
    visibility: Visibility,
    ignore_files: &'a [&'a IgnoreFile],
    checkout: Option<Arc<Checkout>>,
}

impl Walk<'_> {
    pub(super) fn list(&self) -> Listing {
        let mut listing = self.folder(Folder {
            path: self.tree.top.clone(),
            prefix: String::new(),
            depth: 0,
            visibility: Visibility::Shown,
            ignore_files: &[],
            checkout: self.tree.checkout.clone(),
        });
        listing.files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        listing
    }

    fn folder(&self, folder: Folder) -> Listing {
        self.read(folder)
            .unwrap_or_else(|fault| Listing { faults: vec![fault], ..Listing::default() })
    }

    fn read(&self, mut folder: Folder) -> Result<Listing, GateError> {
        if folder.depth > MAX_DEPTH {
            return Err(self.unfit(&folder.prefix, "is over 100 folders deep"));
        }
        let with_name = |entry: DirEntry| Ok((entry.file_name(), entry.file_type()?));
        let entries: Vec<_> = fs::read_dir(&folder.path)
            .and_then(|entries| entries.map(|entry| with_name(entry?)).collect())
            .map_err(GateError::io("read the folder", &folder.path))?;
        let kind_of = |wanted| entries.iter().find(|(name, _)| name == wanted).map(|it| it.1);

        if folder.depth > 0 && folder.checkout.is_some() && kind_of(".git").is_some() {
            folder.enter_submodule()?;
        }
        let own = self.ignore_files(&folder, kind_of(IGNORE_FILE))?;
        let ignore_files: Vec<_> = folder.ignore_files.iter().copied().chain(&own).collect();
        let folder = Folder { ignore_files: &ignore_files, ..folder };

        let (mut listing, mut folders) = (Listing::default(), Vec::new());
        for (name, kind) in entries.iter().filter(|it| it.0 != ".git" && it.0 != store::FOLDER) {
            match self.entry(&folder, name.as_ref(), *kind, &mut listing) {
                Ok(beneath) => folders.extend(beneath),
                Err(fault) => listing.faults.push(fault),
            }
        }
        for beneath in folders.into_par_iter().map(|it| self.folder(it)).collect::<Vec<_>>() {
            listing.files.extend(beneath.files);
            listing.hidden.extend(beneath.hidden);
            listing.faults.extend(beneath.faults);
        }
        Ok(listing)
    }

    /// The ignore files that start to apply at this folder, the weakest first.
    fn ignore_files(
        &self,
        folder: &Folder,
        own: Option<FileType>,
    ) -> Result<Vec<IgnoreFile>, GateError> {
        let (checkout, path) = (folder.checkout.as_deref(), folder.path.join(IGNORE_FILE));
        let excludes = checkout.filter(|checkout| checkout.top == folder.path);
        let excludes = excludes.into_iter().flat_map(|checkout| &checkout.exclude_files);
        // Git does not follow a link to a `.gitignore`.
        let has_own = own.is_some_and(|it| it.is_file() || (checkout.is_none() && path.is_file()));
        let own = has_own.then_some((&path, !above::is_above(&folder.prefix, &self.tree.prefix)));
        (excludes.map(|file| (file, false)).chain(own))
            .map(|(file, is_own)| IgnoreFile::read(&folder.path, file, is_own, checkout))
            .collect()
    }

    /// Adds one entry of a folder to the listing, or returns it if it is a folder to read.
    fn entry<'a>(
        &self,
        folder: &Folder<'a>,
        name: &Path,
        kind: FileType,
        listing: &mut Listing,
    ) -> Result<Option<Folder<'a>>, GateError> {
        let from_top = [&folder.prefix, &*name.to_string_lossy()].concat();
        let (path, checkout) = (folder.path.join(name), folder.checkout.as_deref());
        let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
        let is_rules = name == Path::new(IGNORE_FILE)
            && !is_folder
            && !above::is_above(&folder.prefix, &self.tree.prefix);
        let matches = if kind.is_dir() { Vec::new() } else { self.patterns.matches(&from_top) };
        let is_wanted = is_rules
            || !matches.is_empty()
            || (is_folder && self.patterns.may_match_in(&from_top))
            || (self.takes_settings_above
                && above::may_be_settings(&self.tree.prefix, &from_top, kind.is_dir()));
        if !is_wanted {
            return Ok(None);
        }

        let seen =
            visibility(&path, kind.is_dir(), folder.ignore_files, folder.visibility, checkout)?;
        let counts = seen == Visibility::Shown
            || checkout.map_or(Ok(is_rules), |checkout| checkout.tracks(&path))?;
        if !counts {
            if seen == Visibility::Hidden {
                let end = if kind.is_dir() { "/" } else { "" };
                listing.hidden.push(self.tree.relative(from_top) + end);
            }
            return Ok(None);
        }

        if name.to_str().is_none() {
            return Err(self.unfit(&from_top, "has a name that is not UTF-8"));
        } else if kind.is_dir() {
            let (prefix, depth, checkout) =
                (from_top + "/", folder.depth + 1, folder.checkout.clone());
            return Ok(Some(Folder { path, prefix, depth, visibility: seen, checkout, ..*folder }));
        } else if self.takes_only_files && !kind.is_file() && !path.is_file() {
            let problem = match kind.is_symlink() {
                true => "is a link, but not to a file",
                false => "is neither a file nor a folder",
            };
            return Err(self.unfit(&from_top, problem));
        } else if !kind.is_file() && !kind.is_symlink() {
            return Ok(None);
        }
        let link = kind.is_symlink().then(|| self.link(&path, &from_top, checkout)).transpose()?;
        self.patterns.note_used(&matches);
        let (path, checkout) = (self.tree.relative(from_top), folder.checkout.clone());
        listing.files.push(ListedFile { path, link, checkout });
        Ok(None)
    }

    fn link(
        &self,
        path: &Path,
        from_top: &str,
        checkout: Option<&Checkout>,
    ) -> Result<Link, GateError> {
        let target = fs::read_link(path).map_err(GateError::io("read the link", path))?;
        let unfit = || self.unfit(from_top, "is a link to a name that is not UTF-8");
        let name = target.to_str().ok_or_else(unfit)?.replace(MAIN_SEPARATOR, "/");
        let file = path.canonicalize().ok().filter(|target| target.is_file());
        let is_ignored = checkout.zip(file.as_ref()).map(|(git, file)| git.leaves_out(file));
        let content = if is_ignored.transpose()? == Some(true) { None } else { file };
        Ok(Link { name, content })
    }

    fn unfit(&self, from_top: &str, problem: &'static str) -> GateError {
        GateError::UnfitFile { path: self.tree.relative(from_top.into()), problem }
    }
}

impl Folder<'_> {
    /// Git would sign a submodule by its commit alone, and so miss an edit inside it. Here its files
    /// are listed, by its own rules.
    fn enter_submodule(&mut self) -> Result<(), GateError> {
        if let Some(inner) = Checkout::around(&self.path)?.filter(|it| it.top == self.path) {
            self.checkout = Some(inner.into());
            (self.ignore_files, self.visibility) = (&[], Visibility::Shown);
        }
        Ok(())
    }
}
