//! The core's MCP relay and outbox, for the transport wrappers to drive.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::mem;

use vitni::{
    Keyring, Parent, Timestamp,
    bindings::{self, to_json},
    json::Document,
    mcp::{self, Channel, Errand, Forward, Outbox, Parcel, Relay, Signing},
    members::token_hash,
    signing::UnsignedReceipt,
};
use wasm_bindgen::{JsValue, prelude::wasm_bindgen};

use crate::{
    fault::{Fault, Result},
    options::{self, Options, timestamp},
    performer::{Performer, Unsigned},
    text::{accepted_verdict, array, string, string_or_null},
    verifier::Verifier,
};

/// The transport on whose behalf the gateway is being used.
#[derive(Default)]
struct Link {
    owner: u32,
    /// Whether it serves one HTTP request with no session. Such transports share their tasks.
    is_sessionless: bool,
}

impl Link {
    fn channel(&self) -> Channel {
        match self.is_sessionless {
            true => Channel { exchange: self.owner.into(), ..Channel::default() },
            false => Channel { session: self.owner.to_string(), ..Channel::default() },
        }
    }
}

#[wasm_bindgen]
pub struct Gateway {
    relay: Relay,
    outbox: Outbox,
    link: Link,
    /// The receipt of the latest errand to sign.
    unsigned: Option<UnsignedReceipt>,
    /// The tool call that the latest message opened.
    opened: Option<Work>,
}

impl Gateway {
    fn new(relay: Relay, performer: Option<vitni::Performer<()>>) -> Self {
        let outbox = Outbox::new(performer, 1);
        Self { relay, outbox, link: Link::default(), unsigned: None, opened: None }
    }

    fn post(&mut self, mut step: mcp::Step, message: Vec<u8>) -> Step {
        // `onReceipt` takes only receipts, and there is no folder for other files.
        step.files.clear();
        self.opened = step.calls.pop().map(Work);
        Step(step.post(&mut self.outbox, self.link.owner.into()), message)
    }
}

#[wasm_bindgen]
impl Gateway {
    pub fn signing(performer: &Performer, seed: &[u8]) -> Result<Self> {
        let mut keys = Keyring::new();
        keys.trust(&performer.public)?;
        let relay = Relay::signing(Signing::new(&keys, options::random(seed)?));
        Ok(Self::new(relay, Some(performer.public.clone())))
    }

    pub fn checking(verifier: &Verifier, options: &[u8], seed: &[u8]) -> Result<Self> {
        let document = Document::parse(options)?;
        let options = Options::new(document.root(), bindings::CHECKING_NAMES)?;
        let checking = bindings::checking(verifier.0.clone(), options)?.already_rounded();
        Ok(Self::new(Relay::checking(checking.challenge_seed(options::random(seed)?)), None))
    }

    /// Takes on another transport's performer, and the last receipt that it says its journal has.
    pub fn admit(&mut self, performer: &Performer, previous: Option<String>) -> Result<()> {
        performer.private.iter().for_each(|private| self.relay.withhold_key(private.signer()));
        self.outbox.continue_from(
            previous.map(|text| bindings::receipt_id("previous", &text)).transpose()?,
        );
        Ok(())
    }

    pub fn act_for(&mut self, owner: u32, has_journal: bool, is_sessionless: bool) {
        self.link = Link { owner, is_sessionless };
        self.outbox.set_journalling(has_journal);
    }

    pub fn client_sent(
        &mut self,
        message: Vec<u8>,
        token: Option<String>,
        traceparent: Option<String>,
        now: f64,
    ) -> Result<JsValue> {
        self.relay.refuse_calls(self.outbox.refusal().map(String::from));
        let channel = Channel { token: token.map(token_hash), traceparent, ..self.link.channel() };
        let step = self.relay.client_sent(&message, &channel, timestamp(now)?);
        Ok(self.post(step, message).finish_if_ready())
    }

    pub fn server_sent(&mut self, message: Vec<u8>, now: f64) -> Result<JsValue> {
        let step = self.relay.server_sent(&message, &self.link.channel(), timestamp(now)?);
        Ok(self.post(step, message).finish_if_ready())
    }

    pub fn take_call(&mut self) -> Option<Work> {
        self.opened.take()
    }

    pub fn start(&mut self, work: &Work, now: f64) -> Result<Step> {
        let step = self.relay.start(&work.0, timestamp(now)?);
        Ok(self.post(step, Vec::new()))
    }

    /// Ends what is open on one transport, or on all, and gives what has failed a last try.
    pub fn end(&mut self, is_for_all: bool, now: f64) -> Result<()> {
        let (channel, now) = (self.link.channel(), timestamp(now)?);
        let step = match self.link.is_sessionless {
            _ if is_for_all => self.relay.cancel_all(now),
            true => self.relay.close_exchange(&channel, now),
            false => self.relay.close(Some(&channel.session), now),
        };
        self.post(step, Vec::new());
        self.outbox.retry_all(now);
        Ok(())
    }

    /// The receipts that stayed unrecorded, once nothing more is being tried. A transport that
    /// lasts for one request leaves what is unsigned to the next.
    pub fn close(&mut self, is_for_all: bool) -> Option<Vec<String>> {
        self.outbox.close((!is_for_all).then_some(self.link.owner.into()), self.link.is_sessionless)
    }

    pub fn set_draining(&mut self, is_draining: bool) {
        if is_draining { self.outbox.drain() } else { self.outbox.reopen() }
    }

    /// `["sign", owner, ticket]`, `["write", owner, lines, verdict]`, `["warn", text]`; or, if
    /// there is nothing to do just now, `["rest", milliseconds]`. With no backlog there is no errand.
    pub fn next_errand(&mut self, now: f64) -> Result<Option<String>> {
        let now = timestamp(now)?;
        Ok(Some(match self.outbox.next(now, true) {
            Some(Errand::Sign { ticket, owner, receipt }) => {
                self.unsigned = Some(receipt);
                format!(r#"["sign",{},{ticket}]"#, to_json(&owner))
            }
            Some(Errand::Write { owner, parcels }) => {
                let verdict = match &*parcels[0] {
                    Parcel::Accepted(accepted) => accepted_verdict(accepted),
                    _ => "null".into(),
                };
                format!(r#"["write",{owner},{},{verdict}]"#, to_json(&parcels[0].lines()))
            }
            Some(Errand::Warn(text)) => format!(r#"["warn",{}]"#, string(&text)),
            None if self.outbox.backlog() == 0 => return Ok(None),
            None => {
                let millis = |time: Timestamp| time.since(now).as_millis() as u64;
                format!(r#"["rest",{}]"#, to_json(&self.outbox.wake_time(now).map(millis)))
            }
        }))
    }

    pub fn take_unsigned(&mut self) -> Result<Unsigned> {
        self.unsigned.take().map(Unsigned).ok_or_else(|| Fault::invalid("there is nothing to sign"))
    }

    /// `text` is the signed receipt, or else why there is none.
    pub fn signed(&mut self, ticket: f64, is_done: bool, text: String, now: f64) -> Result<()> {
        self.outbox.signed(
            ticket as u64,
            if is_done { Ok(text) } else { Err(text) },
            timestamp(now)?,
        );
        Ok(())
    }

    pub fn written(&mut self, fault: Option<String>, now: f64) -> Result<()> {
        self.outbox.written(fault.map_or(Ok(Vec::new()), Err), timestamp(now)?);
        Ok(())
    }

    pub fn retry(&mut self, now: f64) -> Result<bool> {
        Ok(self.outbox.retry(timestamp(now)?))
    }

    pub fn is_retrying(&self) -> bool {
        self.outbox.is_retrying()
    }
}

/// What to do about one message, and the message, which may be edited.
#[wasm_bindgen]
pub struct Step(mcp::Step, Vec<u8>);

impl Step {
    /// Most messages wait for nothing, and a string costs JavaScript less than an object of ours.
    fn finish_if_ready(mut self) -> JsValue {
        if self.is_ready() { self.finish().into() } else { self.into() }
    }
}

#[wasm_bindgen]
impl Step {
    pub fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    /// The parent for the calls that `work` delegates, if this step has recorded its started
    /// receipt.
    pub fn parent(&self, work: &Work) -> Option<String> {
        work.0.started().filter(|_| self.0.has_started()).map(|it| Parent::from(&it).to_json())
    }

    /// `[reply, warnings, message]`. The message is null if it is dropped, and absent if it is
    /// unchanged.
    pub fn finish(&mut self) -> String {
        let step = mem::take(&mut self.0);
        let mut parts = Vec::from([string_or_null(step.reply.as_ref()), to_json(&step.warnings)]);
        let forward = step.finish(&[]);
        if forward != Forward::Unchanged {
            let onward = forward.instead_of(mem::take(&mut self.1));
            parts.push(onward.and_then(|it| String::from_utf8(it).ok()).unwrap_or("null".into()));
        }
        array(parts)
    }
}

/// A tool call that is under way.
#[wasm_bindgen]
pub struct Work(vitni::signing::Work);

#[wasm_bindgen]
impl Work {
    pub fn report(&self, report: &[u8]) -> Result<()> {
        let document = Document::parse(report)?;
        Ok(bindings::report(&self.0, Options::new(document.root(), bindings::REPORT_NAMES)?)?)
    }
}
