//! The transparency log: proof that a receipt existed at some time, in the formats of
//! [C2SP](https://c2sp.org/tlog-proof).
//!
//! A log is a Merkle tree of [`Entry`]s. It signs each state of the tree in a [`Checkpoint`], which
//! witnesses may co-sign. A [`Proof`] leads from one entry to a checkpoint, and a verifier that
//! has [`Trust`] in the signers then reaches [level L2](crate::verdict::Level::L2).
//!
//! ```
//! # use vitni::{*, log::*};
//! # let performer = Performer::new("srv", "k1", SigningKey::generate());
//! # let mut keyring = Keyring::new();
//! # keyring.trust(&performer)?;
//! let signed = performer.sign(Action::local("plan", "in", "out")?)?;
//!
//! // A log of one entry. The vitni-store crate keeps real ones.
//! let key = LogKey::generate("example.com/log")?;
//! let checkpoint = key.sign(1, Entry::of(&signed)?.leaf_hash(), Timestamp::now());
//! let proof = Proof { index: 0, path: Vec::new(), checkpoint }.to_string();
//!
//! let verifier = Verifier::new(keyring).trusting_logs(Trust::parse(key.vkeys().as_bytes())?);
//! let verified = verifier.verify(&signed, &Expect::any().proof(&proof))?;
//! assert_eq!(verified.level(), Level::L2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod entry;
pub mod merkle;
mod proof;
mod signing;
mod syntax;
pub mod tile;
mod trust;
mod vkey;

use alloc::string::{String, ToString};

pub use crate::receipt::carrier::{PROOF_MEMBER, STARTED_PROOF_MEMBER};
pub use checkpoint::Checkpoint;
use checkpoint::MAX_SIGNATURES;
pub use entry::Entry;
pub use proof::{Logged, Proof, ProofStore};
pub use signing::{LogKey, WitnessKey};
pub use trust::{Attested, Trust};

/// The longest checkpoint or proof that is read.
pub const MAX_PROOF_BYTES: usize = 1 << 20;

/// Why a checkpoint, a proof or a key was refused. It is safe to print, and never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    #[cold]
    pub(crate) fn new(detail: impl core::fmt::Display) -> Self {
        Self(detail.to_string())
    }
}
