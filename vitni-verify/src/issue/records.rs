//! Where `issue` keeps a copy of the receipt and of what it hashed.

use std::path::{Path, PathBuf};

use vitni::{Action, Performer, Signer, content::Kept, members::Binding, signing::SignedReceipt};
use vitni_store::{ContentDir, Journal};

#[derive(clap::Args)]
pub(super) struct RecordFlags {
    /// Also append the receipt to this file, linked to the last one there
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// Keep the input and the output in this folder, under their hashes
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

impl RecordFlags {
    /// The content is kept first, so that no journalled receipt lacks it.
    pub(super) fn sign(
        &self,
        performer: &Performer<impl Signer>,
        action: Action,
        binding: Binding,
        input: &[u8],
        output: Option<&[u8]>,
    ) -> anyhow::Result<SignedReceipt> {
        let journal = self.journal.as_ref().map(Journal::open).transpose()?;
        if let Some(folder) = &self.keep {
            keep_content(folder, binding, input, output)?;
        }
        Ok(match journal {
            Some(journal) => journal.sign(performer, action)?,
            None => performer.sign(action)?,
        })
    }
}

/// Keeps an action's input and output in a folder, under the hashes that its receipt has.
pub(crate) fn keep_content(
    folder: &Path,
    binding: Binding,
    input: &[u8],
    output: Option<&[u8]>,
) -> anyhow::Result<()> {
    let folder = ContentDir::create(folder)?;
    let output = output.map(|output| Kept::outputs(binding, output)).transpose()?;
    for Kept { hash, bytes } in [Kept::inputs(binding, input)?].into_iter().chain(output) {
        folder.keep(hash, &bytes)?;
    }
    Ok(())
}
