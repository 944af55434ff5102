//! Full verification.

use alloc::{borrow::Cow, format, string::String, vec::Vec};

use vitni::{
    Expect, Keyring, Verified,
    bindings::{self, Given, to_json},
    json::Document,
    verdict::Verdict,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    fault::{Fault, Result},
    options::{self, Options},
    text::{array, string, with_receipt},
};

#[wasm_bindgen]
pub struct Verifier(pub(crate) vitni::Verifier, Vec<String>);

#[wasm_bindgen]
impl Verifier {
    #[wasm_bindgen(constructor)]
    pub fn new(keyring: &[u8], options: &[u8]) -> Result<Self> {
        options::make_room_for_keys(keyring);
        let (keyring, document) = (Keyring::parse(keyring)?, Document::parse(options)?);
        let options = Options::new(document.root(), &["trust", "witnesses"])?;
        let (trust, witnesses) = (options.string("trust")?, options.parsed("witnesses")?);
        let (verifier, warnings) = bindings::verifier(
            keyring,
            trust.as_deref().map(str::as_bytes),
            witnesses.unwrap_or(0),
        )
        .map_err(|problem| Fault::new("invalid_trust", &problem))?;
        Ok(Self(verifier, warnings))
    }

    /// An array of what is doubtful about the trust file.
    pub fn warnings(&self) -> String {
        to_json(&self.1)
    }

    /// A verdict for each of an array of signed receipts.
    pub fn verify_all(&self, receipts: &[u8], expected: &Expected) -> Result<String> {
        let document = Document::parse(receipts)?;
        let receipts = strings(&document)?;
        let results = expected.with(|expect| self.0.verify_all(&receipts, &expect))?;
        Ok(verdicts(results, &receipts))
    }

    /// `[verdict, receipt]` for the receipt inside `output`, a JavaScript value.
    pub fn verify_attached(&self, output: &[u8], expected: &Expected) -> Result<String> {
        let output = Document::parse(output)?;
        let result =
            expected.with(|expect| self.0.verify_attached(&output, &expect.already_rounded()))?;
        let signed = bindings::attached_receipt(&output).unwrap_or_default();
        Ok(with_receipt(&Verdict { line: 1, result }, &signed, ""))
    }

    /// `[summary, verdicts]` for a path from leaf to root.
    pub fn verify_chain(&self, receipts: &[u8], expected: &Expected) -> Result<String> {
        let document = Document::parse(receipts)?;
        let receipts = strings(&document)?;
        Ok(array(match expected.with(|expect| self.0.verify_chain(&receipts, &expect))? {
            Ok(path) => [
                r#"{"valid":true,"reason":"ok"}"#.into(),
                verdicts(path.into_iter().map(Ok).collect(), &receipts),
            ],
            Err(fault) => {
                let (reason, detail) = (string(&fault.reason()), string(&fault));
                [format!(r#"{{"valid":false,"reason":{reason},"detail":{detail}}}"#), "[]".into()]
            }
        }))
    }
}

fn strings<'a>(receipts: &'a Document) -> Result<Vec<Cow<'a, str>>> {
    let receipts = options::items("receipts", receipts.root())?;
    receipts.map(|signed| Ok(options::string("a signed receipt", signed)?)).collect()
}

fn verdicts(
    results: Vec<core::result::Result<Verified, vitni::Rejection>>,
    receipts: &[Cow<str>],
) -> String {
    let verdicts = results.into_iter().map(|result| Verdict { line: 1, result });
    array(verdicts.zip(receipts).map(|(verdict, signed)| with_receipt(&verdict, signed, "")))
}

/// What a receipt has to say, as the caller gave it.
#[wasm_bindgen]
pub struct Expected {
    options: Vec<u8>,
    inputs: Vec<u8>,
    outputs: Vec<u8>,
    now: f64,
}

#[wasm_bindgen]
impl Expected {
    #[wasm_bindgen(constructor)]
    pub fn new(options: Vec<u8>, inputs: Vec<u8>, outputs: Vec<u8>, now: f64) -> Self {
        Self { options, inputs, outputs, now }
    }
}

impl Expected {
    pub fn with<T>(&self, verify: impl FnOnce(Expect) -> T) -> Result<T> {
        let document = Document::parse(&self.options)?;
        let options = Options::new(document.root(), bindings::EXPECT_NAMES)?;
        let inputs = Given::read(options, "inputs", &self.inputs)?;
        let outputs = Given::read(options, "outputs", &self.outputs)?;
        let content = [inputs.as_ref(), outputs.as_ref()];
        Ok(verify(bindings::expect(options, content, options::timestamp(self.now)?)?))
    }
}
