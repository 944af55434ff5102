use alloc::{
    borrow::Cow,
    string::{String, ToString},
    vec::Vec,
};
use core::{iter, ops::Range};

use super::{
    Error, ErrorKind,
    parse::{self, Escapes, Kind, Overflow, Parsed, Token},
    string,
};

/// JSON text that has been checked and indexed.
///
/// The text is strict: UTF-8 with no byte-order mark, unpaired surrogate or number that overflows
/// a double, and at most [`MAX_DEPTH`](super::MAX_DEPTH) deep. Unlike a `serde_json::Value` it
/// still has its repeated names and long integers, so prefer it for JSON that arrives as text.
#[derive(Clone, Debug)]
pub struct Document<'a> {
    text: Cow<'a, str>,
    tokens: Vec<Token>,
    /// Whether parsing alone showed the text to be canonical.
    is_plain: bool,
}

impl<'a> Document<'a> {
    /// Parses strict JSON text.
    ///
    /// # Errors
    ///
    /// If the text is not strict JSON. Repeated names are no error until they are canonicalized.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let text = simdutf8::compat::from_utf8(bytes)
            .map_err(|error| Error::at(ErrorKind::InvalidUtf8, bytes, error.valid_up_to()))?;
        Self::new(text.into(), Overflow::Refuse)
    }

    /// The JSON that `serde_json` would send for `value`.
    ///
    /// # Errors
    ///
    /// If `value` cannot be serialized, or nests too deep.
    pub fn serialize(value: &(impl serde_core::Serialize + ?Sized)) -> Result<Self, Error> {
        let text = serde_json::to_string(value)
            .map_err(|error| ErrorKind::NotSerializable(error.to_string()))?;
        Self::new(text.into(), Overflow::Refuse)
    }

    /// Parses a file as an editor may have saved it: strict JSON after a byte-order mark, if any.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_file(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    }

    /// Parses what JavaScript's `JSON.stringify` wrote. Canonical JSON prints numbers as JavaScript
    /// does, so they are kept as they stand. Text from anywhere else needs [`parse`](Self::parse).
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_stringified(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut document = Self::parse(bytes)?;
        for token in document.tokens.iter_mut().filter(|token| token.kind == Kind::OtherNumber) {
            token.kind = Kind::PlainNumber;
        }
        Ok(document)
    }

    /// Parses a JWS header or payload, where a number may overflow.
    pub(crate) fn parse_segment(bytes: Vec<u8>) -> Result<Self, Error> {
        let text = String::from_utf8(bytes).map_err(|_| ErrorKind::InvalidUtf8)?;
        Self::new(text.into(), Overflow::Tolerate)
    }

    fn new(text: Cow<'a, str>, overflow: Overflow) -> Result<Self, Error> {
        let Parsed { tokens, flaw, is_plain } = parse::parse(&text, overflow)?;
        flaw.map_or(Ok(Self { text, tokens, is_plain }), Err)
    }

    /// Parses text that follows the grammar, and says why it is not strict, if it is not.
    pub(crate) fn parse_lenient(bytes: &'a [u8]) -> Result<(Self, Option<Error>), Error> {
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| ErrorKind::InvalidUtf8)?;
        let Parsed { tokens, flaw, is_plain } = parse::parse(text, Overflow::Refuse)?;
        Ok((Self { text: text.into(), tokens, is_plain }, flaw))
    }

    /// Whether the text is its own canonical form.
    ///
    /// # Errors
    ///
    /// If it has none.
    pub fn is_canonical(&self) -> Result<bool, Error> {
        Ok(self.is_plain || super::canonical(self)? == self.text)
    }

    /// The whole text, as given.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The top-level value.
    pub fn root(&self) -> Node<'_> {
        Node { text: &self.text, tokens: &self.tokens }
    }
}

/// One value in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    text: &'a str,
    /// The value's own token, then those of its content.
    tokens: &'a [Token],
}

impl<'a> Node<'a> {
    /// Where the value lies in its document's text.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.tokens[0].start as usize..self.tokens[0].end as usize
    }

    /// The value exactly as it was written.
    #[inline]
    pub fn raw(self) -> &'a str {
        &self.text[self.span()]
    }

    #[inline]
    pub(super) fn kind(self) -> Kind {
        self.tokens[0].kind
    }

    /// Whether the value is `null`.
    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    /// Whether the value is `true`.
    pub(crate) fn is_true(self) -> bool {
        self.kind() == Kind::True
    }

    /// Whether the value is a string.
    pub(crate) fn is_string(self) -> bool {
        matches!(self.kind(), Kind::String(_))
    }

    /// Whether the value is an array.
    pub fn is_array(self) -> bool {
        self.kind() == Kind::Array
    }

    /// Whether the value is an object.
    pub fn is_object(self) -> bool {
        self.kind() == Kind::Object
    }

    /// The characters of a string.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let Kind::String(escapes) = self.kind() else { return None };
        let span = self.span();
        let content = &self.text[span.start + 1..span.end - 1];
        Some(if escapes == Escapes::None {
            content.into()
        } else {
            string::unescape(content).into()
        })
    }

    /// An object's member. If the name is repeated, the last one counts.
    pub fn get(self, name: &str) -> Option<Self> {
        let [member] = self.get_each([name]);
        member
    }

    /// An object's member, unless it is absent or null.
    pub fn present(self, name: &str) -> Option<Self> {
        self.get(name).filter(|member| !member.is_null())
    }

    /// An object's member, if it is a string.
    pub fn get_str(self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.as_str()
    }

    /// [`get`](Self::get) for several names, in one pass.
    #[inline]
    pub(crate) fn get_each<const N: usize>(self, names: [&str; N]) -> [Option<Self>; N] {
        let mut found = [None; N];
        for (name, value) in self.members() {
            if let Some(index) = names.iter().position(|wanted| *wanted == name) {
                found[index] = Some(value);
            }
        }
        found
    }

    /// An array's elements. Any other value has none.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(Kind::Array)
    }

    /// An object's members as written, repeats included. Any other value has none.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = self.children(Kind::Object);
        iter::from_fn(
            #[inline(always)]
            move || Some((children.next()?.as_str()?, children.next()?)),
        )
    }

    /// An object's members in canonical order, and a name that was repeated, if any was. Of
    /// members with the same name only the last is kept.
    pub(crate) fn sorted_members(self) -> (Vec<(Cow<'a, str>, Self)>, Option<String>) {
        let mut members = Vec::with_capacity((self.tokens.len() / 2).min(20));
        members.extend(self.members());
        crate::encoding::sort::stable(&mut members, |a, b| string::compare_names(&a.0, &b.0));
        let mut repeated = None;
        members.dedup_by(|later, earlier| {
            let is_repeat = later.0 == earlier.0;
            if is_repeat {
                repeated.get_or_insert_with(|| later.0.to_string());
                earlier.1 = later.1;
            }
            is_repeat
        });
        (members, repeated)
    }

    /// Whether each of an object's names sorts after the one before, so that none is repeated.
    #[inline]
    pub(super) fn is_sorted(self) -> bool {
        self.members().is_sorted_by(|a, b| string::compare_names(&a.0, &b.0).is_lt())
    }

    /// A name that is repeated in this value or in any object beneath it.
    pub fn repeated_name(self) -> Option<String> {
        (0..self.tokens.len())
            .map(|index| self.at(index))
            .filter(|node| node.is_object() && !node.is_sorted())
            .find_map(|object| object.sorted_members().1)
    }

    #[inline]
    fn children(self, of: Kind) -> impl Iterator<Item = Self> {
        let mut index = if self.kind() == of { 1 } else { self.tokens.len() };
        iter::from_fn(move || {
            let child = (index < self.tokens.len()).then(|| self.at(index))?;
            index += child.tokens.len();
            Some(child)
        })
    }

    #[inline]
    fn at(self, index: usize) -> Self {
        let length = self.tokens[index].length as usize;
        Self { text: self.text, tokens: &self.tokens[index..index + length] }
    }
}

impl core::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Node").field(&self.raw()).finish()
    }
}
