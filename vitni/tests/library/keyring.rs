//! Validity windows, revocation, the keyring's file and importing.

use serde_json::{Value, json};
use vitni::{
    Expect, Keyring, Performer, Reason, Timestamp, Verifier,
    bare::{self, Policy, Registry},
    keys::{
        Added,
        Algorithm::{EdDsa, Es256},
        ImportedKey, KeyringError, Revocation, Validity,
    },
};

use crate::support::{action, key, performer, stamp};

/// The key of RFC 8037, appendix A, as a private key file of the first release.
const KEY_FILE: &str = r#"{"alg":"EdDSA","crv":"Ed25519","d":"nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A","kid":"k1","kty":"OKP","performer_id":"srv","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}
"#;

/// A keyring of the first release.
const KEYRING_FILE: &str = r#"{
  "srv": {
    "k1": {"alg":"EdDSA","crv":"Ed25519","kty":"OKP","not_after":"2027-01-01T00:00:00Z","not_before":"2026-01-01T00:00:00Z","note":12345678901234567890,"revoked_at":"2026-06-01T00:00:00Z","status":"revoked","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"},
    "k2": {"e":"AQAB","kty":"RSA","n":"AA","status":"active"}
  }
}
"#;

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn jwk_with(members: Value) -> Value {
    let mut jwk = key(EdDsa).public_key().to_jwk();
    jwk.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    jwk
}

fn parse(keyring: Value) -> Result<Keyring, KeyringError> {
    Keyring::parse(keyring.to_string().as_bytes())
}

fn with(members: Value) -> Result<Keyring, KeyringError> {
    parse(json!({"srv": {"EdDSA": jwk_with(members)}}))
}

/// The verdict on a receipt dated 2026-05-28T14:30:00Z.
fn reason(keyring: &Keyring) -> Option<Reason> {
    let signed = performer(EdDsa).sign_at(action(), stamp(0)).unwrap();
    Verifier::new(keyring.clone())
        .verify(&signed, &Expect::any())
        .err()
        .map(|rejection| rejection.reason())
}

#[test]
fn stored_files_open_and_are_written_back_whole() {
    let performer = Performer::from_key_file(KEY_FILE.as_bytes()).unwrap();
    assert_eq!(*performer.to_key_file(), KEY_FILE);
    assert_eq!(performer.public_key().thumbprint(), "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k");
    assert_eq!(Keyring::parse(KEYRING_FILE.as_bytes()).unwrap().to_json(), KEYRING_FILE);
}

#[test]
fn a_faulty_key_file_is_refused_without_showing_its_secret() {
    for faulty in [
        KEY_FILE.replace("11qY", "21qY"),
        KEY_FILE.replace("\"kid\"", "\"id\""),
        KEY_FILE.replace('}', ""),
        KEY_FILE.replace("f2A", "f2"),
    ] {
        let error = Performer::from_key_file(faulty.as_bytes()).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("nWGx"));
    }
}

#[test]
fn a_window_includes_both_of_its_ends() {
    for (members, expected) in [
        (
            json!({"not_before": "2026-05-28T14:30:00Z", "not_after": "2026-05-28T16:30:00+02:00"}),
            None,
        ),
        (json!({"not_before": "2026-05-28T14:30:00.001Z"}), Some(Reason::KeyOutOfWindow)),
        (json!({"not_after": "2026-05-28T14:29:59.999Z"}), Some(Reason::KeyOutOfWindow)),
    ] {
        assert_eq!(reason(&with(members).unwrap()), expected);
    }
}

#[test]
fn a_revocation_counts_however_it_is_written_and_is_saved_as_others_read_it() {
    for members in [json!({"status": "Revoked"}), json!({"revoked_at": "2030-01-01T00:00:00Z"})] {
        let keyring = with(members).unwrap();
        assert_eq!(reason(&keyring), Some(Reason::RevokedKey));
        let registry = Registry::parse(keyring.to_json().as_bytes()).unwrap();
        let verdict =
            bare::verify(&performer(EdDsa).sign(action()).unwrap(), &registry, &Policy::default());
        assert_eq!(verdict.unwrap_err().reason(), Reason::RevokedKey);
    }
    assert_eq!(reason(&with(json!({"status": "ACTIVE"})).unwrap()), None);
    assert_eq!(reason(&with(json!({"status": null})).unwrap()), None);
}

#[test]
fn doubt_about_a_key_is_an_error_that_names_it() {
    for members in [
        json!({"status": "suspended"}),
        json!({"Status": "revoked"}),
        json!({"not_after": "tomorrow"}),
        json!({"revoked_at": 5}),
    ] {
        assert!(
            with(members)
                .unwrap_err()
                .to_string()
                .contains(r#"the key "EdDSA" of the performer "srv""#)
        );
    }
    let jwk = jwk_with(json!({}));
    assert!(
        Keyring::parse(format!(r#"{{"srv":{{"k":{jwk},"k":{jwk}}}}}"#).as_bytes())
            .unwrap_err()
            .to_string()
            .contains("repeated")
    );
}

#[test]
fn a_member_that_was_meant_to_end_a_key_and_would_not_is_refused() {
    let (date, revoked) = ("2020-01-01T00:00:00Z", r#"as "status": "revoked""#);
    for (members, advice) in [
        (json!({"revoked": true}), revoked),
        (json!({"disabled": true}), revoked),
        (json!({"active": false}), revoked),
        (json!({"notAfter": date}), "as not_after"),
        (json!({"valid_until": date}), "as not_after"),
        (json!({"revoked-at": date}), "as revoked_at"),
        (json!({"validFrom": date}), "as not_before"),
    ] {
        let error = with(members).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
    let harmless = json!({"active": true, "expires": null, "revoked": false, "shared": false});
    assert_eq!(reason(&with(harmless).unwrap()), None);
}

#[test]
fn a_jwk_or_a_jwks_is_no_keyring_and_has_to_be_imported() {
    for file in [jwk_with(json!({})), json!({"keys": [jwk_with(json!({}))]})] {
        assert!(parse(file).unwrap_err().to_string().contains("has to be imported"));
    }
}

#[test]
fn a_private_key_is_no_keyring() {
    assert_eq!(with(json!({"d": "AA"})).unwrap_err(), KeyringError::PrivateKey);
    assert_eq!(Keyring::parse(KEY_FILE.as_bytes()).unwrap_err(), KeyringError::PrivateKey);
    assert_eq!(
        Keyring::parse(b"-----BEGIN PRIVATE KEY-----\n").unwrap_err(),
        KeyringError::PrivateKey
    );
    assert!(parse(json!({"d": {"d": jwk_with(json!({}))}})).is_ok());
}

#[test]
fn a_revoked_key_is_revoked_under_every_id_of_its_performer() {
    let (active, revoked) = (jwk_with(json!({})), jwk_with(json!({"status": "revoked"})));
    assert_eq!(
        reason(&parse(json!({"srv": {"EdDSA": active, "old": revoked}})).unwrap()),
        Some(Reason::RevokedKey)
    );
    assert_eq!(
        reason(&parse(json!({"srv": {"EdDSA": active}, "other": {"old": revoked}})).unwrap()),
        None
    );

    let mut keyring = parse(json!({"srv": {"EdDSA": active, "alias": active}})).unwrap();
    keyring.revoke("srv", "alias", Revocation::Total).unwrap();
    assert_eq!(reason(&keyring), Some(Reason::RevokedKey));

    let mut keyring = parse(json!({"srv": {"old": revoked}})).unwrap();
    assert_eq!(keyring.trust(&performer(EdDsa)), Ok(Added::New));
    assert_eq!(reason(&keyring), Some(Reason::RevokedKey));
}

#[test]
fn revoking_a_key_leaves_the_performers_other_keys_alone() {
    for revoked in ["k1", "k2", "k3"] {
        let keys = json!({"k1": jwk_with(json!({})), "k2": {"kty": "RSA"}, "k3": {"kty": "RSA"}});
        let mut keyring = parse(json!({"srv": keys})).unwrap();
        keyring.revoke("srv", revoked, Revocation::Total).unwrap();
        let now_revoked = keyring.iter().filter(|(_, _, key)| key.validity().revocation.is_some());
        assert!(now_revoked.map(|(_, kid, _)| kid).eq([revoked]));
    }
}

#[test]
fn each_of_several_revoked_keys_is_revoked_under_its_other_id() {
    let mut keys = json!({});
    for algorithm in [EdDsa, Es256] {
        let (old, jwk) = (format!("old {algorithm}"), key(algorithm).public_key().to_jwk());
        (keys[algorithm.as_str()], keys[&old]) = (jwk.clone(), jwk);
        keys[&old]["status"] = json!("revoked");
    }
    let keyring = parse(json!({"srv": keys})).unwrap();
    for algorithm in [EdDsa, Es256] {
        let key = keyring.get("srv", algorithm.as_str()).unwrap();
        assert_eq!(key.algorithm(), Some(algorithm));
        assert_eq!(key.validity().revocation, Some(Revocation::Total));
    }
}

#[test]
fn a_performer_or_a_key_may_be_null_but_otherwise_has_to_be_an_object() {
    for (keys, is_read) in
        [("null", true), (r#"{"k":null}"#, true), ("[]", false), (r#"{"k":1}"#, false)]
    {
        assert_eq!(
            Registry::parse(format!(r#"{{"srv":{keys}}}"#).as_bytes()).is_ok(),
            is_read,
            "{keys}"
        );
    }
}

#[test]
fn exp_and_nbf_bound_a_key_and_the_narrower_of_two_bounds_counts() {
    const SIGNED_AT: i64 = 1_779_978_600;
    let (inside, outside) = (None, Some(Reason::KeyOutOfWindow));
    for (members, expected) in [
        (json!({"nbf": SIGNED_AT, "exp": SIGNED_AT}), inside),
        (json!({"exp": SIGNED_AT as f64 - 0.5}), outside),
        (json!({"nbf": SIGNED_AT + 1}), outside),
        (json!({"exp": "1600000000"}), outside),
        (json!({"exp": "2020-01-01T00:00:00Z"}), outside),
        (json!({"exp": SIGNED_AT - 1, "not_after": "2030-01-01T00:00:00Z"}), outside),
        (json!({"exp": SIGNED_AT + 1, "not_after": "2020-01-01T00:00:00Z"}), outside),
    ] {
        let keyring = with(members.clone()).unwrap();
        let saved = Keyring::parse(keyring.to_json().as_bytes()).unwrap();
        assert_eq!([&keyring, &saved].map(reason), [expected; 2], "{members}");
    }
    for unclear in [json!({"exp": SIGNED_AT * 1000}), json!({"nbf": "NaN"}), json!({"Exp": 1})] {
        assert!(with(unclear.clone()).is_err(), "{unclear}");
    }
}

#[test]
fn a_key_that_has_no_id_is_named_after_its_thumbprint() {
    let performer = Performer::from_key_file(KEY_FILE.as_bytes()).unwrap();
    assert_eq!(performer.public_key().default_kid(), "ed-kPrKqmxV");
}

#[test]
fn retiring_all_of_a_performers_keys_spares_other_performers() {
    for (retired, expected) in [("other", None), ("srv", Some(Reason::KeyOutOfWindow))] {
        let mut keyring = Keyring::new();
        keyring.trust(&performer(EdDsa)).unwrap();
        keyring.retire_all(retired, time("2026-01-01T00:00:00Z"));
        let saved = Keyring::parse(keyring.to_json().as_bytes()).unwrap();
        assert_eq!([&keyring, &saved].map(reason), [expected; 2]);
    }
}

#[test]
fn adding_never_replaces_a_key_or_widens_its_validity() {
    let mut keyring = with(json!({"not_after": "2026-01-01T00:00:00Z"})).unwrap();
    let taken = keyring.add("srv", "EdDSA", key(Es256).public_key(), Validity::default());
    assert!(matches!(taken, Err(KeyringError::KidTaken { .. })));
    assert_eq!(keyring.trust(&performer(EdDsa)), Ok(Added::Unchanged));
    keyring.retire("srv", "EdDSA", time("2030-01-01T00:00:00Z")).unwrap();
    assert_eq!(reason(&keyring), Some(Reason::KeyOutOfWindow));

    let revoked = Validity { revocation: Some(Revocation::Total), ..Validity::default() };
    assert_eq!(
        keyring.add("srv", "EdDSA", key(EdDsa).public_key(), revoked),
        Ok(Added::Restricted)
    );
    assert_eq!(keyring.trust(&performer(EdDsa)), Ok(Added::Unchanged));
    assert_eq!(reason(&keyring), Some(Reason::RevokedKey));
}

#[test]
fn the_last_safe_moment_only_moves_earlier() {
    let mut keyring = with(json!({})).unwrap();
    let [january, june] =
        ["2026-01-01T00:00:00Z", "2026-06-01T00:00:00Z"].map(|text| Revocation::Since(time(text)));
    for (asked, expected) in [
        (Revocation::Total, Revocation::Total),
        (june, june),
        (january, january),
        (june, january),
        (Revocation::Total, Revocation::Total),
    ] {
        keyring.revoke("srv", "EdDSA", asked).unwrap();
        assert_eq!(keyring.get("srv", "EdDSA").unwrap().validity().revocation, Some(expected));
    }
}

#[test]
fn keys_are_found_in_each_form_that_they_are_published_in() {
    let jwk = jwk_with(json!({"kid": "k"}));
    let registry = json!({"srv": {"k": jwk}, "bank": {"k": key(Es256).public_key().to_jwk()}});
    for file in [
        jwk.clone(),
        json!({"keys": [{"kty": "RSA"}, jwk]}),
        registry.clone(),
        json!({"jsonrpc": "2.0", "result": {"capabilities": {"experimental": {"dev.vitni/keys": {"vitni_keys": registry}}}}}),
        json!({"capabilities": {"extensions": {"dev.vitni/keys": registry}}}),
        json!({"name": "agent", "capabilities": {"extensions": [{"uri": "x", "params": {"vitni_keys": registry}}]}}),
    ] {
        let saved = format!("\u{feff}{file:#}\n").replace('\n', "\r\n");
        let keys = ImportedKey::read_all(saved.as_bytes(), "srv").unwrap();
        let found: Vec<_> = keys.iter().map(|key| (key.kid.as_deref(), key.public_key)).collect();
        assert_eq!(found, [(Some("k"), key(EdDsa).public_key())], "{file}");
    }
    let error = ImportedKey::read_all(registry.to_string().as_bytes(), "shop").unwrap_err();
    assert_eq!(error.to_string(), r#"it has no keys for "shop"; it names "bank", "srv""#);
}

#[test]
fn a_seed_imports_as_a_private_key() {
    let seed = "BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc=";
    for file in [format!("{seed}\r\n"), json!({"private_key_b64": seed}).to_string()] {
        let keys = ImportedKey::read_all(file.as_bytes(), "srv").unwrap();
        assert_eq!(keys[0].signing_key.as_ref().unwrap().public_key(), key(EdDsa).public_key());
    }
}
