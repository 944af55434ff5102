//! Reads the objects and the content that callers pass.

use alloc::{borrow::Cow, vec::Vec};
use core::{fmt::Display, hint::black_box, str::FromStr};

use vitni::{
    Timestamp,
    content::Content,
    json::{Document, Node},
    text::Quoted,
};

use crate::fault::{Fault, Result};

/// An object of options. A member that is null counts as absent.
#[derive(Clone, Copy)]
pub struct Options<'a>(Node<'a>);

impl<'a> Options<'a> {
    /// Refuses unknown names: a check whose name was misspelt would otherwise not be made.
    pub fn new(object: Node<'a>, names: &[&str]) -> Result<Self> {
        if !object.is_object() {
            return Err(Fault::invalid(format_args!("expected an object of {}", names.join(", "))));
        }
        match object.members().find(|(name, _)| !names.contains(&&**name)) {
            Some((name, _)) => Err(Fault::invalid(format_args!(
                "there is no option {}; there are {}",
                Quoted(&name),
                names.join(", ")
            ))),
            None => Ok(Self(object)),
        }
    }

    pub fn get(self, name: &str) -> Option<Node<'a>> {
        self.0.present(name)
    }

    pub fn string(self, name: &str) -> Result<Option<Cow<'a, str>>> {
        self.get(name).map(|member| string(name, member)).transpose()
    }

    pub fn flag(self, name: &str) -> Result<bool> {
        Ok(self.parsed(name)?.unwrap_or(false))
    }

    /// A string or a number, read as a `T`.
    pub fn parsed<T: FromStr<Err: Display>>(self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|member| parsed(name, member)).transpose()
    }

    /// One of a fixed set of words.
    pub fn word<T>(self, name: &str, read: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let unknown = |word: &str| Fault::invalid(format_args!("{} is no {name}", Quoted(word)));
        self.string(name)?.map(|word| read(&word).ok_or_else(|| unknown(&word))).transpose()
    }
}

pub fn string<'a>(name: &str, value: Node<'a>) -> Result<Cow<'a, str>> {
    value.as_str().ok_or_else(|| Fault::invalid(format_args!("{name} is not a string")))
}

pub fn parsed<T: FromStr<Err: Display>>(name: &str, value: Node) -> Result<T> {
    let text = value.as_str().unwrap_or(value.raw().into());
    text.parse().map_err(|error| Fault::invalid(format_args!("{name}: {error}")))
}

pub fn items<'a>(name: &str, value: Node<'a>) -> Result<impl Iterator<Item = Node<'a>> + use<'a>> {
    let items = value.is_array().then(|| value.items());
    items.ok_or_else(|| Fault::invalid(format_args!("{name} is not an array")))
}

/// A reading of `Date.now()`.
pub fn timestamp(millis: f64) -> Result<Timestamp> {
    Timestamp::from_unix_millis(millis as i64)
        .ok_or_else(|| Fault::invalid("the clock is not between the years 0 and 9999"))
}

pub fn random(bytes: &[u8]) -> Result<[u8; 32]> {
    bytes.try_into().map_err(|_| Fault::invalid("expected 32 random bytes"))
}

/// What `JSON.stringify` wrote. With `JSON.rawJSON`, a number may be written in any way.
pub fn parse_value(bytes: &[u8], has_raw_json: bool) -> Result<Document<'_>> {
    Ok(if has_raw_json { Document::parse(bytes)? } else { Document::parse_stringified(bytes)? })
}

/// Takes the memory for a file of keys at once. They are many small objects, for which memory would
/// grow a page at a time, and each time JavaScript may stop to collect garbage.
pub fn make_room_for_keys(file: &[u8]) {
    if file.len() > 1 << 20 {
        let mut room = Vec::<u8>::new();
        // If there is not that much, the keys may still fit.
        _ = room.try_reserve_exact(file.len().saturating_mul(17));
        black_box(room);
    }
}

/// Inputs or outputs. They travel apart from the options, so that they may nest the full 128 deep.
pub enum Given<'a> {
    /// A JavaScript value, as `JSON.stringify` wrote it.
    Value(Document<'a>),
    /// Bytes as they were read or sent.
    Bytes(&'a [u8]),
}

impl<'a> Given<'a> {
    /// The option `name` says in which form `bytes` are, if they were given.
    pub fn read(options: Options, name: &str, bytes: &'a [u8]) -> Result<Option<Self>> {
        Ok(match options.string(name)?.as_deref() {
            Some("bytes") => Some(Self::Bytes(bytes)),
            Some(form) => Some(Self::Value(parse_value(bytes, form != "value")?)),
            None => None,
        })
    }

    pub fn content(&self) -> Content<'_> {
        match self {
            Self::Value(document) => document.into(),
            Self::Bytes(bytes) => Content::Bytes(bytes),
        }
    }
}
