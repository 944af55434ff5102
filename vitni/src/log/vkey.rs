//! The public keys of logs and witnesses, and what each kind signs.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::{
    Checkpoint,
    syntax::{self, SignatureLine},
};
use crate::{
    crypto::{
        PublicKey,
        curve::{self, Claim, SignatureCheck},
        key::KeyBytes,
    },
    encoding::{Hash, Timestamp, base64},
};

/// A signature type of c2sp.org/signed-note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureType {
    /// Ed25519 over the checkpoint's body.
    Plain = 1,
    /// Ed25519 over a time and the body: c2sp.org/tlog-cosignature.
    Timestamped = 4,
}

impl SignatureType {
    /// The type that a key's first byte names, if it is supported.
    pub fn of(byte: u8) -> Option<Self> {
        [Self::Plain, Self::Timestamped].into_iter().find(|known| *known as u8 == byte)
    }
}

/// A verifier key. It prints as `name+id+base64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vkey {
    /// The name of the log or witness.
    pub name: String,
    /// What the key signs.
    pub kind: SignatureType,
    /// The Ed25519 public key.
    pub key: [u8; 32],
    /// The start of the hash of the other three fields.
    pub id: [u8; 4],
}

impl Vkey {
    /// A vkey, with its id worked out.
    pub fn new(name: &str, kind: SignatureType, key: [u8; 32]) -> Self {
        let hash = Hash::of([name.as_bytes(), &[b'\n', kind as u8], &key].concat());
        let [a, b, c, d, ..] = *hash.digest();
        Self { name: name.into(), kind, key, id: [a, b, c, d] }
    }

    /// Reads a vkey, which is `None` if its type is not supported, and its public key's bytes.
    pub(super) fn parse(text: &str) -> Result<(Option<Self>, Vec<u8>), &'static str> {
        const FORM: &str = "it is not a vkey, which has the form name+id+base64";
        if text.starts_with(syntax::PRIVATE_PREFIX) {
            return Err("it is a private key, and only public ones belong here");
        }
        let (name, id, encoded) = parts(text).ok_or(FORM)?;
        let bytes = base64::decode_padded(encoded).filter(|bytes| bytes.len() > 1).ok_or(FORM)?;
        let Some(kind) = SignatureType::of(bytes[0]) else { return Ok((None, bytes[1..].into())) };
        let key =
            bytes[1..].try_into().map_err(|_| "it has the wrong length for an Ed25519 key")?;
        let vkey = Self::new(name, kind, key);
        if vkey.id != id {
            return Err("its id does not fit its name and key, so one of them was changed");
        }
        vkey.public_key().validated().map_err(|_| "it is not a usable Ed25519 key")?;
        Ok((Some(vkey), key.into()))
    }

    fn public_key(&self) -> PublicKey {
        PublicKey(KeyBytes::Ed25519(self.key))
    }

    /// Whether a line claims to be by this key.
    pub fn is_named_by(&self, line: &SignatureLine) -> bool {
        self.id == line.key_id && self.name == line.name
    }

    /// Gives `None` if the signature is bad. A good signature gives its time, if its type has one.
    pub fn verify(&self, line: &SignatureLine, of: &Checkpoint) -> Option<Option<Timestamp>> {
        let (prefix, signature) = line.signature.split_last_chunk()?;
        let time = match (self.kind, prefix) {
            (SignatureType::Plain, []) => None,
            (SignatureType::Plain, _) => return None,
            (SignatureType::Timestamped, seconds) => {
                // Zero is what a signer writes when it states no time.
                let seconds =
                    Some(i64::from_be_bytes(seconds.try_into().ok()?)).filter(|s| *s > 0)?;
                Some(Timestamp::from_unix_millis(seconds.checked_mul(1000)?)?)
            }
        };
        let claim = Claim { key: &self.public_key(), message: &message(of, time), signature };
        (curve::check(&[claim]) == [SignatureCheck::Valid]).then_some(time)
    }

    /// The `name+id` with which both the public and the private key begin.
    pub fn name_and_id(&self) -> String {
        format!("{}+{:08x}", self.name, u32::from_be_bytes(self.id))
    }
}

impl fmt::Display for Vkey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = base64::encode_padded(&[&[self.kind as u8], &self.key[..]].concat());
        write!(f, "{}+{key}", self.name_and_id())
    }
}

/// The name, the key id and the base64 of a public or private key.
pub fn parts(text: &str) -> Option<(&str, [u8; 4], &str)> {
    let (name, rest) = text.split_once('+').filter(|(name, _)| syntax::is_name(name))?;
    let (id, encoded) = rest.split_once('+').filter(|(id, _)| id.len() == 8)?;
    Some((name, u32::from_str_radix(id, 16).ok()?.to_be_bytes(), encoded))
}

/// A time as a co-signature states it.
pub fn seconds(time: Timestamp) -> i64 {
    time.unix_millis() / 1000
}

/// What is signed: the body, after the time if there is one.
pub fn message(checkpoint: &Checkpoint, time: Option<Timestamp>) -> Vec<u8> {
    let header = time.map(|time| format!("cosignature/v1\ntime {}\n", seconds(time)));
    (header.unwrap_or_default() + checkpoint.body()).into_bytes()
}
