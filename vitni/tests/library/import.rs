//! Keys as other tools write them. Each form is put together here from the same two keys.

use base64ct::{Base64, Base64UrlUnpadded, Encoding};
use proptest::prelude::*;
use serde_json::{Value, json};
use vitni::{
    Hash, Keyring, PublicKey, SigningKey, Timestamp,
    keys::{
        Algorithm::{self, EdDsa, Es256},
        ImportedKey,
    },
};

use crate::support::config;

const EC_KEY: &[u8] = b"\x06\x07\x2a\x86\x48\xce\x3d\x02\x01";
const P256: &[u8] = b"\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07";
const ED25519: &[u8] = b"\x06\x03\x2b\x65\x70";

struct Key {
    public: PublicKey,
    secret: Vec<u8>,
    /// The curve's own encoding of the public key.
    point: Vec<u8>,
    jwk: Value,
}

/// The P-256 key's secret and its `x` both begin with a zero byte, which tools drop.
fn key(algorithm: Algorithm) -> Key {
    let mut secret = [0; 32];
    secret[1..].fill(7);
    secret[30..].copy_from_slice(&[0, 175]);
    let public = SigningKey::from_secret(algorithm, &secret).unwrap().public_key();
    let jwk = public.to_jwk();
    let part = |name: &str| Base64UrlUnpadded::decode_vec(jwk[name].as_str().unwrap()).unwrap();
    let point =
        if algorithm == EdDsa { part("x") } else { [vec![4], part("x"), part("y")].concat() };
    assert!(algorithm == EdDsa || point[1] == 0);
    Key { public, secret: secret.into(), point, jwk }
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let value = parts.concat();
    let length = u8::try_from(value.len()).unwrap();
    [&[tag][..], if length < 128 { &[] } else { &[0x81] }, &[length], &value].concat()
}

fn spki(algorithm: &[&[u8]], point: &[u8]) -> Vec<u8> {
    der(0x30, &[&der(0x30, algorithm), &der(3, &[&[0], point])])
}

fn ssh(strings: &[&[u8]]) -> Vec<u8> {
    strings.iter().flat_map(|it| [&(it.len() as u32).to_be_bytes(), *it].concat()).collect()
}

fn b64(bytes: &[u8]) -> String {
    Base64::encode_string(bytes)
}

fn pem(label: &str, bytes: &[u8]) -> String {
    format!("-----BEGIN {label}-----\r\n{}\r\n-----END {label}-----\r\n", b64(bytes))
}

impl Key {
    fn spki(&self) -> Vec<u8> {
        spki(
            if self.public.algorithm() == EdDsa { &[ED25519] } else { &[EC_KEY, P256] },
            &self.point,
        )
    }

    fn ssh(&self) -> (&'static str, Vec<u8>) {
        match self.public.algorithm() {
            EdDsa => ("ssh-ed25519", ssh(&[b"ssh-ed25519", &self.point])),
            Es256 => {
                ("ecdsa-sha2-nistp256", ssh(&[b"ecdsa-sha2-nistp256", b"nistp256", &self.point]))
            }
        }
    }

    fn jwk_with(&self, members: Value) -> Value {
        let mut jwk = self.jwk.clone();
        jwk.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        jwk
    }

    #[track_caller]
    fn is_read_from(&self, file: impl AsRef<[u8]>) -> ImportedKey {
        let shown = String::from_utf8_lossy(file.as_ref());
        let read = ImportedKey::read_all(file.as_ref(), "srv");
        let mut keys = read.unwrap_or_else(|error| panic!("{error}: {shown}"));
        assert!(keys.len() == 1 && keys[0].public_key == self.public, "{shown}");
        keys.remove(0)
    }

    #[track_caller]
    fn is_read_whole_from(&self, file: impl AsRef<[u8]>) {
        assert_eq!(self.is_read_from(file).signing_key.unwrap().expose_secret()[..], self.secret);
    }
}

#[track_caller]
fn is_refused(file: impl AsRef<[u8]>, cause: &str) {
    let error = ImportedKey::read_all(file.as_ref(), "srv").unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_public_key_is_read_however_its_der_is_wrapped() {
    for key in [EdDsa, Es256].map(key) {
        let der = key.spki();
        let hex: Vec<_> = der.iter().map(|byte| format!("{byte:02X}")).collect();
        key.is_read_from(&der);
        key.is_read_from([&der[..], b"\n"].concat());
        for text in [
            b64(&der),
            format!("{}\n{}\n", &b64(&der)[..40], &b64(&der)[40..]),
            Base64UrlUnpadded::encode_string(&der),
            json!(b64(&der)).to_string(),
            hex.concat(),
            hex.join(":"),
            pem("EC PUBLIC KEY", &der),
            pem("PUBLIC KEY", &der).replace("\r\n", " "),
            pem("PUBLIC KEY", &der).replace("\r\n", "\\n"),
            pem("PUBLIC KEY", &key.point),
        ] {
            assert!(key.is_read_from(text).signing_key.is_none());
        }
    }
}

#[test]
fn public_keys_are_read_as_tokens_and_older_libraries_write_them() {
    let (ed, ec) = (key(EdDsa), key(Es256));
    let compressed = [&[2 + ec.point[64] % 2], &ec.point[1..33]].concat();
    ed.is_read_from(spki(&[ED25519, b"\x05\0"], &ed.point));
    ed.is_read_from(spki(&[EC_KEY, ED25519], &ed.point));
    ed.is_read_from(spki(&[EC_KEY, b"\x13\x0cedwards25519"], &der(4, &[&ed.point])));
    ed.is_read_from(der(4, &[&ed.point]));
    ec.is_read_from(spki(&[EC_KEY, P256], &compressed));
    ec.is_read_from(spki(&[EC_KEY, P256], &der(4, &[&ec.point])));
    for bare in [&ec.point, &ec.point[1..], &compressed, &der(4, &[&ec.point])] {
        ec.is_read_from(bare);
        ec.is_read_from(b64(bare));
    }
}

#[test]
fn private_keys_are_read_as_libraries_write_them() {
    let (ed, ec) = (key(EdDsa), key(Es256));
    let pkcs8 = |algorithm: &[&[u8]], secret: &[u8], rest: &[u8]| {
        der(0x30, &[b"\x02\x01\0", &der(0x30, algorithm), &der(4, &[secret]), rest])
    };
    let (seed, bits) = (der(4, &[&ed.secret]), [&[0], &ed.point[..]].concat());
    for public in [vec![], der(0x81, &[&bits]), der(0xa1, &[&der(3, &[&bits])])] {
        ed.is_read_whole_from(pem("PRIVATE KEY", &pkcs8(&[ED25519], &seed, &public)));
    }
    ed.is_read_whole_from(pkcs8(&[ED25519], &ed.secret, &[]));
    ed.is_read_whole_from(b64(&[&ed.secret[..], &ed.point].concat()));

    let sec1 = |secret: &[u8], rest: &[u8]| der(0x30, &[b"\x02\x01\x01", &der(4, &[secret]), rest]);
    for secret in [&ec.secret, &ec.secret[1..], &[&[0], &ec.secret[..]].concat()] {
        ec.is_read_whole_from(pem("PRIVATE KEY", &sec1(secret, &der(0xa0, &[P256]))));
        ec.is_read_whole_from(pem(
            "EC PRIVATE KEY",
            &pkcs8(&[EC_KEY, P256], &sec1(secret, &[]), &[]),
        ));
    }
    let private = pem("EC PRIVATE KEY", &sec1(&ec.secret, &[]));
    ec.is_read_whole_from(
        [pem("EC PARAMETERS", P256), pem("PUBLIC KEY", &ec.spki()), private].concat(),
    );

    let other = der(0xa1, &[&der(3, &[&[0], &ec.point])]);
    is_refused(sec1(&[7; 32], &other), "do not belong together");
    is_refused(pkcs8(&[ED25519], &[7; 32], &der(0x81, &[&bits])), "do not belong together");
}

#[test]
fn openssh_s_keys_are_read() {
    for key in [EdDsa, Es256].map(key) {
        let (kind, public) = key.ssh();
        let line = format!("{kind} {}", b64(&public));
        key.is_read_from(format!("{line} ada@example.com\r\n"));
        key.is_read_from(format!("# host\nssh-rsa {}\nhost {line}", b64(&ssh(&[b"ssh-rsa"]))));
        key.is_read_from(format!(
            "---- BEGIN SSH2 PUBLIC KEY ----\nComment: \"a long\\\ncomment\"\n{}\n---- END SSH2 PUBLIC KEY ----",
            b64(&public)
        ));
        is_refused(format!("@revoked host {line}"), "not a key");
        is_refused(&line[..line.len() - 8], "cut short");

        let secret = match key.public.algorithm() {
            EdDsa => [&key.secret[..], &key.point].concat(),
            Es256 => key.secret[1..].into(),
        };
        let private = [&[9; 8], &public[..], &ssh(&[&secret, b"comment"])].concat();
        let file = |cipher: &[u8]| {
            let (start, keys) = (ssh(&[cipher, b"none", b""]), ssh(&[&public, &private]));
            pem(
                "OPENSSH PRIVATE KEY",
                &[b"openssh-key-v1\0", &start[..], &[0, 0, 0, 1], &keys].concat(),
            )
        };
        key.is_read_whole_from(file(b"none"));
        is_refused(file(b"aes256-ctr"), "encrypted");
    }
}

#[test]
fn a_jwk_s_coordinates_may_be_written_as_numbers_and_in_any_base64() {
    let (ed, ec) = (key(EdDsa), key(Es256));
    let (x, y) = ec.point[1..].split_at(32);
    let long = |bytes: &[u8]| b64(&[&[0], bytes].concat());
    for members in [
        json!({"x": b64(&x[1..]), "y": long(y)}),
        json!({"kty": "EC-HSM", "crv": "prime256v1", "alg": null, "key_ops": ["verify"]}),
    ] {
        ec.is_read_from(ec.jwk_with(members).to_string());
    }
    ec.is_read_whole_from(ec.jwk_with(json!({"d": b64(&ec.secret[1..])})).to_string());
    ed.is_read_from(ed.jwk_with(json!({"x": long(&ed.point), "alg": "Ed25519"})).to_string());
    is_refused(ed.jwk_with(json!({"x": b64(&ed.point[1..])})).to_string(), "not 32 bytes");
    is_refused(ec.jwk_with(json!({"x": b64(&x[..31])})).to_string(), "not a point");
    is_refused(ec.jwk_with(json!({"x": b64(&[1; 33])})).to_string(), "too long");
}

#[test]
fn an_ed25519_key_keeps_a_zero_byte_that_it_really_begins_with() {
    let key = |seed: u32| SigningKey::from_secret(EdDsa, Hash::of(seed.to_be_bytes()).digest());
    let mut keys = (0..).map(|seed| key(seed).unwrap().public_key());
    let key = keys.find(|key| key.to_jwk()["x"].as_str().unwrap().starts_with("AA")).unwrap();
    let read = ImportedKey::read_all(key.to_jwk_text().as_bytes(), "srv").unwrap();
    assert_eq!(read[0].public_key, key);
}

#[test]
fn key_services_replies_are_read() {
    for key in [EdDsa, Es256].map(key) {
        let text = pem("PUBLIC KEY", &key.spki());
        let vault = if key.public.algorithm() == EdDsa { b64(&key.point) } else { text.clone() };
        let (date, kid) = ("2026-05-28T14:30:00+00:00", "https://v.vault.azure.net/keys/k/1");
        // Azure's command line writes standard base64, and null for each member that a key lacks.
        let mut azure = json!({"kid": kid, "keyOps": ["sign", "verify"], "d": null, "n": null});
        for name in ["kty", "crv", "x", "y"] {
            let bytes = key.jwk[name].as_str().filter(|_| name.len() == 1);
            let bytes = bytes.map(|text| Base64UrlUnpadded::decode_vec(text).unwrap());
            azure[name] = bytes.map_or(key.jwk[name].clone(), |bytes| b64(&bytes).into());
        }
        let attributes =
            json!({"created": date, "enabled": true, "expires": null, "notBefore": null});
        let version = json!({"name": "n", "public_key": vault, "certificate_chain": "", "creation_time": date});
        let vault =
            json!({"name": "k", "type": "t", "supports_signing": true, "keys": {"1": version}});
        for reply in [
            json!({"KeyId": "arn", "PublicKey": b64(&key.spki()), "KeyUsage": "SIGN_VERIFY"}),
            json!({"pem": text, "algorithm": "A", "pemCrc32c": "1", "name": "p", "protectionLevel": "HSM"}),
            json!({"request_id": "r", "data": vault, "warnings": null}),
            json!({"key": azure, "attributes": attributes, "managed": null, "tags": null}),
            json!([key.jwk]),
        ] {
            assert!(key.is_read_from(reply.to_string()).signing_key.is_none());
        }
        is_refused(
            json!({"key": key.jwk, "attributes": {"enabled": false}}).to_string(),
            "disabled",
        );
        // Vault exports secrets in this form too, and 32 bytes do not show what they are.
        let exported = json!({"data": {"name": "k", "type": "t", "keys": {"1": b64(&key.point)}}});
        is_refused(exported.to_string(), "transit/keys/NAME");
        for keyring in [json!({"data": {"key": key.jwk}}), json!({"key": {"kty": key.jwk}})] {
            is_refused(keyring.to_string(), "no keys for");
        }
    }
}

#[test]
fn a_key_s_dates_come_with_it() {
    let key = key(Es256);
    let (start, end) = ("2020-09-13T12:26:40Z", "2023-11-14T22:13:20Z");
    for file in [
        key.jwk_with(json!({"nbf": 1_600_000_000, "exp": 1_700_000_000})),
        json!({"key": key.jwk, "attributes": {"nbf": 1_600_000_000, "exp": 1_700_000_000}}),
        json!({"key": key.jwk, "attributes": {"notBefore": start, "expires": end}}),
    ] {
        let validity = key.is_read_from(file.to_string()).validity;
        let expected = [start, end].map(|time| time.parse::<Timestamp>().ok());
        assert_eq!([validity.not_before, validity.not_after], expected);
    }
}

#[test]
fn advertised_keys_are_found_in_a_saved_stream_or_conversation() {
    let key = key(EdDsa);
    let reply = json!({"jsonrpc": "2.0", "result": {"vitni_keys": {"srv": {"k": key.jwk}}}});
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/message"});
    key.is_read_from(format!(
        "id: 0\r\ndata:\r\n\r\ndata: {notice}\r\n\r\nevent: message\r\ndata: {reply}"
    ));
    key.is_read_from(format!("{notice}\n{reply}\n"));
    is_refused(format!("data: {notice}\n\n"), "advertises no vitni_keys");
}

#[test]
fn an_encryption_key_is_refused_in_every_wrapping() {
    let key = key(Es256);
    for members in [
        json!({"use": "enc"}),
        json!({"alg": "ECDH-ES+A256KW"}),
        json!({"alg": null, "key_ops": ["deriveKey"]}),
        json!({"alg": null, "key_ops": []}),
    ] {
        let jwk = key.jwk_with(members);
        for file in [json!({"keys": [jwk]}), json!({"srv": {"k": jwk}}), json!({"key": jwk}), jwk] {
            is_refused(file.to_string(), "not for signing");
        }
    }
    let agreement = json!({"PublicKey": b64(&key.spki()), "KeyUsage": "KEY_AGREEMENT"});
    is_refused(agreement.to_string(), "not for signing");
}

#[test]
fn a_refusal_names_what_the_key_is() {
    let key = key(Es256);
    is_refused(spki(&[b"\x06\x03\x2b\x65\x6e"], &[9; 32]), "is X25519, which is neither");
    is_refused(spki(&[EC_KEY, b"\x06\x05\x2b\x81\x04\0\x0a"], &key.point), "is secp256k1");
    is_refused(spki(&[EC_KEY, P256], &[4; 65]), "not a point on its curve");
    is_refused(json!({"kty": "RSA-HSM"}).to_string(), "is RSA");
    is_refused(json!({"kty": "oct"}).to_string(), "a shared secret");
    is_refused(json!({"kty": "EC"}).to_string(), "has no crv");
    is_refused(key.jwk_with(json!({"crv": "P-384"})).to_string(), "is P-384");
    is_refused(key.jwk_with(json!({"y": null})).to_string(), "y is missing");
    is_refused(pem("PUBLIC KEY", &key.spki()[..60]), "damaged");
    is_refused(&pem("PUBLIC KEY", &key.spki())[..60], "cut short");
    is_refused(pem("CERTIFICATE", b"\x30\x07\x30\0\x30\0\x03\x01\0"), "certificate");
    is_refused("07".repeat(32), "public key or a private one");
    is_refused("\n", "empty");
}

#[test]
fn a_damaged_entry_is_left_out_unless_its_key_is_trusted() {
    let key = key(EdDsa);
    let damaged = key.jwk_with(json!({"kid": "old", "x": "AAAA", "status": "revoked"}));
    let file = json!({"keys": [damaged, key.jwk_with(json!({"kid": "new"}))]}).to_string();
    let (keys, left_out) = ImportedKey::read_with_left_out(file.as_bytes(), "srv").unwrap();
    assert_eq!(Keyring::new().import("srv", &keys, &left_out).unwrap().len(), 1);

    let mut trusting =
        Keyring::parse(json!({"srv": {"old": key.jwk}}).to_string().as_bytes()).unwrap();
    let error = trusting.import("srv", &keys, &left_out).unwrap_err().to_string();
    assert!(error.contains(r#"the trusted key "old""#) && trusting.get("srv", "new").is_none());
}

proptest! {
    #![proptest_config(config(500))]

    /// Half of all strings are Ed25519 keys, so only P-256 shows damage.
    #[test]
    fn a_damaged_p256_key_is_never_read_as_another(form in 0..2, at: usize, bit in 0..8_u8, cut in 0..3_usize) {
        let key = key(Es256);
        let mut bytes = if form == 0 { key.spki() } else { key.ssh().1 };
        let at = at % bytes.len();
        bytes[at] ^= 1 << bit;
        for read in ImportedKey::read_all(&bytes[..bytes.len() - cut], "srv").unwrap_or_default() {
            prop_assert_eq!(read.public_key, key.public);
        }
    }
}
