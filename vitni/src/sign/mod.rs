//! Making receipts: an [`Action`] says what was done, and a [`Performer`] signs it.

pub(crate) mod action;
mod key_file;
pub(crate) mod performer;
pub(crate) mod seal;
pub(crate) mod work;

pub use action::{Action, token_hash};
pub use performer::{Performer, SignError, SignedReceipt, Stamp, UnsignedReceipt};
pub use work::{PARENT_MEMBER, Work};
