//! What inflates a bill although every receipt is genuine.

use vitni::{
    Cause,
    audit::{Field, Survey, taking_back},
};

use super::*;

fn paid(usd_micros: u64, rail_ref: &str) -> Action {
    action().cost(Cost { rail_ref: Some(rail_ref.into()), ..Cost::new(0, usd_micros, 0) })
}

/// Each note with its line and the money that it concerns.
fn money(report: &Report) -> Vec<(&'static str, u64, u64)> {
    assert!(report.is_valid());
    let amount = |note: &vitni::audit::Note| note.usd_micros.as_ref()?.to_u64();
    report.notes().map(|it| (it.reason.as_str(), it.source.line, amount(&it).unwrap())).collect()
}

#[test]
fn each_later_charge_of_one_payment_is_noted() {
    let receipts = [
        sign_on("03", "b", paid(7, "x")),
        sign_on("01", "a", paid(5, "x")),
        sign_on("02", "a", paid(0, "x")),
        sign_on("04", "a", paid(9, "y")),
    ];
    assert_eq!(money(&audit(&receipts)), [("repeated_payment", 1, 7)]);
    let only =
        |performer| ask(&receipts, Query::new().matching(Field::Performer, performer).unwrap());
    assert_eq!([money(&only("a")).len(), money(&only("b")).len()], [0, 1]);
}

#[test]
fn what_was_withdrawn_or_reversed_stays_in_the_total_and_is_shown_beside_it() {
    let reversed = Status::Failed(Cause::PaymentReversed);
    let wrong = sign_on("01", "a", paid(1, "w"));
    let receipts = [
        sign_on("02", "a", paid(2, "w").corrects(wrong.id())),
        sign_on("03", "a", paid(4, "r").status(reversed)),
        sign_on("04", "a", paid(8, "s")),
        sign_on("05", "a", paid(0, "s").status(reversed)),
        sign_on("06", "a", paid(16, "t")),
        sign_on("07", "b", paid(0, "t").status(reversed)),
        wrong,
    ];
    let report = audit(&receipts);
    assert_eq!(
        [report.totals().usd_micros, report.withdrawn(), report.reversed()],
        [31, 1, 12].map(Into::into)
    );
    assert_eq!(money(&report), [("corrected", 7, 1)]);
}

#[test]
fn an_action_that_finishes_twice_is_noted_if_both_have_a_cost() {
    let start = sign_on("01", "a", started());
    let end = |day, tokens| sign_on(day, "a", costing(tokens).finishes(&start, []));
    assert_eq!(money(&audit(&[&start, &end("03", 2), &end("02", 1)])), [("finished_twice", 2, 20)]);
    assert_eq!(money(&audit(&[&start, &end("02", 0), &end("03", 2), &end("04", 0)])), []);
}

#[test]
fn an_unlisted_child_is_noted_with_the_money_beneath_it_once() {
    let start = sign_on("01", "a", started());
    let listed = sign_on("02", "b", started().parent(&start));
    let listed_end = sign_on("03", "b", costing(1).finishes(&listed, []));
    let extra = sign_on("04", "b", started().parent(&start));
    let inner = sign_on("05", "a", costing(2).parent(&extra));
    let extra_end = sign_on("06", "b", costing(4).finishes(&extra, []));
    let end = sign_on("07", "a", costing(8).finishes(&start, [listed_end.id()]));
    let report = audit(&[&start, &listed, &listed_end, &extra, &inner, &extra_end, &end]);
    assert_eq!(money(&report), [("unlisted_child", 4, 40), ("unlisted_child", 5, 20)]);
}

#[test]
fn each_reversal_takes_back_one_charge_of_its_own_performer() {
    let reversal = || paid(0, "x").status(Status::Failed(Cause::PaymentReversed));
    let charges = [("01", "a", 1), ("02", "a", 2), ("03", "b", 4)];
    let mut receipts = charges.map(|(day, by, usd)| sign_on(day, by, paid(usd, "x"))).to_vec();
    for (day, by, reversed) in [("04", "b", 4), ("05", "a", 6), ("06", "a", 7), ("07", "a", 7)] {
        receipts.push(sign_on(day, by, reversal()));
        assert_eq!(audit(&receipts).reversed(), reversed.into());
    }
}

#[test]
fn an_empty_rail_ref_names_no_payment() {
    assert_eq!(money(&audit(&["01", "02"].map(|day| sign_on(day, "a", paid(5, ""))))), []);
}

#[test]
fn a_second_finish_is_noted_in_a_share_that_lacks_the_start() {
    let starts = ["01", "02"].map(|day| sign_on(day, "a", started()));
    let end = |day, start| sign_on(day, "a", costing(1).finishes(start, []));
    let ends = [end("03", &starts[0]), end("04", &starts[1]), end("05", &starts[0])];
    let report = ask(&ends, Query::new().share());
    let twice = report.notes().filter(|note| note.reason.as_str() == "finished_twice");
    assert_eq!(twice.map(|note| note.source.line).collect::<Vec<_>>(), [3]);
}

#[test]
fn the_finish_of_a_missing_start_finishes_no_other() {
    let starts = ["01", "02", "03", "04"].map(|day| sign_on(day, "a", started()));
    let ends = [1, 2].map(|start| sign_on("05", "a", action().finishes(&starts[start], [])));
    let report = ask(&[&starts[0], &ends[0], &ends[1], &starts[3]], Query::new().share());
    let open = report.notes().filter(|note| note.reason.as_str() == "unfinished");
    assert_eq!(open.map(|note| note.source.line).collect::<Vec<_>>(), [1, 4]);
}

#[test]
fn an_unlisted_child_is_noted_in_a_share_that_lacks_the_start() {
    let start = sign_on("01", "a", started());
    let [listed, extra] = [1, 2].map(|n| sign_on("02", "b", costing(n).parent(&start)));
    let open = sign_on("02", "b", started().parent(&start));
    let open_end = sign_on("03", "b", costing(4).finishes(&open, []));
    let unlisted = |children: &[&SignedReceipt]| {
        let end = sign_on("04", "a", action().finishes(&start, children.iter().map(|it| it.id())));
        let report = ask(&[&listed, &extra, &open, &end], Query::new().share());
        let notes = report.notes().filter(|note| note.reason.as_str() == "unlisted_child");
        let mut lines: Vec<_> = notes.map(|note| note.source.line).collect();
        lines.sort_unstable();
        lines
    };
    assert_eq!(unlisted(&[&listed]), [2, 3]);
    // The listed receipt that the share lacks may be what finishes the third line.
    assert_eq!(unlisted(&[&listed, &open_end]), [2]);
}

#[test]
fn money_that_is_withdrawn_twice_is_noted_once() {
    let wrong = sign_on("01", "a", costing(1));
    let [first, second] = ["02", "03"].map(|day| sign_on(day, "a", action().corrects(wrong.id())));
    assert_eq!(money(&audit(&[wrong, first, second])), [("corrected", 1, 10)]);
}

#[test]
fn before_verifying_the_same_receipts_are_found_to_take_a_selection_back() {
    let reversal =
        |usd, rail_ref| paid(usd, rail_ref).status(Status::Failed(Cause::PaymentReversed));
    let selected = [paid(1, "w"), paid(2, "r")].map(|action| sign_on("01", "a", action));
    let unselected = sign_on("01", "a", paid(4, "u"));
    for (performer, action, may_take_back, takes_back) in [
        ("a", action().corrects(selected[0].id()), true, true),
        ("b", action().corrects(selected[0].id()), true, false),
        ("a", action().corrects(unselected.id()), true, false),
        ("a", reversal(0, "r"), true, true),
        ("b", reversal(0, "r"), true, false),
        ("a", reversal(2, "r"), true, false),
        ("a", reversal(0, "u"), true, false),
        ("a", paid(0, "r").status(Status::Failed(Cause::Timeout)), false, false),
    ] {
        let later = sign_on("02", performer, action);
        let surveyed =
            Survey::of([later.as_str()].into_iter(), &Query::new()).finish(&Query::new());
        assert_eq!(surveyed.may_take_back(&later), may_take_back);
        let others = [&unselected, &later].map(|it| (it.as_str(), false));
        let ids = taking_back(selected.iter().map(|it| (it.as_str(), true)).chain(others));
        assert!(ids.into_iter().eq(takes_back.then(|| later.id())), "{later}");
    }
}

#[test]
fn a_second_finish_is_noted_whether_its_cost_is_in_tokens_or_in_dollars() {
    let start = sign_on("01", "a", started());
    let end = |day, cost| sign_on(day, "a", action().cost(cost).finishes(&start, []));
    let ends = [end("02", Cost::new(1, 0, 0)), end("03", Cost::new(0, 2, 0))];
    assert_eq!(money(&audit(&[&start, &ends[0], &ends[1]])), [("finished_twice", 3, 2)]);
}

#[test]
fn only_a_reversal_with_no_amount_takes_back_a_charge() {
    let reversal = paid(2, "x").status(Status::Failed(Cause::PaymentReversed));
    let actions = [("01", paid(1, "x")), ("02", reversal), ("03", paid(0, "x"))];
    let report = audit(&actions.map(|(day, action)| sign_on(day, "a", action)));
    assert_eq!(report.reversed(), 2.into());
    assert!(report.entries().map(|entry| entry.is_taken_back).eq([false, true, false]));
}

#[test]
fn a_child_that_only_another_performer_lists_is_unlisted_if_it_is_selected() {
    let start = sign_on("01", "a", started());
    let end = sign_on("02", "a", action().finishes(&start, []));
    let child = sign_on("04", "b", costing(1).parent(&start));
    let usurper = sign_on("03", "b", action().finishes(&start, [child.id()]));
    let receipts = [start, end, usurper, child];
    assert_eq!(money(&audit(&receipts)), [("unlisted_child", 3, 0), ("unlisted_child", 4, 10)]);
    assert_eq!(money(&ask(&receipts, Query::new().matching(Field::Performer, "a").unwrap())), []);
}
