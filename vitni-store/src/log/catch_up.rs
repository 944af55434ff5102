//! Logging what a journal holds.

use std::{fs::File, io::Read};

use vitni::{
    input::{Found, Splitter, with_receipts},
    log::Entry,
};

use super::{LogWriter, Pending};
use crate::{Error, Journal};

const READ_BYTES: u64 = 1 << 17;

impl LogWriter {
    /// Logs every receipt in a journal, such as those that a crash left unlogged, and says how many
    /// were new. Damaged lines are left for an audit to report.
    ///
    /// # Errors
    ///
    /// If the journal cannot be read, or an append fails.
    pub fn catch_up_with(&self, journal: &Journal) -> Result<usize, Error> {
        let failed = Error::io("read the journal", journal.path());
        let mut file = File::open(journal.path()).map_err(&failed)?;
        let (mut splitter, mut pending) = (Splitter::default(), Vec::new());
        loop {
            let (mut bytes, mut records) = (Vec::new(), Vec::new());
            // A last line with no end is one that another process is still writing.
            if file.by_ref().take(READ_BYTES).read_to_end(&mut bytes).map_err(&failed)? == 0 {
                return pending.into_iter().map(Pending::wait).sum();
            }
            splitter.push(&bytes, &mut records);
            let entry = |found: &Found| Entry::of(found.signed.as_ref().ok()?).ok();
            pending.push(
                self.submit(with_receipts(&records, |found| {
                    found.iter().filter_map(entry).collect()
                })),
            );
        }
    }
}
