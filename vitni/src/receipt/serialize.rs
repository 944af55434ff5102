//! A receipt under the protocol's member names.

use serde::{Serialize, Serializer, ser::Error};

use super::{Amount, Binding, Cause, Cost, Ext, LogPolicy, Receipt};
use crate::encoding::{
    Hash, Timestamp,
    json::{Document, Options, Writer},
};

/// A receipt's payload: what its performer says.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Receipt"))]
pub(crate) struct Members<'a> {
    #[cfg_attr(test, ts(type = "string"))]
    v: Option<&'a str>,
    binding: Binding,
    #[cfg_attr(test, ts(type = "Method"))]
    method: &'a str,
    performer_id: &'a str,
    requester_id: Option<&'a str>,
    action_ref: Option<Hash>,
    inputs_hash: Hash,
    outputs_hash: Hash,
    cost: &'a Cost,
    #[cfg_attr(test, ts(type = "Status"))]
    status: &'static str,
    reason: Option<Cause>,
    parent_receipt_hash: Option<Hash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional = nullable))]
    parent_performer_id: Option<&'a str>,
    log_policy: LogPolicy,
    ts: Timestamp,
    nonce: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    ext: Option<&'a Ext>,
}

/// The members that the protocol defines, with `ts` in UTC. This is not the text that was signed, so
/// never hash it to find the receipt's id.
impl Serialize for Receipt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parent = self.parent.as_ref();
        Members {
            v: self.version.as_deref(),
            binding: self.method.binding(),
            method: self.method.as_str(),
            performer_id: &self.performer_id,
            requester_id: self.requester_id.as_deref(),
            action_ref: self.action_ref,
            inputs_hash: self.inputs_hash,
            outputs_hash: self.outputs_hash,
            cost: &self.cost,
            status: self.status.as_str(),
            reason: self.status.cause(),
            parent_receipt_hash: parent.map(|parent| parent.receipt_id),
            parent_performer_id: parent.and_then(|parent| parent.performer_id.as_deref()),
            log_policy: self.log_policy,
            ts: self.ts,
            nonce: &self.nonce,
            ext: Some(&self.ext).filter(|ext| **ext != Ext::default()),
        }
        .serialize(serializer)
    }
}

/// The extensions as they are signed, so that their names are spelled out in one place only.
impl Serialize for Ext {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = Writer::text(self, Options::STRICT).map_err(S::Error::custom)?;
        Document::parse(text.as_bytes()).map_err(S::Error::custom)?.root().serialize(serializer)
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_digits(|digits| serializer.serialize_str(digits))
    }
}
