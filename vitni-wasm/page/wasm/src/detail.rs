//! One receipt in full. Its checks are run afresh on all the content that is at hand for it, so
//! that they always say what was compared.

use alloc::{borrow::Cow, boxed::Box, string::String, vec::Vec};
use core::error::Error;

use serde::Serialize;
use vitni::{
    Hash, Verified,
    audit::AuditEntry,
    bindings::to_json,
    content::ContentStore,
    input::{Comparison, Saved},
    unverified::Decoded,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    inquiry::Inquiry,
    kept::{self, Contents},
    remarks::Remark,
};

const MAX_REMARKS: usize = 20;
/// How much of a request or a result is shown.
const MAX_CONTENT_BYTES: usize = 100_000;

#[derive(Serialize)]
struct Detail<'a> {
    entry: AuditEntry<'a>,
    /// Whether the receipt's whole path to a root verifies.
    is_rooted: bool,
    verdict: Option<Verified>,
    remarks: Vec<&'a Remark>,
    /// The header and the payload, as JSON text.
    decoded: Option<String>,
    /// The kind of each content that was compared, its beginning, and its length in bytes.
    contents: Vec<(&'static str, Cow<'a, str>, usize)>,
}

/// The bundles' contents, as a store that the verifier can look in.
struct Bundled<'a>(&'a Contents);

impl ContentStore for Bundled<'_> {
    fn get(&self, name: &Hash) -> Result<Option<Vec<u8>>, Box<dyn Error + Send + Sync>> {
        Ok(self.0.get(name).map(|bytes| bytes.as_slice().into()))
    }
}

#[wasm_bindgen]
impl Inquiry {
    pub fn detail(&self, row: u32) -> String {
        let (entry, verdict) = (self.report.entry(row), self.verify(row));
        let signed = self.evidence.kept[row as usize].signed.as_deref();
        let names = verdict.iter().flat_map(|verified| kept::content_names(verified));
        let contents = names.filter_map(|(kind, names)| {
            let bytes = self.content(row, kind, names)?;
            let start = &bytes[..bytes.len().min(MAX_CONTENT_BYTES)];
            Some((kind, String::from_utf8_lossy(start), bytes.len()))
        });
        to_json(&Detail {
            entry,
            is_rooted: entry.position.is_some(),
            contents: contents.collect(),
            verdict,
            remarks: self.remarks.about(row).take(MAX_REMARKS).collect(),
            decoded: signed.and_then(|signed| Some(Decoded::new(signed).ok()?.to_json(""))),
        })
    }

    /// Compares a file with a receipt. The answer is a word and its particulars.
    pub fn compare(&mut self, row: u32, is_outputs: bool, file: &[u8]) -> String {
        self.given.remove(&(row, is_outputs));
        let saved = if is_outputs { Saved::Outputs(file) } else { Saved::Inputs(file) };
        let unverified = || Comparison::Impossible("the receipt does not verify".into());
        to_json(
            &match self.verify(row).map_or_else(unverified, |receipt| saved.compare(&receipt)) {
                Comparison::Same(bytes) => {
                    self.given.insert((row, is_outputs), bytes.into());
                    let is_whole =
                        bytes.trim_ascii().len() + "\u{feff}".len() >= file.trim_ascii().len();
                    (if is_whole { "same" } else { "inside" }, String::new())
                }
                Comparison::Different(particulars) => ("different", particulars),
                Comparison::Impossible(why) => ("impossible", why),
            },
        )
    }
}

impl Inquiry {
    /// The verdict on the receipt by itself, if its signature is good.
    fn verify(&self, row: u32) -> Option<Verified> {
        let (kept, setup) = (&self.evidence.kept[row as usize], &self.evidence.setup);
        let bundled = Bundled(&self.evidence.contents);
        let mut expect =
            kept.proof.iter().fold(setup.expect(), |it, proof| it.offered_proof(proof));
        if kept.is_bundled {
            expect = expect.content_in(&bundled);
        }
        if let Some(inputs) = self.loose_content(row, false) {
            expect = expect.inputs(inputs);
        }
        if let Some(outputs) = self.loose_content(row, true) {
            expect = expect.outputs(outputs);
        }
        setup.verifier.verify(kept.signed.as_ref()?, &expect).ok()
    }

    /// Content that matched and is in no bundle.
    fn loose_content(&self, row: u32, is_outputs: bool) -> Option<&[u8]> {
        let carrier = self.evidence.kept[row as usize].carrier.as_deref().filter(|_| is_outputs);
        self.given.get(&(row, is_outputs)).map(Vec::as_slice).or(carrier.map(str::as_bytes))
    }

    fn content(&self, row: u32, kind: &str, names: [Option<Hash>; 2]) -> Option<&[u8]> {
        let bundled = names.iter().flatten().find_map(|name| self.evidence.contents.get(name));
        let bundled = bundled.filter(|_| self.evidence.kept[row as usize].is_bundled);
        let loose = || self.loose_content(row, kind == "outputs").filter(|_| kind != "answers");
        bundled.map(kept::Bytes::as_slice).or_else(loose)
    }
}
