//! Reads receipts from files or stdin, on every core, and hands them on in order.

mod entries;
mod pipeline;
mod reader;
mod whole;

use std::path::PathBuf;

use vitni::input::{Found, with_receipts};

use crate::exit::{advise, tell};
pub(crate) use entries::{entries_in, report_fault};
use reader::Reader;
pub(crate) use whole::read_whole;

#[derive(clap::Args)]
pub(crate) struct Files {
    /// Files of receipts, in any form that people keep them; stdin if there are none, or for -
    #[arg(value_name = "FILE")]
    pub(crate) paths: Vec<PathBuf>,
}

impl Files {
    /// Without the empty ones, unless all are. A proxy that has had no calls leaves such a journal.
    pub(crate) fn without_empty(&self) -> anyhow::Result<Self> {
        let is_empty =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
        let (empty, paths): (Vec<_>, Vec<_>) = self.paths.iter().cloned().partition(is_empty);
        empty.iter().try_for_each(|path| crate::output::refuse_as_input(path))?;
        if paths.is_empty() {
            return Ok(Self { paths: empty });
        }
        empty.iter().for_each(|path| tell(format_args!("Warning: {} is empty.", path.display())));
        Ok(Self { paths })
    }

    /// Gives `work` the receipts a batch at a time, with their file's name, on as many threads as
    /// there are cores. Gives `deliver` each of its results as soon as those before it are done.
    ///
    /// A file that holds no receipts is an error, but only once all the others have been read.
    pub(crate) fn for_each<T>(
        &self,
        work: impl Fn(&str, &[Found]) -> T + Sync,
        mut deliver: impl FnMut(&str, T) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let mut reader = Reader::new(&self.paths)?;
        let (names, progress) = (reader.names(), reader.progress());
        let mut has_receipts = vec![false; names.len()];
        let result = pipeline::in_order(
            || reader.next_batch(),
            |(file, records)| {
                with_receipts(&records, |found| {
                    (file, found.iter().any(|found| !found.is_foreign), work(&names[file], found))
                })
            },
            |(file, any, result)| {
                has_receipts[file] |= any;
                crate::output::beside(&progress, || deliver(&names[file], result))
            },
        );
        progress.finish_and_clear();
        result?;

        let empty: Vec<_> = names
            .iter()
            .zip(has_receipts)
            .filter(|(_, any)| !any)
            .map(|(name, _)| name.as_str())
            .collect();
        if !empty.is_empty() {
            return Err(advise(
                format_args!("there are no receipts in {}", empty.join(", ")),
                "Give UTF-8 files with a signed receipt on each line, or JSON results or artifacts that carry theirs.",
            ));
        }
        Ok(())
    }
}
