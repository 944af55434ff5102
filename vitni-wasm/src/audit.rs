//! Checks files a piece at a time, and audits what they hold.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{convert::Infallible, mem};

use vitni::{
    audit::{self, Entry},
    input::{self, Splitter},
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    fault::Result,
    text::{array, object, string, string_or_null, with_receipt},
    verifier::{Expected, Verifier},
};

#[wasm_bindgen]
pub struct Audit {
    splitter: Splitter,
    audit: audit::Audit,
    gives_verdicts: bool,
}

#[wasm_bindgen]
impl Audit {
    #[wasm_bindgen(constructor)]
    pub fn new(gives_verdicts: bool) -> Self {
        Self { splitter: Splitter::default(), audit: audit::Audit::new(), gives_verdicts }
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
            let verdicts = expected.with(|expect| verifier.0.verify_found(found, &expect))?;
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
        let report = mem::take(&mut self.audit).finish();
        let mut summary = String::new();
        let Ok(()) = report.write_json(|piece| {
            summary.push_str(piece);
            Ok::<_, Infallible>(())
        });
        array([summary, array(report.entries().take_while(|_| with_entries).map(entry))])
    }
}

fn entry(entry: Entry) -> String {
    let statement = entry.statement.map(|statement| {
        object(&[
            ("performer_id", string(&statement.performer_id)),
            ("method", string(&statement.method)),
            ("parent_id", string_or_null(statement.parent_id)),
            ("status", string(&statement.status.map_or("started", |status| status.as_str()))),
            ("ts", string(&statement.ts)),
            ("tokens", string(statement.tokens)),
            ("usd_micros", string(statement.usd_micros)),
            ("wall_ms", string(statement.wall_ms)),
        ])
    });
    object(&[
        ("source", string(&entry.source)),
        ("receipt_id", string_or_null(entry.id)),
        ("counted", entry.position.is_some().to_string()),
        ("reason", string_or_null(entry.reason)),
        ("statement", statement.unwrap_or_else(|| "null".into())),
    ])
}
