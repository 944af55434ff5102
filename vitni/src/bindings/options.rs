//! Reads the objects and the content that callers pass.

use alloc::{borrow::Cow, string::String, vec::Vec};
use core::{fmt::Display, str::FromStr};

use super::{Result, invalid};
use crate::{
    encoding::{
        json::{Document, Node},
        text::Quoted,
    },
    receipt::content::Content,
};

/// How a language spells an option of several words. Here they are always written in camel case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `performerId`, as in JavaScript.
    Camel,
    /// `performer_id`, as in Python.
    Snake,
}

/// An object of options. A member that is null counts as absent.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    object: Node<'a>,
    spelling: Spelling,
}

impl<'a> Options<'a> {
    /// Options in camel case.
    pub fn new(object: Node<'a>, names: &[&str]) -> Result<Self> {
        Self::spelled(object, names, Spelling::Camel)
    }

    /// Options that may have only these names, since a check whose name is misspelt would not be
    /// made.
    pub fn spelled(object: Node<'a>, names: &[&str], spelling: Spelling) -> Result<Self> {
        let options = Self { object, spelling };
        let spelled = || names.iter().map(|name| options.spell(name));
        let all = || spelled().collect::<Vec<_>>().join(", ");
        if !object.is_object() {
            return Err(invalid(format_args!("expected an object of {}", all())));
        }
        match object.members().find(|(given, _)| spelled().all(|name| name != *given)) {
            Some((name, _)) => Err(invalid(format_args!(
                "there is no option {}; there are {}",
                Quoted(&name),
                all()
            ))),
            None => Ok(options),
        }
    }

    /// The options in an object inside these.
    pub(super) fn inner(self, object: Node<'a>, names: &[&str]) -> Result<Self> {
        Self::spelled(object, names, self.spelling)
    }

    /// An unset variable or a missing header must not turn a comparison off, so these options may
    /// be left out but may not be null.
    pub(super) fn refuse_nulls(self, names: &[&str]) -> Result<()> {
        let mut nulls = self.object.members().filter(|(_, value)| value.is_null());
        match nulls.find(|(given, _)| names.iter().any(|name| self.spell(name) == *given)) {
            Some((name, _)) => {
                Err(invalid(format_args!("{name} has no value; give one, or leave it out")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn spell(self, name: &str) -> Cow<'_, str> {
        if self.spelling == Spelling::Camel {
            return name.into();
        }
        let mut spelled = String::new();
        for letter in name.chars() {
            spelled.extend(letter.is_ascii_uppercase().then_some('_'));
            spelled.push(letter.to_ascii_lowercase());
        }
        spelled.into()
    }

    /// An option of any type.
    pub fn get(self, name: &str) -> Option<Node<'a>> {
        self.object.present(&self.spell(name))
    }

    /// A string.
    pub fn string(self, name: &str) -> Result<Option<Cow<'a, str>>> {
        self.get(name).map(|member| string(&self.spell(name), member)).transpose()
    }

    /// A boolean, which is false if it is absent.
    pub fn flag(self, name: &str) -> Result<bool> {
        Ok(self.parsed(name)?.unwrap_or(false))
    }

    /// A string or a number, read as a `T`.
    pub fn parsed<T: FromStr<Err: Display>>(self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|member| parsed(&self.spell(name), member)).transpose()
    }

    /// One of a fixed set of words.
    pub fn word<T>(self, name: &str, read: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let unknown =
            |word: &str| invalid(format_args!("{} is no {}", Quoted(word), self.spell(name)));
        self.string(name)?.map(|word| read(&word).ok_or_else(|| unknown(&word))).transpose()
    }
}

/// A value that has to be a string. `name` is what an error calls it.
pub fn string<'a>(name: &str, value: Node<'a>) -> Result<Cow<'a, str>> {
    value.as_str().ok_or_else(|| invalid(format_args!("{name} is not a string")))
}

pub(super) fn parsed<T: FromStr<Err: Display>>(name: &str, value: Node) -> Result<T> {
    let text = value.as_str().unwrap_or(value.raw().into());
    text.parse().map_err(|error| invalid(format_args!("{name}: {error}")))
}

/// A value that has to be an array. `name` is what an error calls it.
pub fn items<'a>(name: &str, value: Node<'a>) -> Result<impl Iterator<Item = Node<'a>> + use<'a>> {
    let items = value.is_array().then(|| value.items());
    items.ok_or_else(|| invalid(format_args!("{name} is not an array")))
}

/// What `JSON.stringify` wrote. With `JSON.rawJSON`, a number may be written in any way.
pub fn parse_value(bytes: &[u8], has_raw_json: bool) -> Result<Document<'_>> {
    Ok(if has_raw_json { Document::parse(bytes)? } else { Document::parse_stringified(bytes)? })
}

/// Inputs or outputs. They travel apart from the options, so that they may nest the full 128 deep.
#[derive(Debug)]
pub enum Given<'a> {
    /// A JavaScript value as `JSON.stringify` wrote it, whose long integers are rounded already.
    JavaScript(Document<'a>),
    /// A value from a language that keeps every digit of an integer.
    Exact(Document<'a>),
    /// Bytes as they were read or sent.
    Bytes(&'a [u8]),
}

impl<'a> Given<'a> {
    /// The option `name` says in which form `bytes` are, if they were given: `bytes`, `exact`, or
    /// from JavaScript `value` or `value with raw JSON`.
    pub fn read(options: Options, name: &str, bytes: &'a [u8]) -> Result<Option<Self>> {
        Ok(match options.string(name)?.as_deref() {
            Some("bytes") => Some(Self::Bytes(bytes)),
            Some("exact") => Some(Self::Exact(Document::parse(bytes)?)),
            Some(form) => Some(Self::JavaScript(parse_value(bytes, form != "value")?)),
            None => None,
        })
    }

    pub(super) fn content(&self) -> Content<'_> {
        match self {
            Self::JavaScript(document) | Self::Exact(document) => document.into(),
            Self::Bytes(bytes) => Content::Bytes(bytes),
        }
    }
}
