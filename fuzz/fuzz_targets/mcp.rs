//! Whatever a server says, a signer's output is JSON if its input was, and a checker with no keys
//! lets no tool's content through.
#![no_main]

use serde_json::Value;
use vitni::{
    Keyring, Timestamp, Verifier,
    a2a::Checker,
    json::Document,
    mcp::{Channel, Checking, Forward, Outline, Relay, Side, Signing},
};

const CALL: &[u8] = br#"{"id":1,"method":"tools/call","params":{"name":"add"}}"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (channel, now) = (Channel::default(), Timestamp::from_unix_millis(0).unwrap());
    let checking = || Checking::new(Verifier::new(Keyring::new()), "srv");
    let messages = || input.split(|byte| *byte == b'\n');

    let mut signer = Relay::signing(Signing::new(&Keyring::new(), [0; 32]));
    _ = signer.client_sent(CALL, &channel, now);
    for message in messages() {
        _ = signer.client_sent(message, &channel, now);
        let forward = signer.server_sent(message, &channel, now).finish(&[]);
        if forward != Forward::Unchanged
            && let Some(text) = forward.instead_of(message.into())
        {
            assert!(!text.contains(&0));
            assert!(Document::parse(message).is_err() || Document::parse(&text).is_ok());
        }
        let mut outline = Outline::default();
        outline.push(message);
        _ = signer.too_large(Side::Client, &outline, &channel, now);
    }

    for message in messages() {
        let mut checker = Relay::checking(checking());
        _ = checker.client_sent(CALL, &channel, now);
        let forward = checker.server_sent(message, &channel, now).finish(&[]);
        let Some(passed) = forward.instead_of(message.into()) else { continue };
        let passed = serde_json::from_slice(&passed).unwrap_or(Value::Null);
        for reply in passed.as_array().map_or(std::slice::from_ref(&passed), Vec::as_slice) {
            assert!(reply["result"].get("content").is_none());
        }
    }

    let mut checker = Checker::new(checking());
    let mut sent = checker.sent("write", r#"{"parts":[]}"#, now).unwrap();
    for event in messages().filter_map(|message| Document::parse(message).ok()) {
        assert!(checker.event(&mut sent, &event, now).unwrap_or_default().is_empty());
    }
    assert!(sent.finish().is_err());
});
