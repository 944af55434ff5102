//! The rules that decide the gate's verdict, with no files and no commands.

mod acceptance;
mod journal;
mod order;

use std::{collections::BTreeMap, error::Error};

use vitni::{
    Expect, Hash, Keyring, Performer, Receipt, SigningKey, Verifier,
    bundle::Bundle,
    content::ContentStore,
    input::{self, Found},
    keys::Algorithm,
    log::Entry,
};
use vitni_gate::rules::{
    CheckSet, CheckState, Decision, Definition, Ending, Gate, GateReport, History, InputFile,
    Manifest, ProjectFiles, RunOutcome,
};

use journal::{Journal, ended, signer, spoiled, wrapped};

/// Which of two checks ran, on which of two versions of the input, and whether it passed.
type Run = (usize, u8, bool);

const BOTH_PASS: [Run; 2] = [(0, 0, true), (1, 0, true)];

fn checks() -> [Definition; 2] {
    ["unit", "lint"]
        .map(|name| Definition::new(name, vec!["true".into()], vec!["*".into()], "srv").unwrap())
}

fn file(content: impl AsRef<[u8]>) -> InputFile {
    InputFile { hash: Hash::of(content), link: None }
}

fn manifest(check: &Definition, version: u8) -> Manifest<'_> {
    Manifest::new(check, [("file".into(), file([version]))].into())
}

/// Judges both checks, on the first version of the input.
fn judge(journal: &Journal, set_up: impl FnOnce(Gate) -> Gate) -> GateReport {
    journal.ask(|gate| set_up(gate).judge(&checks().each_ref().map(|check| manifest(check, 0))))
}

fn with_log(journal: &Journal, entries: &[String], checked: Result<(), String>) -> GateReport {
    judge(journal, |mut gate| {
        gate.compare_log("log", |compare| {
            entries.iter().for_each(|signed| compare(&Entry::of(signed).unwrap()));
            checked
        });
        gate
    })
}

#[test]
fn no_checks_are_never_ready() {
    assert_eq!(Journal::default().ask(|gate| gate.judge(&[])).verdict, Decision::Blocked);
}

#[test]
fn a_bundles_mark_for_a_line_is_not_the_line_that_a_log_holds() {
    let (Journal { lines, .. }, mut bundle) = (Journal::of(&BOTH_PASS), Bundle::new());
    bundle.add_fault(Some(Hash::of(&lines[0]))).unwrap();
    bundle.add(&lines[1], None).unwrap();
    let journal = Journal { lines: vec![bundle.to_json()], ..Journal::default() };
    assert!(with_log(&journal, &lines[..1], Ok(())).log_faults.concat().starts_with("withheld"));
}

#[test]
fn a_journal_that_lacks_a_logged_line_or_whose_log_fails_is_blocked() {
    let journal = Journal::of(&BOTH_PASS);
    assert_eq!(with_log(&journal, &journal.lines, Ok(())).verdict, Decision::Ready);
    assert_eq!(with_log(&journal, &journal.lines, Err("bad".into())).verdict, Decision::Blocked);
    let report = with_log(&journal, &journal.clone().run(&(0, 0, false)).lines, Ok(()));
    assert_eq!(report.verdict, Decision::Blocked);
    assert!(report.log_faults.concat().contains("lacks 1 of"), "{report:?}");
}

#[test]
fn a_check_has_a_plain_name_and_keeps_its_command_and_inputs() {
    let named = |name: &str| Definition::of_whole_project(name, vec!["true".into()], "srv").is_ok();
    assert_eq!(["a-1.b", "", "vitni/accept"].map(named), [true, false, false]);
    let [unit, _] = checks();
    assert_eq!((unit.command(), unit.inputs()), (&["true".into()][..], Some(&["*".into()][..])));
}

#[test]
fn a_manifest_is_canonical_and_a_report_has_what_a_run_signed() {
    let ([unit, _], mut outcome) = (checks(), ended(3));
    let files = BTreeMap::from(["\u{e000}", "\u{1f600}"].map(|path| (path.into(), file(""))));
    let manifest = Manifest::new(&unit, files.clone());
    assert_eq!(manifest.files(), &files);
    (outcome.commit, outcome.hidden) = (Some("c0ffee".into()), vec!["conftest.py".into()]);
    let journal = Journal::default().run_by("srv", &manifest, &outcome);
    let text = &journal.documents[0];
    assert!(text.find('\u{1f600}') < text.find('\u{e000}'), "{text}");

    let report = journal.ask(|gate| gate.judge_runs(&manifest));
    assert_eq!(report.ending(), Some(outcome.ending));
    assert_eq!((report.run_commit, report.hidden), (outcome.commit, outcome.hidden));
    assert!(report.details.concat().ends_with("hid 1 path from the run"), "{:?}", report.details);
}
