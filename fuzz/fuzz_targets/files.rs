//! Whatever is in a file of receipts or keys, reading it does not panic and nothing in it verifies
//! without a key. How the file is cut into reads makes no difference, and a keyring saves whole.
#![no_main]

use vitni::{
    Expect, Keyring, Performer, Signature, Verifier,
    audit::{Audit, Glance, Query, Zone},
    input::{self, Record, Splitter},
    keys::ImportedKey,
};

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
    input::with_extracted(&records, |found, _| {
        let receipts = found.iter().filter_map(|found| found.signed.as_deref().ok());
        receipts.for_each(|signed| _ = Glance::at(signed, |glance| glance.meets(&Query::new())));
    });
    _ = Zone::new("west", |_| -3600).parse(&String::from_utf8_lossy(file));

    if let Ok(keyring) = Keyring::parse(file) {
        let saved = keyring.to_json();
        assert_eq!(Keyring::parse(saved.as_bytes()).unwrap().to_json(), saved);
    }
    _ = ImportedKey::read_all(file, "srv");
    _ = Performer::from_key_file(file);
    _ = Signature::from_der(file);
});
