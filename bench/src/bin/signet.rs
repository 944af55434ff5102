//! Beside signet-core, the nearest Rust product. Its receipts have a format of their own, so each
//! side signs and verifies its own receipt for the same call.

use std::hint::black_box;

use serde_json::{Value, json};
use signet_core::CompoundReceipt;
use vitni::{Action, Expect, Verifier, keys::Algorithm};
use vitni_bench::{Target, content, heading, race_on_thread, receipts, row};

const PEER: &str = "signet-core";
const TIME: &str = "2027-01-01T00:00:00.000Z";

fn main() {
    heading("Beside signet-core, Ed25519, one thread, time per receipt");
    let (performers, keyring) = receipts::performers(Algorithm::EdDsa, 1);
    let (verifier, (secret, public)) = (Verifier::new(keyring), signet_core::generate_keypair());

    let ours = |arguments: &Value, result: &Value| -> String {
        performers[0].sign(Action::mcp("search", arguments, result).unwrap()).unwrap().into()
    };
    let theirs = |action: &signet_core::Action, result: &Value| {
        let receipt = signet_core::sign_compound(&secret, action, result, "srv", "", TIME, TIME);
        serde_json::to_string(&receipt.unwrap()).unwrap()
    };
    let actions: Vec<_> = (0..1000).map(action).collect();

    for (size, element, bytes, count) in [
        ("100 bytes of text", content::text as content::Element, 100, 1000),
        ("10 kB of objects", content::object, 10_000, 100),
        ("1 MB of text", content::text, 1_000_000, 10),
    ] {
        let (result, actions) = (content::result(element, bytes), &actions[..count]);
        let [ours, peer] = race_on_thread(
            9,
            [
                &mut || actions.iter().for_each(|it| _ = black_box(ours(&it.params, &result))),
                &mut || actions.iter().for_each(|it| _ = black_box(theirs(it, &result))),
            ],
        )
        .map(|time| time / count as u32);
        let target = if bytes == 100 { Target::Faster(1.9) } else { Target::None };
        row(&format!("Hashing and signing, {size}"), ours, PEER, peer, target);
    }

    let result = content::result(content::text, 100);
    let signed: Vec<_> = actions.iter().map(|it| ours(&it.params, &result)).collect();
    let others: Vec<_> = actions.iter().map(|it| theirs(it, &result)).collect();
    let verify_theirs = |text: &String| {
        let receipt: CompoundReceipt = serde_json::from_str(text).unwrap();
        signet_core::verify_compound(&receipt, &public).unwrap();
    };
    let expect = Expect::any();
    let [alone, bulk, peer] = race_on_thread(
        9,
        [
            &mut || signed.iter().for_each(|it| _ = verifier.verify(it, &expect).unwrap()),
            &mut || assert!(verifier.verify_all(&signed, &expect).iter().all(Result::is_ok)),
            &mut || others.iter().for_each(verify_theirs),
        ],
    )
    .map(|time| time / actions.len() as u32);
    row("Verifying from text", alone, PEER, peer, Target::Faster(2.0));
    row("Verifying from text, ours in bulk", bulk, PEER, peer, Target::Faster(2.0));
}

fn action(index: usize) -> signet_core::Action {
    let params = json!({"query": format!("receipt {index}"), "limit": 10});
    let action = json!({"tool": "search", "params": params, "params_hash": "", "target": "mcp://srv", "transport": "stdio"});
    serde_json::from_value(action).unwrap()
}
