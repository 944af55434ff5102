//! `log`, `bundle`, and the L2 flags of `check` and `audit`.

use std::{fs, path::Path, process::Command};

use vitni::{Action, Hash, Stamp, Timestamp, log::Entry};

use crate::{Folder, Ran};

/// With a log called `log`, its key, and its vkeys in `trust`.
pub(crate) fn with_log() -> Folder {
    let folder = Folder::new();
    folder.write("trust", folder.ok("log init log --origin example.com/log --out log.key"));
    folder
}

pub(crate) fn journal(folder: &Folder, name: &str, count: usize) -> Vec<String> {
    let (performer, action) = (folder.performer(), Action::local("x", "in", "out").unwrap());
    let lines: Vec<_> =
        (0..count).map(|_| format!("{}\n", performer.sign(action.clone()).unwrap())).collect();
    folder.write(name, lines.concat());
    lines
}

pub(crate) fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        fs::read_dir(from)
            .unwrap()
            .flatten()
            .for_each(|file| copy(&file.path(), &to.join(file.file_name())));
    } else {
        fs::copy(from, to).unwrap();
    }
}

fn findings(folder: &Folder, words: &str) -> Vec<String> {
    let report =
        folder.run(&format!("audit --format json --trust trust {words}")).json_lines().remove(0);
    let reasons = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["reason"].as_str().unwrap().into());
    reasons.collect()
}

#[test]
fn a_stolen_key_is_revoked_and_only_what_was_logged_before_stays_valid() {
    let folder = with_log();
    journal(&folder, "honest", 1);
    folder.ok("log add log honest --key log.key");
    let safe_until = Timestamp::now().checked_add(std::time::Duration::from_secs(1)).unwrap();
    while Timestamp::now().unix_millis() / 1000 <= safe_until.unix_millis() / 1000 {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let backdated = Stamp { ts: "2026-01-01T00:00:00Z".parse().unwrap(), ..Stamp::now() };
    let forged = folder.performer().sign_at(Action::local("x", "in", "out").unwrap(), backdated);
    folder.write("forged", forged.unwrap().as_str());
    folder.ok("log add log forged --key log.key");
    folder.ok(&format!("key revoke --performer srv --kid k1 --since {safe_until}"));

    assert_eq!(folder.reasons("honest forged"), ["revoked_key"; 2]);
    assert_eq!(folder.reasons("honest forged --trust trust --log log"), ["ok", "revoked_key"]);
    let audit =
        folder.run("audit honest forged --trust trust --log log").expect(1, "1 receipt counted");
    assert!(audit.stdout.contains("whoever holds the log's key can backdate"));
}

#[test]
fn a_logged_required_receipt_needs_a_proof_from_a_file_a_log_or_a_bundle() {
    let folder = with_log();
    folder.issue("r", "--logged-required");
    assert_eq!(folder.reasons("r --trust trust --log log"), ["proof_required"]);
    assert_eq!(folder.run("log prove log r").status, 1);
    folder.ok("log add log r --key log.key");
    folder.write("proof", folder.ok("log prove log r"));
    folder.write("bundle", folder.ok("bundle r --log log"));
    for input in ["r --proof proof", "r --log log", "bundle"] {
        folder
            .run(&format!("check {input} --trust trust"))
            .expect(0, "level L2, entry 0 of example.com/log");
        assert_eq!(folder.reasons(&format!("{input} --trust trust --witnesses 1")), ["bad_proof"]);
    }
    assert_eq!(folder.reasons("r bundle"), ["proof_required"; 2]);
    folder.run("check r --proof proof").expect(2, "--trust");
    folder.write("proof", "");
    folder.run("check r --trust trust --proof proof").expect(2, "it is empty");
}

#[test]
fn a_line_deleted_from_a_journal_is_withheld() {
    let folder = with_log();
    let lines = journal(&folder, "journal", 3);
    folder.ok("log add log journal --key log.key");
    folder
        .run("audit journal --trust trust --log log")
        .expect(0, "example.com/log at size 3, signed 20");

    folder.write("journal", [&*lines[0], &lines[2]].concat());
    let id = Entry::of(lines[1].trim()).unwrap().receipt_id;
    folder.ok("audit journal");
    for format in ["text", "json", "markdown", "csv"] {
        let ran = folder.run(&format!("audit journal --trust trust --log log --format {format}"));
        assert!(ran.expect(1, "withheld").stdout.contains(&id.to_string()));
    }
    folder
        .run("audit journal --trust trust --log log --partial")
        .expect(0, "1 of the log's 3 entries");

    // Hiding it in the log as well shows as damage.
    let tile = "log/tile/entries/000.p/3";
    let first = Entry::of(lines[0].trim()).unwrap().receipt_id;
    folder.write(tile, folder.read(tile).replace(&id.to_string(), &first.to_string()));
    assert_eq!(findings(&folder, "journal --log log"), ["bad_log"]);
    folder.run("log check log --trust trust").expect(1, "000.p");
}

#[test]
fn a_period_demands_and_counts_only_what_was_logged_in_it() {
    let folder = with_log();
    for day in ["1", "2", "3"] {
        let issue = "issue --method mcp:add --input in.json --output out.json --journal journal";
        folder.write(day, [(); 3].map(|()| folder.ok(issue)).concat());
        folder.ok(&format!("log add log {day} --key log.key"));
        folder.write(&format!("end{day}"), folder.read("log/checkpoint"));
    }
    let audit = |words: &str| folder.run(&format!("audit --trust trust --log log {words}"));
    for (words, counted) in [
        ("3 --after end2", 3),
        ("2 --after end1 --until end2", 3),
        ("1 2 3 --after end1 --until end2", 3),
        ("1 2 3 --after end1", 6),
        ("1 3 --until end1", 3),
    ] {
        let report = audit(&format!("{words} --format json")).expect(0, "").json_lines().remove(0);
        assert_eq!(
            (&report["receipts"], &report["continuity"]["gaps"]),
            (&counted.into(), &0.into()),
            "{words}"
        );
    }
    audit("2 --after end1 --until end2").expect(0, "the entries after size 3 until size 6");
    audit("2 --after end1").expect(1, "3 withheld");
    for hidden in 0..3 {
        let mut lines: Vec<_> = folder.read("2").lines().map(String::from).collect();
        lines.remove(hidden);
        folder.write("short", lines.join("\n"));
        audit("short --after end1 --until end2")
            .expect(1, &format!("log:{}  withheld", 3 + hidden));
    }
    audit("2 --after end2 --until end1").expect(2, "later checkpoint");

    folder.ok("log init other --origin example.com/log --out other.key");
    audit("2 --after other/checkpoint").expect(2, "cannot use --after");
}

#[test]
fn an_empty_input_is_valid_if_nothing_was_logged_and_otherwise_withholds() {
    let folder = with_log();
    folder.write("empty", "");
    fs::create_dir(folder.path("none")).unwrap();
    let audit = |words: &str| folder.run(&format!("audit --trust trust --log log {words}"));
    audit("empty").expect(0, "VALID  0 receipts counted");
    journal(&folder, "day", 2);
    folder.ok("log add log day --key log.key");
    for input in ["empty", "none"] {
        audit(input).expect(1, "2 withheld");
        audit(&format!("{input} --partial")).expect(2, "no receipts");
    }
    for input in ["empty", "none", "day"] {
        for format in ["text", "json", "html", "markdown", "csv"] {
            let words = format!("{input} --after log/checkpoint --by day --format {format}");
            audit(&words).expect(0, "");
        }
    }
    audit("day --where performer=nobody").expect(2, "no receipt is selected");
    folder.write("other", "not a receipt\n");
    audit("other --after log/checkpoint").expect(2, "no receipts");
}

#[test]
fn only_a_receipt_that_was_logged_after_the_period_needs_no_witness() {
    let folder = with_log();
    folder
        .write("trust", folder.read("trust") + &folder.ok("log witness-key --name w --out w.key"));
    ["1", "2", "3"].into_iter().for_each(|day| _ = journal(&folder, day, 1));
    copy(&folder.path("log"), &folder.path("fork"));
    folder.ok("log add fork 1 3 2 --key log.key");
    for day in ["1", "2", "3"] {
        folder.ok(&format!("log add log {day} --key log.key"));
        folder.write(&format!("end{day}"), folder.read("log/checkpoint"));
        if day == "1" {
            folder.ok("log cosign log --key w.key --trust trust --state state");
        }
    }
    let audit = "audit 1 2 3 --trust trust --log log --witnesses 1 --until end1";
    folder.run(audit).expect(0, "1 receipt counted");
    assert_eq!(findings(&folder, "1 2 3 --log log --witnesses 1 --until end2"), ["bad_proof"]);
    assert_eq!(findings(&folder, "1 2 3 --log log --witnesses 1"), ["bad_proof"; 2]);

    // In the log's second history, the unwitnessed receipt comes after the period.
    folder.write("late", folder.ok("bundle 2 --log fork"));
    assert_eq!(findings(&folder, "1 late --log log --witnesses 1 --until end2"), ["withheld"]);
}

#[test]
fn a_rolled_back_or_forked_log_fails_since_and_the_witness_refuses_it() {
    let folder = with_log();
    ["a", "b", "c"].into_iter().for_each(|name| _ = journal(&folder, name, 2));
    folder.ok("log witness-key --name witness --out witness.key");
    let cosign = |log| {
        folder.run(&format!("log cosign {log} --key witness.key --trust trust --state state"))
    };
    folder.ok("log add log a --key log.key");
    copy(&folder.path("log"), &folder.path("fork"));
    folder.ok("log add log b --key log.key");
    folder.write("saved", cosign("log").expect(0, "\u{2014} witness ").stdout);
    folder.ok("log check log --trust trust --since saved");

    assert!(findings(&folder, "a --log fork").is_empty());
    for flag in ["since", "after", "until"] {
        assert_eq!(findings(&folder, &format!("a --log fork --{flag} saved")), ["bad_log"]);
    }
    for complaint in ["rolled back", "forked"] {
        folder.ok("log check fork --trust trust");
        folder.run("log check fork --trust trust --since saved").expect(1, complaint);
        cosign("fork").expect(1, complaint);
        folder.ok("log add fork c --key log.key");
    }
}

#[test]
fn receipts_in_two_trusted_logs_are_checked_together() {
    let folder = with_log();
    let second = folder.ok("log init second --origin example.com/second --out second.key");
    ["a", "b"].into_iter().for_each(|name| _ = journal(&folder, name, 1));
    folder.ok("log add log a --key log.key");
    folder.ok("log add second b --key second.key");
    let words = "a b --trust trust --log log --log second --require-log";
    assert_eq!(folder.reasons(words), ["ok", "bad_proof"]);
    folder.write("trust", folder.read("trust") + &second);
    assert_eq!(folder.reasons(words), ["ok", "ok"]);
    assert_eq!(findings(&folder, "a --log log --log second"), ["withheld"]);
}

#[test]
fn a_bad_line_is_reported_and_the_rest_are_added() {
    let folder = with_log();
    let lines = journal(&folder, "journal", 2);
    folder.write("journal", format!("{}eyJ cut short\r\n\r\n{}", lines[0], lines[1]));
    let ran = folder.run("log add log journal --key log.key").expect(1, "");
    assert!(ran.stderr.contains("journal:2  malformed") && ran.stderr.contains("Added 2 receipts"));
    folder.run("log prove log journal").expect(2, "more than one receipt");
}

#[test]
fn a_bundle_holds_one_leafs_path_with_its_content() {
    let folder = with_log();
    folder.issue("root", "");
    folder.issue("leaf", "--parent root");
    folder.issue("other", "--parent root");
    let leaf = vitni::Receipt::read_unverified(folder.read("leaf").trim()).unwrap();
    fs::create_dir(folder.path("kept")).unwrap();
    folder.write(&format!("kept/{}", leaf.outputs_hash), folder.read("out.json"));
    folder.write(&format!("kept/{}", Hash::of("unrelated")), "unrelated");
    folder.ok("log add log root leaf other --key log.key");

    let bundle = folder
        .ok(&format!("bundle root other leaf leaf --log log --content kept --leaf {}", leaf.id));
    folder.write("bundle", &bundle);
    folder
        .run("audit bundle --trust trust --require-log")
        .expect(0, "2 receipts counted in 1 tree");
    folder.run("check bundle --trust trust").expect(0, "outputs match");
    folder.write("bundle", bundle.replace(r#"\"5\""#, r#"\"6\""#));
    assert_eq!(folder.reasons("bundle --trust trust"), ["outputs_mismatch"; 2]);
    folder.run(&format!("bundle leaf --leaf {}", leaf.id)).expect(2, "ancestor");
}

#[test]
fn a_private_key_in_the_wrong_place_is_refused_and_not_shown() {
    let folder = with_log();
    let line = folder.read("log.key").lines().next().unwrap().to_owned();
    for words in [
        "log check log --trust log.key".into(),
        format!("log add log --key {line}"),
        "log cosign log --key log.key --trust trust --state state".into(),
        "log add log --key srv.key".into(),
    ] {
        assert!(!folder.run(&words).expect(2, "key").stderr.contains(&line[line.len() - 20..]));
    }
    folder.run("log init new --origin new --out new/key").expect(2, "published");
    folder.run("log check nowhere --trust trust").expect(2, "log init");
}

pub(crate) fn tlog_scales(folder: &Folder, words: &str) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(root.join("../.tools/venv/bin/python"));
    python.arg(root.join("tests/everyday/with_tlog_scales.py")).args(words.split(' '));
    Ran::of(python.current_dir(&folder.0).env("NO_PROXY", "127.0.0.1")).expect(0, "").stdout
}

#[test]
#[ignore = "needs tlog-scales in .tools/venv"]
fn tlog_scales_reads_our_folder_from_a_web_server_and_verifies_our_proofs() {
    let folder = with_log();
    folder
        .write("trust", folder.read("trust") + &folder.ok("log witness-key --name w --out w.key"));
    let lines = [journal(&folder, "early", 70), journal(&folder, "late", 450)].concat();
    folder.ok("log add log early --key log.key");
    folder.write("saved", folder.read("log/checkpoint"));
    folder.ok("log add log late --key log.key");
    folder.ok("log cosign log --key w.key --trust trust --state state");
    let mut entries = String::new();
    for index in [0, 69, 255, 256, 519] {
        folder.write("r", &lines[index]);
        folder.write(&format!("{index}.tlog-proof"), folder.ok("log prove log r"));
        entries += str::from_utf8(&Entry::of(lines[index].trim()).unwrap().to_bytes()).unwrap();
    }
    assert_eq!(
        tlog_scales(&folder, "read 0 69 255 256 519"),
        format!("520 entries, 3 signatures\n{entries}")
    );
}

#[test]
#[ignore = "needs tlog-scales in .tools/venv"]
fn we_verify_a_proof_from_a_log_that_tlog_scales_wrote() {
    let folder = Folder::new();
    folder.issue("r", "--logged-required");
    folder.write("entry", Entry::of(folder.read("r").trim()).unwrap().to_bytes());
    folder.write("trust", tlog_scales(&folder, "write"));
    for source in ["--proof their.tlog-proof", "--log theirs"] {
        folder.run(&format!("check r --trust trust {source}")).expect(0, "level L2, entry 300 of");
    }
    assert_eq!(folder.ok("log prove theirs r"), folder.read("their.tlog-proof"));
    folder.run("log check theirs --trust trust").expect(0, "at size 601, with no trusted time");
    folder.ok("audit r --trust trust --log theirs");
}

#[test]
fn a_damaged_index_changes_no_proof_and_prints_nothing() {
    let folder = with_log();
    let performer = folder.performer();
    let sign =
        |_| String::from(performer.sign(Action::local("x", "", "").unwrap()).unwrap()) + "\n";
    let receipts: Vec<_> = (0..4200).map(sign).collect();
    folder.write("all", receipts.concat());
    folder.write("one", &receipts[7]);
    folder.ok("log add log all --key log.key");
    let (index, proof) =
        (fs::read(folder.path("log/index")).unwrap(), folder.ok("log prove log one"));
    let used =
        index.chunks(4096).enumerate().filter(|(_, page)| page.iter().any(|byte| *byte != 0));
    for (page, _) in used {
        let mut damaged = index.clone();
        damaged[page * 4096..][..64].fill(0xfe);
        folder.write("log/index", damaged);
        let ran = folder.run("log prove log one").expect(0, &proof);
        assert_eq!(ran.stderr, "", "page {page}");
    }
}
