use serde_json::json;

use crate::{Folder, Ran};

#[test]
fn every_flag_reaches_the_receipt() {
    let folder = Folder::new();
    folder.issue("parent", "--attach");
    let big = "9".repeat(30);
    let outcome = format!(
        "--tokens {big} --usd-micros 2 --wall-ms 3 --rail-ref inv-1 --status partial --reason timeout"
    );
    folder.issue("r", &format!("{outcome} --requester me --parent parent --corrects parent"));
    let shown = folder.run("show parent r --format json").json_lines();
    let (parent_id, payload) = (&shown[0]["receipt_id"], &shown[1]["payload"]);
    assert_eq!(
        payload["cost"],
        json!({"tokens": big, "usd_micros": "2", "wall_ms": "3", "rail_ref": "inv-1"})
    );
    assert_eq!(
        [&payload["status"], &payload["reason"], &payload["requester_id"]],
        ["PARTIAL", "TIMEOUT", "me"]
    );
    assert_eq!(
        [&payload["parent_receipt_hash"], &payload["ext"]["dev.vitni/corrects"]],
        [parent_id; 2]
    );
    assert_eq!(payload["parent_performer_id"], "srv");
    folder.run("show r").expect(0, "UNVERIFIED r:1");

    folder.issue("r", "--logged-required");
    assert_eq!(folder.reasons("r"), ["proof_required"]);
}

#[test]
fn an_attached_receipt_verifies_until_its_output_is_changed() {
    let folder = Folder::new();
    folder.write(
        "parts.json",
        "\u{feff}{\r\n \"parts\": [{\"kind\": \"text\", \"text\": \"5\"}]\r\n}\r\n",
    );
    for (method, file) in
        [("mcp:add", "out.json"), ("local:add", "out.json"), ("a2a:add", "parts.json")]
    {
        let attached =
            folder.ok(&format!("issue --method {method} --input {file} --output {file} --attach"));
        folder.write("good", &attached);
        folder.write("changed", attached.replace("\"5\"", "\"6\""));
        assert_eq!(
            folder.reasons(&format!("good changed {file}")),
            ["ok", "outputs_mismatch", "missing_receipt"]
        );
    }
}

#[test]
fn a_result_with_is_error_is_a_failure_unless_told_otherwise() {
    let folder = Folder::new();
    folder.write("out.json", r#"{"content": [], "isError": true}"#);
    folder.issue("r", "");
    folder.run("check r").expect(0, "status FAILED (UPSTREAM_ERROR)");
}

#[test]
fn what_cannot_be_signed_says_why() {
    let folder = Folder::new();
    folder.write("text", "plain text");
    folder.write("twice", r#"{"a": 1, "a": 2}"#);
    for (flags, words) in [
        ("--method add --output out.json", "mcp:NAME"),
        ("--method mcp:x --output text", "cannot hash --output text for the mcp binding"),
        ("--method mcp:x --output twice", r#""a" is repeated"#),
        ("--method local:x --output text --attach", "Leave out --attach"),
        ("--method local:x --output twice --attach", "repeats"),
        ("--method mcp:x --output out.json --status FAILED", "needs a --reason"),
        ("--method mcp:x --output out.json --tokens 1.5", "whole number"),
        ("--method mcp:x --output out.json --parent text", "--parent text:1"),
        ("--method mcp:x --output out.json --key keys.json", "no private key"),
        ("--method mcp:x --started --tokens 1", "cannot be used with"),
    ] {
        assert_eq!(
            folder.run(&format!("issue --input in.json {flags}")).expect(2, words).stdout,
            ""
        );
    }
}

#[test]
fn a_key_given_in_the_wrong_place_is_not_printed() {
    let folder = Folder::new();
    let file = folder.read("srv.key");
    let secret =
        serde_json::from_str::<serde_json::Value>(&file).unwrap()["d"].as_str().unwrap().to_owned();
    let commands = [
        "issue --method mcp:x --input in.json --output out.json",
        "issue --help",
        "check srv.key",
        "show srv.key",
        "key list --keys srv.key",
    ];
    for words in commands {
        let ran = Ran::of(folder.command(words).env("VITNI_KEY", &file));
        assert!(!format!("{ran:?}").contains(&secret), "{words}");
    }
}

#[test]
fn bundling_does_not_hide_a_changed_result() {
    let folder = Folder::new();
    folder.issue("good", "--attach");
    folder.issue("other", "--attach");
    folder.write("changed", folder.read("other").replace("\"5\"", "\"6\""));
    let ran = folder.run("bundle good changed").expect(1, "");
    assert!(ran.stderr.contains("left out changed:1  outputs_mismatch"), "{ran:?}");
    folder.write("bundle", ran.stdout);
    assert_eq!(folder.reasons("bundle"), ["ok", "malformed"]);
}

#[test]
fn slips_that_would_sign_something_else_are_refused() {
    let folder = Folder::new();
    folder.run("issue --method local: --input in.json --output in.json").expect(2, "no name");
    let key = "issue --method local:a --input in.json --output copy.key --attach";
    folder.write("copy.key", folder.read("srv.key"));
    assert_eq!(folder.run(key).expect(2, "would print the private key").stdout, "");

    let mut emptied = folder.command("issue --method local:a --input in.json --output out.json");
    emptied.stdout(std::fs::File::create(folder.path("out.json")).unwrap());
    Ran::of(&mut emptied).expect(2, "out.json is also where the output goes");
}

#[cfg(unix)]
#[test]
fn one_pipe_is_not_read_twice() {
    let (folder, (reader, mut writer)) = (Folder::new(), std::io::pipe().unwrap());
    std::io::Write::write_all(&mut writer, b"hello").unwrap();
    drop(writer);
    let mut command =
        folder.command("issue --method local:a --input /dev/stdin --output /dev/stdin");
    Ran::of(command.stdin(reader)).expect(2, "cannot be read twice");
}

#[test]
fn a_file_of_receipts_is_not_read_while_the_output_goes_to_it() {
    let folder = Folder::new();
    folder.issue("a", "");
    folder.issue("b", "");
    let appending = std::fs::File::options().append(true).open(folder.path("a")).unwrap();
    Ran::of(folder.command("check a").stdout(appending)).expect(2, "a is also where the output");
    let emptied = std::fs::File::create(folder.path("b")).unwrap();
    Ran::of(folder.command("bundle a b").stdout(emptied)).expect(2, "b is also where the output");
}

#[test]
fn a_whole_json_rpc_message_is_not_signed_as_if_it_were_its_content() {
    let folder = Folder::new();
    folder.write("reply", r#"{"jsonrpc":"2.0","id":1,"result":{"content":[],"isError":true}}"#);
    folder.write("call", r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}"#);
    folder.run("issue --method mcp:x --input in.json --output reply").expect(2, "its result");
    folder.run("issue --method mcp:x --input call --output out.json").expect(2, "params.arguments");
    folder.ok("issue --method local:x --input call --output reply");
}

#[test]
fn a_finished_receipt_is_for_the_action_that_started_and_carries_it() {
    let folder = Folder::new();
    folder.write("start", folder.ok("issue --method mcp:add --input in.json --started"));
    folder.issue("end", "--finishes start --attach");
    folder.run("audit end").expect(0, "2 receipts counted");
    for flags in ["--method mcp:sub --input in.json", "--method mcp:add --input out.json"] {
        folder
            .run(&format!("issue {flags} --output out.json --finishes start"))
            .expect(2, "another method or input");
    }
}

#[test]
fn receipts_in_a_journal_are_linked_and_their_content_is_kept() {
    let folder = Folder::new();
    folder.write("pretty.json", "{ \"n\": 9007199254740993, \"_meta\": {} }");
    let records = "--journal journal --keep kept";
    folder.issue("first", records);
    for binding in ["mcp", "local"] {
        let files = "--input pretty.json --output pretty.json";
        folder.ok(&format!("issue --method {binding}:t {files} {records}"));
    }
    let shown = folder.run("show journal --format json").json_lines();
    let links: Vec<_> =
        shown.iter().map(|it| &it["payload"]["ext"]["dev.vitni/previous"]).collect();
    assert_eq!(links, [&json!(null), &shown[0]["receipt_id"], &shown[1]["receipt_id"]]);
    assert!(folder.read("journal").starts_with(&folder.read("first")));
    let checked = folder.ok("check journal --content kept");
    assert_eq!(checked.matches("; outputs match").count(), 3, "{checked}");

    folder.write("text", "not JSON");
    let unattachable =
        format!("issue --method local:t --input text --output text --attach {records}");
    folder.run(&unattachable).expect(2, "cannot attach");
    assert_eq!(folder.read("journal").lines().count(), 3);
}

#[test]
fn extensions_and_a_parent_are_taken_from_the_command_line() {
    let folder = Folder::new();
    let id = vitni::Hash::of("cause");
    let parent = json!({"receipt_id": id.to_string(), "performer_id": "boss"});
    folder.write("parent.json", format!("\u{feff}{parent:#}\r\n"));
    for parent in [&parent.to_string(), "parent.json"] {
        folder.issue("r", &format!(r#"--parent {parent} --ext a/model=m1 --ext a/n={{"x":[1]}}"#));
        let payload = &folder.run("show r --format json").json_lines()[0]["payload"];
        assert_eq!(payload["ext"], json!({"a/model": "m1", "a/n": {"x": [1]}}));
        assert_eq!(payload["parent_receipt_hash"], id.to_string());
        assert_eq!(payload["parent_performer_id"], "boss");
    }
    let issue = "issue --method mcp:add --input in.json --output out.json";
    for (flags, words) in [
        ("--ext model", "NAME=VALUE"),
        ("--ext a/n={x}", "not valid JSON"),
        ("--ext dev.vitni/phase=started", "reserved"),
        ("--parent {}", "receipt_id"),
    ] {
        folder.run(&format!("{issue} {flags}")).expect(2, words);
    }
}
