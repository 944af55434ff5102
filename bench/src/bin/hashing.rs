//! Hashing a JSON result, from a value in memory and from text.

use std::hint::black_box;

use serde_json::Value;
use sha2::{Digest, Sha256};
use vitni::{content::ContentHash, members::Binding};
use vitni_bench::{
    Target,
    content::{SHAPES, result},
    heading, race_on_thread, row,
};

const SIZES: [(&str, usize); 3] = [("1 kB", 1000), ("1 MB", 1_000_000), ("20 MB", 20_000_000)];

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
    let [from_value, peer_value, from_text, peer_text, sha256] = race_on_thread(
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
