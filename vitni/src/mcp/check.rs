//! What a checker does when a call begins and when it ends.

use alloc::string::{String, ToString};

use super::{
    Forward, Parcel, Step,
    call::Call,
    message::{Flaw, Message},
    tasks::Task,
};
use crate::{
    encoding::{
        Timestamp,
        json::{self, Edit, Json, Node, Object},
    },
    gateway::Checking,
    receipt::{
        MAX_RECEIPT_BYTES, RECEIPT_MEMBER, Reason, Receipt, Rejection,
        content::{ContentHash, Form, Kept},
        ext::CHALLENGE,
    },
    verify::Verified,
};

impl Checking {
    /// Adds a challenge to a call that has none.
    pub(super) fn challenge_call(&mut self, call: &Call, params: Option<Node>) -> Forward {
        let mut edit = || {
            let has_none =
                |params: &Node| params.get("_meta").and_then(|it| it.present(CHALLENGE)).is_none();
            let (params, challenge) = (params.filter(has_none)?, self.challenge()?);
            let edit = Edit::nested(params, &["_meta", CHALLENGE], json::quote(&challenge))?;
            call.work.known().ext.challenge = Some(challenge);
            call.state().has_fresh_challenge = true;
            Some(edit)
        };
        edit().into()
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
        let verified = &accepted.verified;
        require_same_answers(verified, call)?;
        if self.is_new_answer(verified, call)? {
            let hash =
                ContentHash { hash: verified.outputs_hash, exact: verified.ext.exact_outputs };
            let form = verified.outputs_matched().unwrap_or(Form::McpResult);
            let kept = call.is_kept.then(|| Kept::new(hash, result.raw().as_bytes(), form));
            call.store_request(step);
            step.files.extend(kept.map(Parcel::Content));
            step.accepted.push(accepted);
        }
        Ok(())
    }

    /// Whether a receipt comes for the first time. It may come again only for the same call.
    fn is_new_answer(&mut self, receipt: &Verified, call: &Call) -> Result<bool, Rejection> {
        let mut state = call.state();
        let serial = state.task.map_or(call.serial, Task::serial);
        let Some(signed) = &receipt.ext.challenge else { return self.is_new(receipt, serial) };
        match &call.work.known().ext.challenge {
            // No other call can accept this receipt, so the checker need not remember it.
            Some(sent) if sent == signed && state.has_fresh_challenge && state.task.is_none() => {
                Ok(state.accepted.replace(receipt.id) != Some(receipt.id))
            }
            Some(sent) if sent == signed => self.is_unseen(receipt, serial),
            // A checker that is nearer to the server may have added the challenge.
            None if !self.sends_challenges() => self.is_new(receipt, serial),
            _ => {
                let detail = "the receipt has the challenge of another call";
                Err(Rejection::new(Reason::Replayed, detail))
            }
        }
    }
}

/// Other implementations sign neither answers nor a challenge. A signer that signs a challenge
/// would have signed the answers, so they did not reach it.
fn require_same_answers(receipt: &Receipt, call: &Call) -> Result<(), Rejection> {
    let covers_answers = receipt.ext.answers.is_some() || receipt.ext.challenge.is_some();
    if covers_answers && receipt.ext.answers != call.work.known().ext.answers {
        let detail = "the receipt is for other answers than those in inputResponses";
        return Err(Rejection::new(Reason::InputsMismatch, detail));
    }
    Ok(())
}

/// The record of a refused reply. The tool may have run and been paid for, and this is the
/// evidence.
pub(super) fn refusal(
    call: &Call,
    result: Option<Node>,
    why: &Rejection,
    now: Timestamp,
) -> Parcel {
    let signed = result.and_then(|result| result.get("_meta")?.get_str(RECEIPT_MEMBER));
    let signed = signed.filter(|signed| signed.len() <= MAX_RECEIPT_BYTES).map(String::from);
    Parcel::Refused(json::infallible_text(&Object(&[
        ("detail", &why.to_string()),
        ("inputs_hash", &call.work.inputs().hash),
        ("method", &call.work.method().as_str()),
        ("reason", &why.reason()),
        ("signed_receipt", &signed),
        ("ts", &now),
    ])))
}
