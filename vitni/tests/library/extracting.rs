//! Taking receipts from text of no known form, and from saved event streams.

use proptest::prelude::*;
use serde_json::json;
use vitni::{
    input::{self, Found},
    keys::Algorithm::{EdDsa, Es256},
    members::MAX_RECEIPT_BYTES,
};

use crate::support::{action, config, encode, performer, stamp};

fn receipt() -> String {
    performer(EdDsa).sign_at(action(), stamp(0)).unwrap().into()
}

/// A bearer token with the very header that a receipt has.
fn bearer_token() -> String {
    let header = receipt().split('.').next().unwrap().to_owned();
    [header, encode(r#"{"sub":"ada","performer_id":"srv"}"#), encode([7; 64])].join(".")
}

/// Each line, with `ok` for the whole receipt or else the reason.
fn describe(found: &[Found]) -> Vec<(u64, &'static str)> {
    let word = |found: &Found| match &found.signed {
        Ok(signed) if *signed == receipt() => "ok",
        Ok(_) => "other",
        Err(fault) => fault.reason().as_str(),
    };
    found.iter().map(|found| (found.line, word(found))).collect()
}

/// What is found, and how many lines and tokens are passed over.
fn extract(text: &str) -> (Vec<(u64, &'static str)>, usize, usize) {
    input::with_extracted(&input::records(text.as_bytes()), |found, rest| {
        (describe(found), rest.lines, rest.tokens)
    })
}

fn read(text: &str) -> Vec<(u64, &'static str)> {
    input::with_receipts(&input::records(text.as_bytes()), describe)
}

#[test]
fn a_receipt_is_taken_from_anywhere_in_a_line_that_is_otherwise_of_no_known_form() {
    for line in [
        "R,paid",
        "1.11.2026;R;paid",
        r#""R","paid""#,
        r#""2026-11-01","R""#,
        "[2026-11-01 12:00:00] INFO signed R.",
        "[INFO R]",
        "Nov  1 12:00:00 host proxy[7]: receipt=R token=T",
        "{'receipt': 'R'}",
        r#"{"level":"info","level":"info","body":{"line":"done\nR\n"}}"#,
        r#"{"preview":false,"result":{"_raw":"R"}}"#,
        r#"{"time":1,"content":"signed R"}"#,
        "keyJar.R",
    ] {
        let line =
            line.replace('R', &receipt()).replace("token=T", &format!("token={}", bearer_token()));
        let file = format!("a heading\n{line}\n");
        assert_eq!(
            extract(&file),
            (vec![(2, "ok")], 1, usize::from(line.contains("token="))),
            "{line}"
        );
        let is_foreign =
            |found: &[Found]| found.iter().all(|it| it.is_foreign && it.signed.is_err());
        assert!(
            line.starts_with("key")
                || input::with_receipts(&input::records(file.as_bytes()), is_foreign),
            "{line}"
        );
    }
}

#[test]
fn other_jwts_are_only_counted_whole_or_cut_short() {
    let token = bearer_token();
    let file =
        format!("{token}\n\"{token}\"\nBearer {}\neyJhbGciOi...\n", &token[..token.len() - 30]);
    assert_eq!(extract(&file), (vec![], 4, 3));
}

#[test]
fn a_receipt_in_utf16_with_no_mark_is_not_passed_over() {
    let wide: String = receipt().chars().flat_map(|it| [it, '\0']).collect();
    assert_eq!(extract(&wide), (vec![(1, "malformed")], 0, 0));
}

#[test]
fn what_begins_like_a_receipt_but_is_cut_short_is_malformed() {
    for signed in [receipt(), performer(Es256).sign(action()).unwrap().into()] {
        for cut in 12..signed.len() {
            assert_eq!(
                extract(&format!("INFO {}...", &signed[..cut])).0,
                [(1, "malformed")],
                "{cut}"
            );
        }
    }
}

#[test]
fn a_receipt_that_is_cut_short_inside_a_document_is_cited_by_its_own_line() {
    let document = format!("{{\n  \"a\": 1,\n  \"b\": \"{}\"\n}}", &receipt()[..100]);
    assert_eq!(extract(&document).0, [(3, "malformed")]);
}

#[test]
fn only_dots_join_a_receipts_parts_and_only_its_payload_tells_it_from_another_jwt() {
    assert_eq!(extract(&receipt().replace('.', " ")).0, [(1, "malformed"); 2]);
    assert_eq!(extract(bearer_token().rsplit_once('.').unwrap().0), (vec![], 1, 1));
}

#[test]
fn a_receipt_that_is_cut_short_past_the_limit_is_left_for_the_verifier_to_refuse() {
    let start = &receipt()[..100];
    let of_length = |length| extract(&format!("x {start}{}", "A".repeat(length - 100))).0;
    assert_eq!(of_length(MAX_RECEIPT_BYTES), [(1, "malformed")]);
    assert_eq!(of_length(MAX_RECEIPT_BYTES + 1), [(1, "other")]);
}

#[test]
fn extracting_still_reads_the_known_forms_and_misses_a_receipt_in_a_result() {
    let pretty = format!("{:#}", json!({"hits": [{"a": receipt()}, {"b": 1}, {"c": receipt()}]}));
    let file = format!("{}\n{}\n{pretty}", json!({"jws": receipt()}), json!({"content": []}));
    assert_eq!(extract(&file).0, [(1, "ok"), (2, "missing_receipt"), (6, "ok"), (12, "ok")]);
}

#[test]
fn a_saved_event_stream_gives_its_results_and_not_its_progress() {
    let result = json!({"jsonrpc": "2.0", "id": 1, "result": {"content": [], "_meta": {"dev.vitni/receipt": receipt()}}});
    let progress = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {}});
    let spread = format!("{result:#}").replace('\n', "\ndata: ");
    let stream = format!(
        ": ping\nid: 1\ndata:\n\nevent: message\ndata: {progress}\n\ndata:{result}\n\ndata: {spread}\n\ndata: [DONE]\n"
    );
    assert_eq!(read(&stream).iter().map(|it| it.1).collect::<Vec<_>>(), ["ok", "ok"]);
    assert_eq!(read(&stream.replace('\n', "\r\n"))[0], (8, "ok"));

    let bare = json!({"jsonrpc": "2.0", "id": 1, "result": {"content": []}});
    assert_eq!(read(&format!("data: {bare}\n\n")), [(1, "missing_receipt")]);
    assert_eq!(read(&format!("data: {}\n\n", &result.to_string()[..40])), [(1, "malformed")]);
    assert_eq!(read(&format!(": {}\n", receipt())), [(1, "malformed")]);
}

#[test]
fn an_event_is_passed_over_only_if_it_tells_of_progress() {
    let update = json!({"jsonrpc": "2.0", "id": 1, "result": {"statusUpdate": {"taskId": "t"}}});
    assert_eq!(read(&format!("data: {update}\n\ndata: {{\"a\":1}}\n\n")), [(3, "malformed")]);
}

#[test]
fn a_message_with_no_receipt_is_not_of_a_foreign_form() {
    let is_foreign = |text: &str| {
        input::with_receipts(&input::records(text.as_bytes()), |found| found[0].is_foreign)
    };
    let files = [r#"{"jsonrpc":"2.0","error":{}}"#, r#"{"jws":1}"#, r#"{"result":{}}"#];
    assert_eq!(files.map(is_foreign), [false, false, true]);
}

#[test]
fn what_is_in_a_document_is_reported_on_its_own_line() {
    let signed = receipt();
    let cut = format!("[{{}}, {{}},\n{{\"a\":\n\"{}\"}}]", &signed[..99]);
    assert_eq!(extract(&cut), (vec![(3, "malformed")], 1, 0));
    let both = format!("{{\"jws\":\n\"{signed}\",\n\"signed_receipt\":\"{signed}\"}}");
    assert_eq!(read(&both), [(3, "ok"), (2, "ok")]);
}

#[test]
fn a_receipt_in_an_envelopes_note_is_taken_only_when_extracting() {
    let envelope = json!({"jws": receipt(), "note": receipt()}).to_string();
    assert_eq!([read(&envelope).len(), extract(&envelope).0.len()], [1, 2]);
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_receipt_is_found_on_its_line_whatever_surrounds_it(before in r#"[a-z\[\]{}",:.\\ \né]{0,40}"#, after in r#"[a-z\[\]{}",:.\\ \né]{0,40}"#) {
        let found = extract(&format!("{before} {} {after}", receipt())).0;
        prop_assert_eq!(found, [(1 + before.matches('\n').count() as u64, "ok")]);
    }
}
