//! A checkpoint reads back as it prints, and verifies only if the log signed it. The input is also
//! tried as a trust file, a key file, a tile and a request to a witness.
#![no_main]

use vitni::log::{Checkpoint, Trust};
use vitni_fuzz::log::{TRUST, assert_was_signed};
use vitni_store::{
    LogKey, WitnessKey,
    request::AddCheckpoint,
    tile::{Layer, Tile},
};

const POLICY_START: &str = "witness a a+00000000+BgE=\nwitness b b+00000000+BgI=\n";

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

    if let Ok(request) = AddCheckpoint::parse(input) {
        assert_eq!(AddCheckpoint::parse(request.to_string().as_bytes()), Ok(request));
    }
    // Random bytes seldom make a vkey, so the input is also read as the rest of a policy.
    _ = Trust::parse_witnesses(&[POLICY_START.as_bytes(), input].concat()).map(|policy| {
        policy.verify(&Checkpoint::unsigned("log", 0, vitni::log::merkle::empty())).unwrap_err()
    });

    for width in 0..4 {
        let length = Tile { layer: Layer::Entries, index: 0, width }.prefix_length(input, width);
        assert!(length.is_none_or(|length| length == input.len()));
    }
});
