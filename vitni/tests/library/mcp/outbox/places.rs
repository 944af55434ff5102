//! Where each thing goes, with and without a journal.

use vitni::{
    Hash, Receipt,
    mcp::{Errand, Outbox, Parcel},
};

use super::Host;
use crate::mcp::{RESULT, Rig, call, cancel, reply, request};

#[test]
fn a_signer_continues_its_journal_and_writes_what_is_ready_together() {
    let mut host = Host::new(false, 2);
    host.outbox.set_journalling(false);
    host.answered_calls(1);
    host.held.clear();
    host.catch_up();

    host.outbox.set_journalling(true);
    host.outbox.continue_from(Some(Hash::of("last")));
    host.answered_calls(4);
    (0..4).for_each(|_| host.sign(0, true));
    host.write(true);
    assert_eq!(host.writing.as_ref().unwrap().1.len(), 2);
    let first = Receipt::read_unverified(&host.journal[0]).unwrap();
    assert_eq!(first.ext.previous, Some(Some(Hash::of("last"))));
}

#[test]
fn with_no_journal_a_receipt_that_goes_out_in_no_result_is_a_warning() {
    let mut host = Host::new(false, 1);
    let warned = |host: &Host| host.stderr.matches("no journal for this receipt: ey").count();
    host.outbox.set_journalling(false);
    host.answered_calls(1);
    host.held.clear();
    host.catch_up();
    assert_eq!(warned(&host), 0);

    host.call();
    _ = host.client(&cancel("2"));
    host.run();
    host.catch_up();
    assert_eq!(warned(&host), 1);

    host.open.clear();
    host.answered_calls(1);
    host.sign(0, false);
    host.wait(1000);
    host.catch_up();
    assert_eq!(warned(&host), 2);
}

#[test]
fn a_checker_holds_a_result_until_its_content_and_its_receipt_are_stored() {
    let good = Rig::signer();
    let (mut checker, mut signer) = (good.checker("srv"), good);
    checker.relay.keeping(true);
    for (has_journal, is_good, wanted) in [
        (true, true, &["content", "content", "accepted"][..]),
        (true, false, &["refused"]),
        (false, true, &["content", "content"]),
        (false, false, &[]),
    ] {
        let (mut outbox, now) = (Outbox::new(None, 10), checker.now);
        outbox.set_journalling(has_journal);
        let unsigned = reply("1", RESULT);
        let answer = if is_good { signer.exchange(&unsigned) } else { unsigned };
        checker.client(&call("1"));
        let step = checker.relay.server_sent(answer.as_bytes(), &checker.channel, now);
        let (step, mut written) = (step.post(&mut outbox, 0), Vec::new());
        while let Some(Errand::Write { parcels, .. }) = outbox.next(now, true) {
            assert!(!step.is_ready());
            written.push(match &*parcels[0] {
                Parcel::Content(_) => "content",
                Parcel::Accepted(_) => "accepted",
                Parcel::Refused(_) => "refused",
                other => panic!("{other:?}"),
            });
            outbox.written(Ok::<_, &str>(Vec::new()), now);
        }
        assert_eq!((&written[..], step.is_ready()), (wanted, true));
    }
}

#[test]
fn a_tasks_record_says_that_it_has_ended_only_once_its_receipt_is_in_the_journal() {
    let mut host = Host::new(true, 1);
    host.rig.relay.keep_tasks(|_| None);
    let ask = |host: &mut Host, request: String, result: &str| {
        _ = host.client(&request);
        let answer = reply("1", result);
        let step = host.post(|it, now| it.server_sent(answer.as_bytes(), &Default::default(), now));
        host.run();
        step
    };
    let about = |method| request("1", method, r#"{"taskId":"t","inputResponses":{}}"#);
    _ = ask(&mut host, call("1"), r#"{"task":{"taskId":"t"}}"#);
    host.catch_up();
    _ = ask(&mut host, about("tasks/cancel"), r#"{"status":"cancelled"}"#);
    host.sign(0, false);
    host.wait(1000);
    let step = ask(&mut host, about("tasks/result"), RESULT);
    _ = ask(&mut host, about("tasks/update"), "{}");
    assert_eq!(host.records, [0]);

    (0..2).for_each(|_| host.sign(0, true));
    while host.records.len() < 2 {
        assert!(!step.is_ready() && host.writing.is_some());
        host.write(true);
    }
    host.catch_up();
    assert!(step.is_ready() && host.log == host.journal);
    _ = ask(&mut host, about("tasks/update"), "{}");
    assert_eq!(host.records, [0, 2, 2]);
}
