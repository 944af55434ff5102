//! The flags that name a log's earlier checkpoints: `--since`, `--after` and `--until`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use vitni::{
    log::{Attested, Checkpoint, Entry, Proof, Trust},
    text::Quoted,
};
use vitni_store::{Log, LogPeriod, StoreError};

use super::flags::{Logs, read_small};

#[derive(clap::Args)]
pub(crate) struct SinceFlag {
    /// A checkpoint saved earlier, that the log must extend; one for each log
    #[arg(long, value_name = "CHECKPOINT", requires = "log")]
    since: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct PeriodFlags {
    /// Demand and count only what was logged after this saved checkpoint; one for each log
    #[arg(long, value_name = "CHECKPOINT", requires = "log")]
    after: Vec<PathBuf>,
    /// Demand and count only what this saved checkpoint holds; one for each log
    #[arg(long, value_name = "CHECKPOINT", requires = "log")]
    until: Vec<PathBuf>,
}

/// A log, as it was when it was opened, and what to check it against.
pub(crate) struct LogCheck<'a> {
    pub(crate) log: &'a Log,
    pub(crate) period: LogPeriod,
    pub(crate) trust: &'a Trust,
    pub(crate) since: Option<Checkpoint>,
}

impl SinceFlag {
    /// The check of each log.
    pub(crate) fn load<'a>(&self, logs: &'a Logs) -> anyhow::Result<Vec<LogCheck<'a>>> {
        let Some(trust) = &logs.trust else { return Ok(Vec::new()) };
        let whole = |log| LogCheck { log, trust, since: None, period: LogPeriod::default() };
        let mut checks: Vec<_> = logs.folders.iter().map(whole).collect();
        assign("--since", &self.since, &mut checks, |check| &mut check.since)?;
        Ok(checks)
    }
}

impl PeriodFlags {
    /// Narrows the check of each log that these flags have a checkpoint of.
    pub(crate) fn narrow(&self, checks: &mut [LogCheck]) -> anyhow::Result<()> {
        assign("--after", &self.after, checks, |check| &mut check.period.after)?;
        assign("--until", &self.until, checks, |check| &mut check.period.until)?;
        for LogPeriod { after, until } in checks.iter().map(|check| &check.period) {
            let [after, until] = [after, until].map(|it| it.as_ref().map(Checkpoint::size));
            ensure!(
                after.zip(until).is_none_or(|(after, until)| after <= until),
                "--after is a later checkpoint than --until"
            );
        }
        Ok(())
    }
}

/// Gives each of a flag's checkpoints to the check of the log that signed it.
fn assign<'a>(
    flag: &str,
    paths: &[PathBuf],
    checks: &mut [LogCheck<'a>],
    place: impl for<'b> Fn(&'b mut LogCheck<'a>) -> &'b mut Option<Checkpoint>,
) -> anyhow::Result<()> {
    let Some(trust) = checks.first().map(|check| check.trust) else { return Ok(()) };
    for path in paths {
        let earlier = read_earlier(flag, path, trust)?;
        let (origin, path) = (earlier.origin(), path.display());
        let is_own = |check: &&mut LogCheck| check.log.checkpoint().origin() == origin;
        let own: Vec<_> = checks.iter_mut().filter(is_own).collect();
        ensure!(
            !own.is_empty(),
            "{flag} {path} is of the log {}, which no --log names",
            Quoted(origin)
        );
        for check in own {
            ensure!(
                place(check).replace(earlier.clone()).is_none(),
                "{flag} {path} is the second for its log; give only one"
            );
        }
    }
    Ok(())
}

impl LogCheck<'_> {
    /// The outer error is a failure to check the log, and the inner one is the log's own fault.
    pub(crate) fn run(
        &self,
        visit: impl FnMut(u64, Entry),
    ) -> Result<Result<Attested, String>, StoreError> {
        match self.log.check_period(self.trust, self.since.as_ref(), &self.period, visit) {
            Err(fault @ StoreError::BadLog { .. }) => Ok(Err(fault.to_string())),
            checked => checked.map(Ok),
        }
    }
}

/// A checkpoint saved earlier, alone or inside a proof, that a trusted log signed.
pub(super) fn read_earlier(flag: &str, path: &Path, trust: &Trust) -> anyhow::Result<Checkpoint> {
    let file = read_small(flag, path)?;
    let checkpoint =
        Proof::parse(&file).map(|proof| proof.checkpoint).or_else(|_| Checkpoint::parse(&file));
    checkpoint
        .and_then(|checkpoint| trust.without_quorum().verify(&checkpoint).and(Ok(checkpoint)))
        .with_context(|| format!("cannot use {flag} {}", path.display()))
}
