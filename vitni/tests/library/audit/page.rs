//! What the page needs of the core: verdicts from other threads, new selections, and saved files.

use serde_json::json;
use vitni::{
    Action, Expect, Keyring, Receipt, Verifier,
    audit::{Audit, Field, Outcome, Query},
    input::{self, Comparison, Saved},
    keys::Algorithm::EdDsa,
};

use super::{costing, sign};
use crate::support::{action, key};

/// An audit of a journal with every sort of line, and the same audit made from outcomes.
fn audits() -> (Audit, Audit) {
    let root = sign("a", 0, costing(1));
    let [child, other] = [2, 4].map(|n| sign("a", n, costing(n.into()).parent(&root)).to_string());
    let (stranger, cut) = (sign("b", 3, action()), &other[..other.len() - 3]);
    let journal = format!("{child}\n{root}\n{stranger}\n{cut}\nprose\n{child}\n{other}");
    let mut keyring = Keyring::new();
    keyring.trust(&vitni::Performer::new("a", "k", key(EdDsa))).unwrap();

    let (mut direct, mut relayed, mut rows) = (Audit::new(), Audit::new(), Vec::new());
    input::with_receipts(&input::records(journal.as_bytes()), |found| {
        let verdicts = Verifier::new(keyring).verify_found(found, &Expect::any());
        for (found, verdict) in found.iter().zip(verdicts) {
            direct.add("journal", &verdict);
            let outcome = serde_json::from_value(json!(Outcome::of(&verdict))).unwrap();
            rows.push(relayed.add_outcome("journal", found.signed.as_deref().ok(), &outcome));
        }
    });
    assert_eq!(rows, [Some(0), Some(1), Some(2), Some(3), None, Some(0), Some(3)]);
    (direct, relayed)
}

#[test]
fn outcomes_give_the_report_that_their_verdicts_do() {
    let (direct, relayed) = audits();
    let (direct, relayed) = (direct.finish(), relayed.finish());
    assert_eq!(json!(relayed), json!(direct));
    assert_eq!(relayed.row_of(&relayed.entry(2).id.unwrap()), Some(2));
}

#[test]
fn a_report_selects_again_as_a_new_audit_would() {
    let (first, second) = audits();
    let mut report = first.answer(Query::new().share());
    let query = Query::new().matching(Field::Id, &report.entry(3).id.unwrap().to_string()).unwrap();
    report.select(query.clone(), &|_| true);
    assert_eq!(json!(report), json!(second.answer(query.share())));
    report.select(Query::new(), &|row| row != 0);
    assert_eq!([0, 1].map(|row| report.is_selected(row)), [false, true]);
    assert_eq!(report.totals().tokens.to_string(), "5");
}

#[test]
fn a_saved_file_is_compared_alone_or_inside_its_message() {
    let read = |action| Receipt::read_unverified(sign("a", 0, action).as_ref()).unwrap();
    let (parts, result) = (r#"{"parts":[{"text":"hi"}]}"#, r#"{"content":[]}"#);
    let mcp = read(Action::mcp("add", "{}", result).unwrap());
    let a2a = read(Action::a2a("greet", parts, parts).unwrap());
    let plain = read(Action::mcp("add", "{}", r#"{"sum":5}"#).unwrap());
    let local = read(Action::local("cat", "in", "out").unwrap());
    let rpc = |members: &str| format!(r#"{{"jsonrpc":"2.0","id":1,{members}}}"#);
    let call = |params: &str| rpc(&format!(r#""method":"tools/call","params":{params}"#));
    let word = |saved: Saved, receipt| match saved.compare(receipt) {
        Comparison::Same(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        Comparison::Different(_) => "different".into(),
        Comparison::Impossible(_) => "impossible".into(),
    };

    for (receipt, file, expected) in [
        (&mcp, "\u{feff} {} ".into(), "{}"),
        (&mcp, "null".into(), "null"),
        (&mcp, call(r#"{"name":"add"}"#), "{}"),
        (&mcp, call(r#"{"name":"add","arguments":{"a":1}}"#), "different"),
        (&mcp, call(r#"{"name":"other"}"#), "different"),
        (&mcp, call(r#"{"name":"add","arguments":{},"arguments":{"a":1}}"#), "impossible"),
        (&mcp, rpc(r#""method":"ping","params":{"name":"add"}"#), "impossible"),
        (&mcp, "[]".into(), "impossible"),
        (&a2a, rpc(&format!(r#""method":"SendMessage","params":{{"message":{parts}}}"#)), parts),
        (&a2a, "{}".into(), "impossible"),
        (&a2a, parts.replacen('{', r#"{"Parts":[],"#, 1), "impossible"),
        (&local, "in".into(), "in"),
    ] {
        assert_eq!(word(Saved::Inputs(file.as_bytes()), receipt), expected, "{file}");
    }
    for (receipt, file, expected) in [
        (&mcp, rpc(&format!(r#""result":{result}"#)), result),
        (&mcp, format!(r#"{{"content":[1],"result":{result}}}"#), "different"),
        (&mcp, rpc(&format!(r#""result":{result},"Result":{{}}"#)), "impossible"),
        (&mcp, rpc(r#""error":{"code":1}"#), "impossible"),
        (&plain, rpc(r#""result":{"sum":5}"#), r#"{"sum":5}"#),
        (&mcp, parts.into(), "impossible"),
        (&mcp, "prose".into(), "impossible"),
        (&a2a, format!(r#"{{"id":"t","artifacts":[{{"parts":[]}},{parts}]}}"#), parts),
        (&a2a, result.into(), "impossible"),
        (&a2a, format!(r#"{{"id":"t","artifacts":[{parts},{{"Parts":[]}}]}}"#), "impossible"),
        (&local, "other".into(), "different"),
    ] {
        assert_eq!(word(Saved::Outputs(file.as_bytes()), receipt), expected, "{file}");
    }
}
