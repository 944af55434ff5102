//! `log check`, and the same check for the logs that `--log` names.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use vitni::{
    log::{Attested, Checkpoint, Entry, Proof, Trust},
    text::Quoted,
};
use vitni_store::{Log, StoreError};

use super::{
    flags::{Logs, open_log, read_small, read_trust},
    words::{describe, print},
};
use crate::{
    cli::example,
    exit::Exit,
    output::{good, grouped},
};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log check log --trust trust.txt --since last-week.checkpoint"))]
pub(crate) struct Args {
    /// The log's folder
    dir: PathBuf,
    /// A file with the vkeys of trusted logs and witnesses, or a policy
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// A copy of an earlier DIR/checkpoint, or an earlier proof, that the log must extend
    #[arg(long, value_name = "CHECKPOINT")]
    since: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let trust = read_trust(&args.trust)?;
    let since = args.since.map(|path| read_since(&path, &trust)).transpose()?;
    let log = open_log(&args.dir)?;
    let attested = log.check(&trust, since.as_ref(), |_, _| ())?;
    let history = since
        .map_or("no --since, so a rollback or a rewrite would not show".into(), |since| {
            format!("it extends the checkpoint of size {}", grouped(since.size()))
        });
    let state = describe(log.checkpoint().origin(), log.checkpoint().size(), attested.time);
    print(&format!(
        "{}  {state}; trusted witnesses: {}; {history}\n",
        good("VALID"),
        attested.witnesses
    ))
}

#[derive(clap::Args)]
pub(crate) struct SinceFlag {
    /// A checkpoint saved earlier, that the log must extend; one for each log
    #[arg(long, value_name = "CHECKPOINT", requires = "log")]
    since: Vec<PathBuf>,
}

/// A log, as it was when it was opened, and what to check it against.
pub(crate) struct LogCheck<'a> {
    pub(crate) log: &'a Log,
    pub(crate) trust: &'a Trust,
    pub(crate) since: Option<Checkpoint>,
}

impl SinceFlag {
    /// The check of each log.
    pub(crate) fn load<'a>(&self, logs: &'a Logs) -> anyhow::Result<Vec<LogCheck<'a>>> {
        let Some(trust) = &logs.trust else { return Ok(Vec::new()) };
        let mut checks: Vec<_> =
            logs.folders.iter().map(|log| LogCheck { log, trust, since: None }).collect();
        for path in &self.since {
            let earlier = read_since(path, trust)?;
            let (origin, path) = (earlier.origin(), path.display());
            let own: Vec<_> =
                checks.iter_mut().filter(|it| it.log.checkpoint().origin() == origin).collect();
            ensure!(
                !own.is_empty(),
                "--since {path} is of the log {}, which no --log names",
                Quoted(origin)
            );
            for check in own {
                ensure!(
                    check.since.replace(earlier.clone()).is_none(),
                    "--since {path} is the second for its log; give only the latest"
                );
            }
        }
        Ok(checks)
    }
}

impl LogCheck<'_> {
    /// The outer error is a failure to check the log, and the inner one is the log's own fault.
    pub(crate) fn run(
        &self,
        visit: impl FnMut(u64, Entry),
    ) -> Result<Result<Attested, String>, StoreError> {
        match self.log.check(self.trust, self.since.as_ref(), visit) {
            Err(fault @ StoreError::BadLog { .. }) => Ok(Err(fault.to_string())),
            checked => checked.map(Ok),
        }
    }
}

/// A checkpoint saved earlier, alone or inside a proof, that a trusted log signed.
fn read_since(path: &Path, trust: &Trust) -> anyhow::Result<Checkpoint> {
    let file = read_small("--since", path)?;
    let checkpoint =
        Proof::parse(&file).map(|proof| proof.checkpoint).or_else(|_| Checkpoint::parse(&file));
    checkpoint
        .and_then(|checkpoint| trust.without_quorum().verify(&checkpoint).and(Ok(checkpoint)))
        .with_context(|| format!("cannot use --since {}", path.display()))
}
