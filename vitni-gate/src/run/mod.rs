//! Runs a check, and signs what came of it.

mod child;
mod signals;
mod snapshot;

use std::time::Instant;

use vitni::{Cost, Performer, Status, signing::SignedReceipt, text::Quoted};

use crate::{
    Definition, GateError, Project,
    files::Worktree,
    rules::{LastLines, Manifest, RunOutcome},
};
use snapshot::Snapshot;

/// How [`Project::run`] treats the command.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// Passes signals such as `SIGTERM` on to the command, so that a stopped run is still signed.
    /// Those signals no longer end this process, even after the run.
    pub relay_signals: bool,
    /// If the run does not pass, signs and keeps the last lines of its output, for the report to
    /// show. Whatever the command printed there can then be read by all who get `.vitni`.
    pub keep_output: bool,
}

/// A run that is now in the journal, whether it passed or not.
#[derive(Debug)]
#[non_exhaustive]
pub struct FinishedRun {
    /// The run's receipt.
    pub receipt: SignedReceipt,
    /// How the command ended.
    pub outcome: RunOutcome,
    /// How many input files the receipt covers.
    pub files: usize,
    /// How the inputs changed during the run, if they did, in words that are safe to print.
    pub disturbance: Option<String>,
}

impl Project {
    /// Runs a check's command, and adds a receipt for its inputs and its outcome to the journal.
    /// The command shares this process's stdin, and its output is copied to this process's.
    ///
    /// # Errors
    ///
    /// If the inputs cannot be read, the command cannot be started, or the receipt cannot be
    /// stored. A command that fails is not an error.
    pub fn run(
        &self,
        check: &Definition,
        signer: &Performer,
        options: RunOptions,
    ) -> Result<FinishedRun, GateError> {
        let (tree, store) = (Worktree::open(&self.root)?, self.store());
        let (before, commit) = (Snapshot::take(&tree, check)?, tree.commit());
        let (manifest, hidden) = self.around_inputs(&tree, &before)?;
        // Trouble with the journal should show now, and not at the end of a long run.
        store.create()?;
        store.read()?;
        let start = Instant::now();
        let mut outcome = child::run(&self.root, check.command(), options)?;
        let cost = Cost::new(0, 0, start.elapsed().as_millis().try_into().unwrap_or(u64::MAX));
        let disturbance = match Snapshot::take(&tree, check) {
            Ok(after) => before.first_difference(&after).map(|path| {
                format!("{} was written to, added or removed while it ran", Quoted(path))
            }),
            Err(error) => Some(format!("the inputs changed while it ran: {error}")),
        };
        outcome.inputs_changed = disturbance.is_some();
        (outcome.commit, outcome.hidden) = (commit, hidden);
        let last_lines = outcome.last_lines.take().filter(|_| outcome.status() != Status::Ok);
        outcome.last_lines = last_lines.map(|lines| without_key(lines, signer));

        let receipt = store.append(signer, |history| {
            let mut next = history.run(signer.id(), &manifest, &outcome)?;
            next.action = next.action.cost(cost);
            Ok(next)
        })?;
        Ok(FinishedRun { receipt, outcome, files: before.manifest.files().len(), disturbance })
    }

    /// Adds what can sway a run though no pattern reaches it: the manifest gets the fixed files, and
    /// the hidden paths are those of the whole project.
    fn around_inputs<'a>(
        &self,
        tree: &Worktree,
        inputs: &Snapshot<'a>,
    ) -> Result<(Manifest<'a>, Vec<String>), GateError> {
        let (mut manifest, mut hidden) = (inputs.manifest.clone(), inputs.hidden.clone());
        let check = manifest.definition();
        if check.inputs().is_some() && (check.fixes_files() || tree.is_in_git()) {
            let mut project = tree.list_project()?;
            hidden.append(&mut project.hidden);
            if check.fixes_files() {
                manifest = self.with_fixed_files(tree, manifest, project)?;
            }
        }
        // Reports show only the first few, and a file near the top is the likeliest to matter.
        hidden.sort_by_cached_key(|path| (path.matches('/').count(), path.clone()));
        hidden.dedup();
        Ok((manifest, hidden))
    }
}

/// Kept output gets committed, so a command that prints the signer's key must not publish it.
fn without_key(mut lines: LastLines, signer: &Performer) -> LastLines {
    for line in lines.stdout.iter_mut().chain(&mut lines.stderr) {
        if signer.signer().is_exposed_in(line.as_bytes()) {
            *line = "[a line that holds the private key]".into();
        }
    }
    lines
}
