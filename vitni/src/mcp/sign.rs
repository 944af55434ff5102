//! What a signer does when a call begins and when it ends.

use alloc::{
    borrow::Cow,
    collections::BTreeMap,
    format,
    string::{String, ToString},
};
use core::mem::replace;

use super::{
    Draft, Forward, KEYS_CAPABILITY, Seal, Step, UPSTREAM_MEMBER,
    call::{Call, End, Hashed},
    message::{Flaw, Message, object},
    report::Reported,
    step::{HOLE, Hole},
};
use crate::{
    encoding::{
        Hash, Timestamp,
        json::{Edit, Node},
    },
    gateway::Nonces,
    receipt::{Cause, LogPolicy, RECEIPT_MEMBER, Status, content::Form},
    sign::{Action, PARENT_MEMBER, Work},
    verify::Keyring,
};

/// The JSON-RPC errors with which a server declines a call: it cannot read the request, does not
/// know the method or the parameters, or first needs something of the client.
const REFUSALS: [&str; 8] =
    ["-32700", "-32600", "-32601", "-32602", "-32020", "-32021", "-32022", "-32042"];

/// How a [`Relay`](super::Relay) signs.
#[derive(Debug)]
#[must_use]
pub struct Signing {
    pub(super) advertisement: String,
    pub(super) log_policy: LogPolicy,
    pub(super) starts_every_call: bool,
    /// In millionths of a US dollar, by tool.
    pub(super) prices: BTreeMap<String, u64>,
    nonces: Nonces,
}

impl Signing {
    /// Advertises `keys`, and derives every nonce from `seed`, which must be fresh random bytes.
    pub fn new(keys: &Keyring, seed: [u8; 32]) -> Self {
        Self {
            advertisement: keys.advertisement(),
            log_policy: LogPolicy::BestEffort,
            starts_every_call: false,
            prices: BTreeMap::new(),
            nonces: Nonces::new(seed),
        }
    }

    /// Adds the keys to the capabilities in a result, under `group`.
    pub(super) fn advertise(&self, result: Node, group: &str) -> Forward {
        let path = ["capabilities", group, KEYS_CAPABILITY];
        Edit::nested(result, &path, self.advertisement.clone()).into()
    }

    /// Drafts the started receipt of `work`, unless it has one already.
    pub(super) fn start(&mut self, work: &Work, now: Timestamp, step: &mut Step) -> Seal {
        let earlier = work.known().started.clone();
        let seal = earlier.unwrap_or_else(|| self.draft(work.start(), true, now, step));
        work.known().started = Some(seal.clone());
        step.awaited.push(seal.clone());
        step.starts.push(seal.clone());
        seal
    }

    /// Starts a call, and has its request name the started receipt as its parent.
    pub(super) fn start_request(
        &mut self,
        call: &Call,
        params: Option<Node>,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        let seal = self.start(&call.work, now, step);
        let edit = params.and_then(|it| Edit::nested(it, &["_meta", PARENT_MEMBER], HOLE.into()));
        step.holes.extend(edit.is_some().then_some(Hole::Parent(seal)));
        edit.into()
    }

    pub(super) fn end(
        &mut self,
        call: &Call,
        end: End,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        match end {
            End::Result(message, result) => return self.result(call, message, result, now, step),
            End::Error(message, error) => return self.error(call, message, error, now, step),
            // Only a result is news once a call has ended.
            _ if call.state().has_ended => {}
            End::Asked(message, result) => {
                let outputs = Hashed::of(message, Some(result), Form::McpResult);
                let action = call.finish(&outputs, Status::Partial(Cause::InvalidInput), now, step);
                self.draft(action, false, now, step);
            }
            End::Unanswered(status) => {
                let nothing = Hashed { hash: Hash::of(b"").into(), bytes: b"", fault: None };
                self.draft(
                    call.finish(&nothing, status, now, step).status(status),
                    false,
                    now,
                    step,
                );
            }
        }
        Forward::Unchanged
    }

    fn result(
        &mut self,
        call: &Call,
        message: &Message,
        result: Node,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        let outputs = Hashed::of(message, Some(result), Form::McpResult);
        let reported = Reported::in_result(result);
        let edit = match call.fault.as_ref().or(outputs.fault.as_ref()) {
            Some(fault) => Err(fault.clone()),
            None => with_hole(message, result),
        };
        // A task's result may be asked for again, and then gets the same receipt.
        let earlier = call.state().issued.take().filter(|(hash, _)| *hash == outputs.hash);
        let own = earlier.map(|(_, seal)| seal).unwrap_or_else(|| {
            let status = Status::of_mcp_result(result.into());
            if !call.state().has_result {
                reported.inspect(|reported| reported.apply(call, status, step));
                self.charge_price(&call.work, status);
            }
            self.draft(call.finish(&outputs, status, now, step), edit.is_ok(), now, step)
        });
        call.state().issued = Some((outputs.hash, own.clone()));
        step.awaited.push(own.clone());
        let started = call.work.known().started.clone();
        match &edit {
            Ok(_) => step.holes.push(Hole::Receipt { own, started }),
            Err(why) => {
                step.warnings
                    .push(format!("the receipt for {} is not attached: {why}", call.tool()));
            }
        }
        edit.ok().into()
    }

    fn charge_price(&self, work: &Work, implied: Status) {
        let mut known = work.known();
        if known.status.unwrap_or(implied) == Status::Ok && known.usd_micros.is_none() {
            known.usd_micros = self.prices.get(work.method().name()).copied();
        }
    }

    /// The receipt covers the error as the client gets it, which is without the server's report.
    fn error(
        &mut self,
        call: &Call,
        message: &Message,
        error: Node,
        now: Timestamp,
        step: &mut Step,
    ) -> Forward {
        let reported = Reported::in_error(error);
        let edit = reported.as_ref().and_then(Reported::removal);
        // A call that was given up, or a task that was seen to fail, may only now report its cost.
        let is_first_report = reported.is_some() && !replace(&mut call.state().has_result, true);
        if is_first_report || !call.state().has_ended {
            let status = match error.get("code").map(Node::raw) {
                Some(code) if REFUSALS.contains(&code) => Status::Rejected(Cause::InvalidInput),
                _ => Status::Failed(Cause::InternalError),
            };
            reported.inspect(|reported| reported.apply(call, status, step));
            let edited = edit.clone().map(|it| it.applied_to_part(error.raw(), error.span().start));
            let outputs = match &edited {
                Some(text) => Hashed::of_text(text, Form::McpResult),
                None => Hashed::of(message, Some(error), Form::McpResult),
            };
            self.draft(call.finish(&outputs, status, now, step), false, now, step);
        }
        edit.into()
    }

    pub(super) fn draft(
        &mut self,
        action: Action,
        is_attached: bool,
        ts: Timestamp,
        step: &mut Step,
    ) -> Seal {
        let (action, seal) = (action.log_policy(self.log_policy), Seal::default());
        let nonce = self.nonces.next();
        step.drafts.push(Draft { action, ts, nonce, seal: seal.clone(), is_attached });
        seal
    }
}

/// Makes room for a receipt in the result's `_meta`. The server's report is taken out, and what
/// came with an earlier receipt is renamed, so that it cannot pass for ours.
fn with_hole(message: &Message, result: Node) -> Result<Edit, String> {
    if let Some(Flaw::Value(error)) = &message.flaw {
        return Err(error.to_string());
    }
    let hole = HOLE.to_string();
    let edit = match result.present("_meta") {
        Some(meta) if meta.members().any(|(name, _)| as_upstream(&name).is_some()) => {
            let members = (meta.members())
                .filter(|(name, _)| name != super::REPORT_MEMBER)
                .map(|(name, value)| (as_upstream(&name).map_or(name, Cow::Owned), value.raw()));
            Edit::nested(
                result,
                &["_meta"],
                object(members.chain([(RECEIPT_MEMBER.into(), &*hole)])),
            )
        }
        _ => Edit::nested(result, &["_meta", RECEIPT_MEMBER], hole),
    };
    edit.ok_or_else(|| "the result or its _meta is not an object".into())
}

/// The new name of one of our members that the server put in its result.
fn as_upstream(name: &str) -> Option<String> {
    match name.strip_prefix("dev.vitni/")? {
        "receipt" => Some(UPSTREAM_MEMBER.into()),
        other => Some(format!("{UPSTREAM_MEMBER}.{other}")),
    }
}
