//! Every format that release 0.1.0 stores still opens, and can still be added to.
//!
//! The files in `fixtures/0.1.0` stand for those that users have, so never make them again. The
//! tests use only the binary, so that no change to the libraries has a reason to touch them.
#![cfg(unix)]

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use crate::{Folder, Ran, log::copy};

const ISSUE: &str = "issue --method local:echo --input keys.json --output keys.json";

/// A copy of one of the fixture's folders.
fn stored(name: &str) -> Folder {
    let folder = Folder(tempfile::tempdir().unwrap());
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0");
    copy(&fixtures.join(name), folder.0.path());
    folder
}

#[test]
fn key_files_sign_and_a_keyring_takes_a_key_and_keeps_its_others() {
    let folder = stored("keys");
    let listed = folder.ok("key list");
    for words in ["valid until 2027-01-02 14:03:13 UTC", "revoked since 2020-01-01 00:00:00 UTC"] {
        assert!(listed.contains(words), "{listed}");
    }
    let reasons = ["ok", "ok", "ok", "revoked_key", "revoked_key"];
    assert_eq!(folder.reasons("receipts.jws"), reasons);

    let entries = folder.read("keys.json");
    folder.ok("key new --performer other --out other.key");
    let saved = folder.read("keys.json");
    assert!(entries.lines().all(|line| saved.contains(line)), "{saved}");
    assert_eq!(folder.reasons("receipts.jws"), reasons);
    for key in ["ed.key", "ec.key", "other.key"] {
        folder.write("new.jws", folder.ok(&format!("{ISSUE} --key {key}")));
        assert_eq!(folder.reasons("new.jws"), ["ok"]);
    }
}

#[test]
fn both_proxies_add_to_their_journals_their_kept_content_and_a_bookmarked_log() {
    let folder = stored("proxies");
    let journals = ["signed.jsonl", "checked.jsonl"].map(|name| (name, folder.read(name)));
    let audit_both = |count: usize| {
        let valid = format!("VALID  {count} receipts");
        let signed = "audit signed.jsonl --content signed --trust trust.txt --log log";
        folder.run(signed).expect(0, &valid);
        folder.run("audit checked.jsonl --content checked --trust trust.txt").expect(0, &valid);
    };
    audit_both(2);

    // A bookmark is named by the hash of its journal's absolute path, which differs in every copy.
    let journal = fs::canonicalize(folder.path("signed.jsonl")).unwrap();
    let name = vitni::Hash::of(journal.to_str().unwrap()).to_string();
    let bookmark = fs::read_dir(folder.path("log/bookmarks")).unwrap().next().unwrap().unwrap();
    fs::rename(bookmark.path(), bookmark.path().with_file_name(name)).unwrap();

    symlink(env!("CARGO_BIN_EXE_vitni-verify"), folder.path("verify")).unwrap();
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ping","arguments":{"n":3}}}"#;
    folder.write("call.json", format!("{call}\n"));
    let mut proxies = folder.command(
        "proxy check --performer srv --trust trust.txt --require-log --journal checked.jsonl \
         --keep checked -- ./verify proxy sign --key srv.key --journal signed.jsonl --keep signed \
         --log log --log-key log.key -- sh server.sh",
    );
    Ran::of(proxies.stdin(fs::File::open(folder.path("call.json")).unwrap())).expect(0, "pong");

    audit_both(3);
    for (name, before) in journals {
        assert!(folder.read(name).starts_with(&before), "{name} was rewritten");
    }
}

#[test]
fn a_log_gives_the_same_proofs_and_it_and_its_witness_go_on() {
    let folder = stored("log");
    let proof = folder.ok("log prove log receipt.jws --witnesses 1");
    assert_eq!(proof, folder.read("receipt.tlog-proof"));
    assert!(folder.ok("log prove log receipt.jws").contains("example.com/log\n1\n"));

    folder.ok("key new --performer new --out srv.key");
    folder.write("new.jws", folder.ok(ISSUE));
    folder.ok("log add log new.jws --key log.key");
    let cosigned =
        folder.run("log cosign log --key witness.key --trust trust.txt --state witness.state");
    assert!(cosigned.expect(0, "").stderr.contains("extends size 2"));
    folder.run("log check log --trust trust.txt --since receipt.tlog-proof").expect(0, "at size 3");
    assert_eq!(folder.reasons("new.jws --trust trust.txt --log log --witnesses 1"), ["ok"]);
}

#[test]
fn a_log_with_an_index_finds_its_entries_and_takes_more() {
    // A log gets an index at 4,096 entries. So many tiles would make the fixture large, and they
    // depend only on the entries, so a scratch log makes them.
    let folder = stored("indexed");
    let receipt = |number: usize| format!("eyJhbGciOiJFZERTQSJ9.e30.{number:04}\n");
    folder.write("old.jws", (0..4096).map(receipt).collect::<String>());
    folder.ok("log init scratch --origin scratch --out scratch.key");
    folder.ok("log add scratch old.jws --key scratch.key");
    fs::rename(folder.path("scratch/tile"), folder.path("log/tile")).unwrap();
    Ran::of(Command::new("gunzip").arg(folder.path("log/index.gz"))).expect(0, "");

    folder.write("one.jws", receipt(1234));
    folder.run("log prove log one.jws").expect(0, "index 1234\n");
    folder.write("new.jws", receipt(4096));
    let added = folder.run("log add log old.jws new.jws --key log.key").expect(0, "");
    assert!(added.stderr.contains("Added 1 receipt to the log; 4,096 there already"), "{added:?}");
    folder.run("log prove log new.jws").expect(0, "index 4096\n");
    folder.run("log check log --trust trust.txt").expect(0, "at size 4,097");
}

#[test]
fn a_bundle_verifies_and_goes_into_a_larger_one() {
    let folder = stored("log");
    assert_eq!(folder.reasons("bundle.json --trust trust.txt --witnesses 1"), ["ok"; 2]);
    folder.ok("key new --performer new --out srv.key");
    folder.write("new.jws", folder.ok(ISSUE));
    folder.write("larger.json", folder.ok("bundle bundle.json new.jws"));
    assert_eq!(folder.reasons("larger.json --trust trust.txt"), ["ok"; 3]);
    assert_eq!(folder.ok("check larger.json --trust trust.txt").matches("level L2").count(), 2);
}

#[test]
fn a_gate_s_journal_opens_the_gate_and_takes_new_runs_and_acceptances() {
    let folder = stored("gate");
    let (before, gate) = (folder.read(".vitni/journal.jsonl"), "gate --approver lead");
    folder.run(gate).expect(0, "READY");
    folder.write("src/greeting.txt", "hello again\n");
    folder.run(gate).expect(3, "src/greeting.txt");
    folder.ok("run unit --key ci.key");
    folder.run(gate).expect(0, "READY");
    folder.ok("accept unit --key lead.key");
    folder.run(gate).expect(0, "READY");
    assert!(folder.read(".vitni/journal.jsonl").starts_with(&before));
}

#[test]
fn a_gate_s_bundle_opens_the_gate() {
    let folder = stored("gate-bundle");
    let check = r#"
        [check.unit]
        command = ["sh", "-c", "test ! -e broken"]
        inputs = ["src/**"]
        performer = "srv"
    "#;
    folder.write("vitni.toml", check);
    fs::create_dir(folder.path("src")).unwrap();
    folder.write("src/a.txt", "a");
    folder.write("src/.gitignore", "*.log\n");
    symlink("a.txt", folder.path("src/link")).unwrap();
    folder
        .run("gate evidence.json --approver lead")
        .expect(0, "bad_signature")
        .expect(0, "lists no files");
}
