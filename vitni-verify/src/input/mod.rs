//! Reads receipts from files, folders or stdin, on every core, and hands them on in order.

mod entries;
mod form;
mod pipeline;
mod reader;
mod sources;

use std::path::PathBuf;

use anyhow::Context;
use vitni::input::{Found, PassedOver, with_extracted, with_receipts};

use crate::{exit::tell, output::count};
pub(crate) use entries::{entries_in, report_fault};
use form::{Forms, Sign};
use reader::{Batch, Reader};
use sources::Source;

#[derive(clap::Args)]
pub(crate) struct Files {
    /// Files or folders of receipts, plain or compressed with gzip or zstd; stdin if there are none, or for -
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Also take receipts from anywhere in a line of no known form, such as a CSV cell or a log's field
    #[arg(long)]
    extract: bool,
    #[arg(skip)]
    other_folders: Vec<PathBuf>,
}

/// The files that [`Files`] names.
pub(crate) struct Input {
    sources: Vec<Source>,
    is_extracting: bool,
    has_been_read: bool,
    needs_receipts: bool,
}

impl Files {
    pub(crate) fn new(paths: Vec<PathBuf>, extract: bool) -> Self {
        Self { paths, extract, other_folders: Vec::new() }
    }

    /// Leaves out folders that other flags name, such as `--content`, if they lie among the receipts.
    pub(crate) fn without<'a>(self, folders: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { other_folders: folders.cloned().collect(), ..self }
    }

    pub(crate) fn open(&self) -> anyhow::Result<Input> {
        self.find(true)
    }

    /// For a command about the receipts as a whole, to which an empty file among others is no fault.
    pub(crate) fn open_journals(&self) -> anyhow::Result<Input> {
        self.open().map(Input::with_empty_files)
    }

    /// For a command that has a verdict on an input with nothing in it.
    pub(crate) fn open_perhaps_empty(&self) -> anyhow::Result<Input> {
        self.find(false).map(Input::with_empty_files)
    }

    fn find(&self, needs_receipts: bool) -> anyhow::Result<Input> {
        let sources = sources::find(&self.paths, &self.other_folders, needs_receipts)?;
        Ok(Input { sources, is_extracting: self.extract, has_been_read: false, needs_receipts })
    }
}

impl Input {
    fn with_empty_files(mut self) -> Self {
        self.sources.iter_mut().for_each(|source| source.may_be_empty = true);
        self
    }

    /// Whether the input can be read twice, as a pipe cannot.
    pub(crate) fn is_rereadable(&self) -> bool {
        self.sources.iter().all(|source| source.length.is_some() || source.copy.is_some())
    }

    /// Has the first reading copy any pipe to a temporary file, for later readings.
    pub(crate) fn make_rereadable(&mut self) -> anyhow::Result<()> {
        for pipe in self.sources.iter_mut().filter(|source| source.length.is_none()) {
            pipe.copy = Some(tempfile::tempfile().context("cannot make a temporary file")?);
        }
        Ok(())
    }

    /// Gives `work` the receipts a batch at a time, with their file's name, on as many threads as
    /// there are cores. Gives `deliver` each of its results as soon as those before it are done.
    ///
    /// A file that holds no receipts is an error, but only once all the others have been read.
    pub(crate) fn for_each<T: Send>(
        &mut self,
        work: impl Fn(&str, &[Found]) -> T + Sync,
        mut deliver: impl FnMut(&str, T) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let is_again = std::mem::replace(&mut self.has_been_read, true);
        let Self { ref sources, is_extracting, .. } = *self;
        let mut reader = Reader::new(sources, is_again);
        let progress = reader.progress();
        let (mut forms, mut passed_over) = (Forms::new(is_extracting), PassedOver::default());
        let result = pipeline::in_order(
            || reader.next_batch(),
            |Batch { file, records, ends_empty }| {
                let source = &sources[file];
                let run = |found: &[Found], others| {
                    (source, ends_empty, others, Sign::of(found), work(&source.name, found))
                };
                match is_extracting {
                    true => with_extracted(&records, run),
                    false => with_receipts(&records, |found| run(found, PassedOver::default())),
                }
            },
            |(source, ends_empty, others, sign, result)| {
                passed_over.lines += others.lines;
                passed_over.tokens += others.tokens;
                for result in forms.release(source, sign, result)? {
                    crate::output::beside(&progress, || deliver(&source.name, result))?;
                }
                ends_empty.into_iter().for_each(|is_empty| forms.end_file(source, is_empty));
                Ok(())
            },
        );
        progress.finish_and_clear();
        result?;
        if is_extracting && !is_again {
            let PassedOver { lines, tokens } = passed_over;
            let (lines, tokens) = (count(lines, "line"), count(tokens, "other JWT"));
            tell(format_args!("Passed over {lines} with no receipt, and {tokens}."));
        }
        forms.finish(self.needs_receipts, !is_again)
    }
}
