//! What a checker does when a call ends.

use super::{
    Step,
    call::Call,
    message::{Flaw, Message, ambiguity},
};
use crate::{
    encoding::{
        Timestamp,
        json::{Json, Node},
    },
    gateway::Checking,
    receipt::{
        Reason, Rejection,
        content::{ContentHash, Form},
    },
};

impl Checking {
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
            let form = accepted.verified.outputs_matched().unwrap_or(Form::McpResult);
            call.keep(ContentHash { hash, exact }, result.raw().as_bytes(), form, step);
            step.accepted.push(accepted);
        }
        Ok(())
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
