//! Comparing inputs and outputs with a receipt's hashes.

use super::*;

/// What is kept under the hash of [`RESULT`].
struct Kept(Result<Option<&'static str>, String>);

impl ContentStore for Kept {
    fn get(
        &self,
        hash: &Hash,
    ) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.0.clone()?.filter(|_| *hash == Hash::of(RESULT)).map(Vec::from))
    }
}

#[test]
fn long_integers_are_compared_digit_for_digit() {
    let [odd, even] = [r#"{"id":9007199254740993}"#, r#"{"id":9007199254740992}"#];
    let [for_odd, for_even] =
        [odd, even].map(|content| sign(Action::mcp("get", content, content).unwrap()));
    assert_eq!(reason(&for_odd, Expect::any().inputs(odd).outputs(odd)), None);
    assert_eq!(reason(&for_odd, Expect::any().inputs(even)), Some(Reason::InputsMismatch));
    assert_eq!(reason(&for_odd, Expect::any().outputs(even)), Some(Reason::OutputsMismatch));
    assert_eq!(reason(&for_even, Expect::any().outputs(odd)), Some(Reason::AmbiguousContent));

    let rounded =
        verifier().verify(&for_odd, &Expect::any().outputs(even).already_rounded()).unwrap();
    assert!(rounded.caveats().any(|caveat| caveat == Caveat::ExactIntegersNotCompared));
}

#[test]
fn an_output_matches_in_any_form_that_its_binding_allows() {
    let matched = |method: &str, hashed: &str, output: &str| {
        let signed =
            sign(Action::from_hashes(method.parse().unwrap(), Hash::of(""), Hash::of(hashed)));
        verifier().verify(&signed, &Expect::any().outputs(output)).ok()?.outputs_matched()
    };
    let file = "{ \"b\": 1, \"a\": 2 }\n";
    assert_eq!(matched("local:x", r#"{"a":2,"b":1}"#, file), Some(Form::LocalJson));
    assert_eq!(matched("local:x", file, file), Some(Form::Bytes));
    assert_eq!(matched("mcp:x", file, file), None);
    let typed = r#"{"resultType":"complete"}"#;
    assert_eq!(matched("mcp:x", "{}", typed), Some(Form::McpResult));
    assert_eq!(matched("mcp:x", typed, typed), Some(Form::McpResultWithType));
}

#[test]
fn a_started_receipt_satisfies_no_expected_output_or_status() {
    let signed = sign(Action::started("local:x".parse().unwrap(), Hash::of("in")));
    assert!(
        verifier()
            .verify(&signed, &Expect::any().inputs("in"))
            .unwrap()
            .caveats()
            .any(|caveat| caveat == Caveat::Started)
    );
    assert_eq!(reason(&signed, Expect::any().outputs("")), Some(Reason::OutputsMismatch));
    assert_eq!(reason(&signed, Expect::any().status("OK")), Some(Reason::StatusMismatch));
}

#[test]
fn an_attached_receipt_is_compared_with_what_it_came_in() {
    let signed = sign(action());
    let judge = |text: String| {
        let document = Document::parse(text.as_bytes()).unwrap();
        verifier()
            .verify_attached(&document, &Expect::any())
            .err()
            .map(|rejection| rejection.reason())
    };
    let meta = json!({RECEIPT_MEMBER: signed, "other": 1});
    assert_eq!(judge(json!({"content": [], "_meta": meta}).to_string()), None);
    assert_eq!(
        judge(json!({"content": [1], "_meta": meta}).to_string()),
        Some(Reason::OutputsMismatch)
    );
    assert_eq!(judge(json!({"content": []}).to_string()), Some(Reason::MissingReceipt));
    assert_eq!(
        judge(json!({"content": [], "metadata": meta}).to_string()),
        Some(Reason::ContextMismatch)
    );
    assert_eq!(
        judge(format!(r#"{{"content":[],"_meta":{{}},"_meta":{meta}}}"#)),
        Some(Reason::AmbiguousContent)
    );
}

#[test]
fn kept_content_is_compared_when_it_is_there() {
    let judge = |kept| {
        let verdict = verifier().verify(&sign(action()), &Expect::any().content_in(&Kept(kept)));
        verdict
            .map(|verified| verified.outputs_matched().is_some())
            .map_err(|rejection| rejection.reason())
    };
    assert_eq!(judge(Ok(Some(RESULT))), Ok(true));
    assert_eq!(judge(Ok(None)), Ok(false));
    assert_eq!(judge(Ok(Some("{}"))), Err(Reason::OutputsMismatch));
    assert_eq!(judge(Err("unreadable".into())), Err(Reason::InputsMismatch));
}

#[test]
fn a_hash_can_stand_in_for_the_outputs() {
    let with = |outputs| reason(&sign(action()), Expect::any().outputs_hash(Hash::of(outputs)));
    assert_eq!([RESULT, "{}"].map(with), [None, Some(Reason::OutputsMismatch)]);
}

#[test]
fn what_a_binding_leaves_out_of_the_hash_is_a_caveat_only_when_outputs_are_compared() {
    let parts = r#"{"parts":[]}"#;
    for (action, caveat) in [
        (Action::mcp("x", parts, parts), Some(Caveat::MetaNotCovered)),
        (Action::a2a("x", parts, parts), Some(Caveat::OnlyPartsCovered)),
        (Action::local("x", parts, parts), None),
    ] {
        let signed = sign(action.unwrap());
        let expect = || Expect::any().performer("srv").inputs(parts).already_rounded();
        let verify = |expect| verifier().verify(&signed, &expect).unwrap();
        assert!(verify(expect()).caveats().eq([Caveat::OutputsNotCompared]));
        let compared = verify(expect().outputs(parts));
        assert!(compared.caveats().eq(caveat));
    }
}

#[test]
fn a_started_receipt_is_not_the_receipt_of_the_output_that_it_is_put_in() {
    let (method, empty) = ("local:x".parse().unwrap(), json!({}));
    let started = sign_edited(|_, payload| {
        let signed = sign(Action::new(method, "", &empty).unwrap());
        *payload = serde_json::from_str(Decoded::new(&signed).unwrap().payload().raw()).unwrap();
        payload["ext"] = json!({"dev.vitni/phase": "started"});
    });
    let verdict = verifier().verify_attached(&json!({RECEIPT_MEMBER: started}), &Expect::any());
    assert_eq!(verdict.unwrap_err().reason(), Reason::OutputsMismatch);
}

#[test]
fn the_kept_content_of_a_chains_ancestors_is_compared_too() {
    let root = performer(EdDsa).sign(action()).unwrap();
    let leaf = performer(EdDsa).sign(Action::local("leaf", "", "").unwrap().parent(&root)).unwrap();
    let kept = Kept(Ok(Some("{}")));
    let verdict = verifier().verify_chain(&[leaf, root], &Expect::any().content_in(&kept));
    assert!(matches!(verdict, Err(ChainRejection::ReceiptInvalid { hop: 1, .. })));
}

#[test]
fn content_can_be_compared_before_a_receipt_is_passed_on_without_it() {
    let compare = |content: Value| {
        let result = json!({"content": content, "_meta": {RECEIPT_MEMBER: sign(action())}});
        let records = vitni::input::records(result.to_string().as_bytes());
        vitni::input::with_receipts(&records, |found| found[0].compare_unverified())
    };
    assert_eq!(compare(json!([])), Ok(()));
    assert_eq!(compare(json!([1])).unwrap_err().reason(), Reason::OutputsMismatch);
}

#[test]
fn a_typed_status_is_compared_with_its_cause_and_a_word_without() {
    use vitni::{Cause::*, Status::*};
    let signed = sign(action().status(Failed(Timeout)));
    let judge = |status| reason(&signed, Expect::any().status(status));
    assert_eq!(judge(Failed(Timeout)), None);
    for other in [Ok, Failed(RateLimited), Rejected(Timeout)] {
        assert_eq!(judge(other), Some(Reason::StatusMismatch), "{other}");
    }
    assert_eq!(reason(&signed, Expect::any().status("FAILED")), None);
    assert_eq!(reason(&sign(action()), Expect::any().status(Ok)), None);
}

#[test]
fn what_a_person_answered_is_compared_if_it_is_kept() {
    let answered = Action::local("x", "", "").unwrap();
    let signed = sign(answered.ext("dev.vitni/answers", &json!(Hash::of(RESULT))).unwrap());
    let kept = |text| reason(&signed, Expect::any().content_in(&Kept(Ok(Some(text)))));
    assert_eq!([kept(RESULT), kept("{}")], [None, Some(Reason::InputsMismatch)]);
}

#[test]
fn what_is_covered_of_content_depends_on_its_form() {
    let text = r#"{"parts": [{"text": "a", "metadata": 1}], "_meta": 1}"#;
    let covered = |form: Form| String::from_utf8(form.covered(text.as_bytes())).unwrap();
    assert_eq!(covered(Form::Bytes), text);
    assert_eq!(covered(Form::McpResult), r#"{"parts":[{"metadata":1,"text":"a"}]}"#);
    assert_eq!(covered(Form::A2aParts), r#"{"parts":[{"text":"a"}]}"#);
    let hashed = vitni::content::describe_parts(&Document::parse(text.as_bytes()).unwrap());
    assert_eq!(hashed.unwrap(), r#"{"parts":[{"kind":"text","text":"a"}]}"#);
}

#[test]
fn a_parts_file_has_to_be_an_object_even_beside_text() {
    let holder = json!({"parts": [{"kind": "text", "text": "a", "file": 1}]});
    let error = vitni::content::describe_parts(&holder).unwrap_err();
    assert_eq!(error.to_string(), "part 0: `file` is not an object");
}
