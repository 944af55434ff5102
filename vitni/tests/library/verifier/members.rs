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
