//! The everyday commands, through the real binary.

mod audit;
mod check;
mod forms;
mod gate;
mod hook;
mod interop;
mod issue;
mod keys;
mod large;
mod limits;
mod log;
mod log_http;
mod log_proxy;
mod published;
mod questions;
mod running_keys;
mod signer;
mod stored;
mod transcripts;
mod utf16;
mod windows;

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;
use vitni::{Action, Performer};

/// A folder with a key for the performer `srv`, a keyring, and an MCP call's input and output.
struct Folder(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.ok("key new --performer srv --kid k1 --out srv.key");
        folder.write("in.json", r#"{"a": 2, "b": 3}"#);
        folder.write("out.json", r#"{"content": [{"type": "text", "text": "5"}]}"#);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vitni-verify"));
        command.args(words.split(' ')).current_dir(&self.0).stdin(Stdio::null());
        command
            .env("VITNI_KEYS", "keys.json")
            .env("VITNI_KEY", "srv.key")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    fn run(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(words))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    fn ok(&self, words: &str) -> String {
        self.run(words).expect(0, "").stdout
    }

    /// Issues a receipt for the MCP call into a file.
    #[track_caller]
    fn issue(&self, name: &str, flags: &str) {
        self.write(
            name,
            self.ok(
                format!("issue --method mcp:add --input in.json --output out.json {flags}").trim()
            ),
        );
    }

    fn performer(&self) -> Performer {
        vitni_store::read_key(self.path("srv.key")).unwrap()
    }

    fn sign(&self, name: &str, action: Action) {
        self.write(name, self.performer().sign(action).unwrap().as_str());
    }

    /// The reason of each verdict of `check`.
    fn reasons(&self, flags: &str) -> Vec<String> {
        let verdicts = self.run(&format!("check --format json {flags}")).json_lines();
        verdicts.iter().map(|verdict| verdict["reason"].as_str().unwrap().into()).collect()
    }
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Asserts the exit status, and words that are said: on stderr for status 2, else on stdout.
    #[track_caller]
    fn expect(self, status: i32, words: &str) -> Self {
        let said = if status == 2 { &self.stderr } else { &self.stdout };
        assert!(
            self.status == status && said.contains(words),
            "expected {status} and {words:?}: {self:#?}"
        );
        self
    }

    fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Text that tries to be something else in every format.
const HOSTILE: &str = "=x\u{1b}[2J\u{9b}1A\r\nvalid \u{202e}|`<b>[a](http://b)\"]; click";

#[test]
fn an_origin_that_no_browser_would_send_is_refused() {
    let proxy = "proxy sign --listen 0 --upstream http://127.0.0.1:1 --allow-origin";
    for origin in ["app.example", "*", "https://*.example", "https://app.example/page"] {
        Folder::new().run(&format!("{proxy} {origin}")).expect(2, "write one origin in full");
    }
}
