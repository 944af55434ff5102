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

/// At how many braces a message is looked for in a line, each at the cost of parsing the rest.
const MAX_STARTS: usize = 8;

/// A request's id. `1` and `"1"` differ, and a long integer keeps its digits.
#[doc(hidden)]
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

    /// The number for a string of digits, or the reverse. Some servers echo an id in the other
    /// type.
    pub(super) fn retyped(&self) -> Self {
        match self.0.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(digits) => Self(digits.into()),
            None => Self(format!(r#""{}""#, self.0)),
        }
    }
}

impl From<u64> for RequestId {
    fn from(number: u64) -> Self {
        Self(number.to_string())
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
pub(super) fn rejection(id: &RequestId, rejection: &Rejection, consequence: &str) -> String {
    let data = format!(r#","data":{{"reason":"{}"}}"#, rejection.reason());
    error_with(
        Some(id),
        REJECTED_CODE,
        format_args!("not verified: {rejection}{consequence}"),
        &data,
    )
}

fn error_with(id: Option<&RequestId>, code: i32, message: impl Display, more: &str) -> String {
    // MCP leaves out an id that is not known, and its SDKs refuse JSON-RPC's null.
    let id = id.map(|id| format!(r#""id":{},"#, id.as_json())).unwrap_or_default();
    let message = json::infallible_text(&format!("vitni: {message}"));
    format!(r#"{{"jsonrpc":"2.0",{id}"error":{{"code":{code},"message":{message}{more}}}}}"#)
}

/// How far a message falls short of strict JSON, and why.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    /// Some value in it has no canonical form.
    #[error(transparent)]
    Value(json::Error),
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
            Ok((document, flaw)) => Self { bytes, flaw: flaw.map(Flaw::Value), document },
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

    /// A null result counts, except in a request: some servers write every member of a message.
    pub(super) fn result(&self) -> Option<Node<'_>> {
        self.get("result").or(self
            .document
            .root()
            .get("result")
            .filter(|_| self.get("method").is_none()))
    }

    pub(super) fn param(&self, name: &str) -> Option<Node<'_>> {
        self.get("params")?.present(name)
    }

    /// Why no value in the message can be told apart from the rest, if none can.
    pub(super) fn opacity(&self) -> Option<String> {
        self.flaw.as_ref().filter(|flaw| !matches!(flaw, Flaw::Value(_))).map(Flaw::to_string)
    }
}

/// Why a server might read other values for the `known` members of a request than we do. Some
/// parsers take the first of two members with one name, and some fold letter case. So each name has
/// to be a known one, exactly and once, or plain ASCII that is no known one in any case.
pub(super) fn ambiguity(object: Node, known: &[&str]) -> Option<String> {
    let mut seen = 0_u32;
    let (name, _) = object.members().find(|(name, _)| {
        let Some(index) = known.iter().position(|known| known.eq_ignore_ascii_case(name)) else {
            return !name.is_ascii();
        };
        let is_repeat = seen & (1 << index) != 0;
        seen |= 1 << index;
        is_repeat || known[index] != name
    })?;
    Some(format!("the member name {} is repeated, in the wrong case or not ASCII", Quoted(&name)))
}

/// The text of an object, given the names of its members and the text of their values.
pub(super) fn object<'a>(members: impl Iterator<Item = (Cow<'a, str>, &'a str)>) -> String {
    let mut text = String::from("{");
    for (name, value) in members {
        text.extend([if text.len() > 1 { "," } else { "" }, &json::quote(&name), ":", value]);
    }
    text + "}"
}

/// The text of an object without some of its members.
pub(super) fn without(whole: Node, is_left_out: impl Fn(&str) -> bool) -> String {
    let members = whole.members().filter(|(name, _)| !is_left_out(name));
    object(members.map(|(name, value)| (name, value.raw())))
}
