use std::{
    fs::{self, File},
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::Context;
use indicatif::ProgressBar;
use vitni::input::{Record, Splitter};

use crate::{exit::tell, output};

/// About a hundred receipts: a batch that one thread verifies in a millisecond.
pub(super) const READ_BYTES: usize = 96 * 1024;

/// Reads one file after another as records.
pub(super) struct Reader {
    /// None stands for stdin.
    paths: Vec<Option<PathBuf>>,
    index: usize,
    open: Option<(Box<dyn Read + Send>, Splitter)>,
    buffer: Vec<u8>,
    progress: ProgressBar,
}

impl Reader {
    /// A file that is not there is an error now, before anything is printed.
    pub(super) fn new(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut paths: Vec<_> = paths
            .iter()
            .map(|path| Some(path.clone()).filter(|path| path != Path::new("-")))
            .collect();
        if paths.is_empty() {
            paths.push(None);
        }
        let mut total = Some(0);
        for path in &paths {
            let Some(path) = path else {
                total = None;
                continue;
            };
            let metadata =
                fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
            anyhow::ensure!(
                !metadata.is_dir(),
                "{} is a folder; name the files in it",
                path.display()
            );
            output::refuse_as_input(path)?;
            total = total.filter(|_| metadata.is_file()).map(|total| total + metadata.len());
        }
        Ok(Self {
            paths,
            index: 0,
            open: None,
            buffer: vec![0; READ_BYTES],
            progress: output::progress_bar(total),
        })
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.paths.iter().map(name).collect()
    }

    pub(super) fn progress(&self) -> ProgressBar {
        self.progress.clone()
    }

    /// The records that the next read completes, and the index of their file.
    pub(super) fn next_batch(&mut self) -> anyhow::Result<Option<(usize, Vec<Record>)>> {
        let mut records = Vec::new();
        while self.index < self.paths.len() {
            let index = self.index;
            self.read(&mut records)
                .with_context(|| format!("cannot read {}", name(&self.paths[index])))?;
            if !records.is_empty() {
                return Ok(Some((index, records)));
            }
        }
        Ok(None)
    }

    fn read(&mut self, records: &mut Vec<Record>) -> io::Result<()> {
        let (mut file, mut splitter) = match self.open.take() {
            Some(open) => open,
            None => (open(self.paths[self.index].as_deref())?, Splitter::default()),
        };
        let length = file.read(&mut self.buffer)?;
        if length == 0 {
            splitter.finish(records);
            self.index += 1;
        } else {
            splitter.push(&self.buffer[..length], records);
            if splitter.is_endless() {
                return Err(io::Error::other("a line or JSON document goes on for over 1 GiB"));
            }
            self.open = Some((file, splitter));
            output::advance(&self.progress, length as u64);
        }
        Ok(())
    }
}

fn name(path: &Option<PathBuf>) -> String {
    path.as_ref().map_or("stdin".into(), |path| path.display().to_string())
}

fn open(path: Option<&Path>) -> io::Result<Box<dyn Read + Send>> {
    if let Some(path) = path {
        return Ok(Box::new(File::open(path)?));
    }
    if io::stdin().is_terminal() {
        tell("No file was named, so receipts are being read from the terminal.");
    }
    Ok(Box::new(io::stdin()))
}
