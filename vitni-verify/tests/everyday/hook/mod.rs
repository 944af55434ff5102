//! `hook`. The events are written in the shapes that each agent documents.

mod install;

use std::{fs::File, process::Command};

use serde_json::{Value, json};
use vitni::Receipt;

use crate::{Folder, Ran};

const HOOK: &str = "hook --journal j.jsonl --keep kept";

fn with_event(folder: &Folder, mut command: Command, event: impl AsRef<[u8]>) -> Ran {
    folder.write("event", event);
    let ran = Ran::of(command.stdin(File::open(folder.path("event")).unwrap()));
    assert_eq!(ran.stdout, "");
    ran
}

fn receipts(folder: &Folder, journal: &str) -> Vec<Receipt> {
    folder.read(journal).lines().map(|line| Receipt::read_unverified(line).unwrap()).collect()
}

fn merged(mut common: Value, own: Value) -> Value {
    common.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    common
}

fn claude(event: &str, own: Value) -> Value {
    let common = json!({"session_id": "talk-1", "transcript_path": "/t.jsonl", "cwd": "/app",
        "permission_mode": "default", "hook_event_name": event, "tool_use_id": "toolu_1",
        "tool_name": "Bash", "tool_input": {"command": "make", "description": "Build"}});
    merged(common, own)
}

fn codex(own: Value) -> Value {
    merged(
        claude("PostToolUse", json!({"turn_id": "turn-1", "model": "m", "transcript_path": null})),
        own,
    )
}

fn cursor(event: &str, own: Value) -> Value {
    let common = json!({"conversation_id": "talk-1", "generation_id": "g", "session_id": "other",
        "model": "m", "hook_event_name": event, "cursor_version": "2", "workspace_roots": ["/app"],
        "user_email": null, "tool_name": "Shell", "tool_input": {"command": "make"},
        "tool_use_id": "1", "cwd": "/app", "duration": 41.6});
    merged(common, own)
}

fn gemini(response: Value) -> Value {
    json!({"session_id": "talk-1", "transcript_path": "/t.json", "cwd": "/app",
        "hook_event_name": "AfterTool", "timestamp": "2026-05-28T14:30:00Z",
        "tool_name": "read_file", "tool_input": {"file_path": "a"}, "tool_response": response})
}

fn success() -> String {
    claude("PostToolUse", json!({"tool_response": {"stdout": "built"}})).to_string()
}

#[test]
fn each_agents_events_become_linked_receipts_with_their_content() {
    let (ok, failed) = ("OK", "FAILED UPSTREAM_ERROR");
    let mcp = |is_error| {
        let response = json!({"content": [{"type": "text", "text": "5"}], "isError": is_error});
        json!({"tool_name": "mcp__calc__add", "tool_response": response})
    };
    let shell = |code| json!({"tool_output": json!({"exitCode": code, "stdout": ""}).to_string()});
    let cursor_failure = |kind| {
        let own = json!({"error_message": "no", "failure_type": kind, "is_interrupt": false});
        cursor("postToolUseFailure", own)
    };
    let events = [
        (
            claude(
                "PostToolUse",
                json!({"tool_response": {"stdout": "a", "interrupted": false}, "duration_ms": 42}),
            ),
            ok,
        ),
        (
            claude("PostToolUse", json!({"tool_response": {"interrupted": true}})),
            "PARTIAL DELIVERY_FAIL",
        ),
        (
            claude(
                "PostToolUse",
                json!({"tool_name": "Write", "tool_response": {"success": false}}),
            ),
            failed,
        ),
        (claude("PostToolUse", json!({"tool_response": [{"type": "text", "text": "5"}]})), ok),
        (claude("PostToolUse", json!({})), ok),
        (
            claude("PostToolUseFailure", json!({"error": "Exit code 2", "is_interrupt": false})),
            failed,
        ),
        (
            claude("PostToolUseFailure", json!({"error": "", "is_interrupt": true})),
            "FAILED DELIVERY_FAIL",
        ),
        (codex(json!({"tool_response": "built\n"})), ok),
        (codex(json!({"tool_response": r#"{"error": "a file that cat printed"}"#})), ok),
        (codex(mcp(false)), ok),
        (codex(mcp(true)), failed),
        (cursor("postToolUse", shell(0)), ok),
        (cursor("postToolUse", shell(1)), failed),
        (cursor_failure("error"), failed),
        (cursor_failure("timeout"), "FAILED TIMEOUT"),
        (cursor_failure("permission_denied"), "REJECTED MANDATE_EXCEEDED"),
        (gemini(json!({"llmContent": "text", "returnDisplay": ""})), ok),
        (
            gemini(json!({"llmContent": "", "error": {"message": "no", "type": "file_not_found"}})),
            failed,
        ),
    ];
    let folder = Folder::new();
    for (event, _) in &events {
        with_event(&folder, folder.command(HOOK), format!("{event:#}")).expect(0, "");
    }
    let (receipts, mut previous) = (receipts(&folder, "j.jsonl"), None);
    assert_eq!(receipts.len(), events.len());
    for (receipt, (event, status)) in receipts.iter().zip(&events) {
        let cause = receipt.status.cause().map(|cause| format!(" {cause}")).unwrap_or_default();
        assert_eq!(format!("{}{cause}", receipt.status.as_str()), *status, "{event}");
        assert_eq!(
            receipt.method.as_str(),
            format!("local:{}", event["tool_name"].as_str().unwrap())
        );
        assert_eq!(receipt.requester_id.as_deref(), Some("talk-1"));
        assert_eq!(receipt.ext.previous, Some(previous.replace(receipt.id)));
        let input = folder.read(&format!("kept/{}", receipt.inputs_hash));
        assert_eq!(input, vitni::json::canonical(&event["tool_input"]).unwrap());
    }
    assert_eq!([0, 11].map(|index| receipts[index].cost.wall_ms.to_u64()), [Some(42); 2]);
    assert_eq!(
        folder.read(&format!("kept/{}", receipts[5].outputs_hash)),
        r#"{"error":"Exit code 2"}"#
    );
    let checked = folder.ok("check j.jsonl --content kept");
    assert_eq!(checked.matches("outputs match").count(), events.len(), "{checked}");
}

#[test]
fn a_value_with_no_canonical_form_is_signed_as_it_was_written() {
    let folder = Folder::new();
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for value in [r#"{"a": "\ud83d"}"#, r#"{"a": 1, "a": 2}"#, "[9007199254740993]", "1e999", &deep]
    {
        let event = format!(
            "\u{feff}{{\"tool_name\":\"t\",\r\n\"tool_input\":{value},\"tool_response\":{value}}}"
        );
        with_event(&folder, folder.command(HOOK), event).expect(0, "");
        let receipt = receipts(&folder, "j.jsonl").pop().unwrap();
        for hash in [receipt.inputs_hash, receipt.outputs_hash] {
            assert_eq!(folder.read(&format!("kept/{hash}")), value);
        }
    }
    folder.ok("check j.jsonl --content kept");
}

#[test]
fn a_failure_to_record_never_blocks_and_is_noted_beside_the_journal() {
    let folder = Folder::new();
    let before = claude("PreToolUse", json!({})).to_string();
    let failures = [
        (HOOK, "", "not a JSON object"),
        (HOOK, r#""hunter2""#, "not a JSON object"),
        (HOOK, r#"{"hook_event_name": "Stop"}"#, "no tool_name"),
        (HOOK, &before, "after the tool, not before"),
        (
            "hook --journal j.jsonl --key absent",
            &success(),
            r#""Bash" in the conversation "talk-1" was not recorded"#,
        ),
    ];
    for (words, event, said) in failures {
        let ran = with_event(&folder, folder.command(words), event).expect(1, "");
        assert!(ran.stderr.contains(said) && !ran.stderr.contains("hunter2"), "{ran:?}");
        assert!(folder.read("j.jsonl.errors").lines().last().unwrap().contains(said));
    }
    assert_eq!(folder.read("j.jsonl.errors").lines().count(), failures.len());
    assert!(!folder.path("j.jsonl").exists());
    for words in ["hook", "hook --jurnal j", "hook --journal absent/j", "hook --journal keys.json"]
    {
        assert_ne!(with_event(&folder, folder.command(words), success()).expect(1, "").stderr, "");
    }
}

#[test]
fn content_that_cannot_be_kept_does_not_cost_the_receipt() {
    let folder = Folder::new();
    let read_key = claude("PostToolUse", json!({"tool_response": folder.read("srv.key")}));
    with_event(&folder, folder.command(HOOK), read_key.to_string()).expect(1, "");
    assert!(!folder.path("kept").exists());
    with_event(&folder, folder.command("hook --journal j.jsonl --keep in.json"), success())
        .expect(1, "");
    assert_eq!(receipts(&folder, "j.jsonl").len(), 2);
    assert_eq!(folder.read("j.jsonl.errors").matches("content was not kept").count(), 2);
}

#[test]
fn hooks_that_run_at_once_make_one_chain() {
    let folder = Folder::new();
    folder.write("event", success());
    let start = |_| folder.command(HOOK).stdin(File::open(folder.path("event")).unwrap()).spawn();
    let children: Vec<_> = (0..24).map(start).collect();
    children.into_iter().for_each(|child| assert!(child.unwrap().wait().unwrap().success()));
    let receipts = receipts(&folder, "j.jsonl");
    assert_eq!(receipts.len(), 24);
    assert!(receipts.windows(2).all(|pair| pair[1].ext.previous == Some(Some(pair[0].id))));
}
