//! Answers other than one task's artifacts: messages, and tasks of several turns.

use serde_json::{Value, json};
use vitni::{Reason, Timestamp};

use super::Rig;

fn task(id: &str, artifacts: &[&Value]) -> [Value; 1] {
    [json!({"task": {"id": id, "artifacts": artifacts}})]
}

impl Rig {
    /// Makes `text` the message to send, and gives the agent's artifact for it.
    fn turn(&mut self, task_id: &str, text: &str, artifact_id: &str) -> Value {
        self.message = json!({"taskId": task_id, "parts": [{"text": text}]});
        let mut artifact = self.signed(&self.job(), json!([{"text": text.to_uppercase()}]));
        artifact["artifactId"] = artifact_id.into();
        artifact
    }

    fn texts(&mut self, events: &[Value]) -> Result<Value, Reason> {
        let accepted = self.accept(events).map_err(super::reason)?;
        Ok(accepted.iter().map(|it| it.parts[0]["text"].clone()).collect())
    }
}

#[test]
fn a_later_turn_may_repeat_earlier_artifacts_and_gives_only_the_new_one() {
    for second_text in ["two", "one"] {
        let mut rig = Rig::new();
        let first = rig.turn("", "one", "a");
        assert_eq!(rig.texts(&task("t", &[&first])), Ok(json!(["ONE"])));
        let second = rig.turn("t", second_text, "b");
        assert_eq!(
            rig.texts(&task("t", &[&first, &second])),
            Ok(json!([second_text.to_uppercase()]))
        );
    }
}

#[test]
fn an_artifact_that_came_too_late_for_its_turn_is_accepted_in_the_next() {
    let mut rig = Rig::new();
    let first = rig.turn("", "one", "a");
    assert_eq!(rig.texts(&task("t", &[])), Err(Reason::MissingReceipt));
    let second = rig.turn("t", "two", "b");
    assert_eq!(rig.texts(&task("t", &[&first, &second])), Ok(json!(["ONE", "TWO"])));
}

#[test]
fn an_earlier_artifact_does_not_answer_a_later_message() {
    let mut rig = Rig::new();
    let first = rig.turn("", "one", "a");
    rig.texts(&task("t", &[&first])).unwrap();
    for text in ["one", "two"] {
        rig.turn("t", text, "b");
        assert_eq!(rig.texts(&task("t", &[&first])), Err(Reason::MissingReceipt));
    }
}

#[test]
fn an_earlier_artifact_may_not_be_changed_renamed_extended_or_moved() {
    let mut rig = Rig::new();
    let first = rig.turn("", "one", "a");
    rig.texts(&task("t", &[&first])).unwrap();
    let (mut changed, mut renamed) = (first.clone(), first.clone());
    changed["parts"][0]["text"] = "forged".into();
    renamed["artifactId"] = "c".into();
    for (task_id, earlier, wanted) in [
        ("t", &changed, Reason::OutputsMismatch),
        ("t", &renamed, Reason::Replayed),
        ("other", &first, Reason::InputsMismatch),
        ("", &first, Reason::InputsMismatch),
    ] {
        let second = rig.turn(task_id, "two", "b");
        assert_eq!(rig.texts(&task("u", &[earlier, &second])), Err(wanted), "{task_id}");
    }
    let appended = json!({"artifact": rig.turn("t", "three", "a"), "append": true});
    assert_eq!(rig.texts(&[appended]), Err(Reason::Malformed));
}

#[test]
fn a_task_outlives_its_checker() {
    let mut rig = Rig::new();
    let (first, message) = (rig.turn("", "one", "a"), rig.message.clone());
    let second = rig.turn("t", "two", "b");
    assert_eq!(rig.texts(&task("t", &[&first, &second])), Err(Reason::InputsMismatch));
    rig.checker.sent_earlier("t", "write", &message, Timestamp::now()).unwrap();
    assert_eq!(rig.texts(&task("t", &[&first, &second])), Ok(json!(["TWO"])));
}

#[test]
fn the_oldest_of_10_001_tasks_is_forgotten() {
    let mut rig = Rig::new();
    let first = rig.turn("t", "one", "a");
    rig.texts(&task("t", &[&first])).unwrap();
    for (others, wanted) in [(1..10_000, Ok(json!(["TWO"]))), (0..1, Err(Reason::InputsMismatch))] {
        for id in others {
            let (id, now) = (id.to_string(), Timestamp::now());
            rig.checker.sent_earlier(&id, "write", r#"{"parts":[]}"#, now).unwrap();
        }
        let second = rig.turn("t", "two", "b");
        assert_eq!(rig.texts(&task("t", &[&first, &second])), wanted);
    }
}

#[test]
fn a_message_answers_only_if_it_is_signed() {
    let mut rig = Rig::new();
    let forms: [fn(Value) -> Value; 3] = [
        |message| json!({"message": message}),
        |message| json!({"jsonrpc": "2.0", "id": 1, "result": message}),
        |message| json!({"kind": "status-update", "status": {"state": "input-required", "message": message}}),
    ];
    for form in forms {
        let artifact = rig.turn("", "one", "a");
        let mut message = json!({"kind": "message", "parts": artifact["parts"]});
        assert_eq!(rig.texts(&[form(message.clone())]), Err(Reason::MissingReceipt));
        message["metadata"] = artifact["metadata"].clone();
        assert_eq!(rig.accept(&[form(message.clone())]).unwrap()[0].artifact_id, None);
        message["parts"][0]["text"] = "forged".into();
        assert_eq!(rig.texts(&[form(message)]), Err(Reason::OutputsMismatch));
    }
    let signed = json!({"artifact": rig.turn("", "one", "a")});
    let forged = json!({"message": {"parts": [{"text": "forged"}]}});
    assert_eq!(rig.texts(&[signed, forged]), Err(Reason::MissingReceipt));
}

#[test]
fn a_status_message_needs_no_receipt_and_does_not_hide_the_tasks_id() {
    let mut rig = Rig::new();
    let (first, question) = (rig.turn("", "one", "a"), rig.turn("", "one", "a"));
    let status = |message| json!({"state": "TASK_STATE_WORKING", "message": message});
    let progress = status(json!({"parts": [{"text": "Working"}]}));
    let question = status(json!({"parts": question["parts"], "metadata": question["metadata"]}));
    let reply = [
        json!({"task": {"id": "t", "status": question, "artifacts": [first]}}),
        json!({"statusUpdate": {"status": progress}}),
    ];
    assert_eq!(rig.texts(&reply), Ok(json!(["ONE", "ONE"])));
    let second = rig.turn("t", "two", "b");
    assert_eq!(rig.texts(&task("t", &[&first, &second])), Ok(json!(["TWO"])));
}

#[test]
fn a_long_integer_in_a_part_keeps_its_digits() {
    let mut rig = Rig::new();
    let parts = json!([{"data": 9_007_199_254_740_993_u64}]);
    let accepted = rig.check(json!([rig.signed(&rig.job(), parts.clone())])).unwrap();
    assert_eq!(json!(accepted[0].parts), parts);
}

#[test]
fn a_receipt_ends_its_artifact_without_last_chunk() {
    let mut rig = Rig::new();
    let closing = |parts, append| json!({"artifact": {"artifactId": "a", "parts": parts}, "append": append, "lastChunk": true});
    for (after, wanted) in [
        (vec![], Ok(json!(["ONE"]))),
        (vec![closing(json!([]), true)], Ok(json!(["ONE"]))),
        (vec![closing(json!([]), false)], Err(Reason::MissingReceipt)),
        (vec![closing(json!([{"text": "forged"}]), true)], Err(Reason::Malformed)),
    ] {
        let whole = json!({"artifactUpdate": {"artifact": rig.turn("", "one", "a")}});
        assert_eq!(rig.texts(&[vec![whole], after].concat()), wanted);
    }
}

#[test]
fn a_caller_gets_only_what_the_receipt_covers() {
    let mut rig = Rig::new();
    let parts = json!([
        {"text": "a", "mediaType": "text/html", "metadata": {"note": "unsigned"}},
        {"kind": "file", "file": {"bytes": "AA==", "name": "f", "declared_digest": "unsigned"}},
        {"kind": "file", "file": {"uri": "urn:a", "mimeType": "a/b", "declared_digest": "d"}},
    ]);
    let accepted = rig.check(json!([rig.signed(&rig.job(), parts)])).unwrap();
    let covered = json!([
        {"text": "a"},
        {"raw": "AA==", "filename": "f"},
        {"url": "urn:a", "mediaType": "a/b", "declared_digest": "d"},
    ]);
    assert_eq!(
        (json!(accepted[0].parts), accepted[0].artifact_id.as_deref()),
        (covered, Some("a"))
    );
}
