//! What an acceptance by `lead` holds for. The files are `code`, which is editable, and `test`.

use CheckState::{Failed, NotAccepted, Passed, Stale};
use vitni::{Cause, Status};

use super::*;

const BOTH: &[&str] = &["unit", "lint"];

fn files(code: &str, test: &str) -> ProjectFiles {
    let files = BTreeMap::from([("code".into(), file(code)), ("test".into(), file(test))]);
    ProjectFiles::new(files, |path| path == "code")
}

fn whole_project(name: &str) -> Definition {
    Definition::of_whole_project(name, vec!["true".into()], "srv").unwrap()
}

fn set_of(names: &[&str]) -> CheckSet {
    let (checks, none) = (names.iter().map(|name| whole_project(name)), BTreeMap::new());
    CheckSet::new(checks.collect::<Vec<_>>().iter().map(|check| (check, &none)))
}

/// Whether a check is accepted, the report's notes, and the files that have changed.
type Judged = (bool, String, String);

impl Journal {
    fn accept_files(self, check: &Definition, set: &CheckSet, files: &ProjectFiles) -> Self {
        self.sign(&signer("lead", "k1"), |it| it.accept("lead", check, set, files).unwrap())
    }

    /// Accepts the files as `old`.
    fn accept(self, check: &Definition, set: &[&str]) -> Self {
        self.accept_files(check, &set_of(set), &files("old", "old"))
    }

    fn withdraw(self, check: &str) -> Self {
        let set = set_of(BOTH);
        self.sign(&signer("lead", "k1"), |it| it.withdraw("lead", check, &set).unwrap().unwrap())
    }

    fn judge(&self, check: &Definition, files: Option<ProjectFiles>) -> Judged {
        let report = self.ask(|gate| gate.judge_acceptance("lead", check, files.as_ref()));
        assert_eq!(report.has_earlier, !self.lines.is_empty());
        let changed: Vec<_> = report.changes.iter().map(|change| &*change.path).collect();
        (report.acceptance.is_some(), report.details.concat(), changed.join(" "))
    }

    /// Asserts why `unit` is not accepted or, given no words, that it is.
    #[track_caller]
    fn expect_refusal(self, words: &str) -> Self {
        let (is_accepted, notes, _) = self.judge(&checks()[0], None);
        assert!(is_accepted == words.is_empty() && notes.contains(words), "{notes}");
        self
    }
}

#[track_caller]
fn assert_refused(judged: Judged, note: &str, changed: &str) {
    assert!(!judged.0 && judged.1.contains(note) && judged.2 == changed, "{judged:?}");
}

#[test]
fn an_approver_has_to_accept_each_check_and_the_set_and_a_failure_outranks_that() {
    let [unit, lint] = checks();
    let states = |journal: Journal| {
        let report = judge(&journal, |gate| gate.approver("lead"));
        (report.checks[0].state, report.verdict)
    };
    let accepted = |set| Journal::of(&BOTH_PASS).accept(&unit, set).accept(&lint, set);
    assert_eq!(states(Journal::of(&BOTH_PASS)), (NotAccepted, Decision::Blocked));
    assert_eq!(states(accepted(BOTH)), (Passed, Decision::Ready));
    assert_eq!(states(accepted(&["unit"])), (Passed, Decision::Blocked));
    assert_eq!(states(Journal::of(&[(0, 0, false)])), (Failed, Decision::Rejected));
}

#[test]
fn an_acceptance_holds_while_the_fixed_files_are_the_same_and_never_without_them() {
    let (check, mut journal) = (whole_project("unit"), Journal::default());
    assert_eq!(files("", "").paths().collect::<Vec<_>>(), ["code", "test"]);
    assert_refused(journal.judge(&check, Some(files("old", "old"))), "no acceptance", "");
    journal = journal.accept(&check, &[]);
    assert_eq!(journal.judge(&check, Some(files("new", "old"))), (true, "".into(), "".into()));
    assert_refused(journal.judge(&check, Some(files("new", "new"))), "not editable", "test");
    assert_refused(journal.judge(&check, None), "not editable", "");

    let mut other = check.clone();
    other.editable = Some(vec!["**".into()]);
    assert_refused(journal.judge(&other, Some(files("new", "new"))), "definition", "code test");
    assert_refused(journal.judge(&other, Some(files("old", "new"))), "definition", "test");
    journal.documents.clear();
    assert_eq!(journal.judge(&check, Some(files("new", "old"))), (true, "".into(), "".into()));
    assert_refused(journal.judge(&check, Some(files("old", "new"))), "missing or damaged", "");
    assert_refused(
        journal.withdraw("unit").judge(&check, Some(files("old", "old"))),
        "withdrew",
        "",
    );
}

#[test]
fn with_inputs_alone_every_change_is_allowed_and_listed() {
    let [check, _] = checks();
    let judged = Journal::default().accept(&check, &[]).judge(&check, Some(files("new", "new")));
    assert_eq!(judged, (true, "".into(), "code test".into()));
}

#[test]
fn a_run_counts_only_among_fixed_files_that_are_current_or_were_accepted() {
    let [mut check, _] = checks();
    let inputs_alone = check.clone();
    (check.editable, check.approver) = (Some(vec!["code".into()]), Some("lead".into()));
    let among = |check, test| manifest(check, 0).in_project(files("", test));
    let ran = |check| Journal::default().run_by("srv", &among(check, "old"), &ended(0));
    ran(&inputs_alone).expect_of(&among(&inputs_alone, "new"), Passed, "");

    let (now, unaccepted) = (among(&check, "new"), "fixed files, which nobody accepted");
    let journal = ran(&check).expect_of(&among(&check, "old"), Passed, "");
    let by_other =
        |it: &History| it.accept("other", &check, &set_of(&[]), &files("", "old")).unwrap();
    let journal = journal.sign(&signer("other", "k1"), by_other).expect_of(&now, Stale, unaccepted);
    let journal = journal.accept(&check, &[]).expect_of(&now, Passed, "");
    journal.clone().edit(|it| it[2] = wrapped(&it[2])).expect_of(&now, Stale, unaccepted);
    journal.withdraw("unit").expect_of(&now, Stale, unaccepted);
}

#[test]
fn a_withdrawal_or_a_correction_holds_until_the_next_acceptance() {
    let [unit, _] = checks();
    let accepted = Journal::default().accept(&unit, BOTH).expect_refusal("");
    for withdrawn in [accepted.clone().withdraw("unit"), accepted.clone().correct("lead", 0)] {
        let history = withdrawn.found(|found| History::of_signer(found, &signer("lead", "k1")));
        assert!(history.withdraw("lead", "unit", &set_of(BOTH)).unwrap().is_none());
        let repeated = withdrawn.edit(|lines| lines.push(lines[0].clone()));
        let journal = repeated.expect_refusal("withdrew the acceptance, on line 2");
        journal.accept(&unit, BOTH).expect_refusal("");
    }
    accepted.edit(|it| it[0] = wrapped(&it[0])).expect_refusal("on line 1 fails verification");
}

#[test]
fn only_accepting_again_buries_a_withdrawal_that_is_damaged_or_deleted() {
    let [unit, lint] = checks();
    type Damage = fn(&str) -> String;
    let damages: [(Damage, _); 4] = [
        (spoiled, "may be a withdrawal"),
        (|line| line[..200].into(), "may be a withdrawal"),
        (wrapped, "on line 2 fails verification"),
        (|_| String::new(), "which is missing"),
    ];
    for (damage, words) in damages {
        let mut journal = Journal::default().accept(&unit, BOTH).withdraw("unit");
        if words == "which is missing" {
            journal = journal.accept(&lint, BOTH);
        }
        let journal = journal.edit(|lines| lines[1] = damage(&lines[1])).run(&BOTH_PASS[0]);
        journal.expect_refusal(words).accept(&unit, BOTH).expect_refusal("");
    }
}

#[test]
fn a_fault_that_is_plainly_no_withdrawal_leaves_an_acceptance_standing() {
    let [unit, lint] = checks();
    let accepted = || Journal::default().accept(&unit, BOTH);
    let run = |journal: Journal| journal.run_by("lead", &manifest(&unit, 0), &ended(0));
    let by_other = |it: &History| it.accept("other", &unit, &set_of(&[]), &files("", "")).unwrap();
    for journal in [run(accepted()), accepted().sign(&signer("other", "k1"), by_other)] {
        journal.edit(|lines| lines[1] = spoiled(&lines[1])).expect_refusal("");
    }
    accepted().accept(&lint, BOTH).edit(|it| it[1] = wrapped(&it[1])).expect_refusal("");
    run(run(accepted())).edit(|lines| drop(lines.remove(1))).expect_refusal("");
}

#[test]
fn sets_that_were_accepted_side_by_side_hold_only_together() {
    let alone = |name| Journal::default().accept(&whole_project(name), &[name]);
    let mut journal = alone("a").join(alone("b"));
    let judge = |it: &Journal, names| it.ask(|gate| gate.judge_set("lead", &set_of(names)));
    assert!(judge(&journal, &["a", "b"]).acceptance.is_some());
    assert_eq!(judge(&journal, &["a"]).details, [r#"the check "b" was removed"#]);
    assert_eq!(judge(&journal, &["a", "b", "c"]).details, [r#"the check "c" was added"#]);
    journal.documents.clear();
    assert!(judge(&journal, &["a", "b"]).acceptance.is_none());
}

#[test]
fn the_set_has_the_ignore_files_among_the_inputs() {
    let [unit, _] = checks();
    let set = |rules| {
        let paths = [".gitignore", "a/.gitignore", "a.gitignore", "code"];
        CheckSet::new([(&unit, &paths.map(|path| (path.into(), file(rules))).into())])
    };
    assert_eq!(set("old").names().collect::<Vec<_>>(), ["unit"]);
    assert_eq!(set("old").ignore_files().collect::<Vec<_>>(), [".gitignore", "a/.gitignore"]);
    let journal = Journal::default().accept_files(&unit, &set("old"), &files("", ""));
    let changes = |rules| journal.ask(|gate| gate.set_changes("lead", &set(rules))).len();
    assert_eq!(["old", "new"].map(changes), [0, 2]);
}

#[test]
fn editable_is_said_to_do_nothing_only_where_no_approver_is_demanded() {
    let (history, mut check) = (History::default(), whole_project("unit"));
    let is_noted = |gate: Gate, check: &Definition| {
        gate.judge(&[manifest(check, 0)]).checks[0].details.concat().contains("no effect")
    };
    assert!(!is_noted(Gate::new(&history), &check));
    check.editable = Some(Vec::new());
    assert!(is_noted(Gate::new(&history), &check));
    assert!(!is_noted(Gate::new(&history).approver("srv"), &check));
}

#[test]
fn an_acceptance_that_does_not_say_ok_accepts_nothing() {
    let ([unit, _], lead) = (checks(), signer("lead", "k1"));
    let journal = Journal::default().sign(&lead, |history| {
        let mut next = history.accept("lead", &unit, &set_of(BOTH), &files("", "")).unwrap();
        next.action = next.action.status(Status::Failed(Cause::InternalError));
        next
    });
    journal.expect_refusal("line 1");
}
