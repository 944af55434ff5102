use alloc::{
    boxed::Box,
    string::{String, ToString},
};
use core::fmt;

use crate::{
    crypto::jws,
    encoding::{Hash, text::Quoted, words::words},
    receipt::{MAX_RECEIPT_BYTES, Receipt},
};

words! {
    /// Why a receipt was rejected. The words are stable.
    #[non_exhaustive]
    pub enum Reason {
        /// The text is not a compact JWS whose header and payload are strict JSON objects.
        Malformed = "malformed",
        /// The header carries a key, or says where to fetch a key.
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
        /// The signed receipt is over [`MAX_RECEIPT_BYTES`](crate::members::MAX_RECEIPT_BYTES), or
        /// the line or document that holds the receipt is over
        /// [`MAX_RECORD_BYTES`](crate::input::MAX_RECORD_BYTES).
        TooLarge = "too_large",
        /// The header has `crit`, which demands extensions that no verifier knows.
        UnsupportedHeader = "unsupported_header",
        /// The key is of small order, so anyone can make a signature that the key verifies.
        WeakKey = "weak_key",
        /// A member is missing, or is not what the protocol says that it is.
        InvalidReceipt = "invalid_receipt",
        /// The receipt is dated outside its key's `not_before` and `not_after`.
        KeyOutOfWindow = "key_out_of_window",
        /// The receipt was signed by a performer other than the expected one.
        PerformerMismatch = "performer_mismatch",
        /// The receipt is for other inputs.
        InputsMismatch = "inputs_mismatch",
        /// The receipt is for other outputs.
        OutputsMismatch = "outputs_mismatch",
        /// The receipt names another authorization token, or none.
        TokenMismatch = "token_mismatch",
        /// The receipt records another status.
        StatusMismatch = "status_mismatch",
        /// The receipt is too old, or dated more than five minutes ahead.
        Stale = "stale",
        /// The receipt has been accepted before, for another call.
        Replayed = "replayed",
        /// A result or artifact that should carry a receipt has none.
        MissingReceipt = "missing_receipt",
        /// Readers may disagree on what was signed. The content repeats a member name, has a member
        /// that its protocol does not allow, or holds a long integer whose exact digits are not
        /// signed.
        AmbiguousContent = "ambiguous_content",
        /// Proof that a log holds the receipt is required, and no proof was given.
        ProofRequired = "proof_required",
        /// The proof that a log holds the receipt fails.
        BadProof = "bad_proof",
        /// In an audit: the receipt's parent is not among the input.
        MissingParent = "missing_parent",
        /// In an audit: the parent was signed by a performer other than the one that the receipt
        /// names.
        ParentIdentityMismatch = "parent_identity_mismatch",
        /// In an audit: a child that the receipt lists is not among the input.
        MissingChild = "missing_child",
        /// In an audit of whole journals: the receipt before this one is not among the input.
        Gap = "gap",
        /// In an audit of whole journals: the receipt names no receipt as the one before it.
        Unlinked = "unlinked",
        /// In an audit: a log holds a receipt that is not among the input.
        Withheld = "withheld",
        /// In an audit: a log is damaged, untrusted, or does not extend an earlier checkpoint.
        BadLog = "bad_log",
    }
}

/// A receipt was rejected: a stable [`Reason`] for programs, and the particulars for people.
///
/// A rejection is safe to print: whatever it quotes from the receipt is escaped and cut short.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", .0.reason, .0.detail)]
pub struct Rejection(Box<Particulars>);

/// `main` and `unwrap` print the `Debug` form, so that form leaves out the unverified receipt.
impl fmt::Debug for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rejection({self})")
    }
}

#[derive(Clone, PartialEq, Eq)]
struct Particulars {
    reason: Reason,
    detail: String,
    member: Option<&'static str>,
    expected: Option<String>,
    found: Option<String>,
    receipt_id: Option<Hash>,
    receipt: Option<Box<Receipt>>,
}

impl From<jws::Damage> for Rejection {
    #[cold]
    fn from(damage: jws::Damage) -> Self {
        let mut rejection = Self::new(Reason::Malformed, damage.detail);
        rejection.0.member = damage.member;
        rejection
    }
}

impl Rejection {
    #[cold]
    pub(crate) fn new(reason: Reason, detail: impl fmt::Display) -> Self {
        let detail = detail.to_string();
        Self(Box::new(Particulars {
            reason,
            detail,
            member: None,
            expected: None,
            found: None,
            receipt_id: None,
            receipt: None,
        }))
    }

    /// The rejection for a member of the header or the receipt that differs from the expected
    /// string.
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

    pub(crate) fn too_large() -> Self {
        let detail = format_args!("the receipt is over {} MiB", MAX_RECEIPT_BYTES >> 20);
        Self::new(Reason::TooLarge, detail)
    }

    pub(crate) fn about(mut self, member: &'static str) -> Self {
        self.0.member = Some(member);
        self
    }

    /// Adds the id and the members of the rejected receipt, as far as they can be read.
    pub(crate) fn of(mut self, signed: &str) -> Self {
        let is_padding = |character: char| character.is_whitespace() || character == '\u{feff}';
        if self.0.reason == Reason::Malformed && signed.trim_matches(is_padding) != signed {
            self.0.detail =
                "it has a line end, a space or a byte-order mark around it; trim that off".into();
        }
        if self.0.reason != Reason::TooLarge {
            self.0.receipt = Receipt::read_unverified(signed).ok().map(Box::new);
            self.0.receipt_id = self
                .0
                .receipt
                .as_ref()
                .map(|receipt| receipt.id)
                .or_else(|| jws::payload_id(signed));
        }
        self
    }

    /// The id of the receipt that a [`Verifier`](crate::Verifier) rejected, if it has a payload.
    pub fn receipt_id(&self) -> Option<Hash> {
        self.0.receipt_id
    }

    /// What the rejected receipt says, if it is well formed. Anyone could have written that
    /// receipt.
    pub fn unverified_receipt(&self) -> Option<&Receipt> {
        self.0.receipt.as_deref()
    }

    /// The first check that failed.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// What was wrong, in a line for a person. The wording may change.
    pub fn detail(&self) -> &str {
        &self.0.detail
    }

    /// The member of the header or the receipt that is at fault, if any member is.
    pub fn member(&self) -> Option<&'static str> {
        self.0.member
    }

    /// What the member at fault should have been, if only one value would do.
    pub fn expected(&self) -> Option<&str> {
        self.0.expected.as_deref()
    }

    /// What the member at fault was instead, if it was a string. This is the receipt's own text,
    /// not escaped.
    pub fn found(&self) -> Option<&str> {
        self.0.found.as_deref()
    }
}
