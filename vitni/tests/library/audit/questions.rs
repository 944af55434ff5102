//! Selecting, grouping, shares and the links within journals.

use vitni::audit::{Field, Glance, Survey, Zone};

use super::*;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

fn days(from: u32, to: u32) -> Query {
    let start_of = |day| format!("2026-11-{day:02}T00:00:00Z").parse().unwrap();
    Query::new().from(start_of(from)).to(start_of(to))
}

fn matching(conditions: &[(Field, &str)]) -> Query {
    conditions
        .iter()
        .fold(Query::new(), |query, (field, value)| query.matching(*field, value).unwrap())
}

/// Each receipt's tokens are a power of two, so a total shows just which were counted.
fn two_customers() -> Vec<SignedReceipt> {
    let traceparent = json!(format!("00-{TRACE}-00f067aa0ba902b7-01"));
    let start = sign_on("01", "a", started().requester("gateway"));
    let failed = costing(1).status(Status::Failed(vitni::Cause::Timeout));
    let child = sign_on("02", "b", failed.requester("a").parent(&start));
    let end = sign_on("03", "a", costing(2).requester("acme").finishes(&start, [child.id()]));
    let traced = costing(4).requester("globex").ext("dev.vitni/traceparent", &traceparent).unwrap();
    let local = Action::local("x", "", "").unwrap().cost(Cost::new(8, 0, 0));
    vec![start, child, end, sign_on("04", "b", traced), sign_on("05", "b", local)]
}

#[test]
fn each_field_selects_alike_before_and_after_verifying() {
    use Field::*;
    let receipts = two_customers();
    let child = receipts[1].id().to_string();
    for (query, count, tokens) in [
        (matching(&[(Performer, "b")]), 3, 13),
        (matching(&[(Method, "local:x")]), 1, 8),
        (matching(&[(Status, "failed")]), 1, 1),
        (matching(&[(Status, "started")]), 1, 0),
        (matching(&[(Status, "OK")]), 3, 14),
        (matching(&[(Requester, "acme"), (Requester, "globex")]), 2, 6),
        (matching(&[(Requester, "acme"), (Requester, "globex"), (Performer, "b")]), 1, 4),
        (matching(&[(Requester, "")]), 1, 8),
        (matching(&[(RootRequester, "acme")]), 3, 3),
        (matching(&[(RootRequester, "gateway")]), 0, 0),
        (matching(&[(RootRequester, "globex")]), 1, 4),
        (matching(&[(RootRequester, "")]), 1, 8),
        (matching(&[(Tree, &child[..12])]), 3, 3),
        (matching(&[(Id, &child[..12])]), 1, 1),
        (matching(&[(Trace, &TRACE.to_uppercase())]), 1, 4),
        (days(2, 4), 2, 3),
        (days(2, 5).matching(RootRequester, "acme").unwrap(), 2, 3),
    ] {
        let report = ask(&receipts, query.clone());
        assert_eq!((report.counted(), report.totals().tokens), (count, tokens.into()), "{query:?}");
        assert_eq!(report.context().tokens, (15 - tokens).into());
        assert_eq!((report.left_out(), report.is_valid()), (0, count > 0));

        let mut survey = Survey::default();
        receipts
            .iter()
            .rev()
            .for_each(|it| survey.append(Survey::of([it.as_str()].into_iter(), &query)));
        let surveyed = survey.finish(&query);
        let is_picked = |it: &SignedReceipt| {
            surveyed.is_in_tree(it) && Glance::at(it, |it| it.meets(&query)).unwrap()
        };
        assert!(
            receipts.iter().map(is_picked).eq(report.entries().map(|it| it.is_counted)),
            "{query:?}"
        );
    }
}

#[test]
fn a_period_has_its_first_moment_and_not_its_last() {
    let receipts =
        [("01T23:59:59.999", 1), ("02T00:00:00", 2), ("02T23:59:59.999", 4), ("03T00:00:00", 8)]
            .map(|(ts, tokens)| sign_on(&format!("2026-11-{ts}Z"), "a", costing(tokens)));
    let report = to_json(&ask(&receipts, days(2, 3)));
    assert_eq!(report["totals"]["tokens"], "6");
    let totals = json!({"tokens": "9", "usd_micros": "90", "wall_ms": "2"});
    let (first, last) = ("2026-11-01T23:59:59.999Z", "2026-11-03T00:00:00Z");
    assert_eq!(
        report["context"],
        json!({"receipts": 2, "totals": totals, "first": first, "last": last})
    );
}

#[test]
fn a_condition_that_nothing_could_meet_is_refused() {
    use Field::*;
    for (field, value) in
        [(Method, "add"), (Status, "bad"), (Id, "uEi"), (Trace, "4b"), (Day, "2026-11-01")]
    {
        assert!(
            Query::new().matching(field, value).unwrap_err().to_string().contains(field.as_str())
        );
    }
}

#[test]
fn a_query_says_what_it_asks() {
    let (from, to) = days(1, 2).period();
    let by_tree = matching(&[(Field::RootRequester, "acme")]).by([Field::Day; 2]).share();
    let queries =
        [Query::new(), Query::new().from(from.unwrap()), Query::new().to(to.unwrap()), by_tree];
    let answers = queries.each_ref().map(|it| [it.selects_all(), it.needs_trees(), it.is_share()]);
    assert_eq!(answers, [[true, false, false], [false; 3], [false; 3], [false, true, true]]);
    assert!(queries[3].conditions().eq([(Field::RootRequester, &["acme".to_owned()][..])]));
    assert_eq!(queries[3].grouping(), [Field::Day]);
}

#[test]
fn a_traceparent_of_a_later_version_may_have_more_fields_up_to_512_bytes() {
    let selects = |version: &str, length: usize| {
        let text = format!("{:x<length$}", format!("{version}-{TRACE}-00f067aa0ba902b7-01-"));
        Query::new().matching(Field::Trace, &text).is_ok()
    };
    assert_eq!([selects("01", 512), selects("01", 513), selects("00", 60)], [true, false, false]);
    let report = audit(&two_customers());
    let traces = report.groups(&[Field::Trace]).flat_map(|group| group.values);
    assert!(traces.eq([Some(TRACE.into()), None]));
}

#[test]
fn a_glance_gives_the_cost_of_a_whole_receipt_and_nothing_of_a_damaged_one() {
    let signed = sign("a", 0, costing(1));
    assert_eq!(Glance::at(&signed, |it| it.usd_micros()), Some(10.into()));
    let fault = Glance::try_at(&signed[..signed.len() - 2], |_| ()).unwrap_err();
    assert_eq!(fault.reason(), Reason::Malformed);
}

#[test]
fn context_has_no_notes_and_its_keys_are_not_listed() {
    let (start, wrong) = (sign_on("01", "a", started()), sign_on("01", "a", action()));
    let later = [
        action().corrects(wrong.id()),
        action().corrects(Hash::of("")),
        action().finishes(&start, [wrong.id()]),
    ];
    let mut receipts = vec![start, wrong, sign_on("03", "b", action())];
    receipts.extend(later.map(|action| sign_on("02", "a", action)));
    assert_eq!(notes(&audit(&receipts)).len(), 3);
    let report = ask(&receipts, days(3, 4));
    assert_eq!((notes(&report), Vec::from_iter(report.keys())), (vec![], vec![("b", "k")]));
}

#[test]
fn missing_relatives_matter_only_in_a_tree_with_a_selected_receipt() {
    let [start, child, end, other, _] = &two_customers()[..] else { unreachable!() };
    assert_eq!(summary(&ask(&[child, end, other], days(4, 5))), (1, 0, vec![]));
    assert_eq!(summary(&ask(&[start, end, other], days(4, 5))), (1, 0, vec![]));
    assert_eq!(summary(&ask(&[start, end, other], days(1, 2))), (1, 0, vec![("missing_child", 2)]));
    let both = vec![("missing_parent", 1), ("missing_parent", 2)];
    assert_eq!(summary(&ask(&[child, end, other], days(3, 5))), (1, 1, both));
}

#[test]
fn a_line_that_fails_stands_whatever_is_selected() {
    let (good, stranger) = (sign_on("01", "a", action()), sign_on("20", "stranger", action()));
    let report = ask(&[good.as_str(), &stranger, "junk"], days(1, 2));
    assert_eq!(summary(&report), (1, 2, vec![("unknown_key", 2), ("malformed", 3)]));
}

#[test]
fn a_receipt_added_as_context_is_never_totalled() {
    let (mut keyring, mut audit) = (Keyring::new(), Audit::new());
    keyring.trust(&Performer::new("a", "k", key(EdDsa))).unwrap();
    let verifier = Verifier::new(keyring);
    let verdict =
        |signed: &str| Verdict { line: 1, result: verifier.verify(signed, &Expect::any()) };
    let root = sign("a", 0, costing(1));
    let child = sign("a", 1, costing(2).parent(&root));
    [&root, &child].into_iter().for_each(|it| audit.add_context("file", &verdict(it)));
    audit.add("file", &verdict(&child));
    let report = audit.finish();
    assert_eq!([report.totals().tokens, report.context().tokens], [2.into(), 1.into()]);
}

#[test]
fn in_a_share_missing_relatives_are_notes_and_forgeries_are_not() {
    let [start, child, end, ..] = &two_customers()[..] else { unreachable!() };
    let report = ask(&[child], Query::new().share());
    assert_eq!((notes(&report), report.totals().tokens), (vec![("missing_parent", 1)], 1.into()));
    assert!(report.caveats().any(|caveat| caveat.contains("one party's share")));
    assert_eq!(notes(&ask(&[start, end], Query::new().share())), [("missing_child", 2)]);

    let stranger = sign("stranger", 0, action());
    let beneath = sign("a", 1, action().parent(&stranger));
    assert_eq!(
        summary(&ask(&[stranger, beneath], Query::new().share())),
        (0, 2, vec![("unknown_key", 1)])
    );
}

#[test]
fn groups_are_in_order_with_their_failures() {
    let report =
        to_json(&ask(&two_customers(), Query::new().by([Field::RootRequester, Field::Performer])));
    let group = |requester: Value,
                 performer,
                 receipts,
                 failed,
                 [tokens, usd_micros, wall_ms]: [&str; 3]| {
        json!({"root_requester": requester, "performer": performer, "receipts": receipts, "failed": failed,
            "tokens": tokens, "usd_micros": usd_micros, "wall_ms": wall_ms})
    };
    let expected = [
        group(json!("acme"), "a", 2, 0, ["2", "20", "1"]),
        group(json!("acme"), "b", 1, 1, ["1", "10", "1"]),
        group(json!("globex"), "b", 1, 0, ["4", "40", "1"]),
        group(Value::Null, "b", 1, 0, ["8", "0", "0"]),
    ];
    assert_eq!(report["groups"], json!(expected));
    assert_eq!(report["by_requester"]["globex"]["tokens"], "4");
}

/// New York in 2026: the clocks skip 02:00 on 8 March, and show 01:00 twice on 1 November.
fn new_york() -> Zone {
    let [spring, autumn] =
        ["2026-03-08T07:00:00Z", "2026-11-01T06:00:00Z"].map(|it| it.parse().unwrap());
    Zone::new(
        "New York",
        move |moment| if (spring..autumn).contains(&moment) { -4 * 3600 } else { -5 * 3600 },
    )
}

#[test]
fn hours_days_and_months_follow_the_zone_through_a_change_of_the_clocks() {
    let receipts = ["01T03:59:59", "01T05:30:00", "01T06:30:00", "02T04:59:59"]
        .map(|ts| sign_on(&format!("2026-11-{ts}Z"), "a", action()));
    let report = ask(&receipts, Query::new().in_zone(new_york()));
    let groups = |field| {
        let show = |it: vitni::audit::Group| {
            format!("{} {}", it.values[0].as_ref().unwrap(), it.totals.receipts)
        };
        report.groups(&[field]).map(show).collect::<Vec<_>>()
    };
    assert_eq!(groups(Field::Month), ["2026-10 1", "2026-11 3"]);
    assert_eq!(groups(Field::Day), ["2026-10-31 1", "2026-11-01 3"]);
    assert_eq!(groups(Field::Hour)[1..3], ["2026-11-01T01:00-04:00 1", "2026-11-01T01:00-05:00 1"]);
}

#[test]
fn days_are_told_apart_and_hours_stay_in_order_when_the_clocks_go_forward() {
    let receipts = ["07T12:00:00", "08T06:30:00", "08T07:30:00"]
        .map(|ts| sign_on(&format!("2026-03-{ts}Z"), "a", action()));
    let report = ask(&receipts, Query::new().in_zone(new_york()));
    let groups = |field| Vec::from_iter(report.groups(&[field]).flat_map(|it| it.values).flatten());
    assert_eq!(groups(Field::Day), ["2026-03-07", "2026-03-08"]);
    assert_eq!(groups(Field::Hour)[1..], ["2026-03-08T01:00-05:00", "2026-03-08T03:00-04:00"]);
    assert_eq!(to_json(&report)["zone"], "New York");

    let last = report.totals().dates.unwrap().1;
    assert_eq!(new_york().readable(last), "2026-03-08 03:30:00 -04:00");
    assert_eq!(new_york().rfc3339(last), "2026-03-08T03:30:00-04:00");
}

#[test]
fn dates_and_times_are_read_in_the_zone_unless_they_have_an_offset() {
    let read = |text| new_york().parse(text).map(|moment| moment.to_string());
    for (text, utc) in [
        ("2026-11", "2026-11-01T04:00:00Z"),
        ("2026-11-02", "2026-11-02T05:00:00Z"),
        ("2026-11-01 01:30", "2026-11-01T05:30:00Z"),
        ("2026-11-01T02:00:00.5", "2026-11-01T07:00:00.500Z"),
        ("2026-03-08T02:30", "2026-03-08T07:30:00Z"),
        ("2026-03-08T03:00", "2026-03-08T07:00:00Z"),
        ("2026-11-01T09:30+01:00", "2026-11-01T08:30:00Z"),
        ("2026-11-01T09:30:15Z", "2026-11-01T09:30:15Z"),
    ] {
        assert_eq!(read(text).as_deref(), Some(utc), "{text}");
    }
    for text in ["", "2026", "01/11/2026", "2026-11-31", "2026-11-01T9", "2026-11-0é+1"] {
        assert_eq!(read(text), None, "{text}");
    }
}

/// A journal with a receipt on each of the first six days of November.
fn journal() -> Vec<SignedReceipt> {
    (1..=6).fold(Vec::<SignedReceipt>::new(), |mut journal, day| {
        let previous = journal.last().map(SignedReceipt::id);
        journal.push(sign_on(&format!("0{day}"), "a", action().previous(previous)));
        journal
    })
}

fn links(receipts: &[SignedReceipt], query: Query) -> (usize, usize, usize) {
    let continuity = ask(receipts, query).continuity();
    (continuity.gaps, continuity.chains, continuity.unlinked)
}

#[test]
fn a_deleted_line_is_a_gap_and_a_finding_only_when_journals_should_be_complete() {
    let mut journal = journal();
    assert_eq!(links(&journal, Query::new()), (0, 1, 0));
    assert!(ask(&journal, Query::new().complete()).is_valid());
    let fork = sign_on("09", "a", action().previous(Some(journal[2].id())));
    journal.push(fork);
    assert_eq!(links(&journal, Query::new()), (0, 2, 0));
    journal.remove(2);
    journal.push(sign_on("10", "a", action()));
    assert_eq!(links(&journal, Query::new()), (1, 3, 1));
    assert!(audit(&journal).is_valid());
    assert_eq!(summary(&ask(&journal, Query::new().complete())).2, [("gap", 3), ("unlinked", 7)]);
    journal.reverse();
    assert_eq!(links(&journal, Query::new()), (1, 3, 1));
}

#[test]
fn a_gap_counts_if_the_missing_receipt_might_have_been_selected() {
    let gaps_without = |day: usize, query| {
        let mut journal = journal();
        journal.remove(day - 1);
        links(&journal, query).0
    };
    assert_eq!([1, 2, 3, 5].map(|day| gaps_without(day, days(3, 4))), [0, 1, 1, 0]);
    assert_eq!(gaps_without(3, matching(&[(Field::Requester, "acme")])), 1);
    assert_eq!(gaps_without(3, matching(&[(Field::Performer, "b")])), 0);
    assert_eq!(links(&journal()[3..], days(1, 3)).0, 1);
}

/// The tokens that a share totals for a root requester, and those that a survey picks.
fn tokens_of(receipts: &[&SignedReceipt], root_requester: &str) -> [Option<u64>; 2] {
    let query = matching(&[(Field::RootRequester, root_requester)]).share();
    let surveyed = Survey::of(receipts.iter().map(|it| it.as_str()), &query).finish(&query);
    let picked: Vec<_> = receipts.iter().filter(|it| surveyed.is_in_tree(it)).collect();
    [ask(receipts, query), ask(&picked, Query::new().share())].map(|it| it.totals().tokens.to_u64())
}

#[test]
fn a_finished_receipt_says_whose_tree_it_is_even_if_the_started_root_is_missing() {
    let [start, child, end, ..] = &two_customers()[..] else { unreachable!() };
    assert_eq!(tokens_of(&[child, end], "acme"), [Some(3); 2]);
    assert_eq!(tokens_of(&[child, end], ""), [Some(0); 2]);
    let report = ask(&[child, end], matching(&[(Field::RootRequester, "acme")]));
    assert_eq!(summary(&report), (0, 2, vec![("missing_parent", 1), ("missing_parent", 2)]));

    let usurper = sign_on("01", "b", costing(4).requester("globex").finishes(start, []));
    for receipts in [&[&usurper, child, end][..], &[start, &usurper, child, end]] {
        assert_eq!(tokens_of(receipts, "acme"), [Some(7); 2]);
        assert_eq!(tokens_of(receipts, "globex"), [Some(0); 2]);
    }
}

#[test]
fn a_caller_does_not_leave_its_bill_by_naming_a_parent_of_its_own() {
    let theirs = sign_on("01", "b", started());
    let plain = sign_on("02", "a", costing(1).requester("globex").parent(&theirs));
    let start = sign_on("02", "a", started().parent(&theirs));
    let bought = sign_on("03", "b", costing(2).requester("a").parent(&start));
    let end = sign_on("04", "a", costing(4).requester("acme").finishes(&start, []));
    let receipts = [&plain, &start, &bought, &end];
    assert_eq!(tokens_of(&receipts, "acme"), [Some(6); 2]);
    assert_eq!(tokens_of(&receipts, "globex"), [Some(1); 2]);
    assert_eq!(tokens_of(&receipts, ""), [Some(0); 2]);
    assert!(!ask(&receipts, matching(&[(Field::RootRequester, "acme")])).is_valid());
}

#[test]
fn only_the_roots_own_finish_names_the_root_requester() {
    let start = sign_on("01", "a", started().requester("gateway"));
    let inner = sign_on("02", "a", started().parent(&start));
    let inner_end = sign_on("03", "a", costing(1).requester("a").finishes(&inner, []));
    let other_tool = Action::local("x", "", "").unwrap().requester("a").finishes(&start, []);
    let other_tool = sign_on("04", "a", other_tool);
    let nameless_end = sign_on("05", "a", costing(2).finishes(&start, []));
    let receipts = [&start, &inner, &inner_end, &other_tool, &nameless_end];
    assert_eq!(tokens_of(&receipts, "gateway"), [Some(3); 2]);
    assert_eq!(tokens_of(&receipts, "a"), [Some(0); 2]);
}

#[test]
fn a_survey_leaves_out_a_tree_that_is_finished_for_two_requesters() {
    let start = sign_on("01", "a", started());
    let end = |day, name| sign_on(day, "a", action().requester(name).finishes(&start, []));
    let (acme, globex) = (end("02", "acme"), end("03", "globex"));
    let query = matching(&[(Field::RootRequester, "globex")]);
    for (receipts, is_disputed) in [
        (&[&start, &acme, &globex][..], true),
        (&[&acme, &globex], true),
        (&[&start, &globex], false),
    ] {
        let mut survey = Survey::of(receipts.iter().map(|it| it.as_str()), &query);
        let named = [start.id(), Hash::of("")].map(|id| survey.trees_named(&id.to_string()));
        assert_eq!(named, [1, 0]);
        let trusting = Survey::of(receipts.iter().map(|it| it.as_str()), &query).finish(&query);
        assert!(trusting.is_in_tree(&globex));
        assert!(survey.leave_out_disputed().into_iter().eq(is_disputed.then(|| start.id())));
        assert_eq!(survey.finish(&query).is_in_tree(&globex), !is_disputed);
    }
}
