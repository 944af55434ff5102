//! The commands that canonicalize and hash.

use alloc::string::String;

use super::{Answer, ErrorCode, Input, Reply, canonical, input::missing, invalid, print_object};
use crate::{
    encoding::{Hash, json::Node},
    receipt::{
        MAGNITUDES,
        content::{ContentError, parts, sse},
    },
};

pub(super) fn jcs(input: Input) -> Reply {
    let text = canonical(&input.0.get("value").ok_or_else(|| missing("value"))?)?;
    print_object(&[("byte_len", &text.len()), ("canonical_hex", &hex(&text))])
}

pub(super) fn hashstring(input: Input) -> Reply {
    if input.string("algo")? != "sha2-256" {
        return Err(invalid("algo is not sha2-256"));
    }
    let digest = base16ct::mixed::decode_vec(&*input.string("digest_hex")?).ok();
    let digest = digest
        .and_then(|digest| digest.try_into().ok())
        .ok_or_else(|| invalid("digest_hex is not 32 bytes of hex"))?;
    print_object(&[("hashstr", &Hash::from_digest(digest))])
}

pub(super) fn digest(input: Input) -> Reply {
    print_object(&[("hashstr", &Hash::of(input.base64("bytes_b64")?))])
}

pub(super) fn receipt_id(input: Input) -> Reply {
    let receipt = input.object("receipt")?;
    refuse_receipt_id(receipt)?;
    let text = canonical(&receipt)?;
    print_object(&[("canonical_hex", &hex(&text)), ("receipt_id", &Hash::of(&text))])
}

pub(super) fn cost_canon(input: Input) -> Reply {
    let cost = input.object("cost")?;
    require_string_magnitudes(cost, ErrorCode::CostMustBeStringInt)?;
    print_object(&[("canonical_hex", &hex(&canonical(&cost)?))])
}

pub(super) fn sse_outputs_hash(input: Input) -> Reply {
    let mode = sse::Mode::from_word(&input.string("mode")?)
        .ok_or_else(|| invalid("mode is neither sse nor sse-jsonrpc"))?;
    let text = sse::committed(&input.base64("raw_b64")?, mode)
        .map_err(|error| invalid(format_args!("in the stream: {error}")))?;
    print_object(&[("decoded_hex", &hex(&text)), ("outputs_hash", &Hash::of(&text))])
}

pub(super) fn a2a_artifact_hash(input: Input) -> Reply {
    let descriptors =
        parts::describe(input.object("artifact")?.into()).map_err(|error| match error {
            ContentError::UnsupportedPart { .. } => {
                Answer::error(ErrorCode::UnsupportedPart, error)
            }
            _ => invalid(error),
        })?;
    let text = canonical(&descriptors)?;
    print_object(&[("descriptor_hex", &hex(&text)), ("outputs_hash", &Hash::of(&text))])
}

pub(super) fn refuse_receipt_id(receipt: Node) -> Result<(), Answer> {
    match receipt.get("receipt_id") {
        Some(_) => Err(Answer::error(
            ErrorCode::ReceiptIdMustBeAbsent,
            "an id is derived, and is never a member",
        )),
        None => Ok(()),
    }
}

pub(super) fn require_string_magnitudes(cost: Node, code: ErrorCode) -> Result<(), Answer> {
    match MAGNITUDES.into_iter().find(|name| cost.get(name).is_some_and(|value| !value.is_string()))
    {
        Some(name) => Err(Answer::error(code, format_args!("cost.{name} is not a string"))),
        None => Ok(()),
    }
}

fn hex(text: &str) -> String {
    base16ct::lower::encode_string(text.as_bytes())
}
