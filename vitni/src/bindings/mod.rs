//! What every language binding needs, so that each can stay a thin face.
//!
//! A binding passes its caller's options as JSON text, which is read here into an action, an
//! expectation, a query and so on. Answers go back through `Serialize`. None of this is a stable
//! interface.

mod action;
mod expect;
mod options;
#[cfg(feature = "audit")]
mod query;
mod report;
#[cfg(test)]
mod typescript;
mod verifier;
#[cfg(feature = "audit")]
mod words;

use alloc::string::{String, ToString};
use core::fmt::Display;

#[cfg(feature = "host-p256")]
pub use crate::crypto::curve::host::delegate_p256;
pub use crate::receipt::carrier::attached_receipt;
use crate::{encoding::json, receipt::content::ContentError, sign::SignError};
pub use action::{ACTION_NAMES, action, receipt_id, status};
pub use expect::{EXPECT_NAMES, expect};
pub use options::{Given, Options, Spelling, items, parse_value, string};
#[cfg(feature = "audit")]
pub use query::{QUERY_NAMES, query};
pub use report::{REPORT_NAMES, report};
#[cfg(any(feature = "mcp", feature = "a2a"))]
pub use verifier::checking;
pub use verifier::{CHECKING_NAMES, verifier};
#[cfg(feature = "audit")]
pub use words::{PlainWords, all_plain_words, note_words, reason_words};

/// Why a caller's options cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum OptionError {
    /// An option is unknown, missing or of the wrong form. The text names it.
    #[error("{0}")]
    Invalid(String),
    /// The inputs or outputs cannot be hashed.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// The action could not be signed.
    #[error(transparent)]
    Sign(#[from] SignError),
}

type Result<T> = core::result::Result<T, OptionError>;

fn invalid(problem: impl Display) -> OptionError {
    OptionError::Invalid(problem.to_string())
}

impl From<json::Error> for OptionError {
    fn from(error: json::Error) -> Self {
        // The error's position is in text that the caller never saw.
        invalid(error.kind())
    }
}

/// A verdict, receipt or report as JSON text.
pub fn to_json(value: &impl serde::Serialize) -> String {
    crate::encoding::serialize::to_text(value)
}
