//! Receipts to time with. They all differ, and are of the usual size.

use serde_json::json;
use vitni::{
    Action, Cost, Keyring, Performer, SigningKey, keys::Algorithm, signing::SignedReceipt,
};

/// Performers with new keys, and the keyring that trusts them.
pub fn performers(algorithm: Algorithm, count: usize) -> (Vec<Performer>, Keyring) {
    let performers: Vec<_> = (0..count)
        .map(|index| {
            Performer::new(format!("srv-{index}"), "key-1", SigningKey::generate_for(algorithm))
        })
        .collect();
    let mut keyring = Keyring::new();
    for performer in &performers {
        keyring.trust(performer).expect("the names differ");
    }
    (performers, keyring)
}

pub fn action(index: usize) -> Action {
    let result = json!({"content": [{"type": "text", "text": (index + 7).to_string()}]});
    let action =
        Action::mcp(["add", "search", "fetch"][index % 3], &json!({"a": index, "b": 7}), &result);
    action.expect("both are plain JSON").cost(Cost::new(
        index as u64 % 5000,
        index as u64 % 90_000,
        index as u64 % 700,
    ))
}

/// Trees of five receipts, signed by the performers in turn.
pub fn signed(performers: &[Performer], count: usize) -> Vec<SignedReceipt> {
    let mut receipts: Vec<SignedReceipt> = Vec::with_capacity(count);
    for index in 0..count {
        let action = match index % 5 {
            0 => action(index),
            place => action(index).parent(&receipts[index - place.div_ceil(2)]),
        };
        receipts.push(
            performers[index % performers.len()].sign(action).expect("it is within the limits"),
        );
    }
    receipts
}
