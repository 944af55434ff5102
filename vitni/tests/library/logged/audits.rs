//! What an audit learns from a log and from proofs.

use vitni::{
    audit::{Audit, CAVEATS, ComparedLog, Report},
    verdict::Verdict,
};

use super::*;

fn audit(results: impl IntoIterator<Item = Result<Verified, Rejection>>) -> Audit {
    let mut audit = Audit::new();
    (1..).zip(results).for_each(|(line, result)| audit.add("file", &Verdict { line, result }));
    audit
}

/// An audit of receipt 0, compared with a log of the receipts with these numbers.
fn compared(logged: &[u32], is_partial: bool, fault: Option<&str>) -> Report {
    let world = World::new();
    let proof =
        world.prove(&receipt(0), vitni::Receipt::read_unverified(&receipt(0)).unwrap().ts, &[]);
    let mut audit = audit([world.verify(&receipt(0), &proof, 0)]);
    let checkpoint = world.log.sign(logged.len() as u64, merkle::empty(), day(1));
    let mut log = ComparedLog::new("log", &checkpoint, is_partial);
    for (index, &number) in (0..).zip(logged) {
        log.compare(&mut audit, index, &Entry::of(&receipt(number)).unwrap());
    }
    log.fault = fault.map(String::from);
    audit.add_log(log);
    audit.finish()
}

fn findings(report: &Report) -> Vec<(Reason, u64, Option<Hash>)> {
    report.findings().map(|it| (it.reason, it.source.line, it.receipt_id)).collect()
}

fn says(report: &Report, words: &str) -> bool {
    report.caveats().any(|caveat| caveat.contains(words))
}

#[test]
fn a_logged_receipt_that_the_input_lacks_is_withheld() {
    assert!(compared(&[0], false, None).is_valid());
    let report = compared(&[0, 1, 1], false, None);
    let id = Entry::of(&receipt(1)).unwrap().receipt_id;
    assert_eq!(findings(&report), [(Reason::Withheld, 1, Some(id))]);
    assert_eq!((report.is_valid(), report.logs()[0].absent, report.notes().count()), (false, 2, 0));
}

#[test]
fn what_a_part_of_a_log_lacks_is_one_note() {
    assert_eq!(compared(&[0], true, None).notes().count(), 0);
    let report = compared(&[0, 1, 2], true, None);
    let notes: Vec<_> = report.notes().map(|note| note.detail).collect();
    assert!(report.is_valid());
    assert_eq!(notes, ["the input lacks the receipts of 2 of the log's 3 entries"]);
}

#[test]
fn a_log_that_fails_is_a_finding_and_its_entries_accuse_nobody() {
    for is_partial in [false, true] {
        let report = compared(&[0, 1], is_partial, Some("a tile is damaged"));
        assert_eq!(findings(&report), [(Reason::BadLog, 2, None)]);
    }
}

#[test]
fn a_report_says_what_it_cannot_show_with_no_log_a_whole_one_or_a_part() {
    assert!(audit([]).finish().caveats().eq(CAVEATS));
    for (is_partial, words) in [(false, "never logged"), (true, "only part of the log")] {
        let report = compared(&[0], is_partial, None);
        assert!(says(&report, words) && !says(&report, "Without a log"));
        assert_eq!(report.caveats().count(), CAVEATS.len());
    }
}

#[test]
fn a_receipt_is_proved_once_whichever_of_its_copies_have_proofs() {
    let (world, signed) = (World::new(), receipt(0));
    let plain = world.verifier(0).verify(&signed, &Expect::any());
    let proved = world.verify(&signed, &world.prove(&signed, day(1), &[]), 0);
    for (copies, expected) in [
        ([&plain, &plain], 0),
        ([&plain, &proved], 1),
        ([&proved, &plain], 1),
        ([&proved, &proved], 1),
    ] {
        assert_eq!(audit(copies.map(Clone::clone)).finish().proved(), expected);
    }
}

#[test]
fn a_report_says_when_receipts_rest_on_the_logs_clock_or_were_logged_late() {
    let mut retired = World::new();
    retired.keyring.retire("srv", "EdDSA", day(1)).unwrap();
    for (world, expected) in [
        (World::new(), [false, false]),
        (World::revoked(Revocation::Since(day(5))), [true, false]),
        (retired, [false, true]),
    ] {
        let verify = |signed: String| world.verify(&signed, &world.prove(&signed, day(2), &[]), 0);
        let report = audit([0, 1].map(receipt).map(verify)).finish();
        assert_eq!(["can backdate", "not_after"].map(|words| says(&report, words)), expected);
    }
}

#[test]
fn one_proof_does_for_every_copy_of_a_receipt() {
    let (world, signed) = (World::new(), required(0));
    let proved = vitni::bundle::envelope(&signed, Some(&world.prove(&signed, day(1), &[])));
    let reasons = |lines: &[&str]| {
        let report = audit(world.check_file(&lines.join("\n"))).finish();
        report.findings().map(|it| it.reason).collect::<Vec<_>>()
    };
    assert_eq!(reasons(&[&signed, &proved, &signed]), []);
    assert_eq!(reasons(&[&proved, &required(1)]), [Reason::ProofRequired]);
    let badly_proved = vitni::bundle::envelope(&signed, Some("no proof"));
    assert_eq!(reasons(&[&proved, &badly_proved]), [Reason::BadProof]);
}

#[test]
fn a_receipt_that_a_log_lacks_or_holds_at_the_wrong_time_is_noted() {
    let kinds = |report: Report| report.notes().map(|it| it.reason.as_str()).collect::<Vec<_>>();
    let (world, signed) = (World::new(), receipt(0));
    let ts = vitni::Receipt::read_unverified(&signed).unwrap().ts.unix_millis();
    let logged_after = |seconds: &[i64]| {
        let time = |seconds| vitni::Timestamp::from_unix_millis(ts + seconds * 1000).unwrap();
        let proved =
            |seconds: &i64| world.verify(&signed, &world.prove(&signed, time(*seconds), &[]), 0);
        kinds(audit(seconds.iter().map(proved)).finish())
    };
    assert!([&[86_400][..], &[-300], &[90_000, 5]].iter().all(|it| logged_after(it).is_empty()));
    assert_eq!(logged_after(&[86_401]), ["logged_late"]);
    assert_eq!(logged_after(&[-301]), ["dated_after_logging"]);

    let mut unlogged = audit(world.check_file(&signed));
    unlogged.add_log(ComparedLog::new("log", &world.log.sign(0, merkle::empty(), day(1)), false));
    assert_eq!(kinds(unlogged.finish()), ["not_logged"]);
}

#[test]
fn in_a_period_the_logs_entries_decide_what_is_counted() {
    let world = World::new();
    let checkpoint = world.log.sign(9, merkle::empty(), day(1));
    let verdict = |number| {
        let signed = receipt(number);
        world.verify(&signed, &world.prove(&signed, day(1), &[]), 0)
    };
    let mut log = ComparedLog::new("log", &checkpoint, false);
    assert!(!log.defers(&verdict(0).unwrap()));
    log.after = Some(5);
    assert_eq!(log.period(), Some(5..9));
    assert!(
        log.defers(&verdict(0).unwrap())
            && !log.defers(&world.check_file(&receipt(0)).remove(0).unwrap())
    );

    // Both proofs claim the index 1, and the period holds only the second receipt.
    let mut audit = Audit::new();
    (0..2).for_each(|number| {
        audit.add_context("file", &Verdict { line: 1, result: verdict(number) })
    });
    log.compare(&mut audit, 7, &Entry::of(&receipt(1)).unwrap());
    audit.add_log(log);
    let report = audit.finish();
    assert_eq!((report.totals().receipts, report.context().receipts), (1, 1));
    assert!(report.is_valid() && says(&report, "one period"));
}

#[test]
fn an_audit_of_nothing_is_valid_only_if_a_whole_log_shows_that_there_was_nothing() {
    let world = World::new();
    let with_log = |mut audit: Audit, is_partial| {
        let checkpoint = world.log.sign(0, merkle::empty(), day(1));
        audit.add_log(ComparedLog::new("log", &checkpoint, is_partial));
        audit
    };
    assert!(with_log(audit([]), false).finish().is_valid());
    assert!(!with_log(audit([]), true).finish().is_valid() && !audit([]).finish().is_valid());
    let unselected = with_log(audit(world.check_file(&receipt(0))), false);
    assert!(!unselected.answer(vitni::audit::Query::new().from(day(1))).is_valid());
}

#[test]
fn a_receipt_that_was_excused_its_witnesses_belongs_to_no_period() {
    let (world, signed) = (World::new(), receipt(0));
    let proof = world.prove(&signed, day(1), &[(0, day(1))]);
    let period = |origin, until| {
        let mut log =
            ComparedLog::new("log", &Log::new(origin).sign(2, merkle::empty(), day(1)), false);
        log.until = until;
        log
    };
    let excused = world.verify(&signed, &proof, 0).unwrap();
    let periods = [(ORIGIN, Some(1)), (ORIGIN, Some(2)), (ORIGIN, None), ("other", Some(1))];
    let is_later = periods.map(|(origin, until)| period(origin, until).ends_before(&excused));
    assert_eq!(is_later, [true, false, false, false]);

    for (witnesses, is_valid) in [(0, false), (1, true)] {
        let (mut audit, mut log) = (Audit::new(), period(ORIGIN, Some(1)));
        let verified = world.verify(&signed, &proof, witnesses).unwrap();
        audit.keep_out_unless_witnessed(&verified);
        audit.add_context("file", &Verdict { line: 1, result: Ok(verified) });
        log.compare(&mut audit, 0, &Entry::of(&signed).unwrap());
        audit.add_log(log);
        assert_eq!(audit.finish().is_valid(), is_valid);
    }
}

/// A journal of three receipts, each of which names the one before.
fn journal() -> Vec<String> {
    let mut previous = None;
    let next = |number| {
        let signed = sign(support::action().previous(previous), number);
        previous = Some(Entry::of(&signed).unwrap().receipt_id);
        signed
    };
    (0..3).map(next).collect()
}

#[test]
fn a_link_to_a_receipt_before_the_period_is_no_gap() {
    let (world, journal) = (World::new(), journal());
    for (after, is_partial, is_in_period, gaps) in [
        (Some(2), false, false, 0),
        (Some(1), false, true, 1),
        (Some(2), true, false, 1),
        (Some(0), false, false, 1),
        (None, false, false, 1),
    ] {
        let mut audit = audit(world.check_file(&journal[2]));
        let checkpoint = world.log.sign(3, merkle::empty(), day(1));
        let mut log = ComparedLog::new("log", &checkpoint, is_partial);
        log.after = after;
        if is_in_period {
            log.compare(&mut audit, 1, &Entry::of(&journal[1]).unwrap());
        }
        audit.add_log(log);
        assert_eq!(audit.finish().continuity().gaps, gaps, "{after:?} {is_partial}");
    }
}

#[test]
fn only_unbroken_links_stand_in_for_a_log_among_the_caveats() {
    let (world, journal, unlinked) = (World::new(), journal(), receipt(3));
    for (receipts, expected) in [
        (&[&journal[0], &journal[1]][..], [false, true]),
        (&[&journal[0], &journal[2]], [true, true]),
        (&[&journal[0], &unlinked], [true, true]),
        (&[&unlinked], [true, false]),
    ] {
        let report = audit(receipts.iter().flat_map(|signed| world.check_file(signed))).finish();
        assert_eq!(["Without a log", "end of a chain"].map(|it| says(&report, it)), expected);
    }
}

#[test]
fn only_a_selected_receipt_with_a_proof_counts_as_proved() {
    let (world, mut audit) = (World::new(), Audit::new());
    let proved = |signed: String| {
        let result = world.verify(&signed, &world.prove(&signed, day(1), &[]), 0);
        Verdict { line: 1, result }
    };
    audit.add("file", &Verdict { line: 1, result: world.check_file(&receipt(0)).remove(0) });
    audit.add_context("file", &proved(receipt(1)));
    audit.add("file", &proved(receipt(2)));
    assert_eq!(audit.finish().proved(), 1);
}
