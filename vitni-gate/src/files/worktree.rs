//! Where a project is in its git checkout, and which files its checks have.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    git::Checkout,
    patterns::{self, Patterns, split_start},
    walk::{Listing, Walk},
};
use crate::{Definition, GateError};

/// A project's folder, and the git checkout around it if there is one.
pub(crate) struct Worktree {
    /// The top of the checkout, or the project's folder if there is none.
    pub(super) top: PathBuf,
    /// The path from the top to the project, with a final `/` unless it is empty.
    pub(super) prefix: String,
    pub(super) checkout: Option<Arc<Checkout>>,
}

impl Worktree {
    pub(crate) fn open(root: &Path) -> Result<Self, GateError> {
        let root = root.canonicalize().map_err(GateError::io("find", root))?;
        let checkout = match Checkout::around(&root)? {
            // A repository of dotfiles ignores most of a home. Going by git, a project there would
            // have no files, and so could never be stale.
            Some(checkout) if checkout.leaves_out(&root)? => None,
            checkout => checkout,
        };
        let top = checkout.as_ref().map_or(&root, |checkout| &checkout.top).clone();
        let prefix = slashed(&root.join("_"), &top).ok_or_else(|| GateError::UnfitFile {
            path: root.to_string_lossy().into(),
            problem: "has a name that is not UTF-8",
        })?;
        let prefix = prefix.trim_end_matches('_').into();
        Ok(Self { top, prefix, checkout: checkout.map(Arc::new) })
    }

    /// The git commit that is checked out, if there is one.
    pub(crate) fn commit(&self) -> Option<String> {
        self.checkout.as_ref()?.commit()
    }

    /// Whether git ignores this path in the project, and does not track it.
    pub(crate) fn is_ignored(&self, path: &str) -> Result<bool, GateError> {
        self.checkout.as_ref().map_or(Ok(false), |git| git.leaves_out(&self.absolute(path)))
    }

    /// The path from the top to the file that a link leads to, if that file is beneath the top.
    pub(super) fn target_of(&self, link: &str) -> Option<String> {
        slashed(&self.absolute(link).canonicalize().ok()?, &self.top)
    }

    pub(crate) fn is_in_git(&self) -> bool {
        self.checkout.is_some()
    }

    /// All of the project's files. Some paths may be among the listing's faults instead.
    pub(crate) fn list_project(&self) -> Result<Listing, GateError> {
        let patterns = &Patterns::new(&self.prefix, [&"**".into()])?;
        Ok(Walk { tree: self, patterns, takes_settings_above: true, takes_only_files: false }
            .list())
    }

    /// The files that a check's patterns match or its command names, and the `.gitignore` files on
    /// the way to them.
    pub(crate) fn list_inputs(&self, check: &Definition) -> Result<Listing, GateError> {
        let whole = ["**".into()];
        let (given, named) = (check.inputs().unwrap_or(&whole), self.named_by(check));
        let named: Vec<_> = named.iter().map(|path| patterns::escape(path)).collect();
        let patterns = &Patterns::new(&self.prefix, given.iter().chain(&named))?;
        let takes_only_files = !self.is_in_git() && check.inputs().is_some();
        let takes_settings_above = check.inputs().is_none();
        let listing = Walk { tree: self, patterns, takes_settings_above, takes_only_files }
            .list()
            .without_faults()?;
        match (0..given.len()).find(|index| !patterns.is_used(*index)) {
            Some(unused) => Err(GateError::NoMatch {
                check: check.name().into(),
                pattern: given[unused].clone(),
            }),
            None => Ok(listing),
        }
    }

    /// Whether a check's inputs are the project's files and no others.
    pub(crate) fn has_project_as_inputs(&self, check: &Definition) -> bool {
        check.inputs().is_none() && !self.named_by(check).iter().any(|path| super::is_outside(path))
    }

    /// The files beneath the top that a check's command names.
    fn named_by(&self, check: &Definition) -> Vec<String> {
        let root = self.top.join(&self.prefix);
        let path_of = |word: &str| {
            let file = Some(root.join(word)).filter(|file| file.is_file())?;
            // The file itself may be a link, which is an input under its own name.
            let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
            Some(self.relative(slashed(&file, &self.top)?))
        };
        patterns::paths_in(check.command()).into_iter().filter_map(path_of).collect()
    }

    /// Turns a path from the top into a path from the project, which may begin with `../`.
    pub(super) fn relative(&self, mut from_top: String) -> String {
        let (mut shared, mut up) = (self.prefix.as_str(), String::new());
        while !from_top.starts_with(shared) {
            shared = split_start(shared, "../").map_or("", |(parent, _)| parent);
            up += "../";
        }
        from_top.replace_range(..shared.len(), &up);
        from_top
    }

    /// Where a file is, given its path from the project.
    pub(crate) fn absolute(&self, relative: &str) -> PathBuf {
        let (start, rest) = split_start(&self.prefix, relative).unwrap_or((&self.prefix, relative));
        [self.top.as_path(), start.as_ref(), rest.as_ref()].iter().collect()
    }
}

impl Listing {
    pub(super) fn without_faults(mut self) -> Result<Self, GateError> {
        self.faults.pop().map_or(Ok(self), Err)
    }
}

/// The path from `top` to `file`, with `/` on every system.
fn slashed(file: &Path, top: &Path) -> Option<String> {
    let names = file.strip_prefix(top).ok()?.iter().map(|name| name.to_str());
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}
