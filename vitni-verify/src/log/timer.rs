//! `proxy sign --witness`: submitting the log's checkpoint from a thread of its own.

use std::{
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use anyhow::ensure;

use super::{flags::open_log, submit::Witnesses};
use crate::flags;

#[derive(clap::Args)]
pub(crate) struct WitnessFlags {
    /// Send the log's checkpoint to this witness on a timer, as `log submit` does; may be repeated
    #[arg(long, value_name = "URL", requires_all = ["log", "trust"])]
    witness: Vec<String>,
    /// A file with the witnesses' vkeys, or a policy
    #[arg(long, value_name = "FILE", requires = "witness")]
    trust: Option<PathBuf>,
    /// How long to wait between submissions, such as 5m
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = flags::duration, requires = "witness")]
    witness_every: Duration,
}

impl WitnessFlags {
    /// Starts the timer, if a witness was named. It runs until the process ends.
    pub(crate) fn start(&self, log: &Path) -> anyhow::Result<()> {
        let Some(trust) = &self.trust else { return Ok(()) };
        ensure!(!self.witness_every.is_zero(), "--witness-every has to be longer than zero");
        let mut timer = Timer {
            witnesses: Witnesses::new(&self.witness, trust)?,
            log: log.into(),
            witnessed_size: None,
            reported: Vec::new(),
        };
        let pause = self.witness_every;
        thread::Builder::new().name("vitni witnesses".into()).spawn(move || {
            loop {
                timer.tick();
                thread::sleep(pause);
            }
        })?;
        Ok(())
    }
}

struct Timer {
    witnesses: Witnesses,
    log: PathBuf,
    /// The size that every witness has co-signed, which need not be sent again.
    witnessed_size: Option<u64>,
    /// The last round's failures. A witness that stays down is reported once.
    reported: Vec<String>,
}

impl Timer {
    fn tick(&mut self) {
        let failures = self.submit().unwrap_or_else(|error| vec![format!("{error:#}")]);
        for failure in failures.iter().filter(|failure| !self.reported.contains(failure)) {
            tracing::warn!("{failure}");
        }
        self.reported = failures;
    }

    fn submit(&mut self) -> anyhow::Result<Vec<String>> {
        if self.witnessed_size == Some(open_log(&self.log)?.checkpoint().size()) {
            return Ok(Vec::new());
        }
        let submitted = self.witnesses.submit(&self.log)?;
        let failures = self.witnesses.failures(&submitted);
        self.witnessed_size = failures.is_empty().then(|| submitted.checkpoint.size());
        Ok(failures)
    }
}
