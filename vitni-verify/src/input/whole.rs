//! For the commands that need all of a file's receipts at once.

use std::path::Path;

use anyhow::Context;
use vitni::input::{MAX_RECORD_BYTES, Record};

use crate::output;

/// The records of a file, which errors call `what`.
pub(crate) fn read_whole(what: &str, path: &Path) -> anyhow::Result<Vec<Record>> {
    let failed = || format!("cannot read {what} {}", path.display());
    let text = vitni_store::read_text(path, MAX_RECORD_BYTES).with_context(failed)?;
    if text.is_empty() {
        output::refuse_as_input(path)?;
    }
    vitni_store::split_records(&text).with_context(failed)
}
