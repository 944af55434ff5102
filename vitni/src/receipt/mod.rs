//! The receipt and its members.

pub(crate) mod carrier;
pub mod content;
mod cost;
pub(crate) mod ext;
mod method;
pub(crate) mod read;
pub(crate) mod rejection;
#[cfg(feature = "serde")]
pub(crate) mod serialize;
pub(crate) mod shapes;
mod status;

use alloc::{string::String, vec::Vec};

use crate::encoding::{Hash, Timestamp, words::words};

pub use cost::{Amount, Cost};
pub use ext::{Ext, MAX_CHILDREN, Phase};
pub use method::{Binding, Method};
pub use rejection::{Reason, Rejection};
pub use status::{Cause, Status};

/// The `v` of every receipt that this crate signs.
pub const VERSION: &str = "vitni/0.2";

/// The member of `_meta`, `metadata` or a local output in which a receipt travels.
pub const RECEIPT_MEMBER: &str = "dev.vitni/receipt";

/// The longest signed receipt, in bytes, that this crate signs or fully verifies.
pub const MAX_RECEIPT_BYTES: usize = 1 << 20;

/// What a performer stated about one action.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The hash of the payload as it was signed. It covers neither the header nor the signature.
    pub id: Hash,
    /// The `v` member, if it is a string. No verdict depends on the version.
    pub version: Option<String>,
    /// The binding, and the tool or skill.
    pub method: Method,
    /// The name of the performer that signed.
    pub performer_id: String,
    /// Who asked, as far as the performer knew.
    pub requester_id: Option<String>,
    /// The hash of the authorization token that the performer says it saw.
    pub action_ref: Option<Hash>,
    /// The hash of the request.
    pub inputs_hash: Hash,
    /// The hash of the result.
    pub outputs_hash: Hash,
    /// What the performer says that the action cost.
    pub cost: Cost,
    /// How the performer says that the action ended. A valid receipt may record a failure.
    pub status: Status,
    /// The receipt for the action that caused this one.
    pub parent: Option<Parent>,
    /// Whether the receipt may be accepted without proof that a log holds it.
    pub log_policy: LogPolicy,
    /// When the receipt was made, by the performer's own clock.
    pub ts: Timestamp,
    /// Random text that makes the receipt unique.
    pub nonce: String,
    /// Members that implementations and users add to the protocol's.
    pub ext: Ext,
    /// The names of any members that the protocol does not define.
    pub unknown_members: Vec<String>,
}

impl Receipt {
    /// Reads a signed receipt **without checking its signature**. Anyone could have written what
    /// this returns.
    ///
    /// # Errors
    ///
    /// If the text is not a JWS, or its payload is not a well-formed receipt in canonical form.
    pub fn read_unverified(signed: &str) -> Result<Self, Rejection> {
        let payload = read::open(signed)?.payload;
        read::require_canonical(&payload)?;
        read::receipt(&payload)
    }

    /// The status, unless the receipt [only says that the action began](Self::is_started).
    pub fn outcome(&self) -> Option<Status> {
        (!self.is_started()).then_some(self.status)
    }

    /// Whether this receipt only announces an action that has begun, and so records no outcome.
    pub fn is_started(&self) -> bool {
        self.ext.phase == Some(Phase::Started)
    }

    /// Fails unless the started receipt with this id is this receipt's parent. A started receipt
    /// travels in an unsigned member of the output, so anyone could have put any receipt there.
    pub(crate) fn require_parent(&self, started: Hash) -> Result<(), Rejection> {
        if self.parent.as_ref().is_some_and(|parent| parent.receipt_id == started) {
            return Ok(());
        }
        let detail = "the started receipt that came along is not the other receipt's parent";
        Err(Rejection::new(Reason::MissingParent, detail))
    }
}

/// The receipt for the action that caused another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parent {
    /// The id of the parent receipt.
    pub receipt_id: Hash,
    /// Who must have signed the parent receipt. With `None`, any performer may have.
    pub performer_id: Option<String>,
}

impl From<&Receipt> for Parent {
    fn from(receipt: &Receipt) -> Self {
        Self { receipt_id: receipt.id, performer_id: Some(receipt.performer_id.clone()) }
    }
}

words! {
    /// Whether a receipt stands without a transparency log.
    pub enum LogPolicy {
        /// The receipt counts whether or not a log holds it.
        BestEffort = "best_effort",
        /// The receipt is not to be accepted without proof that a log holds it.
        LoggedRequired = "logged_required",
    }
}

/// The members that the protocol defines, in canonical order.
pub(crate) const MEMBERS: [&str; 17] = [
    "action_ref",
    "binding",
    "cost",
    "ext",
    "inputs_hash",
    "log_policy",
    "method",
    "nonce",
    "outputs_hash",
    "parent_performer_id",
    "parent_receipt_hash",
    "performer_id",
    "reason",
    "requester_id",
    "status",
    "ts",
    "v",
];

/// The members of `cost` that are decimal strings, which the protocol calls magnitudes.
pub(crate) const MAGNITUDES: [&str; 3] = ["tokens", "usd_micros", "wall_ms"];
