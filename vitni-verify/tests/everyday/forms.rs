//! Receipts in the files and folders that operators hand over.

use std::{fs, io::Write};

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::{Folder, log::with_log};

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

/// A folder, and three receipts, each with its line end.
fn three() -> (Folder, [String; 3]) {
    let folder = Folder::new();
    let receipts =
        [(); 3].map(|()| folder.ok("issue --method mcp:add --input in.json --output out.json"));
    (folder, receipts)
}

#[test]
fn compression_and_encoding_make_no_difference_even_to_the_line_numbers() {
    let (folder, [a, b, c]) = three();
    let text = format!("{a}\n{}\n{b}{c}", &a[..99]);
    folder.write("utf16", &text);
    folder.save_as_utf16("utf16", u16::to_le_bytes);
    let utf16 = fs::read(folder.path("utf16")).unwrap();
    let (start, end) = text.split_at(1000);
    let in_parts = [gzip, zstd]
        .map(|pack: fn(String) -> Vec<u8>| [pack(start.into()), pack(end.into())].concat());
    for bytes in [gzip(&text), zstd(&text), gzip(&utf16), utf16].into_iter().chain(in_parts) {
        folder.write("file", bytes);
        folder.run("audit file").expect(1, "3 receipts counted").expect(1, "file:3  malformed");
        let mut piped = folder.command("audit");
        crate::Ran::of(piped.stdin(fs::File::open(folder.path("file")).unwrap()))
            .expect(1, "stdin:3  malformed");
    }
}

#[test]
fn a_folder_is_read_to_any_depth_without_its_side_files() {
    let (folder, [a, b, c]) = three();
    for name in ["in/11/old", "in/x.keys", "in/j.tasks"] {
        fs::create_dir_all(folder.path(name)).unwrap();
    }
    folder.write("in/j", a);
    folder.write("in/11/old/j.1.gz", gzip(b));
    folder.write("in/x.keys/j.zst", zstd(c));
    folder.write("in/11/idle.gz", gzip(""));
    for side in
        ["torn", "lock", "refused", "tasks/1", "keys", "errors", "torn.1.gz", "refused-20261101"]
    {
        folder.write(&format!("in/j.{side}"), "eyJhbGciOiJF");
    }
    folder.write("in/.DS_Store", "Bud1");
    let ran = folder.run("audit in").expect(0, "3 receipts counted");
    assert!(
        ran.stderr.contains("Left out 9 side files by name")
            && ran.stderr.contains("idle.gz is empty"),
        "{ran:?}"
    );
    assert_eq!(folder.reasons("in"), ["ok"; 3]);
    folder.run("audit in/j.torn").expect(1, "malformed");
    folder.write("in/README", "Receipts, v1.2.3\nwww.example.com\n");
    folder.run("audit in").expect(2, "README");
}

#[test]
fn a_form_that_is_not_read_is_never_a_rejection() {
    let (folder, [a, b, _]) = three();
    let both = format!("{a}{b}");
    let mut tar = vec![0; 512];
    tar[257..262].copy_from_slice(b"ustar");
    tar.extend(both.as_bytes());
    let packed = gzip(&both);
    for (bytes, cause) in [
        (gzip(&tar), ".tar file"),
        (gzip(&packed), ".gz file"),
        ([b"PK\x03\x04\n", both.as_bytes()].concat(), ".zip file"),
        ([b"\xfd7zXZ\0", both.as_bytes()].concat(), ".xz file"),
        (packed[..packed.len() - 9].into(), "cannot read file"),
        (both.encode_utf16().flat_map(u16::to_be_bytes).collect(), "UTF-16"),
        (format!("id,note\n{},paid\n", a.trim()).into(), "--extract"),
        (format!("{}\n", json!({"body": {"line": a.trim()}})).into(), "--extract"),
        (format!("{}{a}", "starting\n".repeat(30_000)).into(), "the first 10000 lines"),
    ] {
        folder.write("file", bytes);
        for command in ["audit", "check", "list", "bundle"] {
            let ran = folder.run(&format!("{command} file")).expect(2, cause);
            assert!(!format!("{ran:?}").contains("REJECTED"), "{ran:?}");
        }
    }
    folder.write("file", format!("starting\n{a}"));
    let ran = folder.run("check file").expect(1, "REJECTED file:1").expect(1, "valid    file:2");
    assert!(ran.stderr.contains("add --extract"), "{ran:?}");
}

#[test]
fn extracting_says_what_it_passed_over_and_shows_none_of_it() {
    let (folder, [a, b, _]) = three();
    let token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJzZWNyZXQifQ.c2VjcmV0";
    folder.write(
        "log",
        format!("login Bearer {token}\n[INFO] signed {a}idle\n[INFO] signed {}\n", &b[..300]),
    );
    for command in ["audit", "check", "list", "show", "bundle"] {
        let ran = folder.run(&format!("{command} log --extract")).expect(1, "");
        let said = format!("{ran:?}");
        assert!(said.contains("Passed over 2 lines with no receipt, and 1 other JWT."), "{said}");
        assert!(
            said.contains("log:4") && !said.contains("eyJzdWIi") && !said.contains("secret"),
            "{said}"
        );
    }
    folder.run("audit in.json --extract").expect(2, "no receipts in in.json");
}

#[test]
fn a_proof_in_an_audit_has_to_fit_one_receipt_and_not_all() {
    let folder = with_log();
    ["a", "b"].into_iter().for_each(|name| folder.issue(name, ""));
    folder.ok("log add log a b --key log.key");
    folder.write("proof", folder.ok("log prove log a"));
    let audit = |files| folder.run(&format!("audit {files} --trust trust --proof proof"));
    audit("a b").expect(0, "1 receipt verified with a proof");
    audit("b").expect(1, "1 receipt counted").expect(1, "proof:1  bad_proof");
    audit("a b --require-log").expect(1, "b:1  proof_required");
    folder.write("proof", "no proof");
    audit("a").expect(1, "proof:1  bad_proof");
}

#[test]
fn extracting_passes_over_no_receipt_in_silence() {
    let (folder, [a, b, c]) = three();
    folder.write(
        "envelope",
        json!({"jws": a.trim(), "others": [b.trim()], "last": c.trim()}).to_string(),
    );
    folder.run("audit envelope --extract").expect(0, "3 receipts counted");

    let wide: Vec<_> = b.encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("wide", &wide);
    folder.run("audit envelope wide --extract").expect(2, "UTF-16");
    folder.write("mixed", [a.as_bytes(), &wide].concat());
    folder.run("audit mixed --extract").expect(1, "UTF-16");
}

#[test]
fn keys_content_and_a_log_may_lie_in_the_folder_of_receipts() {
    let folder = with_log();
    folder.issue("r", "--keep kept");
    folder.ok("log add log r --key log.key");
    fs::create_dir(folder.path("in")).unwrap();
    for name in ["r", "kept", "log", "keys.json", "trust"] {
        fs::rename(folder.path(name), folder.path(&format!("in/{name}"))).unwrap();
    }
    let beside = "--content in/kept --log ./in/log/";
    for command in ["audit", "check", "list"] {
        let words = format!("{command} in --keys in/keys.json --trust in/trust {beside}");
        let said = folder.run(&words).expect(0, "mcp:add").stderr;
        assert!(said.contains("keys.json holds keys") && !said.contains("--extract"), "{said}");
    }
    folder.run(&format!("bundle in {beside}")).expect(0, "tlog-proof");

    // Keys that came with the evidence are not trusted, and naming them as receipts is a slip.
    folder.ok("key new --performer other --out other.key");
    folder.run(&format!("audit in --trust in/trust {beside}")).expect(1, "unknown_key");
    folder.run("audit in/r in/keys.json").expect(2, "no receipts in in/keys.json");
}
