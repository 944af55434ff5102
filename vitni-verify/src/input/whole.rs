//! For the commands that need all of a file's receipts at once.

use std::path::Path;

use anyhow::Context;
use vitni::input::Record;

use crate::flags::read_file;

/// The records of a file, which errors call `what`.
pub(crate) fn read_whole(what: &str, path: &Path) -> anyhow::Result<Vec<Record>> {
    vitni_store::split_records(&read_file(what, path)?)
        .with_context(|| format!("cannot read {what} {}", path.display()))
}
