//! What a relay wants done about one message.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use super::{Accepted, Draft, Outbox, Parcel, RequestId, Seal};
use crate::{
    encoding::{
        Hash,
        json::{Edit, quote},
    },
    receipt::carrier::{PROOF_MEMBER, STARTED_MEMBER, STARTED_PROOF_MEMBER},
    sign::{Work, seal::Progress},
};

/// Marks a [`Hole`] in a message. No JSON text holds this character.
pub(super) const HOLE: char = '\0';

/// What goes into a message once it has been signed.
#[derive(Debug)]
pub(super) enum Hole {
    /// A result's receipt, and the started receipt that travels with it.
    Receipt { own: Seal, started: Option<Seal> },
    /// The started receipt that a request names as its parent.
    Parent(Seal),
}

/// What to do about one message: [`post`](Self::post) the step to an outbox, wait until it
/// [`is_ready`](Self::is_ready), [`finish`](Self::finish) it, and send.
#[derive(Debug, Default)]
#[must_use]
#[non_exhaustive]
pub struct Step {
    /// The receipts that a signer is to sign.
    pub drafts: Vec<Draft>,
    /// The receipts that a checker verified, and had not seen before.
    pub accepted: Vec<Accepted>,
    /// What else there is to store: content that is [kept](super::Relay::keeping), the records of
    /// tasks, and refused replies.
    pub files: Vec<Parcel>,
    /// The client's requests that now await a reply.
    #[doc(hidden)]
    pub opened: Vec<RequestId>,
    /// The tool calls among them.
    pub calls: Vec<Work>,
    /// An answer to send back to where the message came from.
    pub reply: Option<String>,
    /// Lines for the operator. They are safe to print.
    pub warnings: Vec<String>,
    /// For each call or result that was refused, a [reason](crate::Reason) or `unavailable`.
    pub refusals: Vec<&'static str>,
    /// Whether the client asked for a stream of notifications, which has no end of its own.
    pub is_listening: bool,
    pub(super) forward: Forward,
    /// One for each [`HOLE`] in `forward`, in order.
    pub(super) holes: Vec<Hole>,
    pub(super) awaited: Vec<Seal>,
    /// The started receipts that have to be on disk before the message goes on.
    pub(super) starts: Vec<Seal>,
    /// By task: the receipt that has to be in the journal before the task's record is stored.
    pub(super) records_follow: BTreeMap<Hash, Seal>,
}

/// What to pass on in place of a message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Forward {
    /// The message, byte for byte.
    #[default]
    Unchanged,
    /// The message, with a new `_meta`, `capabilities` or, in an error, `data`.
    Edited(Edit),
    /// This text.
    Rewritten(String),
    /// Nothing.
    Dropped,
}

impl From<Option<Edit>> for Forward {
    fn from(edit: Option<Edit>) -> Self {
        edit.map_or(Self::Unchanged, Self::Edited)
    }
}

impl Forward {
    /// What goes on in place of `message`, which must be the one that the step was for.
    pub fn instead_of(self, mut message: Vec<u8>) -> Option<Vec<u8>> {
        match self {
            Self::Unchanged => {}
            Self::Edited(edit) => edit.apply(&mut message),
            Self::Rewritten(text) => message = text.into(),
            Self::Dropped => return None,
        }
        Some(message)
    }
}

impl Step {
    /// A step that passes nothing on.
    pub(super) fn dropping() -> Self {
        Self { forward: Forward::Dropped, ..Self::default() }
    }

    /// Hands the receipts and files over to `outbox`. Do so before the relay sees another message.
    /// `owner` comes back in the errands for them.
    pub fn post(mut self, outbox: &mut Outbox, owner: u64) -> Self {
        for file in self.files.drain(..) {
            let follows = match &file {
                Parcel::Task(name, _) => self.records_follow.get(name),
                _ => None,
            };
            self.awaited.extend(outbox.post_file(file, follows, owner));
        }
        let accepted = self.accepted.drain(..);
        self.awaited.extend(accepted.filter_map(|it| outbox.post_accepted(it, owner)));
        for draft in self.drafts.drain(..) {
            self.awaited.push(draft.seal.clone());
            outbox.post_draft(draft, owner);
        }
        self
    }

    /// Whether all that was posted is on disk, or has failed and waits for another try. A result
    /// goes on in either case, since its action has happened.
    pub fn is_ready(&self) -> bool {
        self.awaited.iter().rev().all(|seal| seal.progress() != Progress::UnderWay)
    }

    /// Whether the step's started receipts are on disk. If not, its calls must not run: give the
    /// step to [`Relay::refuse_unstarted`](super::Relay::refuse_unstarted).
    pub fn has_started(&self) -> bool {
        self.starts.iter().all(|seal| seal.progress() == Progress::Recorded)
    }

    /// What to pass on. If you signed the drafts yourself, give a seal for each, in order; a step
    /// that was posted needs none.
    ///
    /// A result whose receipt could not be signed goes on with a null receipt, which checkers take
    /// for a missing one.
    pub fn finish(mut self, seals: &[Seal]) -> Forward {
        for (draft, seal) in self.drafts.iter().zip(seals) {
            let (given, mut own) = (seal.contents().clone(), draft.seal.contents());
            (own.signed, own.proof, own.progress) = (given.signed, given.proof, given.progress);
        }
        let (Forward::Rewritten(text) | Forward::Edited(Edit { value: text, .. })) =
            &mut self.forward
        else {
            return self.forward;
        };
        let mut rest = Vec::new();
        // From the end, since that is where a receipt goes, and a result may be long.
        for hole in self.holes.iter().rev() {
            if let Some(at) = text.rfind(HOLE) {
                rest.extend([text.split_off(at + 1), hole.filling().unwrap_or("null".into())]);
                text.pop();
            }
        }
        text.extend(rest.into_iter().rev());
        self.forward
    }
}

impl Hole {
    /// A JSON value, and any members that follow it.
    fn filling(&self) -> Option<String> {
        let (own, started) = match self {
            Self::Parent(started) => return Some(started.contents().as_parent.as_ref()?.to_json()),
            Self::Receipt { own, started } => {
                (own.contents(), started.as_ref().map(Seal::contents))
            }
        };
        let mut text = quote(own.signed.as_ref()?);
        let beside = [
            (PROOF_MEMBER, own.proof.as_ref()),
            (STARTED_PROOF_MEMBER, started.as_ref().and_then(|it| it.proof.as_ref())),
            (STARTED_MEMBER, started.as_ref().and_then(|it| it.signed.as_ref())),
        ];
        for (name, value) in beside {
            text.extend(value.map(|value| format!(r#","{name}":{}"#, quote(value))));
        }
        Some(text)
    }
}
