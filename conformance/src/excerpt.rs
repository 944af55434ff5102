//! Shows a process's output on one line that is safe for a terminal.

const WIDTH: usize = 160;

pub(crate) fn first_difference(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The bytes around `focus`, with a count of those left out on each side.
pub(crate) fn excerpt(bytes: &[u8], focus: usize) -> String {
    if bytes.is_empty() {
        return "(nothing)".to_owned();
    }
    // `start` depends on `focus` alone, so that two excerpts line up.
    let start = focus.saturating_sub(WIDTH / 2);
    let end = bytes.len().min(start + WIDTH);

    let mut text = escape(&bytes[start..end]);
    if start > 0 {
        text = format!("({start} bytes)...{text}");
    }
    if end < bytes.len() {
        text += &format!("...({} bytes)", bytes.len() - end);
    }
    text
}

/// Escapes all but printable ASCII. Quotes stay as they are, or JSON would be hard to read.
pub(crate) fn escape(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|&byte| match byte {
            b'"' | b'\'' => char::from(byte).to_string(),
            _ => byte.escape_ascii().to_string(),
        })
        .collect()
}
