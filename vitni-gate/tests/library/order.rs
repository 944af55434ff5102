//! Which run decides, whatever is done to a journal without a key.

use CheckState::{Failed, Missing, Passed, Stale};
use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};
use vitni::Action;

use super::*;

const PASS: Run = (0, 0, true);
const FAIL: Run = (0, 0, false);
const LINT: Run = (1, 0, true);

fn order_of(line: &str) -> Value {
    let receipt = Receipt::read_unverified(line).unwrap();
    serde_json::from_str(&receipt.ext.other["dev.vitni/order"]).unwrap()
}

#[test]
fn a_pass_supersedes_only_the_failures_that_its_signer_saw() {
    Journal::of(&[PASS]).expect(Passed, "");
    Journal::of(&[FAIL, PASS]).expect(Passed, "1 of the earlier runs on these same inputs failed");
    let side_by_side = Journal::of(&[FAIL]).join(Journal::of(&[PASS])).expect(Failed, "");
    side_by_side.run(&PASS).expect(Passed, "1 of the earlier runs");
}

#[test]
fn a_gap_blocks_its_own_check_until_that_runs_again() {
    let without_second = |runs| Journal::of(runs).edit(|lines| drop(lines.remove(1)));
    without_second(&[PASS, FAIL, LINT])
        .expect(Missing, "line 2 follows")
        .run(&PASS)
        .expect(Passed, "");
    without_second(&[PASS, LINT, LINT]).expect(Passed, "");
    // With a line missing, a failure decides only if no pass may be the later run.
    without_second(&[FAIL, PASS, PASS]).expect(Missing, "which is missing");
    without_second(&[FAIL, PASS, FAIL]).expect(Failed, "");
    without_second(&[PASS, PASS, PASS]).run(&PASS).expect(Passed, "");

    let [unit, _] = checks();
    let by_other = |journal: Journal| journal.run_by("other", &manifest(&unit, 0), &ended(1));
    let others_gap = by_other(by_other(Journal::of(&[PASS]))).edit(|lines| drop(lines.remove(1)));
    others_gap.expect(Passed, "");
}

#[test]
fn a_line_that_fails_verification_blocks_wherever_it_is_put_until_the_next_run() {
    for place in 0..3 {
        let journal = Journal::of(&[PASS, PASS]).edit(|it| it.insert(place, spoiled(&it[0])));
        let journal = journal.expect(Missing, "(bad_signature)").run(&PASS).expect(Passed, "");
        // A merge puts other lines before the next run, which still knows what the earlier run saw.
        let merged =
            journal.run(&PASS).edit(|it| it.insert(4, Journal::of(&[LINT]).lines.remove(0)));
        merged.expect(Passed, "").edit(|it| it.reverse()).expect(Missing, "fails verification");
    }
}

#[test]
fn a_damaged_failure_does_not_bring_back_the_pass() {
    let damaged = |damage: fn(&str) -> String| {
        Journal::of(&[PASS, FAIL]).edit(|lines| lines[1] = damage(&lines[1]))
    };
    for damage in [spoiled, |line: &str| line[..100].into()] {
        let journal = damaged(damage).expect(Missing, "line 2 fails verification");
        let report = journal.ask(|gate| gate.judge_runs(&manifest(&checks()[0], 0)));
        assert_eq!(report.run.unwrap().line, 1);
    }
    damaged(wrapped).expect(Missing, "the latest run is not evidence: it fails verification");
}

#[test]
fn a_good_copy_of_a_receipt_outranks_a_wrapped_one_and_the_first_good_copy_is_shown() {
    let failure = Journal::of(&[FAIL]).lines.remove(0);
    for (lines, line) in [
        ([wrapped(&failure), failure.clone()], 2),
        ([failure.clone(), wrapped(&failure)], 1),
        ([failure.clone(), failure.clone()], 1),
    ] {
        let journal = Journal { lines: lines.into(), ..Journal::default() }.expect(Failed, "");
        let report = journal.ask(|gate| gate.judge_runs(&manifest(&checks()[0], 0)));
        assert_eq!(report.run.unwrap().line, line);
    }
}

#[test]
fn a_run_that_is_no_evidence_still_supersedes_a_pass() {
    let [unit, _] = checks();
    let (mut disturbed, mut interrupted) = (ended(1), ended(0));
    (disturbed.inputs_changed, interrupted.interrupted) = (true, true);
    for (outcome, note) in [(disturbed, "the inputs changed"), (interrupted, "interrupted")] {
        Journal::of(&[PASS]).run_by("srv", &manifest(&unit, 0), &outcome).expect(Missing, note);
    }
}

#[test]
fn only_its_signer_withdraws_a_run_and_the_correction_cannot_be_dropped() {
    Journal::of(&[FAIL]).correct("other", 0).expect(Failed, "");
    let journal = Journal::of(&[PASS, PASS]).correct("srv", 1).run(&LINT);
    let corrections = |journal: &Journal| judge(journal, |gate| gate).corrections;
    assert_eq!(corrections(&journal).iter().map(|it| it.withdrawn.line).collect::<Vec<_>>(), [2]);
    for index in [1, 2] {
        assert!(
            corrections(&journal.clone().edit(|it| it[index] = wrapped(&it[index]))).is_empty()
        );
    }
    let journal = journal.expect(Missing, "it was withdrawn on line 3");
    journal.edit(|lines| drop(lines.remove(2))).expect(Missing, "which is missing");
}

#[test]
fn each_listed_performers_failure_stands_and_its_spoiled_run_harms_no_other() {
    let [mut unit, _] = checks();
    let alone = Journal::default().run_by("other", &manifest(&unit, 0), &ended(0));
    alone.expect(Missing, r#"there is no run by "srv"; those by "other" do not count"#);

    unit.performers.push("other".into());
    let now = manifest(&unit, 0);
    let run = |journal: Journal, id, code| journal.run_by(id, &now, &ended(code));
    let failed = run(run(Journal::default(), "other", 1), "srv", 0).expect_of(&now, Failed, "");
    let withdrawn = failed.correct("other", 0).expect_of(&now, Passed, "");
    withdrawn.join(run(Journal::default(), "other", 2)).expect_of(&now, Failed, "");
}

#[test]
fn a_stale_run_is_explained_by_its_documents_in_a_store_or_a_bundle() {
    let journal = Journal::of(&[(0, 1, true)]).expect(Stale, "the inputs have changed");
    let changes = judge(&journal, |gate| gate).checks.remove(0).changes;
    assert!(changes.iter().map(|change| &change.path).eq(["file"]));
    let [mut other, _] = checks();
    other.limits = Some("Few".into());
    let journal = journal.expect_of(&manifest(&other, 1), Stale, "the definition has changed");

    let (line, mut bundle) = (&journal.lines[0], Bundle::new());
    bundle.add(line, None).unwrap();
    bundle.add_content(&Receipt::read_unverified(line).unwrap(), &journal).unwrap();
    let only = |line| Journal { lines: vec![line], ..Journal::default() };
    only(bundle.to_json()).expect(Stale, "the inputs have changed");
    only(line.clone()).expect(Stale, "its manifest is missing or damaged");
}

#[test]
fn a_new_key_follows_its_performers_receipts_but_does_not_trust_their_links() {
    let [unit, _] = checks();
    let next_order = |journal: Journal| {
        let draft = |history: &History| history.run("srv", &manifest(&unit, 0), &ended(0)).unwrap();
        order_of(journal.sign(&signer("srv", "k2"), draft).lines.last().unwrap())
    };
    let journal = Journal::of(&[FAIL, FAIL, LINT]);
    let ids: Vec<_> =
        journal.lines.iter().map(|it| Receipt::read_unverified(it).unwrap().id).collect();
    let order = next_order(journal);
    assert_eq!(order["previous"], json!(ids[1]));
    let after = [("lint", ids[2]), ("unit", ids[0])];
    assert_eq!(
        order["after"],
        json!(after.map(|(check, id)| json!({"check": check, "id": id, "kind": "run"})))
    );

    let linked = next_order(Journal::of(&[LINT, FAIL]));
    assert_eq!(linked["after"][0]["check"], "lint");

    let own = Journal::of(&[FAIL]).edit(|lines| lines[0] = spoiled(&lines[0])).run(&PASS);
    assert_eq!(order_of(&own.lines[1])["previous"], Value::Null);
}

#[test]
fn a_link_to_a_line_that_is_there_but_does_not_verify_is_no_gap() {
    let [unit, _] = checks();
    let draft = |history: &History| history.run("srv", &manifest(&unit, 0), &ended(0)).unwrap();
    let journal = Journal::of(&[PASS]).sign(&signer("srv", "k2"), draft).run(&LINT);
    let details = judge(&journal, |gate| gate).checks[0].details.concat();
    assert!(details.contains("(unknown_key)") && !details.contains("missing"), "{details}");
}

#[test]
fn another_key_is_a_fault_only_to_a_gate_with_a_keyring() {
    let [unit, _] = checks();
    let draft = |history: &History| history.run("other", &manifest(&unit, 0), &ended(0)).unwrap();
    let journal = Journal::of(&[PASS]).sign(&signer("other", "k2"), draft);
    let history = journal.found(|found| History::of_signer(found, &signer("srv", "k1")));
    assert_eq!(Gate::new(&history).judge_runs(&manifest(&unit, 0)).state, Passed);
    journal.expect(Missing, "(unknown_key)");
}

#[test]
fn a_receipt_with_an_order_is_a_run_only_under_its_checks_own_method() {
    let pass = Journal::of(&[PASS]).lines.remove(0);
    let inputs = Receipt::read_unverified(&pass).unwrap().inputs_hash;
    for (method, state) in [("local:unit", Passed), ("local:lint", Missing), ("mcp:unit", Missing)]
    {
        let action = Action::from_hashes(method.parse().unwrap(), inputs, Hash::of(""));
        let signed =
            signer("srv", "k1").sign(action.ext("dev.vitni/order", &order_of(&pass)).unwrap());
        let journal = Journal { lines: vec![signed.unwrap().into()], ..Journal::default() };
        assert_eq!(judge(&journal, |gate| gate).checks[0].state, state);
    }
}

#[test]
fn a_receipt_names_at_most_a_thousand_others_and_the_next_names_the_rest() {
    let [unit, _] = checks();
    let alone = |code| Journal::default().run_by("srv", &manifest(&unit, 0), &ended(code));
    let journal =
        (0..1003).map(alone).fold(Journal::default(), Journal::join).run(&PASS).run(&PASS);
    let named = |index: usize| order_of(&journal.lines[index])["after"].as_array().unwrap().len();
    assert_eq!([named(1003), named(1004)], [1000, 2]);
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn moving_and_repeating_lines_changes_no_verdict(
        runs in runs(),
        moves in vec(any::<(Index, Index, bool)>(), 0..8),
    ) {
        let mut journal = Journal::of(&runs);
        let lines = &mut journal.lines;
        for (from, to, is_copy) in moves {
            let from = from.index(lines.len());
            let line = if is_copy { lines[from].clone() } else { lines.remove(from) };
            lines.insert(to.index(lines.len() + 1), line);
        }
        prop_assert_eq!(judge(&journal, |gate| gate).verdict, truth(&runs));
    }

    #[test]
    fn no_journal_is_ready_that_has_lost_lines_but_not_its_last(
        runs in runs(),
        losses in vec(any::<(Index, bool)>(), 1..4),
    ) {
        let mut journal = Journal::of(&runs).run(&LINT);
        for (place, is_deleted) in losses {
            journal.lines[place.index(runs.len())].truncate(if is_deleted { 0 } else { 200 });
        }
        prop_assert_ne!(judge(&journal, |gate| gate).verdict, Decision::Ready);
    }
}

fn runs() -> impl Strategy<Value = Vec<Run>> {
    vec((0..2_usize, 0..2_u8, prop::bool::weighted(0.7)), 1..12)
}

/// The verdict by a plain list of what really happened.
fn truth(runs: &[Run]) -> Decision {
    match [0, 1].map(|check| runs.iter().rfind(|run| (run.0, run.1) == (check, 0)).map(|run| run.2))
    {
        [Some(true), Some(true)] => Decision::Ready,
        [Some(false), _] | [_, Some(false)] => Decision::Rejected,
        _ => Decision::Blocked,
    }
}
