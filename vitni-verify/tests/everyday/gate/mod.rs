//! `run`, `accept` and `gate`. The checks are shell commands.
#![cfg(unix)]

mod acceptance;
mod action;
mod editable;
mod files;
mod git;
mod hand_over;
mod order;
mod pytest;
mod running;

use std::{env, fs, path::Path, process::Command};

use serde_json::Value;

use crate::{Folder, Ran};

const JOURNAL: &str = ".vitni/journal.jsonl";

/// It fails while there is a file named `broken`, which is no input.
const UNIT: &str = r#"
[check.unit]
command = ["sh", "-c", "test ! -e $PWD/broken"]
inputs = ["src/**"]
performer = "srv"
"#;

/// A project whose checks `srv` runs, with a key for `lead` too.
fn project(config: &str) -> Folder {
    let folder = Folder::new();
    folder.ok("key new --performer lead --kid k1 --out lead.key");
    folder.put("src/a.txt", "a");
    folder.write("vitni.toml", config);
    folder
}

fn unit_and_lint() -> String {
    UNIT.to_owned() + &UNIT.replace("unit", "lint")
}

/// The same receipt, with a signature that does not verify.
fn spoiled(line: &str) -> String {
    let (rest, signature) = line.rsplit_once('.').unwrap();
    format!("{rest}.{}{}", if signature.starts_with('A') { 'B' } else { 'A' }, &signature[1..])
}

impl Folder {
    fn put(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, content);
    }

    /// Runs a script in a subfolder, with this folder as the home, and stops at the first failure.
    fn shell(&self, subfolder: &str, script: &str) -> Ran {
        let binaries = Path::new(env!("CARGO_BIN_EXE_vitni-verify")).parent().unwrap().display();
        let tools = concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/venv/bin");
        fs::create_dir_all(self.path(subfolder)).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.path(subfolder)).env_clear();
        shell.env("PATH", format!("{binaries}:{tools}:{}", env::var("PATH").unwrap()));
        shell.envs(
            [("HOME", ""), ("VITNI_KEYS", "keys.json"), ("VITNI_KEY", "srv.key")]
                .map(|(name, file)| (name, self.path(file))),
        );
        Ran::of(&mut shell)
    }

    /// Sets up git for this home.
    fn with_git(self) -> Self {
        let settings =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        self.write(".gitconfig", settings);
        self
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    fn journal(&self) -> Vec<String> {
        self.read(JOURNAL).lines().map(String::from).collect()
    }

    fn edit_journal(&self, edit: impl FnOnce(&mut Vec<String>)) {
        let mut lines = self.journal();
        edit(&mut lines);
        self.write(JOURNAL, lines.join("\n") + "\n");
    }

    #[track_caller]
    fn fail_unit(&self) {
        self.write("broken", "");
        self.run("run unit").expect(1, "");
        self.remove("broken");
    }

    /// Appends a correction of the journal's last line.
    fn correct_last(&self, key: &str) {
        self.write("last.jws", self.journal().pop().unwrap());
        let flags = "--method local:oops --input in.json --output in.json --corrects last.jws";
        let correction = self.ok(&format!("issue --key {key} {flags}"));
        self.edit_journal(|lines| lines.push(correction.trim().into()));
    }

    #[track_caller]
    fn gate(&self, status: i32, words: &str) -> Ran {
        self.run("gate").expect(status, words)
    }

    /// The report on the first check.
    fn first_check(&self) -> Value {
        self.run("gate --format json").json_lines()[0]["checks"][0].take()
    }
}
