//! A stream commits to what a plain reading of the WHATWG rules finds in it. Its events are
//! the same however it is cut up, and when they are written and read again.
#![no_main]

use std::iter;

use vitni::content::sse::{Event, Mode, Reader, committed};
use vitni_fuzz::{Parsed, jcs, parse};

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let whole = events(stream, usize::MAX);
    assert_eq!(events(stream, 1 + stream.len() % 7), whole);
    let written: Vec<_> = whole.iter().flat_map(Event::to_bytes).collect();
    assert_eq!(events(&written, usize::MAX), whole);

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

fn events(stream: &[u8], piece: usize) -> Vec<Event<Vec<u8>>> {
    let (mut reader, mut events) = (Reader::default(), Vec::new());
    for mut bytes in stream.chunks(piece) {
        events.extend(iter::from_fn(|| reader.next_event(&mut bytes)));
    }
    events
}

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
