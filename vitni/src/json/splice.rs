//! Edits JSON text in place, so that all but the edit stays as its author wrote it.

use alloc::{format, string::String, vec::Vec};

use super::{Document, Node, infallible_text};

impl Document<'_> {
    /// The text, with `value` set at the end of a path of names from `object`. Objects that are
    /// absent or null are created, and anything else in the way gives `None`.
    pub(crate) fn with_nested(&self, object: Node, path: &[&str], value: String) -> Option<String> {
        let (name, rest) = path.split_first().filter(|_| object.is_object())?;
        match object.present(name) {
            Some(inner) if !rest.is_empty() => self.with_nested(inner, rest, value),
            _ => {
                let wrap = |value, name: &&str| format!("{{{}:{value}}}", infallible_text(name));
                Some(self.with_members(object, &[(name, rest.iter().rev().fold(value, wrap))]))
            }
        }
    }

    /// The text, with members of `object` replaced or added at its end. Each value is JSON text.
    pub(crate) fn with_members(&self, object: Node, members: &[(&str, String)]) -> String {
        let last = object.members().last().map(|(_, value)| value.span().end);
        let end = last.unwrap_or(object.span().start + 1);
        let mut needs_comma = last.is_some();
        let mut edits: Vec<_> = (members.iter())
            .map(|(name, value)| match object.get(name) {
                Some(old) => (old.span(), value.clone()),
                None => {
                    let comma = if core::mem::replace(&mut needs_comma, true) { "," } else { "" };
                    (end..end, format!("{comma}{}:{value}", infallible_text(name)))
                }
            })
            .collect();
        edits.sort_by_key(|(span, _)| span.start);

        let mut text = String::with_capacity(
            self.text().len() + edits.iter().map(|edit| edit.1.len() + 1).sum::<usize>(),
        );
        let mut copied = 0;
        for (span, replacement) in &edits {
            text.extend([&self.text()[copied..span.start], replacement]);
            copied = span.end;
        }
        text + &self.text()[copied..]
    }
}
