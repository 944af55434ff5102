use alloc::{boxed::Box, string::String};
use core::{cmp::Ordering, fmt, str::FromStr};

use crate::encoding::{
    ParseError,
    json::{self, Canonical, Object, Writer},
};

/// What an action cost, by the performer's account.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cost {
    /// Model tokens.
    pub tokens: Amount,
    /// Millionths of a US dollar.
    pub usd_micros: Amount,
    /// Milliseconds from request to result.
    pub wall_ms: Amount,
    /// A reference to a payment.
    pub rail_ref: Option<String>,
}

impl Cost {
    /// A cost with no payment reference.
    pub fn new(tokens: u64, usd_micros: u64, wall_ms: u64) -> Self {
        Self {
            tokens: tokens.into(),
            usd_micros: usd_micros.into(),
            wall_ms: wall_ms.into(),
            rail_ref: None,
        }
    }
}

impl Canonical for Cost {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        let Self { tokens, usd_micros, wall_ms, rail_ref } = self;
        Object(&[
            ("rail_ref", rail_ref),
            ("tokens", tokens),
            ("usd_micros", usd_micros),
            ("wall_ms", wall_ms),
        ])
        .write(writer)
    }
}

/// A non-negative integer of any size, which a receipt holds as a decimal string.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string", rename = "Decimal"))]
pub struct Amount(Digits);

#[derive(Clone, PartialEq, Eq)]
enum Digits {
    Small(u64),
    /// The digits of an amount too large for `u64`, with no leading zero.
    Large(Box<str>),
}

impl Amount {
    /// The amount, if it fits in a `u64`.
    pub fn to_u64(&self) -> Option<u64> {
        match self.0 {
            Digits::Small(amount) => Some(amount),
            Digits::Large(_) => None,
        }
    }

    pub(crate) fn with_digits<T>(&self, use_digits: impl FnOnce(&str) -> T) -> T {
        match &self.0 {
            Digits::Small(amount) => use_digits(itoa::Buffer::new().format(*amount)),
            Digits::Large(digits) => use_digits(digits),
        }
    }
}

impl Ord for Amount {
    fn cmp(&self, other: &Self) -> Ordering {
        self.with_digits(|a| other.with_digits(|b| (a.len(), a).cmp(&(b.len(), b))))
    }
}

impl PartialOrd for Amount {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Default for Amount {
    fn default() -> Self {
        0.into()
    }
}

impl From<u64> for Amount {
    fn from(amount: u64) -> Self {
        Self(Digits::Small(amount))
    }
}

const NOT_AN_AMOUNT: ParseError =
    ParseError("expected a whole number in decimal digits, with no sign");

impl FromStr for Amount {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NOT_AN_AMOUNT);
        }
        Ok(Self(
            text.parse()
                .map_or_else(|_| Digits::Large(text.trim_start_matches('0').into()), Digits::Small),
        ))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_digits(|digits| f.pad_integral(true, "", digits))
    }
}

impl fmt::Debug for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Canonical for Amount {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        self.with_digits(|digits| digits.write(writer))
    }
}
