//! Mirroring a log over loopback, and auditing one day of the mirror. It needs `curl`.
//!
//! An argument sets the number of entries in the large log; the default is a million.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use vitni::{Hash, keys::Algorithm, log::Entry};
use vitni_bench::{Target, heading, percentile, process, race, receipts, row, time};
use vitni_store::{LogKey, LogWriter};

const SMALL: u64 = 10_000;
const DAY: usize = 1000;
const ROUNDS: usize = 5;

/// A log in the folder `log`, which a web server publishes.
struct Published {
    home: tempfile::TempDir,
    key: LogKey,
    url: String,
    program: PathBuf,
}

impl Published {
    fn new(size: u64, program: &Path) -> Self {
        let (home, key) =
            (tempfile::tempdir().unwrap(), LogKey::generate("example.com/log").unwrap());
        let folder = home.path().join("log");
        LogWriter::create(&folder, &key, home.path().join("log.key")).unwrap();
        fs::write(home.path().join("trust"), key.vkeys()).unwrap();
        let log = Self { url: serve(folder), home, key, program: program.into() };
        let hashes = (0..size).map(|number| Hash::of(number.to_le_bytes()));
        log.append(hashes.map(|hash| Entry { receipt_id: hash, signed_hash: hash }).collect());
        log
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn append(&self, entries: Vec<Entry>) {
        LogWriter::open(self.path("log"), self.key.clone())
            .unwrap()
            .submit(entries)
            .wait()
            .unwrap();
    }

    fn run(&self, words: &str) {
        process::run(Command::new(&self.program).current_dir(&self.home).args(words.split(' ')));
    }

    fn fetch(&self, mirror: usize) {
        self.run(&format!("log fetch {} mirror-{mirror} --trust trust", self.url));
    }

    /// Logs a day's receipts, and times fetching and auditing that day.
    fn next_day(&self, signed: &[&str]) -> Duration {
        self.append(signed.iter().map(|signed| Entry::of(signed).unwrap()).collect());
        fs::write(self.path("day"), signed.join("\n")).unwrap();
        fs::copy(self.path("mirror-0/checkpoint"), self.path("yesterday")).unwrap();
        time(|| {
            self.fetch(0);
            self.run("audit day --keys keys --trust trust --log mirror-0 --require-log --after yesterday");
        })
    }
}

/// Serves a folder with a thread for each connection, and returns its URL.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let folder = folder.clone();
            thread::spawn(move || answer(&stream, &folder));
        }
    });
    url
}

fn answer(mut stream: &TcpStream, folder: &Path) -> io::Result<()> {
    stream.set_nodelay(true)?;
    for line in BufReader::new(stream).lines() {
        let line = line?;
        let Some((path, _)) = line.strip_prefix("GET /").and_then(|it| it.split_once(' ')) else {
            continue;
        };
        let (status, body) =
            fs::read(folder.join(path)).map_or((404, Vec::new()), |body| (200, body));
        let head = format!("HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n", body.len());
        stream.write_all(&[head.as_bytes(), &body].concat())?;
    }
    Ok(())
}

/// Lines of a `curl` configuration that download every file beneath a folder.
fn downloads(log: &Published, path: &str) -> String {
    let Ok(files) = fs::read_dir(log.path("log").join(path)) else {
        return format!("url = {}/{path}\noutput = {path}\n", log.url);
    };
    let within =
        |file: fs::DirEntry| downloads(log, &format!("{path}/{}", file.file_name().display()));
    files.flatten().map(within).collect()
}

fn main() {
    let size = std::env::args()
        .nth(1)
        .map_or(1_000_000, |size| size.parse().expect("a number of entries"));
    let program = process::vitni_verify();
    heading("Mirroring a log");
    let (large, small) = (Published::new(size, &program), Published::new(SMALL, &program));
    let list = ["checkpoint", "history", "tile"].map(|path| downloads(&large, path)).concat();
    fs::write(large.path("downloads"), list).unwrap();
    let (mut mirrors, mut copies) = (0.., 0..);
    let mut curl = || {
        let flags =
            "--fail --noproxy * --parallel --parallel-max 8 --create-dirs --config ../downloads";
        let copy = large.path(&format!("copy-{}", copies.next().unwrap()));
        fs::create_dir(&copy).unwrap();
        process::run(Command::new("curl").current_dir(copy).args(flags.split(' ')));
    };
    let [fetch, check, curl] = race(
        ROUNDS,
        [
            &mut || large.fetch(mirrors.next().unwrap()),
            &mut || large.run("log check log --trust trust"),
            &mut curl,
        ],
    );
    let peer = "1.5× `log check`, plus `curl` of eight files at a time";
    row(
        &format!("`log fetch` of {size} entries"),
        fetch,
        peer,
        check * 3 / 2 + curl,
        Target::Faster(1.0),
    );

    let (performers, keyring) = receipts::performers(Algorithm::EdDsa, 1);
    let signed = receipts::signed(&performers, DAY * ROUNDS);
    let signed: Vec<_> = signed.iter().map(|signed| signed.as_str()).collect();
    small.fetch(0);
    [&large, &small].iter().for_each(|log| fs::write(log.path("keys"), keyring.to_json()).unwrap());
    let (at_large, at_small) =
        signed.chunks(DAY).map(|day| (large.next_day(day), small.next_day(day))).unzip();
    let work = &format!("Fetching and auditing a day of 1,000 receipts, after {size} entries");
    row(work, percentile(at_large, 50), "after 10,000", percentile(at_small, 50), Target::None);
}
