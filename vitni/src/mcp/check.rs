//! What a checker does when a call ends.

use alloc::{collections::BTreeMap, string::String, vec::Vec};
use core::time::Duration;

use super::{
    Step,
    call::Call,
    message::{Flaw, Message, ambiguity},
};
use crate::{
    Expect, Hash, RECEIPT_MEMBER, Reason, Rejection, Timestamp, Verified, Verifier, Work, bundle,
    content::ContentHash,
    input::STARTED_MEMBER,
    json::{Json, Node},
    log::{PROOF_MEMBER, STARTED_PROOF_MEMBER},
};

/// How long before its call was sent a receipt may be dated, unless the checker is told otherwise.
pub const DEFAULT_MAX_AGE: Duration = Duration::from_secs(5 * 60);

/// How many receipts are remembered. Those dated before all of them are refused as stale.
const MAX_SEEN: usize = 250_000;

/// How the receipts of one performer are checked as they arrive, and which have been seen.
#[derive(Debug)]
#[must_use]
pub struct Checking {
    verifier: Verifier,
    performer_id: String,
    max_age: Duration,
    already_rounded: bool,
    requires_log: bool,
    /// The call that each receipt came for.
    seen: BTreeMap<(Timestamp, Hash), u64>,
    forgotten_until: Option<Timestamp>,
}

/// A receipt that a checker verified against its call and its result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Accepted {
    /// What it says.
    pub verified: Verified,
    /// The lines for a journal: its started receipt, if that came along, and then itself. One
    /// that came with a proof is in an [envelope](bundle::envelope) with it.
    pub journal_lines: Vec<String>,
}

impl Checking {
    /// Accepts receipts from this one performer, so that no other in the keyring can answer for it.
    pub fn new(verifier: Verifier, performer_id: impl Into<String>) -> Self {
        Self {
            verifier,
            performer_id: performer_id.into(),
            max_age: DEFAULT_MAX_AGE,
            already_rounded: false,
            requires_log: false,
            seen: BTreeMap::new(),
            forgotten_until: None,
        }
    }

    /// How long before its call was sent a receipt may be dated.
    pub fn max_age(self, max_age: Duration) -> Self {
        Self { max_age, ..self }
    }

    /// Says that messages passed through JavaScript values: see [`Expect::already_rounded`].
    pub fn already_rounded(self) -> Self {
        Self { already_rounded: true, ..self }
    }

    /// Demands proof that a log holds each receipt.
    pub fn require_log(self) -> Self {
        Self { requires_log: true, ..self }
    }

    pub(super) fn result(
        &mut self,
        call: &Call,
        message: &Message,
        result: Node,
        now: Timestamp,
        step: &mut Step,
    ) -> Result<(), Rejection> {
        if let Some(Flaw::Value(error)) = &message.flaw {
            return Err(Rejection::new(Reason::Malformed, error));
        }
        let meta = result.get("_meta").map(Json::from);
        let accepted = self.verify(&call.work, call.sent, result.into(), meta, now)?;
        if self.is_new(&accepted.verified, call.serial)? {
            let (hash, exact) =
                (accepted.verified.outputs_hash, accepted.verified.ext.exact_outputs);
            call.keep(ContentHash { hash, exact }, result.raw().as_bytes(), step);
            step.accepted.push(accepted);
        }
        Ok(())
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
        let max_age = self.max_age.saturating_add(now.since(sent));
        let verified = self.verifier.verify_attached(output, &expect().max_age_at(max_age, now))?;

        let member = |name| holder?.get(name)?.as_str().map(String::from);
        let started = member(STARTED_MEMBER);
        if let Some(started) = &started {
            let expect = member(STARTED_PROOF_MEMBER).iter().fold(expect(), Expect::offered_proof);
            verified.require_parent(self.verifier.verify(started, &expect)?.id)?;
        }
        let line = |signed: String, proof| match member(proof) {
            Some(proof) => bundle::envelope(&signed, Some(&proof)),
            None => signed,
        };
        let own = member(RECEIPT_MEMBER).map(|signed| line(signed, PROOF_MEMBER));
        let started = started.map(|signed| line(signed, STARTED_PROOF_MEMBER));
        let journal_lines = started.into_iter().chain(own).collect();
        Ok(Accepted { verified, journal_lines })
    }

    /// Whether a receipt comes for the first time. It may come again only for the same call.
    pub(crate) fn is_new(&mut self, receipt: &Verified, call: u64) -> Result<bool, Rejection> {
        if self.forgotten_until.is_some_and(|until| receipt.ts <= until) {
            let detail = "the receipt is too old to tell whether it has been seen before";
            return Err(Rejection::new(Reason::Stale, detail));
        }
        let key = (receipt.ts, receipt.id);
        match self.seen.get(&key) {
            Some(earlier) if *earlier == call => return Ok(false),
            Some(_) => {
                let detail = format_args!("the receipt {} came for an earlier call", receipt.id);
                return Err(Rejection::new(Reason::Replayed, detail));
            }
            None => self.seen.insert(key, call),
        };
        if self.seen.len() > MAX_SEEN {
            self.forgotten_until = self.seen.pop_first().map(|((ts, _), _)| ts);
        }
        Ok(true)
    }
}

/// Fails unless every client would take a server's message for the same thing.
pub(super) fn well_formed(message: &Message) -> Result<(), Rejection> {
    let malformed = |detail: &str| Err(Rejection::new(Reason::Malformed, detail));
    if let Some(Flaw::Unreadable(error)) = &message.flaw {
        return malformed(&alloc::format!("the message is not JSON: {error}"));
    }
    let root = message.document.root();
    let nested = ["result", "params"].into_iter().filter_map(|name| root.get(name));
    let is_of_task = |object: &Node| object.get("taskId").is_some();
    let unclear = || nested.filter(is_of_task).find_map(|it| ambiguity(it, &["taskId", "result"]));
    if let Some(why) = message.opacity().or_else(unclear) {
        return Err(Rejection::new(Reason::AmbiguousContent, why));
    }
    Json::from(root)
        .refuse_repeats()
        .map_err(|error| Rejection::new(Reason::AmbiguousContent, error))?;
    let kinds = [message.get("method"), root.get("result"), message.get("error")];
    match kinds.map(|kind| kind.is_some()) {
        [true, false, false] if message.method().is_some() => Ok(()),
        [false, true, false] | [false, false, true] => Ok(()),
        _ => malformed("the message is not exactly one of a request, a result and an error"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Keyring, Performer, SigningKey, Stamp};

    /// This sits inside the crate so that it can fill the memory without signing for each place.
    #[test]
    fn a_receipt_that_has_been_forgotten_is_stale_rather_than_new() {
        let performer = Performer::new("srv", "k", SigningKey::ed25519(&[7; 32]));
        let mut keyring = Keyring::new();
        keyring.trust(&performer).unwrap();
        let verifier = Verifier::new(keyring);
        let at = |millis| Timestamp::from_unix_millis(millis).unwrap();
        let [oldest, next] = [0, 1].map(|millis| {
            let stamp = Stamp { ts: at(millis), nonce: [0; 32] };
            let signed = performer.sign_at(Action::local("x", "", "").unwrap(), stamp).unwrap();
            verifier.verify(&signed, &Expect::any()).unwrap()
        });
        let mut checking = Checking::new(verifier, "srv");
        checking.seen = (1..MAX_SEEN as i64).map(|n| ((at(1 + n), next.id), 0)).collect();

        let mut is_new = |receipt, call| checking.is_new(receipt, call).map_err(|it| it.reason());
        assert_eq!(is_new(&oldest, 1), Ok(true));
        assert_eq!(is_new(&oldest, 2), Err(Reason::Replayed));
        assert_eq!(is_new(&next, 3), Ok(true));
        assert_eq!(is_new(&next, 3), Ok(false));
        assert_eq!(is_new(&oldest, 4), Err(Reason::Stale));
    }
}
