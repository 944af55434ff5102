//! The core's checker for the replies and streams of an A2A agent.

use alloc::string::String;

use vitni::{
    a2a::{self, Accepted, Checker},
    bindings::{self, to_json},
    json::Document,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    fault::Result,
    options::{Options, timestamp},
    text::{accepted_verdict, array, string_or_null},
    verifier::Verifier,
};

#[wasm_bindgen]
pub struct A2aChecker(Checker);

#[wasm_bindgen]
impl A2aChecker {
    #[wasm_bindgen(constructor)]
    pub fn new(verifier: &Verifier, options: &[u8], now: f64) -> Result<Self> {
        let document = Document::parse(options)?;
        let names = [bindings::CHECKING_NAMES, &["allowDrafts"]].concat();
        let options = Options::new(document.root(), &names)?;
        let checking = bindings::checking(verifier.0.clone(), options)?;
        let checker = Checker::new(checking.already_rounded().started_at(timestamp(now)?));
        Ok(Self(if options.flag("allowDrafts")? { checker.allowing_drafts() } else { checker }))
    }

    pub fn sent(&mut self, skill: &str, message: &[u8], now: f64) -> Result<Sent> {
        Ok(Sent(self.0.sent(skill, &Document::parse(message)?, timestamp(now)?)?))
    }

    pub fn sent_earlier(&mut self, task: &str, skill: &str, message: &[u8], at: f64) -> Result<()> {
        Ok(self.0.sent_earlier(task, skill, &Document::parse(message)?, timestamp(at)?)?)
    }

    /// A rejection, or an array with an answer for each new receipt in the event.
    pub fn event(&mut self, sent: &mut Sent, event: &[u8], now: f64) -> Result<String> {
        let (event, now) = (Document::parse(event)?, timestamp(now)?);
        let finish = |accepted, parts| Ok(answer(&accepted, parts));
        Ok(match self.0.event_with(&mut sent.0, (&event).into(), now, finish) {
            Ok(answers) => array(answers),
            Err(rejection) => to_json(&rejection),
        })
    }
}

/// `[[verdict, receipt], parts, artifact id, journal lines]`.
fn answer(accepted: &Accepted, parts: String) -> String {
    array([
        accepted_verdict(accepted),
        parts,
        string_or_null(accepted.artifact_id.as_ref()),
        to_json(&accepted.journal_lines),
    ])
}

/// A message whose answer is awaited.
#[wasm_bindgen]
pub struct Sent(a2a::Sent);

#[wasm_bindgen]
impl Sent {
    /// The rejection, if the reply as a whole is rejected.
    pub fn finish(self) -> Option<String> {
        self.0.finish().err().map(|rejection| to_json(&rejection))
    }
}
