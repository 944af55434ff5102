//! Comparing an audit's input with the logs that `--log` names.

use vitni::{
    audit::{Audit, ComparedLog},
    log::Checkpoint,
    verdict::Verdict,
};

use super::earlier::{LogCheck, PeriodFlags};

pub(crate) struct Comparison<'a>(Vec<(LogCheck<'a>, ComparedLog)>);

impl<'a> Comparison<'a> {
    pub(crate) fn new(
        mut checks: Vec<LogCheck<'a>>,
        period: &PeriodFlags,
        is_partial: bool,
    ) -> anyhow::Result<Self> {
        period.narrow(&mut checks)?;
        let start = |check: LogCheck<'a>| {
            let source = check.log.folder().display().to_string();
            let mut compared = ComparedLog::new(&source, check.log.checkpoint(), is_partial);
            compared.after = check.period.after.as_ref().map(Checkpoint::size);
            compared.until = check.period.until.as_ref().map(Checkpoint::size);
            (check, compared)
        };
        Ok(Self(checks.into_iter().map(start).collect()))
    }

    /// Adds a verdict to the audit, as context if a log's period has yet to claim its receipt.
    pub(crate) fn add(&self, audit: &mut Audit, file: &str, verdict: &Verdict) {
        match &verdict.result {
            Ok(receipt) if self.0.iter().any(|(_, log)| log.defers(receipt)) => {
                audit.add_context(file, verdict)
            }
            _ => audit.add(file, verdict),
        }
    }

    /// Checks each log, and compares its entries with an audit that has all its input.
    pub(crate) fn finish(self, audit: &mut Audit) -> anyhow::Result<()> {
        for (check, mut compared) in self.0 {
            match check.run(|index, entry| compared.compare(audit, index, &entry))? {
                Ok(attested) => compared.time = attested.time,
                Err(fault) => compared.fault = Some(fault),
            }
            audit.add_log(compared);
        }
        Ok(())
    }
}
