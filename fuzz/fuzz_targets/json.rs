//! The parser accepts what serde_json does, and the canonical form is serde_jcs's.
#![no_main]

use vitni::{
    Hash,
    content::ContentHash,
    json::{self, Document, ErrorKind},
};
use vitni_fuzz::{Parsed, jcs, parse};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let document = Document::parse(text);
    let value = match parse(text) {
        Parsed::Json(value) => value,
        Parsed::NotJson | Parsed::Overflowing => return assert!(document.is_err()),
        Parsed::Deep => return,
    };
    let document = document.unwrap();
    let expected = jcs(&value);
    assert_eq!(document.is_canonical() == Ok(true), text == expected.as_bytes());
    assert_eq!(json::canonical(&value).unwrap(), expected);

    let again = Document::parse(expected.as_bytes()).unwrap();
    assert_eq!(json::canonical(&again).unwrap(), expected);

    if document.root().repeated_name().is_some() {
        let error = json::canonical(&document).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::RepeatedName(_)));
    } else {
        assert_eq!(json::canonical(&document).unwrap(), expected);
        assert_eq!(ContentHash::of_json(&document).unwrap().hash, Hash::of(expected));
    }
});
