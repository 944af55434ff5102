//! The protocol's commands as clap subcommands, with their help.

use clap::{Arg, ArgAction, ArgMatches};
use vitni::contract::Command;

use crate::cli;

const EXIT_CODE: &str = "exit-code";

/// What a command does, and an input for it.
fn help(command: Command) -> (&'static str, &'static str) {
    match command {
        Command::Jcs => ("Canonicalize a JSON value (RFC 8785)", r#"{"value":{"b":1.0,"a":[]}}"#),
        Command::Hashstring => (
            "Write a SHA-256 digest as a hash string",
            r#"{"algo":"sha2-256","digest_hex":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}"#,
        ),
        Command::Digest => ("Hash bytes", r#"{"bytes_b64":"aGk="}"#),
        Command::ReceiptId => ("Derive a receipt's id", r#"{"receipt":{"performer_id":"srv"}}"#),
        Command::CostCanon => {
            ("Canonicalize a cost", r#"{"cost":{"tokens":"12","usd_micros":"300","wall_ms":"8"}}"#)
        }
        Command::SseOutputsHash => (
            "Hash the content of a Server-Sent Events stream",
            r#"{"mode":"sse","raw_b64":"ZGF0YTogaGkKCg=="}"#,
        ),
        Command::A2aArtifactHash => (
            "Hash the parts of an A2A artifact",
            r#"{"artifact":{"parts":[{"kind":"text","text":"hi"}]}}"#,
        ),
        Command::Verify => (
            "Run the protocol's bare verification steps on a receipt",
            r#"{"signed_receipt":"JWS","keys":{"srv":{"k1":{}}},"policy":{"expected_method":"mcp:add"}}"#,
        ),
        Command::VerifyBatch => (
            "Answer up to 65,536 inputs of verify, on every core",
            r#"{"questions":[{"signed_receipt":"JWS","keys":{"srv":{"k1":{}}}}]}"#,
        ),
        Command::VerifyChain => (
            "Run the bare steps on a path of receipts, leaf first",
            r#"{"receipts":["LEAF","ROOT"],"keys":{"srv":{"k1":{}}}}"#,
        ),
        Command::Sign => (
            "Sign a receipt as given, with an Ed25519 seed",
            r#"{"receipt":{"performer_id":"srv"},"kid":"k1","private_key_b64":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}"#,
        ),
        Command::Keygen => ("Make an Ed25519 key, or derive one from seed_b64", "{}"),
        Command::Profiles => ("List the protocol features that this program has", ""),
    }
}

fn example(command: Command) -> String {
    match help(command).1 {
        "" => format!("vitni-verify {command}"),
        input => format!("echo '{input}' | vitni-verify {command}"),
    }
}

/// What `vitni-verify --help` says of all these commands.
pub(crate) fn summary() -> String {
    let names: Vec<_> = Command::ALL.iter().map(|command| command.as_str()).collect();
    let lines: String = names.chunks(7).map(|line| format!("  {}\n", line.join("  "))).collect();
    lines
        + "  Each reads JSON from stdin, prints one line of JSON, and exits 0 whatever the answer."
}

pub(crate) fn definitions() -> impl Iterator<Item = clap::Command> {
    Command::ALL.iter().map(|&command| {
        let exit_code = Arg::new(EXIT_CODE).long(EXIT_CODE).action(ArgAction::SetTrue).help(
            "Exit 0 if valid, 1 if rejected, 2 if it could not be checked; say why on stderr",
        );
        let mut after_help = cli::example(&example(command));
        if gives_verdict(command) {
            after_help += "\n\nThe words in capitals and the empty key stand for your own values.";
        }
        clap::Command::new(command.as_str())
            .about(help(command).0)
            .after_help(after_help)
            .args(gives_verdict(command).then_some(exit_code))
    })
}

pub(super) fn has_exit_code(command: Command, flags: &ArgMatches) -> bool {
    gives_verdict(command) && flags.get_flag(EXIT_CODE)
}

/// The command, if these words are one with `--exit-code`. Scripts run that once for each receipt,
/// and clap takes longer to set up than a receipt does to verify.
pub(crate) fn with_exit_code(name: &str, flag: &str) -> Option<Command> {
    let is_flag = flag.strip_prefix("--") == Some(EXIT_CODE);
    Command::from_word(name).filter(|command| is_flag && gives_verdict(*command))
}

fn gives_verdict(command: Command) -> bool {
    matches!(command, Command::Verify | Command::VerifyBatch | Command::VerifyChain)
}

pub(super) fn waiting_message(command: Command) -> String {
    let everyday = match command {
        Command::Verify | Command::VerifyBatch => {
            "To verify receipts in a file, use: vitni-verify check"
        }
        Command::VerifyChain => "To verify chains of receipts in a file, use: vitni-verify audit",
        Command::Keygen => "To make a key file, use: vitni-verify key new",
        Command::ReceiptId => "To see the id of a signed receipt, use: vitni-verify show",
        _ => "To hash files and sign a receipt for them, use: vitni-verify issue",
    };
    format!(
        "vitni-verify {command} is waiting for a JSON object on stdin, as in:\n  {}\n{everyday}",
        example(command)
    )
}
