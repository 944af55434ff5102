//! Checks files a piece at a time, and audits what they hold.

use alloc::{format, string::String, vec::Vec};
use core::mem;

use vitni::{
    Expect, Timestamp,
    audit::{self, LooseProof, Query, Zone},
    bindings::{self, to_json},
    input::{self, Splitter},
    json::Document,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    fault::Result,
    options::{self, Options},
    text::{array, string_or_null, with_receipt},
    verifier::{Expected, Verifier},
};

#[wasm_bindgen]
extern "C" {
    /// A time zone, whose rules the runtime knows.
    pub type HostZone;

    #[wasm_bindgen(method, getter)]
    fn name(this: &HostZone) -> String;

    /// How many seconds the zone's clocks are ahead of UTC at a moment.
    #[wasm_bindgen(method)]
    fn offset(this: &HostZone, unix_millis: f64) -> i32;
}

#[wasm_bindgen]
pub struct Audit {
    splitter: Splitter,
    audit: audit::Audit,
    query: Query,
    proofs: Vec<LooseProof>,
    gives_verdicts: bool,
}

#[wasm_bindgen]
impl Audit {
    /// `proofs` is an array of the texts of proofs, each of which is for any one receipt.
    #[wasm_bindgen(constructor)]
    pub fn new(
        gives_verdicts: bool,
        query: &[u8],
        proofs: &[u8],
        zone: Option<HostZone>,
    ) -> Result<Self> {
        let zone = zone.map_or_else(Zone::default, |zone| {
            Zone::new(&zone.name(), move |moment: Timestamp| {
                zone.offset(moment.unix_millis() as f64)
            })
        });
        let (query, proofs) = (Document::parse(query)?, Document::parse(proofs)?);
        let proofs = (1..).zip(options::items("proofs", proofs.root())?).map(|(number, proof)| {
            Ok(LooseProof::new(
                &format!("proof {number}"),
                options::string("a proof", proof)?.as_bytes(),
            ))
        });
        Ok(Self {
            splitter: Splitter::default(),
            audit: audit::Audit::new(),
            query: bindings::query(Options::new(query.root(), bindings::QUERY_NAMES)?, zone)?,
            proofs: proofs.collect::<Result<_>>()?,
            gives_verdicts,
        })
    }

    /// Takes the next piece of `file`; an empty piece ends the file. Answers with
    /// `[[verdict, receipt], signed, proof]` for each receipt that the piece completes.
    pub fn push(
        &mut self,
        verifier: &Verifier,
        expected: &Expected,
        file: &str,
        piece: &[u8],
    ) -> Result<String> {
        let mut records = Vec::new();
        match piece {
            [] => mem::take(&mut self.splitter).finish(&mut records),
            _ => self.splitter.push(piece, &mut records),
        }
        input::with_receipts(&records, |found| {
            let verdicts = expected.with(|expect| {
                let expect: Expect =
                    self.proofs.iter().fold(expect, |expect, proof| expect.proofs_in(proof));
                verifier.0.verify_found(found, &expect)
            })?;
            verdicts.iter().for_each(|verdict| self.audit.add(file, verdict));
            let wanted = verdicts.iter().zip(found).filter(|_| self.gives_verdicts);
            Ok(array(wanted.map(|(verdict, found)| {
                let signed = found.signed.as_deref().ok();
                let source = format!("{file}:{}", verdict.line);
                let verdict = with_receipt(verdict, signed.unwrap_or_default(), &source);
                array([verdict, string_or_null(signed), string_or_null(found.proof.as_ref())])
            })))
        })
    }

    /// `[report, entries]`.
    pub fn finish(&mut self, with_entries: bool) -> String {
        self.proofs.iter().for_each(|proof| self.audit.add_proof(proof));
        let report = mem::take(&mut self.audit).answer(mem::take(&mut self.query));
        let entries = report.entries().take_while(|_| with_entries);
        array([to_json(&report), array(entries.map(|entry| to_json(&entry)))])
    }
}
