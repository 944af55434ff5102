//! A signer's key and the keyring that it publishes, which both may change while it runs.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::ensure;
use vitni::{Keyring, Performer, Signer, Timestamp, text::Quoted};
use vitni_mcp::{Gateway, Signs};

use super::watch::Watched;
use crate::{
    exit::advise,
    flags::KeyringFlag,
    signer::{SignerFlags, Signing},
};

#[derive(clap::Args)]
pub(super) struct OwnKeyFlags {
    #[command(flatten)]
    signer: SignerFlags,
    /// Publish all of this performer's keys in this keyring, and refuse calls while the key that signs
    /// is not valid there. VITNI_KEYS does not stand in for it
    #[arg(long, value_name = "KEYRING")]
    keys: Option<PathBuf>,
}

struct OwnKeys {
    signer: SignerFlags,
    /// Where to read the keyring again. A pipe can be read only once.
    keyring_file: Option<KeyringFlag>,
    keyring: Option<Keyring>,
    gateway: Gateway<Signs>,
    /// Who the gateway signs as.
    performer: Performer<()>,
    /// Whether the key file has changed, and its key is not in use yet.
    has_new_key: bool,
}

impl OwnKeyFlags {
    /// A gateway that signs with these keys, and follows their files.
    pub(super) fn gateway(self) -> anyhow::Result<Gateway<Signs>> {
        let Self { signer, keys } = self;
        let (watched_key, watched_keyring) =
            (Watched::new(&signer.key.key), keys.as_ref().map(Watched::new));
        let (signing, keys) = (tried(signer.read()?)?, keys.map(|keys| KeyringFlag { keys }));
        let (performer, keyring) =
            (signing.public(), keys.as_ref().map(KeyringFlag::read).transpose()?);
        let advice =
            "Give --keys the keyring that has this key, or add it with `vitni-verify key import`.";
        require_listed(keyring.as_ref(), &performer).map_err(|error| advise(error, advice))?;
        let gateway = match signing {
            Signing::InMemory(performer) => Gateway::signing(*performer),
            Signing::ByCommand(performer) => Gateway::signing(*performer),
        };
        keyring.iter().for_each(|keys| gateway.publish(keys));

        let keyring_file = keys.filter(|flag| flag.keys.is_file());
        let own = OwnKeys {
            signer,
            keyring_file,
            keyring,
            gateway: gateway.clone(),
            performer,
            has_new_key: false,
        };
        own.warn_if_refusing();
        let own = Arc::new(Mutex::new(own));
        let reload = |key_has_changed| {
            let own = Arc::clone(&own);
            move || own.lock().unwrap_or_else(PoisonError::into_inner).reload(key_has_changed)
        };
        watched_key.follow(reload(true));
        watched_keyring.into_iter().for_each(|watched| watched.follow(reload(false)));
        Ok(gateway)
    }
}

impl OwnKeys {
    /// The keyring is always read first, so that a new key is published before it signs anything.
    fn reload(&mut self, key_has_changed: bool) {
        self.has_new_key |= key_has_changed;
        if let Some(file) = &self.keyring_file {
            // The edit that broke the file may have been meant to revoke a key.
            let keys = file.read().inspect_err(|error| warn(error, "")).unwrap_or_default();
            self.gateway.publish(self.keyring.insert(keys));
        }
        // A key file that cannot be used leaves the key as it was, since some deployments delete it.
        if self.has_new_key
            && let Err(error) = self.take_new_key()
        {
            warn(&error, "the key file has changed, but the earlier key still signs: ");
        }
        self.warn_if_refusing();
    }

    fn take_new_key(&mut self) -> anyhow::Result<()> {
        let signing = self.signer.read()?;
        let performer = signing.public();
        require_listed(self.keyring.as_ref(), &performer)?;
        let is_taken = match signing {
            Signing::InMemory(performer) => self.gateway.set_key(*performer),
            Signing::ByCommand(performer) => self.gateway.set_key(*performer),
        };
        ensure!(is_taken, "it is now another performer's");
        let kid = Quoted(performer.kid());
        tracing::info!("the key file has changed; signing with {kid}");
        (self.performer, self.has_new_key) = (performer, false);
        Ok(())
    }

    fn warn_if_refusing(&self) {
        if let Some(keys) = &self.keyring
            && let Some(objection) = keys.objection_to(&self.performer, Timestamp::now())
        {
            let kid = Quoted(self.performer.kid());
            tracing::warn!("the key {kid} {objection}, so calls are refused");
        }
    }
}

/// A mistyped signer command would otherwise show only after a tool had run. The message has no dot,
/// so it is no JWS.
fn tried(signing: Signing) -> anyhow::Result<Signing> {
    if let Signing::ByCommand(performer) = &signing {
        performer.signer().sign(b"vitni is starting").map_err(anyhow::Error::from_boxed)?;
    }
    Ok(signing)
}

/// An error's second line is advice for someone at a terminal.
fn warn(error: &anyhow::Error, start: &str) {
    tracing::warn!("{start}{}", error.to_string().lines().next().unwrap_or_default());
}

fn require_listed(keys: Option<&Keyring>, performer: &Performer<()>) -> anyhow::Result<()> {
    let (kid, id) = (Quoted(performer.kid()), Quoted(performer.id()));
    let is_listed = keys.is_none_or(|keys| keys.lists(performer));
    ensure!(is_listed, "the keyring does not have this key as {kid} of {id}");
    Ok(())
}
