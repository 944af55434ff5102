//! Both sides of the witness protocol, joined without HTTP.

use std::{fs, io, sync::Barrier, thread};

use vitni::{
    Hash, Timestamp,
    log::{Checkpoint, Trust, merkle},
};
use vitni_store::{
    LogKey, SubmitError, Witness, WitnessEndpoint, WitnessKey, WitnessRefusal, submit,
};

use super::{Scratch, entries, files_in};

type Answer = io::Result<(u16, Vec<u8>)>;

struct Endpoint<'a>(Box<dyn Fn(&str) -> Answer + Sync + 'a>);

impl WitnessEndpoint for Endpoint<'_> {
    fn add_checkpoint(&self, body: &str) -> Answer {
        self.0(body)
    }
}

fn answer(witness: &Witness, body: &str) -> (u16, Vec<u8>) {
    match witness.add_checkpoint(body.as_bytes()) {
        Ok(lines) => (200, lines.into()),
        Err(WitnessRefusal::Conflict { size }) => (409, format!("{size}\n").into()),
        Err(refusal) => (refusal.status(), refusal.to_string().into()),
    }
}

fn endpoint(witness: &Witness) -> Endpoint<'_> {
    Endpoint(Box::new(|body| Ok(answer(witness, body))))
}

/// Witnesses of the log, and a trust file with all their vkeys.
fn witnesses<const N: usize>(log: &Scratch, names: [&str; N]) -> ([Witness; N], Trust) {
    let keys = names.map(|name| WitnessKey::generate(name).unwrap());
    let vkeys = log.key.vkeys() + &keys.each_ref().map(WitnessKey::vkey).concat();
    let open =
        |key: WitnessKey| Witness::open(log.home.path().join(key.name()), key, &log.trust).unwrap();
    (keys.map(open), Trust::parse(vkeys.as_bytes()).unwrap())
}

fn request(old: u64, proof: &[Hash], checkpoint: &Checkpoint) -> String {
    let request = vitni_store::request::AddCheckpoint {
        old_size: old,
        proof: proof.into(),
        checkpoint: checkpoint.clone(),
    };
    request.to_string()
}

#[test]
fn each_fault_of_a_request_gets_the_status_that_the_specification_gives_it() {
    let log = Scratch::new();
    let ([witness], _) = witnesses(&log, ["w"]);
    let [a, b, c] = ["a", "b", "c"].map(Hash::of);
    let sign = |size, root| log.key.sign(size, root, Timestamp::now());
    let (one, two) = (sign(1, a), sign(2, merkle::node(&a, &b)));
    let by = |name| LogKey::generate(name).unwrap().sign(1, a, Timestamp::now());
    for (body, status) in [
        (String::new(), 400),
        (request(0, &[], &one).replace("old 0", "old 00"), 400),
        (request(0, &[a; 64], &one), 400),
        (request(0, &[], &by("unknown")), 404),
        (request(0, &[], &by("example.com/log")), 403),
        (request(0, &[], &one).replace("\n1\n", "\n2\n"), 403),
        (request(2, &[], &one), 400),
        (request(1, &[b], &two), 409),
        (request(0, &[], &sign(0, a)), 422),
        (request(0, &[a; 63], &one), 422),
        (request(0, &[], &sign(0, merkle::empty())), 200),
        (request(0, &[], &one), 200),
        (request(0, &[], &two), 409),
        (request(1, &[], &sign(1, c)), 422),
        (request(1, &[a], &one), 422),
        (request(1, &[], &one), 200),
        (request(1, &[c], &two), 422),
        (request(1, &[b], &two), 200),
        (request(1, &[], &one), 409),
    ] {
        assert_eq!(answer(&witness, &body).0, status, "{body}");
    }
    for file in files_in(&log.home.path().join("w")) {
        fs::write(file, "").unwrap();
    }
    assert_eq!(answer(&witness, &request(0, &[], &one)).0, 500);
}

#[test]
fn of_forks_that_arrive_together_a_witness_co_signs_one() {
    let log = Scratch::new();
    let (([witness], _), start) = (witnesses(&log, ["w"]), Barrier::new(16));
    let ask = |size: u64| {
        let body = request(0, &[], &log.key.sign(size, Hash::of([size as u8]), Timestamp::now()));
        start.wait();
        answer(&witness, &body).0
    };
    let mut statuses: Vec<_> = thread::scope(|scope| {
        let asking: Vec<_> = (1..=16).map(|size| scope.spawn(move || ask(size))).collect();
        asking.into_iter().map(|it| it.join().unwrap()).collect()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [&[200][..], &[409; 15]].concat());
}

#[test]
fn a_witness_that_fails_or_is_behind_does_not_stop_the_others() {
    let log = Scratch::new();
    let ([a, b], trust) = witnesses(&log, ["a", "b"]);
    let ([stranger], _) = witnesses(&log, ["stranger"]);
    log.add(0..5);
    submit(&log.folder, &trust, &[endpoint(&a)]).unwrap();
    let stale = Endpoint(Box::new({
        let line = log.head().lines().last().unwrap().to_string();
        move |_| Ok((200, line.clone().into()))
    }));
    log.add(5..300);
    let down = Endpoint(Box::new(|_| Err(io::ErrorKind::ConnectionRefused.into())));
    let restless = Endpoint(Box::new(|_| Ok((409, "1\n".into()))));
    let all = [down, stale, endpoint(&stranger), restless, endpoint(&a), endpoint(&b)];
    let submitted = submit(&log.folder, &trust, &all).unwrap();
    use SubmitError::*;
    assert!(
        matches!(
            submitted.outcomes[..],
            [
                Err(Unreachable(_)),
                Err(BadReply(_)),
                Err(Untrusted),
                Err(Refused { status: 409, .. }),
                Ok(()),
                Ok(())
            ]
        ),
        "{submitted:?}"
    );
    assert_eq!(trust.verify(&log.head()).unwrap().witnesses, 2);
    let before = fs::read(log.folder.join("cosigned")).unwrap();
    submit(&log.folder, &trust, &all[4..]).unwrap();
    assert_eq!(fs::read(log.folder.join("cosigned")).unwrap(), before);
    assert_eq!([1, 2].map(|count| log.prove(0, count).unwrap().checkpoint.size()), [5, 300]);
}

#[test]
fn an_append_during_a_submission_is_not_held_up_or_undone() {
    let log = Scratch::new();
    let (([a, b], trust), writer) = (witnesses(&log, ["a", "b"]), log.writer());
    writer.append(&entries(0..5)).unwrap();
    // The barrier opens only if both witnesses are asked at once.
    let together = Barrier::new(2);
    let slow = |witness| {
        let (together, writer) = (&together, &writer);
        Endpoint(Box::new(move |body| {
            together.wait();
            writer.append(&entries(5..300)).unwrap();
            Ok(answer(witness, body))
        }))
    };
    submit(&log.folder, &trust, &[slow(&a), slow(&b)]).unwrap();
    assert_eq!(
        (log.check(None).unwrap().len(), log.prove(0, 2).unwrap().checkpoint.size()),
        (300, 5)
    );
}

#[test]
fn a_witness_refuses_a_fork_and_a_rollback() {
    let log = Scratch::new();
    let (([witness], trust), fork) = (witnesses(&log, ["w"]), log.twin());
    log.add(0..5);
    submit(&log.folder, &trust, &[endpoint(&witness)]).unwrap();
    for (numbers, complaint) in [(0..3, "rolled back"), (10..12, "422"), (12..20, "422")] {
        fork.add(numbers);
        let submitted = submit(&fork.folder, &trust, &[endpoint(&witness)]).unwrap();
        assert!(submitted.outcomes[0].as_ref().unwrap_err().to_string().contains(complaint));
    }
    assert!(!fork.folder.join("cosigned").exists());
}
