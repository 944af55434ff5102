//! A stream commits to what a plain reading of the WHATWG rules finds in it.
#![no_main]

use vitni::content::sse::{Mode, committed};
use vitni_fuzz::{Parsed, jcs, parse};

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let (text, results) = (committed(stream, Mode::Text), committed(stream, Mode::JsonRpc));
    let Ok(stream) = str::from_utf8(stream) else {
        return assert!(text.is_err() && results.is_err());
    };
    let messages = messages(stream);
    assert_eq!(text.unwrap(), messages.join("\n"));

    let mut expected = Vec::new();
    let mut may_fail = false;
    for message in &messages {
        match parse(message.as_bytes()) {
            Parsed::Json(value) => expected.extend(value.get("result").map(jcs)),
            // serde_json does not tell a message that fails the stream from one that is skipped.
            Parsed::Overflowing => may_fail = true,
            Parsed::NotJson => {
                may_fail |= message.contains("\\u") || message.matches(['[', '{']).count() > 128;
            }
            Parsed::Deep => return,
        }
    }
    match results {
        Ok(results) => assert_eq!(results, expected.join("\n")),
        Err(error) => assert!(may_fail, "{error}"),
    }
});

fn messages(stream: &str) -> Vec<String> {
    let stream = stream.strip_prefix('\u{feff}').unwrap_or(stream);
    let stream = stream.replace("\r\n", "\n").replace('\r', "\n");
    let (mut messages, mut data) = (Vec::new(), Vec::new());
    for line in stream.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        if field == "data" {
            data.push(value.strip_prefix(' ').unwrap_or(value));
        } else if line.is_empty() && !data.is_empty() {
            messages.push(data.join("\n"));
            data.clear();
        }
    }
    messages
}
