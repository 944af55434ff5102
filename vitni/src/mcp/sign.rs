//! What a signer does when a call ends.

use alloc::{
    borrow::Cow,
    format,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};
use spin::Once;

use super::{
    Forward, KEYS_CAPABILITY, Step, UPSTREAM_MEMBER,
    call::{Call, End, Hashed},
    message::{Flaw, Message},
    step::HOLE,
};
use crate::{
    encoding::{
        Hash, Timestamp,
        json::{self, Edit, Node},
    },
    receipt::{
        Cause, LogPolicy, RECEIPT_MEMBER, Status,
        carrier::STARTED_MEMBER,
        content::{ContentHash, Form},
    },
    sign::{Action, Performer, SignError, Stamp, UnsignedReceipt},
    verify::Keyring,
};

const INVALID_PARAMS: &str = "-32602";

/// How a [`Relay`](super::Relay) signs.
#[derive(Debug)]
#[must_use]
pub struct Signing {
    pub(super) advertisement: String,
    pub(super) log_policy: LogPolicy,
    nonce: [u8; 32],
}

/// A receipt to sign.
#[derive(Clone, Debug)]
pub struct Draft {
    action: Action,
    ts: Timestamp,
    nonce: [u8; 32],
    /// None if the receipt goes only to the journal.
    attachment: Option<Arc<Attachment>>,
}

#[derive(Debug)]
struct Attachment {
    started: Option<String>,
    /// What took the place of the hole, once the receipt was signed and journalled.
    text: Once<String>,
}

/// A call's latest receipt. A task's result may be asked for again, and then gets the same one.
#[derive(Debug)]
pub(super) struct Issued {
    outputs: ContentHash,
    draft: Draft,
}

/// What goes into a result's `_meta` for one [`Draft`].
#[derive(Clone, Debug)]
pub struct Seal(String);

impl Seal {
    /// The signed receipt.
    pub fn new(signed: &str) -> Self {
        Self(json::quote(signed))
    }

    /// Adds a string beside it, such as a log's proof.
    #[must_use]
    pub fn with_text(self, name: &str, text: &str) -> Self {
        Self(format!("{},{}:{}", self.0, json::quote(name), json::quote(text)))
    }
}

impl Draft {
    /// The first of the two steps of signing. Go on with [`Performer::complete`], or with
    /// [`UnsignedReceipt::finish`] for a key that is elsewhere.
    ///
    /// # Errors
    ///
    /// If the receipt would pass a limit.
    pub fn prepare<S>(&self, performer: &Performer<S>) -> Result<UnsignedReceipt, SignError> {
        performer.prepare(self.action.clone(), Stamp { ts: self.ts, nonce: self.nonce })
    }

    /// Whether the receipt goes out in a result. If not, it is lost unless it is journalled.
    pub fn is_attached(&self) -> bool {
        self.attachment.is_some()
    }

    /// The started receipt that travels with this one, if any does.
    pub fn started(&self) -> Option<&str> {
        self.attachment.as_ref()?.started.as_deref()
    }

    /// What fills this draft's hole, if it has one.
    pub(super) fn seal_with(&self, seal: Option<&Seal>) -> Option<String> {
        let Attachment { started, text } = &**self.attachment.as_ref()?;
        let Some(Seal(seal)) = seal else { return Some("null".into()) };
        let text = text.call_once(|| match started {
            Some(started) => format!(r#"{seal},"{STARTED_MEMBER}":"{started}""#),
            None => seal.clone(),
        });
        Some(text.clone())
    }
}

impl Signing {
    /// Advertises `keys`, and derives every nonce from `seed`, which must be fresh random bytes.
    pub fn new(keys: &Keyring, seed: [u8; 32]) -> Self {
        Self { advertisement: keys.advertisement(), log_policy: LogPolicy::BestEffort, nonce: seed }
    }

    /// Adds the keys to the capabilities in a result, under `group`.
    pub(super) fn advertise(&self, message: &Message, result: Node, group: &str) -> Forward {
        let path = ["capabilities", group, KEYS_CAPABILITY];
        let edit = Edit::nested(result, &path, self.advertisement.clone());
        edit.filter(|_| message.opacity().is_none()).map_or(Forward::Unchanged, Forward::Edited)
    }

    pub(super) fn end(
        &mut self,
        call: &Call,
        end: End,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        let mut issued = call.issued.lock();
        let (outputs, status) = match end {
            End::Result(message, result) => {
                let status = Status::of_mcp_result(result.into());
                (Hashed::of(message, Some(result), Form::McpResult), status)
            }
            End::Asked(message, result) => {
                let status = Status::Partial(Cause::InvalidInput);
                (Hashed::of(message, Some(result), Form::McpResult), status)
            }
            // Only a result is news once a call has ended.
            _ if issued.is_some() => return Forward::Unchanged,
            End::Error(message, error) => {
                let status = match error.get("code").map(Node::raw) {
                    Some(INVALID_PARAMS) => Status::Rejected(Cause::InvalidInput),
                    _ => Status::Failed(Cause::InternalError),
                };
                (Hashed::of(message, Some(error), Form::McpResult), status)
            }
            End::Undelivered => {
                let nothing = Hashed { hash: Hash::of(b"").into(), bytes: b"", fault: None };
                (nothing, Status::Failed(Cause::DeliveryFail))
            }
        };

        let earlier = issued.take().filter(|issued| issued.outputs == outputs.hash);
        let sealed = earlier.as_ref().and_then(|it| it.draft.attachment.as_ref()?.text.get());
        let forward = match end {
            End::Result(message, result) => {
                let fault = call.fault.as_ref().or(outputs.fault.as_ref());
                let edit = fault.cloned().map_or_else(|| attach(message, result, sealed), Err);
                let warning =
                    |why| format!("the receipt for {} is not attached: {why}", call.tool());
                edit.map_err(|why| step.warnings.push(warning(why))).ok()
            }
            _ => None,
        };
        let is_done = earlier.is_some() && (sealed.is_some() || forward.is_none());

        let mut draft = earlier.map(|issued| issued.draft).unwrap_or_else(|| {
            let form = if outputs.fault.is_some() { Form::Bytes } else { Form::McpResult };
            call.keep(outputs.hash, outputs.bytes, form, step);
            let action = call.work.end(outputs.hash, status, now).log_policy(self.log_policy);
            let is_undelivered = matches!(end, End::Undelivered);
            let action = if is_undelivered { action.status(status) } else { action };
            Draft { action, ts: now, nonce: self.next_nonce(), attachment: None }
        });
        if forward.is_some() && draft.attachment.is_none() {
            let started = call.work.started().map(String::from);
            draft.attachment = Some(Arc::new(Attachment { started, text: Once::new() }));
        }
        // While the first copy is still being signed, a second is signed too. It has the same id.
        step.drafts.extend((!is_done).then(|| draft.clone()));
        *issued = Some(Issued { outputs: outputs.hash, draft });
        forward.map_or(Forward::Unchanged, Forward::Edited)
    }

    /// The nonce is a branch off the chain, so that it does not give away the next one.
    fn next_nonce(&mut self) -> [u8; 32] {
        let derive = |label: u8| *Hash::of([&self.nonce[..], &[label]].concat()).digest();
        let [nonce, next] = [0, 1].map(derive);
        self.nonce = next;
        nonce
    }
}

/// Gives the result's `_meta` a receipt's member, holding `sealed` or else a hole.
fn attach(message: &Message, result: Node, sealed: Option<&String>) -> Result<Edit, String> {
    let value = sealed.cloned().unwrap_or_else(|| HOLE.into());
    let meta = result.present("_meta");
    if let Some(Flaw::Value(error)) = &message.flaw {
        return Err(error.to_string());
    }
    let edit = match meta {
        Some(meta) if meta.members().any(|(name, _)| as_upstream(&name).is_some()) => {
            let moved = meta.members().map(|(name, value)| {
                let name = as_upstream(&name).map_or(name, Cow::Owned);
                format!("{}:{},", json::quote(&name), value.raw())
            });
            let meta =
                format!(r#"{{{}"{RECEIPT_MEMBER}":{value}}}"#, moved.collect::<Vec<_>>().concat());
            Edit::nested(result, &["_meta"], meta)
        }
        _ => Edit::nested(result, &["_meta", RECEIPT_MEMBER], value),
    };
    edit.ok_or_else(|| "the result or its _meta is not an object".into())
}

/// The new name of a member that came with an earlier receipt, and must not pass for ours.
fn as_upstream(name: &str) -> Option<String> {
    match name.strip_prefix("dev.vitni/")? {
        "receipt" => Some(UPSTREAM_MEMBER.into()),
        other => Some(format!("{UPSTREAM_MEMBER}.{other}")),
    }
}
