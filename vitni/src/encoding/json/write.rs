//! Writes canonical JSON, into a string or straight into a hash.

use alloc::{string::String, vec::Vec};
use sha2::{Digest, Sha256};

use super::{Canonical, Error, ErrorKind, MAX_DEPTH, number, string};

/// How much is written before it is hashed: small enough to stay in the processor's cache.
const CHUNK: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Whether the last of two members with one name counts. Otherwise they are an error.
    pub(crate) last_name_wins: bool,
    /// Whether integers keep all their digits. The result is then not RFC 8785.
    pub(crate) exact_integers: bool,
    /// Top-level members to leave out.
    pub(crate) without: &'static [&'static str],
}

impl Options {
    pub(crate) const STRICT: Self =
        Self { last_name_wins: false, exact_integers: false, without: &[] };
    pub(crate) const LAST_NAME_WINS: Self = Self { last_name_wins: true, ..Self::STRICT };
}

pub(crate) struct Writer {
    out: String,
    hasher: Option<Sha256>,
    pub(super) options: Options,
    depth: usize,
    rounded_an_integer: bool,
}

impl Writer {
    fn run(
        value: &(impl Canonical + ?Sized),
        options: Options,
        hasher: Option<Sha256>,
    ) -> Result<Self, Error> {
        // Enough for a receipt, or for a small result, in one allocation.
        let out = String::with_capacity(if hasher.is_some() { 4000 } else { 1000 });
        let mut writer = Self { out, hasher, options, depth: 0, rounded_an_integer: false };
        value.write(&mut writer)?;
        Ok(writer)
    }

    pub(crate) fn text(
        value: &(impl Canonical + ?Sized),
        options: Options,
    ) -> Result<String, Error> {
        Ok(Self::run(value, options, None)?.out)
    }

    /// The SHA-256 of the text, and whether writing it changed the digits of an integer.
    pub(crate) fn digest(
        value: &dyn Canonical,
        options: Options,
    ) -> Result<([u8; 32], bool), Error> {
        let writer = Self::run(value, options, Some(Sha256::new()))?;
        let digest = writer.hasher.unwrap_or_default().chain_update(writer.out).finalize();
        Ok((digest.into(), writer.rounded_an_integer))
    }

    #[inline]
    fn hash_if_full(&mut self) {
        if self.out.len() >= CHUNK
            && let Some(hasher) = &mut self.hasher
        {
            hasher.update(&self.out);
            self.out.clear();
        }
    }

    #[inline]
    pub(super) fn raw(&mut self, text: &str) {
        match &mut self.hasher {
            Some(hasher) if text.len() > CHUNK => {
                hasher.update(&self.out);
                hasher.update(text);
                self.out.clear();
            }
            _ => self.out.push_str(text),
        }
    }

    #[inline]
    pub(super) fn string(&mut self, mut text: &str) {
        self.out.push('"');
        // A chunk at a time, so that hashing needs little memory.
        while text.len() > CHUNK {
            let end = (0..=CHUNK).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
            string::escape(&text[..end], &mut self.out);
            self.hash_if_full();
            text = &text[end..];
        }
        string::escape(text, &mut self.out);
        self.out.push('"');
    }

    #[inline]
    pub(super) fn double(&mut self, value: f64) {
        number::print(value, &mut self.out);
    }

    #[inline]
    pub(super) fn number_literal(&mut self, literal: &str) -> Result<(), Error> {
        let value = number::parse(literal)?;
        let is_long_integer = number::is_long_integer(literal);
        if is_long_integer && self.options.exact_integers {
            self.out.push_str(literal);
        } else {
            let start = self.out.len();
            self.double(value);
            self.rounded_an_integer |= is_long_integer && self.out[start..] != *literal;
        }
        Ok(())
    }

    #[inline]
    fn container<T>(
        &mut self,
        brackets: [char; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            return Err(ErrorKind::TooDeep.into());
        }
        self.depth += 1;
        self.out.push(brackets[0]);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            write(self, item)?;
            self.hash_if_full();
        }
        self.out.push(brackets[1]);
        self.depth -= 1;
        Ok(())
    }

    pub(crate) fn array(
        &mut self,
        items: impl Iterator<Item = impl Canonical>,
    ) -> Result<(), Error> {
        self.container(['[', ']'], items, |writer, item| item.write(writer))
    }

    /// Writes members that are already in canonical order.
    pub(crate) fn sorted_object(
        &mut self,
        members: impl Iterator<Item = (impl AsRef<str>, impl Canonical)>,
    ) -> Result<(), Error> {
        let without = if self.depth == 0 { self.options.without } else { &[] };
        let members = members.filter(|(name, _)| !without.contains(&name.as_ref()));
        self.container(['{', '}'], members, |writer, (name, value)| {
            writer.string(name.as_ref());
            writer.out.push(':');
            value.write(writer)
        })
    }

    /// Writes members with distinct names, in whatever order they come.
    pub(crate) fn object<'a>(
        &mut self,
        members: impl Iterator<Item = (&'a str, impl Canonical)> + Clone,
    ) -> Result<(), Error> {
        if members.clone().is_sorted_by(|a, b| string::compare_names(a.0, b.0).is_lt()) {
            return self.sorted_object(members);
        }
        let mut members: Vec<_> = members.collect();
        crate::encoding::sort::stable(&mut members, |a, b| string::compare_names(a.0, b.0));
        self.sorted_object(members.into_iter())
    }
}
