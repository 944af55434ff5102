//! Mirroring, from a source that reads a folder.

use std::{
    fmt, fs,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use vitni_store::{Fetched, Log, LogSource, StoreError, WitnessKey, cosign, fetch};

use super::{Scratch, blamed, entries, files_in};

struct Server {
    folder: PathBuf,
    /// Each path that was asked for, with its offset.
    asked: Mutex<Vec<(String, u64)>>,
    /// How many requests are answered before the connection is lost.
    answers: usize,
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("server")
    }
}

impl LogSource for Server {
    fn open(&self, path: &str, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        let mut asked = self.asked.lock().unwrap();
        if asked.len() == self.answers {
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        asked.push((path.into(), offset));
        let mut file = fs::File::open(self.folder.join(path))?;
        file.seek(io::SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }
}

/// A folder for a mirror, which the helpers for logs can read.
fn mirror_of(log: &Scratch) -> Scratch {
    let mirror = log.twin();
    fs::remove_dir_all(&mirror.folder).unwrap();
    mirror
}

fn fetch_some(
    log: &Scratch,
    mirror: &Scratch,
    answers: usize,
) -> (Result<Fetched, StoreError>, Vec<(String, u64)>) {
    let server = Server { folder: log.folder.clone(), asked: Mutex::default(), answers };
    let fetched =
        fetch(&server, &mirror.folder, &mirror.trust, &|arrived, all| assert!(arrived <= all));
    (fetched, server.asked.into_inner().unwrap())
}

fn fetch_all(log: &Scratch, mirror: &Scratch) -> Result<Fetched, StoreError> {
    fetch_some(log, mirror, usize::MAX).0
}

#[test]
fn a_mirror_follows_a_log_through_sizes_around_256_and_65536_and_gives_the_same_proofs() {
    let log = Scratch::new();
    let (mirror, writer) = (mirror_of(&log), log.writer());
    for pair in [0, 0, 1, 255, 256, 257, 600, 65_535, 65_536, 65_537, 66_000].windows(2) {
        writer.submit(entries(pair[0]..pair[1])).wait().unwrap();
        assert_eq!(fetch_all(&log, &mirror).unwrap().checkpoint, log.head());
        if pair[1] <= 600 {
            assert_eq!(mirror.check(None).unwrap(), entries(0..pair[1]));
        }
    }
    assert_eq!(mirror.check(None).unwrap().len(), 66_000);
    for number in [0, 256, 599, 65_535, 65_999] {
        assert_eq!(mirror.prove(number, 0), log.prove(number, 0));
    }
    assert!(mirror.folder.join("index").exists());
}

#[test]
fn a_second_fetch_asks_only_for_what_is_new() {
    let (log, witness) = (Scratch::new(), WitnessKey::generate("w").unwrap());
    let (mirror, state) = (mirror_of(&log), log.home.path().join("state"));
    for size in [2000, 2010] {
        log.add(0..size);
        cosign(&log.folder, &witness, &log.trust, &state).unwrap();
    }
    fetch_all(&log, &mirror).unwrap();
    log.add(2010..2060);
    let (fetched, mut asked) = fetch_some(&log, &mirror, usize::MAX);
    assert_eq!(fetched.unwrap().old_size, Some(2010));
    asked.sort();
    asked.dedup();
    let paths: Vec<_> = asked.iter().map(|(path, offset)| (&**path, *offset > 0)).collect();
    let tiles = [
        "tile/0/007",
        "tile/0/008.p/12",
        "tile/1/000.p/8",
        "tile/entries/007",
        "tile/entries/008.p/12",
    ];
    let small = [("checkpoint", false), ("cosigned", true), ("history", true)];
    assert_eq!(paths, [&small[..], &tiles.map(|path| (path, false))].concat());
    for name in ["history", "cosigned"] {
        assert_eq!(
            fs::read(mirror.folder.join(name)).unwrap(),
            fs::read(log.folder.join(name)).unwrap()
        );
    }
}

#[test]
fn a_fetch_that_stops_anywhere_leaves_a_sound_mirror_whichever_history_comes_next() {
    let log = Scratch::new();
    let other = log.twin();
    [&log, &other].iter().for_each(|log| _ = log.add(0..100));
    let early = log.twin();
    early.add(0..100);
    [300, 560].into_iter().for_each(|size| _ = log.add(0..size));
    other.add(1000..1500);
    for answers in 0.. {
        let mirror = mirror_of(&log);
        fetch_all(&early, &mirror).unwrap();
        if fetch_some(&log, &mirror, answers).0.is_ok() {
            return assert!(answers > 8);
        }
        assert_eq!(mirror.check(None).unwrap(), entries(0..100), "{answers}");
        fetch_all(&other, &mirror).unwrap();
        assert_eq!(mirror.check(None).unwrap().len(), 600, "{answers}");
    }
}

#[test]
fn a_fetch_resumes_with_the_tiles_that_it_has() {
    let log = Scratch::new();
    let mirror = mirror_of(&log);
    log.add(0..2560);
    fetch_some(&log, &mirror, 20).0.unwrap_err();
    let full = |path: &PathBuf| !path.to_str().unwrap().contains(".p");
    let kept: Vec<_> = files_in(&mirror.folder.join("tile")).into_iter().filter(full).collect();
    assert!(kept.len() >= 2);
    fs::write(&kept[0], "torn").unwrap();
    let (fetched, asked) = fetch_some(&log, &mirror, usize::MAX);
    fetched.unwrap();
    let is_asked = |file: &PathBuf| asked.iter().any(|(path, _)| mirror.folder.join(path) == *file);
    assert!(is_asked(&kept[0]) && !kept[1..].iter().any(is_asked));
    assert_eq!(mirror.check(None).unwrap().len(), 2560);
}

#[test]
fn a_fork_of_any_size_is_refused_and_both_checkpoints_are_kept() {
    let log = Scratch::new();
    log.add(0..300);
    for size in [1, 299, 300, 301, 900] {
        let (mirror, fork) = (mirror_of(&log), log.twin());
        fetch_all(&log, &mirror).unwrap();
        fork.add(1..size + 1);
        assert!(blamed(fetch_all(&fork, &mirror)).1.contains("forked"), "{size}");
        let kept: Vec<_> = files_in(&mirror.folder.join("forks"))
            .iter()
            .map(|it| fs::read_to_string(it).unwrap())
            .collect();
        assert!(
            kept.len() == 2 && [&log, &fork].iter().all(|it| kept.contains(&it.head().to_string()))
        );
        assert_eq!(mirror.check(None).unwrap(), entries(0..300));
    }
}

#[test]
fn a_log_that_is_behind_the_mirror_or_is_not_trusted_is_refused_without_being_called_a_fork() {
    let log = Scratch::new();
    let (mirror, behind) = (mirror_of(&log), log.twin());
    log.add(0..300);
    behind.add(0..200);
    fetch_all(&log, &mirror).unwrap();
    assert!(blamed(fetch_all(&behind, &mirror)).1.contains("rolled back"));
    assert!(blamed(fetch_all(&Scratch::new(), &mirror)).1.contains("no trusted key"));
    assert!(mirror.head() == log.head() && !mirror.folder.join("forks").exists());
}

#[test]
fn a_changed_tile_on_the_server_stops_the_fetch() {
    let log = Scratch::new();
    log.add(0..530);
    for tile in files_in(&log.folder.join("tile")) {
        let (good, mirror) = (fs::read(&tile).unwrap(), mirror_of(&log));
        let mut flipped = good.clone();
        flipped[40] ^= 1;
        for bad in [&flipped[..], &good[1..]] {
            fs::write(&tile, bad).unwrap();
            assert!(!blamed(fetch_all(&log, &mirror)).1.contains("fork"), "{tile:?}");
            assert!(!mirror.folder.join("checkpoint").exists());
        }
        fs::write(&tile, good).unwrap();
    }
}

#[test]
fn a_history_keeps_only_trusted_lines_and_one_of_another_tree_is_a_fork() {
    let (log, stranger) = (Scratch::new(), Scratch::new());
    let (mirror, twin) = (mirror_of(&log), log.twin());
    let history = |log: &Scratch| fs::read_to_string(log.folder.join("history")).unwrap();
    [&log, &stranger].iter().for_each(|log| _ = log.add(0..5));
    let honest = history(&log);
    fs::write(
        log.folder.join("history"),
        format!("<html>\n{}{honest}{honest}", history(&stranger)),
    )
    .unwrap();
    fetch_all(&log, &mirror).unwrap();
    assert_eq!(history(&mirror), honest);

    twin.add(1..4);
    fs::write(log.folder.join("history"), history(&twin)).unwrap();
    assert!(blamed(fetch_all(&log, &mirror_of(&log))).1.contains("forked"));
}

#[test]
fn a_partial_tile_that_the_server_has_dropped_is_cut_from_the_full_one() {
    let log = Scratch::new();
    let mirror = mirror_of(&log);
    log.add(0..100);
    let cached = log.head();
    log.add(100..300);
    fs::write(log.folder.join("checkpoint"), cached.as_str()).unwrap();
    fetch_all(&log, &mirror).unwrap();
    assert_eq!(mirror.check(None).unwrap(), entries(0..100));
}

fn gzip(path: &Path) {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&fs::read(path).unwrap()).unwrap();
    fs::write(path, packed.finish().unwrap()).unwrap();
}

#[test]
fn gzipped_tiles_are_read_from_a_folder_and_from_a_server() {
    let log = Scratch::new();
    log.add(0..300);
    let (mirror, proof) = (mirror_of(&log), log.prove(7, 0));
    files_in(&log.folder.join("tile")).iter().for_each(|tile| gzip(tile));
    fetch_all(&log, &mirror).unwrap();
    for copy in [&log, &mirror] {
        assert_eq!((copy.check(None).unwrap().len(), copy.prove(7, 0)), (300, proof.clone()));
    }
    fs::write(log.folder.join("tile/0/000"), vec![0; 20 << 20]).unwrap();
    gzip(&log.folder.join("tile/0/000"));
    blamed(Log::open(&log.folder).unwrap().prove(&entries(7..8), 0, None));
    blamed(fetch_all(&log, &mirror_of(&log)));
}

#[test]
fn a_folder_that_is_in_use_for_something_else_does_not_become_a_mirror() {
    let log = Scratch::new();
    let mirror = mirror_of(&log);
    fs::create_dir(&mirror.folder).unwrap();
    fs::write(mirror.folder.join("history"), "my notes").unwrap();
    let error = fetch_all(&log, &mirror).unwrap_err();
    assert!(error.to_string().contains("it has other files"), "{error}");
    assert_eq!(fs::read(mirror.folder.join("history")).unwrap(), b"my notes");
}
