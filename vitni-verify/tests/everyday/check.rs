use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::json;
use vitni::{Action, Hash};

use crate::{Folder, HOSTILE, Ran};

#[test]
fn each_flag_is_compared() {
    let folder = Folder::new();
    folder.write("token", "Bearer abc\n");
    folder.write("other", "{}");
    folder.issue("r", "--token-file token");
    let all = "r --performer srv --method mcp:add --status ok --input in.json --output out.json --token-file token --max-age 1h";
    assert_eq!(folder.reasons(all), ["ok"]);
    for (flag, reason) in [
        ("--performer x", "performer_mismatch"),
        ("--method mcp:sub", "context_mismatch"),
        ("--status FAILED", "status_mismatch"),
        ("--input other", "inputs_mismatch"),
        ("--output other", "outputs_mismatch"),
        ("--token-file other", "token_mismatch"),
        ("--max-age 0", "stale"),
    ] {
        folder.run(&format!("check r {flag}")).expect(1, &format!("REJECTED r:1  {reason}: "));
    }
}

#[test]
fn spaces_and_blank_lines_around_a_token_are_no_part_of_it() {
    let folder = Folder::new();
    folder.write("token", " Bearer abc \r\n\n");
    folder.write("plain", "abc");
    folder.issue("r", "--token-file token");
    folder.run("check r --token-file plain").expect(0, "valid");
}

#[test]
fn json_has_a_line_for_each_receipt_in_order() {
    let folder = Folder::new();
    folder.issue("r", "");
    let signed = folder.read("r");
    folder.write(
        "many",
        [signed.repeat(700), signed[..200].into(), "\n".into(), signed.repeat(700)].concat(),
    );
    let verdicts = folder.run("check many r --format json").expect(1, "").json_lines();
    assert_eq!(verdicts.len(), 1402);
    for (line, verdict) in (1..).zip(&verdicts[..1401]) {
        assert_eq!(
            (&verdict["source"], &verdict["valid"]),
            (&json!(format!("many:{line}")), &json!(line != 701))
        );
    }
    assert_eq!(verdicts[700]["reason"], "malformed");
    for member in
        ["receipt_id", "level", "checks_performed", "self_reported_fields", "caveats", "status"]
    {
        assert!(!verdicts[1401][member].is_null(), "{member}");
    }
}

#[test]
fn a_local_output_matches_in_either_form_and_the_verdict_says_which() {
    let folder = Folder::new();
    folder
        .write("canonical", folder.ok("issue --method local:x --input in.json --output out.json"));
    folder.sign(
        "raw",
        Action::from_hashes(
            "local:x".parse().unwrap(),
            Hash::of(""),
            Hash::of(folder.read("out.json")),
        ),
    );
    folder.run("check canonical --output out.json").expect(0, "outputs match as canonical JSON");
    folder.run("check raw --output out.json").expect(0, "outputs match as raw bytes");
}

#[test]
fn a_content_folder_is_compared() {
    let folder = Folder::new();
    folder.issue("r", "");
    let name = folder.run("show r --format json").json_lines()[0]["payload"]["outputs_hash"]
        .as_str()
        .unwrap()
        .to_owned();
    folder.run("check r --content .").expect(0, "outputs not compared");
    folder.write(&name, folder.read("out.json"));
    folder.run("check r --content .").expect(0, "outputs match");
    folder.write(&name, "{}");
    folder.run("audit r --content .").expect(1, "outputs_mismatch");
    folder.run("check r --content nowhere").expect(2, "nowhere");
}

#[test]
fn what_cannot_be_checked_exits_2_and_says_what_to_do() {
    let folder = Folder::new();
    folder.issue("r", "");
    for (name, content) in [
        ("empty", ""),
        ("blank", "\r\n\n"),
        ("prose", "Hello there.\n"),
        ("list", "[]"),
        ("broken", "{"),
    ] {
        folder.write(name, content);
    }
    for command in ["check", "audit"] {
        for (arguments, words) in [
            ("r --keys nowhere", "key new"),
            ("r --keys broken", "not JSON"),
            ("r --keys srv.key", "holds a private key"),
            ("nowhere", "cannot read nowhere"),
            ("empty", "no receipts in empty"),
            ("r blank", "no receipts in blank"),
            ("prose", "no receipts in prose"),
            ("list", "no receipts in list"),
            ("in.json", "no receipts in in.json"),
            ("-", "no receipts in stdin"),
        ] {
            folder.run(&format!("{command} {arguments}")).expect(2, words);
        }
    }
    Ran::of(folder.command("check r").env_remove("VITNI_KEYS")).expect(2, "--keys");
}

#[test]
fn a_slip_of_the_hand_does_not_exit_0() {
    let folder = Folder::new();
    for (words, hint) in [
        ("chekc r", "check"),
        ("chekc", "check"),
        ("Audit", "audit"),
        ("verify r", "unexpected argument"),
    ] {
        folder.run(words).expect(2, hint);
    }
}

#[test]
fn a_verdict_is_printed_while_the_input_is_still_open() {
    let folder = Folder::new();
    folder.issue("r", "");
    let mut child = folder
        .command("check --format json")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for _ in 0..3 {
        stdin.write_all(folder.read("r").as_bytes()).unwrap();
        assert!(lines.next().unwrap().unwrap().contains(r#""valid":true"#));
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_stdout_is_neither_a_panic_nor_a_pass() {
    let folder = Folder::new();
    folder.issue("r", "");
    for words in [
        "check r",
        "show r",
        "audit r",
        "audit r --format json",
        "list r",
        "audit r --format csv",
        "key list",
        "completions bash",
        "man",
    ] {
        let (_, mut closed) = std::io::pipe().unwrap();
        // A process that another test is starting holds the other end until it has started.
        while closed.write(b"x").is_ok() {}
        let ran = Ran::of(folder.command(words).stdout(closed));
        assert_eq!((ran.status, ran.stderr.as_str()), (2, ""), "{words}");
    }
}

#[test]
fn text_from_a_receipt_cannot_move_the_cursor_or_fake_a_line() {
    let folder = Folder::new();
    folder.sign(
        "r",
        Action::local(HOSTILE, "", "")
            .unwrap()
            .requester(HOSTILE)
            .ext(HOSTILE, &json!(HOSTILE))
            .unwrap(),
    );
    let commands = [
        "check r",
        "check r --method mcp:x",
        "check r --format json",
        "show r",
        "show r --format json",
        "list r",
        "list r --format json",
    ];
    let formats = ["text", "json", "markdown", "html", "csv"]
        .map(|format| format!("audit r --format {format}"));
    for words in commands.into_iter().chain(formats.iter().map(String::as_str)) {
        let stdout = folder.run(words).stdout;
        assert!(stdout.contains("2J") && !stdout.contains("\nvalid"), "{words}: {stdout}");
        assert!(!stdout.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']), "{words}: {stdout}");
    }
    assert_eq!(
        folder.run("check r --format json").json_lines()[0]["method"],
        format!("local:{HOSTILE}")
    );
}

#[test]
fn colour_is_off_in_a_pipe_and_with_no_color() {
    let folder = Folder::new();
    folder.issue("r", "");
    let has_colour = |variables: &[&str]| {
        let mut command = folder.command("check r");
        Ran::of(command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1"))))
            .stdout
            .contains('\u{1b}')
    };
    assert_eq!(
        [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour),
        [false, true, false]
    );
}

#[test]
fn completions_and_man_pages_know_every_command() {
    let folder = Folder::new();
    folder.run("completions bash").expect(0, "--max-age");
    folder.run("man").expect(0, "verify\\-batch");
    folder.ok("man --out pages");
    assert!(folder.read("pages/vitni-verify-key-rotate.1").contains("overlap"));
}

#[test]
fn a_whole_message_in_place_of_the_content_gets_a_hint() {
    let folder = Folder::new();
    folder.issue("r", "");
    folder.write("request", r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}"#);
    folder.write("response", r#"{"jsonrpc": "2.0", "id": 1, "result": {}}"#);
    for (flag, hint) in [("--input request", "params.arguments"), ("--output response", "result")] {
        let ran = folder.run(&format!("check r {flag}")).expect(1, "_mismatch");
        assert!(ran.stderr.contains(&format!("Give only its {hint}")), "{ran:?}");
    }
    folder.write("local", folder.ok("issue --method local:x --input request --output response"));
    let ran = folder.run("check local --input request --output response").expect(0, "valid");
    assert_eq!(ran.stderr, "");
}

#[test]
fn an_age_in_capital_m_is_not_taken_for_months() {
    let folder = Folder::new();
    folder.issue("r", "");
    folder.run("check r --max-age 5M").expect(2, "m for minutes");
    folder.ok("check r --max-age 5months");
}
