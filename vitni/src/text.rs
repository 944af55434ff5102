//! Showing other people's text safely.

use core::fmt;

/// How many characters of a value a message shows.
const SHOWN: usize = 100;

/// Displays text in quotes, cut short, with anything that a terminal might act on escaped.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(SHOWN) {
            Some((end, _)) => write!(f, "{:?}...", &self.0[..end]),
            None => write!(f, "{:?}", self.0),
        }
    }
}
