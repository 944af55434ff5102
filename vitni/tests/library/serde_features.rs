//! Any crate in a user's build can turn on serde_json's features. `scripts/test` runs all of this
//! crate's tests with each. These show that the feature really is on, and try what only it allows.

use serde_json::Value;
use vitni::{
    Hash,
    content::ContentHash,
    json::{self, ErrorKind},
};

fn value(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
#[ignore = "needs --features serde_json/arbitrary_precision"]
fn with_arbitrary_precision_numbers_are_still_doubles() {
    let text = "[1.50,100000000000000000001,0.1000000000000000000001]";
    assert_eq!(value(text).to_string(), text, "the feature is off");
    assert_eq!(json::canonical(&value(text)).unwrap(), "[1.5,100000000000000000000,0.1]");

    let exact = ContentHash::of_json(&value(text)).unwrap().exact;
    assert_eq!(exact, Some(Hash::of("[1.5,100000000000000000001,0.1]")));
    assert_eq!(*json::canonical(&value("1e400")).unwrap_err().kind(), ErrorKind::NumberOverflow);
}

#[test]
#[ignore = "needs --features serde_json/preserve_order"]
fn with_preserve_order_members_are_still_sorted() {
    let text = r#"{"b":{"d":1,"c":2},"a":3}"#;
    assert_eq!(value(text).to_string(), text, "the feature is off");
    assert_eq!(json::canonical(&value(text)).unwrap(), r#"{"a":3,"b":{"c":2,"d":1}}"#);
}
