use alloc::{borrow::Cow, vec::Vec};

use super::{Answer, invalid};
use crate::encoding::{base64, json::Node};

/// An object in a command's input. A member that is null counts as absent.
#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub(super) Node<'a>);

impl<'a> Input<'a> {
    fn optional<T>(
        self,
        name: &str,
        kind: &str,
        read: fn(Node<'a>) -> Option<T>,
    ) -> Result<Option<T>, Answer> {
        let wrong_type = || invalid(format_args!("{name} is not {kind}"));
        self.0.present(name).map(|member| read(member).ok_or_else(wrong_type)).transpose()
    }

    pub(super) fn optional_string(self, name: &str) -> Result<Option<Cow<'a, str>>, Answer> {
        self.optional(name, "a string", Node::as_str)
    }

    pub(super) fn optional_object(self, name: &str) -> Result<Option<Self>, Answer> {
        self.optional(name, "an object", |member| member.is_object().then_some(Self(member)))
    }

    pub(super) fn optional_array(self, name: &str) -> Result<Option<Node<'a>>, Answer> {
        self.optional(name, "an array", |member| member.is_array().then_some(member))
    }

    pub(super) fn string(self, name: &str) -> Result<Cow<'a, str>, Answer> {
        self.optional_string(name)?.ok_or_else(|| missing(name))
    }

    pub(super) fn object(self, name: &str) -> Result<Node<'a>, Answer> {
        self.optional_object(name)?.map(|object| object.0).ok_or_else(|| missing(name))
    }

    pub(super) fn base64(self, name: &str) -> Result<Vec<u8>, Answer> {
        base64::decode_standard(&self.string(name)?)
            .ok_or_else(|| invalid(format_args!("{name} is not base64")))
    }
}

pub(super) fn missing(name: &str) -> Answer {
    invalid(format_args!("{name} is missing"))
}
