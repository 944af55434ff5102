//! `proxy sign --log`, and proofs in `proxy check`.
#![cfg(unix)]

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::{Folder, Ran, log::with_log};

const SERVER: &str = r#"
while read -r call; do
  id=${call#*\"id\":}
  echo '{"jsonrpc":"2.0","id":'"${id%%,*}"',"result":{"content":[]}}'
done"#;
const SIGN: &str = "proxy sign --journal signed --log log --log-key log.key -- sh server.sh";

pub(crate) struct Session(Child, BufReader<ChildStdout>);

impl Session {
    pub(crate) fn start(folder: &Folder, words: &str) -> Self {
        folder.write("server.sh", SERVER);
        let mut command = folder.command(words);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        Self(child, replies)
    }

    /// A checker with these flags, in front of a signer.
    pub(crate) fn checked(folder: &Folder, flags: &str, signer: &str) -> Self {
        let signer = signer.replace(" --journal", " --key srv.key --journal");
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_vitni-verify"), folder.path("verify")).ok();
        Self::start(
            folder,
            &format!("proxy check --performer srv --journal checked {flags} -- ./verify {signer}"),
        )
    }

    pub(crate) fn call(&mut self, id: u32) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "ping"}}))
    }

    pub(crate) fn send(&mut self, request: &Value) -> Value {
        writeln!(self.0.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut reply = String::new();
        self.1.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }
}

impl Drop for Session {
    /// Waiting closes its stdin, which ends it.
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

#[test]
fn a_logged_result_carries_its_proof_and_the_checker_journals_both() {
    let folder = with_log();
    let reply = Session::checked(&folder, "--trust trust --require-log", SIGN).call(1);
    folder.write("reply", reply.to_string());
    for file in ["reply", "checked"] {
        folder.run(&format!("check {file} --trust trust")).expect(0, "level L2");
    }
    assert_eq!(folder.reasons("signed --trust trust"), ["proof_required"]);
    folder.ok("audit signed --trust trust --log log");
}

#[test]
fn the_checker_refuses_a_proof_that_is_missing_untrusted_or_unwitnessed() {
    let folder = with_log();
    folder.write("other", folder.ok("log init other-log --origin example.com/log --out other.key"));
    for (flags, signer, reason) in [
        (
            "--trust trust --require-log",
            "proxy sign --journal signed -- sh server.sh",
            "proof_required",
        ),
        ("--max-age 5m", SIGN, "proof_required"),
        ("--trust other", SIGN, "bad_proof"),
        ("--trust trust --witnesses 1", SIGN, "bad_proof"),
    ] {
        assert_eq!(
            Session::checked(&folder, flags, signer).call(1)["error"]["data"]["reason"],
            reason
        );
    }
}

#[test]
fn at_start_the_proxy_logs_what_it_had_journalled_and_not_logged() {
    let folder = with_log();
    folder.issue("signed", "--logged-required");
    drop(Session::start(&folder, SIGN));
    assert_eq!(folder.reasons("signed --trust trust --log log"), ["ok"]);
}

#[test]
fn a_failed_append_is_retried_and_new_calls_are_refused_meanwhile() {
    let folder = with_log();
    let mut session = Session::start(&folder, SIGN);
    let has_proof = |reply: Value| {
        reply["result"]["_meta"].as_object().unwrap().contains_key("dev.vitni/proof")
    };
    assert!(has_proof(session.call(1)));
    fs::rename(folder.path("log"), folder.path("away")).unwrap();
    assert!(!has_proof(session.call(2)));
    assert!(session.call(3)["error"]["message"].as_str().unwrap().contains("was not called"));
    fs::rename(folder.path("away"), folder.path("log")).unwrap();
    // A retry that began before the folder came back may still fail, and so refuse more calls.
    let mut replies = (4..600).map(|id| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        session.call(id)
    });
    assert!(has_proof(replies.find(|reply| reply["error"].is_null()).unwrap()));
    drop(session);
    assert_eq!(folder.reasons("signed --trust trust --log log"), ["ok"; 3]);
}

#[test]
fn a_proxy_that_leaves_a_receipt_unrecorded_fails_and_its_stderr_has_the_receipt() {
    let folder = Folder::new();
    folder.write("server.sh", format!("rm signed; mkdir signed; {SERVER}"));
    folder.write("call", r#"{"id":1,"method":"tools/call","params":{"name":"ping"}}"#);
    let mut proxy = folder.command("proxy sign --journal signed -- sh server.sh");
    let ran = Ran::of(proxy.stdin(fs::File::open(folder.path("call")).unwrap()));
    folder.write("stderr", ran.expect(2, "receipts left unrecorded: 1;").stderr);
    folder.run("audit stderr --extract").expect(0, "1 receipt counted");
}
