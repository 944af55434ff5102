use std::{fs, thread, time::Duration};

use vitni_store::{LogWriter, WitnessKey, cosign};

use super::{Scratch, blamed, entries, files_in};

#[test]
fn a_flipped_byte_in_any_tile_is_found_and_the_file_named() {
    let log = Scratch::new();
    [200, 300, 520, 530].into_iter().for_each(|size| _ = log.add(0..size));
    let tiles = files_in(&log.folder.join("tile"));
    assert_eq!(tiles.len(), 10, "full, partial and outgrown tiles, of entries and of two levels");
    for tile in tiles {
        let good = fs::read(&tile).unwrap();
        for at in [0, 1, 2, good.len() / 2, good.len() - 1] {
            let mut flipped = good.clone();
            flipped[at] ^= 0x10;
            fs::write(&tile, flipped).unwrap();
            assert_eq!(blamed(log.check(None)).0, tile, "byte {at}");
        }
        fs::write(&tile, &good[..good.len() - 1]).unwrap();
        assert_eq!(blamed(log.check(None)).0, tile, "cut short");
        fs::write(&tile, good).unwrap();
    }
    log.check(None).unwrap();
    fs::remove_file(log.folder.join("tile/0/001")).unwrap();
    assert_eq!(
        blamed(log.check(None)),
        (log.folder.join("tile/0/001"), "the tile is missing".into())
    );
}

#[test]
fn a_rewritten_forked_or_rolled_back_log_fails_since_and_the_witness_refuses_it() {
    let (log, witness) = (Scratch::new(), WitnessKey::generate("witness").unwrap());
    let state = log.home.path().join("state");
    log.add(0..300);
    let saved = cosign(&log.folder, &witness, &log.trust, &state).unwrap().checkpoint;
    let remembered = fs::read(&state).unwrap();

    let histories = [
        ([1..301, 0..0], "rewritten"),
        ([0..299, 500..600], "forked"),
        ([0..299, 0..0], "rolled back"),
    ];
    for (batches, complaint) in histories {
        let other = log.twin();
        batches.into_iter().for_each(|batch| _ = other.add(batch));
        other.check(None).unwrap();
        assert!(blamed(other.check(Some(&saved))).1.contains(complaint));
        assert!(blamed(cosign(&other.folder, &witness, &log.trust, &state)).1.contains(complaint));
        assert_eq!(
            (other.head().unverified_witnesses(), &fs::read(&state).unwrap()),
            (0, &remembered)
        );
    }
    log.add(300..600);
    log.check(Some(&saved)).unwrap();
    cosign(&log.folder, &witness, &log.trust, &state).unwrap();
}

#[test]
fn a_checkpoint_in_the_history_that_the_log_does_not_extend_fails_its_check() {
    let log = Scratch::new();
    let other = log.twin();
    log.add(0..5);
    other.add(1..4);
    fs::copy(other.folder.join("history"), log.folder.join("history")).unwrap();
    assert_eq!(blamed(log.check(None)).0, log.folder.join("history"));
}

#[test]
fn an_index_that_is_lost_damaged_or_another_logs_is_rebuilt() {
    let (log, other) = (Scratch::new(), Scratch::new());
    log.add(0..4200);
    other.add(1..4200);
    let index = log.folder.join("index");
    let good = fs::read(&index).unwrap();
    let scrambled = [&good[..4096], &vec![0xa5; good.len() - 4096]].concat();
    let foreign = fs::read(other.folder.join("index")).unwrap();
    for bad in [None, Some(Vec::new()), Some(good[..5000].into()), Some(scrambled), Some(foreign)] {
        bad.as_ref().map_or_else(|| fs::remove_file(&index), |bad| fs::write(&index, bad)).unwrap();
        assert_eq!(log.prove(17, 0).unwrap().index, 17);
        assert_eq!(log.add(0..100), 0);
        // With a tile out of reach, only a working index can find an entry in another.
        let (tile, aside) = (log.folder.join("tile/0/003"), log.home.path().join("aside"));
        fs::rename(&tile, &aside).unwrap();
        assert_eq!(log.prove(17, 0).unwrap().index, 17);
        fs::rename(&aside, &tile).unwrap();
    }
}

#[test]
fn no_changed_byte_of_the_index_hides_an_entry() {
    let log = Scratch::new();
    log.add(0..4096);
    let (index, all) = (log.folder.join("index"), entries(0..4096));
    let good = fs::read(&index).unwrap();
    for at in (0..12).chain((12..good.len()).step_by(4099)) {
        let mut changed = good.clone();
        changed[at] ^= 0x80;
        fs::write(&index, changed).unwrap();
        assert_eq!(log.writer().submit(all.clone()).wait().unwrap(), 0, "byte {at}");
        assert!(fs::read(&index).unwrap() == good, "byte {at} was not mended");
    }
}

#[test]
fn an_index_that_grew_in_steps_is_the_one_that_is_built_at_once() {
    let log = Scratch::new();
    [4096, 9000, 13_000, 16_384, 21_000].into_iter().for_each(|size| _ = log.add(0..size));
    let index = log.folder.join("index");
    let grown = fs::read(&index).unwrap();
    fs::remove_file(&index).unwrap();
    assert_eq!(log.add(0..21_000), 0);
    assert!(fs::read(&index).unwrap() == grown);
}

#[test]
fn a_lost_or_older_checkpoint_and_history_do_not_make_the_log_fork() {
    let log = Scratch::new();
    log.add(0..200);
    let paths = ["checkpoint", "history"].map(|name| log.folder.join(name));
    let older = paths.each_ref().map(|path| fs::read(path).unwrap());
    let losses: [&dyn Fn(); 4] = [
        &|| fs::write(&paths[0], "").unwrap(),
        &|| fs::remove_file(&paths[1]).unwrap(),
        &|| {
            fs::write(&paths[1], [&older[1][..], b"example.com/log\t9999\tcut sh"].concat())
                .unwrap()
        },
        &|| paths.iter().zip(&older).for_each(|(path, file)| fs::write(path, file).unwrap()),
    ];
    for (round, lose) in (1..).zip(losses) {
        log.add(round * 1000..round * 1000 + 300);
        let signed = log.head();
        lose();
        log.add(round * 1000 + 500..round * 1000 + 501);
        assert_eq!(log.check(Some(&signed)).unwrap().len() as u64, signed.size() + 1);
    }
}

#[test]
fn a_half_written_tile_beyond_the_checkpoint_is_removed() {
    let log = Scratch::new();
    log.add(0..5);
    let torn = ["tile/entries/000.p/9", "tile/entries/000"].map(|name| log.folder.join(name));
    torn.iter().for_each(|path| fs::write(path, [0; 9 * 98]).unwrap());
    log.add(5..12);
    assert_eq!(log.check(None).unwrap(), entries(0..12));
    assert!(!torn.iter().any(|path| path.exists()));
}

#[test]
fn nothing_is_signed_on_top_of_a_damaged_last_tile() {
    for (tile, length) in [("tile/0/000.p/5", 5 * 32), ("tile/entries/000.p/5", 5 * 98)] {
        let log = Scratch::new();
        log.add(0..5);
        fs::write(log.folder.join(tile), vec![0; length]).unwrap();
        blamed(LogWriter::open(&log.folder, log.key.clone()));
        assert_eq!(log.head().size(), 5);
    }
}

#[test]
fn a_running_writer_refuses_a_folder_that_was_restored_from_a_backup() {
    // With so many entries, a writer that is idle for a moment also saves the index.
    for (size, pause) in [(5, Duration::ZERO), (5000, Duration::from_secs(1))] {
        let log = Scratch::new();
        let (backup, writer) = (log.twin(), log.writer());
        writer.submit(entries(0..size)).wait().unwrap();
        fs::rename(&log.folder, log.home.path().join("lost")).unwrap();
        fs::rename(&backup.folder, &log.folder).unwrap();
        thread::sleep(pause);
        let error = writer.append(&entries(size..size + 1)).unwrap_err();
        assert!(error.to_string().contains("rolled back"), "{error}");
    }
}

#[test]
fn a_running_writer_keeps_what_another_writer_left_at_any_point_of_its_append() {
    for unwritten in [&["checkpoint", "history"][..], &["checkpoint"], &[]] {
        let log = Scratch::new();
        let writer = log.writer();
        writer.append(&entries(0..5)).unwrap();
        let paths = unwritten.iter().map(|name| log.folder.join(name));
        let before: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
        log.add(5..9);
        let signed = log.head();
        before.iter().for_each(|(file, path)| fs::write(path, file).unwrap());
        writer.append(&entries(9..10)).unwrap();
        assert_eq!(log.check(Some(&signed)).unwrap(), entries(0..10));
    }
}
