//! OpenSSH's public keys (RFC 8709, RFC 5656) and its private key file (its `PROTOCOL.key`).

use super::{Algorithm, AnyKey, ENCRYPTED, KeyError, PublicKey, Unreadable, decode_base64, point};

const DAMAGED: KeyError = Unreadable("the OpenSSH key is damaged or cut short");

/// The key on a line of a `.pub` file, `authorized_keys` or `ssh-keyscan`, if there is one.
pub(super) fn from_line(line: &str) -> Option<Result<AnyKey, KeyError>> {
    // A marker such as `@revoked` says that the key is not one to trust.
    let line = Some(line.trim()).filter(|line| !line.starts_with(['#', '@']))?;
    let words = || line.split_whitespace();
    let is_key = |(kind, key): &(&str, &str)| is_kind(kind.as_bytes()) && key.starts_with("AAAA");
    let (_, encoded) = words().zip(words().skip(1)).find(is_key)?;
    Some(decode_base64(encoded).and_then(|bytes| read(&bytes)).unwrap_or(Err(DAMAGED)))
}

/// The key, unless the bytes are not in either of OpenSSH's forms.
pub(super) fn read(bytes: &[u8]) -> Option<Result<AnyKey, KeyError>> {
    if let Some(rest) = bytes.strip_prefix(b"openssh-key-v1\0") {
        return Some(Fields(rest).private_key());
    }
    Fields(bytes).string().is_ok_and(is_kind).then(|| Fields(bytes).public_key().map(AnyKey::from))
}

fn is_kind(word: &[u8]) -> bool {
    ["ssh-", "ecdsa-sha2-", "sk-"].iter().any(|start| word.starts_with(start.as_bytes()))
}

/// What is left to read of SSH's wire format.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn number(&mut self) -> Result<u32, KeyError> {
        let number;
        (number, self.0) = self.0.split_first_chunk().ok_or(DAMAGED)?;
        Ok(u32::from_be_bytes(*number))
    }

    fn string(&mut self) -> Result<&'a [u8], KeyError> {
        let length = usize::try_from(self.number()?).map_err(|_| DAMAGED)?;
        self.0.split_off(..length).ok_or(DAMAGED)
    }

    fn public_key(&mut self) -> Result<PublicKey, KeyError> {
        match self.string()? {
            b"ssh-ed25519" => point(Algorithm::EdDsa, self.string()?),
            b"ecdsa-sha2-nistp256" => {
                let (_curve, bytes) = (self.string()?, self.string()?);
                point(Algorithm::Es256, bytes)
            }
            b"ssh-rsa" => Err(KeyError::OtherKind("RSA")),
            b"ecdsa-sha2-nistp384" => Err(KeyError::OtherKind("P-384")),
            b"ecdsa-sha2-nistp521" => Err(KeyError::OtherKind("P-521")),
            kind if kind.ends_with(b"-cert-v01@openssh.com") => {
                Err(Unreadable("it is an OpenSSH certificate; give the key's own .pub file"))
            }
            kind if kind.starts_with(b"sk-") => {
                Err(KeyError::NotForSigning("a FIDO key signs only messages of its own form"))
            }
            _ => Err(KeyError::OtherKind("of another kind")),
        }
    }

    fn private_key(&mut self) -> Result<AnyKey, KeyError> {
        let (cipher, _derivation, _options) = (self.string()?, self.string()?, self.string()?);
        let (_count, public) = (self.number()?, Fields(self.string()?).public_key()?);
        if cipher != b"none" {
            return Err(ENCRYPTED);
        }
        let mut private = Fields(self.string()?);
        let (_check, _again, _public) =
            (private.number()?, private.number()?, private.public_key()?);
        AnyKey::from_secret(public.algorithm(), private.string()?)?.matching(public)
    }
}
