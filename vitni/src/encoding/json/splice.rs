//! Edits JSON text in place, so that all but the edit stays as its author wrote it.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;

use super::{Node, quote};

/// A new value for one member of an object. It holds none of the text around it, which may be long.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    span: Range<usize>,
    /// What comes before the value of a member that is new: its name, and maybe a comma.
    lead: String,
    pub(crate) value: String,
}

impl Edit {
    /// Sets `value` at the end of a path of names from `object`. Objects that are absent or null
    /// are created, and anything else in the way gives `None`.
    pub(crate) fn nested(object: Node, path: &[&str], value: String) -> Option<Self> {
        let (name, rest) = path.split_first().filter(|_| object.is_object())?;
        let wrap = |value, name: &&str| format!("{{{}:{value}}}", quote(name));
        let value = match object.present(name) {
            Some(inner) if !rest.is_empty() => {
                Self::nested(inner, rest, value)?.applied_to_part(inner.raw(), inner.span().start)
            }
            _ => rest.iter().rev().fold(value, wrap),
        };
        Some(Self::member(object, name, value))
    }

    /// Replaces a member of `object`, or adds it at the end.
    fn member(object: Node, name: &str, value: String) -> Self {
        if let Some(old) = object.get(name) {
            return Self { span: old.span(), lead: String::new(), value };
        }
        let last = object.members().last().map(|(_, value)| value.span().end);
        let end = last.unwrap_or(object.span().start + 1);
        let comma = if last.is_some() { "," } else { "" };
        Self { span: end..end, lead: format!("{comma}{}:", quote(name)), value }
    }

    /// The member's new value, as JSON text.
    pub fn value(&self) -> &str {
        &self.value
    }

    /// Makes the edit, moving only what comes after it.
    ///
    /// # Panics
    ///
    /// If `text` is shorter than the text that the edit was made for.
    pub fn apply(&self, text: &mut Vec<u8>) {
        // `Vec::splice` would copy the value a byte at a time.
        let (start, new) = (self.span.start, self.lead.len() + self.value.len());
        text.drain(self.span.clone());
        text.extend_from_slice(self.lead.as_bytes());
        text.extend_from_slice(self.value.as_bytes());
        text[start..].rotate_right(new);
    }

    /// A copy of `text` with the edit made.
    pub(crate) fn applied_to(self, text: &str) -> String {
        self.applied_to_part(text, 0)
    }

    /// The same for a part of the text, which begins at `offset`.
    pub(crate) fn applied_to_part(self, part: &str, offset: usize) -> String {
        let (before, after) = (&part[..self.span.start - offset], &part[self.span.end - offset..]);
        [before, &self.lead, &self.value, after].concat()
    }
}
