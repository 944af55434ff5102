//! Level L2: what the proofs at hand show of each receipt.
//!
//! Proofs are checked before the protocol's steps. Those steps reject a revoked key, and a proof
//! can show that the receipt was logged while the key was still safe.

use alloc::{
    boxed::Box,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Expect, Request};
use crate::{
    log::{Entry, LogError, Logged, Proof, Trust},
    receipt::{LogPolicy, Reason, Receipt, Rejection},
    verify::{
        Keyring, Revocation,
        bare::registry::{self, Keys},
    },
};

/// What is known of a receipt's place in a log.
pub(super) enum Evidence {
    Absent,
    /// There is a proof, and no log is trusted.
    Unchecked,
    /// Every proof fails. The error is that of the first proof that was tried.
    Bad(String),
    /// The good proof that shows the receipt to have been logged earliest.
    Good(Box<Logged>),
}

/// Checks the proofs for each request, and pairs each result with the keyring.
pub(super) fn gather<'a>(
    requests: &[Request],
    keyring: &'a Keyring,
    trust: Option<&Trust>,
) -> Vec<Standing<'a>> {
    let unproved = |_| Standing {
        keyring,
        evidence: Evidence::Absent,
        shortfall: None,
        is_late: false.into(),
    };
    let mut all: Vec<_> = requests.iter().map(unproved).collect();
    let (mut entries, mut asked) = (Vec::new(), Vec::new());
    for (request, standing) in requests.iter().zip(&mut all) {
        let Expect { proofs, proof_stores, .. } = request.expect;
        if request.proof.is_none() && proofs.is_empty() && proof_stores.is_empty() {
            continue;
        }
        let Some((trust, entry)) = trust.and_then(|t| Some((t, Entry::of(request.signed).ok()?)))
        else {
            standing.evidence = Evidence::Unchecked;
            continue;
        };
        if let Some(proof) = request.proof {
            let proof = Proof::parse(proof.as_bytes());
            standing.evidence.add(proof.and_then(|proof| proof.verify(&entry, trust)));
        }
        // The receipt's own proof is tried first, since its error is more useful than hearing that
        // some other proof is for another receipt.
        let is_own = |proof: &&Result<Proof, _>| proof.as_ref().is_ok_and(|p| p.is_for(&entry));
        let others = proofs.iter().take(usize::from(!request.expect.is_for_companions));
        for proof in proofs.iter().filter(is_own).chain(others) {
            let proof = proof.as_ref().map_err(Clone::clone);
            standing.evidence.add(proof.and_then(|proof| proof.verify(&entry, trust)));
        }
        entries.push(entry);
        asked.push(standing);
    }
    // The requests of one batch have the same stores, and a store finds many proofs at once faster
    // than one at a time.
    let Some((first, trust)) = requests.first().zip(trust) else { return all };
    for store in &first.expect.proof_stores {
        let (proofs, shortfall) = (store.proofs(&entries, trust), store.shortfall(trust));
        for (at, (entry, standing)) in entries.iter().zip(&mut asked).enumerate() {
            match proofs.as_ref().map(|proofs| proofs.get(at)) {
                Ok(Some(Some(proof))) => standing.add_stored(proof.verify(entry, trust), shortfall),
                Ok(_) => {}
                Err(cause) => standing.evidence.add(Err(cause)),
            }
        }
    }
    all
}

impl Evidence {
    fn add(&mut self, outcome: Result<Logged, impl ToString>) {
        let rank = |logged: &Logged| (logged.time.is_none(), logged.time);
        match (&*self, outcome) {
            (Self::Good(best), Ok(logged)) if rank(best) <= rank(&logged) => {}
            (_, Ok(logged)) => *self = Self::Good(logged.into()),
            (Self::Absent, Err(error)) => *self = Self::Bad(error.to_string()),
            (_, Err(_)) => {}
        }
    }

    /// Gives the good proof, if any. Fails if every proof is bad, or a required proof is missing.
    pub(super) fn require(
        self,
        receipt: &Receipt,
        is_required: bool,
    ) -> Result<Option<Box<Logged>>, Rejection> {
        let lack = match self {
            Self::Good(logged) => return Ok(Some(logged)),
            Self::Bad(error) => return Err(Rejection::new(Reason::BadProof, error)),
            Self::Absent => "has no proof that a log holds it",
            Self::Unchecked => "has a proof that cannot be checked, since no log is trusted",
        };
        if receipt.log_policy == LogPolicy::LoggedRequired {
            let detail = format_args!("the receipt is marked logged_required, and {lack}");
            Err(Rejection::new(Reason::ProofRequired, detail).about("log_policy"))
        } else if is_required {
            Err(Rejection::new(Reason::ProofRequired, format_args!("the receipt {lack}")))
        } else {
            Ok(None)
        }
    }
}

/// The keyring as it stands for one receipt: a key that was revoked only after the receipt was
/// logged does not count as revoked for that receipt. A proof excuses no other fault.
pub(super) struct Standing<'a> {
    keyring: &'a Keyring,
    pub(super) evidence: Evidence,
    /// What a store that gave a good proof lacks for an earlier one.
    shortfall: Option<&'static str>,
    /// Whether an earlier proof could have excused the key's revocation.
    is_late: AtomicBool,
}

impl Standing<'_> {
    fn add_stored(&mut self, outcome: Result<Logged, LogError>, shortfall: Option<&'static str>) {
        match (outcome, shortfall) {
            (Err(error @ (LogError::TooFewWitnesses { .. } | LogError::NoQuorum)), Some(lack)) => {
                self.evidence.add(Err(format_args!("{error}; {lack}")));
            }
            (outcome, _) => {
                self.shortfall = self.shortfall.or(shortfall.filter(|_| outcome.is_ok()));
                self.evidence.add(outcome);
            }
        }
    }

    /// Adds to a rejection for a revoked key why no proof saved the receipt, and what might.
    pub(super) fn explain(&self, rejection: Rejection) -> Rejection {
        let why = match &self.evidence {
            _ if rejection.reason() != Reason::RevokedKey => return rejection,
            Evidence::Absent | Evidence::Unchecked => return rejection,
            Evidence::Bad(error) => error.clone(),
            Evidence::Good(logged) => match logged.time {
                Some(time) => {
                    format!(
                        "is not known to have been safe after the receipt was logged, at {time}"
                    )
                }
                None => "the receipt's proof has no trusted timestamp".into(),
            },
        };
        let lack = self.shortfall.filter(|_| self.is_late.load(Relaxed));
        let lack = lack.map(|lack| format!("; {lack}")).unwrap_or_default();
        let detail = format_args!("{}, and {why}{lack}", rejection.detail());
        Rejection::new(Reason::RevokedKey, detail).about("kid")
    }
}

impl Keys for Standing<'_> {
    fn entry(&self, performer_id: &str, kid: &str) -> Option<registry::RegisteredKey> {
        let mut entry = self.keyring.entry(performer_id, kid)?;
        if let Evidence::Good(logged) = &self.evidence
            && let Some(Revocation::Since(safe_until)) =
                self.keyring.get(performer_id, kid)?.validity().revocation
        {
            entry.is_revoked = !logged.is_before(safe_until);
            self.is_late.store(entry.is_revoked, Relaxed);
        }
        Some(entry)
    }
}
