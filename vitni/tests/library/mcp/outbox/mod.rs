//! The outbox, driven by a host whose signer and disk fail as the test says.

mod failures;
mod model;
mod places;

use std::time::Duration;

use vitni::{
    Hash, Performer, Receipt, Timestamp,
    mcp::{Errand, Outbox, Parcel, Relay, Step},
    signing::UnsignedReceipt,
};

use super::{RESULT, Rig, call, parse, reply};

struct Host {
    rig: Rig,
    outbox: Outbox,
    signing: Vec<(u64, UnsignedReceipt)>,
    /// Whether it is for the log, and the receipts.
    writing: Option<(bool, Vec<String>)>,
    journal: Vec<String>,
    log: Vec<String>,
    /// For each task's record that was stored, how many receipts the journal had by then.
    records: Vec<usize>,
    stderr: String,
    handed_back: Vec<String>,
    /// The nonce of each receipt that the relay has drafted.
    drafted: Vec<String>,
    /// Results that wait for their receipts.
    held: Vec<(Step, String)>,
    released: Vec<String>,
    open: Vec<u64>,
    calls: u64,
    /// Whose steps are posted.
    owner: u64,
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
            records: Vec::new(),
            stderr,
            handed_back,
            drafted,
            held,
            released,
            open,
            calls,
            owner: 0,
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
        step.post(&mut self.outbox, self.owner)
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
                    if matches!(*parcels[0], Parcel::Task(..)) {
                        self.records.push(self.journal.len());
                    }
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

    /// In how many milliseconds the outbox wants to be asked again.
    fn wakes_in(&self) -> Option<u128> {
        Some(self.outbox.wake_time(self.rig.now)?.since(self.rig.now).as_millis())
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
