use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
};

use crate::{
    crypto::{Algorithm, PublicKey, key::Jwk},
    encoding::{
        json::{Document, Node},
        text::Quoted,
    },
    verify::KeyringError,
};

/// Where the verification steps look keys up.
pub(crate) trait Keys: Sync {
    fn entry(&self, performer_id: &str, kid: &str) -> Option<RegisteredKey>;
}

/// What the verification steps need of a key. A faulty key fails only the receipts that name it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisteredKey {
    pub(crate) is_revoked: bool,
    /// None unless `alg`, `kty` and `crv` agree on an algorithm that the protocol has.
    pub(crate) algorithm: Option<Algorithm>,
    /// None if the coordinates are missing or badly written.
    pub(crate) key: Option<PublicKey>,
}

impl From<&Jwk<'_>> for RegisteredKey {
    fn from(jwk: &Jwk) -> Self {
        Self {
            is_revoked: jwk.status.as_deref() == Some("revoked"),
            algorithm: jwk
                .curve_algorithm()
                .filter(|algorithm| jwk.alg.as_deref() == Some(algorithm.as_str())),
            key: jwk.key(),
        }
    }
}

impl From<PublicKey> for RegisteredKey {
    fn from(key: PublicKey) -> Self {
        Self { is_revoked: false, algorithm: Some(key.algorithm()), key: Some(key) }
    }
}

/// Public keys by performer and key id, read as the protocol reads them.
#[derive(Clone, Debug, Default)]
pub struct Registry(BTreeMap<String, BTreeMap<String, RegisteredKey>>);

impl Registry {
    /// Reads `{performer_id: {kid: JWK}}`.
    ///
    /// # Errors
    ///
    /// If the text is not strict JSON, or any member has the wrong type.
    pub fn parse(json: &[u8]) -> Result<Self, KeyringError> {
        Self::read(
            Document::parse(json)
                .map_err(|error| KeyringError::Unreadable(error.to_string()))?
                .root(),
        )
    }

    pub(crate) fn read(registry: Node) -> Result<Self, KeyringError> {
        let mut read = Self::default();
        for_each_key(registry, |performer_id, kid, _, jwk| {
            read.insert_entry(performer_id, kid, (&jwk).into());
            Ok(())
        })?;
        Ok(read)
    }

    /// Adds an active key, in place of any key with the same performer and key id.
    pub fn insert(&mut self, performer_id: &str, kid: &str, key: PublicKey) {
        self.insert_entry(performer_id, kid, key.into());
    }

    fn insert_entry(&mut self, performer_id: &str, kid: &str, entry: RegisteredKey) {
        self.0.entry(performer_id.into()).or_default().insert(kid.into(), entry);
    }
}

impl Keys for Registry {
    fn entry(&self, performer_id: &str, kid: &str) -> Option<RegisteredKey> {
        self.0.get(performer_id)?.get(kid).copied()
    }
}

/// Checks a registry's types, and gives `visit` each key with its performer and key id. What
/// `visit` finds wrong is reported with those names.
pub(crate) fn for_each_key<'a>(
    registry: Node<'a>,
    mut visit: impl FnMut(&str, &str, Node<'a>, Jwk<'a>) -> Result<(), String>,
) -> Result<(), KeyringError> {
    if !registry.is_object() {
        return Err(KeyringError::Unreadable(
            "expected an object of the form {performer_id: {kid: JWK}}".into(),
        ));
    }
    for (performer_id, keys) in registry.sorted_members().0 {
        let performer = Quoted(&performer_id);
        if !keys.is_object() && !keys.is_null() {
            return Err(KeyringError::Unreadable(format!(
                "the performer {performer} is not an object of keys"
            )));
        }
        for (kid, key) in keys.sorted_members().0.into_iter().filter(|(_, key)| !key.is_null()) {
            let visited = match Jwk::read(key) {
                Ok(jwk) if key.is_object() => visit(&performer_id, &kid, key, jwk),
                Ok(_) => Err("it is not an object".into()),
                Err(member) => Err(format!("its {member} is not a string")),
            };
            visited.map_err(|problem| {
                KeyringError::Unreadable(format!(
                    "the key {} of the performer {performer}: {problem}",
                    Quoted(&kid)
                ))
            })?;
        }
    }
    Ok(())
}
