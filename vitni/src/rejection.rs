use alloc::{
    boxed::Box,
    string::{String, ToString},
};
use core::fmt;

use crate::{text::Quoted, words::words};

words! {
    /// Why a receipt was rejected. The words are stable.
    #[non_exhaustive]
    pub enum Reason {
        /// It is not a compact JWS whose header and payload are strict JSON objects.
        Malformed = "malformed",
        /// The header carries a key, or says where to fetch one.
        HeaderKeyMaterial = "header_key_material",
        /// No trusted key has this performer and key id.
        UnknownKey = "unknown_key",
        /// The key is revoked.
        RevokedKey = "revoked_key",
        /// The header's algorithm is not the key's, or the key is of an unsupported kind.
        AlgNotAllowed = "alg_not_allowed",
        /// The signature does not verify.
        BadSignature = "bad_signature",
        /// The payload is not canonical JSON.
        NonCanonicalPayload = "non_canonical_payload",
        /// The receipt is for another binding or method.
        ContextMismatch = "context_mismatch",
        /// A member is missing, or is not what the protocol says that it is.
        InvalidReceipt = "invalid_receipt",
    }
}

/// A receipt was rejected: a stable [`Reason`] for programs, and the particulars for people.
///
/// It is safe to print: whatever it quotes from the receipt is escaped and cut short.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", .0.reason, .0.detail)]
pub struct Rejection(Box<Particulars>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Particulars {
    reason: Reason,
    detail: String,
    member: Option<&'static str>,
    expected: Option<String>,
    found: Option<String>,
}

impl Rejection {
    #[cold]
    pub(crate) fn new(reason: Reason, detail: impl fmt::Display) -> Self {
        let detail = detail.to_string();
        Self(Box::new(Particulars { reason, detail, member: None, expected: None, found: None }))
    }

    /// A member of the header or the receipt is not the string that it has to be.
    #[cold]
    pub(crate) fn mismatch(
        reason: Reason,
        member: &'static str,
        expected: &str,
        found: Option<&str>,
    ) -> Self {
        let shown = found.map_or("none".into(), |found| Quoted(found).to_string());
        let detail = format_args!("expected {member} {}, found {shown}", Quoted(expected));
        let mut rejection = Self::new(reason, detail).about(member);
        rejection.0.expected = Some(expected.into());
        rejection.0.found = found.map(String::from);
        rejection
    }

    pub(crate) fn about(mut self, member: &'static str) -> Self {
        self.0.member = Some(member);
        self
    }

    /// The first check that failed.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// What was wrong, in a line for a person. The wording may change.
    pub fn detail(&self) -> &str {
        &self.0.detail
    }

    /// The member of the header or the receipt that is at fault, if one is.
    pub fn member(&self) -> Option<&'static str> {
        self.0.member
    }

    /// What the member should have been, if it had to be one value.
    pub fn expected(&self) -> Option<&str> {
        self.0.expected.as_deref()
    }

    /// What it was instead, if it was a string. This is the receipt's own text, not escaped.
    pub fn found(&self) -> Option<&str> {
        self.0.found.as_deref()
    }
}
