//! Telling a damaged receipt, which is a rejection, from text in a form that is not read.

use vitni::{
    input::{self, Splitter},
    keys::Algorithm::EdDsa,
    members::MAX_RECEIPT_BYTES,
};

use crate::support::{action, performer, stamp};

/// Whether the first thing in `text` is of a foreign form, and what is wrong with it. A whole
/// receipt takes the place of each `R`.
fn first_of(text: &str) -> (bool, String) {
    let text = text.replace('R', &performer(EdDsa).sign_at(action(), stamp(0)).unwrap());
    input::with_receipts(&input::records(text.as_bytes()), |found| {
        let detail = found[0].signed.as_ref().map_or_else(|fault| fault.detail(), |_| "");
        (found[0].is_foreign, detail.into())
    })
}

#[test]
fn a_line_that_is_meant_as_one_receipt_is_not_foreign() {
    for line in ["eyJ a b", "eyX", "xeyJ.a.b", "R.x", "eyJ, R"] {
        assert!(!first_of(line).0, "{line}");
    }
    for line in ["ey a", "x.a.b", "xeyJ.a", "x eyJ.a.b", "R,paid", "eyJ.x, R", "x, R"] {
        assert!(first_of(line).0, "{line}");
    }
}

#[test]
fn damaged_json_is_not_foreign_if_it_begins_like_a_form_that_is_read() {
    for text in [r#"[ "eyJ"#, r#"{"jws": 1"#, r#"{"a": {"signed_receipt""#, r#""eyJ"#] {
        assert!(!first_of(text).0, "{text}");
    }
    for text in [r#"{"a": 1"#, r#"[x "jws""#, r#""a"#] {
        assert!(matches!(first_of(text), (true, it) if it.contains("damaged")), "{text}");
    }
    assert_eq!(first_of("[INFO R]"), (true, "the line has other text around a receipt".into()));
}

#[test]
fn damage_within_a_document_is_given_its_line_in_the_file() {
    let (_, detail) = first_of("\n\n\n{\"jws\":\n[1,\n2 2]}");
    assert!(detail.ends_with("on line 6"), "{detail}");
}

#[test]
fn a_receipt_is_dropped_at_twice_its_limit_and_given_up_on_after_another_gib() {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    splitter.push("ey".repeat(MAX_RECEIPT_BYTES).as_bytes(), &mut records);
    assert!(records.is_empty());
    splitter.push(b"e", &mut records);
    assert_eq!(records.len(), 1);

    let mebibyte = vec![b'e'; 1 << 20];
    (0..1024).for_each(|_| splitter.push(&mebibyte, &mut records));
    assert!(!splitter.is_endless());
    splitter.push(b"e", &mut records);
    assert!(splitter.is_endless());
}
