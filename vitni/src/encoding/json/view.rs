use alloc::borrow::Cow;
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

    pub(crate) fn is_bool(self) -> bool {
        match self {
            Self::Value(value) => value.is_boolean(),
            Self::Node(node) => matches!(node.raw(), "true" | "false"),
        }
    }

    pub(crate) fn is_array(self) -> bool {
        match self {
            Self::Value(value) => value.is_array(),
            Self::Node(node) => node.is_array(),
        }
    }

    /// An array's items. Any other value has none.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let (values, nodes) = match self {
            Self::Value(value) => (value.as_array(), None),
            Self::Node(node) => (None, Some(node.items().map(Self::Node))),
        };
        values.into_iter().flatten().map(Self::Value).chain(nodes.into_iter().flatten())
    }

    /// An object's members. Any other value has none.
    pub(crate) fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let (values, nodes) = match self {
            Self::Value(value) => (value.as_object(), None),
            Self::Node(node) => (None, Some(node.members())),
        };
        let values = values.into_iter().flatten().map(|(name, it)| (name.into(), Self::Value(it)));
        values.chain(nodes.into_iter().flatten().map(|(name, it)| (name, Self::Node(it))))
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
