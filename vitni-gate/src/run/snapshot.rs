//! Notices when input files are written to.

use std::{
    collections::BTreeMap,
    fs::{self, Metadata},
};

use rayon::prelude::*;

use crate::{
    GateError,
    files::{ListedFile, Worktree},
    rules::{Definition, Manifest},
};

/// A check's inputs before or after its run.
pub(crate) struct Snapshot<'a> {
    pub(crate) manifest: Manifest<'a>,
    /// A file that is changed for the run and then put back has its old hash, but new stamps.
    stamps: BTreeMap<String, [Option<Stamp>; 2]>,
    /// The paths that untracked ignore rules hid from the check's patterns.
    pub(crate) hidden: Vec<String>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn take(tree: &Worktree, check: &'a Definition) -> Result<Self, GateError> {
        let listing = tree.list_inputs(check)?;
        let stamps = listing.files.par_iter().map(|ListedFile { path, link, .. }| {
            let place = tree.absolute(path);
            let target = link.as_ref().and_then(|link| fs::metadata(link.content.as_ref()?).ok());
            let both = [fs::symlink_metadata(&place).ok(), target];
            (path.clone(), both.map(|metadata| metadata.as_ref().map(stamp)))
        });
        let stamps = stamps.collect();
        let manifest = Manifest::new(check, tree.hash_all(listing.files, &[])?);
        Ok(Self { manifest, stamps, hidden: listing.hidden })
    }

    /// A file that has been written to, added or removed since.
    pub(crate) fn first_difference<'b>(&'b self, later: &'b Self) -> Option<&'b str> {
        let state = |of: &'b Self, path| (of.stamps.get(path), of.manifest.files().get(path));
        let mut paths = self.stamps.keys().chain(later.stamps.keys()).map(String::as_str);
        paths.find(|path| state(self, *path) != state(later, *path))
    }
}

/// The inode and the time of its last change, which no ordinary user can set back.
#[cfg(unix)]
type Stamp = (u64, i64, i64);

#[cfg(unix)]
fn stamp(metadata: &Metadata) -> Stamp {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
type Stamp = Option<std::time::SystemTime>;

#[cfg(not(unix))]
fn stamp(metadata: &Metadata) -> Stamp {
    metadata.modified().ok()
}
