//! The transparency log, on the disk that holds the temporary folder. It needs Unix.
//!
//! An argument sets the number of entries in the large log; the default is a million.

use std::{
    env, fs,
    ops::Range,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
    sync::Barrier,
    thread,
    time::Duration,
};

use vitni::{Hash, keys::Algorithm, log::Entry};
use vitni_bench::{Target, heading, process, race, receipts, row, row_text, time};
use vitni_store::{Log, LogKey, LogWriter};

struct Scratch {
    home: tempfile::TempDir,
    key: LogKey,
}

impl Scratch {
    /// A log of `first` and then so many other entries, with its index saved.
    fn new(first: &[Entry], size: u64) -> Self {
        let (home, key) =
            (tempfile::tempdir().unwrap(), LogKey::generate("example.com/log").unwrap());
        let log = Self { home, key };
        LogWriter::create(log.folder(), &log.key, log.home.path().join("key")).unwrap();
        let writer = log.writer();
        writer.append(first).unwrap();
        for start in (0..size).step_by(100_000) {
            writer.submit(entries(start..size.min(start + 100_000))).wait().unwrap();
        }
        log
    }

    fn folder(&self) -> PathBuf {
        self.home.path().join("log")
    }

    fn writer(&self) -> LogWriter {
        LogWriter::open(self.folder(), self.key.clone()).unwrap()
    }

    fn report_bytes(&self, work: &str) {
        let size = Log::open(self.folder()).unwrap().checkpoint().size();
        let [all, tiles, index, history] =
            ["", "tile", "index", "history"].map(|name| on_disk(&self.folder().join(name)) / size);
        let bytes = format!("{all} bytes (tiles {tiles}, index {index}, history {history})");
        row_text(
            [&format!("On disk for each of {size} entries, {work}"), &bytes, "", "", "", ""],
            true,
        );
    }
}

fn entries(numbers: Range<u64>) -> Vec<Entry> {
    let entry = |hash| Entry { receipt_id: hash, signed_hash: hash };
    numbers.map(|number| entry(Hash::of(number.to_le_bytes()))).collect()
}

/// Whole blocks, folders included.
fn on_disk(path: &Path) -> u64 {
    let within =
        fs::read_dir(path).into_iter().flatten().map(|file| on_disk(&file.unwrap().path()));
    fs::metadata(path).map_or(0, |file| file.blocks() * 512) + within.sum::<u64>()
}

fn main() {
    let large =
        env::args().nth(1).map_or(1_000_000, |size| size.parse().expect("a number of entries"));
    let program = process::vitni_verify();
    heading("Transparency log");
    commands(&program);
    callers();
    growth(&program, large);
}

fn commands(program: &Path) {
    const COUNT: u32 = 200_000;
    let (performers, keyring) = receipts::performers(Algorithm::EdDsa, 20);
    let signed = receipts::signed(&performers, COUNT as usize);
    let home = tempfile::tempdir().unwrap();
    let path = |name: &str| home.path().join(name);
    fs::write(path("keys"), keyring.to_json()).unwrap();
    fs::write(
        path("receipts"),
        String::from_iter(signed.iter().flat_map(|it| [it.as_str(), "\n"])),
    )
    .unwrap();
    fs::File::open(path("receipts")).unwrap().sync_all().unwrap();
    let run =
        |words: &str| process::run(Command::new(program).current_dir(&home).args(words.split(' ')));

    let key = LogKey::generate("example.com/log").unwrap();
    fs::write(path("trust"), key.vkeys()).unwrap();
    for name in ["0", "1", "2"] {
        LogWriter::create(path(name), &key, path(&format!("{name}.key"))).unwrap();
    }
    let mut logs = 0..;
    let times = race(
        3,
        [
            &mut || run(&format!("log add {} receipts --key 0.key", logs.next().unwrap())),
            &mut || run("check receipts --keys keys"),
            &mut || run("check receipts --keys keys --trust trust --log 0 --require-log"),
        ],
    );
    let [add, check, proved] = times.map(|time| time / COUNT);
    row("`log add`, 200,000 receipts, each", add, "`check`", check, Target::Faster(1.0));
    row("`check --log`, each", proved, "`check`", check, Target::None);
}

fn callers() {
    const ALONE: u64 = 1000;
    const EACH: u64 = 100;
    let (one, many) = (Scratch::new(&[], 0), Scratch::new(&[], 0));
    let (one_writer, shared_writer, mut rounds) = (one.writer(), many.writer(), [0.., 0..]);
    let [one_rounds, many_rounds] = &mut rounds;
    let [alone, together] = race(
        3,
        [&mut || append_from(&one_writer, 1, ALONE, one_rounds.next().unwrap()), &mut || {
            append_from(&shared_writer, 256, EACH, many_rounds.next().unwrap())
        }],
    );
    let (alone, together) = (alone / ALONE as u32, together / (256 * EACH) as u32);
    let rate = 1.0 / together.as_secs_f64();
    let work = format!("256 callers appending durably, with proofs ({rate:.0} a second)");
    row(&work, together, "one caller", alone, Target::Faster(50.0));
    drop((one_writer, shared_writer));
    one.report_bytes("one at a time");
    many.report_bytes("from 256 callers");
}

/// Each caller appends one entry at a time, and waits for its proof.
fn append_from(writer: &LogWriter, callers: u64, each: u64, round: u64) {
    let start = Barrier::new(callers as usize);
    thread::scope(|scope| {
        for first in (0..callers).map(|caller| (round * callers + caller) * each) {
            let start = &start;
            scope.spawn(move || {
                start.wait();
                entries(first..first + each)
                    .chunks(1)
                    .for_each(|entry| _ = writer.append(entry).unwrap());
            });
        }
    });
}

fn growth(program: &Path, large: u64) {
    const SMALL: u64 = 10_000;
    let receipt = receipts::signed(&receipts::performers(Algorithm::EdDsa, 1).0, 1).swap_remove(0);
    let first = [Entry::of(&receipt).unwrap()];
    let small_log = Scratch::new(&first, SMALL);
    let mut large_log = None;
    let filling: Duration = time(|| large_log = Some(Scratch::new(&first, large)));
    let large_log = large_log.unwrap();
    let each = format!("{:.2} µs", filling.as_secs_f64() * 1e6 / large as f64);
    row_text([&format!("Filling a log of {large} entries, each"), &each, "", "", "", ""], true);
    large_log.report_bytes("in bulk");

    let appender = |log: &Scratch, mut size| {
        let writer = log.writer();
        move || {
            size += 1;
            writer.append(&entries(size - 1..size)).unwrap();
        }
    };
    // Each proof opens the log afresh, as `log prove` does, and is for an entry anywhere in it.
    let prover = |log: &Scratch, size: u64| {
        let (folder, mut number) = (log.folder(), 0);
        move || {
            number = (number + 2_654_435_761) % size;
            let proofs = Log::open(&folder).unwrap().prove(&entries(number..number + 1), 0, None);
            assert_eq!(proofs.unwrap()[0].as_ref().unwrap().index, number + 1);
        }
    };
    let command = |log: &Scratch| {
        let (folder, file) = (log.folder(), log.home.path().join("receipt"));
        fs::write(&file, receipt.as_str()).unwrap();
        move || process::run(Command::new(program).args(["log", "prove"]).args([&folder, &file]))
    };
    let [command_large, command_small] =
        race(201, [&mut command(&large_log), &mut command(&small_log)]);
    let [prove_large, prove_small] =
        race(512, [&mut prover(&large_log, large), &mut prover(&small_log, SMALL)]);
    let [add_large, add_small] =
        race(512, [&mut appender(&large_log, large), &mut appender(&small_log, SMALL)]);
    row(&format!("One append at {large} entries"), add_large, "at 10,000", add_small, Target::None);
    row(
        &format!("One proof at {large} entries"),
        prove_large,
        "at 10,000",
        prove_small,
        Target::None,
    );
    let work = format!("`log prove` at {large} entries");
    row(&work, command_large, "at 10,000", command_small, Target::None);
}
