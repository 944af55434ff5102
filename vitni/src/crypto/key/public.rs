use alloc::{borrow::Cow, string::String, vec, vec::Vec};
use core::fmt;
use p256::elliptic_curve::point::AffineCoordinates;

use super::{Algorithm, KeyError, Signature};
use crate::{
    crypto::curve::{self, Claim, Curve, Ed25519, Es256, SignatureCheck},
    encoding::{
        Hash, base64,
        json::{self, Members, Node},
    },
};

/// The public half of an Ed25519 or P-256 key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey(pub(crate) KeyBytes);

/// A key as it was given. One read from a registry is not decoded until it is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum KeyBytes {
    Ed25519([u8; 32]),
    P256([[u8; 32]; 2]),
}

impl PublicKey {
    /// An Ed25519 key from its 32 bytes.
    ///
    /// # Errors
    ///
    /// If they are no point on the curve.
    pub fn ed25519(bytes: [u8; 32]) -> Result<Self, KeyError> {
        Ed25519::decode(&bytes).map(|_| Self(KeyBytes::Ed25519(bytes))).ok_or(KeyError::NotOnCurve)
    }

    /// A P-256 key from its big-endian coordinates.
    ///
    /// # Errors
    ///
    /// If they are no point on the curve.
    pub fn p256(x: [u8; 32], y: [u8; 32]) -> Result<Self, KeyError> {
        Es256::decode(&[x, y]).map(|_| Self(KeyBytes::P256([x, y]))).ok_or(KeyError::NotOnCurve)
    }

    pub(super) fn from_p256_point(point: &p256::AffinePoint) -> Self {
        Self(KeyBytes::P256([point.x().into(), point.y().into()]))
    }

    /// The algorithm that the key is for.
    pub fn algorithm(&self) -> Algorithm {
        match self.0 {
            KeyBytes::Ed25519(_) => Algorithm::EdDsa,
            KeyBytes::P256(_) => Algorithm::Es256,
        }
    }

    /// Whether `signature` is this key's, over `message`.
    #[doc(hidden)]
    pub fn verifies(&self, message: &[u8], signature: &Signature) -> bool {
        curve::check(&[Claim { key: self, message, signature: &signature.0 }])
            == [SignatureCheck::Valid]
    }

    /// The members that every JWK for this key has, in canonical order.
    pub(crate) fn jwk_members(&self) -> Vec<(&'static str, String)> {
        let (kty, crv) = self.algorithm().key_type();
        let coordinates = match &self.0 {
            KeyBytes::Ed25519(x) => core::slice::from_ref(x),
            KeyBytes::P256(coordinates) => coordinates,
        };
        let mut members = vec![("crv", crv.into()), ("kty", kty.into())];
        members
            .extend(["x", "y"].into_iter().zip(coordinates.iter().map(|c| base64::encode_url(c))));
        members
    }

    /// The key's RFC 7638 thumbprint, which is short enough to compare by eye or over the phone.
    pub fn thumbprint(&self) -> String {
        let members = self.jwk_members();
        base64::encode_url(Hash::of(json::infallible_text(&Members::of(&members))).digest())
    }

    /// A key id for a key that came without one, such as `ed-kPrKqmxV`.
    pub fn default_kid(&self) -> String {
        let prefix = if self.algorithm() == Algorithm::EdDsa { "ed-" } else { "ec-" };
        prefix
            .chars()
            .chain(self.thumbprint().chars().filter(char::is_ascii_alphanumeric).take(8))
            .collect()
    }

    /// The key itself, if it is on its curve and only its owner can sign for it.
    pub(crate) fn validated(self) -> Result<Self, KeyError> {
        let is_weak = match &self.0 {
            KeyBytes::Ed25519(key) => Ed25519::decode(key).map(|point| Ed25519::is_weak(&point)),
            KeyBytes::P256(key) => Es256::decode(key).map(|point| Es256::is_weak(&point)),
        };
        if is_weak.ok_or(KeyError::NotOnCurve)? { Err(KeyError::Weak) } else { Ok(self) }
    }

    /// The key as an active entry of a registry: a JWK with `alg` and `status`.
    pub fn to_jwk(&self) -> serde_json::Value {
        self.entry_members().into_iter().collect()
    }

    /// The same, as canonical JSON.
    pub fn to_jwk_text(&self) -> String {
        json::infallible_text(&Members::of(&self.entry_members()))
    }

    fn entry_members(&self) -> Vec<(&'static str, String)> {
        let mut members = self.jwk_members();
        members.extend([("alg", self.algorithm().as_str().into()), ("status", "active".into())]);
        members
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.jwk_members()).finish()
    }
}

/// The members of a registry entry that the protocol reads.
pub(crate) struct Jwk<'a> {
    pub(crate) kty: Option<Cow<'a, str>>,
    pub(crate) crv: Option<Cow<'a, str>>,
    pub(crate) x: Option<Cow<'a, str>>,
    pub(crate) y: Option<Cow<'a, str>>,
    pub(crate) alg: Option<Cow<'a, str>>,
    pub(crate) status: Option<Cow<'a, str>>,
}

impl<'a> Jwk<'a> {
    /// Reads an object, or names the member that is neither a string nor null.
    pub(crate) fn read(object: Node<'a>) -> Result<Self, &'static str> {
        let [kty, crv, x, y, alg, status] =
            object.get_each(["kty", "crv", "x", "y", "alg", "status"]);
        let text = |member: Option<Node<'a>>, name| {
            member
                .filter(|value| !value.is_null())
                .map(|value| value.as_str().ok_or(name))
                .transpose()
        };
        Ok(Self {
            kty: text(kty, "kty")?,
            crv: text(crv, "crv")?,
            x: text(x, "x")?,
            y: text(y, "y")?,
            alg: text(alg, "alg")?,
            status: text(status, "status")?,
        })
    }

    /// The algorithm that `kty` and `crv` are for, whatever `alg` says.
    pub(crate) fn curve_algorithm(&self) -> Option<Algorithm> {
        let key_type = (self.kty.as_deref()?, self.crv.as_deref()?);
        Algorithm::ALL.iter().copied().find(|algorithm| algorithm.key_type() == key_type)
    }

    /// The key, if its coordinates are strict base64url of 32 bytes.
    pub(crate) fn key(&self) -> Option<PublicKey> {
        let x = base64::decode_url_array(self.x.as_deref()?)?;
        Some(PublicKey(match self.curve_algorithm()? {
            Algorithm::EdDsa => KeyBytes::Ed25519(x),
            Algorithm::Es256 => KeyBytes::P256([x, base64::decode_url_array(self.y.as_deref()?)?]),
        }))
    }
}
