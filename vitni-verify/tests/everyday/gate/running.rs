//! What passes through `run`, and what it signs.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::ExitStatusExt,
    process::{Child, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use vitni::{Hash, Receipt};

use super::*;

fn with_script(script: &str) -> Folder {
    let folder = project(&UNIT.replace("\"-c\", \"test ! -e $PWD/broken\"", "\"script.sh\""));
    folder.write("script.sh", script);
    folder
}

fn last_run(folder: &Folder) -> (&'static str, Value) {
    let receipt = Receipt::read_unverified(&folder.journal().pop().unwrap()).unwrap();
    let outputs = folder.read(&format!(".vitni/content/{}", receipt.outputs_hash));
    (receipt.status.as_str(), serde_json::from_str(&outputs).unwrap())
}

/// Starts the check, reads its first line, and stops reading.
fn started(folder: &Folder) -> Child {
    let mut child = folder.command("run unit").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn output_and_exit_status_pass_through_and_are_signed() {
    let folder = with_script("printf out; printf err >&2; exit 7");
    let ran = folder.run("run unit").expect(7, "");
    assert_eq!(ran.stdout, "out");
    assert!(ran.stderr.starts_with("err"));
    let [stdout, stderr] = ["out", "err"].map(|text| Hash::of(text).to_string());
    let outputs = json!({"exit_status": 7, "signal": null, "stdout": stdout, "stderr": stderr,
                         "inputs_changed": false, "interrupted": false});
    assert_eq!(last_run(&folder), ("FAILED", outputs));
    folder.run("check .vitni/journal.jsonl --content .vitni/content").expect(0, "outputs match");
}

#[test]
fn both_streams_can_be_longer_than_a_pipe() {
    let folder = with_script("head -c 3000000 /dev/zero >&2; head -c 3000000 /dev/zero");
    assert_eq!(folder.ok("run unit").len(), 3_000_000);
    let (outputs, hash) = (last_run(&folder).1, json!(Hash::of(vec![0; 3_000_000]).to_string()));
    assert_eq!([&outputs["stdout"], &outputs["stderr"]], [&hash; 2]);
}

#[test]
fn there_is_no_shell_no_key_variable_and_no_need_for_a_file() {
    let folder = project("");
    folder.remove("vitni.toml");
    assert_eq!(folder.ok("run --name say --input src/* -- echo $HOME;*"), "$HOME;*\n");
    let variables = folder.ok("run --name say --input src/* -- env");
    assert!(variables.contains("VITNI_KEYS=") && !variables.contains("VITNI_KEY="));
    folder.run("run --name say --input src/* -- ./absent").expect(2, "cannot start");
    assert_eq!(folder.journal().len(), 2);
}

#[test]
fn a_signal_reaches_the_command_and_ends_us_as_it_did() {
    let folder = with_script("echo ready; exec sleep 600");
    let mut child = started(&folder);
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    folder.gate(1, "signal 15");
}

#[test]
fn a_command_that_exits_0_when_told_to_stop_has_not_passed() {
    let folder = with_script("trap 'exit 0' TERM; echo ready; while :; do sleep 0.05; done");
    let mut child = started(&folder);
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    folder.gate(3, "it was interrupted");
}

#[test]
fn a_reader_that_goes_away_ends_an_endless_command() {
    let folder = with_script("exec yes");
    assert!(!started(&folder).wait().unwrap().success());
    assert_eq!(last_run(&folder).1["interrupted"], true);
}

#[test]
fn a_server_that_is_left_running_does_not_hold_us_up() {
    let folder = with_script("(while test -e script.sh; do sleep 0.1; done) 2>&- & echo done");
    assert_eq!(folder.ok("run unit"), "done\n");
    folder.gate(0, "READY");
}

#[test]
fn a_run_whose_inputs_change_is_no_evidence_even_if_they_are_put_back() {
    for (script, status) in [
        ("printf b > src/a.txt", 3),
        ("printf b > src/a.txt; exit 1", 1),
        ("rm src/a.txt", 3),
        ("cp -p src/a.txt a; printf b > src/a.txt; sleep 0.05; cp -p a src/a.txt", 3),
    ] {
        let folder = with_script("true");
        folder.ok("run unit");
        folder.write("script.sh", script);
        assert!(folder.run("run unit").expect(status, "").stderr.contains("is not evidence"));
        folder.write("src/a.txt", "a");
        folder.gate(3, "the inputs changed while it ran");
    }
}

#[test]
fn needed_runs_only_what_is_not_fresh_and_goes_on_after_a_failure() {
    let others = UNIT.replace("unit", "theirs").replace("srv", "lead");
    let lint = UNIT.replace("unit", "lint").replace("src/**", "in.json").replace("broken", "lint");
    let folder = project(&format!("{UNIT}{lint}{others}"));
    let runs = |status| {
        let said =
            Ran::of(folder.command("run --needed").env_remove("VITNI_KEYS")).expect(status, "");
        let names = said.stderr.lines().filter_map(|line| line.strip_prefix("The run of "));
        names.map(|rest| &rest[..4]).collect::<Vec<_>>().join(" ")
    };
    folder.write("lint", "");
    assert_eq!(runs(1), "lint unit");
    assert_eq!(runs(1), "");
    folder.remove("lint");
    folder.write("in.json", "{}");
    assert_eq!(runs(0), "lint");
    folder.ok("accept unit --key lead.key");
    assert_eq!(runs(0), "");
}
