//! How a checker verifies the receipts of one performer as they arrive.

use alloc::{string::String, vec::Vec};
use core::time::Duration;

use super::{Nonces, seen::Seen};
use crate::{
    encoding::{Timestamp, base64, json::Json},
    receipt::{
        RECEIPT_MEMBER, Reason, Rejection,
        carrier::{PROOF_MEMBER, STARTED_MEMBER, STARTED_PROOF_MEMBER, envelope},
    },
    sign::Work,
    verify::{Expect, Verified, Verifier},
};

/// How long before its call was sent a receipt may be dated, unless the checker is told otherwise.
const DEFAULT_MAX_AGE: Duration = Duration::from_secs(5 * 60);

/// How long before the checker started a receipt may be dated, unless it is told otherwise. Clocks
/// differ, and some signers write whole seconds.
const BEFORE_START: Duration = Duration::from_secs(2);

/// How the receipts of one performer are checked as they arrive, and which have been seen.
#[derive(Debug)]
#[must_use]
pub struct Checking {
    pub(crate) verifier: Verifier,
    pub(crate) performer_id: String,
    max_age: Option<Duration>,
    started: Option<Timestamp>,
    already_rounded: bool,
    requires_log: bool,
    pub(crate) only_warns: bool,
    challenges: Option<Nonces>,
    seen: Seen,
}

/// A receipt that a checker verified against its call and its result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Accepted {
    /// What it says.
    pub verified: Verified,
    /// The lines for a journal: its started receipt, if that came along, and then itself. One
    /// that came with a proof is in an [envelope](crate::bundle::envelope) with it.
    pub journal_lines: Vec<String>,
    /// In A2A: what the receipt covers of each part, in the form of A2A 1.0, such as
    /// `{"text":"hi"}`.
    pub parts: Vec<serde_json::Value>,
    /// In A2A: the id under which the artifact came. No receipt covers it, and a message has none.
    pub artifact_id: Option<String>,
}

impl Checking {
    /// Accepts receipts from this one performer, so that no other in the keyring can answer for it.
    pub fn new(verifier: Verifier, performer_id: impl Into<String>) -> Self {
        Self {
            verifier,
            performer_id: performer_id.into(),
            max_age: None,
            started: None,
            already_rounded: false,
            requires_log: false,
            only_warns: false,
            #[cfg(feature = "std")]
            challenges: Some(Nonces::new(crate::crypto::random_bytes())),
            #[cfg(not(feature = "std"))]
            challenges: None,
            seen: Seen::default(),
        }
    }

    /// How long before its call was sent a receipt may be dated, to allow for a slow clock.
    ///
    /// By default that is five minutes. A receipt that does not repeat its call's challenge may
    /// also be dated only two seconds before the checker started, since an earlier checker may have
    /// accepted it already. This replaces both rules.
    pub fn max_age(self, max_age: Duration) -> Self {
        Self { max_age: Some(max_age), ..self }
    }

    /// Says when the checker started. By default, that is when it sees its first message.
    pub fn started_at(self, time: Timestamp) -> Self {
        Self { started: Some(time), ..self }
    }

    /// Says that messages passed through JavaScript values: see [`Expect::already_rounded`].
    pub fn already_rounded(self) -> Self {
        Self { already_rounded: true, ..self }
    }

    /// Demands proof that a log holds each receipt.
    pub fn require_log(self) -> Self {
        Self { requires_log: true, ..self }
    }

    /// Lets an MCP result through when its receipt fails, with a warning. It is for a rollout, in
    /// which some servers do not sign yet, and it protects the client from nothing.
    pub fn warn_only(self) -> Self {
        Self { only_warns: true, ..self }
    }

    /// Derives the challenges for MCP calls from `seed`, which must be fresh random bytes. Only a
    /// build without `std` needs this, and it sends no challenges otherwise.
    pub fn challenge_seed(self, seed: [u8; 32]) -> Self {
        Self { challenges: Some(Nonces::new(seed)), ..self }
    }

    /// Random text for a request. A receipt that repeats it was signed for that very request.
    pub(crate) fn challenge(&mut self) -> Option<String> {
        Some(base64::encode_url(&self.challenges.as_mut()?.next()[..16]))
    }

    pub(crate) fn sends_challenges(&self) -> bool {
        self.challenges.is_some()
    }

    pub(crate) fn note_time(&mut self, now: Timestamp) {
        self.started.get_or_insert(now);
    }

    /// Verifies the receipts in `holder`, which is the `_meta` or `metadata` of `output`.
    pub(crate) fn verify(
        &self,
        work: &Work,
        sent: Timestamp,
        output: Json,
        holder: Option<Json>,
        now: Timestamp,
    ) -> Result<Accepted, Rejection> {
        let expect = || {
            let expect = Expect::method(work.method()).performer(self.performer_id.as_str());
            let expect = expect.inputs_hash(work.inputs());
            let expect = if self.requires_log { expect.require_log() } else { expect };
            if self.already_rounded { expect.already_rounded() } else { expect }
        };
        let max_age = self.max_age.unwrap_or(DEFAULT_MAX_AGE).saturating_add(now.since(sent));
        let fresh = expect().max_age_at(max_age, now);
        let verified = self.verifier.verify_with_started(output, &fresh, expect)?;

        let member = |name| holder?.get(name)?.as_str().map(String::from);
        let line = |signed: String, proof| match member(proof) {
            Some(proof) => envelope(&signed, Some(&proof)),
            None => signed,
        };
        let own = member(RECEIPT_MEMBER).map(|signed| line(signed, PROOF_MEMBER));
        let started = member(STARTED_MEMBER).map(|signed| line(signed, STARTED_PROOF_MEMBER));
        let journal_lines = started.into_iter().chain(own).collect();
        Ok(Accepted { verified, journal_lines, parts: Vec::new(), artifact_id: None })
    }

    /// Whether a receipt that repeats no challenge comes for the first time. It may come again only
    /// for the same call.
    pub(crate) fn is_new(&mut self, receipt: &Verified, call: u64) -> Result<bool, Rejection> {
        let early = self.started.map_or(Duration::ZERO, |started| started.since(receipt.ts));
        if self.max_age.is_none() && early > BEFORE_START {
            let seconds = early.as_secs();
            let detail = format_args!(
                "the receipt is dated {seconds} seconds before this checker started, so it may be \
                 a replay; if the signer's clock is slow, set a maximum age"
            );
            return Err(Rejection::new(Reason::Stale, detail));
        }
        self.is_unseen(receipt, call)
    }

    /// The same, however long before the checker started the receipt is dated.
    pub(crate) fn is_unseen(&mut self, receipt: &Verified, call: u64) -> Result<bool, Rejection> {
        self.seen.is_new(receipt.ts, receipt.id, call)
    }
}
