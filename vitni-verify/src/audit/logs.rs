//! Comparing an audit's input with the logs that `--log` names.

use std::path::PathBuf;

use vitni::{
    audit::{Audit, ComparedLog},
    log::Checkpoint,
    text::Quoted,
};
use vitni_store::Error;

use crate::log::{Logs, read_since};

#[derive(clap::Args)]
#[group(id = "log_comparison")]
pub(super) struct Flags {
    /// The input is only part of the log, so count the receipts that it lacks in a note
    #[arg(long, requires = "log")]
    partial: bool,
    /// A checkpoint saved earlier, that the log must extend; one for each log
    #[arg(long, value_name = "CHECKPOINT", requires = "log")]
    since: Vec<PathBuf>,
}

/// The logs, as they were before the input was read: a receipt that is logged meanwhile may not
/// have been in its journal yet, and is not withheld.
pub(super) struct Comparison<'a> {
    logs: &'a Logs,
    since: Vec<Checkpoint>,
    is_partial: bool,
}

impl Flags {
    pub(super) fn load<'a>(&self, logs: &'a Logs) -> anyhow::Result<Comparison<'a>> {
        let mut since = Vec::<Checkpoint>::new();
        for (path, trust) in
            self.since.iter().filter_map(|path| Some(path).zip(logs.trust.as_ref()))
        {
            let earlier = read_since(path, trust)?;
            let (origin, path) = (earlier.origin(), path.display());
            anyhow::ensure!(
                logs.folders.iter().any(|log| log.checkpoint().origin() == origin),
                "--since {path} is of the log {}, which no --log names",
                Quoted(origin)
            );
            anyhow::ensure!(
                since.iter().all(|other| other.origin() != origin),
                "--since {path} is the second for its log; give only the latest"
            );
            since.push(earlier);
        }
        Ok(Comparison { logs, since, is_partial: self.partial })
    }
}

impl Comparison<'_> {
    /// For an audit that has all its input.
    pub(super) fn add_to(&self, audit: &mut Audit) -> anyhow::Result<()> {
        let Some(trust) = &self.logs.trust else { return Ok(()) };
        for log in &self.logs.folders {
            let (source, head) = (log.folder().display().to_string(), log.checkpoint());
            let since = self.since.iter().find(|since| since.origin() == head.origin());
            let mut compared = ComparedLog::new(&source, head, self.is_partial);
            match log.check(trust, since, |index, entry| compared.compare(audit, index, &entry)) {
                Ok(attested) => compared.time = attested.time,
                Err(fault @ Error::BadLog { .. }) => compared.fault = Some(fault.to_string()),
                Err(error) => return Err(error.into()),
            }
            audit.add_log(compared);
        }
        Ok(())
    }
}
