use std::{collections::BTreeSet, fs, thread};

use vitni::log::Trust;
use vitni_store::{Log, LogKey, LogWriter, WitnessKey, cosign};

use super::{Scratch, entries, files_in};

#[test]
fn sizes_around_256_and_65536_check_extend_one_another_and_prove_their_entries() {
    let (log, mut earlier) = (Scratch::new(), None);
    let writer = log.writer();
    let sizes = [0, 1, 255, 256, 257, 511, 513, 65_535, 65_536, 65_537];
    for pair in sizes.windows(2) {
        writer.submit(entries(pair[0]..pair[1])).wait().unwrap();
        assert_eq!(log.check(earlier.as_ref()).unwrap().len() as u64, pair[1]);
        earlier = Some(log.head());
    }
    drop(writer);
    for pair in sizes.windows(2) {
        for number in [pair[0], pair[1] - 1] {
            let proof = log.prove(number, 0).unwrap();
            assert_eq!((proof.index, proof.checkpoint.size()), (number, pair[1]));
        }
    }
    assert_eq!(log.prove(65_537, 0), None);
}

#[test]
fn adding_an_entry_again_changes_nothing_and_gives_its_first_proof() {
    let log = Scratch::new();
    let first = log.writer().append(&[entries(0..3), entries(0..3)].concat()).unwrap();
    assert_eq!((log.add(2..5), &first[..3]), (2, &first[3..]));
    let files = || {
        files_in(&log.folder)
            .into_iter()
            .map(|path| fs::read(path).unwrap())
            .collect::<BTreeSet<_>>()
    };
    let before = files();
    assert_eq!(log.writer().append(&entries(0..3)).unwrap(), first[..3]);
    assert_eq!((log.add(0..5), files()), (0, before));
}

#[test]
fn entries_that_arrive_one_at_a_time_keep_their_own_checkpoints_and_leave_no_old_partial_tiles() {
    let log = Scratch::new();
    let writer = log.writer();
    let given: Vec<_> =
        (0..258).map(|at| writer.append(&entries(at..at + 1)).unwrap().pop()).collect();
    assert_eq!(Log::open(&log.folder).unwrap().prove(&entries(0..258), 0, None).unwrap(), given);
    let tiles = log.folder.join("tile");
    let expected = [
        "0/000",
        "0/001.p/1",
        "0/001.p/2",
        "1/000.p/1",
        "entries/000",
        "entries/001.p/1",
        "entries/001.p/2",
    ];
    assert_eq!(BTreeSet::from_iter(files_in(&tiles)), expected.map(|name| tiles.join(name)).into());
}

#[test]
fn threads_and_writers_that_append_together_lose_and_repeat_nothing() {
    let log = Scratch::new();
    let writers = [log.writer(), log.writer()];
    thread::scope(|scope| {
        for caller in 0..32 {
            let (writer, trust) = (&writers[caller as usize % 2], &log.trust);
            // Each shares half of its entries with a caller of the other writer.
            scope.spawn(move || {
                for entry in entries(caller * 5..caller * 5 + 10) {
                    writer.append(&[entry]).unwrap()[0].verify(&entry, trust).unwrap();
                }
            });
        }
    });
    let held = log.check(None).unwrap();
    assert!(held.len() == 165 && entries(0..165).iter().all(|entry| held.contains(entry)));
}

#[test]
fn appends_that_wait_together_share_a_checkpoint() {
    let log = Scratch::new();
    let writer = log.writer();
    let lock = fs::File::open(log.folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let pending: Vec<_> = (0..100).map(|at| writer.submit(entries(at..at + 1))).collect();
    drop(lock);
    assert!(pending.into_iter().all(|pending| pending.wait().unwrap() == 1));
    // The empty log's, that of those taken before the lock stopped the writer, and that of the rest.
    assert!(fs::read_to_string(log.folder.join("history")).unwrap().lines().count() <= 3);
}

#[test]
fn a_reader_finds_what_was_appended_after_it_opened_the_log() {
    let log = Scratch::new();
    log.add(0..10);
    let reader = Log::open(&log.folder).unwrap();
    assert_eq!(reader.prove(&entries(300..301), 0, None).unwrap(), [None]);
    log.add(10..301);
    assert!(reader.prove(&entries(300..301), 0, None).unwrap()[0].is_some());
    // Its partial tiles are gone by now.
    let mut seen = 0;
    reader.check(&log.trust, None, |_, _| seen += 1).unwrap();
    assert_eq!(seen, 10);
}

#[test]
fn a_proof_is_under_the_earliest_checkpoint_that_has_enough_co_signatures() {
    let log = Scratch::new();
    let witnesses = ["a", "b"].map(|name| WitnessKey::generate(name).unwrap());
    for (size, signers) in [(1, &[][..]), (2, &[0]), (3, &[0, 0]), (4, &[1, 0]), (5, &[0, 1])] {
        log.add(0..size);
        for &signer in signers {
            cosign(
                &log.folder,
                &witnesses[signer],
                &log.trust,
                log.home.path().join(signer.to_string()),
            )
            .unwrap();
        }
    }
    assert_eq!(
        [0, 1, 2, 3].map(|count| log.prove(0, count).unwrap().checkpoint.size()),
        [1, 2, 4, 1]
    );

    let only_b =
        Trust::parse((log.key.vkeys() + &witnesses[1].vkey()).as_bytes()).unwrap().witnesses(1);
    let proofs = Log::open(&log.folder).unwrap().prove(&entries(0..1), 1, Some(&only_b)).unwrap();
    assert_eq!(proofs[0].as_ref().unwrap().checkpoint.size(), 4);
}

#[test]
fn an_open_log_chooses_as_a_newly_opened_one_does_whatever_it_was_asked_before() {
    let log = Scratch::new();
    let witnesses = ["a", "b"].map(|name| WitnessKey::generate(name).unwrap());
    let trusts = witnesses.each_ref().map(|witness| {
        Trust::parse((log.key.vkeys() + &witness.vkey()).as_bytes()).unwrap().witnesses(1)
    });
    let open = Log::open(&log.folder).unwrap();
    // The second witness is mostly down, and signs after the first when it does.
    let rounds = [(1, 0), (2, 0), (3, 0), (3, 1), (4, 0), (5, 0), (6, 0), (7, 0), (7, 1), (8, 0)];
    for (round, (size, signer)) in (0..).zip(rounds) {
        log.add(0..size);
        let state = log.home.path().join(signer.to_string());
        cosign(&log.folder, &witnesses[signer], &log.trust, state).unwrap();
        let other_demand = (round % 4 == 0).then_some((0, &trusts[0]));
        let asked = (0..size).chain((0..size).rev()).map(|number| (number, &trusts[1]));
        for (number, trust) in other_demand.into_iter().chain(asked) {
            let prove =
                |log: &Log| log.prove(&entries(number..number + 1), 1, Some(trust)).unwrap();
            assert_eq!(prove(&open), prove(&Log::open(&log.folder).unwrap()), "{size} {number}");
        }
    }
}

#[test]
fn a_log_is_not_made_over_another_or_around_its_key_or_appended_to_with_another_key() {
    let (log, key) = (Scratch::new(), LogKey::generate("example.com/log").unwrap());
    let home = log.home.path();
    for (folder, key_path, complaint) in [
        ("log", "new.key", "has a log already"),
        ("new", "new/../new/key", "would be inside it"),
        ("new", "key", "cannot create the private key"),
    ] {
        let error = LogWriter::create(home.join(folder), &key, home.join(key_path)).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
    let error = LogWriter::open(&log.folder, key).unwrap_err();
    assert!(error.to_string().contains("the key is not this log's"), "{error}");
}
