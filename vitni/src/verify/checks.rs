//! The checks that follow the protocol's eight steps, in the order in which they run.

use alloc::{borrow::Cow, string::ToString};
use core::time::Duration;

use super::{
    Expect, Request, Verified, Verifier,
    compare::{self, Side},
    logged::Evidence,
    verified::{Compared, InLog},
};
use crate::{
    receipt::{Cause, Reason, Receipt, Rejection, Status},
    verify::{Validity, bare::SignedPayload},
};

/// How far ahead a performer's clock may be.
pub(crate) const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);

impl Verifier {
    pub(super) fn go_on(
        &self,
        payload: &SignedPayload,
        request: &Request,
        evidence: Evidence,
    ) -> Result<Verified, Rejection> {
        let Request { carrier, contents, expect, .. } = *request;
        let [crit, kid] = payload.header.root().get_each(["crit", "kid"]);
        if crit.is_some() {
            let detail =
                "the header has crit, which demands extensions that this verifier does not know";
            return Err(Rejection::new(Reason::UnsupportedHeader, detail).about("crit"));
        }
        if payload.has_weak_key {
            return Err(Rejection::new(
                Reason::WeakKey,
                "the key is of small order, so anyone can sign for it",
            ));
        }
        let receipt = payload.receipt()?;
        let kid = kid.and_then(|kid| kid.as_str()).map(Cow::into_owned).unwrap_or_default();
        let validity = self
            .keyring
            .get(&receipt.performer_id, &kid)
            .map(|key| key.validity())
            .unwrap_or_default();
        compare::answers(&receipt, expect, contents)?;
        let compared = Compared {
            key_window: check_window(&receipt, validity)?,
            method: expect.policy.method.is_some(),
            performer: check_performer(&receipt, expect)?,
            inputs: compare::content(&receipt, Side::Inputs, expect, contents, None)?,
            outputs: compare::content(&receipt, Side::Outputs, expect, contents, carrier)?,
            token: check_token(&receipt, expect)?,
            status: check_status(&receipt, expect)?,
            age: check_age(&receipt, expect)?,
            already_rounded: expect.already_rounded,
            has_unchecked_proof: matches!(evidence, Evidence::Unchecked),
        };
        // Demanding witnesses demands a proof, or else leaving the proof out would avoid the
        // witnesses.
        let demands_witnesses = self.trust.as_ref().is_some_and(|trust| trust.quorum() > 0);
        let lacks_trust = expect.requires_trust && self.trust.is_none();
        let is_required = expect.requires_log || demands_witnesses || lacks_trust;
        let logged = evidence.require(&receipt, is_required)?;
        let logged = logged.map(|logged| InLog::new(logged, validity));
        Ok(Verified { receipt, kid, logged, compared })
    }
}

// Each check below returns `true` if it had something to compare, which the verdict then reports.

fn check_window(receipt: &Receipt, validity: Validity) -> Result<bool, Rejection> {
    let outside = |side, limit| {
        let detail = format_args!(
            "the receipt is dated {}, but its key is not valid {side} {limit}",
            receipt.ts
        );
        Err(Rejection::new(Reason::KeyOutOfWindow, detail).about("ts"))
    };
    match (validity.not_before, validity.not_after) {
        (Some(start), _) if receipt.ts < start => outside("before", start),
        (_, Some(end)) if receipt.ts > end => outside("after", end),
        (start, end) => Ok(start.is_some() || end.is_some()),
    }
}

fn check_performer(receipt: &Receipt, expect: &Expect) -> Result<bool, Rejection> {
    match expect.performer_id.as_deref() {
        Some(expected) if expected != receipt.performer_id => Err(Rejection::mismatch(
            Reason::PerformerMismatch,
            "performer_id",
            expected,
            Some(&receipt.performer_id),
        )),
        expected => Ok(expected.is_some()),
    }
}

fn check_token(receipt: &Receipt, expect: &Expect) -> Result<bool, Rejection> {
    match expect.token {
        Some(expected) if Some(expected) != receipt.action_ref => {
            let found = receipt.action_ref.map(|found| found.to_string());
            Err(Rejection::mismatch(
                Reason::TokenMismatch,
                "action_ref",
                &expected.to_string(),
                found.as_deref(),
            ))
        }
        expected => Ok(expected.is_some()),
    }
}

fn check_status(receipt: &Receipt, expect: &Expect) -> Result<bool, Rejection> {
    let Some(expected) = &expect.status else { return Ok(false) };
    let mismatch = |member, expected, found| {
        Err(Rejection::mismatch(Reason::StatusMismatch, member, expected, found))
    };
    let (word, cause) = (receipt.outcome().map(Status::as_str), receipt.status.cause());
    match expected.cause {
        _ if word != Some(&expected.word) => {
            mismatch("status", &expected.word, Some(Status::word_for(receipt.outcome())))
        }
        Some(expected) if Some(expected) != cause => {
            mismatch("reason", expected.as_str(), cause.map(Cause::as_str))
        }
        _ => Ok(true),
    }
}

fn check_age(receipt: &Receipt, expect: &Expect) -> Result<bool, Rejection> {
    let Some((max_age, clock)) = expect.max_age else { return Ok(false) };
    let (ts, now) = (receipt.ts, clock.read());
    let stale =
        |detail: core::fmt::Arguments| Err(Rejection::new(Reason::Stale, detail).about("ts"));
    if now.since(ts) > max_age {
        stale(format_args!(
            "the receipt is dated {ts}, more than {} seconds before {now}",
            max_age.as_secs()
        ))
    } else if ts.since(now) > CLOCK_SKEW {
        stale(format_args!("the receipt is dated {ts}, more than five minutes after {now}"))
    } else {
        Ok(true)
    }
}
