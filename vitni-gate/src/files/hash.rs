//! Hashes input files.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, ErrorKind, Read},
    path::Path,
};

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use vitni::Hash;

use super::find::{self, File};
use crate::{
    GateError,
    rules::{CheckSet, Definition, InputFile, Manifest},
};

pub(crate) const BUFFER_BYTES: usize = 64 * 1024;

/// Each check with its inputs as they are now. A file that several share is read once.
pub(crate) fn manifests<'a>(
    root: &Path,
    checks: &'a [Definition],
) -> Result<Vec<Manifest<'a>>, GateError> {
    let inputs = hash_for_each(root, checks, |_| true)?;
    Ok(checks.iter().zip(inputs).map(|(check, files)| Manifest::new(check, files)).collect())
}

pub(crate) fn check_set(root: &Path, checks: &[Definition]) -> Result<CheckSet, GateError> {
    Ok(CheckSet::new(checks.iter().zip(&hash_for_each(root, checks, CheckSet::covers)?)))
}

fn hash_for_each(
    root: &Path,
    checks: &[Definition],
    is_wanted: fn(&str) -> bool,
) -> Result<Vec<BTreeMap<String, InputFile>>, GateError> {
    let mut lists: Vec<_> =
        checks.iter().map(|check| find::files(root, check)).collect::<Result<_, _>>()?;
    lists.iter_mut().for_each(|files| files.retain(|file| is_wanted(&file.path)));
    let mut paths: Vec<_> = lists.iter().flatten().map(|file| file.path.as_str()).collect();
    paths.sort();
    paths.dedup();
    let hashes = hash_all(root, &paths)?;
    let of_list = |files: &Vec<File>| {
        files.iter().map(|file| hashes[paths.partition_point(|path| **path < *file.path)]).collect()
    };
    let hashes: Vec<Vec<_>> = lists.iter().map(of_list).collect();
    Ok(lists.into_iter().zip(hashes).map(|(files, hashes)| with_hashes(files, hashes)).collect())
}

pub(crate) fn with_hashes(files: Vec<File>, hashes: Vec<Hash>) -> BTreeMap<String, InputFile> {
    let inputs = files.into_iter().zip(hashes);
    inputs.map(|(File { path, link }, hash)| (path, InputFile { hash, link })).collect()
}

pub(crate) fn hash_all(root: &Path, paths: &[&str]) -> Result<Vec<Hash>, GateError> {
    let hash = |buffer: &mut Vec<u8>, path: &&str| {
        hash_file(&root.join(path), buffer).map_err(GateError::io("read", path.as_ref()))
    };
    paths.par_iter().map_init(|| vec![0; BUFFER_BYTES], hash).collect()
}

fn hash_file(path: &Path, buffer: &mut [u8]) -> io::Result<Hash> {
    let mut hasher = Sha256::new();
    for_each_chunk(fs::File::open(path)?, buffer, |chunk| {
        hasher.update(chunk);
        Ok(())
    })?;
    Ok(Hash::from_digest(hasher.finalize().into()))
}

pub(crate) fn for_each_chunk(
    mut reader: impl Read,
    buffer: &mut [u8],
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    loop {
        match reader.read(buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => take(&buffer[..length])?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
