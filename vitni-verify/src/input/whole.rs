//! For the commands that need all of a file's receipts at once.

use std::path::Path;

use vitni::input::{MAX_RECORD_RECEIPTS, Record, Splitter, with_receipts};

use super::reader::READ_BYTES;
use crate::flags::read_file;

/// The records of a file, which errors call `what`. Each item takes some hundred bytes of memory
/// however short it is, so their number is limited as well as the file's size.
pub(crate) fn read_whole(what: &str, path: &Path) -> anyhow::Result<Vec<Record>> {
    let (mut all, mut items) = (Vec::new(), 0);
    let mut take = |records: &mut Vec<Record>| {
        items += with_receipts(records, |found| found.len());
        all.append(records);
        anyhow::ensure!(
            items <= MAX_RECORD_RECEIPTS,
            "cannot read {what} {}: it has over {MAX_RECORD_RECEIPTS} lines or items",
            path.display()
        );
        Ok(())
    };
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    for bytes in read_file(what, path)?.chunks(READ_BYTES) {
        splitter.push(bytes, &mut records);
        take(&mut records)?;
    }
    splitter.finish(&mut records);
    take(&mut records)?;
    Ok(all)
}
