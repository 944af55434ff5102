//! The flags of level L2, and opening what they name.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use vitni::{
    Expect, Verifier,
    audit::LooseProof,
    log::{MAX_PROOF_BYTES, Trust},
};
use vitni_store::{KeyPath, Log, LogWriter, StoreError, WitnessKey};

use crate::{exit::advise, flags::apply};

/// Whose proofs count, and whether one is needed.
#[derive(clap::Args)]
pub(crate) struct LogTrustFlags {
    /// Verify log proofs, trusting the logs and witnesses in this file of vkeys, or this policy
    #[arg(long, id = "trust_file", value_name = "FILE")]
    trust: Option<PathBuf>,
    /// Demand proofs that this many trusted witnesses co-signed; their time then counts, not the log's
    #[arg(long, value_name = "N", requires = "trust_file")]
    pub(crate) witnesses: Option<usize>,
    /// Reject a receipt that has no proof
    #[arg(long)]
    pub(crate) require_log: bool,
}

/// The trust flags, and where to find proofs that did not come with their receipts.
#[derive(clap::Args)]
pub(crate) struct LogFlags {
    #[command(flatten)]
    trusting: LogTrustFlags,
    /// A proof from `log prove`; may be repeated
    #[arg(long, value_name = "FILE", requires = "trust_file")]
    proof: Vec<PathBuf>,
    /// A log's folder to take proofs from; may be repeated
    #[arg(long, value_name = "DIR", requires = "trust_file")]
    pub(crate) log: Vec<PathBuf>,
}

/// What the flags name.
pub(crate) struct Logs {
    pub(super) trust: Option<Trust>,
    pub(super) folders: Vec<Log>,
    /// The name and text of each `--proof`.
    proofs: Vec<(String, Vec<u8>)>,
    is_required: bool,
}

impl LogTrustFlags {
    pub(crate) fn read(&self) -> anyhow::Result<Option<Trust>> {
        let trust = self.trust.as_deref().map(read_trust).transpose()?;
        Ok(trust.map(|trust| apply(trust, self.witnesses, Trust::witnesses)))
    }
}

impl LogFlags {
    pub(crate) fn load(&self) -> anyhow::Result<Logs> {
        Ok(Logs {
            trust: self.trusting.read()?,
            folders: self.log.iter().map(|folder| open_log(folder)).collect::<Result<_, _>>()?,
            proofs: self
                .proof
                .iter()
                .map(|path| Ok((path.display().to_string(), read_small("--proof", path)?)))
                .collect::<anyhow::Result<_>>()?,
            is_required: self.trusting.require_log,
        })
    }
}

impl Logs {
    pub(crate) fn verifier(&self, verifier: Verifier) -> Verifier {
        apply(verifier, self.trust.clone(), Verifier::trusting_logs)
    }

    /// For an audit, in which each `--proof` is for any one receipt and not for all.
    pub(crate) fn take_proofs(&mut self) -> Vec<LooseProof> {
        self.proofs.drain(..).map(|(name, text)| LooseProof::new(&name, &text)).collect()
    }

    /// Adds to `expect` what these flags ask of every receipt.
    pub(crate) fn apply<'a>(&'a self, expect: Expect<'a>) -> Expect<'a> {
        let expect = if self.is_required { expect.require_log() } else { expect };
        let expect = self.proofs.iter().fold(expect, |expect, (_, proof)| expect.proof(proof));
        self.folders.iter().fold(expect, |expect, log| expect.proofs_in(log))
    }
}

pub(super) fn read_trust(path: &Path) -> anyhow::Result<Trust> {
    vitni_store::read_trust(path).map_err(|error| {
        advise(
            error,
            "Give --trust a file with the vkeys that `log init` and `log witness-key` print.",
        )
    })
}

pub(super) fn read_witness_key(path: &KeyPath) -> anyhow::Result<WitnessKey> {
    vitni_store::read_witness_key(path)
        .map_err(|error| advise(error, "Make one with `vitni-verify log witness-key`."))
}

/// Reads the proof or checkpoint that `flag` names.
pub(super) fn read_small(flag: &str, path: &Path) -> anyhow::Result<Vec<u8>> {
    let failed = || format!("cannot read {flag} {}", path.display());
    let text = vitni_store::read_text(path, MAX_PROOF_BYTES).with_context(failed)?;
    // A `log prove > FILE` that failed leaves such a file, which is no evidence against a receipt.
    ensure!(!text.trim_ascii().is_empty(), "{}: it is empty", failed());
    Ok(text.to_vec())
}

pub(crate) fn open_log(folder: &Path) -> anyhow::Result<Log> {
    Log::open(folder).map_err(explain)
}

pub(crate) fn open_writer(folder: &Path, key: &Path) -> anyhow::Result<LogWriter> {
    let key = vitni_store::read_log_key(key).map_err(|error| {
        advise(error, "Give the file that `vitni-verify log init` wrote with --out.")
    })?;
    LogWriter::open(folder, key).map_err(|error| match error {
        StoreError::BadLog { .. } => {
            advise(error, "Find the damaged file with `vitni-verify log check`, and restore it.")
        }
        error => explain(error),
    })
}

pub(super) fn explain(error: StoreError) -> anyhow::Error {
    match &error {
        StoreError::Io { path, cause, .. }
            if cause.kind() == ErrorKind::NotADirectory
                || (path.ends_with("checkpoint") && cause.kind() == ErrorKind::NotFound) =>
        {
            advise(error, "Give a log's folder, or make one with `vitni-verify log init`.")
        }
        _ => error.into(),
    }
}
