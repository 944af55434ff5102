//! The script of the GitHub Action.

use super::*;

/// The exit status, the outputs and the job summary.
fn act(folder: &Folder, inputs: &[(&str, &str)]) -> (i32, String, String) {
    folder.write("outputs", "");
    folder.write("summary", "");
    let ran = Ran::of(
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/action"))
            .current_dir(folder.path(""))
            .envs([("GITHUB_OUTPUT", "outputs"), ("GITHUB_STEP_SUMMARY", "summary")])
            .env("INPUT_BINARY", env!("CARGO_BIN_EXE_vitni-verify"))
            .envs([("INPUT_COMMAND", "gate"), ("INPUT_KEYS", "keys.json")])
            .envs(inputs.iter().copied()),
    );
    (ran.status, folder.read("outputs"), folder.read("summary"))
}

#[test]
fn each_verdict_reaches_the_output_the_summary_and_the_exit_status() {
    let folder = project(UNIT);
    let expect = |inputs: &[(&str, &str)], status, verdict: &str| {
        let (ended, outputs, summary) = act(&folder, inputs);
        assert_eq!((ended, outputs), (status, format!("verdict={verdict}\n")));
        assert!(summary.contains(verdict), "{summary}");
    };
    expect(&[], 3, "BLOCKED");
    folder.fail_unit();
    expect(&[], 1, "REJECTED");
    folder.ok("run unit");
    expect(&[], 0, "READY");
    expect(&[("INPUT_APPROVER", "lead; touch ran")], 3, "BLOCKED");
    expect(&[("INPUT_ARGS", "--config\r\n\nabsent.toml\n")], 2, "ERROR");
    expect(&[("INPUT_COMMAND", "show")], 2, "ERROR");
    assert!(!folder.path("ran").exists());

    expect(&[("INPUT_COMMAND", "audit")], 0, "VALID");
    folder.write("a b.jsonl", spoiled(&folder.journal()[0]));
    expect(&[("INPUT_COMMAND", "audit"), ("INPUT_FILES", "a b.jsonl")], 1, "REJECTED");
}
