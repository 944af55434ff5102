use alloc::{string::String, vec::Vec};

use super::{Accepted, Draft, RequestId, Seal};
use crate::{encoding::json::Edit, receipt::content::ContentHash, sign::Work};

/// Marks where a receipt will go. No JSON text holds this character.
pub(super) const HOLE: char = '\0';

/// What to do about one message, in this order: sign the [`drafts`](Self::drafts), journal those
/// and the [`accepted`](Self::accepted) receipts, [`finish`](Self::finish), and send.
#[derive(Debug, Default)]
#[must_use]
#[non_exhaustive]
pub struct Step {
    /// The receipts that a signer is to sign.
    pub drafts: Vec<Draft>,
    /// The receipts that a checker verified, and had not seen before.
    pub accepted: Vec<Accepted>,
    /// The content of those receipts, if the relay is [keeping](super::Relay::keeping) it.
    pub kept: Vec<Kept>,
    /// The client's requests that now await a reply.
    pub opened: Vec<RequestId>,
    /// The tool calls among them.
    pub calls: Vec<Work>,
    /// An answer to send back to where the message came from.
    pub reply: Option<String>,
    /// Lines for the operator. They are safe to print.
    pub warnings: Vec<String>,
    pub(super) forward: Forward,
}

/// What to pass on in place of a message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Forward {
    /// The message, byte for byte.
    #[default]
    Unchanged,
    /// The message, with a new `_meta` or `capabilities` in its result.
    Edited(Edit),
    /// This text.
    Rewritten(String),
    /// Nothing.
    Dropped,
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

/// A call's arguments or result, and the hash to keep them under.
#[derive(Debug)]
pub struct Kept {
    /// The hash that the receipt has for them.
    pub hash: ContentHash,
    /// Their bytes as sent, less any members that the hash leaves out, such as `_meta`.
    pub bytes: Vec<u8>,
}

impl Step {
    /// What to pass on, given a seal for each draft, in order.
    ///
    /// A result whose draft has no seal, because signing failed, goes on with a null receipt, which
    /// checkers take for a missing one.
    pub fn finish(mut self, seals: &[Seal]) -> Forward {
        let (Forward::Rewritten(text) | Forward::Edited(Edit { value: text, .. })) =
            &mut self.forward
        else {
            return self.forward;
        };
        let mut rest = Vec::new();
        // From the end, since that is where a receipt goes, and a result may be long.
        for (index, draft) in self.drafts.iter().enumerate().rev() {
            if let Some(members) = draft.seal_with(seals.get(index))
                && let Some(hole) = text.rfind(HOLE)
            {
                rest.extend([text.split_off(hole + 1), members]);
                text.pop();
            }
        }
        text.extend(rest.into_iter().rev());
        self.forward
    }
}
