//! Key files, which hold a performer's name, key id and key.

use alloc::{string::String, vec::Vec};
use zeroize::Zeroizing;

use super::Performer;
use crate::{
    crypto::{
        KeyError, Signer,
        key::{AnyKey, Sealed},
    },
    encoding::json::{self, Document, Members, Node},
};

impl Performer {
    /// Reads a private key file: a JWK with `d`, `kid` and `performer_id`.
    ///
    /// # Errors
    ///
    /// If it is anything else. The error holds nothing of the file.
    pub fn from_key_file(file: &[u8]) -> Result<Self, KeyError> {
        let no_secret = KeyError::Unreadable("it holds no private key as a JWK with d");
        let (id, kid, key) = read(file, |jwk| jwk.present("d").map(drop).ok_or(no_secret))?;
        Ok(Self::new(id, kid, key.private.ok_or(no_secret)?))
    }

    /// The text of a private key file.
    pub fn to_key_file(&self) -> Zeroizing<String> {
        Zeroizing::new(self.key_file_with(Some(&self.signer().secret_text(Sealed))))
    }
}

impl Performer<()> {
    /// Reads a public key file: a JWK with `kid` and `performer_id`, and without `d`.
    ///
    /// # Errors
    ///
    /// If it is anything else. The error holds nothing of the file.
    pub fn from_public_key_file(file: &[u8]) -> Result<Self, KeyError> {
        let (id, kid, key) = read(file, |jwk| match jwk.present("d") {
            Some(_) => Err(KeyError::Unreadable("it holds a private key")),
            None => Ok(()),
        })?;
        Ok(Self::external(id, kid, key.public.validated()?))
    }
}

impl<S> Performer<S> {
    /// The text of a public key file.
    pub fn to_public_key_file(&self) -> String {
        self.key_file_with(None)
    }

    fn key_file_with(&self, secret: Option<&str>) -> String {
        let public = self.public_key().jwk_members();
        let mut members: Vec<_> =
            public.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let algorithm = self.public_key().algorithm().as_str();
        members.extend([("alg", algorithm), ("kid", self.kid()), ("performer_id", self.id())]);
        members.extend(secret.map(|secret| ("d", secret)));
        json::infallible_text(&Members::of(&members)) + "\n"
    }
}

/// The performer's id, the key's id and the key, if `check` finds that the file is of the right
/// kind.
fn read(
    file: &[u8],
    check: impl FnOnce(Node) -> Result<(), KeyError>,
) -> Result<(String, String, AnyKey), KeyError> {
    let document =
        Document::parse_file(file).map_err(|_| KeyError::Unreadable("it is not JSON"))?;
    let jwk = document.root();
    check(jwk)?;
    if jwk.repeated_name().is_some() {
        return Err(KeyError::Unreadable("it repeats a member name"));
    }
    let key = AnyKey::from_jwk(jwk)?;
    match (jwk.get_str("performer_id"), jwk.get_str("kid")) {
        (Some(id), Some(kid)) => Ok((id.into(), kid.into(), key)),
        _ => Err(KeyError::Unreadable("it lacks a performer_id or a kid")),
    }
}
