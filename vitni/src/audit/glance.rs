//! Selects receipts **before** they are verified, so that the rest need not be.
//!
//! A glance costs a tenth of a verification. Nothing that it reads may be shown as verified.

use alloc::borrow::Cow;

use super::{Field, Query, query::Claims};
use crate::{
    encoding::{
        Hash, Timestamp, base64,
        json::{Document, Node},
    },
    receipt::{
        Amount, Cause, MAX_RECEIPT_BYTES, Phase, Reason, Receipt, Rejection, Status,
        ext::{CORRECTS, PHASE, TRACEPARENT, trace_id},
    },
};

/// What a signed receipt claims, **not verified**.
#[derive(Debug)]
pub struct Glance<'a> {
    payload: &'a Document<'a>,
    ts: Timestamp,
    performer: Cow<'a, str>,
    method: Cow<'a, str>,
    status: Cow<'a, str>,
    requester: Option<Cow<'a, str>>,
    pub(super) phase: Option<Phase>,
    cost: Node<'a>,
    parent: Option<Node<'a>>,
    parent_performer: Option<Node<'a>>,
    may_take_back: bool,
    traceparent: Option<Cow<'a, str>>,
}

impl Glance<'_> {
    /// Gives `look` what `signed` claims. `None` means that it could never verify.
    pub fn at<T>(signed: &str, look: impl FnOnce(&Glance) -> T) -> Option<T> {
        let mut dots = memchr::memchr_iter(b'.', signed.as_bytes());
        let (first, second) = (dots.next()?, dots.next()?);
        // A line that is cut short within its signature is damaged, whatever it is about.
        let is_whole = signed.len() - second == crate::crypto::jws::SIGNATURE_LENGTH;
        let encoded =
            (is_whole && signed.len() <= MAX_RECEIPT_BYTES).then(|| &signed[first + 1..second])?;
        let payload = Document::parse_segment(base64::decode_url(encoded)?).ok()?;
        let [cost, ext, method, parent_performer, parent, performer, reason, requester, status, ts] =
            payload.root().get_each([
                "cost",
                "ext",
                "method",
                "parent_performer_id",
                "parent_receipt_hash",
                "performer_id",
                "reason",
                "requester_id",
                "status",
                "ts",
            ]);
        let [corrects, phase, traceparent] =
            ext.map_or([None; 3], |ext| ext.get_each([CORRECTS, PHASE, TRACEPARENT]));
        let cause = reason.and_then(|reason| Cause::from_word(&reason.as_str()?));
        Some(look(&Glance {
            payload: &payload,
            ts: ts?.as_str()?.parse().ok()?,
            performer: performer?.as_str()?,
            method: method?.as_str()?,
            status: status?.as_str()?,
            requester: requester?.as_str(),
            phase: phase.and_then(|phase| Phase::from_word(&phase.as_str()?)),
            cost: cost?,
            parent,
            parent_performer,
            may_take_back: corrects.is_some() || cause == Some(Cause::PaymentReversed),
            traceparent: traceparent.and_then(Node::as_str),
        }))
    }

    /// Like [`at`](Self::at).
    ///
    /// # Errors
    ///
    /// If `signed` could never verify.
    pub fn try_at<T>(signed: &str, look: impl FnOnce(&Glance) -> T) -> Result<T, Rejection> {
        Self::at(signed, look).ok_or_else(|| {
            let cut_short =
                || Rejection::new(Reason::Malformed, "the signature is damaged or cut short");
            Receipt::read_unverified(signed).err().unwrap_or_else(cut_short)
        })
    }

    /// Whether the receipt meets the query's period, and every condition but those about its tree.
    pub fn meets(&self, query: &Query) -> bool {
        query.admits(self)
    }

    /// Whether the receipt is worth giving to [`taking_back`](super::taking_back), as few are.
    pub fn may_take_back(&self) -> bool {
        self.may_take_back
    }

    pub(super) fn parent(&self) -> Option<Hash> {
        self.parent?.as_str()?.parse().ok()
    }

    pub(super) fn has_foreign_parent(&self) -> bool {
        self.parent_performer.and_then(Node::as_str).is_some_and(|it| it != self.performer)
    }

    /// The receipt's date.
    pub fn date(&self) -> Timestamp {
        self.ts
    }

    /// The receipt's cost in millionths of a dollar, or zero if that is not an amount.
    pub fn usd_micros(&self) -> Amount {
        self.cost.get_str("usd_micros").and_then(|digits| digits.parse().ok()).unwrap_or_default()
    }
}

impl Claims for Glance<'_> {
    fn id(&self) -> Hash {
        Hash::of(self.payload.text())
    }

    fn ts(&self) -> Timestamp {
        self.ts
    }

    fn text(&self, field: Field) -> Option<&str> {
        match field {
            Field::Performer => Some(&self.performer),
            Field::Method => Some(&self.method),
            Field::Status if self.phase == Some(Phase::Started) => Some(Status::word_for(None)),
            Field::Status => Some(&self.status),
            Field::Requester => self.requester.as_deref(),
            Field::Trace => trace_id(self.traceparent.as_deref()?),
            _ => None,
        }
    }
}
