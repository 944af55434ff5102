//! Hashes a Server-Sent Events stream by its messages alone, so that the hash stays the same when a
//! proxy changes line ends or comments. The text that is hashed is called the committed text.
//!
//! ```
//! use vitni::{Hash, content::sse};
//!
//! let committed = sse::committed(b"data: one\r\n\r\n: ping\ndata:two\n\n", sse::Mode::Text)?;
//! assert_eq!(committed, "one\ntwo");
//! let outputs_hash = Hash::of(committed);
//! # Ok::<(), vitni::json::Error>(())
//! ```

mod events;

use alloc::{string::String, vec::Vec};
use core::iter;

use crate::encoding::{
    json::{self, Document, ErrorKind, MAX_DEPTH, Nesting, Options, Writer},
    words::words,
};
pub use events::{Event, Reader, Sink};

words! {
    /// What is committed of each message.
    pub enum Mode {
        /// The whole message.
        Text = "sse",
        /// The canonical JSON of the message's `result`. A message with no `result` is skipped.
        JsonRpc = "sse-jsonrpc",
    }
}

/// The text whose hash is a stream's `outputs_hash`.
///
/// # Errors
///
/// If the stream is not UTF-8; and with [`Mode::JsonRpc`], if a message nests too deep, or is JSON
/// that holds an unpaired surrogate or a number that overflows.
pub fn committed(mut stream: &[u8], mode: Mode) -> Result<String, json::Error> {
    simdutf8::basic::from_utf8(stream).map_err(|_| ErrorKind::InvalidUtf8)?;
    let (mut reader, mut committed) = (Reader::<Vec<u8>>::default(), String::new());
    for data in iter::from_fn(|| reader.next_event(&mut stream)).filter_map(|event| event.data) {
        let message = String::from_utf8(data).map_err(|_| ErrorKind::InvalidUtf8)?;
        let unit = match mode {
            Mode::Text => Some(message),
            Mode::JsonRpc => result_of(&message)?,
        };
        if let Some(unit) = unit {
            committed.extend([&unit, "\n"]);
        }
    }
    committed.pop();
    Ok(committed)
}

fn result_of(message: &str) -> Result<Option<String>, json::Error> {
    match Document::parse(message.as_bytes()) {
        Ok(document) => {
            let result = document.root().get("result");
            result.map(|result| Writer::text(&result, Options::LAST_NAME_WINS)).transpose()
        }
        Err(error)
            if matches!(error.kind(), ErrorKind::UnpairedSurrogate | ErrorKind::NumberOverflow) =>
        {
            Err(error)
        }
        Err(_) if opens_too_many_brackets(message) => Err(ErrorKind::TooDeep.into()),
        Err(_) => Ok(None),
    }
}

/// The limit on nesting holds even for a message that is not JSON.
fn opens_too_many_brackets(message: &str) -> bool {
    Nesting::default().until(message.as_bytes(), |depth| depth > MAX_DEPTH).is_some()
}
