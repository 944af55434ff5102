//! Numbers as ECMAScript prints them (RFC 8785, 3.2.2.3).

use alloc::string::String;

use super::ErrorKind;

/// A double holds any decimal of this many digits, so it prints back unchanged.
const SAFE_DIGITS: usize = 15;

pub(super) fn parse(literal: &str) -> Result<f64, ErrorKind> {
    literal.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(ErrorKind::NumberOverflow)
}

/// Whether a JSON number with no exponent is short and plain enough to be its own canonical form.
#[inline]
pub(super) fn is_plainly_canonical(literal: &str, has_fraction: bool) -> bool {
    let magnitude = &literal[usize::from(literal.starts_with('-'))..];
    magnitude.len() <= SAFE_DIGITS
        && match has_fraction {
            true => !magnitude.ends_with('0') && !magnitude.starts_with("0.000000"),
            false => literal != "-0",
        }
}

/// Whether a JSON number is written as an integer that a double might not hold.
pub(super) fn is_long_integer(literal: &str) -> bool {
    literal.len() > SAFE_DIGITS && literal.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'))
}

/// Appends a finite number.
#[inline]
pub(super) fn print(number: f64, out: &mut String) {
    // In this range zmij, which is the faster, lays out the same digits the same way.
    if (1e-5..1e15).contains(&number.abs()) {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format_finite(number);
        out.push_str(text.strip_suffix(".0").unwrap_or(text));
    } else {
        out.push_str(ryu_js::Buffer::new().format_finite(number));
    }
}
