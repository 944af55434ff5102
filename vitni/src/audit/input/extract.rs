//! Finds receipts anywhere in text of no known form, and tells them from other JWTs.
//!
//! Other JWTs are often bearer tokens. Nothing here quotes one, or passes one on.

use alloc::vec::Vec;
use memchr::memmem;

use crate::{
    crypto::jws::SIGNATURE_LENGTH,
    encoding::base64,
    receipt::{MAX_RECEIPT_BYTES, Reason, Rejection},
};

/// `{"` and a letter, in base64url. Every JWT begins so.
const JWT_START: &[u8] = b"eyJ";
/// `{"action_ref`, which is the first member of a receipt in canonical form.
const PAYLOAD_START: &str = "eyJhY3Rpb25fcmVm";
/// `{"alg":"EdDSA","kid":` and `{"alg":"ES256","kid":`.
const HEADER_STARTS: [&str; 2] = ["eyJhbGciOiJFZERTQSIsImtpZCI6", "eyJhbGciOiJFUzI1NiIsImtpZCI6"];
/// `{"alg":"E`. Less than this could be the beginning of any JWT.
const SHORTEST_HEADER: usize = "eyJhbGciOiJF".len();

/// Something in a text that is, or was, a JWT.
#[derive(Debug)]
pub(super) enum Token<'a> {
    Receipt(&'a str),
    /// It begins like a receipt, and ends too early.
    CutShort,
    OtherJwt,
}

pub(super) fn cut_short() -> Rejection {
    Rejection::new(
        Reason::Malformed,
        "something begins like a receipt, but is damaged or cut short",
    )
}

/// Whether `text` has a whole receipt somewhere in it.
pub(super) fn holds_receipt(text: &[u8]) -> bool {
    tokens(text).any(|(_, token)| matches!(token, Token::Receipt(_)))
}

/// Whether `text` has the beginning of any JWT in it.
pub(super) fn has_trace_of_receipt(text: &[u8]) -> bool {
    memmem::find(text, JWT_START).is_some()
}

/// Whether `text` has the beginning of a JWT in UTF-16, which [`tokens`] would pass over.
pub(super) fn has_wide_token(text: &[u8]) -> bool {
    memmem::find(text, b"e\0y\0J").is_some()
}

/// The tokens in `text`, each with the place where it begins.
pub(super) fn tokens(text: &[u8]) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut at = 0;
    core::iter::from_fn(move || {
        loop {
            let start = at + memmem::find(&text[at..], JWT_START)?;
            let (whole, parts) = parts_at(&text[start..]);
            let token = classify(whole, parts);
            // A word that only has `eyJ` in it may be joined to a real token by a dot.
            at = start + if token.is_some() { whole.len() } else { parts[0].len() };
            if let Some(token) = token {
                return Some((start, token));
            }
        }
    })
}

/// Up to three runs of base64url joined by dots, and each of the runs.
fn parts_at(text: &[u8]) -> (&str, [&str; 3]) {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let ascii = |bytes| str::from_utf8(bytes).unwrap_or_default();
    let (mut parts, mut end) = ([""; 3], 0);
    for (index, part) in parts.iter_mut().enumerate() {
        if index > 0 && text.get(end) != Some(&b'.') {
            break;
        }
        let start = end + usize::from(index > 0);
        end = start + text[start..].iter().take_while(is_base64).count();
        *part = ascii(&text[start..end]);
    }
    (ascii(&text[..end]), parts)
}

fn classify<'a>(whole: &'a str, [header, payload, signature]: [&str; 3]) -> Option<Token<'a>> {
    if is_receipt_payload(payload) {
        let is_whole = ".".len() + signature.len() >= SIGNATURE_LENGTH;
        // The verifier names the limit that an oversized receipt is over.
        let is_for_verifier = is_whole || whole.len() > MAX_RECEIPT_BYTES;
        return Some(if is_for_verifier { Token::Receipt(whole) } else { Token::CutShort });
    }
    let ends_before_payload_shows = signature.is_empty() && PAYLOAD_START.starts_with(payload);
    let has_lost_header = header.starts_with(PAYLOAD_START);
    if has_lost_header || (ends_before_payload_shows && is_receipt_header(header)) {
        return Some(Token::CutShort);
    }
    (!payload.is_empty() && has(header, br#""alg""#)).then_some(Token::OtherJwt)
}

fn is_receipt_payload(payload: &str) -> bool {
    payload.starts_with(PAYLOAD_START) || has(payload, br#""inputs_hash":"#)
}

fn is_receipt_header(header: &str) -> bool {
    let fits = |start: &&str| header.starts_with(start) || start.starts_with(header);
    header.len() >= SHORTEST_HEADER && HEADER_STARTS.iter().any(fits) && !has(header, br#""typ""#)
}

/// Whether a segment, which may be cut short, has `text` in it once it is decoded.
fn has(segment: &str, text: &[u8]) -> bool {
    let decoded: Vec<u8> =
        base64::decode_url(&segment[..segment.len() / 4 * 4]).unwrap_or_default();
    memmem::find(&decoded, text).is_some()
}
