//! Keys and receipts to and from other people's tools.

use std::process::Command;

use crate::{Folder, Ran};

fn tool(folder: &Folder, program: &str, arguments: &[&str]) -> String {
    Ran::of(Command::new(program).args(arguments).current_dir(&folder.0)).expect(0, "").stdout
}

#[test]
#[ignore = "needs openssl"]
fn keys_made_by_openssl_import() {
    for make in [
        "genpkey -algorithm ed25519",
        "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -text",
        "ecparam -name prime256v1 -genkey",
        "ecparam -name prime256v1 -genkey -param_enc explicit -conv_form compressed",
    ] {
        let folder = Folder::new();
        let private = tool(&folder, "openssl", &make.split(' ').collect::<Vec<_>>());
        folder.write("private.pem", &private);
        folder.write(
            "public.pem",
            tool(&folder, "openssl", &["pkey", "-in", "private.pem", "-pubout"]),
        );
        folder.write("private.pem", private.replace('\n', "\r\n"));
        folder.ok("key import private.pem --performer ssl --out ssl.key --keys own.json");
        folder.ok("key import public.pem --performer ssl");
        tool(&folder, "openssl", &["pkey", "-in", "private.pem", "-outform", "DER", "-out", "der"]);
        folder.run("key import der --performer ssl").expect(0, "Already had");
        folder.issue("r", "--key ssl.key");
        assert_eq!(folder.reasons("r --performer ssl"), ["ok"], "{make}");
    }
}

#[test]
#[ignore = "needs openssl"]
fn other_openssl_keys_are_refused_with_the_cause() {
    let folder = Folder::new();
    for (make, words) in [
        ("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:secp256k1", "neither Ed25519 nor P-256"),
        ("ecparam -name secp256k1 -genkey", "neither Ed25519 nor P-256"),
        ("ecparam -name secp256k1 -genkey -param_enc explicit", "neither Ed25519 nor P-256"),
        ("genpkey -algorithm x25519", "is X25519"),
        ("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:1024", "is RSA"),
        ("genpkey -algorithm ed25519 -aes256 -pass pass:test", "encrypted"),
    ] {
        folder.write("key.pem", tool(&folder, "openssl", &make.split(' ').collect::<Vec<_>>()));
        folder.run("key import key.pem --performer ssl").expect(2, words);
    }
}

#[test]
#[ignore = "needs Node and `npm ci`"]
fn receipts_pass_both_ways_with_jose() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/everyday/jose.js");
    for algorithm in ["EdDSA", "ES256"] {
        let folder = Folder::new();
        folder.ok(&format!("key new --performer ours --alg {algorithm} --out ours.key"));
        folder.issue("ours.jws", "--key ours.key");
        assert_eq!(tool(&folder, "node", &[script, algorithm]), "verified mcp:add by ours\n");

        folder.ok("key import jose.jwk --performer jose");
        assert_eq!(
            folder.reasons("jose.jws --performer jose --input in.json --output out.json"),
            ["ok"]
        );
    }
}
