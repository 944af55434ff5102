//! Keys that a performer publishes at a URL.

use std::{fmt, path::Path};

use anyhow::{Context, ensure};
use vitni::keys::{ImportedKey, KeyringError};

use crate::http::{Client, Url};

/// Room for about 25,000 keys.
const MAX_BYTES: usize = 4 << 20;

/// The id of a key that cannot be used, and why not.
pub(crate) type LeftOut = (Option<String>, KeyringError);

pub(crate) struct Published {
    url: Url,
    client: Client,
}

impl Published {
    /// The URL in an argument that could also be a path, if it is a URL.
    pub(crate) fn at(argument: &Path) -> anyhow::Result<Option<Self>> {
        let is_url = |text: &&str| {
            let scheme = text.split_once("://").unwrap_or_default().0;
            ["http", "https"].iter().any(|it| it.eq_ignore_ascii_case(scheme))
        };
        let Some(text) = argument.to_str().filter(is_url) else { return Ok(None) };
        let url: Url = text.parse().context("cannot fetch keys")?;
        ensure!(
            url.is_https() || url.is_on_this_machine(),
            "cannot fetch keys from {url}: anyone on the way could swap them, so use https"
        );
        Ok(Some(Self { url, client: Client::default() }))
    }

    /// The performer's keys that can be used, and those that cannot.
    pub(crate) fn fetch(
        &self,
        performer_id: &str,
    ) -> anyhow::Result<(Vec<ImportedKey>, Vec<LeftOut>)> {
        let fetch = || {
            // A copy in some cache on the way might be from before a rotation or a revocation.
            let reply = self.client.get(&self.url, &[("cache-control", "no-cache")])?;
            let found = ImportedKey::read_with_left_out(&reply.ok(MAX_BYTES)?, performer_id)?;
            let is_public = found.0.iter().all(|key| key.signing_key.is_none());
            ensure!(is_public, "it publishes a private key, with which anyone can sign");
            Ok(found)
        };
        fetch().with_context(|| format!("cannot fetch keys from {self}"))
    }
}

impl fmt::Display for Published {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}
