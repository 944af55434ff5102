//! Takes a batch apart, and puts together what becomes of its messages.

use alloc::{format, string::String, vec::Vec};

use super::{
    Forward, Step,
    message::{self, INVALID_REQUEST, Message},
};

/// The most messages in a batch. A tiny one can call for a long error or warning.
const MAX_BATCH: usize = 10_000;

/// Handles a message, or each in a batch.
pub(super) fn each_message(
    bytes: &[u8],
    mut handle: impl FnMut(&Message, &mut Step) -> Forward,
) -> Step {
    let (message, mut step) = (Message::read(bytes), Step::default());
    let root = message.document.root();
    if !root.is_array() {
        step.forward = handle(&message, &mut step);
        return step;
    }
    if root.items().nth(MAX_BATCH).is_some() {
        let why = format!("a batch has over {MAX_BATCH} messages");
        step.reply = Some(message::error(None, INVALID_REQUEST, &why));
        step.warnings.push(format!("dropped a message: {why}"));
        return Step { forward: Forward::Dropped, ..step };
    }
    let (mut forwards, mut replies, mut is_changed) = (Vec::new(), Vec::new(), false);
    for item in root.items() {
        let forward = handle(&Message::read(item.raw().as_bytes()), &mut step);
        is_changed |= forward != Forward::Unchanged;
        replies.extend(step.reply.take());
        match forward {
            Forward::Unchanged => forwards.push(item.raw().into()),
            Forward::Edited(edit) => forwards.push(edit.applied_to(item.raw())),
            Forward::Rewritten(text) => forwards.push(text),
            Forward::Dropped => {}
        }
    }
    let batch = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(",")));
    step.reply = batch(replies);
    if is_changed {
        step.forward = batch(forwards).map_or(Forward::Dropped, Forward::Rewritten);
    }
    step
}
