//! What the vectors cannot express of the protocol commands: arguments, streams and exit statuses.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
    thread,
};

use serde_json::{Value, json};
use vitni::contract::{self, MAX_INPUT_BYTES, MAX_QUESTIONS};

const VALID: &str = "{\"reason\":\"ok\",\"valid\":true}\n";

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let mut child = command.spawn().unwrap();
        let (pipe, stdin) = (child.stdin.take(), stdin.as_ref());
        let output = thread::scope(|scope| {
            // The write fails if the program has no use for stdin, which is no fault.
            scope.spawn(move || pipe.map(|mut pipe| pipe.write_all(stdin)));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn assert_error(&self, code: &str) {
        assert_eq!(self.stdout, format!("{{\"error\":\"{code}\"}}\n"));
        assert_eq!(self.status, Some(0));
    }
}

fn binary(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vitni-verify"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    Ran::of(&mut binary(arguments), stdin)
}

fn ask(command: &str, input: &Value) -> Value {
    serde_json::from_str(&run(&[command], input.to_string()).stdout).unwrap()
}

/// A question that both `verify` and `verify-chain` find valid, made with a fresh key.
fn valid_question() -> Value {
    let key = ask("keygen", &json!({}));
    let receipt = json!({"performer_id": "srv", "method": "mcp:add"});
    let request =
        json!({"receipt": receipt, "kid": "k", "private_key_b64": key["private_key_b64"]});
    let signed = &ask("sign", &request)["signed_receipt"];
    json!({"signed_receipt": signed, "receipts": [signed], "keys": {"srv": {"k": key["jwk"]}}})
}

fn rejected_question() -> Value {
    let mut question = valid_question();
    question["policy"] = json!({"expected_method": "mcp:subtract"});
    question
}

/// The flag changes the status and adds a cause on stderr. It never changes the answer.
#[track_caller]
fn assert_exit_code(command: &str, input: &Value, status: i32) {
    let plain = run(&[command], input.to_string());
    let flagged = run(&[command, "--exit-code"], input.to_string());
    assert_eq!((plain.status, flagged.status), (Some(0), Some(status)), "{flagged:?}");
    assert_eq!(plain.stdout, flagged.stdout);
    assert_eq!(flagged.stderr.is_empty(), status == 0, "{flagged:?}");
}

#[test]
fn no_argument_is_missing_command() {
    run(&[], "").assert_error("missing_command");
}

#[test]
fn a_lone_unknown_name_is_unsupported_command() {
    for name in ["", "frobnicate", "VERIFY", "--exit-code"] {
        run(&[name], "{}").assert_error("unsupported_command");
    }
}

/// On Unix a folder can be opened, but not read.
#[cfg(unix)]
#[test]
fn unreadable_stdin_is_an_error_only_for_a_command_that_reads_it() {
    let with_folder = |arguments: &[&str]| {
        let folder = std::fs::File::open(env!("CARGO_MANIFEST_DIR")).unwrap();
        Ran::of(binary(arguments).stdin(folder), "")
    };
    with_folder(&["jcs"]).assert_error("stdin_read_error");
    with_folder(&[]).assert_error("missing_command");
    with_folder(&["frobnicate"]).assert_error("unsupported_command");
    assert!(with_folder(&["profiles"]).stdout.starts_with(r#"["alg:ES256""#));
    assert_eq!(with_folder(&["verify", "--exit-code"]).status, Some(2));
}

#[test]
fn exit_code_tells_valid_from_rejected_from_unchecked() {
    for command in ["verify", "verify-chain"] {
        assert_exit_code(command, &valid_question(), 0);
        assert_exit_code(command, &rejected_question(), 1);
        assert_exit_code(command, &json!({"keys": 1}), 2);
    }
}

#[test]
fn exit_code_of_a_batch_is_that_of_its_worst_question() {
    let (valid, rejected) = (valid_question(), rejected_question());
    assert_exit_code("verify-batch", &json!({"questions": [valid, valid]}), 0);
    assert_exit_code("verify-batch", &json!({"questions": [valid, rejected, valid]}), 1);
    assert_exit_code("verify-batch", &json!({"questions": [rejected, 1, valid]}), 2);
}

#[test]
fn exit_code_never_passes_when_there_was_nothing_to_verify() {
    assert_exit_code("verify", &json!({}), 1);
    assert_exit_code("verify-batch", &json!({"questions": []}), 2);
    assert_exit_code("verify-chain", &json!({"receipts": []}), 2);
}

#[test]
fn a_batch_spread_over_the_cores_keeps_its_order_and_each_questions_keys() {
    let mut other_keys = valid_question();
    other_keys["keys"] = valid_question()["keys"].take();
    let kinds = [valid_question(), other_keys, rejected_question(), json!({"keys": 1}), json!({})];
    let answers = kinds.each_ref().map(|question| ask("verify", question));
    let pick = |from: &[Value]| (0..500).map(|n| from[n * n / 7 % 5].clone()).collect::<Value>();
    assert_eq!(ask("verify-batch", &json!({"questions": pick(&kinds)}))["results"], pick(&answers));
}

#[test]
fn a_batch_may_reach_the_limit_but_not_pass_it() {
    let batch = |count| ask("verify-batch", &json!({"questions": vec![json!({}); count]}));
    assert_eq!(batch(MAX_QUESTIONS)["results"].as_array().unwrap().len(), MAX_QUESTIONS);
    assert_eq!(batch(MAX_QUESTIONS + 1), json!({"error": "batch_too_large"}));
}

#[test]
fn keygen_without_a_seed_makes_a_new_key_each_time() {
    assert_ne!(ask("keygen", &json!({}))["jwk"]["x"], ask("keygen", &json!({}))["jwk"]["x"]);
}

#[test]
fn help_groups_the_commands_and_gives_the_protocols_own_no_line_each() {
    let help = run(&["--help"], "");
    assert_eq!(help.status, Some(0));
    let (everyday, own) = help.stdout.split_once("The protocol's own commands:\n").unwrap();
    assert!(everyday.contains("\nSign and verify:\n  key "), "{everyday}");
    let own = own.split_once("\n\n").unwrap().0;
    assert!(own.lines().count() <= 3, "{own}");
    for command in contract::Command::ALL {
        assert!(own.split_whitespace().any(|word| word == command.as_str()), "{command}");
        assert!(!everyday.contains(&format!("\n  {command} ")), "{command}");
    }
}

#[test]
fn each_command_has_a_working_example_in_its_help() {
    for command in contract::Command::ALL.iter().map(|command| command.as_str()) {
        let (help, call) = (run(&[command, "--help"], ""), format!("vitni-verify {command}"));
        let example = help.stdout.lines().rfind(|line| line.ends_with(&call)).expect(command);
        let stdin = example.split('\'').nth(1).unwrap_or("");
        let ran = run(&[command], stdin);
        assert!(ran.stdout.ends_with('\n') && !ran.stdout.contains("\"error\""), "{ran:?}");
    }
}

#[test]
fn version_names_the_program_and_its_release() {
    let ran = run(&["--version"], "");
    assert_eq!(ran.stdout, concat!("vitni-verify ", env!("CARGO_PKG_VERSION"), "\n"));
    assert_eq!(ran.status, Some(0));
}

#[test]
fn a_longer_command_line_that_is_not_understood_exits_2() {
    let question = valid_question().to_string();
    for arguments in
        [["chekc", "r.jws"], ["verify", "r.jws"], ["verify", "--exitcode"], ["jcs", "--exit-code"]]
    {
        let ran = run(&arguments, &question);
        assert_eq!((ran.status, &*ran.stdout), (Some(2), ""), "{arguments:?}");
        assert!(ran.stderr.contains("--help"), "{ran:?}");
    }
}

#[test]
fn stdin_may_reach_256_mib_but_not_pass_it() {
    let mut stdin = vec![b' '; MAX_INPUT_BYTES + 1];
    let question = valid_question().to_string();
    stdin[..question.len()].copy_from_slice(question.as_bytes());
    assert_eq!(run(&["verify"], &stdin[..256 << 20]).stdout, VALID);

    let ran = run(&["verify"], &stdin);
    ran.assert_error("invalid_input");
    assert!(ran.stderr.contains("256 MiB"), "{ran:?}");
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_stdout_is_no_panic_and_keeps_the_exit_status() {
    for arguments in [&["jcs"][..], &["profiles"], &["--help"]] {
        let ran = Ran::of(binary(arguments).stdout(closed_pipe()), r#"{"value":1}"#);
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{arguments:?}");
    }
    let mut command = binary(&["verify", "--exit-code"]);
    let ran = Ran::of(command.stdout(closed_pipe()), rejected_question().to_string());
    assert_eq!(ran.status, Some(1));
}

#[test]
fn a_closed_stderr_does_not_stop_the_answer() {
    Ran::of(binary(&["jcs"]).stderr(closed_pipe()), "not JSON").assert_error("invalid_input");
}

#[test]
fn the_commands_need_no_environment_and_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let isolated = |command, stdin: &str| {
        Ran::of(binary(&[command]).env_clear().current_dir(&folder), stdin).stdout
    };
    assert_eq!(isolated("verify", &valid_question().to_string()), VALID);
    assert!(isolated("keygen", "{}").starts_with(r#"{"jwk":"#));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
