//! What each binding hashes. Each expected hash is of canonical text that is written out here.

use serde_json::{Value, json};
use vitni::{
    Action, Cause, Hash, Receipt, Status,
    content::{ContentError, ContentHash},
    keys::Algorithm,
    members::{Binding, token_hash},
};

use crate::support::{performer, stamp};

fn inputs(binding: Binding, text: &str) -> Hash {
    ContentHash::of_inputs(binding, text).unwrap().hash
}

fn outputs(binding: Binding, text: &str) -> Hash {
    ContentHash::of_outputs(binding, text).unwrap().hash
}

fn mcp_receipt(arguments: &str, result: &str) -> Receipt {
    let action = Action::mcp("add", arguments, result).unwrap();
    let signed = performer(Algorithm::EdDsa).sign_at(action, stamp(0)).unwrap();
    Receipt::read_unverified(&signed).unwrap()
}

fn parts_hash(part: &Value) -> Result<Hash, ContentError> {
    ContentHash::of_outputs(Binding::A2a, &json!({"artifactId": "a", "parts": [part]}))
        .map(|hashed| hashed.hash)
}

#[test]
fn mcp_arguments_are_hashed_whole_in_canonical_form() {
    let expected = Hash::of(r#"{"_meta":1,"b":2}"#);
    assert_eq!(inputs(Binding::Mcp, r#"{ "b": 2.0, "_meta": 1 }"#), expected);
}

#[test]
fn no_mcp_arguments_hash_as_an_empty_object() {
    assert_eq!(inputs(Binding::Mcp, "null"), Hash::of("{}"));
}

#[test]
fn an_mcp_result_loses_meta_and_result_type_at_its_top_level_only() {
    let text = r#"{"resultType":"complete","a":{"_meta":1,"resultType":2},"_meta":{"b":3}}"#;
    let expected = Hash::of(r#"{"a":{"_meta":1,"resultType":2}}"#);
    assert_eq!(outputs(Binding::Mcp, text), expected);
    let value: Value = serde_json::from_str(text).unwrap();
    assert_eq!(ContentHash::of_outputs(Binding::Mcp, &value).unwrap().hash, expected);
}

#[test]
fn an_mcp_result_with_no_content_is_signed_as_sent() {
    let result = r#"{"structuredContent":{"sum":3}}"#;
    assert_eq!(mcp_receipt("{}", result).outputs_hash, Hash::of(result));
}

#[test]
fn an_mcp_error_result_is_signed_as_a_failure() {
    let failed = Status::Failed(Cause::UpstreamError);
    assert_eq!(mcp_receipt("{}", r#"{"isError":true}"#).status, failed);
    assert_eq!(mcp_receipt("{}", r#"{"isError":false}"#).status, Status::Ok);
}

#[test]
fn mcp_content_with_no_canonical_form_is_refused() {
    for text in [r#"{"a":1,"a":2}"#, r#"{"_meta":1,"_meta":2}"#, r#"["\ud800"]"#, "1e400", "text"] {
        assert!(matches!(Action::mcp("add", text, "{}"), Err(ContentError::Json(_))), "{text}");
        assert!(matches!(Action::mcp("add", "{}", text), Err(ContentError::Json(_))), "{text}");
    }
}

#[test]
fn a_local_input_is_hashed_as_read() {
    let text = "\u{feff}{ \"b\": 1.0 }\r\n";
    assert_eq!(inputs(Binding::Local, text), Hash::of(text));
}

#[test]
fn a_local_json_object_is_hashed_in_canonical_form_without_its_receipt() {
    let text = "\u{feff}{ \"dev.vitni/receipt\": \"a.b.c\", \"_meta\": 1.0 }\r\n";
    assert_eq!(outputs(Binding::Local, text), Hash::of(r#"{"_meta":1}"#));
}

#[test]
fn any_other_local_output_is_hashed_as_bytes() {
    for bytes in [&b""[..], b"done\n", b"[ 1.0 ]", br#"{"a":1,"a":2}"#, b"\xff\x00"] {
        assert_eq!(ContentHash::of_outputs(Binding::Local, bytes), Ok(Hash::of(bytes).into()));
    }
}

#[test]
fn a_part_has_one_hash_in_a2a_0_3_and_1_0() {
    let digest = Hash::of("hi");
    for (old, new, descriptor) in [
        (
            json!({"kind": "text", "text": "hi", "metadata": {"a": 1}}),
            json!({"text": "hi", "mediaType": "text/plain"}),
            r#"{"kind":"text","text":"hi"}"#,
        ),
        (
            json!({"kind": "data", "data": {"a": 1.0}}),
            json!({"data": {"a": 1}}),
            r#"{"data":{"a":1},"kind":"data"}"#,
        ),
        (json!({"kind": "data"}), json!({"data": null}), r#"{"data":null,"kind":"data"}"#),
        (
            json!({"kind": "file", "file": {"bytes": "aGk=", "name": "a", "mimeType": "b/c"}}),
            json!({"raw": "aGk=", "filename": "a", "mediaType": "b/c"}),
            &format!(r#"{{"digest":"{digest}","kind":"file","mimeType":"b/c","name":"a"}}"#),
        ),
        (
            json!({"kind": "file", "file": {"uri": "urn:a"}}),
            json!({"url": "urn:a", "filename": "", "mediaType": ""}),
            r#"{"declared_digest":null,"kind":"file","mimeType":null,"name":null,"uri":"urn:a"}"#,
        ),
    ] {
        let expected = Ok(Hash::of(format!(r#"{{"parts":[{descriptor}]}}"#)));
        assert_eq!(parts_hash(&old), expected, "{old}");
        assert_eq!(parts_hash(&new), expected, "{new}");
    }
}

#[test]
fn an_a2a_part_has_exactly_one_content() {
    assert!(parts_hash(&json!({"kind": "text", "text": "a", "data": null})).is_ok());
    for part in [
        json!({}),
        json!({"text": "a", "data": 1}),
        json!({"raw": "", "url": "urn:a"}),
        json!({"data": 1, "file": {"uri": "urn:a"}}),
        json!({"kind": "data", "data": 1, "text": "a"}),
        json!({"kind": "data", "text": "a"}),
        json!({"kind": "file", "file": {"bytes": "", "uri": "urn:a"}}),
    ] {
        assert_eq!(parts_hash(&part), Err(ContentError::UnsupportedPart { index: 0 }), "{part}");
    }
}

#[test]
fn an_unknown_member_of_a_part_is_refused_in_an_output_and_ignored_in_a_request() {
    for (part, name) in [
        (json!({"url": "urn:a", "media_type": "text/html"}), "media_type"),
        (json!({"kind": "file", "file": {"bytes": "", "mime_type": "text/html"}}), "mime_type"),
        (json!({"kind": "file", "file": {"bytes": ""}, "url": "urn:a"}), "url"),
        (json!({"data": 1, "content": {"$case": "text", "value": "a"}}), "content"),
    ] {
        let holder = json!({"parts": [part]});
        assert!(ContentHash::of_inputs(Binding::A2a, &holder).is_ok());
        let refusal = ContentHash::of_outputs(Binding::A2a, &holder);
        assert_eq!(refusal, Err(ContentError::UnknownMember(name.into())));
    }
}

#[test]
fn an_a2a_part_may_not_hide_one_text_behind_another() {
    let hashed = ContentHash::of_outputs(Binding::A2a, r#"{"parts":[{"text":"a","text":"b"}]}"#);
    assert!(matches!(hashed, Err(ContentError::Json(_))));
}

#[test]
fn an_integer_whose_digits_would_change_is_pinned_in_full() {
    for (integer, rounded) in [
        ("9007199254740993", "9007199254740992"),
        ("-9007199254740993", "-9007199254740992"),
        ("18446744073709551617", "18446744073709552000"),
        ("1000000000000000000000", "1e+21"),
    ] {
        let hashed = ContentHash::of_inputs(Binding::Mcp, &format!("[{integer}, 1.0]")).unwrap();
        assert_eq!(hashed.hash, Hash::of(format!("[{rounded},1]")));
        assert_eq!(hashed.exact, Some(Hash::of(format!("[{integer},1]"))));
    }
}

#[test]
fn an_integer_in_memory_is_pinned_as_its_text_is() {
    for value in [json!(9007199254740993_u64), json!(u64::MAX), json!(i64::MIN)] {
        let exact = ContentHash::of_json(&value).unwrap().exact;
        assert_eq!(exact, Some(Hash::of(value.to_string())));
    }
}

#[test]
fn nothing_is_pinned_unless_a_hashed_integer_changes() {
    for text in [
        "[9007199254740992, 100000000000000000000, -0]",
        "[9007199254740993.0, 9007199254740993e0]",
        r#"{"_meta":9007199254740993,"id":"9007199254740993"}"#,
    ] {
        assert_eq!(ContentHash::of_outputs(Binding::Mcp, text).unwrap().exact, None, "{text}");
    }
}

#[test]
fn a_receipt_carries_a_pin_for_each_side_that_needs_one() {
    let text = r#"{"id":9007199254740993}"#;
    let pins = |receipt: Receipt| (receipt.ext.exact_inputs, receipt.ext.exact_outputs);
    assert_eq!(pins(mcp_receipt(text, "{}")), (Some(Hash::of(text)), None));
    assert_eq!(pins(mcp_receipt("{}", text)), (None, Some(Hash::of(text))));
}

#[test]
fn a_token_is_hashed_without_its_scheme_or_final_line_end() {
    for token in ["abc", "Bearer abc", "bearer abc\n", "abc\r\n"] {
        assert_eq!(token_hash(token), Hash::of("abc"), "{token:?}");
    }
    assert_eq!(token_hash(" abc\n\n"), Hash::of(" abc\n"));
}
