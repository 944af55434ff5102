//! Which payloads are well-formed receipts.

use super::*;

#[test]
fn a_member_that_breaks_the_table_is_named() {
    for (pointer, value, member) in [
        ("/binding", json!("http"), "binding"),
        ("/method", json!("a2a:add"), "method"),
        ("/method", json!("add"), "method"),
        ("/requester_id", json!(1), "requester_id"),
        ("/action_ref", json!("Bearer abc"), "action_ref"),
        ("/inputs_hash", json!(null), "inputs_hash"),
        ("/outputs_hash", json!("uEiA"), "outputs_hash"),
        ("/cost", json!([]), "cost"),
        ("/cost/tokens", json!(1), "cost.tokens"),
        ("/cost/usd_micros", json!("-1"), "cost.usd_micros"),
        ("/cost/usd_micros", json!("+1"), "cost.usd_micros"),
        ("/cost/wall_ms", json!(""), "cost.wall_ms"),
        ("/cost/rail_ref", json!(true), "cost.rail_ref"),
        ("/status", json!("ok"), "status"),
        ("/status", json!("FAILED"), "reason"),
        ("/reason", json!("TIMEOUT"), "reason"),
        ("/reason", json!("BORED"), "reason"),
        ("/parent_receipt_hash", json!(""), "parent_receipt_hash"),
        ("/log_policy", json!("never"), "log_policy"),
        ("/ts", json!("2026-05-28T14:30:00"), "ts"),
        ("/ts", json!("2026-02-30T14:30:00Z"), "ts"),
        ("/nonce", json!("uAAAA"), "nonce"),
    ] {
        let signed = sign_edited(|_, payload| *payload.pointer_mut(pointer).unwrap() = value);
        let rejection = verifier().verify(&signed, &Expect::any()).unwrap_err();
        assert_eq!(
            (rejection.reason(), rejection.member()),
            (Reason::InvalidReceipt, Some(member))
        );
        assert!(rejection.detail().contains(member), "{rejection}");
    }
    for (name, value) in [
        ("parent_performer_id", json!(5)),
        ("ext", json!([])),
        ("ext", json!({"dev.vitni/exact": {"inputs": 1}})),
        ("ext", json!({"dev.vitni/children": ["x"]})),
        ("ext", json!({"dev.vitni/phase": "paused"})),
    ] {
        assert_eq!(
            reason(&sign_edited(|_, payload| payload[name] = value), Expect::any()),
            Some(Reason::InvalidReceipt)
        );
    }
}

#[test]
fn every_member_but_the_version_is_required() {
    let payload: Value =
        serde_json::from_str(Decoded::new(&sign(action())).unwrap().payload().raw()).unwrap();
    for name in payload.as_object().unwrap().keys() {
        let signed = sign_edited(|_, payload| _ = payload.as_object_mut().unwrap().remove(name));
        assert_eq!(reason(&signed, Expect::any()).is_none(), name == "v", "{name}");
    }
}

#[test]
fn what_other_signers_write_is_accepted() {
    for (name, value) in [
        ("v", json!("veritrail/0.1")),
        ("nonce", json!(format!("u{}", encode([9; 16])))),
        ("ts", json!("2026-05-28t16:30:00.123456789012+02:00")),
        ("ts", json!("2016-12-31T23:59:60Z")),
        ("parent_performer_id", json!(null)),
        ("ext", json!({"com.example/anything": [1]})),
    ] {
        assert_eq!(
            reason(&sign_edited(|_, payload| payload[name] = value), Expect::any()),
            None,
            "{name}"
        );
    }
    let verified = verifier()
        .verify(&sign_edited(|_, payload| payload["mood"] = json!(1)), &Expect::any())
        .unwrap();
    assert!(verified.caveats().any(|caveat| caveat == Caveat::UnknownMember("mood")));
}

#[test]
fn extensions_of_our_own_and_of_the_user_are_signed_together() {
    let signed = sign(action().previous(None).ext("com.example/n", &json!(1)).unwrap());
    let ext = verifier().verify(&signed, &Expect::any()).unwrap().into_receipt().ext;
    assert_eq!((ext.previous, &*ext.other["com.example/n"]), (Some(None), "1"));
}

#[test]
fn only_the_performers_opinions_are_judgements() {
    let judgements = Cause::ALL.iter().filter(|cause| cause.is_judgement());
    let words: Vec<_> = judgements.map(|cause| cause.as_str()).collect();
    assert_eq!(words, ["MANDATE_EXCEEDED", "MANDATE_EXPIRED", "INTENT_MISMATCH"]);
}

#[test]
fn damaged_text_past_the_limit_is_too_large_even_unverified() {
    let read = |length| vitni::Receipt::read_unverified(&"A".repeat(length)).unwrap_err().reason();
    let reasons = [1, MAX_RECEIPT_BYTES, MAX_RECEIPT_BYTES + 1].map(read);
    assert_eq!(reasons, [Reason::Malformed, Reason::Malformed, Reason::TooLarge]);
}
