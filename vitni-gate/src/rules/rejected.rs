//! A line of the journal that fails verification, and what it may have been.

use serde::Serialize;
use vitni::{Reason, Rejection};

use super::order::{Order, RecordKind};

/// A line that fails verification.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RejectedLine {
    /// Which line, from 1.
    pub line: u64,
    /// The first check that the line failed.
    pub reason: Reason,
    /// What is wrong with the line, for a person.
    pub detail: String,
    #[serde(skip)]
    is_conflict_marker: bool,
    #[serde(skip)]
    rejection: Rejection,
    #[serde(skip)]
    pub(super) place: usize,
}

impl RejectedLine {
    pub(super) fn new(line: u64, place: usize, rejection: Rejection) -> Self {
        let (reason, detail) = (rejection.reason(), rejection.detail().into());
        Self { line, reason, detail, is_conflict_marker: false, rejection, place }
    }

    pub(super) fn name_as_conflict_marker(&mut self) {
        self.is_conflict_marker = true;
        self.detail = "the line is a git conflict marker".into();
    }

    /// Says that this line blocks a check, and what follows from that.
    pub(super) fn explain(&self, consequence: &str) -> String {
        let Self { line, reason, .. } = self;
        if self.is_conflict_marker {
            format!(
                "line {line} is a git conflict marker: delete the markers, and keep the lines of both sides"
            )
        } else {
            format!("line {line} fails verification ({reason}){consequence}")
        }
    }

    /// Whether this line may be a withdrawal by `approver` that was too damaged to keep its place in
    /// the order.
    ///
    /// What the line says of itself is taken on trust here. Whoever could make a withdrawal look like a
    /// run could as well delete it, and a log reveals both.
    pub(super) fn may_be_withdrawal_by(&self, approver: &str) -> bool {
        let is_run =
            |receipt| Order::read(receipt).is_some_and(|it| it.subject.kind == RecordKind::Run);
        let claimed = self.rejection.unverified_receipt();
        !is_signed(&self.rejection)
            && claimed.is_none_or(|receipt| receipt.performer_id == approver && !is_run(receipt))
    }
}

/// Whether the fault lies outside a good signature. Wrapping a withdrawal in the wrong content, or
/// giving it a bad proof, must not make it go away.
pub(super) fn is_signed(rejection: &Rejection) -> bool {
    matches!(
        rejection.reason(),
        Reason::InputsMismatch
            | Reason::OutputsMismatch
            | Reason::AmbiguousContent
            | Reason::ContextMismatch
            | Reason::KeyOutOfWindow
            | Reason::ProofRequired
            | Reason::BadProof
    )
}
