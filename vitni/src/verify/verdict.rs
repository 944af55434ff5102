use alloc::{borrow::Cow, format, string::String, vec::Vec};

use super::{Caveat, Verified};
use crate::{
    Rejection,
    json::{self, Object, Sparse},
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
            Ok(verified) => json::infallible_text(&Object(&[
                ("caveats", &verified.caveats().map(caveat_text).collect::<Vec<_>>()),
                ("checks_performed", &verified.checks_performed().collect::<Vec<_>>()),
                ("inputs_matched", &verified.inputs_compared()),
                ("level", &verified.level()),
                ("method", &verified.method.as_str()),
                ("outputs_matched", &verified.outputs_compared()),
                ("performer_id", &verified.performer_id),
                ("reason", &"ok"),
                ("receipt_id", &verified.id),
                ("self_reported_fields", &verified.self_reported_fields().collect::<Vec<_>>()),
                ("source", &source),
                (
                    "status",
                    &if verified.is_started() { "started" } else { verified.status.as_str() },
                ),
                ("valid", &true),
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

fn caveat_text(caveat: Caveat) -> Cow<'static, str> {
    match caveat {
        Caveat::UnknownMember(name) => format!("{}: {name}", caveat.code()).into(),
        _ => caveat.code().into(),
    }
}
