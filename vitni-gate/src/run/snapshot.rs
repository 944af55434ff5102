//! Notices when input files are written to.

use std::{
    collections::BTreeMap,
    fs::{self, Metadata},
    path::Path,
};

use rayon::prelude::*;

use crate::{
    GateError,
    files::{
        find::{self, File},
        hash::{hash_all, with_hashes},
    },
    rules::{Definition, Manifest},
};

/// A check's inputs before or after its run.
pub(crate) struct Snapshot<'a> {
    pub(crate) manifest: Manifest<'a>,
    /// A file that is changed for the run and then put back has its old hash, but new stamps.
    stamps: BTreeMap<String, [Stamp; 2]>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn take(root: &Path, check: &'a Definition) -> Result<Self, GateError> {
        let files = find::files(root, check)?;
        let stamps = files.par_iter().map(|File { path, .. }| {
            let both = [fs::symlink_metadata, fs::metadata].map(|read| read(root.join(path)));
            let [own, target] = both.map(|it| it.map_err(GateError::io("read", path.as_ref())));
            Ok((path.clone(), [stamp(&own?), stamp(&target?)]))
        });
        let stamps = stamps.collect::<Result<_, GateError>>()?;
        let hashes = hash_all(root, &files.iter().map(|file| &*file.path).collect::<Vec<_>>())?;
        Ok(Self { manifest: Manifest::new(check, with_hashes(files, hashes)), stamps })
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
