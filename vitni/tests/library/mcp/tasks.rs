//! Tasks that outlive a relay, or that replicas share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::json;
use vitni::{
    Cause, Hash, Stamp, Status,
    mcp::{Parcel, Relay, Signing},
};

use super::{Pair, RESULT, Rig, UNDELIVERED, reason, reply, request};

/// The stored records.
#[derive(Clone, Default)]
struct Folder(Arc<Mutex<HashMap<Hash, String>>>);

impl Folder {
    fn serve(&self, rig: &mut Rig) {
        let folder = self.clone();
        rig.relay
            .keep_tasks(move |name| folder.0.lock().unwrap().get(name).cloned().map(Vec::from));
    }

    fn save(&self, rig: &mut Rig) {
        for file in rig.files.drain(..) {
            match file {
                Parcel::Task(name, Some(record)) => self.0.lock().unwrap().insert(name, record),
                Parcel::Task(name, None) => self.0.lock().unwrap().remove(&name),
                other => panic!("{other:?}"),
            };
        }
    }

    fn records(&self) -> Vec<String> {
        self.0.lock().unwrap().values().cloned().collect()
    }

    fn another_signer(&self, like: &Rig) -> Rig {
        let relay = Relay::signing(Signing::new(&like.keys, Stamp::now().nonce));
        let mut signer = Rig::new(relay, like.performer.clone(), like.keys.clone());
        signer.relay.set_price("build", 30);
        signer.relay.start_every_call();
        self.serve(&mut signer);
        signer
    }
}

fn begin() -> String {
    request(
        "1",
        "tools/call",
        &json!({"name": "build", "arguments": {"secret": 9007199254740993_u64}}).to_string(),
    )
}

fn handle() -> String {
    reply(
        "1",
        r#"{"resultType":"task","taskId":"t","_meta":{"dev.vitni/report":{"tokens":7,"requester_id":"acme","rail_ref":"card"}}}"#,
    )
}

fn fetch() -> (String, String) {
    let state = format!(r#"{{"taskId":"t","result":{RESULT}}}"#);
    (request("2", "tasks/get", r#"{"taskId":"t"}"#), reply("2", &state))
}

#[test]
fn a_task_outlives_both_relays_with_all_that_was_known_of_it() {
    let (signed, checked, first) = (Folder::default(), Folder::default(), Rig::signer());
    let start = || {
        let mut pair =
            Pair { signer: signed.another_signer(&first), checker: first.checker("srv") };
        checked.serve(&mut pair.checker);
        pair
    };
    let mut before = start();
    before.client(&begin());
    before.server(&handle());
    before.client(&request("2", "tasks/update", r#"{"taskId":"t","inputResponses":{"secret":1}}"#));
    signed.save(&mut before.signer);
    checked.save(&mut before.checker);
    assert!(![signed.records(), checked.records()].concat().concat().contains("secret"));

    let mut after = start();
    // A client that repeats its answers has not answered twice.
    after.client(&request("4", "tasks/update", r#"{"taskId":"t","inputResponses":{"secret":1}}"#));
    after.client(&fetch().0);
    after.server(&fetch().1);
    let receipt = after.checker.journal.remove(0);
    assert_eq!(receipt.parent, Some((&before.signer.journal[0]).into()));
    assert_eq!(
        [receipt.cost.tokens.to_u64(), receipt.cost.usd_micros.to_u64()],
        [Some(7), Some(30)]
    );
    assert_eq!((receipt.requester_id.as_deref(), receipt.status), (Some("acme"), Status::Ok));
    assert_eq!(receipt.ext.answers, Some(Hash::of(r#"{"secret":1}"#)));
    assert!(receipt.ext.challenge.is_some() && receipt.cost.rail_ref.is_some());
}

#[test]
fn replicas_charge_for_a_task_once() {
    let (folder, first) = (Folder::default(), Rig::signer());
    let [mut one, mut other] = [(); 2].map(|()| folder.another_signer(&first));
    one.client(&begin());
    one.server(&handle());
    folder.save(&mut one);
    let costs = [&mut other, &mut one].map(|signer| {
        signer.client(&fetch().0);
        signer.server(&fetch().1);
        folder.save(signer);
        signer.journal.last().unwrap().cost.usd_micros.to_u64()
    });
    assert_eq!(costs, [Some(30), Some(0)]);
}

#[test]
fn a_record_keeps_a_reported_status_and_that_a_reported_cost_was_charged() {
    let (folder, first) = (Folder::default(), Rig::signer());
    let report = |members| format!(r#""_meta":{{"dev.vitni/report":{{{members}}}}}"#);
    let partial = report(r#""status":"PARTIAL","reason":"TIMEOUT""#);
    let mut signer = folder.another_signer(&first);
    signer.exchange(&reply("1", &format!(r#"{{"task":{{"taskId":"t"}},{partial}}}"#)));
    for wanted in [5, 0] {
        folder.save(&mut signer);
        signer = folder.another_signer(&first);
        signer.client(&request("2", "tasks/result", r#"{"taskId":"t"}"#));
        signer.server(&reply("2", &format!("{{{}}}", report(r#""usd_micros":5"#))));
        assert_eq!(signer.journal[0].cost.usd_micros.to_u64(), Some(wanted));
        assert_eq!(signer.statuses(), [Status::Partial(Cause::Timeout)]);
    }
}

#[test]
fn a_signer_keeps_to_its_own_task_when_another_server_has_one_with_that_id() {
    let (folder, first) = (Folder::default(), Rig::signer());
    let [mut one, mut other] = [(); 2].map(|()| folder.another_signer(&first));
    one.exchange(&handle());
    folder.save(&mut one);
    other.wait(1);
    other.client(&begin());
    other.server(&handle());
    other.client(&request("2", "tasks/update", r#"{"taskId":"t","inputResponses":{}}"#));
    folder.save(&mut other);
    one.client(&fetch().0);
    one.server(&fetch().1);
    assert_eq!(one.journal.last().unwrap().method.name(), "add");
}

#[test]
fn one_tasks_receipt_is_not_accepted_for_another() {
    let (mut signer, handle) = (Rig::signer(), |id| format!(r#"{{"task":{{"taskId":"{id}"}}}}"#));
    let (good, mut checker) = (signer.exchange(&reply("1", RESULT)), signer.checker("srv"));
    let reasons = ["t", "u"].map(|id| {
        checker.exchange(&reply("1", &handle(id)));
        checker.client(&request("1", "tasks/result", &format!(r#"{{"taskId":"{id}"}}"#)));
        reason(&checker.server(&good).unwrap())
    });
    assert_eq!(reasons, [json!(null), json!("replayed")]);
}

#[test]
fn a_relay_that_keeps_no_records_stores_no_request_before_its_task_ends() {
    let mut signer = Rig::signer();
    signer.relay.keeping(true);
    signer.exchange(&handle());
    assert!(signer.files.is_empty());
}

#[test]
fn a_replica_does_not_give_up_a_task_that_another_has_delivered() {
    let (folder, first) = (Folder::default(), Rig::signer());
    let [mut one, mut other] = [(); 2].map(|()| folder.another_signer(&first));
    one.client(&begin());
    one.server(&handle());
    folder.save(&mut one);
    other.client(&fetch().0);
    other.server(&fetch().1);
    folder.save(&mut other);
    assert!(one.relay.close(Some(""), one.now).drafts.is_empty());
}

#[test]
fn a_task_that_later_ones_push_out_of_memory_is_read_from_its_record() {
    let (folder, mut pair) = (Folder::default(), Pair::new());
    folder.serve(&mut pair.checker);
    pair.client(&begin());
    pair.server(&handle());
    let fetched = |pair: &mut Pair| {
        pair.client(&fetch().0);
        pair.server(&fetch().1)
    };
    let before = fetched(&mut pair);
    folder.save(&mut pair.checker);
    for task in 0..10_000 {
        assert!(task != 9999 || format!("{:?}", pair.checker.relay).contains("build"));
        pair.checker.exchange(&reply("1", &format!(r#"{{"task":{{"taskId":"{task}"}}}}"#)));
    }
    assert!(!format!("{:?}", pair.checker.relay).contains("build"));
    assert_eq!((fetched(&mut pair), pair.checker.journal.len()), (before, 1));
}

#[test]
fn a_record_with_the_greatest_revision_can_still_be_saved() {
    let folder = Folder::default();
    let mut signer = folder.another_signer(&Rig::signer());
    signer.client(&begin());
    signer.server(&handle());
    folder.save(&mut signer);
    for record in folder.0.lock().unwrap().values_mut() {
        *record = record.replace(r#""revision":1"#, &format!(r#""revision":{}"#, u64::MAX));
    }
    signer.client(&fetch().0);
    signer.server(&fetch().1);
    folder.save(&mut signer);
    assert!(folder.records()[0].contains(r#""has_result":true"#));
}

#[test]
fn a_task_that_nobody_fetches_is_given_up_after_a_week() {
    let (folder, first) = (Folder::default(), Rig::signer());
    let [mut before, mut after] = [(); 2].map(|()| folder.another_signer(&first));
    before.client(&begin());
    before.server(&handle());
    assert!(before.relay.cancel_calls(before.now).drafts.is_empty());
    folder.save(&mut before);
    for (seconds, wanted) in [(7 * 86_400 - 1, vec![]), (1, vec![UNDELIVERED])] {
        after.wait(seconds);
        let step = after.relay.expire_task(folder.records()[0].as_bytes(), after.now);
        after.take(step, "");
        folder.save(&mut after);
        assert_eq!(after.statuses(), wanted);
    }
    assert_eq!((folder.records().len(), after.journal[0].cost.tokens.to_u64()), (0, Some(7)));
}
