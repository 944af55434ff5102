//! The log that the command line's tests keep as a fixture. The fuzzer's inputs have none of its
//! private keys, so whatever verifies has to be something that those keys signed.

use std::sync::LazyLock;

use vitni::log::Trust;

macro_rules! fixture {
    ($name:literal) => {
        include_str!(concat!("../../vitni-verify/tests/fixtures/0.1.0/log/", $name))
    };
}

macro_rules! log_files {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../vitni-verify/tests/fixtures/0.1.0/log/log/", $name)))),*]
    };
}

/// The name and bytes of each file in the log's folder.
pub const FILES: &[(&str, &[u8])] = log_files!(
    "checkpoint",
    "history",
    "cosigned",
    "tile/0/000.p/1",
    "tile/0/000.p/2",
    "tile/entries/000.p/1",
    "tile/entries/000.p/2"
);
pub const KEY: &str = fixture!("log.key");
pub const KEYRING: &str = fixture!("keys.json");
pub const RECEIPT: &str = fixture!("receipt.jws");
pub const BUNDLE: &str = fixture!("bundle.json");
/// Every checkpoint that was signed, one a line, with tabs for line feeds.
const SIGNED: &str = concat!(fixture!("log/history"), fixture!("log/cosigned"));

pub static TRUST: LazyLock<Trust> =
    LazyLock::new(|| Trust::parse(fixture!("trust.txt").as_bytes()).unwrap());

/// Holds a checkpoint that verified, with so many witnesses, to having been signed like that.
pub fn assert_was_signed(checkpoint: &str, witnesses: usize) {
    let body = checkpoint.split_once("\n\n").unwrap().0.replace('\n', "\t") + "\t\t";
    let is_it =
        |line: &str| line.starts_with(&body) && line.matches('\u{2014}').count() >= 2 + witnesses;
    assert!(SIGNED.lines().any(is_it), "nobody signed {checkpoint}");
}
