//! Strict JSON and its canonical form.

use std::{env, fs, path::PathBuf};

use proptest::{collection, prelude::*, sample::select};
use serde_json::{Value, json};
use vitni::{
    Hash,
    content::ContentHash,
    json::{self, Document, ErrorKind, MAX_DEPTH},
};

use crate::support::{canonical, config, nested};

/// Mostly characters that are escaped, or that UTF-8 and UTF-16 sort differently.
fn character() -> impl Strategy<Value = char> {
    let awkward =
        "ab\"\\/\0\u{8}\t\n\u{c}\r\u{1f} \u{7f}é\u{2028}\u{d7ff}\u{e000}\u{ffff}😀\u{10ffff}";
    prop_oneof![3 => select(awkward.chars().collect::<Vec<_>>()), 1 => any::<char>()]
}

/// One of the ways to write a character inside a JSON string.
fn spell(character: char, style: u8) -> String {
    let units = character.encode_utf16(&mut [0; 2]).to_vec().into_iter();
    match (style % 5, character) {
        (0, _) => units.map(|unit| format!("\\u{unit:04x}")).collect(),
        (1, _) => units.map(|unit| format!("\\u{unit:04X}")).collect(),
        (2, '/') => "\\/".into(),
        _ => {
            let quoted = json!(character).to_string();
            quoted[1..quoted.len() - 1].into()
        }
    }
}

/// A string, and one way to write it.
fn string() -> impl Strategy<Value = (String, String)> {
    collection::vec((character(), any::<u8>()), 0..12).prop_map(|characters| {
        let text: String = characters.iter().map(|&(c, style)| spell(c, style)).collect();
        (characters.iter().map(|(c, _)| c).collect(), format!("\"{text}\""))
    })
}

fn number() -> impl Strategy<Value = String> {
    let finite = any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |n| n.is_finite());
    prop_oneof![
        r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,18}0{0,2})?([eE][+-]?0?[0-9]{1,2})?",
        r"-?(0|[1-9][0-9]{0,8})(\.0{0,8}[0-9]{1,6})?",
        any::<i64>().prop_map(|number| number.to_string()),
        finite.prop_map(|number| format!("{number:e}")),
    ]
}

fn space() -> impl Strategy<Value = &'static str> + Clone {
    select(&["", "", " ", "\t", "\r\n  "][..])
}

/// JSON text with no repeated name, its members in any order.
fn json_text() -> impl Strategy<Value = String> {
    let word = select(&["null", "true", "false"][..]).prop_map(String::from);
    let leaf = prop_oneof![word, number(), string().prop_map(|(_, text)| text)];
    leaf.prop_recursive(4, 48, 6, |value| {
        let value = (space(), value, space()).prop_map(|(a, value, b)| format!("{a}{value}{b}"));
        let array = (space(), collection::vec(value.clone(), 0..6))
            .prop_map(|(space, items)| format!("[{space}{}]", items.join(",")));
        let object = collection::vec((string(), space(), value), 0..6).prop_map(|members| {
            let mut names = std::collections::HashSet::new();
            let members: Vec<_> = (members.into_iter())
                .filter(|((name, _), ..)| names.insert(name.clone()))
                .map(|((_, name), space, value)| format!("{space}{name}{space}:{value}"))
                .collect();
            format!("{{{}}}", members.join(","))
        });
        prop_oneof![array, object]
    })
}

/// The text and its `Value` both have serde_jcs's canonical form, and the hash of that form.
fn assert_agrees_with_serde_jcs(text: &str) {
    let value: Value = serde_json::from_str(text).unwrap();
    let document = Document::parse(text.as_bytes()).unwrap();
    let expected = serde_jcs::to_string(&value).unwrap();
    assert_eq!(document.is_canonical(), Ok(text == expected));
    for source in [json::Json::from(&value), (&document).into()] {
        assert_eq!(json::canonical(source).unwrap(), expected);
        assert_eq!(ContentHash::of_json(source).unwrap().hash, Hash::of(&expected));
    }
}

proptest! {
    #![proptest_config(config(512))]

    #[test]
    fn the_canonical_form_and_its_hash_agree_with_serde_jcs(text in json_text()) {
        assert_agrees_with_serde_jcs(&text);
    }

    #[test]
    fn the_canonical_form_is_its_own_canonical_form(text in json_text()) {
        let once = canonical(&text).unwrap();
        assert_eq!(canonical(&once).unwrap(), once);
    }

    #[test]
    fn one_edit_to_canonical_text_is_noticed(
        text in json_text(),
        place: prop::sample::Index,
        edit in r#" |0|-|\.0|e0|a|\\/|\\u0061|\\n|"a":1,|,"":1"#,
    ) {
        let mut characters: Vec<_> = canonical(&text).unwrap().chars().map(String::from).collect();
        characters.insert(place.index(characters.len() + 1), edit);
        let edited = characters.concat();
        if let Ok(document) = Document::parse(edited.as_bytes()) {
            prop_assert_eq!(document.is_canonical(), canonical(&edited).map(|text| text == edited));
        }
    }

    #[test]
    fn damaged_text_is_refused_exactly_when_serde_json_refuses_it(
        text in json_text(),
        at: prop::sample::Index,
        byte in select(&b"\"\\,:[]{}0-+.eu \0\x80\xff"[..]),
    ) {
        let mut text = text.into_bytes();
        *at.get_mut(&mut text) = byte;
        match Document::parse(&text) {
            // With `arbitrary_precision`, serde_json lets a number overflow.
            Err(error) if *error.kind() == ErrorKind::NumberOverflow => prop_assume!(false),
            ours => assert_eq!(ours.is_ok(), serde_json::from_slice::<Value>(&text).is_ok()),
        }
    }
}

#[test]
fn a_character_across_the_edge_of_a_hashed_chunk_stays_whole() {
    // The writer hashes 16 kB at a time. The padding moves that edge through every byte of `run`.
    for run in ["é€😀", "é€😀\\n", "\\u00e9\\u0001😀"] {
        for padding in 0..12 {
            let long = "x".repeat(padding) + &run.repeat(6000);
            assert_agrees_with_serde_jcs(&format!(r#"{{"{long}":1,"":"{long}"}}"#));
        }
    }
}

#[test]
fn many_small_values_hash_the_same_across_chunks() {
    let rows: Value = (0..5000).map(|n| json!({"é": n, "a": [f64::from(n) / 7.0]})).collect();
    assert_agrees_with_serde_jcs(&rows.to_string());
}

#[test]
fn names_sort_by_utf_16_so_an_emoji_comes_before_private_use() {
    let expected = "{\"😀\":2,\"\u{e000}\":1}";
    assert_eq!(canonical(r#"{"\ue000":1,"\ud83d\ude00":2}"#).unwrap(), expected);
    assert_eq!(json::canonical(&json!({"\u{e000}": 1, "😀": 2})).unwrap(), expected);
}

#[test]
fn a_millionth_is_written_in_full_and_negative_zero_loses_its_sign() {
    assert_eq!(canonical("[1e-6, -0.0]").unwrap(), "[0.000001,0]");
    assert_eq!(json::canonical(&json!([1e-6, -0.0])).unwrap(), "[0.000001,0]");
}

#[test]
fn a_number_that_a_fast_parser_misreads_keeps_its_digits() {
    let text = "117.63331139400017";
    assert_eq!(canonical(text).unwrap(), text);
    assert_eq!(json::canonical(&serde_json::from_str::<Value>(text).unwrap()).unwrap(), text);
}

#[test]
fn text_that_is_not_strict_is_refused_with_the_rule_that_it_breaks() {
    for (text, kind) in [
        (&b"\"\xff\""[..], ErrorKind::InvalidUtf8),
        (b"\xef\xbb\xbf{}", ErrorKind::Expected("a JSON value")),
        (b"", ErrorKind::UnexpectedEnd),
        (br#"{"a":"cut"#, ErrorKind::UnexpectedEnd),
        (b"{} {}", ErrorKind::Expected("the end of the JSON")),
        (br#"{"\ud800":1}"#, ErrorKind::UnpairedSurrogate),
        (br#"{"a":"\udc00\ud800","a":1}"#, ErrorKind::UnpairedSurrogate),
        (br#"{"a":1e400,"a":1}"#, ErrorKind::NumberOverflow),
        (&[b'9'; 309], ErrorKind::NumberOverflow),
    ] {
        assert_eq!(*Document::parse(text).unwrap_err().kind(), kind, "{}", text.escape_ascii());
    }
}

#[test]
fn an_error_gives_its_line_and_column() {
    assert_eq!(Document::parse(b"{\n  \"a\": ?}").unwrap_err().position(), Some((2, 8)));
}

#[test]
fn a_name_repeated_in_another_spelling_has_no_canonical_form() {
    let error = canonical(r#"[{"a":1,"\u0061":2}]"#).unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::RepeatedName("a".into()));
}

#[test]
fn nesting_may_reach_the_limit_but_not_pass_it() {
    let deepest = nested(MAX_DEPTH);
    assert_eq!(canonical(&deepest.to_string()).unwrap(), deepest.to_string());
    assert_eq!(json::canonical(&deepest).unwrap(), deepest.to_string());

    let too_deep = nested(MAX_DEPTH + 1);
    assert_eq!(*canonical(&too_deep.to_string()).unwrap_err().kind(), ErrorKind::TooDeep);
    assert_eq!(*json::canonical(&too_deep).unwrap_err().kind(), ErrorKind::TooDeep);
}

#[test]
#[ignore = "needs the folder of RFC 8785's sample files in JCS_TESTDATA"]
fn the_rfc_8785_samples_have_their_published_form() {
    let folder = PathBuf::from(env::var_os("JCS_TESTDATA").expect("JCS_TESTDATA is set"));
    let inputs: Vec<_> = fs::read_dir(folder.join("input")).unwrap().map(Result::unwrap).collect();
    assert!(!inputs.is_empty());
    for input in inputs {
        let text = fs::read_to_string(input.path()).unwrap();
        let expected = fs::read_to_string(folder.join("output").join(input.file_name())).unwrap();
        assert_eq!(canonical(&text).unwrap(), expected);
        assert_agrees_with_serde_jcs(&text);
    }
}
