//! The harness passes a right implementation and catches wrong ones.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

struct Run {
    code: Option<i32>,
    printed: String,
}

impl Run {
    #[track_caller]
    fn passes(&self, count: usize) {
        assert_eq!(self.code, Some(0), "{}", self.printed);
        let totals = format!("\n{count} passed, 0 failed\n");
        assert!(self.printed.ends_with(&totals), "{}", self.printed);
    }

    #[track_caller]
    fn fails_saying(&self, phrases: &[&str]) {
        assert_eq!(self.code, Some(1), "{}", self.printed);
        for phrase in phrases {
            assert!(self.printed.contains(phrase), "{phrase}\n{}", self.printed);
        }
    }
}

fn fake(behaviour: &str) -> String {
    let program = shlex::try_quote(env!("CARGO_BIN_EXE_fake-implementation")).unwrap();
    format!("--impl={program} {behaviour}")
}

fn harness(options: &[String], folders: &[&Path]) -> Run {
    let output = Command::new(env!("CARGO_BIN_EXE_vitni-conformance"))
        .args(options)
        .args(folders)
        .output()
        .unwrap();
    Run {
        code: output.status.code(),
        printed: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

fn folder_with(vector: &Value) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("vector.json"), vector.to_string()).unwrap();
    folder
}

fn run(vector: &Value, behaviours: &[&str]) -> Run {
    let options: Vec<_> = behaviours.iter().copied().map(fake).collect();
    harness(&options, &[folder_with(vector).path()])
}

fn anchored(command: &str, text: &str) -> Value {
    json!({"name": "echo", "command": command, "input": {"a": text}, "anchor": {"a": text}})
}

fn anchorless(command: &str, input: Value) -> Value {
    json!({"name": "echo", "command": command, "input": input})
}

fn more_than_a_pipe_holds() -> String {
    "x".repeat(1 << 20)
}

#[test]
fn a_right_implementation_passes() {
    run(&anchored("jcs", "yes"), &["right"]).passes(1);
}

#[test]
fn every_folder_is_run() {
    let folders = ["jcs", "sign"].map(|command| folder_with(&anchored(command, "yes")));
    harness(&[fake("right")], &[folders[0].path(), folders[1].path()]).passes(2);
}

#[test]
fn wrong_bytes_fail_in_their_own_column_with_expected_and_found() {
    run(&anchored("jcs", "yes"), &["right", "wrong-bytes"]).fails_saying(&[
        "FAIL echo (jcs) on #2: wrong output",
        r#"expected: {"a":"yes"}\n"#,
        r#"found:    {"a":"no"}\n"#,
        "command         #1         #2\n",
        "jcs            1/1        0/1\n",
        "1 passed, 1 failed",
    ]);
}

#[test]
fn a_missing_newline_fails() {
    run(&anchored("jcs", "yes"), &["no-newline"]).fails_saying(&["found:    {\"a\":\"yes\"}\n"]);
}

#[test]
fn a_right_answer_with_a_non_zero_status_fails_and_shows_stderr_escaped() {
    run(&anchored("jcs", "yes"), &["exits-3"])
        .fails_saying(&["ended with exit code 3", r"stderr:   \x1b[31mtrouble"]);
}

#[test]
fn long_output_is_cut_around_the_first_difference() {
    let text = format!("{0}yes{0}", "x".repeat(5000));
    let run = run(&anchored("jcs", &text), &["wrong-bytes"]);
    run.fails_saying(&["(4926 bytes)...x", "xyesx", "xnox", "x...(4926 bytes)"]);
    assert!(run.printed.len() < 2000);
}

#[test]
fn a_verify_vector_also_runs_as_a_batch_of_one() {
    for vector in [anchored("verify", "yes"), anchorless("verify", json!({}))] {
        run(&vector, &["right"]).passes(2);
        run(&vector, &["wrong-in-batch"])
            .fails_saying(&["(verify, as a batch of one) on #1", "1 passed, 1 failed"]);
    }
}

#[test]
fn with_no_anchor_implementations_must_agree() {
    let vector = anchorless("jcs", json!({"a": "yes"}));
    run(&vector, &["right", "right"]).passes(2);
    run(&vector, &["right", "wrong-bytes"]).fails_saying(&["on #2: disagrees with #1"]);
}

#[test]
fn with_no_anchor_an_error_fails_even_if_all_agree() {
    let vector = anchorless("jcs", json!({"error": "invalid_input"}));
    run(&vector, &["right", "right"]).fails_saying(&["no answer", "0 passed, 2 failed"]);
}

#[test]
fn with_no_anchor_silence_fails() {
    run(&anchorless("jcs", json!({})), &["silent"]).fails_saying(&["found:    (nothing)"]);
}

#[test]
fn an_implementation_that_hangs_is_killed() {
    let folder = folder_with(&anchored("jcs", &more_than_a_pipe_holds()));
    harness(&[fake("hangs"), "--timeout=1".into()], &[folder.path()])
        .fails_saying(&["killed: still running after 1s"]);
}

#[test]
fn an_implementation_that_writes_for_ever_is_killed() {
    run(&anchored("jcs", "yes"), &["writes-for-ever"]).fails_saying(&["killed: too much output"]);
}

#[test]
fn an_implementation_need_not_read_stdin() {
    let vector = anchorless("profiles", json!(more_than_a_pipe_holds()));
    run(&vector, &["ignores-stdin"]).passes(1);
}

#[test]
fn full_pipes_in_both_directions_do_not_deadlock() {
    let vector = anchored("jcs", &more_than_a_pipe_holds());
    run(&vector, &["logs-before-reading"]).passes(1);
}

#[test]
fn an_empty_folder_fails_even_beside_a_full_one() {
    let (full, empty) = (folder_with(&anchored("jcs", "yes")), TempDir::new().unwrap());
    harness(&[fake("right")], &[full.path(), empty.path()])
        .fails_saying(&["no vectors in", empty.path().to_str().unwrap()]);
}

#[test]
fn a_run_of_nothing_is_not_a_success() {
    assert!(!vitni_conformance::run(&[], &[]).unwrap().is_success());
}

#[test]
fn a_program_that_cannot_start_is_named() {
    let folder = folder_with(&anchored("jcs", "yes"));
    harness(&["--impl=./no-such-program".into()], &[folder.path()])
        .fails_saying(&["cannot start `./no-such-program`"]);
}
