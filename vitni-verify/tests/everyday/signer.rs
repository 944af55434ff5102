//! `--signer-command`.
#![cfg(unix)]

use std::process::Command;

use crate::{Folder, Ran};

const ISSUE: &str = "issue --method local:x --input in.json --output out.json";

fn issue_by(folder: &Folder, key: &str, command: &str) -> Ran {
    Ran::of(folder.command(&format!("{ISSUE} --key {key} --signer-command")).arg(command))
}

fn shell(folder: &Folder, script: &str) {
    Ran::of(Command::new("sh").args(["-ec", script]).current_dir(&folder.0)).expect(0, "");
}

#[test]
#[ignore = "needs openssl"]
fn a_helper_s_raw_or_der_signature_makes_a_valid_receipt() {
    for (make, sign) in [
        ("-algorithm ed25519", "pkeyutl -sign -rawin -inkey key.pem -in message"),
        ("-algorithm EC -pkeyopt ec_paramgen_curve:P-256", "dgst -sha256 -sign key.pem message"),
    ] {
        let folder = Folder::new();
        shell(
            &folder,
            &format!("openssl genpkey {make} | tee key.pem | openssl pkey -pubout > public.pem"),
        );
        folder.ok("key import public.pem --performer hsm --public-out hsm.pub");
        let helper = format!(
            "while read -r line; do echo $line | openssl base64 -d -A > message; openssl {sign} | openssl base64 -A; echo; done"
        );
        folder.write("r", issue_by(&folder, "hsm.pub", &helper).expect(0, "").stdout);
        assert_eq!(folder.reasons("r --performer hsm"), ["ok"]);
    }
}

#[test]
fn a_helper_needs_a_public_key_file_and_a_public_key_file_needs_a_helper() {
    let folder = Folder::new();
    folder.ok("key import keys.json --performer srv --public-out srv.pub");
    folder.run("key import keys.json --performer srv --public-out srv.key").expect(2, "exists");
    issue_by(&folder, "srv.key", "cat").expect(2, "holds a private key");
    issue_by(&folder, "srv.pub", "false").expect(2, "ended without an answer");
    folder.run(&format!("{ISSUE} --key srv.pub")).expect(2, "no private key");
}
