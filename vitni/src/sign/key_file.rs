//! The private key file, which holds a performer's name, key id and key.

use alloc::{string::String, vec::Vec};
use zeroize::Zeroizing;

use super::Performer;
use crate::{
    crypto::{
        KeyError, Signer,
        key::{AnyKey, Sealed},
    },
    encoding::json::{self, Document, Members},
};

impl Performer {
    /// Reads a private key file: a JWK with `d`, `kid` and `performer_id`.
    ///
    /// # Errors
    ///
    /// If it is anything else. The error holds nothing of the file.
    pub fn from_key_file(file: &[u8]) -> Result<Self, KeyError> {
        let document =
            Document::parse_file(file).map_err(|_| KeyError::Unreadable("it is not JSON"))?;
        let jwk = document.root();
        let no_secret = KeyError::Unreadable("it holds no private key as a JWK with d");
        jwk.present("d").ok_or(no_secret)?;
        if jwk.repeated_name().is_some() {
            return Err(KeyError::Unreadable("it repeats a member name"));
        }
        let key = AnyKey::from_jwk(jwk)?.private.ok_or(no_secret)?;
        match (jwk.get_str("performer_id"), jwk.get_str("kid")) {
            (Some(id), Some(kid)) => Ok(Self::new(id, kid, key)),
            _ => Err(KeyError::Unreadable("it lacks a performer_id or a kid")),
        }
    }

    /// The text of a private key file.
    pub fn to_key_file(&self) -> Zeroizing<String> {
        let secret = self.signer().secret_text(Sealed);
        let public = self.public_key().jwk_members();
        let mut members: Vec<_> =
            public.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let algorithm = self.public_key().algorithm().as_str();
        members.extend([
            ("alg", algorithm),
            ("d", &secret),
            ("kid", self.kid()),
            ("performer_id", self.id()),
        ]);
        let mut text = Zeroizing::new(json::infallible_text(&Members::of(&members)));
        text.push('\n');
        text
    }
}
