/// Text is not the hash, time, amount, method or parent that it was parsed as. The message gives
/// the right form, and never repeats the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(crate) &'static str);
