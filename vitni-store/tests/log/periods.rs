use std::fs;

use vitni::log::{Checkpoint, Entry};
use vitni_store::{Log, LogPeriod, StoreError};

use super::{Scratch, blamed, entries};

fn between(
    log: &Scratch,
    after: &Checkpoint,
    until: Option<&Checkpoint>,
) -> Result<Vec<Entry>, StoreError> {
    let (period, mut held) =
        (LogPeriod { after: Some(after.clone()), until: until.cloned() }, Vec::new());
    Log::open(&log.folder)?.check_period(&log.trust, None, &period, |index, entry| {
        assert_eq!(index, after.size() + held.len() as u64);
        held.push(entry);
    })?;
    Ok(held)
}

/// A log, and its checkpoint at each of these sizes.
fn grown<const N: usize>(sizes: [u64; N]) -> (Scratch, [Checkpoint; N]) {
    let log = Scratch::new();
    let grow = |size| {
        log.add(0..size);
        log.head()
    };
    let checkpoints = sizes.map(grow);
    (log, checkpoints)
}

#[test]
fn a_period_has_exactly_the_entries_between_its_checkpoints() {
    let (log, checkpoints) = grown([0, 1, 255, 256, 257, 512, 520, 600]);
    for after in &checkpoints {
        assert_eq!(between(&log, after, None).unwrap(), entries(after.size()..600));
        for until in &checkpoints {
            let expected =
                (after.size() <= until.size()).then(|| entries(after.size()..until.size()));
            assert_eq!(between(&log, after, Some(until)).ok(), expected);
        }
    }
}

#[test]
fn a_periods_check_reads_no_entries_outside_it_and_finds_a_changed_one_inside() {
    let (log, [after, until, _]) = grown([300, 400, 900]);
    for outside in ["000", "002", "003.p/132"] {
        fs::remove_file(log.folder.join("tile/entries").join(outside)).unwrap();
    }
    between(&log, &after, Some(&until)).unwrap();
    let tile = log.folder.join("tile/entries/001");
    let mut changed = fs::read(&tile).unwrap();
    changed[98 * (350 - 256) + 20] ^= 1;
    fs::write(&tile, changed).unwrap();
    assert_eq!(blamed(between(&log, &after, Some(&until))).0, tile);
}

#[test]
fn a_log_that_does_not_extend_either_end_of_the_period_fails() {
    let (log, [after, _]) = grown([3, 9]);
    let fork = log.twin();
    fork.add(1..6);
    assert!(blamed(between(&log, &fork.head(), None)).1.contains("forked"));
    assert!(blamed(between(&log, &after, Some(&fork.head()))).1.contains("forked"));
    assert!(blamed(between(&fork, &log.head(), None)).1.contains("rolled back"));
}
