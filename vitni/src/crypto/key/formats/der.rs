//! SPKI (RFC 5280), PKCS#8 (RFC 5958) and SEC1 (RFC 5915).
//!
//! The curve crates' own readers refuse keys that HSMs and common libraries write, and cannot say
//! what a key of another kind is. So this module walks the few elements itself.

use alloc::vec::Vec;
use p256::{
    NistP256,
    elliptic_curve::Curve,
    pkcs8::{
        ObjectIdentifier,
        der::{Decode, Reader, SliceReader, Tag, Tagged, asn1::AnyRef},
    },
};

use super::{Algorithm, AnyKey, ENCRYPTED, KeyError, Unreadable, number, point};

const DAMAGED: KeyError = Unreadable("the key's DER is damaged");

/// More than any structure of a key has.
const MAX_ELEMENTS: usize = 16;

/// The key, unless the bytes are not a DER sequence.
pub(super) fn read(bytes: &[u8]) -> Option<Result<AnyKey, KeyError>> {
    use Tag::{BitString, Integer, OctetString, Sequence};

    let mut reader = SliceReader::new(bytes).ok()?;
    let whole = AnyRef::decode(&mut reader).ok().filter(|whole| whole.tag() == Sequence)?;
    // A shell may have added a line feed.
    reader.read_slice(reader.remaining_len()).ok().filter(|rest| rest.trim_ascii().is_empty())?;
    let parts = elements(whole.value()).ok()?;
    Some(match parts.iter().map(Tagged::tag).collect::<Vec<_>>()[..] {
        [Sequence, BitString] => spki(&parts),
        [Integer, Sequence, OctetString, ..] => pkcs8(&parts),
        [Integer, OctetString, ..] => sec1(&parts),
        [Sequence, OctetString] => Err(ENCRYPTED),
        [Integer, Integer, ..] => Err(KeyError::OtherKind("RSA or DSA")),
        [Integer, Sequence, ..] => {
            Err(Unreadable("it is a PKCS#12 file; take the key out with `openssl pkcs12 -nodes`"))
        }
        [Sequence, Sequence, BitString] => Err(Unreadable(
            "it is a certificate, whose issuer and dates would go unchecked; take the key out with `openssl x509 -pubkey -noout`",
        )),
        _ => return None,
    })
}

fn spki(parts: &[AnyRef]) -> Result<AnyKey, KeyError> {
    point(algorithm(parts[0])?, bits(parts[1])?).map(AnyKey::from)
}

fn pkcs8(parts: &[AnyRef]) -> Result<AnyKey, KeyError> {
    let (algorithm, secret) = (algorithm(parts[1])?, parts[2].value());
    let key = match (algorithm, AnyRef::from_der(secret)) {
        // Some tools leave out the structure around the secret.
        _ if secret.len() == 32 => AnyKey::from_secret(algorithm, secret)?,
        (Algorithm::EdDsa, Ok(seed)) => AnyKey::from_secret(algorithm, seed.value())?,
        (Algorithm::Es256, Ok(inner)) => sec1(&elements(inner.value())?)?,
        (_, Err(_)) => return Err(DAMAGED),
    };
    matching_public_half(key, parts)
}

fn sec1(parts: &[AnyRef]) -> Result<AnyKey, KeyError> {
    let named = optional(parts, 0).map(|parameters| curve(inside(parameters)?));
    let secret = parts.get(1).ok_or(DAMAGED)?.value();
    matching_public_half(
        AnyKey::from_secret(named.unwrap_or(Ok(Algorithm::Es256))?, secret)?,
        parts,
    )
}

/// In both forms of private key, the public half is the optional element 1.
fn matching_public_half(key: AnyKey, parts: &[AnyRef]) -> Result<AnyKey, KeyError> {
    let Some(mut public) = optional(parts, 1) else { return Ok(key) };
    if public.tag().is_constructed() {
        public = inside(public)?;
    }
    let public = point(key.public.algorithm(), bits(public)?)?;
    key.matching(public)
}

fn algorithm(identifier: AnyRef) -> Result<Algorithm, KeyError> {
    const EC_PUBLIC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
    const EC_DH: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.1.12");
    let parts = elements(identifier.value())?;
    let name = *parts.first().ok_or(DAMAGED)?;
    match name.decode_as().map_err(|_| DAMAGED)? {
        EC_PUBLIC_KEY => curve(*parts.get(1).ok_or(Unreadable("the key does not name its curve"))?),
        EC_DH => Err(KeyError::NotForSigning("its algorithm is ECDH")),
        _ => curve(name),
    }
}

/// What an identifier, a name or a curve's explicit parameters stand for.
fn curve(name: AnyRef) -> Result<Algorithm, KeyError> {
    let is_p256_order = |order: &AnyRef| {
        number(order.value()).is_some_and(|order| order[..] == *NistP256::ORDER.to_be_bytes())
    };
    let other = match name.tag() {
        Tag::PrintableString if name.value() == b"edwards25519" => return Ok(Algorithm::EdDsa),
        Tag::Sequence if elements(name.value())?.get(4).is_some_and(is_p256_order) => {
            return Ok(Algorithm::Es256);
        }
        Tag::ObjectIdentifier => {
            let identifier: ObjectIdentifier = name.decode_as().map_err(|_| DAMAGED)?;
            match identifier.arcs().collect::<Vec<_>>()[..] {
                [1, 2, 840, 10045, 3, 1, 7] => return Ok(Algorithm::Es256),
                // The second is the identifier from before RFC 8410.
                [1, 3, 101, 112] | [1, 3, 6, 1, 4, 1, 11591, 15, 1] => return Ok(Algorithm::EdDsa),
                [1, 2, 840, 113549, 1, 1, _] => "RSA",
                [1, 3, 101, 110] => "X25519",
                [1, 3, 101, 111] => "X448",
                [1, 3, 101, 113] => "Ed448",
                [1, 3, 132, 0, 10] => "secp256k1",
                [1, 3, 132, 0, 34] => "P-384",
                [1, 3, 132, 0, 35] => "P-521",
                _ => "of another kind",
            }
        }
        _ => "of another kind",
    };
    Err(KeyError::OtherKind(other))
}

fn elements(sequence: &[u8]) -> Result<Vec<AnyRef<'_>>, KeyError> {
    let mut reader = SliceReader::new(sequence).map_err(|_| DAMAGED)?;
    let next = || (!reader.is_finished()).then(|| AnyRef::decode(&mut reader).map_err(|_| DAMAGED));
    core::iter::from_fn(next).take(MAX_ELEMENTS).collect()
}

fn optional<'a>(parts: &[AnyRef<'a>], number: u32) -> Option<AnyRef<'a>> {
    let is_it = |tag: Tag| tag.is_context_specific() && tag.number().value() == number;
    parts.iter().copied().find(|part| is_it(part.tag()))
}

fn inside(wrapper: AnyRef<'_>) -> Result<AnyRef<'_>, KeyError> {
    AnyRef::from_der(wrapper.value()).map_err(|_| DAMAGED)
}

/// A bit string's bytes, which follow its count of unused bits.
fn bits(string: AnyRef<'_>) -> Result<&[u8], KeyError> {
    string.value().strip_prefix(&[0]).ok_or(DAMAGED)
}
