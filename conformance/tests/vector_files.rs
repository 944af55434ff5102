//! Vector files are read exactly, or refused by name.

use std::fs;

use tempfile::TempDir;
use vitni_conformance::{Vector, load_folder};

fn load(contents: impl AsRef<[u8]>) -> anyhow::Result<Vector> {
    let folder = TempDir::new()?;
    fs::write(folder.path().join("scenario.json"), contents)?;
    fs::write(folder.path().join("README.md"), "Not a vector.")?;
    Ok(load_folder(folder.path())?.remove(0))
}

fn verify_with(members: &str) -> String {
    format!(r#"{{"name": "n", "command": "verify", "profiles": [], {members}}}"#)
}

#[test]
fn input_reaches_stdin_as_written() {
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    for input in ["[9007199254740993, 1e400, -0.0]", r#""\ud800""#, "null", &deep] {
        let vector = load(verify_with(&format!(r#""input": {input}"#))).unwrap();
        assert_eq!(vector.stdin, input.as_bytes());
        assert!(vector.also_in_batch);
    }
}

#[test]
fn raw_input_is_decoded_and_never_batched() {
    for (member, stdin) in [
        (r#""input_raw": "\u00e9\n""#, "é\n".as_bytes()),
        (r#""input_raw": """#, b""),
        (r#""input_raw_b64": "/wA=""#, b"\xff\0"),
        (r#""input_raw_b64": """#, b""),
    ] {
        let vector = load(verify_with(member)).unwrap();
        assert_eq!(vector.stdin, stdin);
        assert!(!vector.also_in_batch);
    }
}

#[test]
fn the_anchor_becomes_a_line_of_canonical_json() {
    let vector = load(verify_with(r#""input": {}, "anchor": {"b": 1.0, "a": 2}"#)).unwrap();
    assert_eq!(vector.expected.unwrap(), b"{\"a\":2,\"b\":1}\n");
}

#[test]
fn a_byte_order_mark_and_crlf_are_tolerated() {
    let text = format!("\u{feff}{}\r\n", verify_with("\r\n  \"input\": {}\r\n"));
    assert_eq!(load(text).unwrap().stdin, b"{}");
}

#[test]
fn a_file_that_is_no_vector_is_an_error_that_names_it() {
    for (contents, cause) in [
        (Vec::new(), "EOF"),
        (vec![0xff], "UTF-8"),
        (br#"{"name": "n", "input": {}}"#.to_vec(), "command"),
        (verify_with(r#""anchor": {}"#).into(), "exactly one"),
        (verify_with(r#""input": {}, "input_raw": """#).into(), "exactly one"),
        (verify_with(r#""input_raw_b64": "!""#).into(), "base64"),
    ] {
        let message = format!("{:#}", load(contents).unwrap_err());
        assert!(message.contains("scenario.json"), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}
