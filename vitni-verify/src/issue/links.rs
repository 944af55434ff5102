//! The other receipts that a new one names.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use vitni::{
    Action, Hash, Method, Parent, Receipt,
    content::ContentHash,
    input::{self, MAX_RECORD_BYTES},
    json::Document,
};

use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Links to other receipts")]
pub(super) struct LinkFlags {
    /// The cause: a file with its receipt, or {"receipt_id":…,"performer_id":…} here or in a file
    #[arg(long, value_name = "FILE")]
    parent: Option<PathBuf>,
    /// Sign that the action has begun, so that the calls it delegates have a parent
    #[arg(long, conflicts_with_all = ["output", "attach", "OutcomeFlags", "finishes"])]
    started: bool,
    /// A file with the started receipt that this one finishes
    #[arg(long, value_name = "FILE", conflicts_with = "parent")]
    finishes: Option<PathBuf>,
    /// A file with the receipt that came back from a delegated call; repeat it for each
    #[arg(long, value_name = "FILE", requires = "finishes")]
    child: Vec<PathBuf>,
    /// A file with an earlier receipt of yours that this one withdraws
    #[arg(long, value_name = "FILE")]
    corrects: Option<PathBuf>,
}

impl LinkFlags {
    /// The started receipt that `--finishes` names, if it is for this action.
    pub(super) fn read_started(
        &self,
        method: &Method,
        inputs: ContentHash,
        performer_id: &str,
    ) -> anyhow::Result<Option<Named>> {
        let Some(path) = &self.finishes else { return Ok(None) };
        let named = read_own("--finishes", path, performer_id)?;
        let (started, name) = (&named.receipt, path.display());
        anyhow::ensure!(started.is_started(), "--finishes {name} was not issued with --started");
        let is_same = (&started.method, started.inputs_hash, started.ext.exact_inputs)
            == (method, inputs.hash, inputs.exact);
        anyhow::ensure!(is_same, "--finishes {name} is for another method or input");
        Ok(Some(named))
    }

    pub(super) fn apply(
        self,
        mut action: Action,
        started: Option<&Receipt>,
        performer_id: &str,
    ) -> anyhow::Result<Action> {
        if let Some(path) = &self.parent {
            action = action.parent(read_parent(path)?);
        }
        if let Some(started) = started {
            let children =
                self.child.iter().map(|path| Ok(read_receipt("--child", path)?.receipt.id));
            action = action.finishes(started, children.collect::<anyhow::Result<Vec<Hash>>>()?);
        }
        if let Some(path) = &self.corrects {
            action = action.corrects(read_own("--corrects", path, performer_id)?.receipt.id);
        }
        Ok(action)
    }
}

/// A receipt that a flag names. It is only being named, so it is not verified.
pub(super) struct Named {
    pub(super) signed: String,
    pub(super) receipt: Receipt,
}

/// The form in which a request names its cause, on the command line or in a file; or a receipt.
fn read_parent(argument: &Path) -> anyhow::Result<Parent> {
    if let Some(text) = argument.to_str().filter(|text| text.starts_with('{')) {
        return text.parse().context("cannot read --parent");
    }
    let text = read_text("--parent", argument)?;
    match Document::parse_file(&text).map(|document| document.text().parse()) {
        Ok(Ok(parent)) => Ok(parent),
        _ => Ok((&only_receipt("--parent", argument, &text)?.receipt).into()),
    }
}

fn read_own(flag: &str, path: &Path, performer_id: &str) -> anyhow::Result<Named> {
    let named = read_receipt(flag, path)?;
    let is_own = named.receipt.performer_id == performer_id;
    anyhow::ensure!(is_own, "{flag} {} is another performer's receipt", path.display());
    Ok(named)
}

/// The one receipt in a file.
fn read_receipt(flag: &str, path: &Path) -> anyhow::Result<Named> {
    only_receipt(flag, path, &read_text(flag, path)?)
}

fn only_receipt(flag: &str, path: &Path, text: &[u8]) -> anyhow::Result<Named> {
    let records = vitni_store::split_records(text).with_context(|| cannot_read(flag, path))?;
    input::with_receipts(&records, |found| {
        let found: Vec<_> = found.iter().filter(|found| !found.is_companion).collect();
        let [only] = &found[..] else {
            bail!("{flag} {} has to hold one receipt, and holds {}", path.display(), found.len());
        };
        let receipt = only.signed.clone().and_then(|signed| {
            Ok(Named { receipt: Receipt::read_unverified(&signed)?, signed: signed.into() })
        });
        receipt.with_context(|| format!("{}:{}", cannot_read(flag, path), only.line))
    })
}

fn read_text(flag: &str, path: &Path) -> anyhow::Result<Vec<u8>> {
    let text =
        vitni_store::read_text(path, MAX_RECORD_BYTES).with_context(|| cannot_read(flag, path))?;
    if text.is_empty() {
        output::refuse_as_input(path)?;
    }
    Ok(text.to_vec())
}

fn cannot_read(flag: &str, path: &Path) -> String {
    format!("cannot read {flag} {}", path.display())
}
