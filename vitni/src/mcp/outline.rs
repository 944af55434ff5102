//! Tells what a message is for when it cannot be parsed.

use alloc::{format, string::String, vec::Vec};

use crate::{
    encoding::json::{Document, Nesting},
    sign::work::MAX_NAME_BYTES,
};

/// The id, method and tool of a message, picked from its bytes in constant memory.
///
/// A message that is too long to hold, or is not JSON, still has to be answered under its id, and
/// some SDKs write that last.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Outline {
    /// Whether the message begins as an object does. A line of a log may only quote a message.
    is_object: Option<bool>,
    nesting: Nesting,
    /// The members being read, at the top level and one level down, without what they nest.
    members: [Vec<u8>; 2],
    has_outcome: bool,
    id: Option<String>,
    method: Option<String>,
    tool: Option<String>,
}

impl Outline {
    /// Reads the next bytes of the message.
    pub fn push(&mut self, mut bytes: &[u8]) {
        // A byte-order mark is not ASCII.
        let first = || bytes.iter().find(|byte| byte.is_ascii_graphic()).map(|byte| *byte == b'{');
        self.is_object = self.is_object.or_else(first);
        if self.is_object != Some(true) {
            return;
        }
        loop {
            let depth = self.nesting.depth();
            let Some(mark) = self.nesting.next_mark(bytes) else { return self.keep(depth, bytes) };
            self.keep(depth, &bytes[..mark]);
            match bytes[mark] {
                b'}' | b']' | b',' => self.end_member(depth),
                b'\n' => self.keep(depth, b"\n"),
                _ => {}
            }
            bytes = &bytes[mark + 1..];
        }
    }

    /// Whether the rest of the message could not change how it is answered.
    pub fn is_settled(&self) -> bool {
        self.is_object == Some(false)
            || (self.id.is_some() && (self.method.is_some() || self.has_outcome))
    }

    fn keep(&mut self, depth: usize, bytes: &[u8]) {
        let Some(member) = self.members.get_mut(depth.wrapping_sub(1)) else { return };
        let bytes = if member.is_empty() { bytes.trim_ascii_start() } else { bytes };
        member.extend_from_slice(&bytes[..bytes.len().min(MAX_NAME_BYTES - member.len())]);
        self.has_outcome |=
            depth == 1 && ["result", "error"].iter().any(|name| value_of(member, name).is_some());
    }

    fn end_member(&mut self, depth: usize) {
        let [top, nested] = &mut self.members;
        let take = |member: &[u8], name: &str, place: &mut Option<String>| {
            if let Some(Ok(value)) = value_of(member, name).map(Document::parse) {
                *place = Some(value.text().into());
            }
        };
        if depth == 1 {
            take(top, "id", &mut self.id);
            take(top, "method", &mut self.method);
            top.clear();
        } else if depth == 2 {
            if value_of(top, "params").is_some() {
                take(nested, "name", &mut self.tool);
            }
            nested.clear();
        }
    }

    /// A message that has just what was found.
    pub(super) fn to_json(&self) -> String {
        let [id, tool] = [&self.id, &self.tool].map(|value| value.as_deref().unwrap_or("null"));
        match &self.method {
            Some(method) => {
                format!(r#"{{"id":{id},"method":{method},"params":{{"name":{tool}}}}}"#)
            }
            None if self.has_outcome => format!(r#"{{"id":{id},"result":{{}}}}"#),
            None => "{}".into(),
        }
    }
}

/// What has been read of the value of a member, if the member has this name.
fn value_of<'a>(member: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let rest = member.strip_prefix(b"\"")?.strip_prefix(name.as_bytes())?.strip_prefix(b"\"")?;
    Some(rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii())
}
