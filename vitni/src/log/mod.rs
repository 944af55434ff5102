//! Verifying that a transparency log holds a receipt, in the formats of
//! [C2SP](https://c2sp.org/tlog-proof). The `vitni-store` crate writes and mirrors logs.
//!
//! A log is a Merkle tree with an [`Entry`] for each receipt. The log signs each state of the tree
//! in a [`Checkpoint`], which witnesses may co-sign. A [`Proof`] leads from one entry to a
//! checkpoint, and a verifier that has [`Trust`] in the checkpoint's signers then reaches
//! [level L2](crate::verdict::Level::L2).
//!
//! ```no_run
//! # use vitni::{Expect, Keyring, Verifier, log::Trust, verdict::Level};
//! # let (keyring, signed) = (Keyring::new(), "");
//! let trust = Trust::parse(&std::fs::read("trust.txt")?)?;
//! let proof = std::fs::read("receipt.tlog-proof")?;
//!
//! let verifier = Verifier::new(keyring).trusting_logs(trust);
//! let verified = verifier.verify(signed, &Expect::any().proof(proof))?;
//! assert_eq!(verified.level(), Level::L2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod entry;
mod error;
mod policy;
mod proof;
mod signers;
mod trust;

// The vitni-store crate writes logs with these three modules.
#[doc(hidden)]
pub mod merkle;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod vkey;

pub use crate::receipt::carrier::{PROOF_MEMBER, STARTED_PROOF_MEMBER};
pub use checkpoint::Checkpoint;
pub use entry::Entry;
pub use error::LogError;
pub use proof::{Logged, Proof, ProofStore};
pub use trust::{Attested, Trust};

/// The longest checkpoint, proof or trust file that is read.
pub const MAX_PROOF_BYTES: usize = 1 << 20;
