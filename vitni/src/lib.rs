//! Sign and verify **vitni receipts**.
//!
//! A receipt is a performer's signed statement about one action, such as an AI agent's tool call:
//! the hashes of the request and of the result, the cost, and the receipt for the action that
//! caused it. Anyone with the performer's public key can verify it offline. It proves what the
//! performer said, never that the result was right.
//!
//! ```
//! use serde_json::json;
//! use vitni::{Action, Cost, Expect, Keyring, Performer, SigningKey, Verifier};
//!
//! let arguments = json!({"a": 2, "b": 3});
//! let result = json!({"content": [{"type": "text", "text": "5"}]});
//!
//! // The server signs.
//! let performer = Performer::new("srv-demo", "ed-1", SigningKey::generate());
//! let signed = performer.sign(Action::mcp("add", &arguments, &result)?.cost(Cost::new(0, 150, 3)))?;
//!
//! // The client, or anyone later, verifies that this is the receipt for this call.
//! let mut keyring = Keyring::new();
//! keyring.trust(&performer)?;
//! let verifier = Verifier::new(keyring);
//! let expect = Expect::mcp("add").performer("srv-demo").inputs(&arguments).outputs(&result);
//! let verified = verifier.verify(&signed, &expect)?;
//! assert_eq!(verified.cost.usd_micros.to_u64(), Some(150));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `Ok` means that the receipt is genuine and has all that the [`Expect`] names. What you leave out
//! is not compared: with no performer any key in the keyring will do, and with no outputs any result.
//! A genuine receipt may also record a failure, or come a second time. [`Expect::status`] rules out
//! the first, and the checkers in [`mcp`] and [`a2a`] the second.
//!
//! | To | Use |
//! |---|---|
//! | read a key or a keyring | [`Performer::from_key_file`] and [`Keyring::parse`], or the `vitni-store` crate |
//! | sign | [`Performer`] and [`Action`]; with a key service, [`Signer`] or [`Performer::external`] |
//! | verify | [`Verifier`], [`Keyring`] and [`Expect`], which give a [`Verified`] or a [`Rejection`] |
//! | sign or check the messages of a protocol | [`mcp`] and [`a2a`] |
//! | add up trees of receipts | [`audit`] |
//! | tell whether runs of local commands still hold | the `vitni-gate` crate |
//! | read receipts from files | [`input`] |
//! | prove that a log holds a receipt | [`log`] and [`bundle`] |
//! | get exactly the verdict that other implementations give | [`bare`] and [`contract`] |
//!
//! # Features
//!
//! The crate is `no_std` with `alloc`, and does no I/O. No feature changes a verdict.
//!
//! - `std` (default) supplies the time and randomness, which are otherwise arguments.
//! - `tables` (on with `std`) makes checks about twice as fast for keys in regular use, and keeps up
//!   to 90 MiB of memory for that. Without it, verifying keeps nothing between calls.
//! - `audit`, `mcp`, `a2a` and `contract` (default) each add the module of that name. `audit` also
//!   adds [`input`] and [`bundle`]. Signing and verifying need none of them.
//! - `serde` (default) implements `Serialize` for receipts, verdicts and reports.
//! - `aws-lc` signs faster, and checks a new P-256 key's signatures four times as fast. It builds
//!   the C library aws-lc, whose ES256 signatures are randomized.
//! - `host-p256` is only for the npm package, in which Node checks P-256 signatures.
//! - `parallel` spreads bulk verification over every core.
// The tests generate TypeScript with a macro that needs the standard prelude.
#![cfg_attr(not(test), no_std)]
// The lower layers have helpers that only some features use. A build with all of them finds dead code.
#![cfg_attr(
    not(all(feature = "a2a", feature = "audit", feature = "contract", feature = "mcp")),
    allow(dead_code, unreachable_pub, unused_imports)
)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "a2a")]
pub mod a2a;
#[cfg(feature = "audit")]
pub mod audit;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod bindings;
#[cfg(feature = "contract")]
pub mod contract;
mod crypto;
mod encoding;
#[cfg(any(feature = "mcp", feature = "a2a"))]
mod gateway;
pub mod log;
#[cfg(feature = "mcp")]
pub mod mcp;
mod receipt;
mod sign;
mod verify;

#[cfg(feature = "audit")]
pub use audit::{bundle, input};
pub use crypto::{PublicKey, Signature, Signer, SignerError, SigningKey};
pub use encoding::{Hash, Timestamp, json};
pub use receipt::{Cause, Cost, Method, Parent, Reason, Receipt, Rejection, Status, content};
pub use sign::{Action, Performer, Stamp};
pub use verify::{Expect, Keyring, Verified, Verifier, bare};
#[doc(hidden)]
pub use {encoding::text, verify::unverified};

/// Algorithms, and the keys in a [`Keyring`] with their periods of validity.
pub mod keys {
    pub use crate::crypto::{Algorithm, KeyError};
    pub use crate::verify::{Added, ImportedKey, KeyringError, Revocation, TrustedKey, Validity};
}

/// The rarer members of a [`Receipt`], and the names under which a receipt travels.
pub mod members {
    pub use crate::encoding::ParseError;
    pub use crate::receipt::{
        Amount, Binding, Ext, LogPolicy, MAX_CHILDREN, MAX_RECEIPT_BYTES, Phase, RECEIPT_MEMBER,
        VERSION,
    };
    pub use crate::sign::{PARENT_MEMBER, token_hash};
}

/// The stages of a receipt that a [`Performer`] makes, from work under way to the signed text.
pub mod signing {
    pub use crate::sign::{SignError, SignedReceipt, UnsignedReceipt, Work};
}

/// What a [`Verified`] receipt shows, and what it does not.
pub mod verdict {
    pub use crate::verify::{Caveat, Check, Level, Verdict};
}

/// Makes the README's example a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
