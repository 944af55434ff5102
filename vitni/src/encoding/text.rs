//! Shows text from a receipt or a peer so that the text cannot act on a terminal.

use core::fmt::{self, Write};

/// Whether a character could move the cursor, start a line, hide text or reorder it.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Displays text with every [unsafe](is_unsafe) character escaped.
///
/// ```
/// assert_eq!(vitni::text::Printable("ok\n\x1b[2J").to_string(), r"ok\n\u{1b}[2J");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return f.write_str(self.0);
        }
        self.0.chars().try_for_each(|character| match is_unsafe(character) {
            true => character.escape_default().fmt(f),
            false => f.write_char(character),
        })
    }
}

/// How many characters of a value a message shows.
const SHOWN: usize = 100;

/// Displays text in quotes, cut short, with anything that a terminal might act on escaped.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(SHOWN) {
            Some((end, _)) => write!(f, "{:?}...", &self.0[..end]),
            None => write!(f, "{:?}", self.0),
        }
    }
}
