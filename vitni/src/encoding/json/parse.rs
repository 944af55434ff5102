//! Checks JSON text and records where each value lies, without copying any of it.

use alloc::vec::Vec;

use super::{Error, ErrorKind, MAX_DEPTH, number, string};

/// One value or member name. A container's token is followed by the tokens of its content.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) start: u32,
    pub(super) end: u32,
    /// How many tokens the value takes, this one included.
    pub(super) length: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    True,
    False,
    /// One that is short and plain enough to be its own canonical form.
    PlainNumber,
    OtherNumber,
    String(Escapes),
    Array,
    Object,
}

/// Which escapes a string holds, and so how much work reading or rewriting it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Escapes {
    None,
    /// Only those that the canonical form also uses, such as `\n`.
    Canonical,
    Other,
}

/// What to do with a number that overflows a double. It is tolerated only inside a JWS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overflow {
    Refuse,
    Tolerate,
}

/// Text that follows the grammar.
pub(super) struct Parsed {
    pub(super) tokens: Vec<Token>,
    /// The first thing that the grammar allows and strict JSON does not.
    pub(super) flaw: Option<Error>,
    /// Whether it is [plainly canonical](Parser::is_plain).
    pub(super) is_plain: bool,
}

pub(super) fn parse(text: &str, overflow: Overflow) -> Result<Parsed, Error> {
    if u32::try_from(text.len()).is_err() {
        return Err(ErrorKind::TooLarge.into());
    }
    // Enough for a receipt in one allocation.
    let tokens = Vec::with_capacity((text.len() / 8).min(60));
    let mut parser = Parser { text, at: 0, tokens, overflow, flaw: None, is_plain: true };
    let at = |(kind, offset)| Error::at(kind, text.as_bytes(), offset);
    parser.document().map_err(|kind| at((kind, parser.at)))?;
    Ok(Parsed { tokens: parser.tokens, flaw: parser.flaw.map(at), is_plain: parser.is_plain })
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token>,
    overflow: Overflow,
    /// The first thing that the grammar allows and strict JSON does not. It is reported only if
    /// the grammar holds throughout, because an event stream treats the two cases differently.
    flaw: Option<(ErrorKind, usize)>,
    /// Whether there is nothing so far that the writer would touch: no space, no name out of order,
    /// no unusual escape or number. Nearly every receipt is like that, and need not be rewritten.
    is_plain: bool,
}

impl<'a> Parser<'a> {
    fn document(&mut self) -> Result<(), ErrorKind> {
        self.value(0)?;
        self.skip_space();
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(ErrorKind::Expected("the end of the JSON")),
        }
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<(), ErrorKind> {
        self.skip_space();
        let start = self.at;
        let kind = match self.peek() {
            Some(b'{') => return self.container(Kind::Object, b'}', depth + 1),
            Some(b'[') => return self.container(Kind::Array, b']', depth + 1),
            Some(b'"') => self.string()?,
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ if self.eat_word(b"null") => Kind::Null,
            _ if self.eat_word(b"true") => Kind::True,
            _ if self.eat_word(b"false") => Kind::False,
            _ => return Err(self.expected("a JSON value")),
        };
        self.push(kind, start);
        Ok(())
    }

    fn container(&mut self, kind: Kind, closer: u8, depth: usize) -> Result<(), ErrorKind> {
        if depth > MAX_DEPTH {
            return Err(ErrorKind::TooDeep);
        }
        let index = self.tokens.len();
        self.push(kind, self.at);
        self.at += 1;
        self.skip_space();
        if !self.eat(closer) {
            let mut previous = None;
            loop {
                if kind == Kind::Object {
                    let name = self.name()?;
                    self.is_plain = self.is_plain
                        && previous
                            .replace(name)
                            .is_none_or(|previous| string::compare_names(previous, name).is_lt());
                }
                self.value(depth)?;
                self.skip_space();
                if self.eat(closer) {
                    break;
                }
                if !self.eat(b',') {
                    return Err(self.expected("a comma or a closing bracket"));
                }
            }
        }
        self.tokens[index].end = self.at as u32;
        self.tokens[index].length = (self.tokens.len() - index) as u32;
        Ok(())
    }

    #[inline(always)]
    fn name(&mut self) -> Result<&'a str, ErrorKind> {
        self.skip_space();
        let start = self.at;
        if self.peek() != Some(b'"') {
            return Err(self.expected("a member name in double quotes"));
        }
        let kind = self.string()?;
        self.push(kind, start);
        self.is_plain &= kind == Kind::String(Escapes::None);
        let name = &self.text[start + 1..self.at - 1];
        self.skip_space();
        if self.eat(b':') { Ok(name) } else { Err(self.expected("a colon")) }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Kind, ErrorKind> {
        let mut escapes = Escapes::None;
        self.at += 1;
        loop {
            self.at += string::plain_length(self.rest());
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => escapes = escapes.max(self.escape()?),
                _ => return Err(self.expected("a closing quote before the control character")),
            }
        }
        self.at += 1;
        Ok(Kind::String(escapes))
    }

    #[inline]
    fn escape(&mut self) -> Result<Escapes, ErrorKind> {
        let escape = string::read_escape(self.rest());
        let Some((character, length)) = escape else {
            let cut_short = self.rest().len() < 6 && !self.rest().contains(&b'"');
            return Err(match cut_short {
                true => ErrorKind::UnexpectedEnd,
                false => ErrorKind::Expected("a valid escape"),
            });
        };
        if character.is_none() {
            self.flaw.get_or_insert((ErrorKind::UnpairedSurrogate, self.at));
        }
        self.at += length;
        let is_canonical = length == 2 && character != Some('/');
        self.is_plain &= is_canonical;
        Ok(if is_canonical { Escapes::Canonical } else { Escapes::Other })
    }

    #[inline(always)]
    fn number(&mut self) -> Result<Kind, ErrorKind> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        let has_fraction = self.eat(b'.');
        if has_fraction {
            self.digits()?;
        }
        let has_exponent = self.eat(b'e') || self.eat(b'E');
        if has_exponent {
            let _sign = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
        }
        let may_overflow = has_exponent || self.at - start > f64::MAX_10_EXP as usize;
        if may_overflow
            && self.overflow == Overflow::Refuse
            && number::parse(&self.text[start..self.at]).is_err()
        {
            self.flaw.get_or_insert((ErrorKind::NumberOverflow, start));
        }
        let is_plain =
            !has_exponent && number::is_plainly_canonical(&self.text[start..self.at], has_fraction);
        self.is_plain &= is_plain;
        Ok(if is_plain { Kind::PlainNumber } else { Kind::OtherNumber })
    }

    #[inline]
    fn digits(&mut self) -> Result<(), ErrorKind> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }

    #[inline]
    fn push(&mut self, kind: Kind, start: usize) {
        self.tokens.push(Token { kind, start: start as u32, end: self.at as u32, length: 1 });
    }

    #[inline]
    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.at += 1;
        }
        found
    }

    #[inline]
    fn eat_word(&mut self, word: &[u8]) -> bool {
        let found = self.rest().starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    #[inline]
    fn skip_space(&mut self) {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.peek() {
            self.is_plain = false;
            self.at += 1;
        }
    }

    #[cold]
    fn expected(&self, what: &'static str) -> ErrorKind {
        match self.peek() {
            Some(_) => ErrorKind::Expected(what),
            None => ErrorKind::UnexpectedEnd,
        }
    }
}
