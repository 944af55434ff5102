//! Fetches and witnesses that are killed at random points.

use std::{fs, process::Stdio, sync::mpsc, thread, time::Duration};

use vitni::{
    Hash, Timestamp,
    log::{Entry, merkle},
};
use vitni_store::{Log, LogWriter, read_log_key, read_trust, request::AddCheckpoint};

use super::{Running, exchange, site::site, start_witness, with_witness};

fn random(seed: u64, below: u64) -> u64 {
    u64::from_be_bytes(Hash::of(seed.to_be_bytes()).digest().as_chunks().0[0]) % below
}

fn kill_fetches(kills: u64) {
    let folder = with_witness();
    let writer =
        LogWriter::open(folder.path("log"), read_log_key(folder.path("log.key")).unwrap()).unwrap();
    let (trust, mut size) = (read_trust(folder.path("trust")).unwrap(), 0_u64);
    // The server holds each request until it is counted, so a fetch cannot outrun its kill.
    let (asked, requests) = mpsc::sync_channel(0);
    let url = site(folder.path("log"), move |_, _| _ = asked.send(()));
    let (fetch, mut interrupted) = (format!("log fetch {url} mirror --trust trust"), 0);
    for seed in 0..kills {
        let entry = |number: u64| Entry {
            receipt_id: Hash::of(number.to_be_bytes()),
            signed_hash: Hash::of(""),
        };
        let added = 1 + random(seed, 400);
        writer.submit((size..size + added).map(entry).collect()).wait().unwrap();
        size += added;
        requests.try_iter().for_each(drop);
        let mut fetching = Running(folder.command(&fetch).stdout(Stdio::null()).spawn().unwrap());
        for _ in 0..1 + random(seed + kills, 12) {
            while requests.recv_timeout(Duration::from_millis(20)).is_err()
                && fetching.0.try_wait().unwrap().is_none()
            {}
        }
        thread::sleep(Duration::from_micros(random(seed + 2 * kills, 3000)));
        assert!(fetching.0.try_wait().unwrap().is_none_or(|status| status.success()));
        drop(fetching);
        let mut held = 0;
        if fs::exists(folder.path("mirror/checkpoint")).unwrap() {
            Log::open(folder.path("mirror"))
                .unwrap()
                .check(&trust, None, |_, _| held += 1)
                .unwrap();
        }
        interrupted += u64::from(held < size);
    }
    drop(requests);
    folder.ok(&fetch);
    folder.ok("log check mirror --trust trust --since log/checkpoint");
    assert_eq!(folder.read("mirror/history"), folder.read("log/history"));
    assert!(interrupted > 0);
    println!("{kills} kills, {interrupted} before the checkpoint moved");
}

/// In each round, rival clients offer different next leaves to a witness that is then killed. Each
/// checkpoint doubles the tree, so the proof is the one hash of the new half.
fn kill_witnesses(kills: u64) {
    let folder = with_witness();
    let key = read_log_key(folder.path("log.key")).unwrap();
    let (mut size, mut root, mut acknowledged) = (0, merkle::empty(), 0);
    // While the witness writes its state, the folder has one more file.
    let state = || fs::read_dir(folder.path("state")).unwrap().count();
    for seed in 0..kills {
        let rivals = [0, 1, 2].map(|rival| {
            let half = Hash::of(format!("{seed} {rival}"));
            let (proof, root) =
                if size == 0 { (vec![], half) } else { (vec![half], merkle::node(&root, &half)) };
            let checkpoint = key.sign((2 * size).max(1), root, Timestamp::now());
            AddCheckpoint { old_size: size, proof, checkpoint }
        });
        let offer = |url: &str, request: &AddCheckpoint| {
            exchange(url, "POST /add-checkpoint", &request.to_string())
                .is_ok_and(|it| it.contains("\u{2014} w "))
        };
        let (witness, url) = start_witness(&folder);
        let remembered = state();
        let before = thread::scope(|scope| {
            let offers = rivals.each_ref().map(|request| scope.spawn(|| offer(&url, request)));
            // Waiting for progress puts kills on both sides of the write, however slow the machine.
            let is_due = || [true, state() != remembered, false][seed as usize % 3];
            while !is_due() && !offers.iter().all(|it| it.is_finished()) {
                thread::sleep(Duration::from_micros(100));
            }
            thread::sleep(Duration::from_micros(random(
                seed,
                if seed % 3 == 0 { 8000 } else { 200 },
            )));
            drop(witness);
            offers.map(|it| it.join().unwrap())
        });
        let (_witness, url) = start_witness(&folder);
        let after = rivals.each_ref().map(|request| offer(&url, request));
        let signed: Vec<_> = (0..3).filter(|&rival| before[rival] || after[rival]).collect();
        acknowledged += usize::from(before.contains(&true));

        // The witness goes on from the rival that it co-signed, or that it was about to answer.
        let is_held = |&rival: &usize| {
            let checkpoint = rivals[rival].checkpoint.clone();
            offer(&url, &AddCheckpoint { old_size: checkpoint.size(), proof: vec![], checkpoint })
        };
        let held: Vec<_> = (0..3).filter(is_held).collect();
        assert!(
            held.len() == 1 && signed.iter().all(|it| held.contains(it)),
            "{signed:?} {held:?}"
        );
        (size, root) = rivals[held[0]].checkpoint.tree();
    }
    assert!(acknowledged > 0);
    println!("{kills} kills, {acknowledged} after a reply");
}

#[test]
fn a_killed_fetch_leaves_a_sound_mirror() {
    kill_fetches(15);
}

#[test]
fn a_killed_witness_never_co_signs_two_histories() {
    kill_witnesses(15);
}

#[test]
#[ignore = "needs a minute; scripts/test-long runs it"]
fn long_fetches_and_witnesses_killed_300_times_each_stay_sound() {
    for _ in 0..5 {
        kill_fetches(60);
        kill_witnesses(60);
    }
}

#[test]
#[ignore = "waits for the timeouts; scripts/test-long runs it"]
fn long_a_peer_that_says_nothing_is_given_up_on() {
    let folder = with_witness();
    let silent = site(folder.path("log"), |_, _| thread::sleep(Duration::from_secs(600)));
    let (_witness, url) = start_witness(&folder);
    let mut idle = std::net::TcpStream::connect(&url["http://".len()..]).unwrap();
    let ran = folder.run(&format!("log submit log --trust trust --witness {silent} {url}"));
    assert!(ran.expect(1, "\u{2014} w ").stderr.contains("took too long"));
    folder.run(&format!("log fetch {silent} mirror --trust trust")).expect(2, "took too long");
    std::io::copy(&mut idle, &mut std::io::sink()).unwrap();
}
