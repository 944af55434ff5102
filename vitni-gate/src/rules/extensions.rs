//! What runs and acceptances sign in the receipt itself, beside their [order](super::order).
//!
//! The kept documents hold the details. These short summaries mean that deleting a document can
//! neither change a verdict nor silence a warning.

use serde_json::{Value, json};
use vitni::{
    Hash, Receipt,
    json::{Document, Node},
};

fn read<T>(receipt: &Receipt, name: &str, read: impl FnOnce(Node) -> Option<T>) -> Option<T> {
    read(Document::parse(receipt.ext.other.get(name)?.as_bytes()).ok()?.root())
}

/// The hashes that decide whether an acceptance still holds.
pub(super) struct Accepted {
    /// The hash of the set of checks.
    pub(super) set: Hash,
    /// The hash of the files that may not change, if the definition fixes any.
    pub(super) fixed: Option<Hash>,
}

impl Accepted {
    pub(super) const NAME: &str = "dev.vitni/accepted";

    /// A receipt without the extension, such as a withdrawal, has just the set as its outputs.
    pub(super) fn of(receipt: &Receipt) -> Self {
        let signed = read(receipt, Self::NAME, |value| {
            let hash = |name| value.get_str(name)?.parse().ok();
            Some(Self { set: hash("set")?, fixed: hash("fixed") })
        });
        signed.unwrap_or(Self { set: receipt.outputs_hash, fixed: None })
    }

    pub(super) fn to_json(&self) -> Value {
        json!({"fixed": self.fixed, "set": self.set})
    }
}

/// The checkout in which a check ran.
#[derive(Default, PartialEq)]
pub(super) struct RanIn {
    pub(super) commit: Option<String>,
    /// How many paths the run's outputs list as hidden.
    pub(super) hidden: usize,
    /// The hash of the files that are not editable, if the inputs may leave some of those out.
    pub(super) fixed: Option<Hash>,
}

impl RanIn {
    pub(super) const NAME: &str = "dev.vitni/checkout";

    pub(super) fn of(receipt: &Receipt) -> Self {
        let signed = read(receipt, Self::NAME, |value| {
            let hidden = value.get("hidden")?.raw().parse().ok()?;
            let fixed = value.get_str("fixed").and_then(|hash| hash.parse().ok());
            Some(Self { commit: value.get_str("commit").map(Into::into), hidden, fixed })
        });
        signed.unwrap_or_default()
    }

    pub(super) fn to_json(&self) -> Value {
        json!({"commit": self.commit, "fixed": self.fixed, "hidden": self.hidden})
    }
}
