//! What the proxies and the `rmcp` wrapper add to a call's round trip.
//!
//! The peer is always the same server with no receipts, which is this program run again.

mod client;
mod server;

use std::{env, fs::File, io::Write, process::Command, time::Duration};

use client::Client;
use vitni_bench::{
    Target, heading, percentile,
    process::{run, vitni_verify},
    race, row, time,
};

const PEER: &str = "the bare server";

/// A way to get receipts, and its target for a small call at the median.
struct Contender(&'static str, Client, Target);

fn main() {
    let arguments: Vec<_> = env::args().collect();
    if let [_, transport, key @ ..] = &arguments[..] {
        return server::run(transport, key.first().map(String::as_str));
    }

    // Beside the build, since the system's temporary folder may be in memory and sync nothing.
    let this = env::current_exe().unwrap();
    let folder = tempfile::tempdir_in(this.parent().unwrap()).unwrap();
    let files = ["key", "keys", "journal", "es256"].map(|name| folder.path().join(name));
    let program = vitni_verify();
    let [key, keys, journal, es256, this, program] =
        [&files[0], &files[1], &files[2], &files[3], &this, &program]
            .map(|path| path.to_str().unwrap());
    for (key, algorithm) in [(key, "EdDSA"), (es256, "ES256")] {
        let new = ["key", "new", "--performer", "srv", "--alg", algorithm, "--out", key];
        run(Command::new(program).args(new).args(["--keys", keys]));
    }

    let sign = [program, "proxy", "sign", "--key", key];
    let check = [program, "proxy", "check", "--keys", keys, "--performer", "srv"];
    let adds = |micros| Target::Adds(Duration::from_micros(micros));
    let stdio = |proxy: &[&str], rest: &[&str]| Client::stdio(&[proxy, rest].concat());

    heading("MCP over stdio");
    let mut bare = stdio(&[], &[this, "stdio"]);
    let mut contenders = [
        Contender("`rmcp` wrapper", stdio(&[], &[this, "stdio", key]), adds(40)),
        Contender("`proxy sign`", stdio(&sign, &["--", this, "stdio"]), adds(100)),
        Contender(
            "`proxy check` on the wrapper",
            stdio(&check, &["--", this, "stdio", key]),
            Target::None,
        ),
    ];
    compare_sizes(&mut bare, &mut contenders);
    let mut with_es256 = [
        Contender("`rmcp` wrapper", stdio(&[], &[this, "stdio", es256]), Target::None),
        Contender("`proxy sign`", stdio(&sign[..4], &[es256, "--", this, "stdio"]), Target::None),
    ];
    compare("small call, ES256", (1, "text", 1, 2000), &mut bare, &mut with_es256);
    let journalled = stdio(&sign, &["--journal", journal, "--", this, "stdio"]);
    let mut journalled = [Contender("`proxy sign --journal`", journalled, Target::None)];
    compare("200 calls at once", (200, "text", 1, 30), &mut bare, &mut journalled);
    let files = ["log", "log.key", "logged", "synced"].map(|name| folder.path().join(name));
    let [log, log_key, journal, synced] = files.each_ref().map(|path| path.to_str().unwrap());
    run(Command::new(program).args(["log", "init", log, "--origin", "log", "--out", log_key]));
    let flags = ["--journal", journal, "--log", log, "--log-key", log_key, "--", this, "stdio"];
    compare_durable(&mut bare, &mut journalled[0].1, &mut stdio(&sign, &flags), synced);

    heading("MCP over HTTP on loopback");
    let mut bare = Client::http(&[this, "http"]);
    let proxy = Client::http(&[&sign[..], &["--listen", "0", "--upstream", &bare.url]].concat());
    let wrapper = Client::http(&[this, "http", key]);
    let checker =
        Client::http(&[&check[..], &["--listen", "0", "--upstream", &wrapper.url]].concat());
    let mut contenders = [
        Contender("`rmcp` wrapper", wrapper, Target::None),
        Contender("`proxy sign`", proxy, Target::None),
        Contender("`proxy check` on the wrapper", checker, Target::None),
    ];
    compare_sizes(&mut bare, &mut contenders);
}

/// A receipt that must be on disk costs one sync at the least, so the peer pays for one too.
fn compare_durable(bare: &mut Client, journalled: &mut Client, logged: &mut Client, file: &str) {
    let file = File::create(file).unwrap();
    let sync = || (&file).write_all(&[b'x'; 900]).and_then(|()| file.sync_data()).unwrap();
    let [journal, log, peer, sync] = race(
        501,
        [
            &mut || journalled.call(1, "text", 1),
            &mut || logged.call(1, "text", 1),
            &mut || {
                bare.call(1, "text", 1);
                sync();
            },
            &mut || sync(),
        ],
    );
    assert!(journalled.got_a_receipt() && logged.got_a_receipt());
    let (name, most) = ("the bare server and one `fdatasync`", Duration::from_micros(60));
    row("`proxy sign --journal`, small call", journal, name, peer, Target::Adds(most));
    row("`proxy sign --journal --log`, small call", log, name, peer, Target::Adds(most + 3 * sync));
}

fn compare_sizes(bare: &mut Client, contenders: &mut [Contender]) {
    compare("small call", (1, "text", 1, 5000), bare, contenders);
    for tool in ["text", "non-ASCII text", "numbers"] {
        compare(&format!("1 MB of {tool}"), (1, tool, 1_000_000, 50), bare, contenders);
    }
    compare("20 MB of text", (1, "text", 20_000_000, 9), bare, contenders);
}

/// Times rounds of `count` calls with results of `bytes`. All take turns, in runs of calls, so that
/// a busy spell hits all alike.
fn compare(
    what: &str,
    (count, tool, bytes, rounds): (usize, &str, usize, usize),
    bare: &mut Client,
    contenders: &mut [Contender],
) {
    let run = (rounds / 50).max(1);
    let mut times = vec![Vec::new(); contenders.len() + 1];
    for _ in 0..rounds / run {
        let clients = contenders.iter_mut().map(|contender| &mut contender.1).chain([&mut *bare]);
        for (client, times) in clients.zip(&mut times) {
            times.extend((0..run).map(|_| time(|| client.call(count, tool, bytes))));
        }
    }
    let peers = times.pop().unwrap();
    let is_small = (count, bytes) == (1, 1);
    for (Contender(name, client, target), ours) in contenders.iter().zip(times) {
        assert!(client.got_a_receipt());
        let report = |label, percent, target| {
            let [ours, peers] = [&ours, &peers].map(|times| percentile(times.clone(), percent));
            row(&format!("{name}, {what}{label}"), ours, PEER, peers, target);
        };
        report("", 50, if is_small { *target } else { Target::None });
        if is_small {
            report(", 99th percentile", 99, Target::None);
        }
    }
}
