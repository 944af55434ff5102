//! Every protocol command answers in canonical JSON, and the commands agree with one another.
//!
//! The input's first line names the command, and the rest is its stdin.
#![no_main]

use serde_json::{Value, json};
use vitni::contract::{self, Command, Outcome};
use vitni_fuzz::{Parsed, jcs, parse, split_first_line};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (name, stdin) = split_first_line(input);
    let Some(command) = str::from_utf8(name).ok().and_then(Command::from_word) else { return };
    let answer = run(command, stdin);
    match parse(stdin) {
        Parsed::Json(input) if input.is_object() => cross_check(command, &input, &answer),
        Parsed::Deep => {}
        _ => assert!(command == Command::Profiles || answer == json!({"error": "invalid_input"})),
    }
});

fn run(command: Command, stdin: &[u8]) -> Value {
    let answer = contract::run(command, stdin, || Some([7; 32]));
    let value: Value = serde_json::from_str(&answer.line).unwrap();
    assert_eq!(answer.line, jcs(&value));
    assert_eq!(answer.cause.is_none(), answer.outcome == Outcome::Success);
    value
}

fn ask(command: Command, input: &Value) -> Value {
    run(command, input.to_string().as_bytes())
}

fn cross_check(command: Command, input: &Value, answer: &Value) {
    if answer.get("error").is_some() {
        return;
    }
    // Writing the input afresh changes its spacing, escapes and order, and drops hidden repeats.
    assert_eq!(ask(command, input), *answer);

    match command {
        Command::Jcs => assert_eq!(answer["canonical_hex"], hex(&jcs(&input["value"]))),
        Command::ReceiptId => assert_eq!(answer["canonical_hex"], hex(&jcs(&input["receipt"]))),
        Command::CostCanon => assert_eq!(answer["canonical_hex"], hex(&jcs(&input["cost"]))),
        Command::VerifyBatch => {
            let questions = input["questions"].as_array().unwrap().iter();
            let alone: Value = questions.map(|question| ask(Command::Verify, question)).collect();
            assert_eq!(answer["results"], alone);
        }
        Command::Sign => check_signature(input, &answer["signed_receipt"]),
        _ => {}
    }
}

fn check_signature(input: &Value, signed: &Value) {
    let Some(performer) = input["receipt"]["performer_id"].as_str() else { return };
    let key = ask(Command::Keygen, &json!({"seed_b64": input["private_key_b64"]}));
    let keys = json!({performer: {input["kid"].as_str().unwrap(): key["jwk"]}});
    let verdict = ask(Command::Verify, &json!({"signed_receipt": signed, "keys": keys}));
    assert_eq!(verdict["reason"], "ok");
}

fn hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02x}")).collect()
}
