//! A proof reads back as it prints, and verifies only for the entry's true place in a signed tree.
#![no_main]

use vitni::log::{Entry, Proof};
use vitni_fuzz::log::{RECEIPT, TRUST, assert_was_signed};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let entry = Entry::of(RECEIPT.trim()).unwrap();
    let verdict = Proof::parse(input).and_then(|proof| {
        assert_eq!(Proof::parse(proof.to_string().as_bytes()).as_ref(), Ok(&proof));
        let logged = proof.verify(&entry, &TRUST)?;
        assert_was_signed(proof.checkpoint.as_str(), logged.witnesses);
        // It is the first of one entry or of two.
        assert_eq!((logged.index, proof.path.len() as u64 + 1), (0, proof.checkpoint.size()));
        Ok(())
    });
    assert!(!verdict.is_err_and(|error| error.to_string().contains(char::is_control)));
});
