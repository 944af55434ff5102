use alloc::{borrow::Cow, format, string::String, vec::Vec};

use super::{Caveat, Verified};
use crate::{
    encoding::json::{self, Canonical, Object, Sparse, Writer},
    log::Logged,
    receipt::{Rejection, Status},
};

/// The outcome for one receipt in a file.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The line that the receipt is on, from 1.
    pub line: u64,
    /// Whether it is valid.
    pub result: Result<Verified, Rejection>,
}

impl Verdict {
    /// The verdict as one line of JSON. `source` says where the receipt came from.
    pub fn to_json(&self, source: &str) -> String {
        match &self.result {
            Ok(verified) => json::infallible_text(&Sparse(&[
                ("caveats", Some(&verified.caveats().map(caveat_text).collect::<Vec<_>>())),
                ("checks_performed", Some(&verified.checks_performed().collect::<Vec<_>>())),
                ("inputs_matched", Some(&verified.inputs_matched())),
                ("level", Some(&verified.level())),
                ("log", json::if_some(&verified.logged())),
                ("method", Some(&verified.method.as_str())),
                ("outputs_matched", Some(&verified.outputs_matched())),
                ("performer_id", Some(&verified.performer_id)),
                ("reason", Some(&"ok")),
                ("receipt_id", Some(&verified.id)),
                (
                    "self_reported_fields",
                    Some(&verified.self_reported_fields().collect::<Vec<_>>()),
                ),
                ("source", Some(&source)),
                ("status", Some(&verified.outcome().map_or("started", Status::as_str))),
                ("valid", Some(&true)),
            ])),
            Err(rejection) => json::infallible_text(&Sparse(&[
                ("detail", Some(&rejection.detail())),
                ("reason", Some(&rejection.reason())),
                ("receipt_id", json::if_some(&rejection.receipt_id())),
                ("source", Some(&source)),
                ("valid", Some(&false)),
            ])),
        }
    }
}

impl Canonical for Logged {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        Object(&[
            ("index", &self.index),
            ("origin", &self.origin),
            ("time", &self.time),
            ("witnesses", &self.witnesses),
        ])
        .write(writer)
    }
}

fn caveat_text(caveat: Caveat) -> Cow<'static, str> {
    match caveat {
        Caveat::UnknownMember(name) => format!("{}: {name}", caveat.code()).into(),
        _ => caveat.code().into(),
    }
}
