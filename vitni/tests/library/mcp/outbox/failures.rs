//! What a failing signer or disk does to calls, and when each is tried again.

use std::iter::from_fn;

use vitni::{
    Action, Expect, Performer, Receipt, SigningKey, Verifier,
    mcp::{Errand, Seal},
};

use super::{Host, is_one_chain};
use crate::mcp::{call, cancel};

#[test]
fn a_failed_write_releases_the_result_prints_the_receipt_and_is_retried_on_a_timer() {
    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.sign(0, true);
    host.write(false);
    assert!(
        host.stderr.contains(&format!("not in the journal: {}", host.released[0])) && !host.call()
    );
    assert_eq!((host.outbox.backlog(), host.wakes_in()), (1, Some(1000)));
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
    assert!(host.signing.is_empty());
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

#[test]
fn the_operator_is_told_once_that_calls_are_refused_and_once_that_they_are_not() {
    let mut host = Host::new(false, 1);
    let told = |host: &Host| {
        ["are refused until", "are accepted again"].map(|it| host.stderr.matches(it).count())
    };
    host.answered_calls(2);
    host.sign(0, true);
    host.write(false);
    assert_eq!((told(&host), host.outbox.backlog()), ([1, 0], 2));
    host.sign(0, true);
    host.write(false);
    host.wait(1000);
    host.catch_up();
    assert_eq!(told(&host), [1, 1]);

    // Giving the receipts back is not the end of the fault.
    host.answered_calls(1);
    host.sign(0, true);
    host.close();
    host.write(false);
    assert_eq!((told(&host), host.handed_back.len()), ([2, 1], 1));
}

#[test]
fn a_close_refuses_calls_and_is_not_prolonged_by_them() {
    let mut host = Host::new(false, 1);
    host.answered_calls(2);
    host.sign(0, true);
    host.close();
    assert!(!host.call());
    host.write(false);
    host.outbox.retry(host.rig.now);
    host.run();
    assert!(host.writing.is_none());

    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.sign(0, false);
    host.outbox.drain();
    host.outbox.retry(host.rig.now);
    host.run();
    assert!(host.signing.is_empty());
}

#[test]
fn an_owner_that_closes_takes_back_only_its_own_receipts() {
    let mut host = Host::new(false, 1);
    for owner in [1, 2, 2, 3] {
        host.owner = owner;
        host.answered_calls(1);
    }
    (0..3).for_each(|_| host.sign(0, false));
    let mut close = |owner, keeps| host.outbox.close(Some(owner), keeps).map(|it| it.len());
    let closes = [close(3, false), close(1, true), close(2, false), close(1, false)];
    assert_eq!(closes, [None, Some(0), Some(2), Some(1)]);
}

#[test]
fn what_is_unsigned_takes_a_new_key_of_the_same_performer() {
    let mut host = Host::new(false, 1);
    host.answered_calls(1);
    host.sign(0, false);
    host.rig.performer = Performer::new("srv", "new", SigningKey::generate());
    let key = |id| Performer::external(id, "new", host.rig.performer.public_key());
    assert_eq!([key("srv"), key("other")].map(|key| host.outbox.set_key(key)), [true, false]);
    host.wait(1000);
    host.catch_up();
    host.rig.keys.trust(&host.rig.performer).unwrap();
    let verified = Verifier::new(host.rig.keys).verify(&host.journal[0], &Expect::any());
    assert_eq!(verified.unwrap().kid(), "new");
}

#[test]
fn the_signer_is_asked_for_256_at_once_and_calls_are_refused_with_100_000_waiting() {
    let mut host = Host::new(false, 1);
    host.answered_calls(257);
    assert_eq!((host.signing.len(), host.wakes_in()), (256, Some(30_000)));
    host.sign(1, true);
    assert_eq!((host.signing.len(), host.wakes_in()), (256, Some(5000)));
    assert_eq!(host.outbox.backlog(), 257);

    let action = Action::local("greet", "", "").unwrap();
    for unsigned in 256..100_000 {
        assert!(host.outbox.refusal().is_none(), "{unsigned}");
        let step = host.rig.relay.sign(action.clone(), &Seal::default(), false, host.rig.now);
        _ = step.post(&mut host.outbox, 0);
    }
    assert!(!host.call());
}

#[test]
fn a_receipt_goes_to_its_owner_first_and_to_anyone_after_that() {
    let mut host = Host::new(false, 1);
    host.owner = 7;
    host.call();
    _ = host.client(&cancel("1"));
    let now = host.rig.now;
    assert_eq!(host.wakes_in(), Some(0));
    for wanted in [Some(7), None] {
        let sign = |errand| match errand {
            Errand::Sign { ticket, owner, .. } => Some((ticket, owner)),
            _ => None,
        };
        let (ticket, owner) = from_fn(|| host.outbox.next(now, true)).find_map(sign).unwrap();
        assert_eq!(owner, wanted);
        host.outbox.signed(ticket, Err("down"), now);
        host.outbox.retry(now);
    }
}

#[test]
fn a_late_signature_ends_the_tries_of_its_receipt_alone() {
    let mut host = Host::new(false, 1);
    host.answered_calls(2);
    host.wait(30_000);
    // This queues both for another try, which has not begun when the first is signed after all.
    host.outbox.retry_all(host.rig.now);
    host.sign(0, true);
    let asked: Vec<_> = host.signing.iter().map(|(ticket, _)| *ticket).collect();
    assert_eq!(asked, [2, 2]);
}

#[test]
fn a_signer_is_not_probed_while_another_receipt_will_show_whether_it_works() {
    let mut host = Host::new(false, 1);
    host.answered_calls(2);
    host.call();
    host.sign(0, false);
    host.sign(0, false);
    host.wait(1000);
    host.reply(0);
    host.sign(0, false);
    assert_eq!(host.signing.len(), 1);
}
