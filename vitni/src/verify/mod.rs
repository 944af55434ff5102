//! Full verification: the protocol's steps, and then everything that they leave to the caller.

mod compare;
mod expect;
mod logged;
mod verdict;
mod verified;

use alloc::{borrow::Cow, string::ToString, vec::Vec};
use core::time::Duration;

use crate::{
    Keyring, MAX_RECEIPT_BYTES, Reason, Receipt, Rejection, Status, Validity,
    bare::{
        self, ChainRejection, Question, SignedPayload,
        chain::{self, Link},
    },
    bulk,
    bundle::Contents,
    input::{self, Carrier, Found},
    json::Json,
    log::{PROOF_MEMBER, Trust},
};
use compare::Side;
pub use expect::{ContentStore, Expect};
use logged::Evidence;
pub use verdict::Verdict;
pub use verified::{Caveat, Check, Level, Verified};
use verified::{Compared, InLog};

/// How far ahead a performer's clock may be, when a maximum age is set.
const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);

/// Verifies receipts against a keyring. Make one and share it: it is `Send` and `Sync`.
#[derive(Clone, Debug)]
pub struct Verifier {
    keyring: Keyring,
    trust: Option<Trust>,
}

/// One receipt to verify, with the content that it arrived in.
struct Request<'a> {
    signed: &'a str,
    carrier: Option<Carrier<'a>>,
    proof: Option<&'a str>,
    contents: Option<&'a Contents<'a>>,
    expect: &'a Expect<'a>,
}

impl<'a> Request<'a> {
    fn bare(signed: &'a str, expect: &'a Expect<'a>) -> Self {
        Self { signed, carrier: None, proof: None, contents: None, expect }
    }
}

impl Verifier {
    /// A verifier that trusts the keys in `keyring`, and no others.
    pub fn new(keyring: Keyring) -> Self {
        Self { keyring, trust: None }
    }

    /// Also trusts these logs and witnesses, so that a receipt with a proof reaches [`Level::L2`].
    #[must_use]
    pub fn trusting_logs(self, trust: Trust) -> Self {
        Self { trust: Some(trust), ..self }
    }

    /// The keys that it trusts.
    pub fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// Verifies a signed receipt, and that it is the one expected.
    ///
    /// # Errors
    ///
    /// With the first check that fails.
    pub fn verify(&self, signed: &str, expect: &Expect) -> Result<Verified, Rejection> {
        self.run(&[Request::bare(signed, expect)]).swap_remove(0)
    }

    /// Verifies the receipt inside an MCP result, an A2A artifact or a local output, and that it
    /// is for that very content. A proof that travels beside it is verified too.
    ///
    /// # Errors
    ///
    /// With [`Reason::MissingReceipt`] if there is none, or the first check that fails.
    pub fn verify_attached<'a>(
        &self,
        output: impl Into<Json<'a>>,
        expect: &Expect,
    ) -> Result<Verified, Rejection> {
        let (signed, carrier) = input::attached(output.into())?;
        let proof = carrier.proof(PROOF_MEMBER);
        let request = Request {
            carrier: Some(carrier),
            proof: proof.as_deref(),
            ..Request::bare(&signed, expect)
        };
        self.run(&[request]).swap_remove(0)
    }

    /// Verifies many receipts. This is faster than one at a time, with the same verdicts.
    pub fn verify_all<T: AsRef<str> + Sync>(
        &self,
        receipts: &[T],
        expect: &Expect,
    ) -> Vec<Result<Verified, Rejection>> {
        bulk::in_batches(receipts, |batch| {
            let requests = batch.iter().map(|signed| Request::bare(signed.as_ref(), expect));
            self.run(&requests.collect::<Vec<_>>())
        })
    }

    /// Verifies what was [found](input::with_receipts) in a file, in order.
    pub fn verify_found(&self, found: &[Found], expect: &Expect) -> Vec<Verdict> {
        let for_companions = expect.for_companions();
        bulk::in_batches(found, |batch| {
            let requests = batch.iter().filter_map(|found| {
                let expect = if found.is_companion { &for_companions } else { expect };
                Some(Request {
                    signed: found.signed.as_ref().ok()?,
                    carrier: found.carrier,
                    proof: found.proof.as_deref(),
                    contents: found.contents.as_deref(),
                    expect,
                })
            });
            let mut results = self.run(&requests.collect::<Vec<_>>()).into_iter();
            let verdict = |found: &Found| {
                let result = found
                    .signed
                    .as_ref()
                    .map_or_else(|fault| Some(Err(fault.clone())), |_| results.next())?;
                Some(Verdict { line: found.line, result })
            };
            batch.iter().filter_map(verdict).collect()
        })
    }

    /// Verifies one path, leaf first and root last. `expect` applies to the leaf alone.
    ///
    /// # Errors
    ///
    /// With the first check that fails. Each runs over the whole path before the next begins.
    pub fn verify_chain<T: AsRef<str> + Sync>(
        &self,
        receipts: &[T],
        expect: &Expect,
    ) -> Result<Vec<Verified>, ChainRejection> {
        let for_ancestors = expect.for_companions();
        let path = chain::all_valid(
            receipts,
            |leaf| self.verify_all(leaf, expect),
            |ancestors| self.verify_all(ancestors, &for_ancestors),
        )?;
        chain::check_links(&path.iter().map(|receipt| link(receipt)).collect::<Vec<_>>())?;
        Ok(path)
    }

    fn run(&self, requests: &[Request]) -> Vec<Result<Verified, Rejection>> {
        let fits = |request: &Request| request.signed.len() <= MAX_RECEIPT_BYTES;
        let standings = logged::gather(requests, &self.keyring, self.trust.as_ref());
        let questions: Vec<_> = (requests.iter().zip(&standings))
            .filter(|(request, _)| fits(request))
            .map(|(request, standing)| Question {
                signed: request.signed,
                keys: standing,
                policy: &request.expect.policy,
            })
            .collect();
        let mut payloads = bare::run(&questions).into_iter();
        (requests.iter().zip(standings))
            .map(|(request, logged::Standing { evidence, .. })| {
                let payload = fits(request)
                    .then(|| payloads.next())
                    .flatten()
                    .unwrap_or_else(|| Err(too_large()));
                let verified = match payload {
                    Ok(payload) => self.go_on(&payload, request, evidence),
                    Err(rejection) => Err(evidence.explain(rejection)),
                };
                verified.map_err(|rejection| rejection.of(request.signed))
            })
            .collect()
    }

    /// The checks that follow the protocol's eight.
    fn go_on(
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
        // Otherwise leaving out the proof would be a way around the witnesses.
        let demands_witnesses = self.trust.as_ref().is_some_and(|trust| trust.quorum() > 0);
        let logged = evidence.require(&receipt, expect.requires_log || demands_witnesses)?;
        let logged = logged.map(|logged| InLog::new(logged, validity));
        Ok(Verified { receipt, kid, logged, compared })
    }
}

pub(crate) fn too_large() -> Rejection {
    Rejection::new(
        Reason::TooLarge,
        format_args!("the receipt is over {} MiB", MAX_RECEIPT_BYTES >> 20),
    )
}

fn link(receipt: &Receipt) -> Link {
    let parent = receipt.parent.as_ref();
    Link {
        id: receipt.id,
        performer_id: receipt.performer_id.clone(),
        parent_id: parent.map(|parent| Ok(parent.receipt_id.to_string())),
        parent_performer_id: parent.and_then(|parent| parent.performer_id.clone()).map(Ok),
    }
}

// Each check below says whether there was anything to check.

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
    let found = receipt.outcome().map(Status::as_str);
    match expect.status.as_deref() {
        Some(expected) if Some(expected) != found => Err(Rejection::mismatch(
            Reason::StatusMismatch,
            "status",
            expected,
            found.or(Some("started")),
        )),
        expected => Ok(expected.is_some()),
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
