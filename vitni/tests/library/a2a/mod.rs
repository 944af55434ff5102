//! Signing and checking A2A artifacts.

mod sdks;
mod turns;

use serde_json::{Value, json};
use vitni::{
    Action, Hash, Keyring, Parent, Performer, Reason, Rejection, SigningKey, Timestamp, Verifier,
    a2a::{self, Accepted, Checker, Checking, Job, Sent},
    keys::ImportedKey,
    members::PARENT_MEMBER,
};

struct Rig {
    performer: Performer,
    keys: Keyring,
    checker: Checker,
    message: Value,
}

impl Rig {
    fn new() -> Self {
        let performer = Performer::new("agent", "k", SigningKey::generate());
        let mut keys = Keyring::new();
        keys.trust(&performer).unwrap();
        let checking = Checking::new(Verifier::new(keys.clone()), "agent");
        let checker = Checker::new(checking.started_at(Timestamp::now()));
        Self { performer, keys, checker, message: json!({"parts": [{"text": "go"}]}) }
    }

    fn job(&self) -> Job {
        Job::new("write", &self.message, Timestamp::now()).unwrap()
    }

    fn sent(&mut self) -> Sent {
        self.checker.sent("write", &self.message, Timestamp::now()).unwrap()
    }

    fn attach(&self, job: &Job, action: Action, artifact: &mut Value) {
        for (name, value) in job.metadata(&self.performer.sign(action).unwrap()) {
            artifact["metadata"][name] = value.into();
        }
    }

    fn signed(&self, job: &Job, parts: Value) -> Value {
        let mut artifact = json!({"artifactId": "a", "parts": parts});
        self.attach(job, job.artifact(&artifact, Timestamp::now()).unwrap(), &mut artifact);
        artifact
    }

    /// Two artifacts whose chunks alternate, as the agent sends them.
    fn stream(&self) -> Vec<Value> {
        let mut job = self.job();
        let chunks =
            [("a", false, false), ("b", false, false), ("a", true, true), ("b", true, true)];
        let event = |(n, (id, append, last))| {
            let artifact = json!({"artifactId": id, "parts": [{"text": format!("{id}{n}")}]});
            let mut update = json!({"artifact": artifact, "append": append, "lastChunk": last});
            if let Some(action) = job.chunk(&update, Timestamp::now()).unwrap() {
                self.attach(&job, action, &mut update["artifact"]);
            }
            json!({"jsonrpc": "2.0", "id": 1, "result": {"artifactUpdate": update}})
        };
        chunks.into_iter().enumerate().map(event).collect()
    }

    fn accept(&mut self, events: &[Value]) -> Result<Vec<Accepted>, Rejection> {
        let (mut sent, mut accepted) = (self.sent(), Vec::new());
        for event in events {
            accepted.extend(self.checker.event(&mut sent, event, Timestamp::now())?);
        }
        sent.finish().map(|()| accepted)
    }

    fn check_stream(&mut self, events: &[Value]) -> Result<Vec<Hash>, Reason> {
        Ok(self.accept(events).map_err(reason)?.iter().map(|it| it.verified.outputs_hash).collect())
    }

    fn check(&mut self, artifacts: Value) -> Result<Vec<Accepted>, Reason> {
        let (sent, task) = (self.sent(), json!({"kind": "task", "artifacts": artifacts}));
        self.checker.reply(sent, &task, Timestamp::now()).map_err(reason)
    }
}

fn reason(rejection: Rejection) -> Reason {
    rejection.reason()
}

#[test]
fn an_artifact_signed_in_one_version_verifies_in_the_other() {
    let mut rig = Rig::new();
    let v1 = json!([{"text": "hi"}, {"data": {"n": 1}}, {"raw": "AAE=", "filename": "f", "mediaType": ""}]);
    let mut artifact = rig.signed(&rig.job(), v1);
    artifact["parts"] = json!([
        {"kind": "text", "text": "hi"},
        {"kind": "data", "data": {"n": 1}},
        {"kind": "file", "file": {"bytes": "AAE=", "name": "f"}},
    ]);
    rig.message = json!({"parts": [{"kind": "text", "text": "go"}]});
    assert_eq!(rig.check(json!([artifact])).unwrap().len(), 1);
}

#[test]
fn a_streamed_artifact_is_signed_once_over_all_its_parts() {
    let mut rig = Rig::new();
    let hash = |first: &str, second: &str| {
        let parts = [first, second].map(|text| json!({"kind": "text", "text": text}));
        Hash::of(json!({"parts": parts}).to_string())
    };
    assert_eq!(rig.check_stream(&rig.stream()), Ok(vec![hash("a0", "a2"), hash("b1", "b3")]));
}

#[test]
fn a_stream_that_is_altered_cut_or_extended_is_rejected() {
    let mut rig = Rig::new();
    let mut altered = rig.stream();
    altered[0]["result"]["artifactUpdate"]["artifact"]["parts"][0]["text"] = "other".into();
    assert_eq!(rig.check_stream(&altered), Err(Reason::OutputsMismatch));
    assert_eq!(rig.check_stream(&rig.stream()[1..]), Err(Reason::OutputsMismatch));
    assert_eq!(rig.check_stream(&rig.stream()[..3]), Err(Reason::MissingReceipt));
    let mut extended = rig.stream();
    extended.push(extended[0].clone());
    assert_eq!(rig.check_stream(&extended), Err(Reason::MissingReceipt));
}

#[test]
fn a_reply_needs_a_fresh_receipt_on_every_artifact() {
    let mut rig = Rig::new();
    let [good, other] = [(); 2].map(|()| rig.signed(&rig.job(), json!([{"text": "hi"}])));
    let unsigned = json!({"artifactId": "a", "parts": [{"text": "forged"}]});
    assert!(rig.check(json!([good])).is_ok());
    assert_eq!(rig.check(json!([good])).unwrap_err(), Reason::Replayed);
    assert_eq!(rig.check(json!([unsigned, other])).unwrap_err(), Reason::MissingReceipt);
    assert_eq!(rig.check(json!([])).unwrap_err(), Reason::MissingReceipt);
    rig.message = json!({"parts": [{"text": "something else"}]});
    assert_eq!(rig.check(json!([good])).unwrap_err(), Reason::InputsMismatch);
}

#[test]
fn a_signed_artifact_cannot_be_doubled() {
    let mut rig = Rig::new();
    let last = |artifact: &Value, append| json!({"artifact": artifact, "append": append, "lastChunk": true});
    for first_is_a_task in [false, true] {
        let artifact = rig.signed(&rig.job(), json!([{"text": "100"}]));
        let first =
            if first_is_a_task { json!({"artifacts": [artifact]}) } else { last(&artifact, true) };
        assert_eq!(rig.check_stream(&[first, last(&artifact, true)]), Err(Reason::Malformed));
    }

    let artifact = rig.signed(&rig.job(), json!([{"text": "100"}]));
    let mut renamed = artifact.clone();
    renamed["artifactId"] = "b".into();
    assert_eq!(
        rig.check_stream(&[last(&artifact, false), last(&renamed, false)]),
        Err(Reason::Replayed)
    );
    let artifact = rig.signed(&rig.job(), json!([{"text": "100"}]));
    assert_eq!(rig.check(json!([artifact, artifact])).unwrap_err(), Reason::Replayed);
}

#[test]
fn an_append_is_refused_in_any_spelling_that_an_sdk_reads() {
    let mut rig = Rig::new();
    for (append, name, id, wanted) in [
        (json!(1), "artifactId", json!("a"), Reason::Malformed),
        (json!(true), "artifact_id", json!("a"), Reason::AmbiguousContent),
        (json!(true), "artifactId", json!(1), Reason::Malformed),
    ] {
        let [first, mut second] =
            ["100", "000"].map(|text| rig.signed(&rig.job(), json!([{"text": text}])));
        second["artifactId"] = Value::Null;
        second[name] = id;
        let appended = json!({"artifact": second, "append": append, "lastChunk": true});
        assert_eq!(rig.check_stream(&[json!({"artifacts": [first]}), appended]), Err(wanted));
    }
}

#[test]
fn a_stream_that_starts_again_is_accepted_once() {
    let mut rig = Rig::new();
    let events = rig.stream();
    assert_eq!(rig.check_stream(&[&events[..], &events].concat()).unwrap().len(), 2);
}

#[test]
fn a_chunk_that_is_refused_leaves_those_before_it() {
    let (rig, now) = (Rig::new(), Timestamp::now());
    let (mut job, parts) = (rig.job(), json!([{"text": "a"}]));
    job.chunk(&json!({"artifact": {"parts": parts}}), now).unwrap();
    job.chunk(&json!({"artifact": {"parts": {}}, "append": true}), now).unwrap_err();
    let last = job.chunk(&json!({"artifact": {}, "append": true, "lastChunk": true}), now);
    let [streamed, whole] =
        [last.unwrap().unwrap(), job.artifact(&json!({"parts": parts}), now).unwrap()].map(
            |action| vitni::Receipt::read_unverified(&rig.performer.sign(action).unwrap()).unwrap(),
        );
    assert_eq!(streamed.outputs_hash, whole.outputs_hash);
}

fn forged_chunk() -> Value {
    json!({"artifact": {"artifactId": "a", "parts": [{"text": "forged"}]}})
}

#[test]
fn a_signed_artifact_does_not_excuse_other_chunks_that_came_before_it() {
    let mut rig = Rig::new();
    let parts = json!([{"text": "one"}, {"text": "two"}]);
    let task = |rig: &Rig| json!({"task": {"artifacts": [rig.signed(&rig.job(), parts.clone())]}});
    let first = json!({"artifact": {"artifactId": "a", "parts": [parts[0]]}});
    assert!(rig.check_stream(&[first, task(&rig)]).is_ok());
    assert_eq!(rig.check_stream(&[forged_chunk(), task(&rig)]), Err(Reason::MissingReceipt));

    let redrafted = |rig: &Rig| [vec![forged_chunk()], rig.stream()].concat();
    assert_eq!(rig.check_stream(&redrafted(&rig)), Err(Reason::MissingReceipt));
    rig.checker = rig.checker.allowing_drafts();
    assert!(rig.check_stream(&redrafted(&rig)).is_ok());
}

#[test]
fn an_unsigned_artifact_cannot_hide_beside_a_wrapper() {
    let mut rig = Rig::new();
    let forged = &forged_chunk()["artifact"];
    for (name, beside) in [
        ("artifacts", json!([forged])),
        ("artifactUpdate", forged_chunk()),
        ("artifact_update", forged_chunk()),
        ("message", json!({"parts": forged["parts"]})),
        ("result", json!({"artifacts": [forged]})),
        ("Task", json!({"artifacts": [forged]})),
    ] {
        let good = rig.signed(&rig.job(), json!([{"text": "hi"}]));
        let reply = json!({"task": {"artifacts": [good]}, name: beside});
        assert_eq!(rig.check_stream(&[reply]), Err(Reason::AmbiguousContent), "{name}");
    }
}

#[test]
fn an_unsigned_artifact_cannot_hide_under_a_signed_ones_id() {
    let mut rig = Rig::new();
    let signed = rig.signed(&rig.job(), json!([{"text": "one"}, {"text": "two"}]));
    let prefix = json!({"artifactId": "a", "parts": [{"text": "one"}]});
    assert_eq!(rig.check(json!([prefix, signed])).unwrap_err(), Reason::MissingReceipt);
}

#[test]
fn a_stream_does_not_finish_well_once_an_event_was_rejected() {
    let mut rig = Rig::new();
    let (mut sent, mut events) = (rig.sent(), rig.stream());
    events[0]["result"]["artifactUpdate"] = forged_chunk();
    events.iter().for_each(|event| _ = rig.checker.event(&mut sent, event, Timestamp::now()));
    assert_eq!(sent.finish().map_err(reason), Err(Reason::OutputsMismatch));
}

#[test]
fn unfinished_artifacts_past_either_limit_are_refused() {
    let mut rig = Rig::new();
    // Each long chunk comes to 1 MiB with its JSON and its comma or id.
    let long = "x".repeat((1 << 20) - r#"{"text":""},"#.len());
    for (limit, text, ids) in [(128, &long[..], 1), (10_000, "", usize::MAX)] {
        let (mut sent, mut chunk) = (rig.sent(), forged_chunk());
        (chunk["append"], chunk["artifact"]["parts"][0]["text"]) = (true.into(), text.into());
        let refusal = (0..=limit).find_map(|count| {
            chunk["artifact"]["artifactId"] = (count % ids).to_string().into();
            let rejection = rig.checker.event(&mut sent, &chunk, Timestamp::now()).err()?;
            Some((count, rejection.reason()))
        });
        assert_eq!(refusal, Some((limit, Reason::TooLarge)));
    }
}

#[test]
fn the_parent_comes_from_the_message_and_a_cost_counts_once() {
    let mut rig = Rig::new();
    let parent = Parent { receipt_id: Hash::of("cause"), performer_id: Some("boss".into()) };
    rig.message["metadata"][PARENT_MEMBER] = serde_json::from_str(&parent.to_json()).unwrap();
    let job = rig.job();
    job.work().add_usd_micros(5);
    let artifacts = ["one", "two"].map(|text| rig.signed(&job, json!([{"text": text}])));
    let accepted = rig.check(json!(artifacts)).unwrap();
    let costs: Vec<_> = accepted.iter().map(|it| it.verified.cost.usd_micros.to_u64()).collect();
    assert_eq!((costs, &accepted[1].verified.parent), (vec![Some(5), Some(0)], &Some(parent)));

    rig.message["metadata"][PARENT_MEMBER] = "nonsense".into();
    assert!(rig.job().ignored_parent().is_some());
}

#[test]
fn keys_can_be_imported_from_the_agent_card() {
    let rig = Rig::new();
    let card =
        format!(r#"{{"capabilities":{{"extensions":[{}]}}}}"#, a2a::card_extension(&rig.keys));
    let imported = ImportedKey::read_all(card.as_bytes(), "agent").unwrap();
    assert_eq!(imported[0].public_key, rig.performer.public_key());
}
