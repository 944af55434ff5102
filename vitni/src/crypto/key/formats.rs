//! Keys as other tools write them, and our private key file.

use alloc::string::String;
use base64ct::Encoding;
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey};
use zeroize::Zeroizing;

use super::{Algorithm, Jwk, KeyBytes, KeyError, PublicKey, SigningKey};
use crate::encoding::{base64, json::Node};

/// A public key, and its private half if that was given.
pub(crate) struct AnyKey {
    pub(crate) public: PublicKey,
    pub(crate) private: Option<SigningKey>,
}

impl From<SigningKey> for AnyKey {
    fn from(private: SigningKey) -> Self {
        Self { public: private.public_key(), private: Some(private) }
    }
}

impl From<PublicKey> for AnyKey {
    fn from(public: PublicKey) -> Self {
        Self { public, private: None }
    }
}

impl AnyKey {
    pub(crate) fn from_jwk(object: Node) -> Result<Self, KeyError> {
        let jwk = Jwk::read(object)
            .map_err(|_| KeyError::Unreadable("a member of the JWK is not a string"))?;
        let algorithm = jwk
            .curve_algorithm()
            .ok_or(KeyError::Unreadable("the JWK is neither Ed25519 nor P-256"))?;
        let public = jwk
            .key()
            .ok_or(KeyError::Unreadable("the JWK's x or y is not 32 bytes of base64url"))?;
        let Some(secret) = object.present("d") else { return Ok(public.into()) };
        let secret = secret.as_str().and_then(|secret| base64::decode_url_secret(&secret));
        let secret =
            secret.ok_or(KeyError::Unreadable("the JWK's d is not 32 bytes of base64url"))?;
        let key = Self::from(SigningKey::from_secret(algorithm, &secret)?);
        if key.public != public {
            return Err(KeyError::Unreadable(
                "the JWK's public and private halves do not belong together",
            ));
        }
        Ok(key)
    }

    /// An Ed25519 seed in either base64 alphabet.
    pub(crate) fn from_seed(text: &str) -> Option<Self> {
        let seed = base64::decode_secret(text).or_else(|| base64::decode_url_secret(text))?;
        Some(SigningKey::ed25519(&seed).into())
    }

    /// The one PKCS#8, SEC1 or SPKI key in `text`. OpenSSL puts other blocks and notes around it.
    pub(crate) fn from_pem(text: &str) -> Result<Self, KeyError> {
        if text.contains("ENCRYPTED") {
            return Err(KeyError::Unreadable(
                "the key is encrypted; decrypt it first with `openssl pkey`",
            ));
        }
        let mut blocks = text.split("-----BEGIN ").skip(1).filter_map(|block| {
            let (label, rest) = block.split_once("-----")?;
            label.ends_with("KEY").then_some((label, rest.split_once("-----END ")?.0))
        });
        let (Some((label, body)), None) = (blocks.next(), blocks.next()) else {
            return Err(KeyError::Unreadable(
                "expected one whole PEM block that is a PRIVATE KEY or a PUBLIC KEY",
            ));
        };
        let mut joined = Zeroizing::new(String::with_capacity(body.len()));
        joined.extend(body.split_whitespace());
        let der = base64ct::Base64::decode_vec(&joined)
            .map_err(|_| KeyError::Unreadable("the PEM block is not base64"))?;
        Self::from_der(label, &Zeroizing::new(der)).ok_or(KeyError::Unreadable(
            "the key is neither Ed25519 nor P-256, in PKCS#8, SEC1 or SPKI form",
        ))
    }

    fn from_der(label: &str, der: &[u8]) -> Option<Self> {
        let from_p256 = |secret: p256::SecretKey| {
            SigningKey::from_secret(Algorithm::Es256, &Zeroizing::new(secret.to_bytes().into()))
                .ok()
                .map(Self::from)
        };
        match label {
            "EC PRIVATE KEY" => from_p256(p256::SecretKey::from_sec1_der(der).ok()?),
            "PRIVATE KEY" => match ed25519_dalek::SigningKey::from_pkcs8_der(der) {
                Ok(key) => Some(SigningKey::ed25519(key.as_bytes()).into()),
                Err(_) => from_p256(p256::SecretKey::from_pkcs8_der(der).ok()?),
            },
            "PUBLIC KEY" => {
                Some(Self::from(match ed25519_dalek::VerifyingKey::from_public_key_der(der) {
                    Ok(key) => PublicKey(KeyBytes::Ed25519(key.to_bytes())),
                    Err(_) => PublicKey::from_p256_point(
                        p256::PublicKey::from_public_key_der(der).ok()?.as_affine(),
                    ),
                }))
            }
            _ => None,
        }
    }
}

impl PublicKey {
    /// The public half of a JWK.
    ///
    /// # Errors
    ///
    /// If it is neither Ed25519 nor P-256, is not on its curve, or is of small order.
    pub fn from_jwk(jwk: Node) -> Result<Self, KeyError> {
        AnyKey::from_jwk(jwk)?.public.validated()
    }
}
