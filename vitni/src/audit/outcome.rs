//! Carries verdicts to an audit from threads that share no memory with it, as a browser's do not.

use alloc::string::String;
use serde::{Deserialize, Serialize};

use super::{Audit, Report, logs::Proved, reason_in_journal, rows::Place};
use crate::{
    encoding::Hash,
    receipt::{Reason, Receipt, Rejection},
    verify::Verdict,
};

/// A [`Verdict`] without what can be read again from the signed receipt.
///
/// An audit believes an outcome, so take outcomes only from your own threads.
#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome(u64, Judgement);

#[derive(Debug, Serialize, Deserialize)]
enum Judgement {
    Valid { kid: String, proved: Option<Proved> },
    Rejected { reason: String, detail: String },
}

impl Outcome {
    /// The outcome that stands for `verdict`.
    pub fn of(verdict: &Verdict) -> Self {
        let judgement = match &verdict.result {
            Ok(valid) => Judgement::Valid { kid: valid.kid().into(), proved: Proved::of(valid) },
            Err(rejection) => Judgement::Rejected {
                reason: reason_in_journal(rejection).as_str().into(),
                detail: rejection.detail().into(),
            },
        };
        Self(verdict.line, judgement)
    }
}

#[doc(hidden)]
impl Audit {
    /// Does what [`add`](Self::add) would with the verdict on `signed`, and gives the receipt's
    /// [row](super::Report::entry) if it has an id.
    pub fn add_outcome(
        &mut self,
        file: &str,
        signed: Option<&str>,
        outcome: &Outcome,
    ) -> Option<u32> {
        let place = Place { file: self.names.add(file), line: outcome.0 };
        let rejection = match &outcome.1 {
            Judgement::Valid { kid, proved } => {
                match Receipt::read_unverified(signed.unwrap_or_default()) {
                    Ok(receipt) => {
                        let row = self.add_valid(place, &receipt, kid, false);
                        self.logs.count(row, *proved);
                        return Some(row);
                    }
                    Err(rejection) => rejection,
                }
            }
            Judgement::Rejected { reason, detail } => {
                let reason = Reason::from_word(reason).unwrap_or(Reason::Malformed);
                signed.into_iter().fold(Rejection::new(reason, detail), Rejection::of)
            }
        };
        self.add_rejected(place, &rejection);
        self.find(&rejection.receipt_id()?)
    }
}

#[doc(hidden)]
impl Report {
    /// The [row](Self::entry) of the receipt with this id.
    pub fn row_of(&self, id: &Hash) -> Option<u32> {
        self.audit.find(id)
    }
}
