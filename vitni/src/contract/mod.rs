//! The protocol's commands, as functions from the bytes on stdin to the line on stdout.
//!
//! Every implementation has these commands and prints the same bytes. The commands live in this
//! crate so that the command line and the npm package share them.
//!
//! ```
//! use vitni::contract::{self, Command};
//!
//! let answer = contract::run(Command::Jcs, br#"{"value": [1.0]}"#, || None);
//! assert_eq!(answer.line, r#"{"byte_len":3,"canonical_hex":"5b315d"}"#);
//! ```

mod hashing;
mod input;
mod signing;
mod verifying;

use alloc::string::{String, ToString};

use crate::encoding::{
    json::{Canonical, Document, Json, Object, Options, Raw, Writer},
    words::words,
};
use input::Input;
#[doc(hidden)]
pub use verifying::LastRegistry;

/// The most bytes that a command reads.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// The most questions in one `verify-batch`. A question is one receipt with its keys and policy.
pub const MAX_QUESTIONS: usize = 65_536;

words! {
    /// A protocol command.
    pub enum Command {
        /// The canonical form of a value.
        Jcs = "jcs",
        /// The hash string for a digest.
        Hashstring = "hashstring",
        /// The hash string of some bytes.
        Digest = "digest",
        /// A receipt's id.
        ReceiptId = "receipt-id",
        /// The canonical form of a cost.
        CostCanon = "cost-canon",
        /// The hash of an event stream.
        SseOutputsHash = "sse-outputs-hash",
        /// The hash of an A2A artifact.
        A2aArtifactHash = "a2a-artifact-hash",
        /// The bare steps, on one receipt.
        Verify = "verify",
        /// The bare steps, on many.
        VerifyBatch = "verify-batch",
        /// The bare steps, on a path from leaf to root.
        VerifyChain = "verify-chain",
        /// Signs a receipt with Ed25519.
        Sign = "sign",
        /// Makes an Ed25519 key.
        Keygen = "keygen",
        /// The features that this implementation has. This command takes no input.
        Profiles = "profiles",
    }
}

words! {
    /// The `error` that a command answers with.
    #[doc(hidden)]
    pub enum ErrorCode {
        /// No command was named.
        MissingCommand = "missing_command",
        /// No command has this name.
        UnsupportedCommand = "unsupported_command",
        /// Stdin could not be read.
        StdinReadError = "stdin_read_error",
        /// The input is not what the command takes.
        InvalidInput = "invalid_input",
        /// A receipt has a `receipt_id` member.
        ReceiptIdMustBeAbsent = "receipt_id_must_be_absent",
        /// A cost's `tokens`, `usd_micros` or `wall_ms` is not a string.
        CostMustBeStringInt = "cost_must_be_string_int",
        /// An A2A part is of no known kind.
        UnsupportedPart = "unsupported_part",
        /// A batch has more than [`MAX_QUESTIONS`] questions.
        BatchTooLarge = "batch_too_large",
        /// `sign` was given no key id.
        KidRequired = "kid_required",
        /// `sign` was given no usable key.
        InvalidPrivateKey = "invalid_private_key",
        /// `keygen` was given a seed that is not 32 bytes.
        InvalidSeed = "invalid_seed",
        /// `keygen` could get no randomness. This code is not the protocol's.
        RandomnessUnavailable = "randomness_unavailable",
    }
}

/// What a command prints, and how the command ended.
#[derive(Clone, PartialEq, Eq)]
pub struct Answer {
    /// One line of canonical JSON, without its line end. The line of `keygen` holds a private key.
    pub line: String,
    /// Whether the line reports success, a rejection or an error.
    #[doc(hidden)]
    pub outcome: Outcome,
    /// The cause of an error or a rejection, for a person. The cause never holds a secret.
    pub cause: Option<String>,
}

/// How a command ended. Of two outcomes, the greater is the worse.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The command did its work, and any receipts were valid.
    Success,
    /// A receipt or chain was rejected.
    Rejected,
    /// The input was faulty, or held nothing to verify.
    Unchecked,
}

impl Answer {
    /// `{"error":CODE}`.
    #[doc(hidden)]
    pub fn error(code: ErrorCode, cause: impl core::fmt::Display) -> Self {
        let line = ["{\"error\":\"", code.as_str(), "\"}"].concat();
        Self { line, outcome: Outcome::Unchecked, cause: Some(cause.to_string()) }
    }
}

/// Both sides hold an answer. The `Err` side lets a command stop early with `?`.
type Reply = Result<Answer, Answer>;

/// Runs a command. Only `keygen` calls `random`, and only when it is given no seed.
pub fn run(command: Command, stdin: &[u8], random: impl FnOnce() -> Option<[u8; 32]>) -> Answer {
    const PROFILES: Raw = Raw(r#"["alg:ES256","alg:EdDSA","canon:b64-strict","canon:jcs"]"#);
    let with_input = |run: fn(Input) -> Reply| run(Input(parse(command, stdin)?.root()));
    let reply = match command {
        Command::Jcs => with_input(hashing::jcs),
        Command::Hashstring => with_input(hashing::hashstring),
        Command::Digest => with_input(hashing::digest),
        Command::ReceiptId => with_input(hashing::receipt_id),
        Command::CostCanon => with_input(hashing::cost_canon),
        Command::SseOutputsHash => with_input(hashing::sse_outputs_hash),
        Command::A2aArtifactHash => with_input(hashing::a2a_artifact_hash),
        Command::Verify => with_input(verifying::verify),
        Command::VerifyBatch => with_input(verifying::verify_batch),
        Command::VerifyChain => with_input(verifying::verify_chain),
        Command::Sign => with_input(signing::sign),
        Command::Keygen => {
            parse(command, stdin).and_then(|input| signing::keygen(Input(input.root()), random))
        }
        Command::Profiles => print(&PROFILES),
    };
    reply.unwrap_or_else(|answer| answer)
}

fn parse(command: Command, stdin: &[u8]) -> Result<Document<'_>, Answer> {
    if stdin.len() > MAX_INPUT_BYTES {
        return Err(invalid(format_args!("the input is over {} MiB", MAX_INPUT_BYTES >> 20)));
    }
    let document = Document::parse(stdin).map_err(invalid)?;
    if !document.root().is_object() {
        return Err(invalid("the input is not a JSON object"));
    }
    if matches!(command, Command::Jcs | Command::ReceiptId | Command::CostCanon) {
        Json::from(&document).refuse_repeats().map_err(invalid)?;
    }
    Ok(document)
}

fn invalid(cause: impl core::fmt::Display) -> Answer {
    Answer::error(ErrorCode::InvalidInput, cause)
}

/// Of repeated member names, the last wins here. For the commands that have to refuse repeated
/// names, [`parse`] has refused them already.
fn canonical(value: &dyn Canonical) -> Result<String, Answer> {
    Writer::text(value, Options::LAST_NAME_WINS).map_err(invalid)
}

fn print(value: &dyn Canonical) -> Reply {
    Ok(Answer { line: canonical(value)?, outcome: Outcome::Success, cause: None })
}

fn print_object(members: &[(&str, &dyn Canonical)]) -> Reply {
    print(&Object(members))
}
