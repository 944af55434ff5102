//! Comparing an audit's input with the logs that `--log` names.

use vitni::{
    Expect, Reason, Verifier,
    audit::{Audit, ComparedLog},
    input::Found,
    log::Checkpoint,
    verdict::Verdict,
};

use super::earlier::{LogCheck, PeriodFlags};

pub(crate) struct Comparison<'a> {
    logs: Vec<(LogCheck<'a>, ComparedLog)>,
    verifier: &'a Verifier,
    /// The same verifier with no witness demanded, if `verifier` demands any.
    without_quorum: Option<Verifier>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(
        verifier: &'a Verifier,
        mut checks: Vec<LogCheck<'a>>,
        period: &PeriodFlags,
        is_partial: bool,
    ) -> anyhow::Result<Self> {
        period.narrow(&mut checks)?;
        let trust = checks.first().map(|check| check.trust).filter(|trust| trust.quorum() > 0);
        let without_quorum = trust.map(|it| verifier.clone().trusting_logs(it.without_quorum()));
        let start = |check: LogCheck<'a>| {
            let source = check.log.folder().display().to_string();
            let mut compared = ComparedLog::new(&source, check.log.checkpoint(), is_partial);
            compared.after = check.period.after.as_ref().map(Checkpoint::size);
            compared.until = check.period.until.as_ref().map(Checkpoint::size);
            (check, compared)
        };
        Ok(Self { logs: checks.into_iter().map(start).collect(), verifier, without_quorum })
    }

    /// Whether some log says which receipts there have to be, so that even none can be judged.
    pub(crate) fn demands_receipts(&self) -> bool {
        self.logs.iter().any(|(_, log)| !log.is_partial)
    }

    /// Verifies receipts. One that was logged after its log's period needs no witnesses, since the
    /// audit does not count it and the witnesses may not have seen it yet.
    pub(crate) fn verify(&self, found: &[Found], expect: &Expect) -> Vec<Verdict> {
        let mut verdicts = self.verifier.verify_found(found, expect);
        let has_bad_proof = |verdict: &Verdict| {
            verdict.result.as_ref().is_err_and(|it| it.reason() == Reason::BadProof)
        };
        if let Some(verifier) = &self.without_quorum
            && verdicts.iter().any(has_bad_proof)
        {
            for (verdict, second) in verdicts.iter_mut().zip(verifier.verify_found(found, expect)) {
                let is_later = |receipt| self.logs.iter().any(|(_, log)| log.ends_before(receipt));
                if has_bad_proof(verdict) && second.result.as_ref().is_ok_and(is_later) {
                    *verdict = second;
                }
            }
        }
        verdicts
    }

    /// Adds a verdict to the audit, as context if a log's period has yet to claim its receipt.
    pub(crate) fn add(&self, audit: &mut Audit, file: &str, verdict: &Verdict) {
        let receipt = verdict.result.as_ref().ok();
        match receipt.filter(|receipt| self.logs.iter().any(|(_, log)| log.defers(receipt))) {
            Some(receipt) => {
                if self.without_quorum.is_some() {
                    audit.keep_out_unless_witnessed(receipt);
                }
                audit.add_context(file, verdict);
            }
            None => audit.add(file, verdict),
        }
    }

    /// Checks each log, and compares its entries with an audit that has all its input.
    pub(crate) fn finish(self, audit: &mut Audit) -> anyhow::Result<()> {
        for (check, mut compared) in self.logs {
            match check.run(|index, entry| compared.compare(audit, index, &entry))? {
                Ok(attested) => compared.time = attested.time,
                Err(fault) => compared.fault = Some(fault),
            }
            audit.add_log(compared);
        }
        Ok(())
    }
}
