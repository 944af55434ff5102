//! Reads one JSON-RPC message as far as it can be read.

use alloc::{
    borrow::Cow,
    format,
    string::{String, ToString},
};
use core::fmt::Display;

use super::{Outline, REJECTED_CODE};
use crate::{
    encoding::{
        json::{self, Document, Node, Options, Writer},
        text::Quoted,
    },
    receipt::Rejection,
};

pub(super) const INVALID_REQUEST: i32 = -32600;
pub(super) const INTERNAL_ERROR: i32 = -32603;

const ENVELOPE: [&str; 5] = ["id", "method", "params", "result", "error"];

/// At how many braces a message is looked for in a line, each at the cost of parsing the rest.
const MAX_STARTS: usize = 8;

/// A request's id. `1` and `"1"` differ, and a long integer keeps its digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(String);

impl RequestId {
    /// No request has it, and it sorts before every id.
    pub(super) const LEAST: Self = Self(String::new());

    pub(super) fn of(id: Node) -> Option<Self> {
        let options = Options { exact_integers: true, ..Options::STRICT };
        (!id.is_null()).then(|| Writer::text(&id, options).ok().map(Self))?
    }

    /// The id as JSON text.
    pub(crate) fn as_json(&self) -> &str {
        &self.0
    }

    /// The id that a lenient client would take this for: a number for a string, or the reverse.
    pub(super) fn look_alike(&self) -> Self {
        let number = self.0.trim_matches('"').trim();
        Self(match number.parse::<f64>() {
            _ if !self.0.starts_with('"') => json::infallible_text(&self.0),
            Ok(value) if number.parse::<i128>().is_err() => {
                json::infallible_text(&serde_json::Number::from_f64(value))
            }
            _ => number.parse::<i128>().map_or_else(|_| number.into(), |value| value.to_string()),
        })
    }
}

/// A JSON-RPC error that answers no request in particular, such as for the body of an HTTP error.
pub fn internal_error(message: &str) -> String {
    error(None, INTERNAL_ERROR, message)
}

/// A JSON-RPC error.
pub(super) fn error(id: Option<&RequestId>, code: i32, message: impl Display) -> String {
    error_with(id, code, message, "")
}

/// The error that stands in for a rejected reply.
pub(super) fn rejection(id: &RequestId, rejection: &Rejection) -> String {
    let data = format!(r#","data":{{"reason":"{}"}}"#, rejection.reason());
    error_with(Some(id), REJECTED_CODE, format_args!("not verified: {rejection}"), &data)
}

fn error_with(id: Option<&RequestId>, code: i32, message: impl Display, more: &str) -> String {
    let id = id.map_or("null", RequestId::as_json);
    let message = json::infallible_text(&format!("vitni: {message}"));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{message}{more}}}}}"#)
}

/// How far a message falls short of strict JSON, and why.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    /// Some value in it has no canonical form.
    #[error(transparent)]
    Value(json::Error),
    /// Readers may disagree on which message it is.
    #[error("{0}")]
    Ambiguous(String),
    /// Only its outline could be read.
    #[error(transparent)]
    Unreadable(json::Error),
}

pub(super) struct Message<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) document: Document<'a>,
    pub(super) flaw: Option<Flaw>,
}

impl<'a> Message<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Self {
        match Document::parse_lenient(bytes) {
            Ok((document, flaw)) => {
                let ambiguity = ambiguity(document.root(), &ENVELOPE).map(Flaw::Ambiguous);
                Self { bytes, flaw: ambiguity.or(flaw.map(Flaw::Value)), document }
            }
            Err(error) => {
                let mut outline = Outline::default();
                outline.push(bytes);
                Self { bytes, ..Self::outlined(&outline, error) }
            }
        }
    }

    pub(super) fn outlined(outline: &Outline, error: json::Error) -> Self {
        let document = Document::parse_segment(outline.to_json().into_bytes())
            .expect("an outline is made of whole JSON values");
        Self { bytes: &[], document, flaw: Some(Flaw::Unreadable(error)) }
    }

    /// The message at the end of a line that begins with other text.
    pub(super) fn behind_text(&self) -> Option<Self> {
        matches!(self.flaw, Some(Flaw::Unreadable(_))).then_some(())?;
        let bytes = self.bytes;
        let starts = memchr::memchr_iter(b'{', bytes).filter(|at| *at > 0).take(MAX_STARTS);
        starts.map(|at| &bytes[at..]).find(|rest| Document::parse(rest).is_ok()).map(Self::read)
    }

    pub(super) fn get(&self, name: &str) -> Option<Node<'_>> {
        self.document.root().present(name)
    }

    pub(super) fn id(&self) -> Option<RequestId> {
        RequestId::of(self.get("id")?)
    }

    pub(super) fn method(&self) -> Option<Cow<'_, str>> {
        self.get("method")?.as_str()
    }

    pub(super) fn param(&self, name: &str) -> Option<Node<'_>> {
        self.get("params")?.present(name)
    }

    /// Why no value in the message can be told apart from the rest, if none can.
    pub(super) fn opacity(&self) -> Option<String> {
        self.flaw.as_ref().filter(|flaw| !matches!(flaw, Flaw::Value(_))).map(Flaw::to_string)
    }
}

/// Why readers may disagree on an object's `known` members. Some take the first of two with one
/// name, and some ignore letter case.
pub(super) fn ambiguity(object: Node, known: &[&str]) -> Option<String> {
    let mut seen = 0_u32;
    object.members().find_map(|(name, _)| {
        let is_alike = |known: &&str| capitals(&name).eq(capitals(known));
        let index = (known.iter().position(|known| *known == name))
            .or_else(|| known.iter().position(is_alike))?;
        let is_repeat = seen & (1 << index) != 0;
        seen |= 1 << index;
        (is_repeat || known[index] != name)
            .then(|| format!("the member name {} is repeated or in the wrong case", Quoted(&name)))
    })
}

/// The text in capitals, wherever those are ASCII. Unicode's whole table is large, and the known
/// names are all ASCII.
fn capitals(text: &str) -> impl Iterator<Item = char> {
    text.split_inclusive(|_| true).flat_map(|letter| {
        let ascii = match letter {
            "ı" => "I",
            "ſ" => "S",
            "ß" => "SS",
            "ﬀ" => "FF",
            "ﬁ" => "FI",
            "ﬂ" => "FL",
            "ﬃ" => "FFI",
            "ﬄ" => "FFL",
            "ﬅ" | "ﬆ" => "ST",
            other => other,
        };
        ascii.chars().map(|letter| letter.to_ascii_uppercase())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_letter_with_ascii_capitals_gets_them() {
        for letter in ('\0'..=char::MAX).filter(|it| it.to_uppercase().all(|it| it.is_ascii())) {
            let text = alloc::string::String::from(letter);
            assert!(super::capitals(&text).eq(letter.to_uppercase()), "{letter:?}");
        }
    }
}
