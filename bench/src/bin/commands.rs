//! The command line, through the real binary. It needs Linux and two cores.
//!
//! An argument sets the number of receipts in the large input; the default is a million.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use serde_json::{Value, json};
use vitni::{Keyring, Performer, keys::Algorithm, signing::SignedReceipt};
use vitni_bench::{
    Target, heading,
    peers::{PlainStack, bare_signature},
    process::{self, measure, on_cores, run},
    race, receipts, row, row_text, time,
};

/// A file of receipts and their keyring.
struct Input {
    folder: tempfile::TempDir,
    performers: Vec<Performer>,
    keyring: Keyring,
    receipts: Vec<SignedReceipt>,
}

impl Input {
    fn new(algorithm: Algorithm, keys: usize, count: usize) -> Self {
        let (performers, keyring) = receipts::performers(algorithm, keys);
        let receipts = receipts::signed(&performers, count);
        let input = Self { folder: tempfile::tempdir().unwrap(), performers, keyring, receipts };
        input.write("keys.json", input.keyring.to_json());
        input.write(
            "receipts",
            input.receipts.iter().flat_map(|signed| [signed.as_str(), "\n"]).collect(),
        );
        input
    }

    /// Synced, so that writing it back does not compete with what is timed.
    fn write(&self, name: &str, text: String) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).and_then(|()| File::open(&path)?.sync_all()).unwrap();
        path
    }

    fn command(&self, mut command: Command, words: &str) -> Command {
        command.current_dir(&self.folder).args(words.split(' ')).args([
            "receipts",
            "--keys",
            "keys.json",
        ]);
        command
    }

    fn questions(&self) -> impl Iterator<Item = Value> {
        let keys: Value = serde_json::from_str(&self.keyring.to_json()).unwrap();
        self.receipts
            .iter()
            .map(move |signed| json!({"signed_receipt": signed.as_str(), "keys": keys}))
    }

    fn bare_signature(&self) -> Duration {
        bare_signature(&self.performers, &self.receipts)
    }
}

fn main() {
    let count =
        env::args().nth(1).map_or(1_000_000, |count| count.parse().expect("a number of receipts"));
    let program = process::vitni_verify();

    heading("Command line, time per receipt");
    let large = Input::new(Algorithm::EdDsa, 20, count);
    for words in ["check", "check --format json", "audit", "audit --format json"] {
        in_bulk(&program, &large, words, 2.0);
    }
    questions(&program, &large);
    drop(large);
    let es256 = Input::new(Algorithm::Es256, 20, count / 5);
    in_bulk(&program, &es256, "check", 1.2);
    verify_batch(&program);
    many_keys(&program);

    heading("Command line, time per process");
    start_up(&program);
}

fn in_bulk(program: &Path, input: &Input, words: &str, target: f64) {
    let (count, algorithm) =
        (input.receipts.len() as u32, input.performers[0].public_key().algorithm());
    let [(one, _), (two, memory)] =
        [1, 2].map(|cores| measure(&mut input.command(on_cores(cores, program), words)));
    let work = format!("`{words}`, {count} {algorithm} receipts, 20 keys");
    row(&work, one / count, "bare signature", input.bare_signature(), Target::Faster(target));
    row(
        &format!("{work}, on two threads"),
        two / count,
        "one thread",
        one / count,
        Target::Faster(1.8),
    );
    let (used, most, unit) = if words.starts_with("audit") {
        (memory / u64::from(count), 400, "bytes a receipt")
    } else {
        (memory / 1_000_000, 100, "MB")
    };
    row_text(
        [
            &format!("{work}, peak memory"),
            &format!("{used} {unit}"),
            "",
            "",
            "",
            &format!("at most {most}"),
        ],
        used <= most,
    );
}

/// What selecting, grouping and compression add to a plain audit, and what `list` saves.
fn questions(program: &Path, input: &Input) {
    let count = input.receipts.len() as u32;
    let time = |words: &str, file: &str| {
        let mut command = on_cores(1, program);
        command.current_dir(&input.folder).args(words.split(' ')).args([
            file,
            "--keys",
            "keys.json",
        ]);
        measure(&mut command).0 / count
    };
    let mut gzip = Command::new("gzip");
    assert!(
        gzip.current_dir(&input.folder).args(["--keep", "receipts"]).status().unwrap().success()
    );
    // One performer in twenty, and one method in three, is under 2% of the receipts.
    let few = "--where performer=srv-7 --where method=mcp:add";
    let plain = time("audit", "receipts");
    for (words, file, target) in [
        (&*format!("audit --from 1d {few}"), "receipts", Target::Within(1.1)),
        ("audit --by day,method --tz Europe/Berlin", "receipts", Target::Within(1.1)),
        ("audit", "receipts.gz", Target::Within(1.2)),
        (&format!("list {few}"), "receipts", Target::Faster(3.0)),
    ] {
        row(&format!("`{words} {file}`"), time(words, file), "`audit`", plain, target);
    }
}

fn verify_batch(program: &Path) {
    const QUESTIONS: u32 = 65_536;
    let input = Input::new(Algorithm::EdDsa, 2, QUESTIONS as usize);
    let batch = input
        .write("batch", json!({"questions": input.questions().collect::<Vec<_>>()}).to_string());
    let on = |cores| {
        run(on_cores(cores, program)
            .args(["verify-batch", "--exit-code"])
            .stdin(File::open(&batch).unwrap()))
    };
    let [one, two] = race(3, [&mut || on(1), &mut || on(2)]).map(|time| time / QUESTIONS);
    row(
        "`verify-batch`, 65536 questions, 2 keys",
        one,
        "bare signature",
        input.bare_signature(),
        Target::Faster(2.0),
    );
    row("`verify-batch`, on two threads", two, "one thread", one, Target::Faster(1.8));
}

fn many_keys(program: &Path) {
    const KEYS: u32 = 100_000;
    let input = Input::new(Algorithm::EdDsa, KEYS as usize, KEYS as usize);
    let ours = time(|| run(&mut input.command(on_cores(1, program), "check")));
    let peer = time(|| {
        let plain = PlainStack::new(&input.performers);
        assert!(input.receipts.iter().all(|signed| plain.verify(signed).is_some()));
    });
    row(
        "`check`, 100,000 keys used once each",
        ours / KEYS,
        "plain stack, in process",
        peer / KEYS,
        Target::Faster(1.0),
    );
}

fn start_up(program: &Path) {
    let input = Input::new(Algorithm::EdDsa, 1, 1);
    let question = input.write("question", input.questions().next().unwrap().to_string());
    input.write("empty.json", "{}".into());
    let empty = env::current_exe().unwrap().with_file_name("empty");
    assert!(empty.exists(), "build all the benchmarks first: cargo build --release");
    let start = |program: &Path, words: &str| {
        let mut command = Command::new(program);
        command.current_dir(&input.folder).args(words.split_whitespace());
        run(command.stdin(File::open(&question).unwrap()));
    };
    start(program, "key new --performer srv --out key --keys own.json");

    let adds = Target::Adds(Duration::from_micros(500));
    for (name, rest, target) in [
        ("verify", "--exit-code", adds),
        ("keygen", "", Target::None),
        ("check", "receipts --keys keys.json", Target::None),
        ("audit", "receipts --keys keys.json", Target::None),
        ("show", "receipts", Target::None),
        ("bundle", "receipts", Target::None),
        (
            "issue",
            "--key key --method mcp:add --input empty.json --output empty.json",
            Target::None,
        ),
    ] {
        let words = format!("{name} {rest}");
        let [ours, peer] = race(301, [&mut || start(program, &words), &mut || start(&empty, "")]);
        row(&format!("`{name}`, once"), ours, "an empty Rust program", peer, target);
    }
}
