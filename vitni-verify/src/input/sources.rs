//! Turns the paths on a command line into the files to read.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::Context;
use same_file::is_same_file;
use vitni::{input::kind_of_key_file, text::Printable};
use vitni_store::{MAX_KEY_FILE_BYTES, SideFile};
use walkdir::WalkDir;

use crate::{exit::tell, output};

/// How many files a message names.
const NAMES_SHOWN: usize = 5;

/// One file to read.
#[derive(Default)]
pub(super) struct Source {
    /// What findings call the file.
    pub(super) name: String,
    /// None stands for stdin.
    pub(super) path: Option<PathBuf>,
    /// The length of a regular file. A pipe has none, and can be read only once.
    pub(super) length: Option<u64>,
    /// A proxy that has had no calls leaves an empty journal.
    pub(super) may_be_empty: bool,
    /// Where to copy a pipe as it is read, for a command that reads its input twice.
    pub(super) copy: Option<File>,
    is_in_folder: bool,
}

impl Source {
    /// Whether this is a keyring or a trust file that only came along in a folder.
    pub(super) fn is_key_file_in_folder(&self) -> bool {
        let path = self.path.as_ref().filter(|_| self.is_in_folder);
        let text = path.and_then(|path| vitni_store::read_text(path, MAX_KEY_FILE_BYTES).ok());
        text.is_some_and(|text| kind_of_key_file(&text).is_some())
    }
}

/// A file that is not there is an error now, before anything is printed.
pub(super) fn find(
    paths: &[PathBuf],
    other_folders: &[PathBuf],
    needs_receipts: bool,
) -> anyhow::Result<Vec<Source>> {
    let stdin = || Source { name: "stdin".into(), ..Source::default() };
    let (mut sources, mut left_out) = (Vec::new(), Vec::new());
    for path in paths {
        if path == Path::new("-") {
            sources.push(stdin());
        } else if path.is_dir() {
            let before = sources.len();
            add_folder(path, other_folders, &mut sources, &mut left_out)?;
            let is_usable = sources.len() > before || !needs_receipts;
            anyhow::ensure!(is_usable, "there are no receipts in {}", path.display());
        } else {
            sources.push(file(path)?);
        }
    }
    sources.extend(paths.is_empty().then(stdin));
    if !left_out.is_empty() {
        let files = output::count(left_out.len(), "side file");
        tell(format_args!("Left out {files} by name: {}", Printable(&first_few(&left_out))));
    }
    Ok(sources)
}

/// The names as a list that is short enough for a message.
pub(super) fn first_few(names: &[String]) -> String {
    let more = if names.len() > NAMES_SHOWN { ", ..." } else { "" };
    names[..names.len().min(NAMES_SHOWN)].join(", ") + more
}

/// Adds every file beneath `folder`, in order of name.
fn add_folder(
    folder: &Path,
    other_folders: &[PathBuf],
    sources: &mut Vec<Source>,
    left_out: &mut Vec<String>,
) -> anyhow::Result<()> {
    let mut entries =
        WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.with_context(|| format!("cannot read {}", folder.display()))?;
        let (path, kind) = (entry.path(), entry.file_type());
        let is_side = SideFile::of(path).is_some_and(|it| kind.is_dir() == (it == SideFile::Tasks));
        let is_same = |other| is_same_file(other, path).unwrap_or(false);
        let is_other = kind.is_dir() && other_folders.iter().any(is_same);
        if is_side || is_other || entry.file_name() == ".DS_Store" {
            left_out.push(path.display().to_string());
            if kind.is_dir() {
                entries.skip_current_dir();
            }
        } else if kind.is_file() {
            sources.push(Source { may_be_empty: true, is_in_folder: true, ..file(path)? });
        } else if !kind.is_dir() {
            // Opening a pipe that nobody writes to would wait for ever.
            anyhow::bail!("cannot read {}: it is neither a file nor a folder", path.display());
        }
    }
    Ok(())
}

fn file(path: &Path) -> anyhow::Result<Source> {
    let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    output::refuse_as_input(path)?;
    Ok(Source {
        name: path.display().to_string(),
        path: Some(path.into()),
        length: metadata.is_file().then_some(metadata.len()),
        ..Source::default()
    })
}
