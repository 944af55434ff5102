//! Input just past each limit of docs/limits.md, and awkward input within them, under a cap on
//! memory and a cap on time that only a hang reaches. `scripts/test-long` runs those named `long_`.
//!
//! Only Linux counts mapped memory against the cap.
#![cfg(target_os = "linux")]

use std::{fs, process::Command, thread};

use serde_json::{Map, Value, json};
use vitni::{Action, Cost, Hash, Receipt};

use crate::{Folder, Ran, log::with_log};

const MIB: usize = 1 << 20;
const CHECK: &str = "[check.unit]\ncommand = ['true']\ninputs = ['src/**']\nperformer = 'srv'\n";

/// Each command that reads receipts from stdin.
const READERS: [&str; 7] =
    ["audit", "list", "check", "show", "bundle", "log add log --key log.key", "log prove log"];

impl Folder {
    /// Runs a command on what the shell command `source` prints, with so many MiB to work in.
    fn capped_on(&self, source: &str, mebibytes: usize, words: &str) -> Ran {
        let for_stacks = 8 * thread::available_parallelism().unwrap().get();
        let kibibytes = (mebibytes + for_stacks) << 10;
        let script =
            format!("{source} | (ulimit -d {kibibytes} && exec timeout 600 \"$0\" {words})");
        let usual = self.command("");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(usual.get_program()).current_dir(&self.0);
        Ran::of(shell.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?)))))
    }

    pub(crate) fn capped(&self, mebibytes: usize, words: &str) -> Ran {
        self.capped_on("true", mebibytes, words)
    }

    /// A file of zeros, which takes no room on disk.
    fn hollow(&self, name: &str, length: usize) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::File::create(self.path(name)).unwrap().set_len(length as u64).unwrap();
    }

    /// The name under which the output of the receipt in `r` is kept.
    fn kept_output(&self) -> String {
        format!("kept/{}", Receipt::read_unverified(self.read("r").trim()).unwrap().outputs_hash)
    }
}

/// A log, a receipt `r` and a check.
fn with_everything() -> Folder {
    let folder = with_log();
    folder.issue("r", "");
    folder.hollow("src/a", 0);
    folder.write("vitni.toml", CHECK);
    folder
}

#[test]
fn a_file_one_byte_too_long_is_refused_unread() {
    let folder = with_everything();
    let issue = "issue --method local:x --input in.json";
    for (limit, words) in [
        (256, "issue --method local:x --input big --started"),
        (256, &format!("{issue} --output big")),
        (256, &format!("{issue} --started --token-file big")),
        (256, &format!("{issue} --started --parent big")),
        (256, "check r --input big"),
        (256, "check r --output big"),
        (256, "gate big"),
        (64, &format!("{issue} --started --key big")),
        (64, "check r --keys big"),
        (64, "key list --keys big"),
        (64, "key new --performer p --out p.key --keys big"),
        (64, "key import big --performer p"),
        (16, "hook remove codex --settings big"),
        (1, "check r --trust big"),
        (1, "check r --trust trust --proof big"),
        (1, "log check log --trust trust --since big"),
        (1, "log add log r --key big"),
        (1, "log cosign log --trust trust --state state --key big"),
        (1, "gate --config big"),
    ] {
        folder.hollow("big", limit * MIB + 1);
        folder.capped(32, words).expect(2, &format!("it is over {limit} MiB"));
    }
    for (name, status, words) in [
        (&*folder.kept_output(), 1, "check r --content kept"),
        ("src/.gitignore", 2, "gate"),
        (".vitni/journal.jsonl", 2, "gate"),
    ] {
        folder.hollow(name, 256 * MIB + 1);
        folder.capped(32, words).expect(status, "it is over 256 MiB");
        fs::remove_file(folder.path(name)).unwrap();
    }
}

#[test]
fn a_check_is_not_run_if_its_journal_is_too_long_to_add_to() {
    let folder = with_everything();
    folder.ok("run unit");
    folder.write(".vitni/journal.jsonl", "x\n".repeat(500_001));
    folder.capped(100, "run --name x --input src/a -- touch ran").expect(2, "over 500000 lines");
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_file_of_too_many_lines_names_no_parent() {
    let folder = Folder::new();
    folder.write("long", "x\n".repeat(4_000_000));
    let issue = "issue --method local:x --input in.json --started --parent long";
    folder.capped(100, issue).expect(2, "over 500000 lines");
}

#[test]
fn a_line_with_no_end_is_given_up_on() {
    let folder = with_everything();
    folder.capped(600, "audit /dev/zero").expect(2, "goes on for over 1 GiB");
    folder.capped(200, "audit --keys /dev/zero").expect(2, "over 64 MiB");
    folder.capped(200, "key import - --performer p < /dev/zero").expect(2, "over 64 MiB");
    let ran = folder.capped(600, "hook --journal j < /dev/zero").expect(1, "");
    assert!(ran.stderr.contains("over 256 MiB"), "{ran:?}");
    let ran = folder.capped(600, "verify < /dev/zero").expect(0, "invalid_input");
    assert!(ran.stderr.contains("256 MiB"), "{ran:?}");
}

#[test]
fn a_small_compressed_file_of_a_line_with_no_end_is_given_up_on() {
    let folder = Folder::new();
    let zeros = zstd::encode_all(&vec![0; 16 * MIB][..], 1).unwrap();
    let start = zstd::encode_all(&b"ey"[..], 1).unwrap();
    folder.write("file", [start, zeros.repeat(200)].concat());
    folder.capped(32, "audit file").expect(2, "goes on for over 1 GiB");
    // A frame that asks for a window of 1 GiB.
    folder.write("file", b"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00");
    folder.capped(32, "audit file").expect(2, "too much memory");
}

#[test]
#[ignore = "reads some 25 GiB"]
fn long_every_command_gives_up_on_input_with_no_end() {
    let folder = with_everything();
    let endless_receipt = "(printf ey; cat /dev/zero)";
    let endless_document = r#"(echo '{"a":['; yes "\"$(printf '%09999d' 0)\",")"#;
    for words in READERS {
        for (source, cap) in
            [("cat /dev/zero", 600), (endless_receipt, 32), (endless_document, 600)]
        {
            folder.capped_on(source, cap, words).expect(2, "goes on for over 1 GiB");
        }
    }
    for words in ["gate /dev/stdin", "issue --method local:x --started --input /dev/stdin"] {
        folder.capped_on("cat /dev/zero", 600, words).expect(2, "over 256 MiB");
    }
    for command in vitni::contract::Command::ALL.iter().filter(|it| it.as_str() != "profiles") {
        folder.capped_on("cat /dev/zero", 600, command.as_str()).expect(0, "invalid_input");
    }
}

#[test]
#[ignore = "reads 512 MiB"]
fn long_a_line_of_256_mib_is_read_and_a_longer_one_spares_the_next() {
    let folder = with_everything();
    for (length, reason) in [(256 * MIB, "malformed"), (256 * MIB + 1, "too_large")] {
        let source = format!("(head -c {length} /dev/zero; echo; cat r)");
        let ran = folder.capped_on(&source, 900, "check").expect(1, &format!("stdin:1  {reason}"));
        ran.expect(1, "valid    stdin:2");
    }
}

#[test]
#[ignore = "reads 512 MiB"]
fn long_a_document_of_256_mib_is_read_and_a_longer_one_is_not() {
    let folder = with_everything();
    let start = format!("{{\"jws\":\"{}\",\n\"note\":\"", folder.read("r").trim());
    folder.write("start", &start);
    for (length, status, said) in [(256 * MIB, 0, "valid"), (256 * MIB + 1, 1, "over 256 MiB")] {
        let note = length - start.len() - "\"}".len();
        let source = format!(r#"(cat start; head -c {note} /dev/zero | tr '\0' x; echo '"}}')"#);
        folder.capped_on(&source, 1200, "check").expect(status, said);
    }
}

#[test]
fn every_reader_refuses_a_receipt_or_json_just_past_a_limit() {
    let folder = with_everything();
    let signed = folder.read("r");
    let nested = "[".repeat(129) + &"]".repeat(129);
    folder.write("nested", &nested);
    folder.capped(32, "issue --method mcp:x --input nested --started").expect(2, "128");
    folder.capped(32, "key list --keys nested").expect(2, "128");
    for (line, said) in [("ey".to_owned() + &"A".repeat(MIB - 1), "over 1 MiB"), (nested, "128")] {
        folder.write("file", format!("{line}\n{signed}"));
        for words in READERS {
            let ran = folder.capped_on("cat file", 32, words);
            let is_named = ran.stdout.contains(said) || ran.stderr.contains(said);
            assert!(is_named && matches!(ran.status, 1 | 2), "{words}: {ran:?}");
        }
    }
}

#[test]
fn a_document_of_too_many_items_is_one_fault() {
    let folder = with_everything();
    folder.write("file", format!(r#"{{"artifacts":[{}0]}}"#, "0,".repeat(500_000)));
    folder.capped(200, "check file").expect(1, "too_large: a JSON document has over 500000 items");
}

#[test]
fn an_array_larger_than_memory_is_checked() {
    let folder = with_everything();
    let item = json!({"jws": folder.read("r").trim(), "note": "x".repeat(MIB / 4)});
    folder.write("item", format!("{item},"));
    let source = r#"(printf '['; for n in $(seq 255); do cat item; done; printf '"%s"]' $(cat r))"#;
    let ran = folder.capped_on(source, 24, "check").expect(0, "");
    assert_eq!(ran.stderr, "256 receipts: 256 valid, 0 rejected\n");
}

#[test]
fn a_huge_cost_is_added_up_exactly() {
    let folder = with_everything();
    let nines = "9".repeat(700_000);
    let cost = Cost { tokens: nines.parse().unwrap(), ..Cost::default() };
    folder.sign("huge", Action::local("x", "", "").unwrap().cost(cost));
    folder.issue("one", "--tokens 1");
    let total = format!(r#""totals":{{"tokens":"1{}""#, "0".repeat(nines.len()));
    folder.capped(64, "audit huge one --format json").expect(0, &total);
    for words in ["check huge", "show huge", "audit huge"] {
        folder.capped(64, words).expect(0, " 9,999,999,");
    }
}

#[test]
fn a_wide_object_is_signed_and_compared() {
    let folder = with_everything();
    let wide: Map<_, _> = (0..100_000).map(|n| (format!("{:x}", n * 7919), json!(n))).collect();
    let text = Value::from(wide).to_string().replacen('{', r#"{"z":0,"#, 1);
    folder.write("wide", &text);
    let issued = folder.capped(64, "issue --method local:x --input wide --output wide --attach");
    folder.write("attached", issued.expect(0, "").stdout);
    folder.capped(64, "check attached --input wide").expect(0, "outputs match");
    folder.write("repeating", folder.read("attached").replacen('{', r#"{"0":0,"#, 1));
    folder.capped(64, "check repeating").expect(1, "ambiguous_content");
}

/// Adds `count` keys of `srv`, all different, to the keyring.
fn add_keys(folder: &Folder, count: usize) {
    let mut keyring: Value = serde_json::from_str(&folder.read("keys.json")).unwrap();
    for kid in (0..count).map(|n| n.to_string()) {
        let key =
            vitni::SigningKey::from_secret(vitni::keys::Algorithm::EdDsa, Hash::of(&kid).digest());
        keyring["srv"][kid] = key.unwrap().public_key().to_jwk();
    }
    folder.write("keys.json", keyring.to_string());
}

fn use_many_keys(count: usize, mebibytes: usize) {
    let folder = with_everything();
    add_keys(&folder, count);
    let run = |words| folder.capped(mebibytes, words).expect(0, "").stdout.lines().count();
    assert_eq!(run("key list"), count + 2);
    assert_eq!(run("key import keys.json --performer srv --keys other.json"), count + 1);
    assert_eq!(run("key rotate --performer srv --out new.key"), count + 3);
    run("key revoke --performer srv --kid 7");
    run("check r");
}

#[test]
fn many_keys_are_listed_imported_rotated_and_used() {
    use_many_keys(3_000, 32);
}

#[test]
#[ignore = "makes 300,000 keys"]
fn long_very_many_keys_are_listed_imported_rotated_and_used() {
    use_many_keys(300_000, 1000);
}

#[test]
fn a_keyring_is_not_grown_past_what_can_be_read() {
    let folder = Folder::new();
    let text = folder.read("keys.json");
    let note = format!(r#""note":"{}","alg""#, "x".repeat(64 * MIB - text.len() - 20));
    folder.write("keys.json", text.replace(r#""alg""#, &note));
    let before = fs::metadata(folder.path("keys.json")).unwrap().len();
    folder.capped(700, "key new --performer p --out p.key").expect(2, "would be over 64 MiB");
    assert_eq!(fs::metadata(folder.path("keys.json")).unwrap().len(), before);
    assert!(!folder.path("p.key").exists());
}

#[test]
fn a_bundle_that_nobody_could_read_is_not_made() {
    let folder = with_everything();
    folder.hollow(&folder.kept_output(), 256 * MIB);
    let ran = folder.capped(300, "bundle r --content kept").expect(2, "would be over 256 MiB");
    assert_eq!(ran.stdout, "");
}

#[test]
#[ignore = "signs 10,001 receipts"]
fn long_one_child_too_many_is_not_signed() {
    let folder = Folder::new();
    folder.write("s", folder.ok("issue --method mcp:add --input in.json --started"));
    (0..=10_000).for_each(|n| folder.sign(&n.to_string(), Action::local("x", "", "").unwrap()));
    let issue = |count| {
        let flags = "--method mcp:add --input in.json --output out.json --finishes s";
        folder.capped(64, &format!("issue {flags} $(seq -f --child=%g 0 {})", count - 1))
    };
    issue(10_000).expect(0, "eyJ");
    issue(10_001).expect(2, "10000");
}

#[test]
fn one_question_too_many_is_refused() {
    let folder = Folder::new();
    folder.write("batch", json!({"questions": vec![json!({}); 65_537]}).to_string());
    folder.capped(32, "verify-batch < batch").expect(0, "batch_too_large");
}

#[test]
fn one_signature_line_too_many_is_refused() {
    let folder = with_everything();
    let checkpoint = folder.read("log/checkpoint");
    let (body, lines) = checkpoint.split_once("\n\n").unwrap();
    let line = lines.lines().next().unwrap();
    folder.write("saved", format!("{body}\n\n{}", format!("{line}\n").repeat(101)));
    folder.capped(32, "log check log --trust trust --since saved").expect(2, "100");
}

#[test]
fn a_name_one_byte_too_long_is_refused() {
    let folder = with_everything();
    for (limit, words) in [
        (100, "run --input src/a --name NAME -- true"),
        (255, "log init new --out new.key --origin NAME"),
        (255, "log witness-key --out new-witness.key --name NAME"),
    ] {
        let with_length = |length| folder.capped(32, &words.replace("NAME", &"n".repeat(length)));
        with_length(limit + 1).expect(2, &limit.to_string());
        with_length(limit).expect(0, "");
    }
}

#[test]
fn folders_one_level_too_deep_are_refused() {
    let folder = with_everything();
    folder.hollow(&format!("src/{}a", "d/".repeat(99)), 0);
    folder.capped(32, "run unit").expect(0, "");
    folder.hollow(&format!("src/{}a", "d/".repeat(100)), 0);
    folder.capped(32, "gate").expect(2, "over 100 folders deep");
}
