//! Keys as other tools write them.
//!
//! A key's own bytes say what it is, so labels and lengths that tools get wrong do not matter. What
//! makes that safe is that every public key has to be on its curve, and to match its private half.

mod der;
mod jwk;
mod ssh;

use alloc::{string::String, vec, vec::Vec};
use base64ct::{Base64Unpadded, Encoding};
use zeroize::Zeroizing;

use super::{Algorithm, KeyError, KeyError::Unreadable, PublicKey, SigningKey};
use crate::encoding::base64;
pub(crate) use jwk::refuse_other_purpose;

const UNKNOWN: KeyError =
    Unreadable("it is not a key in PEM, DER, JSON or OpenSSH's form, nor a point or a seed");
const ENCRYPTED: KeyError = Unreadable(
    "the key is encrypted; import its public half, or decrypt a copy with `openssl pkey` or `ssh-keygen -p`",
);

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
    /// An Ed25519 seed in either base64 alphabet.
    pub(crate) fn from_seed(text: &str) -> Option<Self> {
        let seed = base64::decode_secret(text).or_else(|| base64::decode_url_secret(text))?;
        Some(SigningKey::ed25519(&seed).into())
    }

    /// Each key in PEM blocks, in OpenSSH's lines, or in one run of hex or base64. `is_public` says
    /// that the text is known to be a public key, which 32 bare bytes do not show.
    pub(crate) fn all_in_text(text: &str, is_public: bool) -> Vec<Result<Self, KeyError>> {
        // An environment variable often has PEM on one line, with its line feeds escaped.
        let text = Zeroizing::new(text.replace("\\n", "\n"));
        let mut keys: Vec<_> = text.split("BEGIN ").skip(1).filter_map(from_block).collect();
        if keys.is_empty() {
            keys.extend(text.lines().filter_map(ssh::from_line));
        }
        if keys.is_empty() {
            let bytes = decode_hex(&text).or_else(|| decode_base64(&text));
            keys.push(bytes.ok_or(UNKNOWN).and_then(|bytes| Self::from_bytes(&bytes, is_public)));
        }
        keys
    }

    /// A key in DER or in OpenSSH's binary form, or a bare point.
    pub(crate) fn from_bytes(bytes: &[u8], is_public: bool) -> Result<Self, KeyError> {
        if let Some(key) = der::read(bytes).or_else(|| ssh::read(bytes)) {
            return key;
        }
        match (bytes.len(), bytes) {
            (32, _) if !is_public => Err(Unreadable(
                "32 bare bytes could be a public key or a private one; give the key as PEM or a JWK",
            )),
            (32, _) | (34, [4, 32, ..]) => point(Algorithm::EdDsa, bytes).map(Self::from),
            (33, [2 | 3, ..]) | (65, [4, ..]) | (35 | 67, [4, 33 | 65, ..]) => {
                point(Algorithm::Es256, bytes).map(Self::from)
            }
            // P-256's two coordinates, or an Ed25519 seed and its public key.
            (64, _) => (point(Algorithm::Es256, &[&[4], bytes].concat()).map(Self::from))
                .or_else(|_| Self::from_secret(Algorithm::EdDsa, bytes).map_err(|_| UNKNOWN)),
            _ => Err(UNKNOWN),
        }
    }

    fn from_secret(algorithm: Algorithm, secret: &[u8]) -> Result<Self, KeyError> {
        match (algorithm, secret.split_first_chunk()) {
            (Algorithm::Es256, _) => {
                let scalar = number(secret).ok_or(KeyError::SecretOutOfRange)?;
                SigningKey::from_secret(algorithm, &scalar).map(Self::from)
            }
            (Algorithm::EdDsa, Some((seed, []))) => Ok(SigningKey::ed25519(seed).into()),
            // Go, libsodium and OpenSSH keep the public key after the seed.
            (Algorithm::EdDsa, Some((seed, public))) if public.len() == 32 => {
                Self::from(SigningKey::ed25519(seed)).matching(point(algorithm, public)?)
            }
            (Algorithm::EdDsa, _) => Err(Unreadable("the Ed25519 private key is not 32 bytes")),
        }
    }

    fn matching(self, public: PublicKey) -> Result<Self, KeyError> {
        match self.public == public {
            true => Ok(self),
            false => Err(Unreadable("the key's public and private halves do not belong together")),
        }
    }
}

/// The key in what follows `BEGIN ` in PEM or RFC 4716, unless the block is only parameters.
fn from_block(block: &str) -> Option<Result<AnyKey, KeyError>> {
    let (label, rest) = block.split_once("----").filter(|(label, _)| !label.contains('\n'))?;
    if label.ends_with("PARAMETERS") {
        return None;
    }
    let Some((body, _)) = rest.trim_start_matches('-').split_once("----") else {
        return Some(Err(Unreadable("the PEM block is cut short")));
    };
    if label.contains("ENCRYPTED") || body.contains("4,ENCRYPTED") {
        return Some(Err(ENCRYPTED));
    } else if label.starts_with("PGP") {
        return Some(Err(Unreadable("it is an OpenPGP block; use `gpg --export-ssh-key`")));
    }
    // The base64 follows the last header, such as `Comment: …`, which a backslash may continue.
    let mut lines = body.trim().lines().rev().peekable();
    let mut encoded = Vec::new();
    while let Some(line) = lines.next().filter(|line| !line.contains(':'))
        && !lines.peek().is_some_and(|before| before.ends_with('\\'))
    {
        encoded.push(line);
    }
    encoded.reverse();
    let bytes = decode_base64(&Zeroizing::new(encoded.concat()));
    let bytes = bytes.ok_or(Unreadable("the PEM block is not base64"));
    Some(bytes.and_then(|bytes| match AnyKey::from_bytes(&bytes, label.contains("PUBLIC")) {
        Err(UNKNOWN) => Err(Unreadable("the PEM block is damaged, or holds no key")),
        key => key,
    }))
}

/// A public key from its curve's own encoding, which PKCS#11 wraps in a DER octet string.
fn point(algorithm: Algorithm, bytes: &[u8]) -> Result<PublicKey, KeyError> {
    let bytes = match bytes {
        [4, length @ (32 | 33 | 65), inner @ ..] if inner.len() == usize::from(*length) => inner,
        _ => bytes,
    };
    match algorithm {
        Algorithm::EdDsa => PublicKey::ed25519(
            bytes.try_into().map_err(|_| Unreadable("the Ed25519 public key is not 32 bytes"))?,
        ),
        Algorithm::Es256 => p256::PublicKey::from_sec1_bytes(bytes)
            .map(|key| PublicKey::from_p256_point(key.as_affine()))
            .map_err(|_| KeyError::NotOnCurve),
    }
}

/// A big-endian number in 32 bytes. Libraries drop its leading zeros, or add one for the sign.
fn number(bytes: &[u8]) -> Option<Zeroizing<[u8; 32]>> {
    let (extra, digits) = bytes.split_at(bytes.len().saturating_sub(32));
    let mut number = Zeroizing::new([0; 32]);
    number[32 - digits.len()..].copy_from_slice(digits);
    extra.iter().all(|byte| *byte == 0).then_some(number)
}

/// Either alphabet, padded or not, on any number of lines.
fn decode_base64(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    let mut standard = Zeroizing::new(String::with_capacity(text.len()));
    standard.extend(text.split_whitespace().flat_map(str::chars).map(|digit| match digit {
        '-' => '+',
        '_' => '/',
        _ => digit,
    }));
    Base64Unpadded::decode_vec(standard.trim_end_matches('=')).ok().map(Zeroizing::new)
}

/// Either case, with or without `0x`, colons and spaces.
fn decode_hex(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    let mut digits = Zeroizing::new(String::with_capacity(text.len()));
    digits.extend(text.trim_start_matches("0x").split([':', ' ', '\r', '\n']));
    let mut bytes = Zeroizing::new(vec![0; digits.len() / 2]);
    base16ct::mixed::decode(&*digits, &mut bytes).ok()?;
    Some(bytes)
}
