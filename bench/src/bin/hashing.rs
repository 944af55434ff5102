//! Hashing a JSON result, from a value in memory and from text.

use std::hint::black_box;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use vitni::{Binding, content::ContentHash};
use vitni_bench::{Target, heading, race, row};

/// Makes one element of a result.
type Element = fn(u64) -> Value;

const SHAPES: [(&str, Element); 4] =
    [("text", text), ("non-ASCII text", non_ascii), ("objects", object), ("numbers", number)];
const SIZES: [(&str, usize); 3] = [("1 kB", 1000), ("1 MB", 1_000_000), ("50 MB", 50_000_000)];

fn main() {
    heading("Hashing a JSON result");
    for (shape, element) in SHAPES {
        for (size, bytes) in SIZES {
            compare(&format!("{size} of {shape}"), &result(element, bytes));
        }
    }
}

fn compare(work: &str, value: &Value) {
    let text = serde_json::to_vec(value).unwrap();
    let plain = |value: &Value| Sha256::digest(serde_jcs::to_vec(value).unwrap());
    assert_eq!(
        ContentHash::of_outputs(Binding::Mcp, value).unwrap().hash.digest()[..],
        plain(value)[..]
    );

    let repeats = (1_000_000 / text.len()).max(1);
    let repeat = |work: &dyn Fn()| (0..repeats).for_each(|_| work());
    let [from_value, peer_value, from_text, peer_text, sha256] = race(
        if text.len() > 10_000_000 { 3 } else { 9 },
        [
            &mut || repeat(&|| _ = black_box(ContentHash::of_outputs(Binding::Mcp, value))),
            &mut || repeat(&|| _ = black_box(plain(value))),
            &mut || repeat(&|| _ = black_box(ContentHash::of_outputs(Binding::Mcp, &text))),
            &mut || repeat(&|| _ = black_box(plain(&serde_json::from_slice(&text).unwrap()))),
            &mut || repeat(&|| _ = black_box(Sha256::digest(black_box(&text)))),
        ],
    )
    .map(|time| time / repeats as u32);

    for (form, ours, peer, name) in [
        ("a value", from_value, peer_value, "serde_jcs + sha2"),
        ("text", from_text, peer_text, "the same, parsing first"),
    ] {
        // Where SHA-256 alone is over a third of the peer's time, nothing can be three times as fast.
        match sha256 * 3 > peer {
            true => row(
                &format!("{work}, from {form} (bound by SHA-256: {sha256:.1?})"),
                ours,
                name,
                peer,
                Target::None,
            ),
            false => row(&format!("{work}, from {form}"), ours, name, peer, Target::Faster(3.0)),
        }
    }
}

/// A result of about `bytes`. Strings are joined into one, as a tool returns a file or a page.
fn result(element: Element, bytes: usize) -> Value {
    let (mut elements, mut length) = (Vec::new(), 0);
    while length < bytes {
        elements
            .push(element((elements.len() as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11));
        length += elements[elements.len() - 1].to_string().len();
    }
    match elements.iter().map(Value::as_str).collect::<Option<String>>() {
        Some(text) => json!({"content": [{"type": "text", "text": text}]}),
        None => json!({"content": [], "structuredContent": {"rows": elements}}),
    }
}

fn text(random: u64) -> Value {
    let line = "The agent asked the server for the file, and the server sent it back whole, with a receipt to say so.";
    format!("{} \"{}\"\n", &line[..20 + random as usize % 80], random % 1000).into()
}

fn non_ascii(random: u64) -> Value {
    let line = "領収書は実行者が述べたことを示す。Квитанция не доказывает правоту. Über alles Weitere schweigt sie 🧾";
    line.chars().skip(random as usize % 60).chain(['\n']).collect::<String>().into()
}

fn object(random: u64) -> Value {
    json!({"id": random % 1_000_000, "name": format!("item {}", random % 997), "active": random.is_multiple_of(2),
           "price": (random % 100_000) as f64 / 100.0, "tags": ["new", "sale"], "owner": {"team": "ops", "id": random % 50}})
}

fn number(random: u64) -> Value {
    match random % 3 {
        0 => (random % 10_000_000).into(),
        1 => ((random % 100_000) as f64 / 100.0).into(),
        _ => (random as f64 / (1_u64 << 52) as f64 - 1.0).into(),
    }
}
