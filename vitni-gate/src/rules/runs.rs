//! What the runs of one check say of its inputs as they are now.

use std::collections::BTreeSet;

use vitni::{Hash, Status, text::Quoted};

use super::{
    CheckReport, CheckState, Gate, Manifest, SignedBy, acceptance,
    extensions::{Accepted, RanIn},
    history::{Latest, Record},
    order::{RecordKind, Subject},
    outcome::KeptOutcome,
};

impl Gate<'_> {
    /// Judges a check by its runs alone, whether or not it is accepted.
    pub fn judge_runs(&self, manifest: &Manifest) -> CheckReport {
        let (history, check) = (self.history, manifest.definition);
        let subject = Subject { kind: RecordKind::Run, check: check.name().into() };
        let runs: Vec<_> = (history.all_about(&subject))
            .filter(|run| check.is_run_by(&run.receipt.performer_id))
            .collect();
        let allowed = self.allowed_fixed_files(manifest);
        let is_fresh = |run: &&Record| {
            let ran_among = |allowed: &BTreeSet<_>| {
                RanIn::of(&run.receipt).fixed.is_some_and(|it| allowed.contains(&it))
            };
            run.receipt.inputs_hash == manifest.hash && allowed.as_ref().is_none_or(ran_among)
        };
        let fresh: Vec<_> = runs.iter().copied().filter(is_fresh).collect();
        if fresh.is_empty() {
            return self.without_fresh_run(manifest, &subject, runs);
        }

        let failures = fresh.iter().filter(|run| self.evidence(run) == Ok(false)).count();
        let latest = self.deciding_runs(fresh);
        let gap = |performer: &String| history.gap(performer, |other| *other == subject, &latest);
        let gap = check.performers.iter().find_map(gap);
        let failed: Vec<_> =
            latest.records.iter().filter(|run| self.evidence(run) == Ok(false)).collect();
        // Of runs that were made side by side, the worst decides. If a line is missing, the order
        // is unknown, so a failure decides only when every candidate failed.
        if let Some(run) = failed.last()
            && (gap.is_none() || failed.len() == latest.records.len())
        {
            return self.report(manifest, CheckState::Failed, Some(run), Vec::new());
        }

        let mut doubts: Vec<_> =
            latest.records.iter().filter_map(|run| self.evidence(run).err()).collect();
        doubts.extend(gap.map(|(line, id)| {
            format!("line {line} follows {id}, which is missing, so the check has to run again")
        }));
        doubts.extend(
            history
                .rejected_since(&latest)
                .first()
                .map(|rejected| rejected.explain(", so the check has to run again")),
        );
        let state = if doubts.is_empty() { CheckState::Passed } else { CheckState::Missing };
        if state == CheckState::Passed && failures > 0 {
            doubts.push(format!("{failures} of the earlier runs on these same inputs failed"));
        }
        self.report(manifest, state, latest.records.last().copied(), doubts)
    }

    /// The hashes that the fixed files may have had during a run: their present hash, and any that
    /// was accepted and not withdrawn. Otherwise a file could disable the tests for one run, and then
    /// be deleted. None if the inputs' hash settles that.
    fn allowed_fixed_files(&self, manifest: &Manifest) -> Option<BTreeSet<Hash>> {
        let check = manifest.definition;
        let project = manifest.project.as_ref().filter(|_| check.fixes_more_than_inputs())?;
        let subject = acceptance::subject(check.name());
        let approvers = [check.approver.as_deref(), self.approver];
        let accepted = (self.history.all_about(&subject))
            .filter(|it| it.kid.is_some() && approvers.contains(&Some(&it.receipt.performer_id)))
            .filter(|it| self.history.withdrawal_of(it).is_none())
            .filter_map(|it| Accepted::of(&it.receipt).fixed);
        Some(accepted.chain([project.fixed_hash()]).collect())
    }

    /// The latest run of each performer. A failure by any of them counts, but a run that is no
    /// evidence does not spoil another performer's pass, since nobody else could repeat that run.
    fn deciding_runs<'a>(&'a self, fresh: Vec<&'a Record>) -> Latest<'a> {
        let latest = self.history.latest(fresh);
        let is_spoiled = |run: &&&Record| self.evidence(run).is_err();
        let spoiled: BTreeSet<_> =
            latest.records.iter().filter(is_spoiled).map(|run| &run.receipt.performer_id).collect();
        let counts = |run: &&Record| {
            !spoiled.contains(&run.receipt.performer_id) || self.evidence(run) == Ok(false)
        };
        if latest.records.iter().all(|run| spoiled.contains(&run.receipt.performer_id)) {
            return latest;
        }
        self.history.latest(latest.records.iter().copied().filter(counts).collect())
    }

    /// Whether a run passed, or why it is no evidence. Such a run still supersedes earlier runs, so
    /// that spoiling a run that is about to fail does not bring back an old pass.
    fn evidence(&self, run: &Record) -> Result<bool, String> {
        let why = match (self.history.withdrawal_of(run), run.receipt.outcome()) {
            (Some(by), _) => &format!("it was withdrawn on line {}", by.line),
            _ if run.kid.is_none() => "it fails verification",
            (None, Some(Status::Ok)) => return Ok(true),
            (None, Some(Status::Failed(_))) => return Ok(false),
            (None, Some(Status::Rejected(_))) => "the inputs changed while it ran",
            (None, Some(Status::Partial(_)) | None) => "it was interrupted",
        };
        Err(format!("the latest run is not evidence: {why}"))
    }

    fn without_fresh_run(
        &self,
        manifest: &Manifest,
        subject: &Subject,
        runs: Vec<&Record>,
    ) -> CheckReport {
        let Some(run) = self.history.latest(runs).records.pop() else {
            let mut detail =
                format!("there is no run by {}", manifest.definition.quoted_performers());
            if let Some(other) =
                self.history.all_about(subject).filter(|it| it.kid.is_some()).last()
            {
                detail +=
                    &format!("; those by {} do not count", Quoted(&other.receipt.performer_id));
            }
            return self.report(manifest, CheckState::Missing, None, [detail].into());
        };
        let since = self.read_kept(&run.receipt.inputs_hash, |kept| manifest.since(kept));
        let detail = match since {
            _ if run.receipt.inputs_hash == manifest.hash => {
                "the latest run was among other fixed files, which nobody accepted"
            }
            None => "the latest run was on other inputs, and its manifest is missing or damaged",
            Some((true, _)) => "the definition has changed since the latest run",
            Some((false, _)) => "the inputs have changed since the latest run",
        };
        CheckReport {
            changes: since.map(|(_, changes)| changes).unwrap_or_default(),
            ..self.report(manifest, CheckState::Stale, Some(run), [detail.into()].into())
        }
    }

    fn report(
        &self,
        manifest: &Manifest,
        state: CheckState,
        run: Option<&Record>,
        mut details: Vec<String>,
    ) -> CheckReport {
        let run = run.filter(|run| run.kid.is_some());
        let kept = |run: &Record| {
            self.read_kept(&run.receipt.outputs_hash, |kept| serde_json::from_str(kept.raw()).ok())?
        };
        let KeptOutcome { exit_status, signal, hidden, last_lines } =
            run.and_then(kept).unwrap_or_default();
        let ran_in = run.map(|run| RanIn::of(&run.receipt)).unwrap_or_default();
        if ran_in.hidden > 0 {
            let list = if hidden.is_empty() { ", whose list is missing or damaged" } else { "" };
            let paths = if ran_in.hidden == 1 { "path" } else { "paths" };
            let count = ran_in.hidden;
            details.push(format!("ignore rules that the project does not track hid {count} {paths} from the run{list}"));
        }
        CheckReport {
            name: manifest.definition.name().into(),
            definition: manifest.definition.clone(),
            files: manifest.files.len(),
            state,
            details,
            changes: Vec::new(),
            run: run.map(SignedBy::of),
            exit_status,
            signal,
            run_commit: ran_in.commit,
            hidden,
            last_lines,
            acceptances: Vec::new(),
            changes_since_acceptance: Vec::new(),
        }
    }
}
