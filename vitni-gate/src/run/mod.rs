//! Runs a check, and signs what came of it.

mod child;
mod signals;
mod snapshot;

use std::time::Instant;

use vitni::{Cost, Performer, signing::SignedReceipt, text::Quoted};

use crate::{Definition, GateError, Project, rules::RunOutcome};
use snapshot::Snapshot;

/// How [`Project::run`] treats the command.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// Passes signals such as `SIGTERM` on to the command, so that a stopped run is still signed.
    /// Those signals no longer end this process, even after the run.
    pub relay_signals: bool,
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
        let (before, store) = (Snapshot::take(&self.root, check)?, self.store());
        // Trouble with the journal should show now, and not at the end of a long run.
        store.create()?;
        store.records()?;
        let start = Instant::now();
        let mut outcome = child::run(&self.root, check.command(), options)?;
        let cost = Cost::new(0, 0, start.elapsed().as_millis().try_into().unwrap_or(u64::MAX));
        let disturbance = match Snapshot::take(&self.root, check) {
            Ok(after) => before.first_difference(&after).map(|path| {
                format!("{} was written to, added or removed while it ran", Quoted(path))
            }),
            Err(error) => Some(format!("the inputs changed while it ran: {error}")),
        };
        outcome.inputs_changed = disturbance.is_some();

        let receipt = store.append(signer, |history| {
            let mut next = history.run(signer.id(), &before.manifest, &outcome)?;
            next.action = next.action.cost(cost);
            Ok(next)
        })?;
        Ok(FinishedRun { receipt, outcome, files: before.manifest.files().len(), disturbance })
    }
}
