//! Full verification: the protocol's eight steps, and then the checks that the protocol leaves to
//! the caller, such as comparing content, dates and log proofs.

pub mod bare;
pub(crate) mod bulk;
mod caveat;
mod checks;
pub(crate) mod compare;
pub(crate) mod contents;
mod expect;
#[cfg(feature = "serde")]
pub(crate) mod json;
pub(crate) mod keyring;
mod logged;
pub mod unverified;
mod verdict;
mod verified;

use alloc::{string::ToString, vec::Vec};

use crate::{
    encoding::json::Json,
    log::Trust,
    receipt::{
        MAX_RECEIPT_BYTES, Receipt, Rejection,
        carrier::{self, Carrier, PROOF_MEMBER, STARTED_MEMBER, STARTED_PROOF_MEMBER},
    },
};
use bare::{
    ChainRejection, Question,
    chain::{self, Link},
};
pub use caveat::Caveat;
pub(crate) use checks::CLOCK_SKEW;
pub(crate) use contents::Contents;
pub use expect::Expect;
pub use keyring::{Added, ImportedKey, Keyring, KeyringError, Revocation, TrustedKey, Validity};
pub use verdict::Verdict;
pub use verified::{Check, Level, Verified};

/// Verifies receipts against a keyring. A verifier is `Send` and `Sync`, so make one and share it.
#[derive(Clone, Debug)]
pub struct Verifier {
    /// The keyring is shared, since each connection that is checked clones the verifier.
    keyring: alloc::sync::Arc<Keyring>,
    trust: Option<Trust>,
}

/// One receipt to verify, with the content that it arrived in.
pub(crate) struct Request<'a> {
    pub(crate) signed: &'a str,
    pub(crate) carrier: Option<Carrier<'a>>,
    pub(crate) proof: Option<&'a str>,
    pub(crate) contents: Option<&'a Contents<'a>>,
    pub(crate) expect: &'a Expect<'a>,
}

impl<'a> Request<'a> {
    fn bare(signed: &'a str, expect: &'a Expect<'a>) -> Self {
        Self { signed, carrier: None, proof: None, contents: None, expect }
    }
}

impl Verifier {
    /// A verifier that trusts the keys in `keyring`, and no others.
    pub fn new(keyring: Keyring) -> Self {
        Self { keyring: keyring.into(), trust: None }
    }

    /// Also trusts these logs and witnesses, so that a receipt with a proof reaches [`Level::L2`].
    #[must_use]
    pub fn trusting_logs(self, trust: Trust) -> Self {
        Self { trust: Some(trust), ..self }
    }

    /// The keys that this verifier trusts.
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

    /// Verifies the receipt inside an MCP result, an A2A artifact or a local output, and compares
    /// the receipt with that output. A started receipt or a proof beside the receipt is verified
    /// too.
    ///
    /// # Errors
    ///
    /// With [`MissingReceipt`](crate::Reason::MissingReceipt) if the output has no receipt, and
    /// otherwise with the first check that fails.
    pub fn verify_attached<'a>(
        &self,
        output: impl Into<Json<'a>>,
        expect: &Expect,
    ) -> Result<Verified, Rejection> {
        self.verify_with_started(output.into(), expect, || expect.for_companions())
    }

    /// Like [`verify_attached`](Self::verify_attached). `of_started` says what to expect of a
    /// started receipt, if the output has one.
    pub(crate) fn verify_with_started<'a>(
        &self,
        output: Json,
        expect: &Expect,
        of_started: impl FnOnce() -> Expect<'a>,
    ) -> Result<Verified, Rejection> {
        let (signed, carrier) = carrier::attached(output)?;
        let proof = carrier.proof(PROOF_MEMBER);
        let request = Request {
            carrier: Some(carrier),
            proof: proof.as_deref(),
            ..Request::bare(&signed, expect)
        };
        let verified = self.run(&[request]).swap_remove(0)?;
        if let Some(member) = carrier.member(STARTED_MEMBER) {
            let (started, expect) = (carrier.as_started(member)?, of_started());
            let proof = carrier.proof(STARTED_PROOF_MEMBER);
            let request = Request { proof: proof.as_deref(), ..Request::bare(&started, &expect) };
            self.run(&[request]).swap_remove(0)?;
        }
        Ok(verified)
    }

    /// Verifies many receipts. This is faster than one at a time, with the same verdicts.
    #[must_use = "each receipt has its own verdict"]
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

    /// Verifies one path, leaf first and root last. `expect` applies to the leaf alone.
    ///
    /// # Errors
    ///
    /// With the first check that fails. Each check runs over the whole path before the next check
    /// begins.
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

    pub(crate) fn run(&self, requests: &[Request]) -> Vec<Result<Verified, Rejection>> {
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
            .map(|(request, standing)| {
                let payload = fits(request)
                    .then(|| payloads.next())
                    .flatten()
                    .unwrap_or_else(|| Err(Rejection::too_large()));
                let verified = match payload {
                    Ok(payload) => self.go_on(&payload, request, standing.evidence),
                    Err(rejection) => Err(standing.explain(rejection)),
                };
                verified.map_err(|rejection| rejection.of(request.signed))
            })
            .collect()
    }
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
