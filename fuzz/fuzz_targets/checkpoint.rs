//! A checkpoint reads back as it prints, and verifies only if the log signed it. The input is also
//! tried as a trust file, a key file and a tile.
#![no_main]

use vitni::log::{Checkpoint, Trust};
use vitni_fuzz::log::{TRUST, assert_was_signed};
use vitni_store::{
    LogKey, WitnessKey,
    tile::{Layer, Tile},
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let verdict = Checkpoint::parse(input).and_then(|checkpoint| {
        assert_eq!(Checkpoint::parse(checkpoint.as_str().as_bytes()).as_ref(), Ok(&checkpoint));
        let attested = TRUST.verify(&checkpoint)?;
        assert!(attested.witnesses <= checkpoint.unverified_witnesses());
        assert_was_signed(checkpoint.as_str(), attested.witnesses);
        Ok(())
    });
    _ = (LogKey::parse(input), WitnessKey::parse(input));
    let errors = [verdict.err(), Trust::parse(input).err()];
    assert!(!errors.iter().flatten().any(|error| error.to_string().contains(char::is_control)));

    for width in 0..4 {
        let length = Tile { layer: Layer::Entries, index: 0, width }.prefix_length(input, width);
        assert!(length.is_none_or(|length| length == input.len()));
    }
});
