//! Runs the `console` blocks of the manual, and compares what they print. In the expected output,
//! `[..]` stands for any text within a line, and `...` for any lines. The `sh` blocks need other
//! programs, and have tests of their own.
#![cfg(unix)]

#[path = "../../examples/quarter.rs"]
mod quarter;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use snapbox::{Assert, IntoData};

use crate::Ran;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn blocks(page: &str, language: &str) -> String {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let opening = format!("```{language}\n");
    let blocks: String =
        text.split(&opening).skip(1).filter_map(|rest| Some(rest.split_once("```")?.0)).collect();
    assert!(!blocks.is_empty(), "{page} has no {language} block");
    blocks
}

/// Runs a script in an empty folder with the sample beside it.
fn shell(script: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root().join("examples"), folder.path().join("examples")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_vitni-verify")).parent().unwrap();
    let tools = root().join(".tools/venv/bin");
    let path = format!("{}:{}:{}", binaries.display(), tools.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(&folder).env_clear();
    Ran::of(shell.env("PATH", path).env("HOME", folder.path()))
}

/// All of a page's blocks run in one shell.
fn run_page(page: &str) {
    run_page_in(page, Path::new("."));
}

fn run_page_in(page: &str, folder: &Path) {
    run_transcript(blocks(page, "console"), folder);
}

fn run_transcript(expected: String, folder: &Path) {
    // Each command is echoed before it runs, in a way that keeps the last exit status.
    let mut script = format!("exec 2>&1\ncd '{}'\n", folder.display());
    for command in expected.lines().filter_map(|line| line.strip_prefix("$ ")) {
        script += &format!("last=$?; cat <<'END'\n$ {command}\nEND\n(exit $last); {command}\n");
    }
    Assert::new().normalize_paths(false).eq(shell(&script).stdout, expected.into_data());
}

#[test]
fn the_readme_runs_as_written() {
    run_page("README.md");
}

#[test]
fn the_crate_s_readme_runs_as_written() {
    run_page("vitni-verify/README.md");
}

/// A package cannot read the repository's README, so its own has the copy that is run.
#[test]
fn the_readme_s_programs_are_those_of_the_packages() {
    assert_eq!(blocks("README.md", "js"), blocks("vitni-wasm/README.md", "js"));
    assert_eq!(blocks("README.md", "rust,no_run"), blocks("vitni-mcp/README.md", "rust,no_run"));
}

#[test]
fn the_pages_on_receipts_and_verification_run_as_written() {
    run_page("docs/receipt.md");
    run_page("docs/verification.md");
}

#[test]
fn the_page_on_keys_runs_as_written() {
    run_page("docs/keys.md");
}

#[test]
fn the_page_on_the_command_line_runs_as_written() {
    run_page("docs/command-line.md");
}

#[test]
fn the_page_on_auditing_runs_as_written() {
    run_page("docs/audit.md");
}

#[test]
fn the_guide_to_a_quarter_runs_as_written() {
    let folder = tempfile::tempdir().unwrap();
    quarter::make(folder.path(), 12).unwrap();
    run_page_in("docs/guides/audit-a-quarter.md", folder.path());
}

#[test]
fn the_page_on_the_hook_runs_as_written() {
    run_page("docs/hook.md");
}

#[test]
#[ignore = "needs git and pytest"]
fn the_guide_to_coding_agents_runs_as_written() {
    run_page("docs/guides/coding-agent.md");
}

#[test]
fn the_page_on_the_gate_runs_as_written() {
    run_page("docs/gate.md");
}

#[test]
fn the_page_on_the_log_runs_as_written() {
    run_page("docs/log.md");
}

#[test]
#[ignore = "needs python3 and curl"]
fn the_guide_to_auditing_a_vendor_runs_as_written() {
    // These ports are below those that the system hands out, so no other test is given one.
    let first = 20_000 + (std::process::id() % 2000) as u16 * 5;
    let free = (first..).filter(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok());
    let mut guide = blocks("docs/guides/audit-a-vendor.md", "console");
    for (written, port) in ["8000", "8001", "7380"].into_iter().zip(free) {
        for before in [' ', ':'] {
            guide = guide.replace(&format!("{before}{written}"), &format!("{before}{port}"));
        }
    }
    run_transcript(guide, Path::new("."));
}

#[test]
fn the_page_on_the_protocol_commands_runs_as_written() {
    run_page("docs/protocol-commands.md");
}

#[test]
#[ignore = "needs rclone"]
fn long_a_log_that_is_published_as_the_page_says_can_be_checked() {
    let script = format!(
        "set -e
        export RCLONE_CONFIG_STORE_TYPE=local
        vitni-verify log init log --origin example.com/log --out log.key > trust.txt
        vitni-verify log add log examples/receipts.jws --key log.key
        {}
        cmp log/history bucket/log/history
        vitni-verify log check bucket/log --trust trust.txt",
        blocks("docs/log.md", "sh")
    );
    shell(&script).expect(0, "VALID  example.com/log at size 5");
}
