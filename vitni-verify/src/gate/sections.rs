//! What the text and Markdown reports say. Nothing here is escaped yet.

use vitni_gate::rules::{CheckReport, CheckState, Definition, GateReport, SetReport, SignedBy};

use crate::output::{count, grouped};

/// How many changed files, rejected lines or corrections are listed. JSON has them all.
const SHOWN: usize = 20;

/// A label of ours, and text that may be anyone's.
pub(super) type Row = (&'static str, String);

pub(super) struct Section {
    /// A check's name, or words of ours.
    pub(super) title: String,
    pub(super) state: Option<(&'static str, CheckState)>,
    pub(super) rows: Vec<Row>,
}

pub(super) fn of(report: &GateReport) -> impl Iterator<Item = Section> {
    let checks = report.checks.iter().map(check);
    checks.chain(report.set.as_ref().map(set)).chain(journal(report))
}

/// The words after the verdict.
pub(super) fn summary(report: &GateReport) -> String {
    let mut parts: Vec<_> = (CheckState::ALL.iter())
        .map(|state| (report.checks.iter().filter(|it| it.state == *state).count(), word(*state)))
        .filter(|(number, _)| *number > 0)
        .map(|(number, state)| format!("{} {state}", count(number, "check")))
        .collect();
    if report.set.as_ref().is_some_and(|set| set.acceptance.is_none()) {
        parts.push("the set of checks is not accepted".into());
    }
    if !report.log_faults.is_empty() {
        parts.push("the log does not bear out the journal".into());
    }
    parts.join(", ")
}

fn word(state: CheckState) -> &'static str {
    if state == CheckState::NotAccepted { "not accepted" } else { state.as_str() }
}

/// All that an acceptance signs.
pub(super) fn whole_definition(check: &Definition) -> Vec<Row> {
    let mut rows = vec![
        ("command", words(check.command())),
        ("inputs", words(check.inputs())),
        ("performer", check.performer.clone()),
    ];
    rows.extend(check.approver.clone().map(|approver| ("approver", approver)));
    rows.extend(claims(check));
    rows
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
    rows.extend(abridged(check.changes.iter().map(|it| (it.kind.as_str(), it.path.clone()))));
    rows.push(("command", words(definition.command())));
    let files = count(check.files, "file");
    rows.push(("inputs", format!("{} ({files})", words(definition.inputs()))));
    rows.extend(check.run.as_ref().map(|run| ("run by", signer(run))));
    rows.extend(check.ending().map(|ending| ("ended with", ending.to_string())));
    rows.extend(check.acceptances.iter().map(|acceptance| ("accepted by", signer(acceptance))));
    rows.extend(claims(definition));
    Section { title: definition.name().into(), state: Some((word(*state), *state)), rows }
}

fn set(set: &SetReport) -> Section {
    let details = set.details.iter().map(|it| ("note", it.clone()));
    let (state, rows) = match &set.acceptance {
        Some(signed) => (("accepted", CheckState::Passed), vec![("accepted by", signer(signed))]),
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
