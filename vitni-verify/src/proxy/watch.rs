//! Follows changes to the keyring, so that revoking a key takes effect in a proxy that is running.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, SystemTime},
};

use vitni::Keyring;

use crate::{exit::tell, flags::KeyringFlag};

const INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Watched {
    flag: KeyringFlag,
    version: Option<(SystemTime, u64)>,
}

impl Watched {
    pub(super) fn read(flag: KeyringFlag) -> anyhow::Result<(Keyring, Self)> {
        // First, so that a change during the read is not missed.
        let version = version(&flag.keys);
        Ok((flag.read()?, Self { flag, version }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.flag.keys
    }

    /// A file that has become unreadable gives an empty keyring, since the edit that broke it may
    /// have been meant to revoke a key.
    pub(super) fn on_change(mut self, trust: impl Fn(Keyring) + Send + 'static) {
        // A pipe can be read only once.
        if self.version.is_none() {
            return;
        }
        thread::spawn(move || {
            let mut is_broken = false;
            loop {
                thread::sleep(INTERVAL);
                let latest = version(self.path());
                if latest == self.version && !is_broken {
                    continue;
                }
                let keyring = self.flag.read();
                let news = match &keyring {
                    Ok(_) => Some(format!("read {} again", self.path().display())),
                    Err(_) if latest == self.version => None,
                    Err(error) => Some(format!("every result is refused for now: {error:#}")),
                };
                (self.version, is_broken) = (latest, keyring.is_err());
                trust(keyring.unwrap_or_else(|_| Keyring::new()));
                news.inspect(|news| tell(format_args!("vitni: {news}")));
            }
        });
    }
}

fn version(path: &Path) -> Option<(SystemTime, u64)> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.modified().ok()?, file.len()))
}
