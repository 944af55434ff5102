//! The protocol's commands as clap subcommands, with their help.

use clap::{Arg, ArgAction, ArgMatches, FromArgMatches, Subcommand, error::ErrorKind};
use vitni::contract::Command;

const EXIT_CODE: &str = "exit-code";

pub(crate) struct Args {
    pub(crate) command: Command,
    pub(crate) exit_code: bool,
}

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

pub(crate) fn examples() -> String {
    let heading = "The protocol commands read one JSON object from stdin, print one line of JSON, and exit 0 whatever\n\
                   the answer. In these examples, JWS, LEAF, ROOT and the empty key stand for your own values:\n";
    Command::ALL
        .iter()
        .fold(heading.to_owned(), |text, &command| format!("{text}\n  {}", example(command)))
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

impl Subcommand for Args {
    fn augment_subcommands(cli: clap::Command) -> clap::Command {
        let exit_code = Arg::new(EXIT_CODE).long(EXIT_CODE).action(ArgAction::SetTrue).help(
            "Exit 0 if valid, 1 if rejected, 2 if it could not be checked; say why on stderr",
        );
        cli.subcommands(Command::ALL.iter().map(|&command| {
            clap::Command::new(command.as_str())
                .about(help(command).0)
                .after_help(crate::cli::example(&example(command)))
                .args(gives_verdict(command).then(|| exit_code.clone()))
        }))
    }

    fn augment_subcommands_for_update(cli: clap::Command) -> clap::Command {
        Self::augment_subcommands(cli)
    }

    fn has_subcommand(name: &str) -> bool {
        Command::from_word(name).is_some()
    }
}

impl FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found =
            matches.subcommand().and_then(|(name, flags)| Some((Command::from_word(name)?, flags)));
        let (command, flags) =
            found.ok_or_else(|| clap::Error::new(ErrorKind::InvalidSubcommand))?;
        Ok(Self { command, exit_code: gives_verdict(command) && flags.get_flag(EXIT_CODE) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|args| *self = args)
    }
}
