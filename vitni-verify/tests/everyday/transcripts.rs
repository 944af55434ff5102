//! Runs the `console` blocks of the manual, and compares what they print. In the expected output,
//! `[..]` stands for any text within a line, and `...` for any lines.
#![cfg(unix)]

use std::{env, fs, path::Path, process::Command};

use snapbox::{Assert, IntoData};

use crate::Ran;

/// All of a page's blocks run in one shell, in an empty folder with the sample beside it.
fn run_page(page: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let text = fs::read_to_string(root.join(page)).unwrap();
    let expected: String = text
        .split("```console\n")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0))
        .collect();
    assert!(!expected.is_empty(), "{page} has no transcript");

    // Each command is echoed before it runs, in a way that keeps the last exit status.
    let mut script = String::from("exec 2>&1\n");
    for command in expected.lines().filter_map(|line| line.strip_prefix("$ ")) {
        script += &format!("last=$?; cat <<'END'\n$ {command}\nEND\n(exit $last); {command}\n");
    }
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root.join("examples"), folder.path().join("examples")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_vitni-verify")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let ran = Ran::of(
        Command::new("sh").args(["-c", &script]).current_dir(&folder).env_clear().env("PATH", path),
    );
    Assert::new().normalize_paths(false).eq(ran.stdout, expected.into_data());
}

#[test]
fn the_readme_runs_as_written() {
    run_page("README.md");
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
fn the_page_on_the_gate_runs_as_written() {
    run_page("docs/gate.md");
}

#[test]
fn the_page_on_the_log_runs_as_written() {
    run_page("docs/log.md");
}
