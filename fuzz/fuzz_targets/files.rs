//! Whatever is in a file of receipts or keys, reading it does not panic and nothing in it verifies
//! without a key. How the file is cut into reads makes no difference, and a keyring saves whole.
//! The same bytes also serve as a query's values and times, and as a saved request or result.
#![no_main]

use std::sync::LazyLock;

use vitni::{
    Expect, Keyring, Performer, Receipt, Signature, Verifier,
    audit::{Audit, Field, Glance, Query, Survey, Zone},
    input::{self, Record, Saved, Splitter},
    keys::ImportedKey,
};
use vitni_fuzz::{log::RECEIPT, split_first_line};

/// A receipt of each binding whose requests and results are saved inside messages.
static RECEIPTS: LazyLock<[Receipt; 2]> = LazyLock::new(|| {
    ["mcp:add", "a2a:add"].map(|method| {
        let mut receipt = Receipt::read_unverified(RECEIPT.trim()).unwrap();
        receipt.method = method.parse().unwrap();
        receipt
    })
});

/// A query with `text` as the value of each field that can have such a value.
fn query(text: &str) -> Query {
    let add = |query: Query, field: &Field| query.clone().matching(*field, text).unwrap_or(query);
    Field::ALL.iter().fold(Query::new(), add)
}

/// A time that was read is shown as text which reads as the same millisecond, leap seconds apart.
fn read_time(text: &str) {
    let zone = Zone::new("west", |moment| if moment.unix_millis() < 0 { -3600 } else { -7200 });
    if let Some(moment) = zone.parse(text).filter(|_| !text.contains(":60")) {
        let again = zone.parse(&zone.rfc3339(moment)).unwrap();
        assert_eq!(again.unix_millis(), moment.unix_millis());
    }
}

fn verdicts(records: &[Record]) -> Vec<String> {
    let verifier = Verifier::new(Keyring::new());
    let verdicts =
        input::with_receipts(records, |found| verifier.verify_found(found, &Expect::any()));
    let mut audit = Audit::new();
    verdicts.iter().for_each(|verdict| audit.add("file", verdict));
    assert_eq!(audit.finish().counted(), 0);
    verdicts.iter().map(|verdict| verdict.to_json(&verdict.line.to_string())).collect()
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    file.chunks(file.len() % 7 + 1).for_each(|chunk| splitter.push(chunk, &mut records));
    splitter.finish(&mut records);
    assert_eq!(verdicts(&records), verdicts(&input::records(file)));

    let first_line = String::from_utf8_lossy(split_first_line(file).0);
    let query = query(&first_line);
    input::with_extracted(&records, |found, _| {
        let receipts = found.iter().filter_map(|found| found.signed.as_deref().ok());
        let surveyed = Survey::of(receipts.clone(), &query).finish(&query);
        for signed in receipts {
            _ = Glance::at(signed, |glance| glance.meets(&query) && surveyed.is_in_tree(signed));
        }
    });
    read_time(&first_line);
    for receipt in &*RECEIPTS {
        _ = [Saved::Inputs(file), Saved::Outputs(file)].map(|saved| saved.compare(receipt));
    }

    if let Ok(keyring) = Keyring::parse(file) {
        let saved = keyring.to_json();
        assert_eq!(Keyring::parse(saved.as_bytes()).unwrap().to_json(), saved);
    }
    match ImportedKey::read_all(file, "srv") {
        Ok(keys) => keys.iter().for_each(|key| {
            assert!(key.signing_key.iter().all(|private| private.public_key() == key.public_key));
        }),
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
    _ = (Performer::from_key_file(file), Performer::from_public_key_file(file));
    _ = Signature::from_der(file);
});
