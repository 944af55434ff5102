//! The protocol's commands, and the other functions that keep no state.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use vitni::{
    Hash, content,
    contract::{self, Answer, Command, ErrorCode, Outcome},
    json::{self, Document},
    unverified::Decoded,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    fault::{Fault, Result},
    options::{make_room_for_keys, parse_value},
    text::{array, string},
};

/// Runs a protocol command. Answers with its line and, if that is an error, a second with the cause.
#[wasm_bindgen]
pub fn run(command: &str, stdin: &[u8], random: &[u8]) -> String {
    if command == "verify" {
        make_room_for_keys(stdin);
    }
    let Answer { line, outcome, cause } = match Command::from_word(command) {
        Some(command) => contract::run(command, stdin, || random.try_into().ok()),
        None => Answer::error(ErrorCode::UnsupportedCommand, "there is no such command"),
    };
    match cause {
        Some(cause) if outcome == Outcome::Unchecked => line + "\n" + &cause,
        _ => line,
    }
}

#[wasm_bindgen]
pub fn reads_stdin(command: &str) -> bool {
    Command::from_word(command).is_some_and(|command| command != Command::Profiles)
}

/// The most that a command reads.
#[wasm_bindgen]
pub fn max_input_bytes() -> usize {
    contract::MAX_INPUT_BYTES
}

#[wasm_bindgen]
pub fn canonical(value: &[u8], has_raw_json: bool) -> Result<Vec<u8>> {
    Ok(json::canonical(&parse_value(value, has_raw_json)?)?.into())
}

#[wasm_bindgen]
extern "C" {
    /// A runtime that has its own SHA-256, which is several times as fast.
    pub type Hasher;

    #[wasm_bindgen(method)]
    fn sha256(this: &Hasher, bytes: &[u8]) -> Vec<u8>;
}

/// The hash string of a value. The hasher reads the canonical form where it lies, with no copy.
#[wasm_bindgen]
pub fn hash_of(value: &[u8], has_raw_json: bool, hasher: Option<Hasher>) -> Result<String> {
    let canonical = canonical(value, has_raw_json)?;
    hasher.map_or_else(|| Ok(digest(&canonical)), |hasher| hashstring(&hasher.sha256(&canonical)))
}

/// The hash string of some bytes.
#[wasm_bindgen]
pub fn digest(bytes: &[u8]) -> String {
    Hash::of(bytes).to_string()
}

#[wasm_bindgen]
pub fn hashstring(digest: &[u8]) -> Result<String> {
    let digest = digest.try_into().map_err(|_| Fault::invalid("a SHA-256 digest has 32 bytes"))?;
    Ok(Hash::from_digest(digest).to_string())
}

#[wasm_bindgen]
pub fn describe_parts(holder: &[u8]) -> Result<String> {
    Ok(content::describe_parts(&Document::parse(holder)?)?)
}

/// `[receipt_id, header, payload]`, not verified.
#[wasm_bindgen]
pub fn decode(signed: &str) -> Result<String> {
    let decoded = Decoded::new(signed).map_err(|fault| Fault::new("malformed", &fault.detail()))?;
    let id = string(&decoded.id());
    Ok(format!("[{id},{},{}]", decoded.header().raw(), decoded.payload().raw()))
}

/// `[[performer_id, kid]]` as a receipt claims them, or `[]` if it cannot be read.
#[wasm_bindgen]
pub fn key_named_by(signed: &str) -> String {
    array(Decoded::new(signed).ok().and_then(|decoded| {
        let performer_id = decoded.payload().get_str("performer_id")?;
        Some(array([json::quote(&performer_id), json::quote(&decoded.header().get_str("kid")?)]))
    }))
}
