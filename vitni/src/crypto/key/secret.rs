use alloc::string::String;
use base64ct::{Base64UrlUnpadded, Encoding};
use core::fmt;
use ed25519_dalek::Signer as _;
use zeroize::Zeroizing;

use super::{Algorithm, KeyBytes, KeyError, PublicKey, Sealed, Signature, Signer, SignerError};

/// A private key held in memory. It is wiped when dropped, and `Debug` shows only its public half.
#[derive(Clone)]
pub struct SigningKey {
    secret: Secret,
    #[cfg(feature = "aws-lc")]
    in_aws_lc: crate::crypto::aws_lc::PrivateKey,
}

#[derive(Clone)]
enum Secret {
    Ed25519(ed25519_dalek::SigningKey),
    P256(p256::ecdsa::SigningKey),
}

impl SigningKey {
    /// A new Ed25519 key.
    ///
    /// # Panics
    ///
    /// If the system has no source of randomness.
    #[cfg(feature = "std")]
    pub fn generate() -> Self {
        Self::generate_for(Algorithm::EdDsa)
    }

    /// A new key for either algorithm.
    ///
    /// # Panics
    ///
    /// If the system has no source of randomness.
    #[cfg(feature = "std")]
    pub fn generate_for(algorithm: Algorithm) -> Self {
        // One draw in 2^32 is out of range for P-256.
        loop {
            if let Ok(key) =
                Self::from_secret(algorithm, &Zeroizing::new(crate::crypto::random_bytes()))
            {
                return key;
            }
        }
    }

    /// The key for an Ed25519 seed, or for a big-endian P-256 scalar.
    ///
    /// # Errors
    ///
    /// If a P-256 scalar is out of range.
    pub fn from_secret(algorithm: Algorithm, secret: &[u8; 32]) -> Result<Self, KeyError> {
        match algorithm {
            Algorithm::EdDsa => Ok(Self::ed25519(secret)),
            Algorithm::Es256 => p256::ecdsa::SigningKey::from_slice(secret)
                .map(|key| Self::new(Secret::P256(key)))
                .map_err(|_| KeyError::SecretOutOfRange),
        }
    }

    fn new(secret: Secret) -> Self {
        Self {
            secret,
            #[cfg(feature = "aws-lc")]
            in_aws_lc: Default::default(),
        }
    }

    pub(crate) fn ed25519(seed: &[u8; 32]) -> Self {
        Self::new(Secret::Ed25519(ed25519_dalek::SigningKey::from_bytes(seed)))
    }

    /// The secret, as [`from_secret`](Self::from_secret) takes it.
    pub fn expose_secret(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(match &self.secret {
            Secret::Ed25519(key) => key.to_bytes(),
            Secret::P256(key) => key.to_bytes().into(),
        })
    }

    /// Whether some bytes hold the secret, as its key file has it.
    pub fn is_exposed_in(&self, bytes: &[u8]) -> bool {
        memchr::memmem::find(bytes, self.secret_text(Sealed).as_bytes()).is_some()
    }

    /// The public half.
    pub fn public_key(&self) -> PublicKey {
        match &self.secret {
            Secret::Ed25519(key) => PublicKey(KeyBytes::Ed25519(key.verifying_key().to_bytes())),
            Secret::P256(key) => PublicKey::from_p256_point(key.verifying_key().as_affine()),
        }
    }

    pub(crate) fn signature(&self, message: &[u8]) -> Signature {
        #[cfg(feature = "aws-lc")]
        if let Some(signature) = match &self.secret {
            Secret::Ed25519(key) => self.in_aws_lc.sign_ed25519(key.as_bytes(), message),
            Secret::P256(key) => self.in_aws_lc.sign_p256(key, message),
        } {
            return Signature(signature);
        }
        Signature(match &self.secret {
            Secret::Ed25519(key) => key.sign(message).to_bytes(),
            Secret::P256(key) => {
                let signature: p256::ecdsa::Signature = key.sign(message);
                signature.to_bytes().into()
            }
        })
    }
}

impl Signer for SigningKey {
    fn public_key(&self) -> PublicKey {
        self.public_key()
    }

    fn sign(&self, message: &[u8]) -> Result<Signature, SignerError> {
        Ok(self.signature(message))
    }

    fn needs_checking(&self, _: Sealed) -> bool {
        false
    }

    /// The `d` of its key file.
    fn secret_text(&self, _: Sealed) -> Zeroizing<String> {
        Zeroizing::new(Base64UrlUnpadded::encode_string(&*self.expose_secret()))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("public_key", &self.public_key()).finish_non_exhaustive()
    }
}
