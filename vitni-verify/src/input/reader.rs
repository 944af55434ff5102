use std::{
    fs::File,
    io::{self, IsTerminal, Read, Seek, Write},
};

use anyhow::Context;
use indicatif::ProgressBar;
use vitni::input::{Record, Splitter};

use super::sources::Source;
use crate::{exit::tell, output};

type Stream = Box<dyn Read + Send>;

/// About a hundred receipts: a batch that one thread verifies in a millisecond.
const READ_BYTES: usize = 96 * 1024;

/// Reads one file after another as records.
pub(super) struct Reader<'a> {
    sources: &'a [Source],
    /// Whether the sources have been read before, so that pipes are now in their copies.
    is_again: bool,
    index: usize,
    open: Option<(Stream, Splitter)>,
    /// Whether the current file has had any text.
    has_text: bool,
    buffer: Vec<u8>,
    progress: ProgressBar,
}

/// Some of one file's records.
pub(super) struct Batch {
    /// The file's place among the sources.
    pub(super) file: usize,
    pub(super) records: Vec<Record>,
    /// In a file's last batch: whether the file had no text at all.
    pub(super) ends_empty: Option<bool>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sources: &'a [Source], is_again: bool) -> Self {
        let progress = output::progress_bar(sources.iter().map(|source| source.length).sum());
        let buffer = vec![0; READ_BYTES];
        Self { sources, is_again, index: 0, open: None, has_text: false, buffer, progress }
    }

    pub(super) fn progress(&self) -> ProgressBar {
        self.progress.clone()
    }

    /// The records that the next read completes.
    pub(super) fn next_batch(&mut self) -> anyhow::Result<Option<Batch>> {
        let Some(source) = self.sources.get(self.index) else { return Ok(None) };
        let mut batch = Batch { file: self.index, records: Vec::new(), ends_empty: None };
        while batch.records.is_empty() && batch.ends_empty.is_none() {
            self.read(source, &mut batch)
                .with_context(|| format!("cannot read {}", source.name))?;
        }
        Ok(Some(batch))
    }

    fn read(&mut self, source: &Source, batch: &mut Batch) -> io::Result<()> {
        let (mut stream, mut splitter) = match self.open.take() {
            Some(open) => open,
            None => (self.open(source)?, Splitter::default()),
        };
        let mut length = stream.read(&mut self.buffer)?;
        // Decoders give little at a time. A pipe is not waited for, so that its lines are not held up.
        while source.length.is_some() && (1..READ_BYTES).contains(&length) {
            match stream.read(&mut self.buffer[length..])? {
                0 => break,
                more => length += more,
            }
        }
        if length == 0 {
            splitter.finish(&mut batch.records);
            batch.ends_empty = Some(!std::mem::take(&mut self.has_text));
            self.index += 1;
            return Ok(());
        }
        splitter.push(&self.buffer[..length], &mut batch.records);
        if splitter.is_endless() {
            return Err(io::Error::other("a line or JSON document goes on for over 1 GiB"));
        }
        (self.open, self.has_text) = (Some((stream, splitter)), true);
        Ok(())
    }

    fn open(&self, source: &Source) -> io::Result<Stream> {
        let mut copy = source.copy.as_ref().map(File::try_clone).transpose()?;
        let stream: Stream = match (copy.take_if(|_| self.is_again), &source.path) {
            (Some(mut copy), _) => Box::new(copy.rewind().map(|()| copy)?),
            (None, Some(path)) => Box::new(File::open(path)?),
            (None, None) => {
                if io::stdin().is_terminal() {
                    tell("No file was named, so receipts are being read from the terminal.");
                }
                Box::new(io::stdin())
            }
        };
        vitni_store::decompressed_text(Box::new(Watched {
            stream,
            copy,
            progress: self.progress(),
        }))
    }
}

/// A stream whose bytes, as they are stored, move the progress bar and go to any copy.
struct Watched {
    stream: Stream,
    copy: Option<File>,
    progress: ProgressBar,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        self.copy.as_mut().map_or(Ok(()), |copy| copy.write_all(&buffer[..length]))?;
        output::advance(&self.progress, length as u64);
        Ok(length)
    }
}
