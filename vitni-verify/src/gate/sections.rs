//! What the text and Markdown reports say. Nothing here is escaped yet.

use std::collections::BTreeMap;

use vitni_gate::rules::{
    ChangeKind, CheckReport, CheckState, Definition, FileChange, GateReport, ProjectFiles,
    SetReport, SignedBy,
};

use crate::output::{count, grouped};

/// How many changed files, rejected lines or corrections are listed. JSON has them all.
const SHOWN: usize = 20;

/// A label of ours, and text that may be anyone's.
pub(super) type Row = (&'static str, String);

pub(super) struct Section {
    /// A check's name, or words of ours.
    pub(super) title: String,
    pub(super) state: Option<(String, CheckState)>,
    pub(super) rows: Vec<Row>,
}

pub(super) fn of(report: &GateReport) -> impl Iterator<Item = Section> {
    let checks = report.checks.iter().map(check);
    checks.chain(report.set.as_ref().map(set)).chain(journal(report))
}

/// The words after the verdict.
pub(super) fn summary(report: &GateReport) -> String {
    let mut numbers = BTreeMap::new();
    report.checks.iter().for_each(|check| *numbers.entry(check.state).or_insert(0) += 1);
    let mut parts: Vec<_> = (numbers.into_iter())
        .map(|(state, number)| format!("{} {}", count(number, "check"), word(state)))
        .collect();
    if report.set.as_ref().is_some_and(|set| set.acceptance.is_none()) {
        parts.push("the set of checks is not accepted".into());
    }
    if !report.log_faults.is_empty() {
        parts.push("the log does not bear out the journal".into());
    }
    parts.join(", ")
}

/// The line that follows the verdict in a git checkout. Git makes the id, so it needs no escaping.
pub(super) fn commit(report: &GateReport) -> Option<String> {
    let commit = report.commit.as_ref()?;
    Some(format!("The files are those of the working tree, at commit {commit}."))
}

fn word(state: CheckState) -> String {
    state.to_string().replace('_', " ")
}

/// All that an acceptance signs.
pub(super) fn whole_definition(check: &Definition) -> Vec<Row> {
    let mut rows = vec![("command", words(check.command())), ("inputs", inputs(check))];
    rows.extend(editable(check));
    rows.push(("performer", words(&check.performers)));
    rows.extend(check.approver.clone().map(|approver| ("approver", approver)));
    rows.extend(claims(check));
    rows
}

fn inputs(check: &Definition) -> String {
    check.inputs().map_or("the whole project".into(), words)
}

fn editable(check: &Definition) -> Option<Row> {
    let patterns = check.editable.as_deref().filter(|patterns| !patterns.is_empty());
    check.fixes_files().then(|| ("editable", patterns.map_or("nothing".into(), words)))
}

/// `12 files, 3 editable`. The file that declares the checks is a special case, and is
/// not counted as editable.
pub(super) fn editable_share(files: &ProjectFiles, config: Option<&str>) -> String {
    let editable = files.paths().filter(|path| files.is_editable(path) && Some(*path) != config);
    format!("{}, {} editable", count(files.paths().len(), "file"), grouped(editable.count()))
}

/// A row for each file that has changed since an acceptance.
pub(super) fn since_acceptance(changes: &[FileChange]) -> impl ExactSizeIterator<Item = Row> {
    changes.iter().map(change).map(|(label, path)| (label, path + " (since the acceptance)"))
}

fn change(change: &FileChange) -> Row {
    let label = match change.kind {
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Changed => "changed",
    };
    (label, change.path.clone())
}

fn claims(check: &Definition) -> [Row; 2] {
    [("establishes", &check.establishes), ("limits", &check.limits)]
        .map(|(label, text)| (label, text.as_deref().map_or("(not stated)", str::trim).into()))
}

/// Quoted where it would otherwise be unclear where one ends.
fn words(words: &[String]) -> String {
    let is_plain = |c: char| c.is_ascii_graphic() && !matches!(c, '"' | '\'' | '\\');
    let shown = words.iter().map(|word| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.clone(),
        false => format!("{word:?}"),
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn check(check: &CheckReport) -> Section {
    let CheckReport { definition, state, .. } = check;
    let mut rows: Vec<_> = check.details.iter().map(|detail| ("note", detail.clone())).collect();
    rows.extend(abridged(since_acceptance(&check.changes_since_acceptance)));
    rows.extend(abridged(check.changes.iter().map(change)));
    rows.extend(abridged(check.hidden.iter().map(|path| ("hidden", path.clone()))));
    rows.push(("command", words(definition.command())));
    let files = count(check.files, "file");
    rows.push(("inputs", format!("{} ({files})", inputs(definition))));
    rows.extend(editable(definition));
    rows.extend(check.run.as_ref().map(|run| ("run by", signer(run))));
    rows.extend(check.run_commit.clone().map(|commit| ("run at", format!("commit {commit}"))));
    rows.extend(check.ending().map(|ending| ("ended with", ending.to_string())));
    if let Some(last) = &check.last_lines {
        rows.extend(last.stdout.iter().map(|line| ("stdout", line.clone())));
        rows.extend(last.stderr.iter().map(|line| ("stderr", line.clone())));
    }
    rows.extend(check.acceptances.iter().map(|acceptance| ("accepted by", signer(acceptance))));
    rows.extend(claims(definition));
    Section { title: definition.name().into(), state: Some((word(*state), *state)), rows }
}

fn set(set: &SetReport) -> Section {
    let details = set.details.iter().map(|it| ("note", it.clone()));
    let (state, rows) = match &set.acceptance {
        Some(signed) => {
            (("accepted".into(), CheckState::Passed), vec![("accepted by", signer(signed))])
        }
        None => ((word(CheckState::NotAccepted), CheckState::NotAccepted), details.collect()),
    };
    Section { title: "The set of checks".into(), state: Some(state), rows }
}

fn journal(report: &GateReport) -> Option<Section> {
    let mut rows: Vec<_> = report.log_faults.iter().map(|fault| ("log", fault.clone())).collect();
    let rejected = report.rejected_lines.iter().rev();
    rows.extend(abridged(
        rejected.map(|it| ("rejected", format!("line {}: {}: {}", it.line, it.reason, it.detail))),
    ));
    rows.extend(abridged(report.corrections.iter().rev().map(|it| {
        let (kind, check, line, by) = (it.kind, &it.check, it.withdrawn.line, signer(&it.by));
        ("withdrawn", format!("the {kind} of {check} on line {line}, by {by}"))
    })));
    rows.extend(abridged(report.damaged_documents.iter().map(|name| {
        ("damaged", format!("the kept document {name}; run or accept again before you bundle it"))
    })));
    (!rows.is_empty()).then(|| Section { title: "The journal".into(), state: None, rows })
}

fn signer(signed: &SignedBy) -> String {
    let SignedBy { performer_id, kid, ts, line, .. } = signed;
    format!("{performer_id} (key {kid}) at {}, line {line}", ts.readable())
}

fn abridged(rows: impl ExactSizeIterator<Item = Row>) -> impl Iterator<Item = Row> {
    let more = rows.len().checked_sub(SHOWN).filter(|more| *more > 0);
    let more =
        more.map(|more| ("and", format!("{} more, which --format json lists", grouped(more))));
    rows.take(SHOWN).chain(more)
}
