//! Verifying and signing through the Rust library, on one thread.

use std::hint::black_box;

use vitni::{Expect, Keyring, Verifier, keys::Algorithm, signing::SignedReceipt};
use vitni_bench::{
    Target, heading,
    peers::{PlainStack, bare_first_use, bare_signature, bare_signers},
    percentile, race_on_thread, receipts, row, time_on_thread,
};

fn main() {
    let back_end = if cfg!(feature = "aws-lc") { "with `aws-lc`" } else { "in pure Rust" };
    heading(&format!("Library {back_end}, one thread, time per receipt"));
    for algorithm in [Algorithm::EdDsa, Algorithm::Es256] {
        first_receipts(algorithm);
        many_keys(algorithm);
        first_use(algorithm);
        regular_use(algorithm, 1);
        regular_use(algorithm, 20);
        signing(algorithm);
    }
}

fn verify_each(verifier: &Verifier, receipts: &[SignedReceipt]) {
    let expect = Expect::any();
    receipts.iter().for_each(|signed| _ = black_box(verifier.verify(signed, &expect).unwrap()));
}

fn verify_plain(plain: &PlainStack, receipts: &[SignedReceipt]) {
    receipts.iter().for_each(|signed| _ = black_box(plain.verify(signed).unwrap()));
}

fn regular_use(algorithm: Algorithm, keys: usize) {
    const ROUND: usize = 2000;
    let (performers, keyring) = receipts::performers(algorithm, keys);
    let all = receipts::signed(&performers, 10 * ROUND);
    let (verifier, plain) = (Verifier::new(keyring), PlainStack::new(&performers));
    let in_bulk =
        |receipts| assert!(verifier.verify_all(receipts, &Expect::any()).iter().all(Result::is_ok));
    // Five thousand uses of each key earn it the widest table.
    (0..5).for_each(|_| in_bulk(&all));

    // Each round takes other receipts, so that no table entry is in cache from the round before.
    let [mut a, mut b, mut c] = [0, 3, 6].map(|skip| all.chunks(ROUND).cycle().skip(skip));
    let [alone, bulk, peer] = race_on_thread(
        9,
        [
            &mut || verify_each(&verifier, a.next().unwrap()),
            &mut || in_bulk(b.next().unwrap()),
            &mut || verify_plain(&plain, &c.next().unwrap()[..ROUND / 4]),
        ],
    );
    let [alone, bulk, peer] = [alone, bulk, peer * 4].map(|time| time / ROUND as u32);
    let [alone_target, bulk_target] = match (algorithm, keys) {
        (Algorithm::EdDsa, 1) => [2.0, 2.0],
        (Algorithm::EdDsa, _) => [2.0, 2.6],
        (Algorithm::Es256, 1) => [4.0, 1.2],
        (Algorithm::Es256, _) => [4.0, 1.7],
    };
    let keys = if keys == 1 { "1 key".into() } else { format!("{keys} keys") };
    row(
        &format!("{algorithm}: full verification, {keys}"),
        alone,
        "plain stack",
        peer,
        Target::Faster(alone_target),
    );
    let bare = bare_signature(&performers, &all);
    row(
        &format!("{algorithm}: in bulk, {keys}"),
        bulk,
        "bare signature",
        bare,
        Target::Faster(bulk_target),
    );
}

/// A new key each round. The worst count is the one that has just paid for a table.
fn first_receipts(algorithm: Algorithm) {
    for count in [10, 64, 100] {
        let (mut ours, mut peers) = (Vec::new(), Vec::new());
        for _ in 0..15 {
            let (performers, keyring) = receipts::performers(algorithm, 1);
            let receipts = receipts::signed(&performers, count);
            let (verifier, plain) = (Verifier::new(keyring), PlainStack::new(&performers));
            ours.push(time_on_thread(|| verify_each(&verifier, &receipts)));
            peers.push(time_on_thread(|| verify_plain(&plain, &receipts)));
        }
        let [ours, peer] = [ours, peers].map(|times| percentile(times, 50) / count as u32);
        row(
            &format!("{algorithm}: a key's first {count}"),
            ours,
            "plain stack",
            peer,
            Target::Faster(1.0),
        );
    }
}

/// Each key is in the keyring, and neither side has decoded it yet.
fn first_use(algorithm: Algorithm) {
    const ROUND: usize = 500;
    const ROUNDS: usize = 5;
    let (performers, keyring) = receipts::performers(algorithm, ROUND * ROUNDS);
    let (verifier, all) = (Verifier::new(keyring), receipts::signed(&performers, ROUND * ROUNDS));
    let mut rounds = all.chunks(ROUND);
    let [ours] = race_on_thread(ROUNDS, [&mut || verify_each(&verifier, rounds.next().unwrap())]);
    let target = if algorithm == Algorithm::Es256 { Target::Within(1.15) } else { Target::None };
    let (work, bare) =
        (format!("{algorithm}: a key's first use"), bare_first_use(&performers, &all));
    row(&work, ours / ROUND as u32, "bare signature, with import", bare, target);
}

/// Loading the keys is timed on both sides, since ours are decoded only when they are used.
fn many_keys(algorithm: Algorithm) {
    const KEYS: usize = 10_000;
    let (performers, keyring) = receipts::performers(algorithm, KEYS);
    let (receipts, file) = (receipts::signed(&performers, KEYS), keyring.to_json());
    let [ours, peer] = race_on_thread(
        1,
        [
            &mut || {
                verify_each(&Verifier::new(Keyring::parse(file.as_bytes()).unwrap()), &receipts)
            },
            &mut || verify_plain(&PlainStack::new(&performers), &receipts),
        ],
    );
    let work = format!("{algorithm}: 10,000 keys, each loaded and used once");
    row(&work, ours / KEYS as u32, "plain stack", peer / KEYS as u32, Target::Faster(1.0));
}

/// The actions are made beforehand: hashing their content has its own table.
fn signing(algorithm: Algorithm) {
    const ROUND: usize = 300;
    const ROUNDS: usize = 15;
    let (performers, _) = receipts::performers(algorithm, 1);
    let mut actions: Vec<_> = (0..ROUND * ROUNDS).map(receipts::action).collect();
    let samples: Vec<_> =
        actions[..ROUND].iter().map(|action| performers[0].sign(action.clone()).unwrap()).collect();
    let messages: Vec<_> =
        samples.iter().map(|signed| signed.rsplit_once('.').unwrap().0.as_bytes()).collect();
    let [by_crate, by_aws_lc] = bare_signers(algorithm);
    let [ours, by_crate, by_aws_lc] = race_on_thread(
        ROUNDS,
        [
            &mut || {
                actions
                    .drain(actions.len() - ROUND..)
                    .for_each(|action| _ = black_box(performers[0].sign(action).unwrap()))
            },
            &mut || messages.iter().for_each(|message| by_crate(message)),
            &mut || messages.iter().for_each(|message| by_aws_lc(message)),
        ],
    );
    row(
        &format!("{algorithm}: signing a receipt"),
        ours / ROUND as u32,
        "bare signing",
        by_crate.min(by_aws_lc) / ROUND as u32,
        Target::Within(1.25),
    );
}
