//! The writes that change a log, and the lock that they are made under.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use vitni::log::Checkpoint;

use super::{
    CHECKPOINT, COSIGNED, HISTORY, LOCK, history::History, parallel::in_parallel, tile::Tile,
};
use crate::{StoreError, files};

/// Files are synced from several threads, because syncs that wait together share the disk's flushes.
const SYNC_THREADS: usize = 16;

/// Up to this many files are synced one by one, which does not wait for other programs' writes.
const MANY_FILES: usize = 256;

/// Keeps out others who would change the log, until the file is dropped or the process dies.
pub(super) fn lock(folder: &Path) -> Result<File, StoreError> {
    files::lock_file(&folder.join(LOCK)).map_err(StoreError::io("lock the log", folder))
}

/// [`lock`] for a folder that may be new. A folder that is in use for something else is refused,
/// since its files would be published with the log or overwritten by the log's.
pub(super) fn claim(folder: &Path, action: &'static str) -> Result<File, StoreError> {
    let failed = StoreError::io("make the folder", folder);
    let files = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map_err(failed)?;
    // A first fetch that was interrupted leaves a lock and histories, but no checkpoint.
    let own: &[_] = if folder.join(LOCK).exists() { &[LOCK, HISTORY, COSIGNED] } else { &[] };
    let is_other = |file: fs::DirEntry| {
        let name = file.file_name().to_string_lossy().into_owned();
        file.path().is_file() && !name.starts_with('.') && !own.contains(&&*name)
    };
    if !folder.join(CHECKPOINT).exists() && files.flatten().any(is_other) {
        let cause = "it has other files, and a log needs a folder of its own".into();
        return Err(StoreError::Refused { action, path: folder.into(), cause });
    }
    lock(folder)
}

/// Keeps out others who would collect co-signatures, so that `cosigned` stays in order of size.
/// Appends do not wait for this lock. Take it before [`lock`].
pub(super) fn lock_cosigned(folder: &Path) -> Result<File, StoreError> {
    files::lock_beside(&folder.join(COSIGNED)).map_err(StoreError::io("lock the log", folder))
}

/// Writes a tile over whatever is there. It does not empty the file first, so that writing the same
/// bytes again cannot lose them.
pub(super) fn write_tile(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let open = || File::options().write(true).create(true).truncate(false).open(path);
    let write = || {
        let mut file =
            open().or_else(|_| fs::create_dir_all(files::folder_of(path)).and_then(|()| open()))?;
        file.write_all(bytes)?;
        if file.metadata()?.len() > bytes.len() as u64 {
            file.set_len(bytes.len() as u64)
        } else {
            Ok(())
        }
    };
    write().map_err(StoreError::io("write the tile", path))
}

/// Removes the partial forms of a tile that is now full. After a failure they only take up room.
pub(super) fn remove_partials(folder: &Path, tile: Tile) {
    let partials = folder.join(tile.partials_path());
    if let Err(cause) = fs::remove_dir_all(&partials)
        && cause.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("cannot remove the outgrown tiles in {}: {cause}", partials.display());
    }
}

/// Removes a tile's file, if there is one.
pub(super) fn remove_tile(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(StoreError::io("remove the stray tile", path)),
    }
}

/// Adds a checkpoint to the file `history`, makes it the published one, and syncs both.
pub(super) fn publish(
    folder: &Path,
    checkpoint: &Checkpoint,
    history: &str,
) -> Result<(), StoreError> {
    publish_unsynced(folder, checkpoint, history)?;
    sync_checkpoint(folder)
}

/// [`publish`] that syncs only the history. If a power cut comes before [`sync_checkpoint`], the next
/// writer restores the published checkpoint from the history.
pub(super) fn publish_unsynced(
    folder: &Path,
    checkpoint: &Checkpoint,
    history: &str,
) -> Result<(), StoreError> {
    History::append(&folder.join(history), checkpoint)?;
    // The lock makes a fixed name safe for the draft, and the next draft replaces one that a crash left.
    let path = folder.join(CHECKPOINT);
    let draft = path.with_extension("new");
    (fs::write(&draft, checkpoint.as_str()).and_then(|()| files::rename(&draft, &path)))
        .map_err(StoreError::io("write the checkpoint", &path))
}

pub(super) fn sync_checkpoint(folder: &Path) -> Result<(), StoreError> {
    sync(&[folder.join(CHECKPOINT), folder.into()])
}

/// Replaces a mirror's checkpoint, so that a crash leaves either the old one or the new one.
pub(super) fn replace_checkpoint(folder: &Path, checkpoint: &Checkpoint) -> Result<(), StoreError> {
    let path = folder.join(CHECKPOINT);
    files::replace(&path, checkpoint.as_str().as_bytes())
        .map_err(StoreError::io("write the checkpoint", &path))
}

/// [`sync`] for any number of files in one folder. On Linux, thousands of files cost far less as one
/// sync of their whole file system.
pub(super) fn sync_many(folder: &Path, paths: &[PathBuf]) -> Result<(), StoreError> {
    if paths.len() > MANY_FILES {
        #[cfg(target_os = "linux")]
        return (File::open(folder).and_then(|folder| Ok(rustix::fs::syncfs(folder)?)))
            .map_err(StoreError::io("sync", folder));
    }
    sync(&[paths, &[folder.into()]].concat())
}

/// Waits until files, and the names in folders, are on disk.
pub(super) fn sync(paths: &[PathBuf]) -> Result<(), StoreError> {
    let sync = |path: &PathBuf| sync_one(path).map_err(StoreError::io("sync", path));
    in_parallel(SYNC_THREADS, paths, sync).map(drop)
}

fn sync_one(path: &Path) -> io::Result<()> {
    match path.is_dir() {
        true => files::sync_folder(path),
        false => File::options().write(true).open(path)?.sync_data(),
    }
}
