//! Trees, findings and totals.

mod billing;
mod page;
mod questions;

use proptest::prelude::*;
use serde_json::{Value, json};
use vitni::{
    Action, Cost, Expect, Hash, Keyring, Parent, Performer, Reason, Status, Verifier,
    audit::{Audit, Query, Report},
    keys::Algorithm::EdDsa,
    members::Amount,
    signing::SignedReceipt,
    verdict::Verdict,
};

use crate::support::{action, config, key, stamp};

fn sign(performer_id: &str, number: u32, action: Action) -> SignedReceipt {
    Performer::new(performer_id, "k", key(EdDsa)).sign_at(action, stamp(number)).unwrap()
}

fn costing(tokens: u64) -> Action {
    action().cost(Cost::new(tokens, tokens * 10, 1))
}

fn started() -> Action {
    Action::started("mcp:add".parse().unwrap(), Hash::of(""))
}

/// A receipt dated `ts`, or at noon on that day of November 2026.
fn sign_on(ts: &str, performer_id: &str, action: Action) -> SignedReceipt {
    let ts = if ts.len() == 2 { format!("2026-11-{ts}T12:00:00Z") } else { ts.into() };
    let stamp = vitni::Stamp { ts: ts.parse().unwrap(), ..stamp(0) };
    Performer::new(performer_id, "k", key(EdDsa)).sign_at(action, stamp).unwrap()
}

fn audit<T: AsRef<str> + Sync>(receipts: &[T]) -> Report {
    ask(receipts, Query::new())
}

/// Only the performers `a` and `b` are trusted.
fn ask<T: AsRef<str> + Sync>(receipts: &[T], query: Query) -> Report {
    let (mut keyring, mut audit) = (Keyring::new(), Audit::new());
    for id in ["a", "b"] {
        keyring.trust(&Performer::new(id, "k", key(EdDsa))).unwrap();
    }
    for (line, result) in (1..).zip(Verifier::new(keyring).verify_all(receipts, &Expect::any())) {
        audit.add("file", &Verdict { line, result });
    }
    audit.answer(query)
}

fn to_json(report: &Report) -> Value {
    serde_json::to_value(report).unwrap()
}

/// The receipts counted, those left out, and each finding with its line.
fn summary(report: &Report) -> (usize, usize, Vec<(&'static str, u64)>) {
    let findings: Vec<_> =
        report.findings().map(|finding| (finding.reason.as_str(), finding.source.line)).collect();
    assert_eq!(report.is_valid(), findings.is_empty());
    (report.counted(), report.left_out(), findings)
}

fn notes(report: &Report) -> Vec<(&'static str, u64)> {
    assert!(report.is_valid());
    report.notes().map(|note| (note.reason.as_str(), note.source.line)).collect()
}

#[test]
fn totals_go_by_tree_performer_method_and_principal() {
    let [first, second] = [1, 2].map(|n| sign("a", n, costing(n.into()).token("alice")));
    let child = sign(
        "b",
        3,
        Action::local("x", "", "").unwrap().cost(Cost::new(4, 40, 1)).token("bob").parent(&first),
    );
    let report = to_json(&audit(&[&child, &second, &first, &sign("b", 4, costing(8))]));
    let group = |receipts: u32, tokens: u32| json!({"receipts": receipts, "tokens": tokens.to_string(), "usd_micros": (tokens * 10).to_string(), "wall_ms": receipts.to_string()});
    assert_eq!(report["totals"], json!({"tokens": "15", "usd_micros": "150", "wall_ms": "4"}));
    assert_eq!(report["by_performer"], json!({"a": group(2, 3), "b": group(2, 12)}));
    assert_eq!(report["by_method"], json!({"local:x": group(1, 4), "mcp:add": group(3, 11)}));
    assert_eq!(report["by_principal"], json!({Hash::of("alice").to_string(): group(3, 7)}));
    let tree = json!({"root": first.id().to_string(), "receipts": 2, "totals": {"tokens": "5", "usd_micros": "50", "wall_ms": "2"}});
    assert!(
        report["trees"].as_array().is_some_and(|trees| trees.len() == 3 && trees.contains(&tree))
    );
}

#[test]
fn totals_are_exact_at_any_size() {
    let sum = |amounts: &[&str]| {
        let cost = |amount: &str| {
            action().cost(Cost { tokens: amount.parse().unwrap(), ..Cost::default() })
        };
        let receipts: Vec<_> =
            (0..).zip(amounts).map(|(n, amount)| sign("a", n, cost(amount))).collect();
        audit(&receipts).totals().tokens.to_string()
    };
    assert_eq!(sum(&["18446744073709551615", "1"]), "18446744073709551616");
    assert_eq!(sum(&[&"9".repeat(500), "1"]), format!("1{}", "0".repeat(500)));
    assert_eq!(
        sum(&[&"5".repeat(50), &format!("00{}", "5".repeat(50)), "007"]),
        format!("{}7", "1".repeat(50))
    );
}

#[test]
fn amounts_of_any_size_are_compared_and_summed_as_numbers() {
    let amounts = ["9", "10", "18446744073709551616"].map(|it| it.parse::<Amount>().unwrap());
    assert!(amounts[0] < amounts[1] && amounts[1] < amounts[2]);
    assert_eq!(amounts.into_iter().sum::<Amount>().to_string(), "18446744073709551635");
}

#[test]
fn all_beneath_a_fault_is_left_out() {
    let root = sign("a", 0, costing(1));
    let stranger = sign("stranger", 1, costing(2).parent(&root));
    let child = sign("b", 2, costing(4).parent(&stranger));
    let grandchild = sign("b", 3, costing(8).parent(&child));
    let report = audit(&[&root, &stranger, &child, &grandchild]);
    assert_eq!(summary(&report), (1, 3, vec![("unknown_key", 2)]));
    assert_eq!(report.totals().tokens, 1.into());

    let report = audit(&[&root, &child, &grandchild]);
    assert_eq!(summary(&report), (1, 2, vec![("missing_parent", 2)]));
    assert!(report.findings().all(|finding| finding.detail.contains(&stranger.id().to_string())));
}

#[test]
fn a_parent_must_be_by_the_performer_that_its_child_names() {
    let root = sign("a", 0, action());
    let with_claim = |claim: Option<&str>| {
        let child = sign(
            "b",
            1,
            action()
                .parent(Parent { receipt_id: root.id(), performer_id: claim.map(String::from) }),
        );
        summary(&audit(&[&root, &child]))
    };
    assert_eq!(with_claim(None), (2, 0, vec![]));
    assert_eq!(with_claim(Some("b")), (1, 1, vec![("parent_identity_mismatch", 2)]));
    assert_eq!(with_claim(Some("")), (1, 1, vec![("parent_identity_mismatch", 2)]));
}

#[test]
fn a_parent_by_the_wrong_performer_is_not_reported_as_absent() {
    let root = sign("a", 0, action());
    let parent = Parent { receipt_id: root.id(), performer_id: Some("b".into()) };
    let report = audit(&[&root, &sign("b", 1, action().parent(parent))]);
    let detail = report.findings().next().unwrap().detail;
    assert!(detail.ends_with(r#"to be by "b", but that is by "a""#), "{detail}");
}

#[test]
fn a_receipt_counts_once_if_any_copy_verifies() {
    let good = sign("a", 0, costing(1)).to_string();
    let other = sign("a", 1, action());
    let bad = format!("{}.{}", good.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    assert_eq!(summary(&audit(&[&good, &good])), (1, 0, vec![]));
    assert_eq!(summary(&audit(&[&bad, &good])), (1, 0, vec![("bad_signature", 1)]));
    assert_eq!(summary(&audit(&[&good, &bad])), (1, 0, vec![("bad_signature", 2)]));
    assert_eq!(
        summary(&audit(&[&bad, &bad, "junk"])),
        (0, 2, vec![("bad_signature", 1), ("bad_signature", 2), ("malformed", 3)])
    );
}

#[test]
fn a_receipt_cut_short_is_damage_and_not_forgery() {
    let signed = sign("a", 0, action());
    let report = audit(&Vec::from_iter((1..signed.len()).map(|cut| &signed[..cut])));
    assert_eq!(report.findings().count(), signed.len() - 1);
    for finding in report.findings() {
        assert!(
            finding.reason.as_str() == "malformed" && finding.detail.contains("cut short"),
            "{finding:?}"
        );
    }
}

#[test]
fn no_receipts_is_not_valid() {
    assert!(!Audit::new().finish().is_valid());
}

#[test]
fn a_delegation_shows_a_lost_child_and_a_missing_end() {
    let start = sign("a", 0, started());
    let middle = sign("b", 1, started().parent(&start));
    let child = sign("b", 2, action().finishes(&middle, []));
    let end = sign("a", 3, action().finishes(&start, [child.id()]));
    assert_eq!(notes(&audit(&[&start, &middle, &child, &end])), []);
    assert_eq!(summary(&audit(&[&start, &end])), (2, 0, vec![("missing_child", 2)]));
    assert_eq!(notes(&audit(&[&start, &middle, &child])), [("unfinished", 1)]);
    assert_eq!(
        notes(&audit(&[&start, &sign("b", 4, action().finishes(&start, []))])),
        [("unfinished", 1)]
    );

    let unrelated = sign("b", 5, action());
    let end = sign("a", 6, action().finishes(&start, [unrelated.id()]));
    assert_eq!(notes(&audit(&[&start, &unrelated, &end])), [("child_elsewhere", 3)]);
}

#[test]
fn a_correction_is_noted_and_the_earlier_cost_still_counts() {
    let wrong = sign("a", 0, costing(5));
    let report = audit(&[&wrong, &sign("a", 1, costing(3).corrects(wrong.id()))]);
    assert_eq!((notes(&report), report.totals().tokens), (vec![("corrected", 1)], 8.into()));
    assert_eq!(
        notes(&audit(&[&wrong, &sign("b", 1, action().corrects(wrong.id()))])),
        [("correction_ignored", 2)]
    );
}

#[test]
fn a_child_dated_before_its_parent_is_only_a_note() {
    let parent = sign_on("01", "a", action());
    let child = sign("b", 0, action().parent(&parent));
    let report = audit(&[&parent, &child]);
    assert_eq!(notes(&report), [("child_before_parent", 2)]);
    assert!(report.timeline().map(|entry| entry.id).eq([Some(child.id()), Some(parent.id())]));
}

#[test]
fn a_child_of_the_same_moment_as_its_parent_or_later_needs_no_note() {
    let parent = sign("a", 0, action());
    let later = sign_on("01", "b", action().parent(&parent));
    assert_eq!(notes(&audit(&[&parent, &sign("b", 1, action().parent(&parent)), &later])), []);
}

#[test]
fn a_listed_child_has_to_be_strictly_beneath_the_started_receipt() {
    let root = sign("a", 0, action());
    let start = sign("a", 1, started().parent(&root));
    // It is dated later, so it is the next receipt after all that is beneath the started one.
    let next = sign_on("01", "b", action().parent(&root));
    for listed in [&root, &start, &next] {
        let end = sign("a", 2, action().finishes(&start, [listed.id()]));
        assert_eq!(notes(&audit(&[&root, &start, &next, &end])), [("child_elsewhere", 4)]);
    }
}

#[test]
fn an_entry_says_where_its_receipt_stands_or_why_it_is_left_out() {
    let root = sign("a", 0, started().token("alice"));
    let first = sign("b", 1, action().parent(&root));
    let last = sign_on("01", "b", action().parent(&root));
    let orphan = sign("b", 2, action().parent(&sign("a", 3, action())));
    let stranger = sign("stranger", 4, action());
    let report = audit(&[root.as_str(), &first, &last, &orphan, &stranger, "junk"]);
    let (entries, ok) = (Vec::from_iter(report.entries()), Some(Status::Ok));
    let seen = entries.iter().map(|entry| {
        let position = entry.position.map(|position| (position.depth, position.is_last));
        (position, entry.reason, entry.statement.map(|statement| statement.status))
    });
    assert!(seen.eq([
        (Some((0, true)), None, Some(None)),
        (Some((1, false)), None, Some(ok)),
        (Some((1, true)), None, Some(ok)),
        (None, Some(Reason::MissingParent), Some(ok)),
        (None, Some(Reason::UnknownKey), Some(ok)),
        (None, Some(Reason::Malformed), None),
    ]));
    let position = entries[2].position.unwrap();
    assert_eq!((position.root, position.principal), (root.id(), Some(Hash::of("alice"))));
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn any_forest_in_any_order_gives_the_same_report(
        (parents, order) in (1_usize..25).prop_flat_map(|n| (prop::collection::vec(any::<usize>(), n), Just(Vec::from_iter(0..n)).prop_shuffle()))
    ) {
        let (mut receipts, mut depths) = (Vec::<SignedReceipt>::new(), Vec::new());
        for (index, random) in parents.iter().enumerate() {
            let parent = Some(random % (index + 1)).filter(|parent| *parent < index);
            let action = parent.into_iter().fold(costing(1 << index), |action, parent| action.parent(&receipts[parent]));
            receipts.push(sign("a", index as u32, action));
            depths.push(parent.map_or(0, |parent| depths[parent] + 1));
        }
        let report = audit(&order.iter().map(|&index| &receipts[index]).collect::<Vec<_>>());
        prop_assert_eq!(to_json(&report), to_json(&audit(&receipts)));
        prop_assert_eq!(report.totals().tokens, ((1 << receipts.len()) - 1).into());
        for (entry, &index) in report.entries().zip(&order) {
            prop_assert_eq!(entry.position.unwrap().depth, depths[index]);
        }
    }
}
