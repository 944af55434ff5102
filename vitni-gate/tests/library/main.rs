//! The gate's verdicts, and its order against a plain list of what really happened.

mod acceptance;

use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use vitni::{
    Expect, Hash, Keyring, Performer, Receipt, SigningKey, Verifier, bundle::Bundle,
    content::ContentStore, input, keys::Algorithm, log::Entry,
};
use vitni_gate::rules::{
    CheckSet, CheckState, Decision, Definition, Ending, Gate, GateReport, History, InputFile,
    Manifest, ProjectFiles, RunOutcome,
};

fn performer() -> Performer {
    Performer::new("srv", "k1", SigningKey::from_secret(Algorithm::EdDsa, &[7; 32]).unwrap())
}

/// Which of two checks ran, on which of two versions of the input, and whether it passed.
type Run = (usize, u8, bool);

fn runs() -> impl Strategy<Value = Vec<Run>> {
    vec((0..2_usize, 0..2_u8, prop::bool::weighted(0.7)), 1..12)
}

fn checks() -> [Definition; 2] {
    ["unit", "lint"]
        .map(|name| Definition::new(name, vec!["true".into()], vec!["*".into()], "srv").unwrap())
}

fn manifest(check: &Definition, version: u8) -> Manifest<'_> {
    Manifest::new(
        check,
        [("file".into(), InputFile { hash: Hash::of([version]), link: None })].into(),
    )
}

fn journal(runs: &[Run]) -> Vec<String> {
    let (signer, checks, mut lines) = (performer(), checks(), Vec::new());
    for &(check, version, passed) in runs {
        let records = input::records(lines.join("\n").as_bytes());
        let history = input::with_receipts(&records, |found| History::of_signer(found, &signer));
        let outcome = RunOutcome::new(Ending::Code((!passed).into()), Hash::of(""), Hash::of(""));
        let draft = history.run("srv", &manifest(&checks[check], version), &outcome).unwrap();
        lines.push(String::from(signer.sign(draft.action).unwrap()));
    }
    lines
}

/// On the first version of the input.
fn judge(lines: &[String], set_up: impl FnOnce(Gate) -> Gate) -> GateReport {
    let (mut keyring, checks) = (Keyring::new(), checks());
    keyring.trust(&performer()).unwrap();
    input::with_receipts(&input::records(lines.join("\n").as_bytes()), |found| {
        let history = History::verify(found, &Verifier::new(keyring), &Expect::any());
        set_up(Gate::new(&history)).judge(&checks.each_ref().map(|check| manifest(check, 0)))
    })
}

fn decision(lines: &[String]) -> Decision {
    judge(lines, |gate| gate).verdict
}

fn truth(runs: &[Run]) -> Decision {
    match [0, 1].map(|check| runs.iter().rfind(|run| (run.0, run.1) == (check, 0)).map(|run| run.2))
    {
        [Some(true), Some(true)] => Decision::Ready,
        [Some(false), _] | [_, Some(false)] => Decision::Rejected,
        _ => Decision::Blocked,
    }
}

/// Adds to a journal `srv`'s acceptance of both checks.
fn accepted(mut lines: Vec<String>) -> Vec<String> {
    let (signer, checks) = (performer(), checks());
    let no_files = Default::default();
    let set = CheckSet::new(checks.iter().map(|check| (check, &no_files)));
    let files = ProjectFiles::new(no_files, |_| false);
    for check in &checks {
        let records = input::records(lines.join("\n").as_bytes());
        let history = input::with_receipts(&records, |found| History::of_signer(found, &signer));
        let draft = history.accept("srv", check, &set, &files).unwrap();
        lines.push(signer.sign(draft.action).unwrap().into());
    }
    lines
}

const BOTH_PASS: [Run; 2] = [(0, 0, true), (1, 0, true)];

#[test]
fn an_approver_has_to_accept_each_check_and_a_failure_outranks_that() {
    let states = |lines: &[String]| {
        let report = judge(lines, |gate| gate.approver("srv"));
        (report.checks[0].state, report.verdict)
    };
    assert_eq!(states(&journal(&BOTH_PASS)), (CheckState::NotAccepted, Decision::Blocked));
    assert_eq!(states(&accepted(journal(&BOTH_PASS))), (CheckState::Passed, Decision::Ready));
    assert_eq!(states(&journal(&[(0, 0, false)])), (CheckState::Failed, Decision::Rejected));
}

#[test]
fn a_bundles_mark_for_a_line_is_not_the_line_that_a_log_holds() {
    let (lines, mut bundle) = (journal(&BOTH_PASS), Bundle::new());
    bundle.add_fault(Some(Hash::of(&lines[0]))).unwrap();
    bundle.add(&lines[1], None).unwrap();
    let report = judge(&[bundle.to_json()], |mut gate| {
        gate.compare_log("log", |compare| {
            compare(&Entry::of(&lines[0]).unwrap());
            Ok::<_, String>(())
        });
        gate
    });
    assert!(report.log_faults.concat().starts_with("withheld"));
}

#[test]
fn a_journal_that_lacks_a_logged_line_or_whose_log_fails_is_blocked() {
    let logged = journal(&[BOTH_PASS[0], BOTH_PASS[1], (0, 0, false)]);
    let with_log = |entries: &[String], checked: Result<(), String>| {
        let report = judge(&logged[..2], |mut gate| {
            gate.compare_log("log", |compare| {
                entries.iter().for_each(|signed| compare(&Entry::of(signed).unwrap()));
                checked
            });
            gate
        });
        (report.verdict, report.log_faults.concat())
    };
    assert_eq!(with_log(&logged[..2], Ok(())).0, Decision::Ready);
    assert_eq!(with_log(&logged[..2], Err("damaged".into())).0, Decision::Blocked);
    let (decision, fault) = with_log(&logged, Ok(()));
    assert!(decision == Decision::Blocked && fault.contains("lacks 1 of"), "{fault}");
}

struct Kept(Vec<String>);

impl ContentStore for Kept {
    fn get(
        &self,
        hash: &Hash,
    ) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.0.iter().find(|text| Hash::of(text) == *hash).map(|text| text.clone().into()))
    }
}

#[test]
fn a_stale_run_is_explained_by_its_documents_in_a_store_or_a_bundle() {
    let (signer, [check, _]) = (performer(), checks());
    let outcome = RunOutcome::new(Ending::Code(0), Hash::of(""), Hash::of(""));
    let draft =
        History::of_signer(&[], &signer).run("srv", &manifest(&check, 1), &outcome).unwrap();
    let (signed, kept) = (signer.sign(draft.action).unwrap(), Kept(draft.documents.into()));
    let mut bundle = Bundle::new();
    bundle.add(&signed, None).unwrap();
    bundle.add_content(&Receipt::read_unverified(&signed).unwrap(), &kept).unwrap();

    input::with_receipts(&input::records(bundle.to_json().as_bytes()), |found| {
        let history = History::of_signer(found, &signer);
        let gate = || Gate::new(&history);
        let changes = [gate(), gate().documents_in(&kept), gate().documents_with(found)]
            .map(|gate| gate.judge(&[manifest(&check, 0)]).checks[0].changes.len());
        assert_eq!(changes, [0, 1, 1]);
    });
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn moving_and_repeating_lines_changes_no_verdict(
        runs in runs(),
        moves in vec(any::<(Index, Index, bool)>(), 0..8),
    ) {
        let mut lines = journal(&runs);
        for (from, to, is_copy) in moves {
            let from = from.index(lines.len());
            let line = if is_copy { lines[from].clone() } else { lines.remove(from) };
            lines.insert(to.index(lines.len() + 1), line);
        }
        prop_assert_eq!(decision(&lines), truth(&runs));
    }

    #[test]
    fn no_journal_is_ready_that_has_lost_lines_but_not_its_last(
        runs in runs(),
        losses in vec(any::<(Index, bool)>(), 1..4),
    ) {
        let mut lines = journal(&[&runs[..], &[(1, 0, true)]].concat());
        for (place, is_deleted) in losses {
            lines[place.index(runs.len())].truncate(if is_deleted { 0 } else { 200 });
        }
        prop_assert_ne!(decision(&lines), Decision::Ready);
    }
}
