//! Keeps other people's text from becoming anything else in each format.

use std::{borrow::Cow, fmt::Write, io};

use vitni::text::{Printable, is_unsafe};

/// JSON text with the same meaning, and nothing in it that a terminal would act on.
pub(crate) fn json(text: &str) -> Cow<'_, str> {
    // A fold has no early exit, so it compiles to vector instructions.
    if text.bytes().fold(0, u8::max) < 0x7f || !text.contains(is_unsafe) {
        return text.into();
    }
    replace(text, is_unsafe, |out, character| _ = write!(out, "\\u{:04x}", u32::from(character)))
        .into()
}

/// One word of a shell's command line, quoted if it has to be.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "/._-+:@".contains(it);
    match !text.is_empty() && text.chars().all(is_plain) {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// Makes serde_json escape strings as [`json`] does, for a document too long to hold.
pub(crate) struct JsonFormatter;

impl serde_json::ser::Formatter for JsonFormatter {
    fn write_string_fragment<W: io::Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(json(text).as_bytes())
    }
}

/// Text for an HTML element or a quoted attribute.
pub(crate) fn html(text: &str) -> String {
    let is_risky = |character| matches!(character, '&' | '<' | '>' | '"' | '\'');
    replace(&Printable(text).to_string(), is_risky, |out, character| {
        _ = write!(out, "&#{};", u32::from(character))
    })
}

/// Text for a Markdown paragraph or table cell, with no markup, HTML, link or mention in it.
///
/// It is set as code, because renderers link bare addresses even when their punctuation is escaped.
pub(crate) fn markdown(text: &str) -> String {
    let is_risky = |character| matches!(character, '`' | '|' | '<' | '>' | '[' | ']');
    let text = replace(&Printable(text).to_string(), is_risky, |out, character| {
        out.extend(character.escape_unicode())
    });
    if text.trim().is_empty() { format!("`\"{text}\"`") } else { format!("`{text}`") }
}

/// Text for a quoted Mermaid label.
pub(crate) fn mermaid(text: &str) -> String {
    let is_risky = |character: char| {
        character.is_ascii() && !character.is_ascii_alphanumeric() && !" .,-/".contains(character)
    };
    replace(&Printable(text).to_string(), is_risky, |out, character| {
        _ = write!(out, "#{};", u32::from(character))
    })
}

fn replace(
    text: &str,
    is_risky: impl Fn(char) -> bool,
    escape: impl Fn(&mut String, char),
) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if is_risky(character) { escape(&mut out, character) } else { out.push(character) }
    }
    out
}
