use super::Verified;
use crate::receipt::Rejection;

/// The outcome for one receipt in a file.
///
/// With the `serde` feature it serializes as its result does: as a line of
/// `vitni-verify check --format json`, without the `source`.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The line that the receipt is on, from 1.
    pub line: u64,
    /// Whether the receipt is valid.
    pub result: Result<Verified, Rejection>,
}
