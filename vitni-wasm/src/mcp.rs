//! The core's MCP relay, for the transport wrappers to drive.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::{mem, time::Duration};

use vitni::{
    Keyring, input,
    json::Document,
    mcp::{self, Accepted, Channel, Checking, Forward, Seal, Signing},
    members::token_hash,
    verdict::Verdict,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    action,
    fault::{Fault, Result},
    options::{self, Options},
    performer::{Performer, Unsigned},
    text::{array, object, string_or_null, strings, with_receipt},
    verifier::Verifier,
};

#[wasm_bindgen]
pub struct Relay(mcp::Relay);

#[wasm_bindgen]
impl Relay {
    pub fn signing(performer: &Performer, seed: &[u8]) -> Result<Self> {
        let mut keys = Keyring::new();
        keys.trust(&performer.public)?;
        let mut relay = Self(mcp::Relay::signing(Signing::new(&keys, options::random(seed)?)));
        relay.withhold_key(performer);
        Ok(relay)
    }

    pub fn withhold_key(&mut self, performer: &Performer) {
        performer.private.iter().for_each(|private| self.0.withhold_key(private.signer()));
    }

    pub fn checking(verifier: &Verifier, options: &[u8]) -> Result<Self> {
        let document = Document::parse(options)?;
        let options = Options::new(document.root(), &["performerId", "maxAgeMs", "requireLog"])?;
        let id = options.string("performerId")?.ok_or_else(|| {
            Fault::invalid("performerId is missing: name the server that you expect to answer")
        })?;
        let mut checking = Checking::new(verifier.0.clone(), id).already_rounded();
        if let Some(millis) = options.parsed("maxAgeMs")? {
            checking = checking.max_age(Duration::from_millis(millis));
        }
        if options.flag("requireLog")? {
            checking = checking.require_log();
        }
        Ok(Self(mcp::Relay::checking(checking)))
    }

    /// With a `refusal`, a new tool call gets that error.
    pub fn client_sent(
        &mut self,
        message: &[u8],
        exchange: f64,
        token: Option<String>,
        refusal: Option<String>,
        now: f64,
    ) -> Result<Step> {
        self.0.refuse_calls(refusal);
        let channel = Channel { token: token.map(token_hash), ..channel(exchange) };
        Ok(Step(self.0.client_sent(message, &channel, options::timestamp(now)?), Vec::new()))
    }

    pub fn server_sent(&mut self, message: Vec<u8>, exchange: f64, now: f64) -> Result<Step> {
        Ok(Step(
            self.0.server_sent(&message, &channel(exchange), options::timestamp(now)?),
            message,
        ))
    }

    pub fn close(&mut self, now: f64) -> Result<Step> {
        Ok(Step(self.0.close(None, options::timestamp(now)?), Vec::new()))
    }

    pub fn cancel_all(&mut self, now: f64) -> Result<Step> {
        Ok(Step(self.0.cancel_all(options::timestamp(now)?), Vec::new()))
    }

    pub fn close_exchange(&mut self, exchange: f64, now: f64) -> Result<Step> {
        Ok(Step(self.0.close_exchange(&channel(exchange), options::timestamp(now)?), Vec::new()))
    }
}

fn channel(exchange: f64) -> Channel {
    Channel { exchange: exchange as u64, ..Channel::default() }
}

/// What to do about one message; and the message, if it is the server's and so may be edited.
#[wasm_bindgen]
pub struct Step(mcp::Step, Vec<u8>);

#[wasm_bindgen]
impl Step {
    /// `{drafts, reply, warnings, accepted}`.
    pub fn summary(&self) -> String {
        let mcp::Step { drafts, reply, warnings, accepted, .. } = &self.0;
        object(&[
            ("drafts", drafts.len().to_string()),
            ("reply", string_or_null(reply.as_ref())),
            ("warnings", strings(warnings)),
            ("accepted", array(accepted.iter().map(verdict_and_lines))),
        ])
    }

    /// The tool call that the message opened, if it opened one.
    pub fn take_call(&mut self) -> Option<Work> {
        self.0.calls.pop().map(Work)
    }

    pub fn drafts(&self) -> Vec<Draft> {
        self.0.drafts.iter().cloned().map(Draft).collect()
    }

    /// Takes the receipts, one a line, up to an empty one where signing failed. Answers with the
    /// text to pass on, which is empty if the message is dropped; or with none if it is unchanged.
    pub fn finish(&mut self, receipts: &str) -> Option<String> {
        let seals: Vec<_> =
            receipts.lines().take_while(|line| !line.is_empty()).map(Seal::new).collect();
        match mem::take(&mut self.0).finish(&seals) {
            Forward::Unchanged => None,
            forward => {
                let onward = forward.instead_of(mem::take(&mut self.1)).unwrap_or_default();
                Some(String::from_utf8(onward).unwrap_or_default())
            }
        }
    }
}

/// A receipt to sign. It outlasts its step if the signer is down.
#[wasm_bindgen]
pub struct Draft(mcp::Draft);

#[wasm_bindgen]
impl Draft {
    pub fn prepare(&self, performer: &Performer) -> Result<Unsigned> {
        Ok(Unsigned(self.0.prepare(&performer.public)?))
    }

    pub fn is_attached(&self) -> bool {
        self.0.is_attached()
    }
}

/// `[[verdict, receipt], journal lines]`.
fn verdict_and_lines(Accepted { verified, journal_lines, .. }: &Accepted) -> String {
    let verdict = Verdict { line: 1, result: Ok(verified.clone()) };
    let own_line = input::records(journal_lines.last().map_or(&[], |line| line.as_bytes()));
    let verdict = input::with_receipts(&own_line, |found| {
        let signed = found.first().and_then(|found| found.signed.as_deref().ok());
        with_receipt(&verdict, signed.unwrap_or_default(), "")
    });
    array([verdict, strings(journal_lines)])
}

/// A tool call that is under way.
#[wasm_bindgen]
pub struct Work(vitni::signing::Work);

#[wasm_bindgen]
impl Work {
    /// Records what only the tool knows: all of it or, if any is faulty, none.
    pub fn report(&self, report: &[u8]) -> Result<()> {
        let document = Document::parse(report)?;
        let names = ["tokens", "usdMicros", "railRef", "requesterId", "status", "reason"];
        let report = Options::new(document.root(), &names)?;
        let (tokens, usd_micros) = (report.parsed("tokens")?, report.parsed("usdMicros")?);
        let (rail_ref, requester) = (report.string("railRef")?, report.string("requesterId")?);
        let status = action::status(report)?;

        let work = self.0.add_tokens(tokens.unwrap_or(0)).add_usd_micros(usd_micros.unwrap_or(0));
        rail_ref.map(|reference| work.set_rail_ref(reference));
        requester.map(|id| work.set_requester(id));
        status.map(|status| work.set_status(status));
        Ok(())
    }
}
