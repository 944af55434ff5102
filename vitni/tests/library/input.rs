//! Finding receipts in files as people keep them.

use proptest::prelude::*;
use serde_json::{Value, json};
use vitni::{
    Action, Expect, Keyring, Verifier,
    input::{self, Record, STARTED_MEMBER, Splitter},
    json::Document,
    keys::Algorithm::EdDsa,
    members::{Binding, MAX_RECEIPT_BYTES, RECEIPT_MEMBER},
};

use crate::support::{action, config, performer};

fn sign(action: Action) -> String {
    performer(EdDsa).sign(action).unwrap().into()
}

fn judge_records(records: &[Record]) -> Vec<(u64, &'static str)> {
    let mut keyring = Keyring::new();
    keyring.trust(&performer(EdDsa)).unwrap();
    let verdicts = input::with_receipts(records, |found| {
        Verifier::new(keyring).verify_found(found, &Expect::any())
    });
    verdicts
        .into_iter()
        .map(|verdict| {
            (verdict.line, verdict.result.map_or_else(|fault| fault.reason().as_str(), |_| "ok"))
        })
        .collect()
}

fn judge(file: impl AsRef<[u8]>) -> Vec<(u64, &'static str)> {
    judge_records(&input::records(file.as_ref()))
}

fn reasons(file: impl ToString) -> Vec<&'static str> {
    judge(file.to_string()).into_iter().map(|(_, reason)| reason).collect()
}

fn result() -> Value {
    json!({"content": [], "_meta": {RECEIPT_MEMBER: sign(action())}})
}

fn artifact() -> Value {
    let parts = json!({"parts": [{"kind": "text", "text": "hi"}]});
    json!({"artifactId": "a", "parts": [{"text": "hi"}], "metadata": {RECEIPT_MEMBER: sign(Action::a2a("greet", &parts, &parts).unwrap())}})
}

/// Every form, each with one valid receipt.
fn forms() -> Vec<Value> {
    let signed = sign(action());
    vec![
        json!(signed),
        json!([signed]),
        json!({"signed_receipt": signed}),
        json!([{"jws": signed, "note": "a \"}\" in text"}]),
        result(),
        json!({"jsonrpc": "2.0", "id": 1, "result": result()}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"taskId": "t", "status": "completed", "result": result()}}),
        json!({"_meta": {RECEIPT_MEMBER: sign(Action::mcp("add", "{}", "{}").unwrap())}}),
        artifact(),
        json!({"id": "t", "contextId": "c", "artifacts": [artifact()]}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"task": {"id": "t", "artifacts": [artifact()]}}}),
        json!({"answer": 5, RECEIPT_MEMBER: sign(Action::local("add", "", r#"{"answer":5}"#).unwrap())}),
    ]
}

#[test]
fn every_form_is_read_however_it_was_saved() {
    let forms = forms();
    let compact: Vec<_> = forms.iter().map(Value::to_string).collect();
    let pretty: Vec<_> = forms.iter().map(|form| format!("{form:#}")).collect();
    for file in [
        compact.join("\n"),
        compact[1..].join(""),
        pretty.join("\n\n"),
        pretty.join("\n").replace("  ", ""),
        format!("\u{feff}{}\r\n", pretty.join("\n\u{feff}").replace('\n', " \r\n")),
        pretty.join("\n").replace('\n', "\r"),
    ] {
        let expected = forms.len() - usize::from(!file.contains(['\n', '\r']));
        assert_eq!(reasons(&file), vec!["ok"; expected], "{file}");
    }
}

#[test]
fn a_verdict_has_the_line_that_its_receipt_is_on() {
    let signed = sign(action());
    assert_eq!(
        judge(format!("\r\n{signed}\r\n[\r\n\r\n\"{signed}\",\r\n\"{signed}\"]")),
        [(2, "ok"), (5, "ok"), (6, "ok")]
    );
}

#[test]
fn a_line_cut_anywhere_is_never_valid_and_spares_the_lines_after_it() {
    let (signed, next) = (sign(action()), result().to_string());
    for whole in
        [signed.clone(), json!({"jsonrpc": "2.0", "id": 1, "result": result()}).to_string()]
    {
        for cut in 1..whole.len() {
            for following in [[&next, &next], [&signed, &next], [&next, &signed]] {
                let verdicts =
                    judge(format!("{}\n{}\n{}", &whole[..cut], following[0], following[1]));
                assert!(
                    matches!(verdicts[..], [(1, fault), (2, "ok"), (3, "ok")] if fault != "ok"),
                    "cut at {cut}: {verdicts:?}"
                );
            }
        }
    }
}

#[test]
fn content_around_a_receipt_is_always_compared() {
    let mut forged = result();
    forged["content"] = json!(["forged"]);
    assert_eq!(reasons(json!({"jsonrpc": "2.0", "result": forged})), ["outputs_mismatch"]);
    let mut forged = artifact();
    forged["parts"][0]["text"] = json!("bye");
    assert_eq!(
        reasons(json!({"artifacts": [artifact(), forged, {"parts": []}]})),
        ["ok", "outputs_mismatch", "missing_receipt"]
    );
}

#[test]
fn an_output_cannot_pass_by_pointing_at_some_other_receipt() {
    let signed = sign(action());
    for forged in [
        json!({"content": ["forged"], "jws": signed}),
        json!({"content": ["forged"], "result": result()}),
        json!({"jsonrpc": "2.0", "result": {"signed_receipt": signed}}),
        json!({"jsonrpc": "2.0", "result": {}}),
        json!({"jsonrpc": "2.0", "error": {"code": 1}}),
        json!({"jsonrpc": "2.0", "method": "ping"}),
        json!({"id": "t", "artifacts": []}),
    ] {
        assert_eq!(reasons(&forged), ["missing_receipt"], "{forged}");
    }
    assert_eq!(
        reasons(format!(r#"{{"result":{{"content":["forged"]}},"result":{}}}"#, result())),
        ["ambiguous_content"]
    );
}

/// Replies of MCP and A2A with one valid receipt, and every member that the specifications give them.
fn full_replies() -> Vec<Value> {
    let mut whole = artifact();
    (whole["name"], whole["description"], whole["extensions"]) =
        (json!("n"), json!("d"), json!([]));
    let mut old = whole.clone();
    old["parts"] = json!([{"kind": "text", "text": "hi", "metadata": null}]);
    let message = json!({
        "messageId": "m", "taskId": "t", "contextId": "c", "role": "ROLE_AGENT", "referenceTaskIds": [],
        "extensions": [], "parts": whole["parts"], "metadata": whole["metadata"],
    });
    let status = json!({"state": "working", "timestamp": "2026-01-01T00:00:00Z", "message": null});
    let results = [
        json!({"message": message}),
        json!({"statusUpdate": {"taskId": "t", "contextId": "c", "status": {"message": message}}}),
        json!({"artifactUpdate": {"taskId": "t", "artifact": whole, "append": false, "lastChunk": true}}),
        json!({"kind": "artifact-update", "taskId": "t", "contextId": "c", "artifact": old}),
        json!({"kind": "task", "id": "t", "contextId": "c", "status": status, "history": [], "artifacts": [old]}),
        json!({
            "taskId": "t", "status": "completed", "statusMessage": "", "createdAt": "", "lastUpdatedAt": "",
            "ttlMs": 1, "pollIntervalMs": 1, "resultType": "complete", "result": result(),
        }),
    ];
    let response = |result| json!({"jsonrpc": "2.0", "id": 1, "result": result, "error": null});
    results.iter().map(response).chain(results.iter().cloned()).chain([whole]).collect()
}

/// The JSON pointer of each object in `value`, but for the holders of receipts.
fn objects(value: &Value, at: &str) -> Vec<String> {
    match value {
        _ if at.ends_with("/metadata") || at.ends_with("/_meta") => Vec::new(),
        Value::Object(members) => (members.iter())
            .flat_map(|(name, inner)| objects(inner, &format!("{at}/{name}")))
            .chain([at.into()])
            .collect(),
        Value::Array(items) => {
            items.iter().take(1).flat_map(|it| objects(it, &format!("{at}/0"))).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn nothing_unsigned_can_be_put_anywhere_around_a_signed_output() {
    let parts = json!([{"text": "forged"}]);
    let update = json!({"taskId": "t", "artifact": {"parts": parts}});
    let forgeries = [
        ("artifactUpdate", &update),
        ("artifact_update", &update),
        ("statusUpdate", &json!({"status": {"message": {"parts": parts}}})),
        ("artifacts", &json!([{"parts": parts}])),
        ("result", &update),
        ("error", &json!({"code": 1, "message": "forged"})),
        ("content", &parts),
        ("Parts", &parts),
        ("Text", &json!("forged")),
        ("kind", &json!("other")),
        ("unheard of", &Value::Null),
    ];
    for reply in full_replies() {
        assert_eq!(reasons(&reply), ["ok"], "{reply}");
        for at in objects(&reply, "") {
            for (name, forgery) in forgeries {
                let mut forged = reply.clone();
                forged.pointer_mut(&at).unwrap()[name] = forgery.clone();
                assert!(reasons(&forged).iter().any(|reason| *reason != "ok"), "{forged}");
            }
        }
    }
}

#[test]
fn an_artifact_with_an_unsigned_update_is_refused_however_it_is_given() {
    let mut keyring = Keyring::new();
    keyring.trust(&performer(EdDsa)).unwrap();
    let verifier = Verifier::new(keyring);
    let update = json!({"taskId": "t", "artifact": {"parts": [{"text": "forged"}]}});
    for name in ["artifactUpdate", "artifact_update", "message", "statusUpdate", "content"] {
        let mut both = artifact();
        both[name] = update.clone();
        assert_eq!(reasons(&both), ["ambiguous_content"], "{name}");
        let signed = both["metadata"][RECEIPT_MEMBER].as_str().unwrap();
        for verdict in [
            verifier.verify_attached(&both, &Expect::any()),
            verifier.verify(signed, &Expect::any().outputs(&both)),
            verifier.verify(signed, &Expect::any().inputs(&both)),
        ] {
            assert_eq!(verdict.unwrap_err().reason().as_str(), "ambiguous_content", "{name}");
        }
    }
}

#[test]
fn an_envelope_or_a_bundle_has_only_notes_beside_its_receipts() {
    let envelope = json!({"jws": sign(action())});
    for holder in [json!({"vitni_bundle": 1, "receipts": [envelope]}), envelope] {
        for (name, beside, wanted) in [
            ("message", json!("a line of a log"), "ok"),
            ("tags", json!(["a", 1]), "ok"),
            ("artifact_update", json!({"artifact": {}}), "ambiguous_content"),
            ("Content", json!([{"type": "text"}]), "ambiguous_content"),
            ("Content", json!([[]]), "ambiguous_content"),
        ] {
            let mut both = holder.clone();
            both[name] = beside;
            assert_eq!(reasons(&both), [wanted], "{both}");
        }
    }
}

#[test]
fn a_name_that_is_repeated_outside_the_hash_is_refused() {
    let signed = sign(action());
    assert_eq!(reasons(format!(r#"{{"jws":"x","jws":"{signed}"}}"#)), ["ambiguous_content"]);
}

#[test]
fn a_result_gives_its_receipt_and_its_own_text_unverified() {
    let result = result();
    assert_eq!(json!(input::attached_receipt(&result)), result["_meta"][RECEIPT_MEMBER]);
    let records = input::records(json!({"result": result}).to_string().as_bytes());
    let text = input::with_receipts(&records, |it| it[0].unverified_carrier().map(String::from));
    assert_eq!(text, Some(result.to_string()));
}

#[test]
fn side_files_are_known_by_their_names_and_key_files_by_their_content() {
    let kinds = ["j.torn", "j.lock.1.gz", "j.refused-2026-11-01.zst", "j.jsonl.1", "torn"];
    assert_eq!(kinds.map(input::side_file_kind), [Some(0), Some(1), Some(2), None, None]);
    let mut keyring = Keyring::new();
    keyring.trust(&performer(EdDsa)).unwrap();
    let files = [keyring.to_json(), "{}".into(), r#"{"a":{"b":{}}}"#.into(), sign(action())];
    let kinds = files.map(|file| input::kind_of_key_file(file.as_bytes()));
    assert_eq!(kinds, [Some("keyring"), None, None, None]);
}

#[test]
fn json_of_some_other_kind_is_not_said_to_lack_a_receipt() {
    for other in [json!({"id": 1, "status": {}, "error": {}}), json!({"result": "ok"})] {
        assert_eq!(reasons(&other), ["malformed"], "{other}");
    }
}

#[test]
fn a_started_receipt_that_travels_along_is_verified_too() {
    let mut result = result();
    result["_meta"][STARTED_MEMBER] = json!("a.b.c");
    assert_eq!(reasons(result), ["ok", "malformed"]);
}

#[test]
fn only_its_own_started_receipt_may_travel_with_a_receipt() {
    let started = || Action::started("mcp:add".parse().unwrap(), vitni::Hash::of(""));
    let own = performer(EdDsa).sign(started()).unwrap();
    let finished = sign(action().finishes(&own, []));
    let with = |receipt: &str, started: &str| {
        let result =
            json!({"content": [], "_meta": {RECEIPT_MEMBER: receipt, STARTED_MEMBER: started}});
        let mut keyring = Keyring::new();
        keyring.trust(&performer(EdDsa)).unwrap();
        let attached = Verifier::new(keyring).verify_attached(&result, &Expect::any());
        assert_eq!(attached.map_or_else(|it| it.reason().as_str(), |_| "ok"), reasons(&result)[1]);
        reasons(result)
    };
    assert_eq!(with(&finished, &own[..own.len() - 2]), ["ok", "bad_signature"]);
    assert_eq!(with(&finished, &own), ["ok", "ok"]);
    assert_eq!(with(&finished, &sign(started())), ["ok", "missing_parent"]);
    assert_eq!(with(&sign(action()), &own), ["ok", "missing_parent"]);
}

#[test]
fn a_line_with_no_end_is_refused_before_it_ends() {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    (0..3).for_each(|_| splitter.push("ey".repeat(MAX_RECEIPT_BYTES / 2).as_bytes(), &mut records));
    assert_eq!(judge_records(&records), [(1, "too_large")]);
    splitter.push(format!("more\n{}\n", sign(action())).as_bytes(), &mut records);
    assert_eq!(judge_records(&records), [(1, "too_large"), (2, "ok")]);
}

#[test]
fn a_document_of_very_many_tiny_items_is_one_fault() {
    let items = "0,".repeat(input::MAX_RECORD_RECEIPTS);
    assert_eq!(
        reasons(format!("[[{items}0]]\n{{\"artifacts\":[{items}0]}}\n{}", sign(action()))),
        ["too_large", "too_large", "ok"]
    );
    assert_eq!(reasons(format!(r#"{{"vitni_bundle":1,"receipts":[{items}0,0]}}"#)), ["too_large"]);
    let most = input::records(format!("0\n[[{}0]]", &items[2..]).as_bytes());
    assert_eq!(input::with_receipts(&most, |found| found.len()), 1 + input::MAX_RECORD_RECEIPTS);
}

/// Items of some 2 KB, full of what a careless cut would take for the array's own punctuation.
fn long_array(separator: &str) -> String {
    let item = json!({"jws": sign(action()), "note": [r#"],["\"#.repeat(200), "x"]});
    format!("\u{feff} [{}]", vec![item.to_string(); 200].join(separator))
}

#[test]
fn a_long_array_is_read_in_pieces_and_each_receipt_keeps_its_line() {
    for (separator, lines_each) in [(",", 0), (",\r\n  ", 1), ("\n,\n", 2)] {
        let file = format!("{}\n{}", long_array(separator), sign(action()));
        let mut expected: Vec<_> = (0..200).map(|n| (1 + n * lines_each, "ok")).collect();
        expected.push((2 + 199 * lines_each, "ok"));
        for size in [1, 4099, file.len()] {
            let (mut splitter, mut records) = (Splitter::default(), Vec::new());
            file.as_bytes().chunks(size).for_each(|bytes| splitter.push(bytes, &mut records));
            assert!((3..6).contains(&records.len()));
            splitter.finish(&mut records);
            assert_eq!(judge_records(&records), expected);
        }
    }
}

#[test]
fn a_long_array_that_is_cut_short_is_never_all_valid() {
    let file = long_array(",\n");
    for (comma, _) in file.match_indices(",\n").take(80) {
        for end in [comma, comma + 1] {
            let records = input::records(&file.as_bytes()[..end]);
            let has_fault = |found: &[input::Found]| found.iter().any(|it| it.signed.is_err());
            assert!(input::with_receipts(&records, has_fault), "{end}");
        }
    }
}

#[test]
fn a_bundle_takes_no_more_receipts_than_are_read_from_one() {
    let mut bundle = vitni::bundle::Bundle::new();
    (0..input::MAX_RECORD_RECEIPTS).for_each(|_| bundle.add("a", None).unwrap());
    assert!(matches!(bundle.add("a", None), Err(vitni::bundle::BundleError::TooLarge)));
}

#[test]
fn attaching_changes_no_other_byte() {
    let attach = |text: &str, binding| {
        let document = Document::parse(text.as_bytes()).unwrap();
        input::attach(&document, document.root(), binding, &[("r", "1"), ("s", "2")]).ok()
    };
    assert_eq!(attach("{ }", Binding::Local).unwrap(), r#"{"r":"1","s":"2" }"#);
    assert_eq!(
        attach(r#"{"_meta": {"s": 0 }, "n": 1.0}"#, Binding::Mcp).unwrap(),
        r#"{"_meta": {"s": "2","r":"1" }, "n": 1.0}"#
    );
    assert_eq!(
        attach(r#"{"metadata": null}"#, Binding::A2a).unwrap(),
        r#"{"metadata": {"r":"1","s":"2"}}"#
    );
    assert_eq!(attach(r#"{"_meta": []}"#, Binding::Mcp), None);
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn where_reads_end_makes_no_difference(file in r#"([\[\]{}",:\\ \r\né1]|\u{feff}|ey\.\.|"jws":){0,60}"#, size in 1_usize..9) {
        let (mut splitter, mut records) = (Splitter::default(), Vec::new());
        file.as_bytes().chunks(size).for_each(|chunk| splitter.push(chunk, &mut records));
        splitter.finish(&mut records);
        prop_assert_eq!(judge_records(&records), judge(&file));
    }
}
