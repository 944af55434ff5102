//! Real processes that append to one log, and are killed or run out of room.

use std::{
    env, fs,
    io::{self, Write},
    path::Path,
    process::{Child, Command},
    thread,
    time::Duration,
};

use vitni::{Hash, log::Checkpoint};
use vitni_store::{LogKey, LogWriter, read_log_key, tile::Edge};

use super::{Scratch, entries};

/// This test's binary is also the process that appends, when it is run with these set.
const CHILD_TEST: &str = "crashes::writers_killed_at_random_lose_nothing_and_never_disagree";
const HOME: &str = "VITNI_TEST_LOG_HOME";
const SEED: &str = "VITNI_TEST_LOG_SEED";

fn random(seed: u64, below: u64) -> u64 {
    u64::from_be_bytes(Hash::of(seed.to_be_bytes()).digest().as_chunks().0[0]) % below
}

/// Appends until it fails. After each append it notes an entry's number, its index and its checkpoint.
fn append_on(
    home: &Path,
    seed: u64,
    mut note: impl FnMut(String),
) -> Result<(), vitni_store::StoreError> {
    let mut next = seed << 32;
    loop {
        // Closing the log is what saves its index, so that gets interrupted too.
        let writer = LogWriter::open(home.join("log"), read_log_key(home.join("key"))?)?;
        for _ in 0..5 {
            let count = 1 + random(next, if random(next + 1, 3) == 0 { 400 } else { 4 });
            let proofs = writer.append(&entries(next..next + count))?;
            let checkpoint = proofs[0].checkpoint.as_str().replace('\n', "\t");
            note(format!("{next} {count} {} {checkpoint}\n", proofs[0].index));
            next += count;
        }
    }
}

struct Appending(Child);

impl Drop for Appending {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Runs the child by way of `launcher`, with its notes going to a file of their own.
fn start(log: &Scratch, seed: u64, launcher: &[&str]) -> Appending {
    let exe = env::current_exe().unwrap();
    let mut words = launcher.iter().map(Path::new).chain([&*exe]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args([CHILD_TEST, "--exact"]).stdout(std::process::Stdio::null());
    Appending(command.env(HOME, log.home.path()).env(SEED, seed.to_string()).spawn().unwrap())
}

fn notes(log: &Scratch, seed: u64) -> String {
    fs::read_to_string(log.home.path().join(format!("notes-{seed}"))).unwrap_or_default()
}

/// Every checkpoint that can be read off the disk now, finished or not.
fn signed_so_far(log: &Scratch) -> Vec<Checkpoint> {
    let read = |name| fs::read_to_string(log.folder.join(name)).unwrap_or_default();
    let last_recorded = read("history").lines().last().unwrap_or_default().replace('\t', "\n");
    let texts = [read("checkpoint"), read("checkpoint.new"), last_recorded];
    texts.iter().filter_map(|text| Checkpoint::parse(text.as_bytes()).ok()).collect()
}

/// Appends once more, and holds the whole log to all that was acknowledged and signed.
fn assert_recovers(log: &Scratch, notes: &str, mut signed: Vec<Checkpoint>) {
    assert_eq!(log.add(0..1), 1);
    let held = log.check(None).unwrap();
    for note in notes.lines() {
        let [first, count, index, checkpoint] = note.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            panic!("{note}")
        };
        let [first, count, index] =
            [first, count, index].map(|number| number.parse::<u64>().unwrap());
        assert_eq!(held[index as usize..][..count as usize], entries(first..first + count));
        signed.push(Checkpoint::parse(checkpoint.replace('\t', "\n").as_bytes()).unwrap());
    }
    signed.sort_by_key(Checkpoint::size);
    let mut edge = Edge::default();
    for checkpoint in signed {
        for entry in &held[edge.size() as usize..checkpoint.size() as usize] {
            edge.push(entry.leaf_hash(), &mut Vec::new());
        }
        assert_eq!(checkpoint.tree(), (edge.size(), edge.root()));
    }
    // The index has come through as well.
    assert_eq!(log.writer().submit(held).wait().unwrap(), 0);
}

fn kill_writers(kills: u64) {
    const AT_ONCE: u64 = 3;
    let (log, mut signed) = (Scratch::new(), Vec::new());
    let mut running: Vec<_> = (1..=AT_ONCE).map(|seed| (seed, start(&log, seed, &[]))).collect();
    for seed in AT_ONCE + 1..=AT_ONCE + kills {
        // Some kills wait for an append, so that a slow machine does not only kill starting ones.
        let (victim_seed, mut victim) = running.remove(random(seed, AT_ONCE) as usize);
        while seed % 4 == 0
            && notes(&log, victim_seed).is_empty()
            && victim.0.try_wait().unwrap().is_none()
        {
            thread::sleep(Duration::from_millis(1));
        }
        thread::sleep(Duration::from_micros(random(seed, 30_000)));
        assert_eq!(victim.0.try_wait().unwrap(), None, "a writer could not go on after a crash");
        drop(victim);
        signed.extend(signed_so_far(&log));
        running.push((seed, start(&log, seed, &[])));
    }
    drop(running);
    let notes: String = (1..=AT_ONCE + kills).map(|seed| whole_lines(notes(&log, seed))).collect();
    assert!(!notes.is_empty());
    assert_recovers(&log, &notes, signed);
    println!(
        "{kills} kills, {} appends acknowledged, {} entries",
        notes.lines().count(),
        log.head().size()
    );
}

fn whole_lines(mut text: String) -> String {
    text.truncate(text.rfind('\n').map_or(0, |end| end + 1));
    text
}

#[test]
fn writers_killed_at_random_lose_nothing_and_never_disagree() {
    let Some(home) = env::var_os(HOME) else { return kill_writers(40) };
    let (home, seed) = (Path::new(&home), env::var(SEED).unwrap());
    let mut notes = fs::File::create(home.join(format!("notes-{seed}"))).unwrap();
    let failure =
        append_on(home, seed.parse().unwrap(), |note| _ = notes.write_all(note.as_bytes()));
    let failure = failure.unwrap_err();
    assert_eq!(failure.io_kind(), Some(io::ErrorKind::FileTooLarge), "{failure}");
}

#[test]
#[ignore = "needs a minute; scripts/test-long runs it"]
fn long_writers_killed_500_times_lose_nothing_and_never_disagree() {
    kill_writers(500);
}

/// A limit on the size of files cuts a write short as a full disk does, and needs no privilege.
#[test]
#[cfg(unix)]
fn writes_that_are_cut_short_lose_nothing() {
    let (log, mut signed, mut all_notes) = (Scratch::new(), Vec::new(), String::new());
    for (seed, blocks) in (1..).zip([1, 2, 3, 5, 8, 13, 21, 34, 55, 1, 60]) {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        assert!(start(&log, seed, &["sh", "-c", &script, "sh"]).0.wait().unwrap().success());
        signed.extend(signed_so_far(&log));
        all_notes += &whole_lines(notes(&log, seed));
    }
    assert!(!all_notes.is_empty());
    assert_recovers(&log, &all_notes, signed);
}

#[test]
#[ignore = "needs VITNI_SMALL_DISK, a folder on a file system of 32 MB to fill; scripts/test-long runs it"]
fn long_a_full_disk_loses_nothing() {
    let disk = env::var_os("VITNI_SMALL_DISK").expect("VITNI_SMALL_DISK is set");
    let log = Scratch::with(
        tempfile::tempdir_in(disk).unwrap(),
        LogKey::generate("example.com/log").unwrap(),
    );
    let (ballast, mut notes, mut signed) =
        (log.home.path().join("ballast"), String::new(), Vec::new());
    for seed in 1..=200 {
        let mut file = fs::File::options().append(true).create(true).open(&ballast).unwrap();
        let filled = io::copy(&mut io::Read::take(io::repeat(1), 64 << 20), &mut file);
        assert_eq!(filled.expect_err("the disk is small").kind(), io::ErrorKind::StorageFull);
        file.set_len(file.metadata().unwrap().len() - random(seed, 40) * 4096).unwrap();
        let failure = append_on(log.home.path(), seed, |note| notes += &note).unwrap_err();
        assert_eq!(failure.io_kind(), Some(io::ErrorKind::StorageFull), "{failure}");
        signed.extend(signed_so_far(&log));
        if seed % 20 == 0 {
            log.check(None).unwrap();
        }
    }
    fs::remove_file(ballast).unwrap();
    assert!(!notes.is_empty());
    assert_recovers(&log, &notes, signed);
    println!("200 full disks, {} appends acknowledged", notes.lines().count());
}
