use alloc::{borrow::Cow, vec::Vec};
use serde_json::Value;

use super::{Document, Error, ErrorKind, Node};

/// A borrowed JSON value, in either form that this crate takes.
///
/// Functions take `impl Into<Json>`, so pass a `&serde_json::Value`, a [`&Document`](Document) or
/// a [`Node`]. For any other Rust type, use [`Document::serialize`].
#[derive(Clone, Copy, Debug)]
pub enum Json<'a> {
    /// A value built in memory.
    Value(&'a Value),
    /// A value in parsed text.
    Node(Node<'a>),
}

impl<'a> Json<'a> {
    pub(crate) fn is_null(self) -> bool {
        match self {
            Self::Value(value) => value.is_null(),
            Self::Node(node) => node.is_null(),
        }
    }

    pub(crate) fn is_true(self) -> bool {
        match self {
            Self::Value(value) => *value == Value::Bool(true),
            Self::Node(node) => node.is_true(),
        }
    }

    pub(crate) fn is_object(self) -> bool {
        match self {
            Self::Value(value) => value.is_object(),
            Self::Node(node) => node.is_object(),
        }
    }

    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Value(value) => value.as_str().map(Cow::Borrowed),
            Self::Node(node) => node.as_str(),
        }
    }

    pub(crate) fn as_array(self) -> Option<Vec<Self>> {
        match self {
            Self::Value(value) => Some(value.as_array()?.iter().map(Self::Value).collect()),
            Self::Node(node) => node.is_array().then(|| node.items().map(Self::Node).collect()),
        }
    }

    pub(crate) fn get(self, name: &str) -> Option<Self> {
        match self {
            Self::Value(value) => value.get(name).map(Self::Value),
            Self::Node(node) => node.get(name).map(Self::Node),
        }
    }

    /// An object's member, unless it is absent or null.
    pub(crate) fn present(self, name: &str) -> Option<Self> {
        self.get(name).filter(|member| !member.is_null())
    }

    /// Fails if any object in the value repeats a name.
    pub(crate) fn refuse_repeats(self) -> Result<(), Error> {
        let Self::Node(node) = self else { return Ok(()) };
        node.repeated_name().map_or(Ok(()), |name| Err(ErrorKind::RepeatedName(name).into()))
    }
}

impl<'a> From<&'a Value> for Json<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Value(value)
    }
}

impl<'a> From<Node<'a>> for Json<'a> {
    fn from(node: Node<'a>) -> Self {
        Self::Node(node)
    }
}

impl<'a> From<&'a Document<'_>> for Json<'a> {
    fn from(document: &'a Document<'_>) -> Self {
        Self::Node(document.root())
    }
}
