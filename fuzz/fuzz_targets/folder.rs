//! Whatever one file of a log's folder holds, the log gives no false proof, passes its check only
//! with its true entries, is mirrored only as it was signed, and is never forked by an append.
//!
//! The input's first line names the file, and the rest is the file. Writing a log syncs the disk,
//! so this target runs far faster with `TMPDIR` on a file system in memory.
#![no_main]

use std::{
    fmt, fs,
    io::{self, Read, Seek},
    ops::Range,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use tempfile::TempDir;
use vitni::{Hash, log::Entry};
use vitni_fuzz::{
    log::{FILES, KEY, RECEIPT, TRUST, assert_was_signed},
    split_first_line,
};
use vitni_store::{Journal, Log, LogKey, LogSource, LogWriter, StoreError, fetch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (name, file) = split_first_line(input);
    match str::from_utf8(name).unwrap_or_default() {
        "index" => try_index(file),
        "bookmark" => try_bookmark(file),
        name if FILES.iter().any(|(known, _)| *known == name) => try_file(name, file),
        _ => {}
    }
});

fn key() -> LogKey {
    LogKey::parse(KEY.as_bytes()).unwrap()
}

fn entries(numbers: Range<u64>) -> Vec<Entry> {
    let hashes = numbers.map(|number| Hash::of(number.to_be_bytes()));
    hashes.map(|hash| Entry { receipt_id: hash, signed_hash: hash }).collect()
}

/// A new copy of the fixture's log.
fn fixture() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, file) in FILES {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file).unwrap();
    }
    folder
}

/// The entries of a log that passes its check.
fn checked(folder: &Path) -> Result<Vec<Entry>, StoreError> {
    let mut held = Vec::new();
    Log::open(folder)?.check(&TRUST, None, |_, entry| held.push(entry))?;
    Ok(held)
}

fn try_file(name: &str, file: &[u8]) {
    static HELD: LazyLock<Vec<Entry>> = LazyLock::new(|| checked(fixture().path()).unwrap());
    let (home, mirror) = (fixture(), tempfile::tempdir().unwrap());
    let folder = home.path();
    fs::write(folder.join(name), file).unwrap();

    assert!(checked(folder).ok().is_none_or(|held| HELD.starts_with(&held)));
    for witnesses in [0, 1] {
        let proofs = Log::open(folder).and_then(|log| log.prove(&HELD, witnesses, Some(&TRUST)));
        for (proof, entry) in proofs.unwrap_or_default().iter().zip(&*HELD) {
            if let Some((proof, Ok(logged))) =
                proof.as_ref().map(|it| (it, it.verify(entry, &TRUST)))
            {
                assert_eq!(HELD[logged.index as usize], *entry);
                assert_was_signed(proof.checkpoint.as_str(), logged.witnesses);
            }
        }
    }
    // The second fetch starts from the lines that the first one kept.
    for _ in 0..2 {
        if fetch(&Served(folder.into()), mirror.path(), &TRUST, &|_, _| {}).is_ok() {
            assert!(HELD.starts_with(&checked(mirror.path()).unwrap()));
        }
    }
    if let Ok(proofs) = LogWriter::open(folder, key()).and_then(|log| log.append(&entries(0..1))) {
        assert_eq!(proofs[0].index, HELD.len() as u64);
        assert!(checked(folder).ok().is_none_or(|held| held.starts_with(&HELD)));
    }
}

struct Served(PathBuf);

impl fmt::Display for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl LogSource for Served {
    fn open(&self, path: &str, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        let mut file = fs::File::open(self.0.join(path))?;
        file.seek(io::SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }
}

/// An index is longer than the fuzzer's inputs, so `edits` changes a good one. Each four bytes give
/// an offset, the byte to put there, and whether to cut the file off after it.
fn try_index(edits: &[u8]) {
    static INDEXED: LazyLock<(TempDir, Vec<u8>)> = LazyLock::new(|| {
        let home = fixture();
        LogWriter::open(home.path(), key()).unwrap().submit(entries(2..8200)).wait().unwrap();
        let index = fs::read(home.path().join("index")).unwrap();
        (home, index)
    });
    let (folder, mut index) = (INDEXED.0.path(), INDEXED.1.clone());
    for &[high, low, byte, ending] in edits.as_chunks().0 {
        let at = usize::from(u16::from_be_bytes([high, low]));
        index.resize(if ending == u8::MAX { at + 1 } else { index.len().max(at + 1) }, 0);
        index[at] = byte;
    }
    fs::write(folder.join("index"), index).unwrap();
    // The fuzzer can forge a checksum and so hide an entry, but it cannot move one.
    let wanted = [4090..4102, 8190..8202];
    let proofs = Log::open(folder).unwrap().prove(&wanted.clone().map(entries).concat(), 0, None);
    for (proof, index) in proofs.unwrap().into_iter().zip(wanted.into_iter().flatten()) {
        assert!(proof.is_none_or(|proof| proof.index == index));
    }
}

fn try_bookmark(file: &[u8]) {
    let home = fixture();
    let (path, log) = (home.path().join("journal"), LogWriter::open(home.path(), key()).unwrap());
    fs::write(&path, RECEIPT).unwrap();
    let journal = Journal::open(&path).unwrap();
    log.catch_up_with(&journal).unwrap();
    let bookmark = fs::read_dir(home.path().join("bookmarks")).unwrap().next().unwrap().unwrap();
    fs::write(bookmark.path(), file).unwrap();
    assert_eq!(log.catch_up_with(&journal).unwrap(), 0);
}
