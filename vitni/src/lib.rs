//! Sign and verify vitni receipts.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod action;
pub mod bare;
mod base64;
mod bulk;
pub mod content;
pub mod contract;
mod curve;
mod hash;
pub mod json;
mod jws;
mod key;
mod performer;
mod receipt;
mod rejection;
mod text;
mod time;
mod words;

pub use action::{Action, token_hash};
pub use hash::{Hash, ParseHashError};
pub use key::{Algorithm, KeyError, PublicKey, Signature, Signer, SignerError, SigningKey};
pub use performer::{Performer, SignError, SignedReceipt, Stamp, UnsignedReceipt};
pub use receipt::{
    Amount, Binding, Cause, Cost, Ext, LogPolicy, MAX_CHILDREN, MAX_RECEIPT_BYTES, Method, Parent,
    ParseAmountError, ParseMethodError, Phase, RECEIPT_MEMBER, Receipt, Status, VERSION,
};
pub use rejection::{Reason, Rejection};
pub use time::{ParseTimestampError, Timestamp};

#[cfg(feature = "std")]
fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
