use alloc::string::String;

use super::MAX_PROOF_BYTES;
use crate::encoding::text::Quoted;

/// Why a checkpoint, a proof or a trust file was refused. The message is safe to print, and never
/// holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The file is longer than [`MAX_PROOF_BYTES`].
    #[error("it is over {} MiB", MAX_PROOF_BYTES >> 20)]
    TooLarge,
    /// The file does not have the form that its specification gives it.
    #[error("{0}")]
    Malformed(&'static str),
    /// A line of a trust file cannot be used, or is the subject of a warning.
    #[error("line {line}: {problem}")]
    TrustLine {
        /// The line's number, from 1.
        line: usize,
        /// What is wrong with the line.
        problem: &'static str,
    },
    /// The proof's path does not lead from the receipt's entry to the checkpoint.
    #[error("the proof is for another receipt or signature, or was changed")]
    NotIncluded,
    /// The checkpoint has no signature by a trusted key of its log.
    #[error("no trusted key of the log {} signed the checkpoint", Quoted(origin))]
    Untrusted {
        /// The log that the checkpoint names.
        origin: String,
    },
    /// A signature that claims to be by a trusted key does not verify.
    #[error("the checkpoint has a bad signature of {}", Quoted(name))]
    BadSignature {
        /// The key's name.
        name: String,
    },
    /// Fewer witnesses co-signed than [`Trust::witnesses`](super::Trust::witnesses) demands.
    #[error("the checkpoint has {found} of the {demanded} trusted witnesses that are demanded")]
    TooFewWitnesses {
        /// How many trusted witnesses co-signed.
        found: usize,
        /// How many had to.
        demanded: usize,
    },
    /// The witnesses that co-signed are not enough for the trust file's `quorum` line.
    #[error("the checkpoint's trusted witnesses do not make up the policy's quorum")]
    NoQuorum,
}
