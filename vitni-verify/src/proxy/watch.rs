//! Follows a file, so that rotating or revoking a key takes effect in a proxy that is running.

use std::{thread, time::Duration};

use vitni::Hash;
use vitni_store::KeyPath;

const INTERVAL: Duration = Duration::from_millis(300);

/// A file is known by its content, since a replacement may have the same time and length.
pub(super) struct Watched {
    path: KeyPath,
    version: Option<Hash>,
}

impl Watched {
    /// Call this before the file is first read, so that a change during that read is not missed.
    pub(super) fn new(path: impl Into<KeyPath>) -> Self {
        let path = path.into();
        Self { version: version(&path), path }
    }

    /// Calls `changed` after each change, and also when the file can no longer be read.
    pub(super) fn follow(mut self, mut changed: impl FnMut() + Send + 'static) {
        // A pipe can be read only once.
        if self.version.is_none() {
            return;
        }
        thread::spawn(move || {
            loop {
                thread::sleep(INTERVAL);
                let latest = version(&self.path);
                if std::mem::replace(&mut self.version, latest) != latest {
                    changed();
                }
            }
        });
    }
}

fn version(path: &KeyPath) -> Option<Hash> {
    path.expose().is_file().then(|| path.read("follow the file").ok().map(Hash::of))?
}
