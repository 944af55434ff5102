//! The outbox, driven by a host whose signer and disk fail as the test says.

use std::{collections::BTreeMap, time::Duration};

use proptest::{prelude::*, test_runner::RngSeed};
use vitni::{
    Hash, Performer, Receipt, Timestamp,
    mcp::{Errand, Outbox, Parcel, Relay, Step},
    signing::UnsignedReceipt,
};

use super::{RESULT, Rig, call, cancel, parse, reply};

struct Host {
    rig: Rig,
    outbox: Outbox,
    signing: Vec<(u64, UnsignedReceipt)>,
    /// Whether it is for the log, and the receipts.
    writing: Option<(bool, Vec<String>)>,
    journal: Vec<String>,
    log: Vec<String>,
    stderr: String,
    handed_back: Vec<String>,
    /// The nonce of each receipt that the relay has drafted.
    drafted: Vec<String>,
    /// Results that wait for their receipts.
    held: Vec<(Step, String)>,
    released: Vec<String>,
    open: Vec<u64>,
    calls: u64,
    is_closing: bool,
}

impl Host {
    fn new(has_log: bool, batch_limit: usize) -> Self {
        let rig = Rig::signer();
        let key = Performer::external("srv", "k", rig.performer.public_key());
        let mut outbox = Outbox::new(Some(key), batch_limit);
        outbox.set_journalling(true);
        outbox.set_logging(has_log);
        let (signing, writing, journal, log, stderr, handed_back) = Default::default();
        let (drafted, held, released, open, calls, is_closing) = Default::default();
        Self {
            rig,
            outbox,
            signing,
            writing,
            journal,
            log,
            stderr,
            handed_back,
            drafted,
            held,
            released,
            open,
            calls,
            is_closing,
        }
    }

    fn post(&mut self, take_step: impl FnOnce(&mut Relay, Timestamp) -> Step) -> Step {
        self.rig.relay.refuse_calls(self.outbox.refusal().map(String::from));
        let step = take_step(&mut self.rig.relay, self.rig.now);
        let sign = |draft: &vitni::mcp::Draft| {
            self.rig.performer.complete(draft.prepare(&self.rig.performer).unwrap())
        };
        self.drafted.extend(step.drafts.iter().map(|draft| nonce(&sign(draft).unwrap())));
        step.post(&mut self.outbox, 0)
    }

    fn client(&mut self, message: &str) -> Step {
        self.post(|relay, now| relay.client_sent(message.as_bytes(), &Default::default(), now))
    }

    /// Says whether the call was let through.
    fn call(&mut self) -> bool {
        self.calls += 1;
        let is_admitted = !self.client(&call(&self.calls.to_string())).opened.is_empty();
        self.open.extend(is_admitted.then_some(self.calls));
        is_admitted
    }

    fn reply(&mut self, index: usize) {
        let Some(id) = pick(&mut self.open, index) else { return };
        let message = reply(&id.to_string(), RESULT);
        let step =
            self.post(|relay, now| relay.server_sent(message.as_bytes(), &Default::default(), now));
        self.held.push((step, message));
        self.run();
    }

    /// Takes on every errand that is due, and releases the results that are ready.
    fn run(&mut self) {
        loop {
            match self.outbox.next(self.rig.now, true) {
                Some(Errand::Sign { ticket, receipt, .. }) => self.signing.push((ticket, receipt)),
                Some(Errand::Warn(line)) => self.stderr += &line,
                Some(Errand::Write { parcels, .. }) => {
                    let lines = parcels.iter().flat_map(|it| it.lines()).cloned().collect();
                    let is_log = matches!(*parcels[0], Parcel::LogEntry(_));
                    assert!(self.writing.replace((is_log, lines)).is_none(), "writes overlap");
                }
                None if self.is_closing && self.try_to_close() => {}
                None => break,
            }
        }
        assert!(self.outbox.wake_time(self.rig.now).is_none_or(|time| time > self.rig.now));
        for (step, message) in self.held.extract_if(.., |(step, _)| step.is_ready()) {
            let sent = step.finish(&[]).instead_of(message.into()).unwrap();
            let meta = parse(str::from_utf8(&sent).unwrap())["result"]["_meta"].take();
            if let Some(signed) = meta["dev.vitni/receipt"].as_str() {
                let is_safe =
                    self.journal.iter().any(|line| line == signed) || self.stderr.contains(signed);
                assert!(is_safe, "a result went out before its receipt was anywhere");
                self.released.push(signed.into());
            }
        }
    }

    fn try_to_close(&mut self) -> bool {
        let Some(unrecorded) = self.outbox.close(None, false) else { return false };
        self.handed_back.extend(unrecorded);
        self.outbox.reopen();
        self.is_closing = false;
        assert_eq!((self.outbox.backlog(), self.outbox.refusal()), (0, None));
        true
    }

    fn sign(&mut self, index: usize, works: bool) {
        let Some((ticket, receipt)) = pick(&mut self.signing, index) else { return };
        let signed = works.then(|| self.rig.performer.complete(receipt).unwrap().into());
        self.outbox.signed(ticket, signed.ok_or("down"), self.rig.now);
        self.run();
    }

    fn write(&mut self, works: bool) {
        let Some((is_log, lines)) = self.writing.take() else { return };
        if works {
            assert!(!is_log || lines.iter().all(|line| self.journal.contains(line)));
            if is_log { &mut self.log } else { &mut self.journal }.extend(lines);
        }
        self.outbox.written(works.then(Vec::new).ok_or("full"), self.rig.now);
        self.run();
    }

    fn close(&mut self) {
        if !std::mem::replace(&mut self.is_closing, true) {
            self.outbox.drain();
            _ = self.post(Relay::cancel_all);
            self.outbox.retry_all(self.rig.now);
        }
        self.run();
    }

    fn give_up_closing(&mut self) {
        if std::mem::take(&mut self.is_closing) {
            self.outbox.reopen();
        }
    }

    fn wait(&mut self, millis: u64) {
        self.rig.now = self.rig.now.checked_add(Duration::from_millis(millis)).unwrap();
        self.run();
    }

    /// Lets the signer and the disk work until they have nothing to do.
    fn catch_up(&mut self) {
        while !self.signing.is_empty() || self.writing.is_some() {
            self.sign(0, true);
            self.write(true);
        }
    }

    fn answered_calls(&mut self, count: usize) {
        assert!((0..count).all(|_| self.call()));
        (0..count).for_each(|_| self.reply(0));
    }
}

fn pick<T>(items: &mut Vec<T>, index: usize) -> Option<T> {
    (!items.is_empty()).then(|| items.remove(index % items.len()))
}

/// What tells one action's receipt from all others, whether it is signed or only a payload.
fn nonce(receipt: &str) -> String {
    match Receipt::read_unverified(receipt) {
        Ok(receipt) => receipt.nonce,
        Err(_) => parse(receipt)["nonce"].as_str().unwrap().into(),
    }
}

fn is_one_chain(journal: &[String]) -> bool {
    let mut previous = None::<Hash>;
    let mut receipts = journal.iter().map(|line| Receipt::read_unverified(line).unwrap());
    receipts.all(|receipt| receipt.ext.previous == Some(previous.replace(receipt.id)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn each_receipt_is_recorded_exactly_once_or_handed_back(
        events in prop::collection::vec((0..16_u8, 0..8_usize, prop::bool::weighted(0.7)), 0..120),
        has_log: bool,
        batch_limit in 1..4_usize,
        recovers: bool,
        hangs: bool,
    ) {
        let mut host = Host::new(has_log, batch_limit);
        for (event, index, works) in events {
            match event {
                0..3 => _ = host.call(),
                3..6 => host.reply(index),
                6..9 => host.sign(index, works),
                9..11 => host.write(works),
                // The call stays among the open ones, so that its result may come late.
                11 => _ = host.open.get(index).copied().map(|id| host.client(&cancel(&id.to_string()))),
                12 => host.wait([300, 1100, 6000, 31_000][index % 4]),
                13 => _ = host.outbox.retry(host.rig.now),
                14 if works => host.close(),
                // Whoever was closing, or was waiting for a result, gives up.
                14 => host.give_up_closing(),
                _ => _ = pick(&mut host.held, index),
            }
            host.run();
        }
        let handed_back_before = host.handed_back.len();
        if recovers {
            host.give_up_closing();
            // The timers alone bring the backlog to disk.
            for _ in 0..3 {
                host.catch_up();
                host.wait(61_000);
            }
            prop_assert_eq!((host.outbox.backlog(), host.outbox.refusal()), (0, None));
        } else {
            let began = host.rig.now;
            host.close();
            while host.is_closing {
                // The signer fails slowly, or hangs.
                host.wait(3000);
                if !hangs {
                    host.sign(0, false);
                }
                host.write(false);
                prop_assert!(host.rig.now.since(began).as_secs() < 120, "the close does not end");
            }
        }
        prop_assert!(host.held.is_empty() && (!recovers || host.handed_back.len() == handed_back_before));

        let mut places = BTreeMap::<String, (usize, usize, usize)>::new();
        host.journal.iter().for_each(|it| places.entry(nonce(it)).or_default().0 += 1);
        host.log.iter().for_each(|it| places.entry(nonce(it)).or_default().1 += 1);
        host.handed_back.iter().for_each(|it| places.entry(nonce(it)).or_default().2 += 1);
        prop_assert_eq!(places.len(), host.drafted.len());
        for drafted in &host.drafted {
            let sound = [(1, has_log.into(), 0), (0, 0, 1), (has_log.into(), 0, 1)];
            prop_assert!(sound.contains(&places[drafted]), "{:?}", places[drafted]);
        }
        prop_assert!(host.handed_back.iter().all(|receipt| host.stderr.contains(receipt)));
    }

    #[test]
    fn the_journal_is_one_chain_in_whatever_order_the_signatures_come(
        events in prop::collection::vec((0..4_u8, 0..8_usize, prop::bool::weighted(0.8)), 0..80),
    ) {
        let mut host = Host::new(false, 2);
        host.answered_calls(6);
        for (event, index, works) in events {
            match event {
                0 => _ = (host.call(), host.outbox.retry(host.rig.now)),
                1 => host.reply(index),
                2 => host.sign(index, works),
                _ => host.write(works),
            }
            host.run();
            prop_assert!(is_one_chain(&host.journal));
        }
    }
}

#[test]
fn a_failed_write_releases_the_result_prints_the_receipt_and_is_retried_on_a_timer() {
    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.sign(0, true);
    host.write(false);
    assert!(
        host.stderr.contains(&format!("not in the journal: {}", host.released[0])) && !host.call()
    );
    host.wait(999);
    assert!(host.writing.is_none());
    host.wait(1);
    host.write(true);
    assert!(host.journal == host.released && host.call());
}

#[test]
fn a_call_waits_for_a_try_that_the_timer_began_but_not_for_one_that_hangs() {
    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.sign(0, true);
    host.write(false);
    host.wait(1000);
    host.wait(1999);
    assert!(host.writing.is_some() && host.outbox.retry(host.rig.now) && host.outbox.is_retrying());
    host.wait(1);
    assert!(host.outbox.retry(host.rig.now) && !host.outbox.is_retrying());
    host.write(true);
    assert!(!host.outbox.retry(host.rig.now) && host.call());
}

#[test]
fn a_receipt_that_the_signer_never_takes_holds_up_neither_the_journal_nor_new_calls() {
    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.sign(0, false);
    host.wait(1000);
    host.sign(0, false);
    assert!(!host.call());
    // The signer is asked for something that is no receipt, and signs that.
    assert!(host.signing[0].1.message().ends_with(b".e30"));
    host.sign(0, true);
    host.answered_calls(1);
    host.sign(0, true);
    assert!(host.writing.is_none());
    host.wait(5000);
    host.sign(0, false);
    host.write(true);
    assert!(host.journal.len() == 1 && host.journal == host.released && host.call());
}

#[test]
fn a_signer_that_hangs_has_failed_but_its_late_signature_counts() {
    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.wait(30_000);
    assert!(host.held.is_empty() && !host.call());
    host.catch_up();
    assert!(host.journal.len() == 1 && host.call());
}

#[test]
fn a_close_waits_ten_seconds_for_a_signer_that_hangs() {
    let mut host = Host::new(false, 1);
    host.answered_calls(300);
    host.close();
    host.wait(9999);
    assert!(host.is_closing);
    host.wait(1);
    assert_eq!((host.is_closing, host.handed_back.len()), (false, 300));
    host.catch_up();
    assert!(host.journal.is_empty());
}

#[test]
fn a_call_whose_started_receipt_cannot_be_written_does_not_run_and_is_finished() {
    let mut host = Host::new(false, 1);
    host.rig.relay.start_every_call();
    let step = host.client(&call("1"));
    host.run();
    host.sign(0, true);
    host.write(false);
    assert!(step.is_ready() && !step.has_started());
    let refused = host.post(|relay, now| relay.refuse_unstarted(step, &Default::default(), now));
    assert!(refused.reply.unwrap().contains("the tool was not called"));
    host.run();
    host.catch_up();
    let statuses =
        host.journal.iter().map(|line| Receipt::read_unverified(line).unwrap().outcome());
    assert!(statuses.map(|it| it.map(|status| status.as_str())).eq([None, Some("REJECTED")]));
    assert!(is_one_chain(&host.journal));
}
