//! For callers that need all of a file's receipts at once.

use std::io;

use vitni::input::{MAX_RECORD_RECEIPTS, Record, Splitter, with_receipts};

/// How much is split before the items are counted again.
const STEP_BYTES: usize = 96 * 1024;

/// The records of a file. Each item takes some hundred bytes of memory however short it is, so
/// their number is limited.
///
/// # Errors
///
/// With [`io::ErrorKind::FileTooLarge`] if there are over [`MAX_RECORD_RECEIPTS`] lines or items.
pub fn split_records(file: &[u8]) -> io::Result<Vec<Record>> {
    let (mut all, mut items) = (Vec::new(), 0);
    let mut take = |records: &mut Vec<Record>| {
        items += with_receipts(records, |found| found.len());
        all.append(records);
        if items > MAX_RECORD_RECEIPTS {
            let problem = format!("it has over {MAX_RECORD_RECEIPTS} lines or items");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
        }
        Ok(())
    };
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    for bytes in file.chunks(STEP_BYTES) {
        splitter.push(bytes, &mut records);
        take(&mut records)?;
    }
    splitter.finish(&mut records);
    take(&mut records)?;
    Ok(all)
}
