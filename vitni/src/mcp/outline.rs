//! Tells what a message is for when it cannot be parsed.

use alloc::{format, string::String, vec::Vec};

use crate::{encoding::json::Document, sign::work::MAX_NAME_BYTES};

/// The id, method and tool of a message, picked from its bytes in constant memory.
///
/// A message that is too long to hold, or is not JSON, still has to be answered under its id, and
/// some SDKs write that last.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Outline {
    /// Whether it begins as an object does. A line of a log may only quote a message.
    is_object: Option<bool>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The members being read, at the top level and one level down, without what they nest.
    members: [Vec<u8>; 2],
    has_outcome: bool,
    id: Option<String>,
    method: Option<String>,
    tool: Option<String>,
}

impl Outline {
    /// Reads the next bytes of the message.
    pub fn push(&mut self, bytes: &[u8]) {
        // A byte-order mark is not ASCII.
        let first = || bytes.iter().find(|byte| byte.is_ascii_graphic()).map(|byte| *byte == b'{');
        self.is_object = self.is_object.or_else(first);
        if self.is_object != Some(true) {
            return;
        }
        for &byte in bytes {
            if self.in_string {
                self.in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
                self.keep(byte);
                continue;
            }
            match byte {
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => {
                    self.end_member();
                    self.depth = self.depth.saturating_sub(1);
                }
                b',' => self.end_member(),
                _ if byte.is_ascii_whitespace() => {}
                _ => {
                    self.in_string = byte == b'"';
                    self.keep(byte);
                }
            }
        }
    }

    /// Whether the rest of the message could not change how it is answered.
    pub fn is_settled(&self) -> bool {
        self.is_object == Some(false)
            || (self.id.is_some() && (self.method.is_some() || self.has_outcome))
    }

    fn keep(&mut self, byte: u8) {
        if let Some(member) = self.members.get_mut(self.depth.wrapping_sub(1))
            && member.len() < MAX_NAME_BYTES
        {
            member.push(byte);
            self.has_outcome |=
                self.depth == 1 && matches!(&member[..], br#""result":"# | br#""error":"#);
        }
    }

    fn end_member(&mut self) {
        let [top, nested] = &mut self.members;
        let take = |member: &[u8], name: &str, place: &mut Option<String>| {
            if let Some(value) = member.strip_prefix(name.as_bytes())
                && let Ok(value) = Document::parse(value)
            {
                *place = Some(value.text().into());
            }
        };
        if self.depth == 1 {
            take(top, r#""id":"#, &mut self.id);
            take(top, r#""method":"#, &mut self.method);
            top.clear();
        } else if self.depth == 2 {
            if top == br#""params":"# {
                take(nested, r#""name":"#, &mut self.tool);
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
