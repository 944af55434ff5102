//! The compact JWS that carries a receipt (RFC 7515, 7.1).

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::Display;

use crate::{
    crypto::{Algorithm, Signature},
    encoding::{
        Hash, base64,
        json::{self, Document, Object},
    },
};

/// A JWS taken apart. Nothing in it has been verified.
pub(crate) struct Jws<'a> {
    pub(crate) header: Document<'static>,
    pub(crate) payload: Document<'static>,
    pub(crate) signature: Vec<u8>,
    /// `header.payload` as transmitted.
    pub(crate) signing_input: &'a str,
}

/// Why text is not a JWS.
pub(crate) struct Damage {
    pub(crate) detail: String,
    /// The member of the header that is at fault, if one is.
    pub(crate) member: Option<&'static str>,
}

impl<'a> Jws<'a> {
    /// Splits and decodes a JWS, which is the first of the protocol's verification steps.
    pub(crate) fn parse(text: &'a str) -> Result<Self, Damage> {
        let mut dots = memchr::memchr_iter(b'.', text.as_bytes());
        let (Some(first), Some(second), None) = (dots.next(), dots.next(), dots.next()) else {
            return Err(malformed(
                "it is damaged or cut short: a receipt has three parts, joined by dots",
            ));
        };
        let jws = Self {
            header: object("header", &text[..first])?,
            payload: object("payload", &text[first + 1..second])?,
            signature: bytes("signature", &text[second + 1..])?,
            signing_input: &text[..second],
        };
        if jws.header.root().get("b64").is_some_and(|b64| !b64.is_true()) {
            let damage = malformed("the header declares an unencoded payload");
            return Err(Damage { member: Some("b64"), ..damage });
        }
        Ok(jws)
    }
}

/// The receipt id of a JWS, even if its header or signature is damaged. A rejection uses the id to
/// say which receipt failed.
pub(crate) fn payload_id(text: &str) -> Option<Hash> {
    let payload = object("payload", text.split('.').nth(1)?).ok()?;
    Some(Hash::of(payload.text()))
}

fn bytes(part: &str, segment: &str) -> Result<Vec<u8>, Damage> {
    base64::decode_url(segment).ok_or_else(|| {
        malformed(format_args!("the {part} is damaged or cut short: it is not strict base64url"))
    })
}

fn object(part: &str, segment: &str) -> Result<Document<'static>, Damage> {
    match Document::parse_segment(bytes(part, segment)?) {
        Ok(document) if document.root().is_object() => Ok(document),
        Ok(_) => Err(malformed(format_args!("the {part} is not a JSON object"))),
        Err(error) => Err(malformed(format_args!("the {part} is not strict JSON: {error}"))),
    }
}

fn malformed(detail: impl Display) -> Damage {
    Damage { detail: detail.to_string(), member: None }
}

/// The encoded header. It is the same in every receipt that one key signs.
pub(crate) fn encode_header(algorithm: Algorithm, kid: &str) -> String {
    base64::encode_url(
        json::infallible_text(&Object(&[("alg", &algorithm), ("kid", &kid)])).as_bytes(),
    )
}

/// How many bytes [`append_signature`] adds: a dot, and 64 bytes in base64url.
pub(crate) const SIGNATURE_LENGTH: usize = 87;

/// The text to sign, `header.payload`, with room for the signature to follow.
pub(crate) fn signing_input(encoded_header: &str, payload: &str) -> String {
    let payload = base64::encode_url(payload.as_bytes());
    let mut text =
        String::with_capacity(encoded_header.len() + 1 + payload.len() + SIGNATURE_LENGTH);
    text.extend([encoded_header, ".", &payload]);
    text
}

pub(crate) fn append_signature(mut signing_input: String, signature: &Signature) -> String {
    signing_input.extend([".", &base64::encode_url(&signature.0)]);
    signing_input
}
