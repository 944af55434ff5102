//! Escapes, and the order of member names.

use alloc::string::String;
use core::cmp::Ordering;
use wide::u8x16;

/// The length of the run before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks::<16>();
    for (index, block) in blocks.iter().enumerate() {
        let block = u8x16::from(*block);
        let equal = |byte| block.simd_eq(u8x16::splat(byte));
        let controls = block.simd_eq(block & u8x16::splat(0x1f));
        let hits = (controls | equal(b'"') | equal(b'\\')).to_bitmask();
        if hits != 0 {
            return index * 16 + hits.trailing_zeros() as usize;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, ..0x20 | b'"' | b'\\');
    blocks.len() * 16 + tail.iter().take_while(is_plain).count()
}

/// Reads the escape that `bytes` begins with, if it is one: its character (none for an unpaired
/// surrogate) and its length.
#[inline]
pub(super) fn read_escape(bytes: &[u8]) -> Option<(Option<char>, usize)> {
    let character = match bytes.get(1)? {
        b'"' => '"',
        b'\\' => '\\',
        b'/' => '/',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let first = code_unit(bytes)?;
            if let Some(character) = char::from_u32(first.into()) {
                return Some((Some(character), 6));
            }
            let units = [first].into_iter().chain(code_unit(&bytes[6..]));
            let pair = char::decode_utf16(units).next()?.ok();
            return Some((pair, if pair.is_some() { 12 } else { 6 }));
        }
    };
    Some((Some(character), 2))
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    digits
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// The characters of a string that the parser accepted, given without its quotes.
pub(super) fn unescape(mut escaped: &str) -> String {
    let mut text = String::with_capacity(escaped.len());
    loop {
        let (plain, rest) = escaped.split_at(plain_length(escaped.as_bytes()));
        text.push_str(plain);
        let Some((character, length)) = read_escape(rest.as_bytes()) else { return text };
        text.extend(character);
        escaped = &rest[length..];
    }
}

/// Appends `text` in canonical form, without quotes (RFC 8785, 3.2.2.2).
#[inline]
pub(super) fn escape(mut text: &str, out: &mut String) {
    loop {
        let (plain, rest) = text.split_at(plain_length(text.as_bytes()));
        out.push_str(plain);
        match rest.as_bytes().first() {
            None => return,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(0x08) => out.push_str("\\b"),
            Some(0x0c) => out.push_str("\\f"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(&control) => {
                out.push_str("\\u00");
                out.extend(char::from_digit((control >> 4).into(), 16));
                out.extend(char::from_digit((control & 15).into(), 16));
            }
        }
        text = &rest[1..];
    }
}

/// Orders names by their UTF-16 code units (RFC 8785, 3.2.3).
#[inline]
pub(super) fn compare_names(a: &str, b: &str) -> Ordering {
    // UTF-8 sorts the same way, but for U+E000 to U+FFFF, which belong after the surrogate pairs.
    // Those characters, and no others, begin with the byte 0xee or 0xef.
    let rank = |byte: u8| if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { byte };
    match a.bytes().zip(b.bytes()).find(|(x, y)| x != y) {
        Some((x, y)) => rank(x).cmp(&rank(y)),
        None => a.len().cmp(&b.len()),
    }
}
