//! The shape of a verdict in JSON.

use alloc::{borrow::Cow, format, string::String};
use serde::{Serialize, Serializer};

use super::{Caveat, Check, Level, Verdict, Verified};
use crate::{
    encoding::{
        Hash, Timestamp,
        serialize::{Items, to_text},
    },
    receipt::{Cost, Reason, Rejection, Status, content::Form},
};

/// The performer said this. Whether it was right is not shown, and its status may be a failure.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ValidVerdict<'a> {
    /// What this verdict does not show.
    #[cfg_attr(test, ts(type = "string[]"))]
    caveats: Items<'a, Cow<'static, str>>,
    #[cfg_attr(test, ts(type = "string[]"))]
    checks_performed: Items<'a, Check>,
    cost: &'a Cost,
    /// The form in which the inputs matched, or null if they were not compared.
    #[cfg_attr(test, ts(type = "string | null"))]
    inputs_matched: Option<Form>,
    /// `L2` if a trusted log is proved to hold the receipt.
    level: Level,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    log: Option<LogPlace<'a>>,
    #[cfg_attr(test, ts(type = "Method"))]
    method: &'a str,
    #[cfg_attr(test, ts(type = "string | null"))]
    outputs_matched: Option<Form>,
    performer_id: &'a str,
    #[cfg_attr(test, ts(type = r#""ok""#))]
    reason: &'static str,
    receipt_id: Hash,
    requester_id: Option<&'a str>,
    /// The members that are only the performer's word.
    #[cfg_attr(test, ts(type = "string[]"))]
    self_reported_fields: Items<'a, &'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    source: Option<&'a str>,
    #[cfg_attr(test, ts(type = r#"Status | "started""#))]
    status: &'static str,
    /// The receipt's date, in UTC.
    ts: Timestamp,
    #[cfg_attr(test, ts(type = "true"))]
    valid: bool,
}

/// At level L2: where the log holds the receipt, and its time of record.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct LogPlace<'a> {
    index: u64,
    origin: &'a str,
    time: Option<Timestamp>,
    witnesses: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Rejection", optional_fields))]
pub(crate) struct RejectedVerdict<'a> {
    /// The particulars, for a person.
    detail: &'a str,
    /// A stable word, such as `bad_signature` or `outputs_mismatch`.
    #[cfg_attr(test, ts(type = "string"))]
    reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt_id: Option<Hash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    source: Option<&'a str>,
    #[cfg_attr(test, ts(type = "false"))]
    valid: bool,
}

impl<'a> ValidVerdict<'a> {
    fn new(verified: &'a Verified, source: Option<&'a str>) -> Self {
        let code = |caveat: Caveat| match caveat {
            Caveat::UnknownMember(name) => format!("{}: {name}", caveat.code()).into(),
            _ => caveat.code().into(),
        };
        Self {
            caveats: Items::new(verified.caveats().map(code)),
            checks_performed: Items::new(verified.checks_performed()),
            cost: &verified.cost,
            inputs_matched: verified.inputs_matched(),
            level: verified.level(),
            log: verified.logged().map(|logged| LogPlace {
                index: logged.index,
                origin: &logged.origin,
                time: logged.time,
                witnesses: logged.witnesses,
            }),
            method: verified.method.as_str(),
            outputs_matched: verified.outputs_matched(),
            performer_id: &verified.performer_id,
            reason: "ok",
            receipt_id: verified.id,
            requester_id: verified.requester_id.as_deref(),
            self_reported_fields: Items::new(verified.self_reported_fields()),
            source,
            status: Status::word_for(verified.outcome()),
            ts: verified.ts,
            valid: true,
        }
    }
}

impl<'a> RejectedVerdict<'a> {
    fn new(rejection: &'a Rejection, source: Option<&'a str>) -> Self {
        let (detail, reason) = (rejection.detail(), rejection.reason());
        Self { detail, reason, receipt_id: rejection.receipt_id(), source, valid: false }
    }
}

/// The verdict, not the receipt. To serialize the receipt, dereference this first.
impl Serialize for Verified {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ValidVerdict::new(self, None).serialize(serializer)
    }
}

impl Serialize for Rejection {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RejectedVerdict::new(self, None).serialize(serializer)
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.result {
            Ok(verified) => verified.serialize(serializer),
            Err(rejection) => rejection.serialize(serializer),
        }
    }
}

impl Verdict {
    /// The verdict as one line of JSON. `source` says where the receipt came from.
    pub fn to_json(&self, source: &str) -> String {
        match &self.result {
            Ok(verified) => to_text(&ValidVerdict::new(verified, Some(source))),
            Err(rejection) => to_text(&RejectedVerdict::new(rejection, Some(source))),
        }
    }
}
