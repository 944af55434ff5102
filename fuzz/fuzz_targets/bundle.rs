//! Whatever verifies in a bundle is a receipt that was signed, with the content that it was for.
#![no_main]

use std::sync::LazyLock;

use vitni::{Expect, Hash, Keyring, Verifier, input, members::LogPolicy, verdict::Level};
use vitni_fuzz::log::{BUNDLE, KEYRING, TRUST};

static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| {
    Verifier::new(Keyring::parse(KEYRING.as_bytes()).unwrap()).trusting_logs(TRUST.clone())
});

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    input::with_receipts(&input::records(file), |found| {
        let verdicts = VERIFIER.verify_found(found, &Expect::any());
        assert_eq!(verdicts.len(), found.len());
        for (found, verdict) in found.iter().zip(verdicts) {
            let verified = match verdict.result {
                Ok(verified) => verified,
                Err(rejection) => {
                    assert!(!rejection.to_string().contains(char::is_control), "unsafe to print");
                    continue;
                }
            };
            assert!(BUNDLE.contains(&format!("\"{}\"", found.signed.as_ref().unwrap())));
            assert_eq!(verified.level() == Level::L2, found.proof.is_some());
            assert!(verified.level() == Level::L2 || verified.log_policy == LogPolicy::BestEffort);
            for hash in [verified.inputs_hash, verified.outputs_hash] {
                assert!(
                    found.unverified_content(&hash).is_none_or(|bytes| Hash::of(bytes) == hash)
                );
            }
        }
    });
});
