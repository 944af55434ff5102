//! What an acceptance holds for, with the files `code` and `test`, of which `code` is editable.

use std::collections::BTreeMap;

use vitni_gate::rules::NextReceipt;

use super::*;

fn files(code: &str, test: &str) -> ProjectFiles {
    let file = |text| InputFile { hash: Hash::of(text), link: None };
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

/// A journal of `srv`'s, and its documents.
struct Approver(Vec<String>, Kept);

impl Approver {
    fn new() -> Self {
        Self(Vec::new(), Kept(Vec::new()))
    }

    fn history(&self) -> History {
        let records = input::records(self.0.join("\n").as_bytes());
        input::with_receipts(&records, |found| History::of_signer(found, &performer()))
    }

    fn add(&mut self, next: NextReceipt) {
        self.0.push(performer().sign(next.action).unwrap().into());
        self.1.0.extend(next.documents);
    }

    /// Accepts the files as `old`, out of sight of any earlier receipt.
    fn accept(mut self, check: &Definition, set: &[&str]) -> Self {
        let files = files("old", "old");
        self.add(History::default().accept("srv", check, &set_of(set), &files).unwrap());
        self
    }

    /// Whether the check is accepted, and the report's notes and changed files.
    fn judge(&self, check: &Definition, files: Option<ProjectFiles>) -> (bool, String, String) {
        let history = self.history();
        let gate = Gate::new(&history).documents_in(&self.1);
        let report = gate.judge_acceptance("srv", check, files.as_ref());
        assert_eq!(report.has_earlier, !self.0.is_empty());
        let changed: Vec<_> = report.changes.iter().map(|change| &*change.path).collect();
        (report.acceptance.is_some(), report.details.concat(), changed.join(" "))
    }
}

#[track_caller]
fn assert_refused(judged: (bool, String, String), note: &str, changed: &str) {
    assert!(!judged.0 && judged.1.contains(note) && judged.2 == changed, "{judged:?}");
}

#[test]
fn an_acceptance_holds_while_the_fixed_files_are_the_same_and_never_without_them() {
    let check = whole_project("unit");
    assert_eq!(files("", "").paths().collect::<Vec<_>>(), ["code", "test"]);
    assert_refused(Approver::new().judge(&check, Some(files("old", "old"))), "no acceptance", "");
    let mut approver = Approver::new().accept(&check, &[]);
    assert_eq!(approver.judge(&check, Some(files("new", "old"))), (true, "".into(), "".into()));
    assert_refused(approver.judge(&check, Some(files("new", "new"))), "not editable", "test");
    assert_refused(approver.judge(&check, None), "not editable", "");

    let mut other = check.clone();
    other.editable = Some(vec!["**".into()]);
    assert_refused(approver.judge(&other, Some(files("new", "new"))), "definition", "code test");
    approver.1.0.clear();
    assert_eq!(approver.judge(&check, Some(files("new", "old"))), (true, "".into(), "".into()));
    assert_refused(approver.judge(&check, Some(files("old", "new"))), "missing or damaged", "");
    approver.add(approver.history().withdraw("srv", "unit", &set_of(&[])).unwrap().unwrap());
    assert_refused(approver.judge(&check, Some(files("old", "old"))), "withdrew", "");
}

#[test]
fn with_inputs_alone_every_change_is_allowed_and_listed() {
    let [check, _] = checks();
    let judged = Approver::new().accept(&check, &[]).judge(&check, Some(files("new", "new")));
    assert_eq!(judged, (true, "".into(), "code test".into()));
}

#[test]
fn sets_that_were_accepted_side_by_side_hold_only_together() {
    let approver =
        Approver::new().accept(&whole_project("a"), &["a"]).accept(&whole_project("b"), &["b"]);
    let history = approver.history();
    let judge =
        |names| Gate::new(&history).documents_in(&approver.1).judge_set("srv", &set_of(names));
    assert!(judge(&["a", "b"]).acceptance.is_some());
    assert_eq!(judge(&["a"]).details, [r#"the check "b" was removed"#]);
    assert_eq!(judge(&["a", "b", "c"]).details, [r#"the check "c" was added"#]);
    assert!(Gate::new(&history).judge_set("srv", &set_of(&["a", "b"])).acceptance.is_none());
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
