//! Signing through a helper. The helpers here answer with signatures that were made beforehand.
#![cfg(unix)]

use std::{fs, thread, time::Duration};

use base64ct::{Base64, Encoding};
use tempfile::TempDir;
use vitni::{Signer, SigningKey, keys::Algorithm};
use vitni_store::CommandSigner;

const MESSAGE: &[u8] = b"a message";
const HONEST: &str = r#"while read -r line; do echo "$line" >> asked; echo $GOOD; done"#;

/// Runs `script` in a new folder. `$GOOD` is the signature of [`MESSAGE`], and `$OTHER` of another.
fn signer(script: &str) -> (CommandSigner, TempDir) {
    let (key, folder) = (SigningKey::generate_for(Algorithm::Es256), TempDir::new().unwrap());
    let [good, other] =
        [MESSAGE, b"another"].map(|it| Base64::encode_string(&key.sign(it).unwrap().to_bytes()));
    let home = folder.path().display();
    let command = format!("cd '{home}'; echo $$ >> started; GOOD={good} OTHER={other}; {script}");
    (CommandSigner::start(command, key.public_key()).unwrap(), folder)
}

fn lines(folder: &TempDir, name: &str) -> Vec<String> {
    fs::read_to_string(folder.path().join(name)).unwrap().lines().map(String::from).collect()
}

fn failure(signer: &CommandSigner, message: &[u8]) -> String {
    signer.sign(message).unwrap_err().to_string()
}

#[test]
fn one_helper_signs_for_every_thread() {
    let (signer, folder) = signer(HONEST);
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| signer.sign(MESSAGE).unwrap()))));
    assert_eq!(lines(&folder, "asked"), ["YSBtZXNzYWdl"; 8]);
    assert_eq!(lines(&folder, "started").len(), 1);
}

#[test]
fn an_answer_may_be_unpadded_base64url_and_end_as_on_windows() {
    let (signer, _folder) = signer(r"read -r line; printf '%s\r\n' $GOOD | tr -d = | tr +/ -_");
    signer.sign(MESSAGE).unwrap();
}

#[test]
fn a_helper_that_fails_fails_one_signature_and_is_replaced() {
    for (fault, words) in [
        ("exit 1", "ended without an answer"),
        ("echo PIN 1234", "not a line with a signature"),
        ("tr '\\0' A < /dev/zero", "not a line with a signature"),
        ("echo $OTHER", "does not verify"),
    ] {
        let (signer, folder) = signer(&format!(
            "if mkdir once 2> /dev/null; then read -r line; {fault}; fi; {HONEST}"
        ));
        let said = failure(&signer, MESSAGE);
        assert!(said.contains(words) && !said.contains("1234"), "{said}");
        signer.sign(MESSAGE).unwrap();
        assert_eq!(lines(&folder, "started").len(), 2);
    }
}

#[test]
fn a_helper_that_ended_while_idle_costs_no_signature() {
    let (signer, folder) = signer("read -r line; echo $GOOD");
    (0..3).for_each(|_| _ = signer.sign(MESSAGE).unwrap());
    assert_eq!(lines(&folder, "started").len(), 3);
}

#[test]
fn a_helper_that_hangs_is_given_up_on_even_if_it_reads_nothing() {
    let (signer, _folder) = signer("sleep 600");
    let signer = signer.timeout(Duration::from_millis(100));
    for message in [MESSAGE, &vec![0; 1 << 20]] {
        assert!(failure(&signer, message).contains("did not answer within 100ms"));
    }
}

#[test]
fn time_in_the_queue_is_not_held_against_a_helper_that_answers() {
    let (signer, _folder) = signer("while read -r line; do sleep 0.1; echo $GOOD; done");
    let signer = signer.timeout(Duration::from_secs(5));
    thread::scope(|scope| {
        (0..60).for_each(|_| drop(scope.spawn(|| signer.sign(MESSAGE).unwrap())))
    });
}

#[test]
fn what_a_helper_started_ends_with_it() {
    let (signer, folder) =
        signer("mkfifo alive; sleep 600 > alive & read -r line; echo $GOOD; wait");
    signer.sign(MESSAGE).unwrap();
    let alive = fs::File::open(folder.path().join("alive")).unwrap();
    drop(signer);
    // Reading ends when the last writer has gone.
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
}
