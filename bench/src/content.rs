//! Tool results to time with.

use serde_json::{Value, json};

/// Makes one element of a result from a random number.
pub type Element = fn(u64) -> Value;

pub const SHAPES: [(&str, Element); 4] =
    [("text", text), ("non-ASCII text", non_ascii), ("objects", object), ("numbers", number)];

/// A result of about `bytes`. Strings are joined into one, as a tool returns a file or a page.
pub fn result(element: Element, bytes: usize) -> Value {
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

pub fn text(random: u64) -> Value {
    let line = "The agent asked the server for the file, and the server sent it back whole, with a receipt to say so.";
    format!("{} \"{}\"\n", &line[..20 + random as usize % 80], random % 1000).into()
}

pub fn non_ascii(random: u64) -> Value {
    let line = "領収書は実行者が述べたことを示す。Квитанция не доказывает правоту. Über alles Weitere schweigt sie 🧾";
    line.chars().skip(random as usize % 60).chain(['\n']).collect::<String>().into()
}

pub fn object(random: u64) -> Value {
    json!({"id": random % 1_000_000, "name": format!("item {}", random % 997), "active": random.is_multiple_of(2),
           "price": (random % 100_000) as f64 / 100.0, "tags": ["new", "sale"], "owner": {"team": "ops", "id": random % 50}})
}

pub fn number(random: u64) -> Value {
    match random % 3 {
        0 => (random % 10_000_000).into(),
        1 => ((random % 100_000) as f64 / 100.0).into(),
        _ => (random as f64 / (1_u64 << 52) as f64 - 1.0).into(),
    }
}
